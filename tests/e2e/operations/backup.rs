//! A hub that has lost its state, and gets an old one back.

use anyhow::Result;
use serde_json::json;
use transship_api::{
    ledger::Why,
    resources::{AuditKind, CLEARED, Truth},
};
use transship_tests::{
    rig::{self, Rig},
    web,
};

use crate::{
    subject::Subject,
    watching::{comes, earlier_tests_are_gone, refused, stays},
};

async fn empty_the_hub(rig: &Rig) -> Result<()> {
    rig.hub().process.stop().await?;
    rig.fleet().hub().kubectl(&["delete", "transship", "--all", "--all-namespaces", "--wait=false"]).await.map(drop)
}

#[test]
fn neither_an_empty_hub_nor_an_old_backup_undoes_a_restriction() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, onprem) = (Subject::small(rig, "restored", "cloud-a").await?, rig.agent("onprem")?);
        let file = rig.folder().join("backup.json").display().to_string();
        app.classify("NC").await?;
        earlier_tests_are_gone(rig).await?;
        rig.transship(&["backup", &file]).await?;
        refused(rig.transship(&["restore", &file]).await, "the hub is running")?;
        app.classify("C").await?;
        app.settles_in(&["onprem"]).await?;
        let pods = app.pods("onprem").await?;
        let untouched = async || {
            refused(app.try_twin("cloud-a", web::MANIFESTS).await, &app.guards_advice())?;
            Ok(app.copies().await? == ["onprem"] && app.pods("onprem").await? == pods)
        };

        rig.fleet().hub().kubectl(&["delete", "classification/web", "tsapp/web", "-n", &app.namespace]).await?;
        stays("a hub that knows the clusters and no application changes nothing", untouched).await?;
        empty_the_hub(rig).await?;
        rig.hub().process.start()?;
        comes("the empty hub to turn the agent away", async || {
            Ok(onprem.tap.exchanges().iter().any(|it| it.response().is_some_and(|(status, _)| *status == 401)))
        })
        .await?;
        stays("an empty hub changes nothing", untouched).await?;

        empty_the_hub(rig).await?;
        onprem.tap.partition();
        rig.transship(&["restore", &file]).await?;
        assert_eq!(json!(app.status().await?.clusters), json!(["cloud-a"]));
        rig.hub().process.start()?;

        let frozen = app.condition(CLEARED, Truth::False, Why::Frozen).await?;
        assert!(frozen.message.contains("onprem"), "{}", frozen.message);
        stays("a restored hub changes nothing", untouched).await?;
        onprem.tap.heal();
        app.settles_in(&["onprem"]).await?;
        app.becomes_cleared().await?;
        assert_eq!(json!(app.status().await?.classification), "classified");
        stays("a hub that has caught up changes nothing", untouched).await?;
        app.audited(AuditKind::Thawed, "onprem").await?;

        assert_ne!(app.classify("NC").await?["clusters"], json!(["onprem"]), "a new event lifts the restriction");
        Ok(())
    })
}
