//! `volumes: Copy`, on real nodes with real volumes.

mod database;
mod deadline;
mod failures;
mod files;
mod postgres;
mod provisioner;
mod rollback;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::Api;
use serde_json::{Value, json};
use transship_api::{
    ledger::{Step, Why},
    resources::{Migration, MigrationStatus, Phase, RETRY},
    wire::Gauge,
};
use transship_tests::{
    fleet::{BUSYBOX, Image, MEMORY_CLASS},
    rig::Rig,
    wait::eventually,
    web,
};

use crate::{arrival::kubectl, subject::Subject, watching::comes};

/// Every test begins in the first and moves to the second.
const CLOUD: &str = "cloud-a";
const ONPREM: &str = "onprem";
const CLAIM: &str = "data";
const MOVER: &str = "transship-mover";
const MIB: usize = 1 << 20;

fn claim_spec(size: &str) -> Value {
    json!({"storageClassName": MEMORY_CLASS, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}})
}

fn claim(size: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": CLAIM}, "spec": claim_spec(size)})
}

/// A pod with the claim at `/data`. It runs `at_start`, and `at_stop` when it is told to stop.
fn pod(at_start: &str, at_stop: &str) -> Value {
    let script = format!("stop() {{ {at_stop}\nexit; }}; trap stop TERM; {at_start}\nsleep 2147483647 & wait");
    json!({
        "terminationGracePeriodSeconds": 15,
        "containers": [{
            "name": "main", "image": BUSYBOX, "command": ["sh", "-c", script],
            "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
            "volumeMounts": [{"name": CLAIM, "mountPath": "/data"}],
        }],
        "volumes": [{"name": CLAIM, "persistentVolumeClaim": {"claimName": CLAIM}}],
    })
}

fn workload(kind: &str, pod: Value) -> Value {
    let labels = json!({"app": web::NAME});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": web::NAME},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    })
}

/// A namespace, and the mover's image in both clusters.
async fn prepare<'a>(rig: &'a Rig, prefix: &str) -> Result<Subject<'a>> {
    rig.fleet().load(Image::Mover, &[CLOUD, ONPREM]).await?;
    Ok(Subject { rig, namespace: rig.namespace(prefix).await? })
}

/// Runs a Deployment and its claim in the cloud, and returns the claim's folder.
async fn deploy(app: &Subject<'_>, claim: Value, pod: Value) -> Result<PathBuf> {
    app.add_copy(CLOUD, &format!("{claim}{}", workload("Deployment", pod))).await?;
    folder(app, CLOUD).await
}

async fn folder(app: &Subject<'_>, cluster: &str) -> Result<PathBuf> {
    app.rig.cluster(cluster)?.claim_folder(&app.namespace, CLAIM).await
}

async fn read(app: &Subject<'_>, cluster: &str, file: &str) -> Result<Vec<u8>> {
    fs::read(folder(app, cluster).await?.join(file)).with_context(|| format!("cannot read {file} in {cluster}"))
}

/// The UID of a claim that is not on its way out.
async fn claim_in(app: &Subject<'_>, cluster: &str, name: &str) -> Result<Option<String>> {
    let claims = Api::<PersistentVolumeClaim>::namespaced(app.rig.cluster(cluster)?.client(), &app.namespace);
    Ok(claims.get_opt(name).await?.filter(|it| it.metadata.deletion_timestamp.is_none()).and_then(|it| it.metadata.uid))
}

/// Asks for a move, and waits for its end.
async fn try_move(app: &Subject<'_>, name: &str, to: &str) -> Result<MigrationStatus> {
    app.apply("Migration", name, json!({"application": web::NAME, "to": [to]})).await?;
    let migrations = Api::<Migration>::namespaced(app.rig.fleet().hub().client(), &app.namespace);
    eventually(&format!("the move {name} of {} to end", app.key()), async || {
        let status = migrations.get(name).await?.status.context("it has no status")?;
        ensure!(status.phase.has_ended(), "it is {}", json!(status));
        Ok(status)
    })
    .await
}

/// Ends the pause that follows a failed move.
async fn allow_retry(app: &Subject<'_>) -> Result<()> {
    let note = format!("{RETRY}={:x}", fastrand::u32(..));
    kubectl(app, "hub", &["annotate", "--overwrite", "application.transship.dev", web::NAME, &note]).await?;
    app.until("to forget its setbacks", |status| status.ledger.setbacks.is_empty()).await.map(drop)
}

#[track_caller]
fn assert_copy_failed(shown: &MigrationStatus, words: &[&str]) {
    assert_eq!((shown.phase, shown.code), (Phase::RolledBack, Some(Why::CopyFailed)), "{}", json!(shown));
    assert!(words.iter().all(|word| shown.reason.contains(word)), "no {words:?} in: {}", shown.reason);
}

fn reached(shown: &MigrationStatus, step: Step) -> bool {
    shown.steps.iter().any(|each| each.name == step)
}

/// Waits until the first copy has brought more than so many bytes, and says how long the rest will take.
async fn copied_more_than(app: &Subject<'_>, bytes: u64) -> Result<Gauge> {
    let advanced = |gauge: &Gauge| gauge.done_bytes > bytes && gauge.time_left.is_some();
    let copying = |it: &MigrationStatus| it.step == Some(Step::Copy) && it.copy.as_ref().is_some_and(advanced);
    app.migration(Phase::Running, copying).await?.copy.context("it shows no copy")
}

/// Its containers that really run, movers aside.
fn running(app: &Subject<'_>, cluster: &str) -> Result<usize> {
    Ok(app.rig.cluster(cluster)?.containers(&app.namespace)?.iter().filter(|it| !it.pod.starts_with(MOVER)).count())
}

/// Waits until it runs only in this cluster, with no move under way and no mover left anywhere.
async fn rests_in(app: &Subject<'_>, home: &str) -> Result<()> {
    app.until(&format!("to rest in {home}"), |status| {
        json!(status.clusters) == json!([home]) && status.conditions.holds("Ready") && status.ledger.moving().is_none()
    })
    .await?;
    for cluster in [CLOUD, ONPREM] {
        eventually(&format!("the movers to leave {cluster}"), async || {
            let left = kubectl(app, cluster, &["get", "pods,secrets", "--output=name"]).await?;
            ensure!(!left.contains(MOVER), "it has {left}");
            Ok(())
        })
        .await?;
        let wanted = usize::from(cluster == home);
        comes(&format!("{wanted} containers in {cluster}"), async || Ok(running(app, cluster)? == wanted)).await?;
    }
    Ok(())
}
