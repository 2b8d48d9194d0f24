//! The example web application of `examples/web.yaml`.

use crate::{fleet::Cluster, wait::eventually};
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Pod, Service},
};
use kube::{Api, ResourceExt, api::ListParams};
use std::{collections::BTreeSet, time::Duration};

/// The name of the application and of each of its objects.
pub const NAME: &str = "web";
pub const MANIFESTS: &str = include_str!("../../examples/web.yaml");
/// The value in its Secret. Replace it in [`MANIFESTS`] to follow a value of your own.
pub const PASSWORD: &str = "example-password";

/// A node port whose rules are not written yet may swallow a connection; this leaves time to try again.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// Applies the manifests and waits until both pods are ready.
pub async fn deploy(cluster: &Cluster, namespace: &str) -> Result<()> {
    cluster.apply(namespace, MANIFESTS).await?;
    ready(cluster, namespace).await
}

/// Waits until the Deployment has pods, and all are ready.
pub async fn ready(cluster: &Cluster, namespace: &str) -> Result<()> {
    let deployments = Api::<Deployment>::namespaced(cluster.client(), namespace);
    eventually(&format!("{namespace}/{NAME} to be ready in {}", cluster.name()), async || {
        let deployment = deployments.get(NAME).await?;
        ensure!(is_ready(&deployment), "its status is {:?}", deployment.status);
        Ok(())
    })
    .await
}

/// Whether a Deployment has pods, and all are ready.
pub fn is_ready(deployment: &Deployment) -> bool {
    let ready = deployment.status.as_ref().and_then(|status| status.ready_replicas);
    ready > Some(0) && ready == deployment.spec.as_ref().and_then(|spec| spec.replicas)
}

/// The UIDs of its pods, terminating ones too.
pub async fn pods(cluster: &Cluster, namespace: &str) -> Result<BTreeSet<String>> {
    Ok(list_pods(cluster, namespace, "").await?.iter().filter_map(ResourceExt::uid).collect())
}

/// How many of its pods have neither succeeded nor failed.
pub async fn unfinished_pods(cluster: &Cluster, namespace: &str) -> Result<usize> {
    Ok(list_pods(cluster, namespace, "status.phase!=Succeeded,status.phase!=Failed").await?.len())
}

/// Waits until each of its pods is told to end, so that none would be replaced.
pub async fn ending(cluster: &Cluster, namespace: &str) -> Result<()> {
    eventually(&format!("the pods of {namespace}/{NAME} to be ending in {}", cluster.name()), async || {
        let pods = list_pods(cluster, namespace, "").await?;
        ensure!(pods.iter().all(|pod| pod.metadata.deletion_timestamp.is_some()), "one is not being deleted");
        Ok(())
    })
    .await
}

async fn list_pods(cluster: &Cluster, namespace: &str, fields: &str) -> Result<Vec<Pod>> {
    let pods = Api::<Pod>::namespaced(cluster.client(), namespace);
    Ok(pods.list(&ListParams::default().labels("app=web").fields(fields)).await?.items)
}

/// The node port that the cluster gave its Service.
pub async fn node_port(cluster: &Cluster, namespace: &str) -> Result<u16> {
    let service = Api::<Service>::namespaced(cluster.client(), namespace).get(NAME).await?;
    let port = service.spec.and_then(|spec| spec.ports?.first()?.node_port).context("the Service has no node port")?;
    Ok(port.try_into()?)
}

/// Asks its node port once. The answer is `Hello from CLUSTER`.
pub async fn ask(cluster: &Cluster, namespace: &str) -> Result<String> {
    let url = format!("http://{}:{}/", cluster.api_address().ip(), node_port(cluster, namespace).await?);
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(ANSWER_TIME).build()?;
    Ok(client.get(url).send().await?.error_for_status()?.text().await?.trim().to_owned())
}

/// Waits until its node port answers.
pub async fn answer(cluster: &Cluster, namespace: &str) -> Result<String> {
    eventually(&format!("{namespace}/{NAME} to answer in {}", cluster.name()), async || ask(cluster, namespace).await)
        .await
}
