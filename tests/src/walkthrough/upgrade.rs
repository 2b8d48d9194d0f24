//! An upgrade while a move waits for its destination.
//!
//! The next release is simulated: its charts have another version and their CRDs a new field, and its images hold
//! the same programs under another tag.

use super::{NAMESPACE, Reader, migrations_until, runs_only_in};
use crate::{
    charts::{self, AGENT, HUB},
    fleet::{Cluster, Fleet},
    process::output,
    wait::eventually,
    web,
};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{fs, path::Path, process::Command};
use transship_api::resources::Phase;
use xtask::workspace;

const NEXT: &str = "99.0.0";
const NEW_FIELD: &str = "addedByTheNextRelease";

/// A readiness gate: no pod of the application is ready until [`let_pods_be_ready`] sets this condition.
const GATE: &str = "example.com/released";

pub(super) async fn in_the_middle_of_a_move(fleet: &Fleet, reader: &mut Reader<'_>) -> Result<()> {
    let (hub, cloud, onprem) = (fleet.hub(), fleet.cluster("cloud-a")?, fleet.cluster("onprem")?);
    let checkout = tempfile::tempdir()?;
    write_next_charts(checkout.path()).await?;
    reader.push_images(NEXT)?;

    let two_moves = [Phase::Succeeded; 2];
    migrations_until(hub, "the earlier moves to end", |phases| phases == two_moves).await?;
    let gate = json!({"spec": {"template": {"spec": {"readinessGates": [{"conditionType": GATE}]}}}}).to_string();
    cloud.kubectl(&["patch", "deployment", web::NAME, "-n", NAMESPACE, "--patch", &gate]).await?;
    let_pods_be_ready(cloud).await?;
    // The upgrade may take longer than a move usually waits, and than a forbidden copy usually serves on.
    for (object, patch) in [
        ("applications.transship.dev/web", json!({"spec": {"readyTimeout": "1h"}})),
        ("placementpolicies.transship.dev/classified", json!({"spec": {"stopAfter": "1h"}})),
    ] {
        hub.kubectl(&["patch", object, "-n", NAMESPACE, "--type=merge", "--patch", &patch.to_string()]).await?;
    }
    reader.run("transship classify shop/web C", workspace()).await?;
    let started = eventually("the destination to start its pods", async || {
        let pods = web::pods(onprem, NAMESPACE).await?;
        ensure!(pods.len() == 2, "it has {pods:?}");
        Ok(pods)
    })
    .await?;

    reader.follow("Upgrading", checkout.path()).await?;

    is_upgraded(hub, "applications.transship.dev").await?;
    for member in [cloud, onprem] {
        is_upgraded(member, "holdings.agent.transship.dev").await?;
    }
    migrations_until(hub, "the move to be still under way", |phases| phases.contains(&Phase::Running)).await?;
    web::answer(cloud, NAMESPACE).await?;
    let_pods_be_ready(onprem).await?;
    migrations_until(hub, "that move, and no other, to succeed", |phases| phases == [Phase::Succeeded; 3]).await?;
    runs_only_in(onprem, cloud).await?;
    ensure!(web::pods(onprem, NAMESPACE).await? == started, "the upgrade restarted the application");
    println!("The move that began before the upgrade has finished.");
    Ok(())
}

async fn write_next_charts(checkout: &Path) -> Result<()> {
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(workspace().join("charts")).arg(checkout);
    output(copy, "").await?;
    for chart in [HUB, AGENT].map(|name| checkout.join("charts").join(name)) {
        let (about, crds) = (chart.join("Chart.yaml"), chart.join("generated/crds.yaml"));
        fs::write(&about, fs::read_to_string(&about)?.replace(env!("CARGO_PKG_VERSION"), NEXT))?;
        let extended = charts::documents(&fs::read_to_string(&crds)?)?.into_iter().map(|mut crd| {
            let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            schema["properties"]["spec"]["properties"][NEW_FIELD] = json!({"type": "string"});
            crd.to_string()
        });
        fs::write(&crds, extended.collect::<Vec<_>>().join("\n---\n"))?;
    }
    Ok(())
}

async fn is_upgraded(cluster: &Cluster, crd: &str) -> Result<()> {
    let stored = cluster.kubectl(&["get", "crd", crd, "--output=json"]).await?;
    ensure!(stored.contains(NEW_FIELD), "{crd} in {} was not updated", cluster.name());
    eventually(&format!("the old pods in {} to be gone", cluster.name()), async || {
        let images = "--output=jsonpath={.items[*].spec.containers[*].image}";
        let images = cluster.kubectl(&["get", "pods", "-n", charts::NAMESPACE, images]).await?;
        ensure!(images.split(' ').all(|image| image.ends_with(NEXT)), "they run {images}");
        Ok(())
    })
    .await
}

/// Opens the gate of each pod until the Deployment is rolled out.
async fn let_pods_be_ready(cluster: &Cluster) -> Result<()> {
    let open = json!({"status": {"conditions": [{"type": GATE, "status": "True"}]}}).to_string();
    eventually(&format!("the pods in {} to be ready", cluster.name()), async || {
        for pod in cluster.kubectl(&["get", "pods", "-n", NAMESPACE, "--output=name"]).await?.lines() {
            cluster.kubectl(&["patch", pod, "-n", NAMESPACE, "--subresource=status", "--patch", &open]).await?;
        }
        cluster.kubectl(&["rollout", "status", "deployment/web", "-n", NAMESPACE, "--timeout=2s"]).await.map(drop)
    })
    .await
}
