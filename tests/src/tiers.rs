//! The System of `examples/system.yaml`, and further tiers like its own.
//!
//! A tier answers `TIER on CLUSTER`, followed by the answer of the Service that it calls at port 80.

use crate::{fleet::Cluster, wait::eventually, web};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// The System's name.
pub const NAME: &str = "shop";
pub const MANIFEST: &str = include_str!("../../examples/system.yaml");
/// Where a tier's pods listen.
pub const PORT: u16 = 8080;

/// The example's spec. Its components are db, api and web, in this order.
pub fn spec() -> Result<Value> {
    Ok(serde_saphyr::from_str::<Value>(MANIFEST)?["spec"].take())
}

/// A Deployment of one pod that has these labels, and answers as `name`.
pub fn deployment(name: &str, labels: &Value, next: Option<&str>) -> Result<Value> {
    let mut deployment = spec()?["components"][0]["manifest"].take();
    deployment["metadata"] = json!({"name": name, "labels": labels});
    deployment["spec"]["selector"]["matchLabels"] = labels.clone();
    deployment["spec"]["template"]["metadata"]["labels"] = labels.clone();
    container(&mut deployment)["env"][0]["value"] = name.into();
    if let Some(next) = next {
        set_variable(&mut deployment, "NEXT", next)?;
    }
    Ok(deployment)
}

/// The one container of a tier's Deployment.
pub fn container(deployment: &mut Value) -> &mut Value {
    &mut deployment["spec"]["template"]["spec"]["containers"][0]
}

pub fn set_variable(deployment: &mut Value, name: &str, value: &str) -> Result<()> {
    let variables = container(deployment)["env"].as_array_mut().context("the tier has no environment")?;
    variables.retain(|variable| variable["name"] != name);
    variables.push(json!({"name": name, "value": value}));
    Ok(())
}

/// Makes a running pod fail its readiness probe, or pass it again. `pod` is `POD` or `deployment/NAME`.
pub async fn set_healthy(cluster: &Cluster, namespace: &str, pod: &str, healthy: bool) -> Result<()> {
    let change = if healthy { "touch" } else { "rm" };
    cluster.kubectl(&["exec", "--namespace", namespace, pod, "--", change, "/www/healthy"]).await.map(drop)
}

/// Waits until a request to the node port of the Service `web` is answered by these tiers, in this order.
pub async fn passes(cluster: &Cluster, namespace: &str, route: &[(&str, &str)]) -> Result<()> {
    let expected: Vec<_> = route.iter().map(|(tier, cluster)| format!("{tier} on {cluster}")).collect();
    eventually(&format!("a request to pass {expected:?}"), async || {
        let answer = web::ask(cluster, namespace).await?;
        ensure!(answer.lines().eq(&expected), "the answer is {answer:?}");
        Ok(())
    })
    .await
}
