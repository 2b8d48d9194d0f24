//! The destination's side: the check, maps and overrides, verification, and deploying there afterwards.

pub mod check;
mod fitting;
mod namespace;
mod redeploy;
mod verification;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use transship_api::{resources::Migration, wire::Findings};
use transship_tests::{rig::Rig, wait::eventually, web};

use crate::subject::Subject;

/// The example with one pod, and more manifests.
fn web_with(more: &str) -> String {
    format!("{}\n---\n{more}", web::MANIFESTS.replace("replicas: 2", "replicas: 1"))
}

pub async fn deployed<'a>(rig: &'a Rig, prefix: &str, more: &str) -> Result<Subject<'a>> {
    Subject::deploy_as(rig, prefix, &["cloud-a"], &web_with(more)).await
}

/// An override that holds on premise.
pub fn on_premise(kind: &str, name: &str, patch: Value) -> Value {
    json!({"clusters": {"matchLabels": {"location": "onpremise"}}, "kind": kind, "name": name, "patch": patch})
}

pub fn add(path: &str, value: impl Into<Value>) -> Value {
    json!({"op": "add", "path": path, "value": value.into()})
}

pub async fn kubectl(app: &Subject<'_>, cluster: &str, arguments: &[&str]) -> Result<String> {
    app.rig.cluster(cluster)?.kubectl(&[&["--namespace", &app.namespace], arguments].concat()).await
}

/// An object like `configmap/web`, or null.
pub async fn get(app: &Subject<'_>, cluster: &str, object: &str) -> Result<Value> {
    let printed = kubectl(app, cluster, &["get", object, "--ignore-not-found", "--output=json"]).await?;
    Ok(if printed.trim().is_empty() { Value::Null } else { serde_json::from_str(&printed)? })
}

pub async fn move_to(app: &Subject<'_>, cluster: &str) -> Result<()> {
    app.rig.transship(&["move", &app.key(), "--to", cluster]).await?;
    app.settles_in(&[cluster]).await
}

/// What a dry run of a move finds.
pub async fn dry_run(app: &Subject<'_>, to: &str) -> Result<Findings> {
    let name = format!("dry-{:x}", fastrand::u32(..));
    app.apply("Migration", &name, json!({"application": web::NAME, "to": [to], "dryRun": true})).await?;
    let migrations = kube::Api::<Migration>::namespaced(app.rig.fleet().hub().client(), &app.namespace);
    eventually("the dry run to end", async || {
        let status = json!(migrations.get(&name).await?.status.context("it has no status")?);
        ensure!(status["phase"] == "Succeeded" || status["phase"] == "RolledBack", "it is {status}");
        Ok(serde_json::from_value(status["findings"].clone()).unwrap_or_default())
    })
    .await
}

/// Each entry of `expected` lists words that one line must all have.
#[track_caller]
pub fn assert_lines(lines: &[String], expected: &[&[&str]]) {
    for words in expected {
        assert!(lines.iter().any(|line| words.iter().all(|word| line.contains(word))), "no {words:?} in {lines:#?}");
    }
}
