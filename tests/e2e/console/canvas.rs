//! The canvas: a System is drawn with the mouse and the keyboard, deployed on real nodes, and watched.

mod files;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{
    browser::{Browser, key},
    operators::Operator,
    rig::{self, Rig},
    tiers,
    wait::eventually,
};

/// The only cluster that has the operator, and prices.
const HOME: &str = "cloud-b";
const STAGE: &str = ".cv-stage";
/// The Deployment that the operator makes of the Cache `sessions`.
const STORE: &str = "deployment/sessions-store";

fn card(name: &str) -> String {
    format!(".cv-card[data-name={name}]")
}

fn offer(kind: &str) -> String {
    format!(".cv-offer[aria-label='Add {kind}']")
}

async fn fill(browser: &Browser, fields: &[(&str, &str)]) -> Result<()> {
    for (name, text) in fields {
        browser.fill(&format!(".cv-inspector [name='{name}']"), text).await?;
    }
    Ok(())
}

async fn show_tab(browser: &Browser, name: &str) -> Result<()> {
    browser.click(&format!(".cv-tabs [aria-label={name}]")).await
}

/// A core costs 0.04 an hour, and a GiB 0.02.
async fn set_prices(rig: &Rig) -> Result<()> {
    let units = json!([{"resource": "cpu", "hourlyPrice": 0.04}, {"resource": "memory", "hourlyPrice": 0.02}]);
    let list = json!({
        "apiVersion": "transship.dev/v1alpha1", "kind": "PriceList", "metadata": {"name": "pods"},
        "spec": {"currency": "USD", "units": units},
    });
    let (hub, spec) = (rig.fleet().hub(), json!({"pricing": {"priceList": "pods"}, "quoting": {"formula": "slice"}}));
    hub.apply("default", &list.to_string()).await?;
    hub.kubectl(&["patch", "clusters.transship.dev", HOME, "--type=merge", "-p", &json!({"spec": spec}).to_string()])
        .await
        .map(drop)
}

/// Fills in the form of a Deployment that has just been added.
async fn make_server(browser: &Browser, name: &str) -> Result<()> {
    browser.sees(&card("deployment"), "No image").await?;
    let command = "sh -c 'trap exit TERM; httpd -f -p 8080 & wait'";
    fill(browser, &[("name", name), ("image", "busybox:1"), ("command", command), ("port", "8080")]).await?;
    browser.click("summary[aria-label='More fields']").await?;
    for (words, value) in [("tcp port", "8080"), ("period", "1")] {
        browser.fill("#cv-finder", &format!("{words}{}", key::ENTER)).await?;
        browser.fill("[name*=readinessProbe]:focus", value).await?;
    }
    Ok(())
}

/// web calls api, which calls sessions. Both have 100m and 128Mi a pod, and web has three pods.
async fn draw(browser: &Browser) -> Result<()> {
    browser.drag(&offer("Deployment"), STAGE, (-220, -200)).await?;
    make_server(browser, "web").await?;
    fill(browser, &[("replicas", "3"), ("classification", "NC")]).await?;
    browser.click("summary[aria-label='On a stop signal']").await?;
    fill(browser, &[("onStop.scale", "1")]).await?;

    browser.fill(".cv-palette input", &format!("deploy{}{}", key::TAB, key::ENTER)).await?;
    make_server(browser, "api").await?;
    browser.fill(".cv-palette input", "").await?;

    browser.drag(&offer("Cache"), STAGE, (220, 60)).await?;
    fill(browser, &[("name", "sessions"), ("spec.version", "latest"), ("spec.replicas", "9")]).await?;
    browser.sees(".cv-field", "It must be at most 5.").await?;
    browser.sees(".cv-told", "version").await?;
    browser.screenshot("canvas-form").await?;
    browser.push("Deploy").await?;
    browser.sees("dialog", "Mend these first").await?;
    browser.press(key::ESCAPE).await?;
    fill(browser, &[("spec.version", "7"), ("spec.replicas", "1")]).await?;

    browser.click(&card("web")).await?;
    browser.press(&format!("l{}{}", key::TAB, key::ENTER)).await?;
    browser.sees(".cv-inspector", "shop-api:8080").await?;
    browser.drag(&format!("{} .cv-handle", card("api")), &card("sessions"), (0, 0)).await?;
    fill(browser, &[("targetPort", "8080"), ("traffic", "200Ki")]).await?;

    browser.click(&card("api")).await?;
    browser.press(key::DELETE).await?;
    browser.lacks(".cv-label", "").await?;
    browser.press_with(&[key::CONTROL], "z").await?;
    browser.sees(".cv-label", "200 KiB/s").await?;
    browser.push("Arrange").await
}

async fn is_calm(browser: &Browser) -> Result<()> {
    browser.sees(".cv-name", "Ready").await?;
    for name in ["web", "api", "sessions"] {
        browser.sees(&format!(".cv-card[aria-label^='{name},'][aria-label$='Healthy, {HOME}']"), "Healthy").await?;
    }
    browser.lacks(".cv-label:not(.good)", "").await
}

#[test]
fn a_system_is_drawn_deployed_watched_and_saved() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (home, namespace) = (rig.cluster(HOME)?, rig.namespace("drawn").await?);
        let (_operator, (), browser) =
            tokio::try_join!(Operator::Cache.install(home), set_prices(rig), Browser::as_admin(rig))?;
        let web_has_pods = async |count: &str| {
            eventually(&format!("web to have {count} ready pods"), async || {
                let get = ["get", "-n", &namespace, "deployment/web", "-o=jsonpath={.status.readyReplicas}"];
                let ready = home.kubectl(&get).await?;
                ensure!(ready == count, "it has {ready}");
                Ok(())
            })
            .await
        };
        browser.open("/#/canvas").await?;
        browser.sees(STAGE, "Draw a System").await?;
        browser.sees(&offer("Cache"), "").await?;
        browser.screenshot("canvas-empty").await?;

        fill(&browser, &[("name", "shop"), ("namespace", &namespace)]).await?;
        draw(&browser).await?;
        show_tab(&browser, "Manifest").await?;
        for part in ["kind: Cache", "name: shop-sessions", "tcpSocket:", "periodSeconds: 1"] {
            browser.sees(".cv-page", part).await?;
        }
        browser.click(&card("web")).await?;
        browser.screenshot("canvas-manifest").await?;
        show_tab(&browser, "Quote").await?;
        // Four pods of 0.1 cores and 1/8 GiB.
        browser.sees(".cv-quote", "$0.026").await?;
        browser.click_text(".cv-label", ":80\n").await?;
        browser.screenshot("canvas-quote").await?;
        browser.push("Deploy").await?;
        browser.sees("dialog", "api → sessions:80").await?;
        browser.screenshot("canvas-deploy").await?;
        browser.push("Deploy").await?;

        is_calm(&browser).await?;
        web_has_pods("3").await?;
        eventually("api to reach sessions by the drawn link", async || {
            let ask = r"printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 2 shop-sessions 80";
            let answer = home.kubectl(&["exec", "-n", &namespace, "deployment/api", "--", "sh", "-c", ask]).await?;
            ensure!(answer.contains("sessions-store on cloud-b"), "the answer is {answer:?}");
            Ok(())
        })
        .await?;
        browser.screenshot("canvas-healthy").await?;

        tiers::set_healthy(home, &namespace, STORE, false).await?;
        browser.sees(&card("sessions"), "Unhealthy").await?;
        for name in ["api", "web"] {
            browser.sees(&card(name), "Stop signal").await?;
        }
        browser.lacks(".cv-label:not(.warn)", "").await?;
        web_has_pods("1").await?;
        browser.click(&card("web")).await?;
        browser.sees(".cv-inspector", "until sessions can serve again").await?;
        browser.screenshot("canvas-stopped").await?;
        tiers::set_healthy(home, &namespace, STORE, true).await?;
        is_calm(&browser).await?;
        web_has_pods("3").await?;

        fill(&browser, &[("replicas", "2")]).await?;
        browser.push("Deploy changes").await?;
        browser.sees("dialog", "Changes").await?;
        browser.push("Deploy").await?;
        web_has_pods("2").await?;

        let saved: Value = serde_saphyr::from_str(&files::save(&browser).await?)?;
        let stored = rig.fleet().hub().kubectl(&["get", "-n", &namespace, "system/shop", "-o=json"]).await?;
        assert_eq!(saved["spec"], serde_json::from_str::<Value>(&stored)?["spec"]);
        let drawing = files::drawing(&browser).await?;
        browser.open("/#/canvas").await?;
        browser.sees(STAGE, "Draw a System").await?;
        browser.upload(files::PICKER, &files::download(&browser)).await?;
        browser.sees(&card("web"), "Draft").await?;
        assert_eq!(files::drawing(&browser).await?, drawing);
        browser.is_quiet_but_for(&[]).await
    })
}
