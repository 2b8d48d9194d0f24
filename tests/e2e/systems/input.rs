//! Bad input, circles, adopted applications, and the end of a System.

use anyhow::Result;
use serde_json::{Value, json};
use transship_snapshot::SIGNALLED;
use transship_tests::{
    fleet::BUSYBOX,
    rig,
    tiers::{self, NAME},
    web,
};

use super::{graph::Graph, link, push, tier};
use crate::{
    subject::PRODUCTION,
    watching::{comes, one_pod, refused, stays},
};

const HOME: &str = "cloud-b";
const ACTED_ON: [&str; 3] = ["deployment/web", "deployment/ping", "cronjob/report"];

#[test]
fn a_mistake_is_refused_with_the_name_of_its_component_and_nothing_is_deployed() -> Result<()> {
    rig::shared(async |rig| {
        let shop = Graph::new(rig, "mistaken").await?;
        for (from, to) in [("web", "nothing"), ("nothing", "web")] {
            let mut spec = tiers::spec()?;
            push(&mut spec["links"], link(from, to));
            refused(shop.apply(&spec).await, "nothing, which is no component")?;
        }
        let unknown = json!({"apiVersion": "example.com/v1", "kind": "Unheard", "spec": {}});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}});
        let mistakes = [
            (json!({"name": "broker", "manifest": unknown}), ["broker", "Unheard"]),
            (json!({"name": "legacy", "application": "absent"}), ["legacy", "absent"]),
            (json!({"name": "search", "recipe": "unwritten"}), ["search", "unwritten"]),
            (
                json!({"name": "vault", "manifest": tier("vault", None)?["manifest"], "extras": [secret]}),
                ["vault", "Secret"],
            ),
        ];
        for (component, words) in mistakes {
            let mut spec = tiers::spec()?;
            push(&mut spec["components"], component);
            shop.is_refused(&spec, &words).await?;
        }
        stays("the sound components wait too", async || shop.has_no_deployment_in(&PRODUCTION).await).await
    })
}

/// The adopted web and a CronJob call ping, and ping and pong call each other.
fn circle() -> Result<Value> {
    let pod =
        json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": BUSYBOX, "command": ["true"]}]});
    let never = json!({"schedule": "0 0 30 2 *", "jobTemplate": {"spec": {"template": {"spec": pod}}}});
    let report = json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": never});
    let patch =
        json!({"metadata": {"annotations": {"example.com/quiet": "true"}}, "spec": {"revisionHistoryLimit": 1}});
    let mut ping = tier("ping", Some("shop-pong"))?;
    ping["onStop"] = json!({"scale": 0});
    Ok(json!({
        "components": [
            {"name": "front", "application": web::NAME, "onStop": {"patch": patch}},
            {"name": "report", "manifest": report, "onStop": {"suspend": true}},
            ping,
            tier("pong", None)?,
        ],
        "links": [link("front", "ping"), link("report", "ping"), link("ping", "pong"), link("pong", "ping")],
    }))
}

async fn break_pong(shop: &Graph<'_>) -> Result<()> {
    shop.set_healthy(HOME, "pong", false).await?;
    shop.signals(&["front", "report", "ping"], &["pong"]).await?;
    shop.is_set(HOME, &ACTED_ON, |it| {
        let is_patched =
            it[0]["annotations"]["example.com/quiet"] == "true" && it[0]["spec"]["revisionHistoryLimit"] == 1;
        is_patched && it[1]["spec"]["replicas"] == 0 && it[2]["spec"]["suspend"] == true
    })
    .await
}

#[test]
fn a_circle_recovers_and_deleting_its_system_undoes_the_actions_and_leaves_everything_running() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let shop = Graph::new(rig, "circle").await?;
        shop.app.add_copy(HOME, &one_pod(web::MANIFESTS)).await?;
        shop.app.declare(json!({})).await?;
        let adopted = shop.app.pods(HOME).await?;

        shop.apply(&circle()?).await?;

        shop.settles_together(&[HOME]).await?;
        let ask =
            ["exec", "deployment/pong", "--", "sh", "-c", r"printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 5 shop-ping 80"];
        let round = format!("ping on {HOME}\npong on {HOME}\n");
        comes("a request to go round", async || Ok(shop.kubectl(HOME, &ask).await?.ends_with(&round))).await?;
        // The adopted web may have been signalled while the others started.
        shop.is_set(HOME, &ACTED_ON, |settings| !settings.to_string().contains(SIGNALLED)).await?;
        let before = shop.settings(HOME, &ACTED_ON).await?;

        // ping then has no pod, which must not keep the circle stopped.
        break_pong(&shop).await?;
        shop.set_healthy(HOME, "pong", true).await?;
        shop.is_set(HOME, &ACTED_ON, |settings| *settings == before).await?;
        shop.settles_together(&[HOME]).await?;

        break_pong(&shop).await?;
        let pings = ["get", "pods", "--selector=app=ping", "--output=name"];
        comes("ping's pod to go", async || Ok(shop.kubectl(HOME, &pings).await?.trim().is_empty())).await?;
        shop.kubectl("hub", &["delete", "--wait=false", "systems.transship.dev", NAME]).await?;

        shop.is_set(HOME, &ACTED_ON, |settings| *settings == before).await?;
        comes("the System and its Services to go", async || {
            let system = shop.get("hub", &format!("systems.transship.dev/{NAME}")).await?;
            Ok(system.is_null() && shop.link_services(HOME).await?.is_empty())
        })
        .await?;
        comes("web, ping and pong to run", async || Ok(shop.running(HOME)?.len() == 3)).await?;
        stays("they go on running", async || Ok(shop.running(HOME)?.len() == 3)).await?;
        assert_eq!(shop.app.pods(HOME).await?, adopted);
        assert_eq!(web::answer(rig.cluster(HOME)?, shop.namespace()).await?, format!("Hello from {HOME}"));
        shop.app.until("to lose its signal", |status| !status.conditions.holds("StopSignalled")).await.map(drop)
    })
}
