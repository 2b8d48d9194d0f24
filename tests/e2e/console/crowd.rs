//! A thousand clusters, one of which says hostile things. They are stored Clusters with no agent.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use kube::{
    Api,
    api::{DeleteParams, ListParams, PostParams},
};
use serde_json::json;
use transship_api::resources::Cluster;
use transship_tests::{
    browser::{Browser, key},
    hub_api::Answer,
    rig,
};

const CLUSTERS: usize = 1_000;
const MARKUP: &str = r#""><img src=x onerror=alert(1)><b id=planted>"#;

#[test]
fn a_large_fleet_is_paged_and_searched_and_its_words_stay_text() -> Result<()> {
    rig::exclusive(async |rig| {
        let clusters = Api::<Cluster>::all(rig.fleet().hub().client());
        let create = async |number: usize| {
            let labels = json!({"location": format!("region-{}", number % 4), "crowd": "yes"});
            let said = if number == 7 { MARKUP.to_owned() } else { format!("Store {number}") };
            let spec = json!({"displayName": said, "facts": {"region": said}, "environment": "stores"});
            let cluster = json!({"metadata": {"name": format!("store-{number:04}"), "labels": labels}, "spec": spec});
            anyhow::Ok(clusters.create(&PostParams::default(), &serde_json::from_value(cluster)?).await.map(drop)?)
        };
        stream::iter(0..CLUSTERS).map(create).buffer_unordered(16).try_collect::<()>().await?;
        let facts =
            json!({"dynamicFacts": {"said": MARKUP, "constructor": {MARKUP: [MARKUP, MARKUP, "javascript:alert(1)"]}}});
        Answer::of(rig.api().request(Method::PATCH, "/clusters/store-0007").json(&facts)).await?.with_status(200)?;
        let browser = Browser::as_admin(rig).await?;

        browser.sees(".pager", &format!("Page 1 of 41 · 1,00{} in all", rig.agents().len())).await?;
        assert_eq!(browser.texts("tbody tr").await?.len(), 25);
        let answer = rig.api().get("/console/api/fleet").await?.with_status(200)?;
        assert!(answer.to_string().len() < 16 << 10, "{answer}");
        browser.screenshot("thousand").await?;
        browser.click_text(".location button", "Region-3").await?;
        browser.sees(".pager", "Page 1 of 10").await?;
        browser.push("Next").await?;
        browser.sees("tbody tr:first-child", "store-0103").await?;
        assert!(browser.url().await?.ends_with("#/fleet?location=region-3&page=2"));
        browser.reload().await?;
        browser.sees("tbody tr:first-child", "store-0103").await?;

        browser.press(&format!("/{MARKUP}")).await?;
        browser.lacks(".pager", "").await?;
        browser.sees("tbody tr:only-child", MARKUP).await?;
        browser.sees("input:focus", "").await?;
        browser.lacks("#planted, main img", "").await?;
        browser.press(&key::TAB.repeat(4)).await?;
        browser.sees("a:focus", "store-0007").await?;
        browser.press(key::ENTER).await?;
        browser.sees(".heading p", MARKUP).await?;
        browser.click_text("td summary", "1 field").await?;
        browser.sees("td pre", "javascript:alert(1)").await?;
        browser.sees("td .mono", MARKUP).await?;
        browser.screenshot("hostile").await?;
        assert!(browser.texts("#planted, main img").await?.is_empty());
        browser.open(&format!("/#/audit?subject={MARKUP}")).await?;
        browser.sees(".toolbar button", MARKUP).await?;
        assert!(browser.texts("#planted, main img").await?.is_empty());
        browser.is_quiet_but_for(&[]).await?;

        drop(browser);
        clusters.delete_collection(&DeleteParams::default(), &ListParams::default().labels("crowd")).await?;
        Ok(())
    })
}
