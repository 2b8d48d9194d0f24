//! The life of `examples/system.yaml`.

use anyhow::Result;
use serde_json::{Value, json};
use transship_api::{
    ledger::Cause,
    resources::{Health, Phase},
};
use transship_tests::{rig, tiers};

use super::{DB, graph::Graph, link, push, tier};
use crate::{
    subject::{CLOUDS, sorted},
    watching::{comes, stays},
};

const LINKS: [(&str, &str); 2] = [("web", "api"), ("api", "db")];
const UPSTREAM: [&str; 2] = ["api", "web"];
const ACTED_ON: [&str; 2] = ["deployment/api", "configmap/web"];

fn are_acted_on(settings: &Value) -> bool {
    settings[0]["spec"]["replicas"] == 1 && settings[1]["data"]["mode"] == "maintenance"
}

/// Applies the example as it is written, and returns the cloud in which it then serves.
async fn deploy(shop: &Graph<'_>) -> Result<&'static str> {
    shop.cluster("hub")?.apply(shop.namespace(), tiers::MANIFEST).await?;
    serves_in(shop, &CLOUDS).await
}

async fn serves_in(shop: &Graph<'_>, clusters: &[&'static str]) -> Result<&'static str> {
    let home = shop.settles_together(clusters).await?;
    shop.began_in_order(home, &LINKS).await?;
    shop.passes(&[("web", home), ("api", home), ("db", home)]).await?;
    shop.is_only_in(home).await?;
    Ok(home)
}

#[test]
fn three_tiers_are_deployed_in_order_and_follow_a_classified_one_on_premise_and_back() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let shop = Graph::new(rig, "tiers").await?;
        let cloud = deploy(&shop).await?;
        assert_eq!(shop.link_services(cloud).await?, ["shop-api", "shop-db"]);

        let answer = shop.classify("db", "C").await?;

        let left = shop.running(cloud)?;
        assert!(!left.iter().any(|pod| pod.starts_with("db-")), "db is cleared while {left:?} run in {cloud}");
        assert_eq!(answer["clusters"], json!(["onprem"]));
        serves_in(&shop, &["onprem"]).await?;
        comes("the Migrations of those that followed", async || {
            let mut all = shop.app.migrations().await?;
            all.retain(|it| it.phase() == Phase::Succeeded);
            all.retain(|it| it.status.as_ref().is_some_and(|shown| shown.cause == Some(Cause::System)));
            Ok(sorted(&all.iter().map(|it| &it.spec.application).collect::<Vec<_>>()) == ["shop-api", "shop-web"])
        })
        .await?;

        shop.classify("db", "NC").await?;

        let cloud = serves_in(&shop, &CLOUDS).await?;
        shop.is_set(cloud, &ACTED_ON, |it| it[0]["spec"]["replicas"] == 2 && it[1]["data"]["mode"] == "open").await
    })
}

#[test]
fn faults_and_upgrades_stop_everything_upstream_and_the_actions_are_undone_exactly() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (shop, mut spec) = (Graph::new(rig, "signals").await?, tiers::spec()?);
        let home = deploy(&shop).await?;
        push(&mut spec["components"], tier("mail", None)?);
        push(&mut spec["links"], link("api", "mail"));
        shop.apply(&spec).await?;
        // Undoing must bring back what was there, and not what the manifest says.
        shop.kubectl(home, &["scale", "deployment/api", "--replicas=3"]).await?;
        shop.kubectl(home, &["rollout", "status", "deployment/api"]).await?;
        shop.settles_together(&[home]).await?;
        shop.is_set(home, &ACTED_ON, |it| it[0]["spec"]["replicas"] == 3 && it[1]["data"]["mode"] == "open").await?;
        let before = shop.settings(home, &ACTED_ON).await?;

        shop.set_healthy(home, "db", false).await?;
        shop.signals(&UPSTREAM, &["db"]).await?;
        shop.has_health("db", Health::Unhealthy).await?;
        shop.is_set(home, &ACTED_ON, are_acted_on).await?;
        shop.set_healthy(home, "db", true).await?;
        shop.signals(&[], &[]).await?;
        shop.is_set(home, &ACTED_ON, |settings| *settings == before).await?;
        shop.was_told("shop-web", "db").await?;

        // The new pod listens where no probe looks, so this upgrade lasts until the next one.
        tiers::set_variable(&mut spec["components"][DB]["manifest"], "PORT", "9090")?;
        shop.apply(&spec).await?;
        shop.signals(&UPSTREAM, &["db"]).await?;
        shop.has_health("db", Health::Upgrading).await?;
        shop.set_healthy(home, "mail", false).await?;
        shop.signals(&UPSTREAM, &["db", "mail"]).await?;
        shop.is_set(home, &ACTED_ON, are_acted_on).await?;

        let (hub, agent) = (&rig.hub().process, &rig.agent(home)?.process);
        hub.kill();
        agent.kill();
        shop.set_healthy(home, "mail", true).await?;
        let generation = async || anyhow::Ok(shop.get(home, "deployment/api").await?["metadata"]["generation"].take());
        let acted = generation().await?;
        agent.start()?;
        hub.start()?;
        shop.signals(&UPSTREAM, &["db"]).await?;
        stays("one cause keeps the actions", async || Ok(are_acted_on(&shop.settings(home, &ACTED_ON).await?))).await?;
        assert_eq!(generation().await?, acted, "the restarts undid the action for a moment");

        tiers::set_variable(&mut spec["components"][DB]["manifest"], "PORT", "8080")?;
        tiers::set_variable(&mut spec["components"][DB]["manifest"], "TIER", "new db")?;
        shop.apply(&spec).await?;
        shop.signals(&[], &[]).await?;
        shop.is_set(home, &ACTED_ON, |settings| *settings == before).await?;
        shop.passes(&[("web", home), ("api", home), ("new db", home)]).await?;
        shop.settles_together(&[home]).await.map(drop)
    })
}
