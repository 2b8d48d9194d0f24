//! `stopAfter` and `holdFor`.

use anyhow::{Context, Result};
use serde_json::json;
use transship_api::{
    ledger::{Cause, Step, Why},
    resources::{AuditKind, Phase, READY, Truth},
};
use transship_tests::{rig, wait::eventually, web};

use crate::{
    subject::{Subject, never_ready_in},
    watching::{comes, nowhere, one_pod, refused, restricted, stays},
};

#[test]
fn an_application_with_nowhere_to_go_is_stopped_and_resumes() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "deadline", "cloud-a").await?;
        let identity = async || anyhow::Ok(app.deployment("cloud-a").await?.map(|it| (it.metadata.uid, it.spec)));
        let before = identity().await?;

        app.send(app.own_policy(nowhere("2s")).await?).await?;

        app.becomes_cleared().await?;
        assert_eq!((app.replicas_in("cloud-a").await?, app.running_in("cloud-a").await?), (Some(0), 0));
        app.condition(READY, Truth::False, Why::Stopped).await?;
        app.audited(AuditKind::StopOrdered, "cloud-a").await?;
        app.classify("NC").await?;
        app.runs("cloud-a", 1).await?;
        assert_eq!(identity().await?, before);
        Ok(())
    })
}

#[test]
fn a_deadline_of_zero_stops_first_and_no_rollback_undoes_that() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = Subject::deploy_as(rig, "at-once", &["cloud-a"], &one_pod(&never_ready_in("onprem"))).await?;
        app.declare(json!({"readyTimeout": "3s"})).await?;

        app.send(app.own_policy(restricted(json!({"location": "onpremise"}), "0s")).await?).await?;

        comes("a copy on premise", async || Ok(app.deployment("onprem").await?.is_some())).await?;
        assert_eq!(app.replicas_in("cloud-a").await?, Some(0));
        app.migration(Phase::RolledBack, |shown| shown.code == Some(Why::NotReady)).await?;
        app.becomes_cleared().await?;
        stays("the source is stopped", async || {
            Ok((app.replicas_in("cloud-a").await?, app.running_in("cloud-a").await?) == (Some(0), 0))
        })
        .await
    })
}

#[test]
fn the_deadline_needs_no_hub_and_the_guard_needs_no_agent() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, agent) = (Subject::small(rig, "alone", "cloud-a").await?, rig.agent("cloud-a")?);
        let advice = app.guards_advice();
        app.send(app.own_policy(nowhere("15s")).await?).await?;
        app.has_deadline_in("cloud-a").await?;

        rig.hub().process.kill();

        assert_eq!(app.replicas_in("cloud-a").await?, Some(1), "it was stopped before its deadline");
        app.runs("cloud-a", 0).await?;
        eventually("the guard", async || refused(app.try_twin("cloud-a", web::MANIFESTS).await, &advice)).await?;
        comes("its pod to go", async || Ok(app.pods("cloud-a").await?.is_empty())).await?;

        agent.process.kill();

        agent.cluster.kubectl(&["scale", "deployment/web", "--replicas=1", "-n", &app.namespace]).await?;
        let conditions = async || anyhow::Ok(json!(app.deployment("cloud-a").await?.map(|it| it.status)).to_string());
        comes("the Deployment to tell of the refusal", async || Ok(conditions().await?.contains(&advice))).await?;
        assert!(app.pods("cloud-a").await?.is_empty());
        refused(app.try_twin("cloud-a", web::MANIFESTS).await, &advice)?;
        agent.process.start()?;
        app.runs("cloud-a", 0).await?;

        rig.hub().process.start()?;
        rig.fleet().hub().kubectl(&["label", "tscluster/onprem", "location=vault", "--overwrite"]).await?;

        app.settles_in(&["onprem"]).await?;
        app.runs("onprem", 1).await
    })
}

#[test]
fn hold_for_delays_leaving_a_restriction() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "held", "onprem").await?;
        let mut policy = restricted(json!({"location": "onpremise"}), "5m");
        policy["holdFor"] = "15s".into();
        let class = app.own_policy(policy).await?;
        app.classify(class).await?;
        let pods = app.pods("onprem").await?;

        app.send("NC").await?;
        app.until("to be held", |status| status.ledger.held.is_some()).await?;
        app.classify(class).await?;

        assert_eq!(app.pods("onprem").await?, pods, "a flap moved it");
        app.send("NC").await?;
        let held = app.until("to be held again", |status| status.ledger.held.is_some()).await?.ledger.held;
        let moved = app.migration(Phase::Succeeded, |shown| shown.cause == Some(Cause::Preference)).await?;
        let sealed = moved.steps.iter().find(|step| step.name == Step::Snapshot).context("it took no snapshot")?;
        assert!(Some(sealed.started) >= held.map(|held| held.until));
        assert!(moved.to[0].as_str().starts_with("cloud-"), "{moved:?}");
        Ok(())
    })
}
