//! A destination that does not work costs nothing.

use anyhow::Result;
use serde_json::json;
use transship_api::{ledger::Why, resources::Phase};
use transship_tests::rig;

use crate::{
    subject::{Subject, never_ready_in},
    watching::comes,
};

#[test]
fn a_destination_that_never_becomes_ready_is_rolled_back() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = Subject::deploy_as(rig, "rollback", &["cloud-a"], &never_ready_in("onprem")).await?;
        app.declare(json!({"readyTimeout": "4s"})).await?;
        let before = app.likeness("cloud-a").await?;

        app.send("C").await?;

        let shown = app.migration(Phase::RolledBack, |_| true).await?;
        assert_eq!(shown.code, Some(Why::NotReady));
        assert!(shown.reason.contains("onprem"), "{}", shown.reason);
        assert_eq!(app.likeness("cloud-a").await?, before);
        assert_eq!(app.running_in("onprem").await?, 0);
        let left = ["get", "deployments,services,secrets", "-n", &app.namespace, "-o", "name"];
        assert_eq!(rig.cluster("onprem")?.kubectl(&left).await?.trim(), "");
        comes("the ended pods to go", async || Ok(app.pods("onprem").await?.is_empty())).await?;
        let answer = app.send_and_wait(&app.event("C"), "1s").await?.with_status(202)?;
        assert_eq!((&answer["cleared"], &answer["clusters"]), (&json!(false), &json!(["cloud-a"])));
        Ok(())
    })
}

#[test]
fn a_stop_first_rollback_runs_the_source_again() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = Subject::deploy_as(rig, "resume", &["cloud-a"], &never_ready_in("cloud-b")).await?;
        app.declare(json!({"strategy": "StopFirst", "readyTimeout": "15s"})).await?;
        let before = app.deployment("cloud-a").await?.map(|it| (it.metadata.uid, it.spec));

        app.apply("Migration", "try", json!({"application": "web", "to": ["cloud-b"]})).await?;

        app.migration(Phase::RolledBack, |shown| shown.reason.contains("cloud-b")).await?;
        app.settles_in(&["cloud-a"]).await?;
        assert_eq!(app.deployment("cloud-a").await?.map(|it| (it.metadata.uid, it.spec)), before);
        assert_eq!((app.running_in("cloud-a").await?, app.running_in("cloud-b").await?), (2, 0));
        Ok(())
    })
}
