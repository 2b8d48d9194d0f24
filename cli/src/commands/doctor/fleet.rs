//! What the hub's records show of the agents, and whether the policies fit the clusters.

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde_json::Value;
use transship_api::{
    Moment,
    ledger::Why,
    resources::{Cluster, PlacementPolicy, READY},
    wire::STALE_FACTS,
};
use transship_doctor::{Check, Finding};

use super::troubles::Troubles;
use crate::views::is_ready;

const ASK_THE_AGENT: &str =
    "run there: kubectl --namespace transship-system exec deploy/transship-agent -- transship-agent doctor";
const INVITE: &str = "`transship join NAME` prints a new token, and the command that installs the agent";

pub fn clusters(all: &[Cluster], hubs_version: &str, now: Moment) -> Vec<Finding> {
    let mut troubles = Troubles::default();
    for cluster in all.iter().filter(|cluster| !cluster.spec.forgotten) {
        let version = cluster.fact::<String>("agentVersion").filter(|version| version != hubs_version);
        let skew = version.map(|version| {
            Check::Clusters
                .warning(format!("the agent has version {version}, the hub {hubs_version}"), "upgrade the older")
        });
        let found = [contact(cluster, now), skew].into_iter().flatten().chain(stale_facts(cluster));
        found.for_each(|finding| troubles.add(cluster.name_any(), finding));
    }
    troubles.or(match all.iter().filter(|cluster| is_ready(cluster)).count() {
        0 => Check::Clusters.warning("none has joined", INVITE),
        ready => Check::Clusters.ok(format!("every agent is connected, {ready} in all")),
    })
}

fn contact(cluster: &Cluster, now: Moment) -> Option<Finding> {
    let state = cluster.status.as_ref().and_then(|status| status.conditions.get(READY)).map(|ready| ready.reason);
    Some(match (state, &cluster.spec.join) {
        (Some(Why::Connected | Why::FactsOnly), _) => return None,
        (Some(Why::Silent), _) => Check::Clusters.fault("the agent has joined, and is not heard from", ASK_THE_AGENT),
        (Some(Why::Revoked), _) => Check::Clusters.warning("the agent's keys are revoked", INVITE),
        (_, Some(invitation)) if invitation.expires <= now => {
            Check::Clusters.fault("the join token expired before an agent used it", INVITE)
        }
        (_, Some(_)) => Check::Clusters
            .warning("invited, and no agent has called", format!("install the agent; if it runs, {ASK_THE_AGENT}")),
        (_, None) => Check::Clusters.warning("not invited", INVITE),
    })
}

/// The facts that an agent cannot collect show which rights it lacks.
fn stale_facts(cluster: &Cluster) -> impl Iterator<Item = Finding> {
    cluster.fact::<BTreeMap<String, Value>>(STALE_FACTS).into_iter().flatten().map(|(fact, how)| {
        match how["error"].as_str().unwrap_or_default() {
            error if error.contains("is forbidden") => Check::Rights.fault(
                format!("the agent may not read what the fact {fact} needs: {error}"),
                "apply the agent's chart again; the rights for facts of your own go in its facts.rules",
            ),
            _ => Check::Clusters.warning(format!("the fact {fact} is stale"), "`transship facts CLUSTER` says why"),
        }
    })
}

pub fn policies(all: &[PlacementPolicy], clusters: &[Cluster]) -> Vec<Finding> {
    let mut troubles = Troubles::default();
    let joined: Vec<&Cluster> = clusters.iter().filter(|cluster| cluster.identity().is_some()).collect();
    for policy in all.iter().filter(|policy| !joined.iter().any(|cluster| policy.spec.allows(cluster.labels()))) {
        let fate = if policy.spec.restricted { "be stopped" } else { "have nowhere to go" };
        let message = format!("no cluster that has joined is allowed, so its applications would {fate}");
        let advice = "join a cluster with the labels that spec.allowed selects, or label one";
        troubles.add(policy.name_any(), Check::Policies.warning(message, advice));
    }
    troubles.or(match all.len() {
        0 => Check::Policies
            .fault("there is none, so every event is refused", "apply one, or restart the hub for its defaults"),
        _ => Check::Policies.ok("each allows a cluster that has joined"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_thousand_clusters_with_one_trouble_make_one_finding() {
        let ready = json!({"type": READY, "status": "True", "reason": "Connected", "message": "", "lastTransitionTime": Moment::default()});
        let status = json!({"conditions": [ready], "facts": {"agentVersion": "\"0.1.0\""}});
        let cluster = |it| json!({"metadata": {"name": format!("c{it}")}, "spec": {}, "status": status});
        let all: Vec<Cluster> = (0..1_000).map(|it| serde_json::from_value(cluster(it)).unwrap()).collect();
        let told =
            |version| clusters(&all, version, Moment::default()).into_iter().map(|it| it.message).collect::<Vec<_>>();
        assert_eq!(told("0.1.0"), ["every agent is connected, 1000 in all"]);
        assert_eq!(told("0.2.0"), ["c0, c1, c2, c3, c4 and 995 more: the agent has version 0.1.0, the hub 0.2.0"]);
    }
}
