//! Which components part, and that none goes unless all can.

use anyhow::Result;
use serde_json::{Value, json};
use transship_api::resources::{CLEARED, PLACED, Phase, SystemStatus};
use transship_tests::{
    rig::{self, Rig},
    tiers,
};

use super::{API, DB, WEB, graph::Graph};
use crate::{
    subject::{CLOUDS, PRODUCTION},
    watching::stays,
};

async fn set_spec(rig: &Rig, cluster: &str, spec: Value) -> Result<()> {
    let (cluster, patch) = (format!("clusters.transship.dev/{cluster}"), json!({"spec": spec}).to_string());
    rig.fleet().hub().kubectl(&["patch", &cluster, "--type=merge", "--patch", &patch]).await.map(drop)
}

async fn connect(rig: &Rig, bandwidth: &str) -> Result<()> {
    set_spec(rig, "cloud-a", json!({"network": {"connections": [{"to": "onprem", "bandwidth": bandwidth}]}})).await
}

/// Waits until web, api and db have settled in these clusters, run nowhere else, and pass a request on.
async fn serves(shop: &Graph<'_>, clusters: [&str; 3]) -> Result<()> {
    let route: Vec<_> = ["web", "api", "db"].into_iter().zip(clusters).collect();
    let status = shop.settles(&format!("as {route:?}"), |places| *places == route.iter().copied().collect()).await?;
    shop.passes(&route).await?;
    for (tier, home) in &route {
        for cluster in PRODUCTION {
            let runs = shop.running(cluster)?.iter().any(|pod| pod.starts_with(&format!("{tier}-")));
            assert_eq!(runs, cluster == *home, "whether {tier} runs in {cluster}");
        }
    }
    let parted: Vec<_> = status.links.iter().map(|link| link.parted).collect();
    assert_eq!(parted, [clusters[0] != clusters[1], clusters[1] != clusters[2]]);
    Ok(())
}

#[test]
fn components_part_across_a_connection_as_far_as_its_bandwidth_allows() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (shop, onprem) = (Graph::new(rig, "parted").await?, rig.cluster("onprem")?);
        onprem.admit(rig.cluster("cloud-a")?).await?;
        set_spec(rig, "onprem", json!({"network": {"addresses": [onprem.fabric_address()]}})).await?;
        set_spec(rig, "cloud-b", json!({"taints": [{"key": "closed", "effect": "NoSchedule"}]})).await?;
        connect(rig, "4Mi").await?;
        let mut spec = tiers::spec()?;
        for prefers_the_cloud in [API, WEB] {
            spec["components"][prefers_the_cloud]["classification"] = "NC".into();
        }
        // It is stopped first, so its move is a pause.
        spec["components"][DB]["manifest"]["kind"] = "StatefulSet".into();
        shop.apply(&spec).await?;
        serves(&shop, ["cloud-a"; 3]).await?;

        shop.classify("db", "C").await?;
        serves(&shop, ["cloud-a", "cloud-a", "onprem"]).await?;
        shop.was_told("shop-api", "db").await?;

        shop.classify("db", "NC").await?;
        serves(&shop, ["cloud-a"; 3]).await?;
        shop.is_only_in("cloud-a").await?;

        // The link to db takes 3 MiB a second, and the one to api little more than 1.
        connect(rig, "2Mi").await?;
        shop.classify("db", "C").await?;
        serves(&shop, ["cloud-a", "onprem", "onprem"]).await?;
        let acted_on = shop.get("onprem", "deployment/api").await?;
        assert_eq!(acted_on["spec"]["replicas"], 2, "an action travelled with api, and was not undone");
        Ok(())
    })
}

#[test]
fn no_component_is_deployed_or_moved_while_one_cannot_be() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (shop, mut picky) = (Graph::new(rig, "all-or-none").await?, tiers::spec()?);
        picky["components"][WEB]["manifest"]["spec"]["template"]["spec"]["nodeSelector"] = json!({"no-such": "node"});
        shop.apply(&picky).await?;
        let names_web =
            |status: &SystemStatus| status.refusal.as_ref().is_some_and(|refusal| refusal.message.contains("web"));
        assert!(!shop.until("to have no plan because of web", names_web).await?.conditions.holds(PLACED));
        stays("nothing is deployed", async || shop.has_no_deployment_in(&PRODUCTION).await).await?;

        shop.apply(&tiers::spec()?).await?;
        let cloud = shop.settles_together(&CLOUDS).await?;

        // No plan can see this obstacle: only the check of web, the last to go, finds it.
        shop.kubectl("onprem", &["create", "configmap", "web", "--from-literal=owner=somebody else"]).await?;
        shop.send("db", "C").await?;
        shop.app.migration(Phase::Blocked, |shown| shown.reason.contains("ConfigMap")).await?;
        stays("nothing moves", async || shop.has_no_deployment_in(&["onprem"]).await).await?;
        assert!(!shop.application("shop-db").await?.conditions.holds(CLEARED));
        shop.passes(&[("web", cloud), ("api", cloud), ("db", cloud)]).await?;

        shop.kubectl("onprem", &["delete", "configmap", "web"]).await?;
        serves(&shop, ["onprem"; 3]).await
    })
}
