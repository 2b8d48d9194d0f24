//! Whether the hub is installed and plans, and whether it and the user have their rights.

use anyhow::{Context, Result};
use k8s_openapi::api::coordination::v1::Lease;
use kube::Api;
use transship_api::{Span, resources::FleetStatus};
use transship_doctor::{Account, Check, Finding, Right, denied, some_of};
use transship_runtime::now;

use crate::{
    hub::{Hub, get, if_permitted},
    patience::Patience,
};

/// The name of its ServiceAccount and of its Lease.
const HUB: &str = "transship-hub";
const USUAL_NAMESPACE: &str = "transship-system";
/// Longer than another replica needs to take over.
const RENEWAL: Span = Span::from_secs(12);
const READ: [&str; 6] = [
    "clusters.transship.dev",
    "placementpolicies.transship.dev",
    "pricelists.transship.dev",
    "applications.transship.dev",
    "classifications.transship.dev",
    "migrations.transship.dev",
];

/// Returns what the hub says of itself, if that can be read.
pub async fn examine(hub: &Hub, findings: &mut Vec<Finding>) -> Option<FleetStatus> {
    findings.push(own_rights(hub).await);
    let (pause, status) = match if_permitted(hub.fleet().await) {
        Ok(fleet) => fleet?.map(|fleet| (fleet.spec.pause, fleet.status)).unwrap_or_default(),
        Err(error) => {
            findings.push(Check::Hub.fault(error.root_cause(), &error));
            return None;
        }
    };
    findings.push(hubs_rights(hub, status.as_ref().map_or(USUAL_NAMESPACE, |status| &status.namespace)).await);
    let Some(status) = status else {
        findings.push(Check::Hub.fault("its CRDs are there, and it has never run", "see its pods and their log"));
        return None;
    };
    findings.push(match plans(hub, &status.namespace).await {
        Ok(true) => Check::Hub.ok(format!("a replica of version {} plans", status.version)),
        Ok(false) => Check::Hub.fault(
            format!("no replica plans: the Lease was not renewed in {RENEWAL}"),
            format!("see `kubectl --namespace {} get pods`, and their log", status.namespace),
        ),
        Err(error) => Check::Hub.warning("whether a replica plans was not checked", format!("{error:#}")),
    });
    let advice = "take --observe off the hub when its records are what you expect";
    findings.extend(status.observing.then(|| Check::Hub.warning("it only observes, and moves nothing", advice)));
    findings.extend(pause.filter(|pause| pause.until > now()).map(|pause| {
        Check::Hub
            .warning(format!("it is paused until {}, so no move begins", pause.until), "`transship resume` ends that")
    }));
    Some(status)
}

async fn own_rights(hub: &Hub) -> Finding {
    let needed = [Right::each(&["get"], &["fleets.transship.dev"], None), Right::each(&["list"], &READ, None)];
    match denied(&hub.client, Account::Own, needed.concat()).await {
        Ok(lacking) if lacking.is_empty() => Check::Rights.ok("you may read the whole fleet"),
        Ok(lacking) => Check::Rights.fault(
            format!("you may not {}", some_of(&lacking)),
            "ask for a ClusterRoleBinding to transship-viewer or transship-operator",
        ),
        Err(error) => Check::Rights.warning("yours were not checked", error),
    }
}

/// Those without which nothing moves.
async fn hubs_rights(hub: &Hub, namespace: &str) -> Finding {
    let statuses = ["clusters.transship.dev/status", "applications.transship.dev/status"];
    let reviews = ["tokenreviews.authentication.k8s.io", "subjectaccessreviews.authorization.k8s.io"];
    let needed = [
        Right::each(&["list", "watch"], &READ, None),
        Right::each(&["update", "patch"], &statuses, None),
        Right::each(&["create"], &["applications.transship.dev", "migrations.transship.dev", "namespaces"], None),
        Right::each(&["create"], &reviews, None),
        Right::each(&["get", "update"], &["leases.coordination.k8s.io"], Some(namespace)),
        Right::each(&["get", "create", "delete"], &["configmaps"], Some(namespace)),
    ];
    match denied(&hub.client, Account::Service { namespace, name: HUB }, needed.concat()).await {
        Ok(lacking) if lacking.is_empty() => Check::Rights.ok("the hub has those that a move needs"),
        Ok(lacking) => Check::Rights.fault(
            format!("the hub's ServiceAccount may not {}", some_of(&lacking)),
            "apply the hub's chart again; it grants them",
        ),
        Err(error) => Check::Rights.warning("the hub's were not checked", error),
    }
}

/// Waits for a renewal, since the time of the last one would be judged by a clock that may be wrong.
async fn plans(hub: &Hub, namespace: &str) -> Result<bool> {
    let leases = Api::<Lease>::namespaced(hub.client.clone(), namespace);
    let renewed = async || {
        let lease = get(&leases, HUB).await.context("cannot read its Lease")?;
        let held = lease.and_then(|lease| lease.spec).filter(|spec| spec.holder_identity.is_some());
        anyhow::Ok(held.and_then(|spec| spec.renew_time))
    };
    let (first, patience) = (renewed().await?, Patience::new(RENEWAL));
    while patience.lasts().await {
        if renewed().await?.is_some_and(|time| Some(time) != first) {
            return Ok(true);
        }
    }
    Ok(false)
}
