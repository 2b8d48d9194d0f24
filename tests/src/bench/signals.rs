//! How soon a fault or an upgrade of `examples/system.yaml`'s db stops the tiers upstream, and how soon they recover.
//!
//! A clock starts when a watch on db's cluster shows the change in db's Deployment. It stops when watches show both
//! actions, on api's replicas and web's ConfigMap. The baseline answers the same change by patching two twins of these.

use super::{
    direct::until,
    moves::{median, timed},
};
use crate::{
    fleet::{Cluster, Fleet},
    rig::Rig,
    tiers,
    wait::eventually,
};
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{apps::v1::Deployment, core::v1::ConfigMap};
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams},
};
use serde::Serialize;
use serde_json::json;
use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};
use transship_api::resources::{Health, READY, System};

const ROUNDS: usize = 10;
const TWIN: &str = "direct";
/// Time for the watches to open before anything happens.
const LEAD: Duration = Duration::from_millis(500);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Times {
    median_ms: f64,
    worst_ms: u32,
    all_ms: Vec<u32>,
}

#[derive(Default, Serialize)]
struct Pair {
    transship: Times,
    direct: Times,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Delays {
    fault_stop: Pair,
    fault_recover: Pair,
    upgrade_stop: Pair,
    upgrade_recover: Pair,
    optimised: bool,
}

impl Pair {
    fn add(&mut self, took: [Duration; 2]) {
        for (times, took) in [&mut self.transship, &mut self.direct].into_iter().zip(took) {
            let took = took.as_millis().try_into().unwrap_or(u32::MAX);
            times.all_ms.push(took);
            (times.median_ms, times.worst_ms) = (median(&times.all_ms), times.worst_ms.max(took));
        }
    }
}

impl fmt::Display for Delays {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Median and worst of {ROUNDS}, in ms  Transship       direct")?;
        let rows = [
            ("a fault stops", &self.fault_stop),
            ("its end recovers", &self.fault_recover),
            ("an upgrade stops", &self.upgrade_stop),
            ("its end recovers", &self.upgrade_recover),
        ];
        rows.iter().try_for_each(|(what, Pair { transship, direct })| {
            write!(formatter, "\n  {what:26}{:6.0}{:6}", transship.median_ms, transship.worst_ms)?;
            write!(formatter, " {:6.0}{:6}", direct.median_ms, direct.worst_ms)
        })
    }
}

pub(super) async fn measure(fleet: &Fleet) -> Result<Delays> {
    ensure!(fleet.has_real_nodes(), "this benchmark breaks real pods, and the fleet's nodes are simulated");
    let rig = Rig::start(fleet).await?;
    let namespace = rig.namespace("signals").await?;
    fleet.hub().create_namespace(&namespace).await?;
    fleet.hub().apply(&namespace, tiers::MANIFEST).await?;
    let stage = Stage { cluster: calm(fleet, &namespace).await?, namespace: &namespace };
    let mut twin = tiers::deployment(TWIN, &json!({"app": TWIN}), None)?;
    // A paused Deployment makes no pods.
    (twin["spec"]["paused"], twin["spec"]["replicas"]) = (true.into(), 2.into());
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": TWIN}, "data": {"mode": "open"}});
    stage.cluster.apply(&namespace, &format!("{twin}\n{settings}")).await?;

    let set_healthy = |healthy| tiers::set_healthy(stage.cluster, &namespace, "deployment/db", healthy);
    let mut delays = Delays { optimised: !cfg!(debug_assertions), ..Delays::default() };
    for round in 1..=ROUNDS {
        delays.fault_stop.add(stage.time(true, set_healthy(false)).await?);
        delays.fault_recover.add(stage.time(false, set_healthy(true)).await?);
        calm(fleet, &namespace).await?;
        // Its pod listens where no probe looks, so the first upgrade lasts until the second.
        delays.upgrade_stop.add(stage.time(true, stage.upgrade(round, 9090)).await?);
        delays.upgrade_recover.add(stage.time(false, stage.upgrade(round, tiers::PORT)).await?);
        calm(fleet, &namespace).await?;
        eprintln!("round {round} of {ROUNDS}");
    }
    Ok(delays)
}

/// Waits until the System is ready with no signal and four containers, and returns its cluster.
async fn calm<'a>(fleet: &'a Fleet, namespace: &str) -> Result<&'a Cluster> {
    let systems = Api::<System>::namespaced(fleet.hub().client(), namespace);
    eventually("the System to be calm", async || {
        let status = systems.get(tiers::NAME).await?.status.context("it has no status")?;
        let is_calm = status.components.iter().all(|it| it.health == Health::Healthy && it.stopped_by.is_empty());
        ensure!(is_calm && status.conditions.holds(READY), "its status is {}", json!(status));
        let cluster = fleet.cluster(status.clusters.first().context("it runs nowhere")?.as_str())?;
        ensure!(cluster.containers(namespace)?.len() == 4, "pods are starting or ending");
        Ok(cluster)
    })
    .await
}

struct Stage<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
}

impl Stage<'_> {
    /// How long Transship and the baseline take to answer what `cause` does to db.
    async fn time(&self, stop: bool, cause: impl Future<Output = Result<()>>) -> Result<[Duration; 2]> {
        let (replicas, mode) = if stop { (1, "maintenance") } else { (2, "open") };
        let (client, namespace, plain) = (self.cluster.client(), self.namespace, PatchParams::default());
        let direct = async {
            self.watch("db", |db: &Deployment| is_in_trouble(db) == stop).await?;
            let visible = Instant::now();
            let (scale, set) = (json!({"spec": {"replicas": replicas}}), json!({"data": {"mode": mode}}));
            let (scale, set) = (Patch::Merge(scale), Patch::Merge(set));
            let deployments = Api::<Deployment>::namespaced(client.clone(), namespace);
            let settings = Api::<ConfigMap>::namespaced(client.clone(), namespace);
            tokio::try_join!(deployments.patch(TWIN, &plain, &scale), settings.patch(TWIN, &plain, &set))?;
            anyhow::Ok(visible)
        };
        let acted = async |deployment, settings| {
            tokio::try_join!(
                self.watch(deployment, |it: &Deployment| it.spec.as_ref().and_then(|it| it.replicas) == Some(replicas)),
                self.watch(settings, |it: &ConfigMap| it.data.iter().flatten().any(|(_, value)| value == mode)),
            )?;
            anyhow::Ok(Instant::now())
        };
        let later = async {
            tokio::time::sleep(LEAD).await;
            timed(cause).await
        };
        let (visible, by_transship, by_hand, _) =
            tokio::try_join!(direct, acted("api", "web"), acted(TWIN, TWIN), later)?;
        ensure!(visible.saturating_duration_since(by_transship) < LEAD, "the actions came before their cause");
        Ok([by_transship, by_hand].map(|done| done.saturating_duration_since(visible)))
    }

    async fn watch<K>(&self, name: &str, holds: impl Fn(&K) -> bool) -> Result<()>
    where
        K: kube::Resource<Scope = kube::core::NamespaceResourceScope, DynamicType = ()>,
        K: Clone + fmt::Debug + serde::de::DeserializeOwned + Send + Sync + 'static,
    {
        until(self.cluster, self.namespace, |all: &[Arc<K>]| all.iter().any(|it| it.name_any() == name && holds(it)))
            .await
    }

    async fn upgrade(&self, version: usize, port: u16) -> Result<()> {
        let variables =
            json!([{"name": "VERSION", "value": version.to_string()}, {"name": "PORT", "value": port.to_string()}]);
        let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "env": variables}]}}}});
        let deployments = Api::<Deployment>::namespaced(self.cluster.client(), self.namespace);
        Ok(deployments.patch("db", &PatchParams::default(), &Patch::Strategic(patch)).await.map(drop)?)
    }
}

/// Whether it has anything but one ready pod of its present template.
fn is_in_trouble(db: &Deployment) -> bool {
    db.status.as_ref().is_none_or(|status| {
        status.observed_generation != db.metadata.generation
            || [status.replicas, status.updated_replicas, status.ready_replicas] != [Some(1); 3]
    })
}
