//! Brakes on the fleet and on one application. Each is found in the audit trail.

use anyhow::Result;
use serde_json::json;
use transship_api::{
    ledger::{Step, Why},
    resources::{AuditKind, Phase},
};
use transship_tests::{rig, web};

use crate::{
    subject::{Subject, never_ready_in},
    watching::{audited, comes, one_pod, refused, stays},
};

#[test]
fn a_pause_holds_every_move_until_it_is_ended_or_expires() -> Result<()> {
    rig::exclusive(async |rig| {
        let app = Subject::small(rig, "paused", "cloud-a").await?;
        rig.transship(&["pause", "--for", "1h", "--reason", "change freeze"]).await?;
        audited(rig, AuditKind::Brake, "Fleet", "change freeze").await?;

        app.send("C").await?;

        app.is_held_back(Why::Paused).await?;
        assert_eq!(app.copies().await?, ["cloud-a"]);
        rig.transship(&["resume", "--reason", "freeze is over"]).await?;
        app.settles_in(&["onprem"]).await?;
        audited(rig, AuditKind::Brake, "Fleet", "freeze is over").await?;

        rig.transship(&["pause", "--for", "1h", "--reason", "second freeze"]).await?;
        audited(rig, AuditKind::Brake, "Fleet", "second freeze").await?;
        app.send("NC").await?;
        app.is_held_back(Why::Paused).await?;
        rig.transship(&["pause", "--for", "1s"]).await?;
        app.leaves("onprem").await
    })
}

#[test]
fn a_pin_holds_a_requested_move_and_yields_to_a_restriction() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "pinned", "cloud-a").await?;
        app.declare(json!({})).await?;
        rig.transship(&["pin", &app.key(), "--for", "1h", "--reason", "the sale"]).await?;
        app.audited(AuditKind::Brake, "the sale").await?;

        app.apply("Migration", "away", json!({"application": "web", "to": ["cloud-b"]})).await?;

        app.is_held_back(Why::Pinned).await?;
        assert_eq!(app.copies().await?, ["cloud-a"]);
        rig.transship(&["pin", &app.key(), "--for", "1s"]).await?;
        app.settles_in(&["cloud-b"]).await?;
        rig.transship(&["pin", &app.key(), "--for", "1h"]).await?;
        assert_eq!(app.classify("C").await?["clusters"], json!(["onprem"]));
        rig.transship(&["unpin", &app.key(), "--reason", "sold out"]).await?;
        assert_eq!(app.audited(AuditKind::Brake, "sold out").await?.message, "no brake is set");
        Ok(())
    })
}

#[test]
fn an_aborted_move_is_rolled_back_and_waits_for_a_retry() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = Subject::deploy_as(rig, "aborted", &["cloud-a"], &one_pod(&never_ready_in("onprem"))).await?;
        let pods = app.pods("cloud-a").await?;
        app.send("C").await?;
        app.migration(Phase::Running, |shown| shown.step == Some(Step::Ready)).await?;

        rig.transship(&["abort", &app.key(), "--reason", "it hangs"]).await?;

        app.migration(Phase::RolledBack, |shown| shown.code == Some(Why::Aborted)).await?;
        audited(rig, AuditKind::Brake, &format!("Migration {}/", app.namespace), "it hangs").await?;
        stays("it is in its source alone", async || Ok(app.copies().await? == ["cloud-a"])).await?;
        assert_eq!(app.pods("cloud-a").await?, pods);
        refused(rig.transship(&["abort", &app.key()]).await, "is not moving")?;

        rig.transship(&["retry", &app.key(), "--reason", "once more"]).await?;

        comes("a new attempt", async || Ok(app.deployment("onprem").await?.is_some())).await?;
        app.audited(AuditKind::Brake, "once more").await.map(drop)
    })
}

#[test]
fn the_owner_stops_and_lifts_with_no_hub_and_no_agent() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, agent) = (Subject::small(rig, "owned", "cloud-a").await?, rig.agent("cloud-a")?);
        let owner = async |verb| agent.cluster.tool("transship-agent", &[verb, &app.key()], "").await;
        app.classify("NC").await?;
        rig.hub().process.kill();
        agent.process.kill();

        owner("stop").await?;

        app.runs("cloud-a", 0).await?;
        refused(app.try_twin("cloud-a", web::MANIFESTS).await, "the cluster's owner has stopped it")?;

        owner("lift").await?;

        app.runs("cloud-a", 1).await?;
        app.try_twin("cloud-a", web::MANIFESTS).await?;

        rig.hub().process.start()?;
        agent.process.start()?;

        app.audited(AuditKind::Override, "the owner of cloud-a overrides it: Lift").await?;
        owner("stop").await?;
        app.audited(AuditKind::Override, "the owner of cloud-a overrides it: Stop").await?;
        assert_eq!(app.replicas_in("cloud-a").await?, Some(0), "the hub's order outranked the owner");
        owner("follow").await?;
        app.runs("cloud-a", 1).await?;
        app.audited(AuditKind::Override, "follows the hub again").await.map(drop)
    })
}
