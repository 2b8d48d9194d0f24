//! The phases with real agents and control planes, whose nodes are simulated.

use super::{gauges::Writes, report::Report};
use crate::{
    bench::direct,
    fleet::{Cluster, Component, READY_AFTER, SimulatedNode},
    rig::Rig,
    wait::{eventually, within},
    web,
};
use anyhow::{Context, Result, ensure};
use futures::{FutureExt, StreamExt, TryStreamExt, future::select_all, stream};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Namespace, Pod},
};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use serde_json::{from_value, json};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use transship_api::resources::{self, Application};

/// For the watches to open, and the last move's records to be written.
const REST: Duration = Duration::from_millis(500);
const RECORDS_FOLLOW_WITHIN: Duration = Duration::from_secs(6);
const POD_START_MS: u32 = 2_000;
/// The hub's default `--max-moves`.
const AT_ONCE: usize = 20;
const DRAIN_PATIENCE: Duration = Duration::from_secs(900);

/// Stops a member and its agent, and takes it out of the hub.
pub async fn dismiss(rig: &Rig, name: &str) -> Result<()> {
    let agent = rig.agent(name)?;
    if agent.process.is_running() {
        agent.process.kill();
        for component in [Component::Scheduler, Component::ControllerManager, Component::ApiServer] {
            agent.cluster.kill(component).await?;
        }
        Api::<resources::Cluster>::all(rig.fleet().hub().client()).delete(name, &Default::default()).await?;
    }
    Ok(())
}

/// Makes a namespace in all the clusters, and deploys the example, with one pod, in the first.
async fn deploy(clusters: &[&Cluster], namespace: &str, pod_start_ms: u32) -> Result<()> {
    for cluster in clusters {
        let object = from_value(json!({"metadata": {"name": namespace}}))?;
        Api::<Namespace>::all(cluster.client()).create(&Default::default(), &object).await?;
    }
    let objects: Vec<DynamicObject> = serde_saphyr::from_str_multiple(web::MANIFESTS)?;
    for mut object in objects {
        let kind = GroupVersionKind::try_from(object.types.as_ref().context("a manifest has no kind")?)?;
        if kind.kind == "Deployment" {
            object.data["spec"]["replicas"] = json!(1);
            object.data["spec"]["template"]["metadata"]["annotations"][READY_AFTER] = json!(pod_start_ms.to_string());
        }
        let api = Api::<DynamicObject>::namespaced_with(clusters[0].client(), namespace, &ApiResource::from_gvk(&kind));
        api.create(&Default::default(), &object).await?;
    }
    web::ready(clusters[0], namespace).await
}

/// From posting an event until a watch on the destination shows the Deployment, which is created last.
pub async fn events(rig: &Rig, report: &mut Report, size: usize, count: usize) -> Result<()> {
    let (namespace, api) = ("events", rig.api());
    let clusters = [rig.cluster("cloud-a")?, rig.cluster("cloud-b")?, rig.cluster("onprem")?];
    deploy(&clusters, namespace, 0).await?;
    rig.reported("cloud-a", namespace, web::NAME).await?;
    let applications = Api::<Application>::namespaced(rig.fleet().hub().client(), namespace);
    let (mut samples, mut before) = (Vec::new(), Writes::so_far(rig).await?);
    // Round 0 adopts it, and is not counted. The last leaves it on premise.
    for round in 0..=count.next_multiple_of(2) {
        let (class, destinations) = if round % 2 == 0 { ("C", &clusters[2..]) } else { ("NC", &clusters[..2]) };
        let watches = destinations
            .iter()
            .map(|it| direct::until::<Deployment>(it, namespace, |all| !all.is_empty()).boxed_local());
        let created = select_all(watches).map(|(seen, ..)| seen.map(|()| Instant::now()));
        let posted = async {
            sleep(REST).await;
            let posted = Instant::now();
            api.classify(namespace, web::NAME, class).await.map(|_| posted)
        };
        let (created, posted) = tokio::try_join!(created, posted)?;
        samples.push(
            created.checked_duration_since(posted).context("it was there before the event")?.as_secs_f64() * 1_000.0,
        );
        eventually("the move to end", async || {
            let application = applications.get(web::NAME).await?;
            ensure!(
                application.ledger().is_some_and(|it| it.moving().is_none() && it.holders.len() == 1),
                "it goes on"
            );
            Ok(())
        })
        .await?;
        if round == 0 {
            sleep(RECORDS_FOLLOW_WITHIN).await;
            (samples, before) = (Vec::new(), Writes::so_far(rig).await?);
        }
    }
    samples.sort_by(f64::total_cmp);
    for (name, percent) in [("event_p50_ms", 50), ("event_p99_ms", 99)] {
        report.add(size, name, samples[(samples.len() * percent).div_ceil(100) - 1]);
    }
    sleep(RECORDS_FOLLOW_WITHIN).await;
    let writes = before.since(rig).await?;
    writes.tell(&format!("{} moves", samples.len()));
    report.add(size, "writes_per_move", writes.all_but(&["leases", "clusters"]) / samples.len() as f64);
    Ok(())
}

/// The applications are moved one way directly, and drained back by Transship, as many at once either way.
pub async fn drain(rig: &Rig, report: &mut Report, size: usize, count: usize) -> Result<()> {
    dismiss(rig, "onprem").await?;
    let (first, second, api) = (rig.cluster("cloud-a")?, rig.cluster("cloud-b")?, rig.api());
    for cluster in [first, second] {
        let mut node = SimulatedNode::new("large", "256", "1Ti");
        node.allocatable.insert("pods".into(), (2 * count).to_string());
        cluster.add_node(&node).await?;
    }
    let namespaces: Vec<String> = (0..count).map(|number| format!("drain-{number}")).collect();
    let (each, both) = (|| stream::iter(&namespaces).map(anyhow::Ok), [first, second]);
    each().try_for_each_concurrent(2 * AT_ONCE, |it| deploy(&both, it, POD_START_MS)).await?;

    let began = Instant::now();
    each().try_for_each_concurrent(AT_ONCE, |it| direct::relocate(first, second, it)).await?;
    let direct = began.elapsed().as_secs_f64();
    has_all(second, count).await?;
    report.add(size, "drain_direct_s", direct);

    let adopt =
        async |it: &String| eventually("an adoption", async || api.classify(it, web::NAME, "NC").await).await.map(drop);
    each().try_for_each_concurrent(AT_ONCE / 2, adopt).await?;
    within(DRAIN_PATIENCE, "the applications to rest", async || {
        sleep(REST).await;
        let named = ListParams::default().fields(&format!("metadata.name={}", web::NAME));
        let all = Api::<Application>::all(rig.fleet().hub().client()).list(&named).await?;
        let drained = all.into_iter().filter(|it| it.namespace().is_some_and(|it| namespaces.contains(&it)));
        let statuses = drained.filter_map(|it| it.status);
        let resting = statuses.filter(|it| it.conditions.holds(resources::MOVABLE) && it.journal.is_empty()).count();
        ensure!(resting == count, "{resting} of {count} do");
        Ok(())
    })
    .await?;
    sleep(RECORDS_FOLLOW_WITHIN).await;
    let taint = Patch::Merge(json!({"spec": {"taints": [{"key": resources::DRAINING, "effect": "NoExecute"}]}}));
    let (began, any) = (Instant::now(), ListParams::default().limit(1));
    Api::<resources::Cluster>::all(rig.fleet().hub().client())
        .patch(second.name(), &PatchParams::default(), &taint)
        .await?;
    within(DRAIN_PATIENCE, "the drain", async || {
        ensure!(
            Api::<Deployment>::all(second.client()).list_metadata(&any).await?.items.is_empty(),
            "a Deployment is left"
        );
        ensure!(Api::<Pod>::all(second.client()).list_metadata(&any).await?.items.is_empty(), "a pod is left");
        has_all(first, count).await
    })
    .await?;
    let drained = began.elapsed().as_secs_f64();
    report.add(size, "drain_s", drained);
    report.add(size, "drain_ratio", drained / direct);
    Ok(())
}

async fn has_all(cluster: &Cluster, count: usize) -> Result<()> {
    let deployments = Api::<Deployment>::all(cluster.client()).list(&ListParams::default()).await?;
    let ready = deployments.iter().filter(|deployment| web::is_ready(deployment)).count();
    ensure!(ready == count, "{ready} of {count} applications are ready in {}", cluster.name());
    Ok(())
}
