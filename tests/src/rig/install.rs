//! Installs the charts without their pods, and prepares the processes that take the pods' place.

use super::{Launch, Replica, Service, namespace};
use crate::{
    charts::{self, NAMESPACE},
    fleet::{Cluster, Fleet, Image},
    hub_api::HubApi,
    ports,
    wait::eventually,
};
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams},
};
use serde_json::{Value, json};
use std::{fs, path::Path, sync::Arc};

/// Parallel tests all call as one user.
const RATE_LIMIT: &str = "1000";

/// The API groups whose kinds the agents may move.
const CUSTOM_GROUPS: [&str; 7] = [
    "example.com",
    "postgresql.cnpg.io",
    "kafka.strimzi.io",
    "core.strimzi.io",
    "cert-manager.io",
    "gateway.networking.k8s.io",
    "argoproj.io",
];

pub(super) async fn hub(cluster: &Cluster, folder: &Path) -> Result<Vec<Replica>> {
    let values = json!({"tls": {"plainHttp": true}});
    let mut launch = apply(cluster, charts::HUB, &values, folder).await?;
    for (flag, file) in [("--tls-cert", "tls.crt"), ("--tls-key", "tls.key"), ("--ca-file", "ca.crt")] {
        launch.set(flag, folder.join(file).display());
    }
    launch.set("--rate-limit", RATE_LIMIT);
    let mut replicas = Vec::<Replica>::new();
    for name in ["hub", "second-hub"] {
        let address = format!("{}:{}", cluster.fabric_address(), ports::reserve()?);
        let url = format!("https://{address}");
        launch.set("--listen", address).set("--public-url", replicas.first().map_or(&url, |first| &first.url));
        let process = Service::new(cluster, charts::HUB, launch.clone(), folder.join(format!("{name}.log")));
        replicas.push(Replica { process: Arc::new(process), url });
    }
    Ok(replicas)
}

pub(super) async fn agent(cluster: &Cluster, folder: &Path, hub: &str) -> Result<Service> {
    let more_kinds = CUSTOM_GROUPS.map(|group| format!("*.{group}"));
    let values = json!({
        "hub": {"url": hub}, "allNamespaces": true, "createNamespaces": true, "moreKinds": more_kinds, "remoteLinks": true,
    });
    let mut launch = apply(cluster, charts::AGENT, &values, folder).await?;
    launch.set("--hub", hub).set("--ca-file", folder.join("ca.crt").display()).switch_on("--all-namespaces");
    launch.set("--mover-image", Image::Mover.tag());
    Ok(Service::new(cluster, charts::AGENT, launch, folder.join(format!("agent-{}.log", cluster.name()))))
}

/// Applies a chart and returns a launch as its ServiceAccount.
async fn apply(cluster: &Cluster, chart: &str, values: &Value, folder: &Path) -> Result<Launch> {
    let mut objects = charts::render(chart, NAMESPACE, values).await?;
    objects.retain(|object| object["kind"] != "Deployment");
    cluster.create_namespace(NAMESPACE).await?;
    let stream: String = objects.iter().map(|object| format!("{object}\n")).collect();
    cluster.tool("kubectl", &["apply", "--server-side", "--force-conflicts", "--filename=-"], &stream).await?;
    cluster.established("--all").await?;
    let kubeconfig = folder.join(format!("{}.kubeconfig", cluster.name()));
    fs::write(&kubeconfig, cluster.kubeconfig_for(cluster.api_address(), &cluster.token(NAMESPACE, chart).await?)?)?;
    let mut launch = Launch::default();
    launch.env("KUBECONFIG", kubeconfig.display());
    Ok(launch)
}

/// Runs `transship join` for a member, with the labels and the environment that its name stands for.
pub async fn join(hub: &Cluster, member: &str) -> Result<String> {
    let location = if member == "onprem" { "location=onpremise" } else { "location=cloud" };
    let mut arguments = vec!["join", member, "--label", location, "-o", "json"];
    if member == "staging" {
        arguments.extend(["--environment", "staging"]);
    }
    let printed: Value = serde_json::from_str(&hub.tool("transship", &arguments, "").await?)?;
    Ok(printed["token"].as_str().context("`transship join` printed no token")?.to_owned())
}

/// Waits until the hub has heard of a workload in a cluster.
pub async fn reported(api: &HubApi, cluster: &str, namespace: &str, workload: &str) -> Result<()> {
    eventually(&format!("{cluster} to report {namespace}/{workload}"), async || {
        let facts = &api.get(&format!("/clusters/{cluster}")).await?.with_status(200)?["dynamicFacts"]["workloads"];
        let mut workloads = facts.as_array().into_iter().flatten();
        ensure!(workloads.any(|each| each["namespace"] == namespace && each["name"] == workload), "it has {facts}");
        Ok(())
    })
    .await
}

/// Removes the records, identities and test namespaces of an earlier rig.
pub(super) async fn clear(fleet: &Fleet) -> Result<()> {
    let each = fleet.clusters().map(async |cluster| {
        let definitions = cluster.kubectl(&["get", "crd", "--output=jsonpath={.items[*].metadata.name}"]).await?;
        let kinds: Vec<_> = definitions.split(' ').filter(|name| name.ends_with(".transship.dev")).collect();
        if !kinds.is_empty() {
            cluster.kubectl(&["delete", &kinds.join(","), "--all", "--all-namespaces", "--wait=false"]).await?;
        }
        cluster.kubectl(&["delete", "secrets,configmaps,leases", "--all", "-n", NAMESPACE, "--wait=false"]).await?;
        cluster.kubectl(&["delete", "namespaces", "--selector", namespace::TEST_LABEL, "--wait=false"]).await
    });
    futures::future::try_join_all(each).await.map(drop)
}

/// Deletes the agent's records of finished tests, which admission would weigh for every later pod.
pub(super) async fn drop_holdings(cluster: &Cluster) -> Result<()> {
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("agent.transship.dev", "v1alpha1", "Holding"));
    let holdings = Api::<DynamicObject>::namespaced_with(cluster.client(), NAMESPACE, &kind);
    let namespaces = Api::<Namespace>::all(cluster.client()).list_metadata(&ListParams::default()).await?;
    for holding in holdings.list(&ListParams::default()).await? {
        let namespace = &holding.data["spec"]["application"]["namespace"];
        if !namespaces.iter().any(|it| *namespace == it.name_any() && it.metadata.deletion_timestamp.is_none()) {
            holdings.delete(&holding.name_any(), &DeleteParams::default()).await?;
        }
    }
    Ok(())
}
