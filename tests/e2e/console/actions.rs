//! What users do in the console, and its effect on the real clusters.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::json;
use transship_api::resources::AuditKind;
use transship_tests::{
    browser::{Browser, key},
    hub_api::Answer,
    rig,
    wait::eventually,
};

use crate::{joiner::Joiner, subject::Subject, watching::audited};

#[test]
fn a_workload_is_classified_and_then_moved_after_a_preview() -> Result<()> {
    rig::shared(async |rig| {
        let (app, browser) = tokio::try_join!(Subject::small(rig, "console", "cloud-a"), Browser::as_admin(rig))?;
        browser.open(&format!("/#/applications?q={}", app.namespace)).await?;
        browser.sees(".empty", "Nothing matches").await?;
        browser.push("Classify a workload").await?;
        browser.fill("[name=workload]", &app.key()).await?;
        browser.click("[value=classified]").await?;
        browser.screenshot("classify").await?;
        browser.push("Classify").await?;

        browser.sees("tbody .badge", "Cleared").await?;
        assert_eq!(app.running_in("cloud-a").await?, 0);
        app.settles_in(&["onprem"]).await?;
        browser.click("tbody a.name").await?;
        browser.push("Move").await?;
        browser.fill("[name=to]", &format!("cloud-b{}", key::ENTER)).await?;
        browser.sees("dialog", "It cannot move").await?;
        browser.screenshot("preview-refused").await?;
        browser.lacks("dialog button", "Move to").await?;
        browser.push("Close").await?;

        browser.push("Classify").await?;
        browser.click("[value=unclassified]").await?;
        browser.push("Classify").await?;
        let home = app.until("to leave for a cloud", |it| it.clusters.iter().any(|it| it.as_str() != "onprem")).await?;
        let (home, other) =
            if home.clusters[0].as_str() == "cloud-a" { ("cloud-a", "cloud-b") } else { ("cloud-b", "cloud-a") };
        app.settles_in(&[home]).await?;
        browser.push("Move").await?;
        browser.fill("[name=to]", home).await?;
        browser.push("Preview").await?;
        browser.sees("dialog", "Nothing would move").await?;
        browser.lacks("dialog button", "Move to").await?;
        browser.push("Close").await?;
        browser.push("Move").await?;
        browser.push("Preview").await?;
        browser.sees("dialog", "The dry run passed").await?;
        browser.sees(".quote.chosen", other).await?;
        assert_eq!(app.copies().await?, [home]);
        browser.push(&format!("Move to {other}")).await?;

        browser.sees(".heading .badge", "Succeeded").await?;
        browser.sees(".steps .done", "Cut over").await?;
        app.settles_in(&[other]).await?;
        let entry = audited(rig, AuditKind::Decided, &format!("Application {}", app.key()), "asked for a move").await?;
        assert_eq!(entry.actor, "admin");
        eventually("the previews to be tidied away", async || {
            ensure!(app.migrations().await?.iter().all(|it| !it.spec.dry_run), "one is left");
            Ok(())
        })
        .await?;
        browser.is_quiet_but_for(&[]).await
    })
}

#[test]
fn a_cluster_is_drained_with_the_keyboard_alone_and_another_is_joined() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, browser) = tokio::try_join!(Subject::small(rig, "drained", "cloud-a"), Browser::as_admin(rig))?;
        app.declare(json!({})).await?;

        browser.press_with(&[key::CONTROL], "k").await?;
        browser.sees("dialog", "Search").await?;
        browser.press("cloud-").await?;
        browser.sees("[role=option][aria-selected=true]", "cloud-a").await?;
        browser.press(key::DOWN).await?;
        browser.sees("[role=option][aria-selected=true]", "cloud-b").await?;
        browser.screenshot("search").await?;
        browser.press(&[key::UP, key::ENTER].concat()).await?;
        browser.sees("h1", "cloud-a").await?;
        browser.press(&key::TAB.repeat(3)).await?;
        browser.sees("button:focus", "Drain").await?;
        browser.press(key::ENTER).await?;
        browser.sees("dialog", "Drain cloud-a?").await?;
        browser.press(&format!("the lease ends{}", key::ENTER)).await?;

        browser.sees(".heading .badge", "Draining").await?;
        app.until("to leave", |it| {
            it.clusters.iter().all(|it| it.as_str() != "cloud-a") && it.ledger.moving().is_none()
        })
        .await?;
        assert_eq!(app.running_in("cloud-a").await?, 0);
        let entry = audited(rig, AuditKind::ClusterChanged, "Cluster cloud-a", "the lease ends").await?;
        assert!(entry.actor.contains("admin"), "{entry:?}");
        browser.push("Uncordon").await?;
        browser.sees(".heading .badge", "Ready").await?;

        browser.click_text("nav a", "Fleet").await?;
        browser.push("Join a cluster").await?;
        for (name, text) in [("name", "onprem"), ("location", "edge"), ("namespaces", "a, b"), ("labels", "tier=gold")]
        {
            browser.fill(&format!("[name={name}]"), text).await?;
        }
        browser.push("Make the command").await?;
        browser.sees("dialog [role=alert]", "onprem has joined already").await?;
        browser.screenshot("join").await?;
        browser.fill("[name=name]", &format!("kiosk{}", key::ENTER)).await?;
        browser.sees("dialog pre", "'namespaces={a,b}'").await?;
        browser.screenshot("join-command").await?;
        let command = browser.texts("dialog pre").await?.concat();
        let token = command.split_whitespace().find_map(|word| word.strip_prefix("joinToken=")).context("no token")?;
        let agent = Joiner::new("kiosk")?;
        agent.join(rig, token, "kiosk").await?.with_status(204)?;
        let (api, facts) = (agent.api(rig)?, json!({"dynamicFacts": {"nodeCount": 1}}));
        Answer::of(api.request(Method::PATCH, "/clusters/kiosk").json(&facts)).await?.with_status(200)?;
        api.get(&format!("{}?boot=1", transship_api::wire::ORDERS)).await?.with_status(200)?;

        browser.sees("dialog", "kiosk has joined").await?;
        let labels = rig.api().get("/clusters/kiosk").await?.with_status(200)?["labels"].take();
        assert_eq!(json!([labels["location"], labels["tier"]]), json!(["edge", "gold"]));

        rig.transship(&["revoke", "kiosk"]).await?;
        let again = json!({"name": "kiosk", "labels": {"location": "onpremise"}});
        let refusal = rig.api().post("/console/api/clusters", &again).await?.with_status(409)?;
        assert!(refusal.to_string().contains("has been revoked"), "{refusal}");
        browser.is_quiet_but_for(&[409]).await
    })
}
