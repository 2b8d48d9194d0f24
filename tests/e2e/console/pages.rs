//! A walk through every page. With `FLEET_SCREENS` set, it leaves a picture of each.

use anyhow::Result;
use serde_json::json;
use transship_tests::{
    browser::Browser,
    rig::{self, Rig, Tap},
};

use super::showcase::{APPLICATIONS, Showcase};
use crate::{moves::choice::set_spec, subject::Subject};

#[test]
fn every_page_shows_what_the_fleet_does() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, showcase, browser) =
            tokio::try_join!(Subject::small(rig, "store", "cloud-a"), Showcase::open(rig), Browser::as_admin(rig))?;
        app.declare(json!({})).await?;
        app.classify("NC").await?;
        rig.api().classify("payments", "ledger", "C").await?;
        let event = json!({"namespace": "shop", "application": "billing", "classification": "C"});

        fleet(&browser).await?;
        costs(rig, &browser, &app).await?;
        rig.api().post("/classifications", &event).await?.with_status(202)?;
        applications(&browser).await?;
        moves(rig, &browser, &app).await?;
        audit_and_systems(&browser).await?;
        appearance(&browser).await?;
        browser.is_quiet_but_for(&[]).await?;

        drop(showcase);
        browser.click_text("nav a", "Fleet").await?;
        browser.sees("h1", "Fleet").await?;
        rig.hub().process.kill();
        browser.sees(".stale", "Out of date").await?;
        browser.sees("tbody tr", "cloud-a").await?;
        rig.hub().process.start()?;
        browser.lacks(".stale", "Out of date").await
    })
}

async fn fleet(browser: &Browser) -> Result<()> {
    browser.sees(".figures", "10 of 10").await?;
    // Three nodes of 4 cores at 0.14 and 16 GiB at 0.005, and a control plane at 0.1, for 730 hours.
    browser.sees("tr[key=us-east]", "$1,475").await?;
    // 34 pods of its applications and 3 others, with 250m each, on 12 cores.
    browser.sees("tr[key=us-east] .meter", "77%").await?;
    browser.sees("tr[key=us-east] .number", "17").await?;
    browser.sees(".location[key=edge]", "2 clusters · 6 nodes").await?;
    browser.screenshot("fleet").await?;
    browser.open("/#/fleet?sort=load").await?;
    browser.sees("tbody tr:first-child", "us-east").await?;
    browser.screenshot("fleet-by-load").await?;
    browser.click("tr[key=cloud-a] .badge").await?;
    browser.sees("h1", "cloud-a").await?;
    browser.screenshot("cluster").await?;
    browser.fill("[type=search]", "gitVersion").await?;
    browser.sees("tbody tr:only-child", "kubernetesVersion").await
}

async fn costs(rig: &Rig, browser: &Browser, app: &Subject<'_>) -> Result<()> {
    let pool = json!({"name": "all", "labels": {"kubernetes.io/os": "linux"}, "maxNodes": 1, "hourlyPrice": 0.5});
    set_spec(rig, "cloud-a", json!({"nodePools": [pool]})).await?;
    browser.click_text("nav a", "Costs").await?;
    browser.sees(".bars li > div", "cloud-a → cloud-b").await?;
    browser.sees(".figures > :last-child", "$365").await?;
    browser.sees(".bars a", &app.key()).await?;
    browser.sees(".bars a", "media--production/api").await?;
    browser.sees(".legend", "Idle room").await?;
    browser.resize(1440, 1140).await?;
    browser.screenshot("costs").await?;
    browser.resize(1440, 900).await
}

async fn applications(browser: &Browser) -> Result<()> {
    browser.open("/#/applications?q=--production").await?;
    browser.sees(".pager", &format!("{APPLICATIONS} in all")).await?;
    browser.fill("[type=search]", "billing").await?;
    browser.sees("tr[key='shop--production/billing']", "Not cleared").await?;
    browser.screenshot("applications").await?;
    browser.fill("[type=search]", "--production").await?;
    browser.push("Restricted").await?;
    browser.sees("tr[key='payments--production/ledger'] .badge", "Cleared").await?;
    browser.push("Needs attention").await?;
    browser.sees("tbody tr:only-child", "billing").await?;
    browser.click("tbody a.name").await?;
    browser.sees(".notice", "Not cleared:").await?;
    browser.sees(".notice", "eu-central").await?;
    browser.screenshot("application").await
}

/// The destination's agent is cut off, so the move stands at a step until the caller heals the tap.
async fn begin_move<'a>(rig: &'a Rig, browser: &Browser, app: &Subject<'_>, best: &str) -> Result<&'a Tap> {
    browser.open(&format!("/#/applications/{}", app.key())).await?;
    browser.push("Move").await?;
    browser.push("Preview").await?;
    browser.sees(".quote.chosen", best).await?;
    assert_eq!(browser.texts(".quote h3").await?, [best, "onprem"]);
    browser.screenshot("preview").await?;
    let tap = &rig.agent(best)?.tap;
    tap.partition();
    browser.push(&format!("Move to {best}")).await?;
    browser.sees(".steps [aria-current]", "Check").await?;
    browser.sees(".steps .later", "Cut over").await?;
    Ok(tap)
}

async fn moves(rig: &Rig, browser: &Browser, app: &Subject<'_>) -> Result<()> {
    let tap = begin_move(rig, browser, app, "cloud-b").await?;
    browser.screenshot("move-under-way").await?;
    tap.heal();
    browser.sees(".heading .badge", "Succeeded").await?;
    browser.sees(".steps .done", "Confirm").await?;
    browser.screenshot("move").await?;
    app.settles_in(&["cloud-b"]).await?;

    let tap = begin_move(rig, browser, app, "cloud-a").await?;
    browser.push("Abort").await?;
    browser.push("Abort").await?;
    browser.lacks("button", "Abort").await?;
    tap.heal();
    browser.sees(".heading .badge", "Rolled back").await?;
    app.settles_in(&["cloud-b"]).await?;
    browser.click_text("nav a", "Moves").await?;
    browser.sees("tbody tr", "Succeeded").await?;
    browser.screenshot("moves").await
}

async fn audit_and_systems(browser: &Browser) -> Result<()> {
    browser.click_text("nav a", "Audit").await?;
    browser.sees("tbody tr", "Move ended").await?;
    browser.screenshot("audit").await?;
    browser.push("Older").await?;
    browser.sees(".pager [aria-disabled=false]", "Newest").await?;
    browser.fill("[type=search]", "payments ledger sent").await?;
    browser.sees("tbody tr", "sent the classification classified").await?;
    browser.click_text("nav a", "Systems").await?;
    browser.sees("h1", "Systems").await?;
    browser.sees("a[href='#/canvas']", "Draw a System").await?;
    browser.screenshot("systems").await?;
    browser.open("/#/nowhere").await?;
    browser.sees(".empty", "no such page").await
}

async fn appearance(browser: &Browser) -> Result<()> {
    let background = async || browser.run("return getComputedStyle(document.body).backgroundColor", json!([])).await;
    browser.prefer("dark").await?;
    let dark = background().await?;
    browser.prefer("light").await?;
    assert_ne!(background().await?, dark);
    browser.push("Switch between light and dark").await?;
    browser.open("/#/fleet").await?;
    browser.reload().await?;
    browser.sees("h1", "Fleet").await?;
    assert_eq!(background().await?, dark);
    browser.push("Switch between light and dark").await?;

    browser.resize(400, 800).await?;
    browser.screenshot("narrow").await?;
    let overflow = "return [...document.querySelectorAll('html, main')].map((it) => it.scrollWidth - it.clientWidth)";
    assert_eq!(browser.run(overflow, json!([])).await?, json!([0, 0]));
    browser.resize(1440, 900).await
}
