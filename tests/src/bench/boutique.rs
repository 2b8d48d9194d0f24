//! How much longer Online Boutique takes to move through Transship than directly.
//!
//! Two copies, in two namespaces, take the same route in turn. Either clock stops when the destination is ready, the
//! originals are deleted and their pods are gone. Transship's also waits for the hub's answer.

use super::{
    direct::{self, Care},
    moves::{Comparison, median, timed},
};
use crate::{
    fleet::{Cluster, Fleet, Simulation},
    rig::Rig,
    wait::eventually,
    web,
};
use anyhow::{Context, Result, ensure};
use futures::{future::try_join_all, try_join};
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, api::ListParams};
use serde::Serialize;
use serde_json::json;
use std::{fmt, fs, time::Duration};

const MANIFESTS: &str = "../shared/data/apps/online-boutique/kubernetes-manifests.yaml";
const NAME: &str = "boutique";
const DEPLOYMENTS: usize = 12;
const OBJECTS: usize = 35;
const POD_START_MS: u32 = 2_000;
/// Lets the controllers, and Transship's rehearsal of the next move, finish before the other side is timed.
const REST: Duration = Duration::from_secs(3);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Times {
    #[serde(flatten)]
    comparison: Comparison,
    /// Of a third copy, which the direct program moves with Transship's precautions. They are no part of `ratio`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    careful_ms: Vec<u32>,
}

impl fmt::Display for Times {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.comparison)?;
        if !self.careful_ms.is_empty() {
            write!(formatter, "\n  careful    {:6.0} ms", median(&self.careful_ms))?;
        }
        Ok(())
    }
}

pub(super) async fn measure(fleet: &Fleet, moves: u8, careful: bool) -> Result<Times> {
    let manifests = fs::read_to_string(format!("{}/../{MANIFESTS}", env!("CARGO_MANIFEST_DIR")));
    let manifests = manifests.with_context(|| format!("skipped, as {MANIFESTS} is not beside the checkout"))?;
    let rig = Rig::start(fleet).await?;
    let outcome = compare(&rig, &manifests, moves, careful).await;
    fleet.restore().await?;
    outcome
}

async fn compare(rig: &Rig, manifests: &str, moves: u8, careful: bool) -> Result<Times> {
    let (fleet, start) = (rig.fleet(), Duration::from_millis(POD_START_MS.into()));
    let _simulations = try_join_all(fleet.members().iter().map(|cluster| Simulation::start(cluster, start))).await?;
    for agent in rig.agents() {
        // The direct program has no proxy in its way either.
        agent.process.restart_with(|launch| launch.set("--hub", &rig.hub().url)).await?;
    }
    let (managed, by_hand) = (rig.namespace("transship").await?, rig.namespace("direct").await?);
    let with_care = if careful { Some(rig.namespace("careful").await?) } else { None };
    let mut source = fleet.cluster("cloud-a")?;
    for namespace in [&managed, &by_hand].into_iter().chain(&with_care) {
        source.apply(namespace, manifests).await?;
        eventually("Online Boutique to be ready", async || is_ready(source, namespace).await).await?;
    }
    let spec = json!({"workloads": {"wholeNamespace": true}});
    let application = json!({"apiVersion": "transship.dev/v1alpha1", "kind": "Application", "metadata": {"name": NAME}, "spec": spec});
    fleet.hub().create_namespace(&managed).await?;
    fleet.hub().apply(&managed, &application.to_string()).await?;

    let (api, mut transship_ms, mut direct_ms, mut careful_ms) = (rig.api(), Vec::new(), Vec::new(), Vec::new());
    // Round 0 is not counted: it finds the application and opens the connections.
    for (round, class) in (0..=moves).zip(["C", "NC"].into_iter().cycle()) {
        tokio::time::sleep(REST).await;
        let (answer, transship) = timed(async {
            let answer = api.classify(&managed, NAME, class).await?;
            let removed = direct::until::<Deployment>(source, &managed, <[_]>::is_empty);
            tokio::try_join!(removed, direct::pods_gone(source, &managed)).map(|_| answer)
        })
        .await?;
        let destination = fleet.cluster(answer["clusters"][0].as_str().context("the answer names no cluster")?)?;
        has_moved(source, destination, &managed).await.with_context(|| format!("the hub answered {answer}"))?;
        let move_directly = async |namespace: &str, care| {
            tokio::time::sleep(REST).await;
            let ((), taken) = timed(direct::relocate_all(source, destination, namespace, care)).await?;
            has_moved(source, destination, namespace).await.map(|()| taken)
        };
        let direct = move_directly(&by_hand, Care::None).await?;
        let careful = match &with_care {
            Some(namespace) => Some(move_directly(namespace, Care::CheckAndHalt).await?),
            None => None,
        };
        eprintln!(
            "{round:2}  {} to {}: Transship {transship} ms, direct {direct} ms",
            source.name(),
            destination.name()
        );
        ensure!(transship.min(direct) >= POD_START_MS, "a move took less time than a pod takes to start");
        if round > 0 {
            transship_ms.push(transship);
            direct_ms.push(direct);
            careful_ms.extend(careful);
        }
        source = destination;
    }
    Ok(Times { comparison: Comparison::of(transship_ms, direct_ms), careful_ms })
}

async fn has_moved(source: &Cluster, destination: &Cluster, namespace: &str) -> Result<()> {
    let (left, arrived) = try_join!(direct::count_all(source, namespace), direct::count_all(destination, namespace))?;
    ensure!((left, arrived) == (0, OBJECTS), "of {OBJECTS} objects, {left} are left and {arrived} have arrived");
    is_ready(destination, namespace).await
}

async fn is_ready(cluster: &Cluster, namespace: &str) -> Result<()> {
    let deployments = Api::<Deployment>::namespaced(cluster.client(), namespace).list(&ListParams::default()).await?;
    let ready = deployments.iter().filter(|deployment| web::is_ready(deployment)).count();
    ensure!(ready == DEPLOYMENTS, "{namespace} has {ready} of {DEPLOYMENTS} Deployments ready in {}", cluster.name());
    Ok(())
}
