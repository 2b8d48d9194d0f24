//! Silence confirms nothing, be it a cluster's or a node's.

use anyhow::Result;
use serde_json::json;
use transship_tests::{fleet::Component, rig, web};

use crate::{
    subject::Subject,
    watching::{notice_silence_soon, silence, stays},
};

#[test]
fn cleared_waits_for_a_silent_holder_and_not_for_a_silent_bystander() -> Result<()> {
    rig::exclusive(async |rig| {
        notice_silence_soon(rig).await?;
        let app = Subject::small(rig, "silent", "cloud-a").await?;
        app.declare(json!({})).await?;
        silence(rig, &["cloud-a", "cloud-b"]).await?;

        let answer = app.send_and_wait(&app.event("C"), "2s").await?.with_status(202)?;

        assert_eq!(answer["cleared"], false);
        app.is_doubted("cloud-a might hold it and is silent").await?;
        assert_eq!(app.running_in("cloud-a").await?, 1);
        rig.agent("cloud-a")?.tap.heal();
        app.becomes_cleared().await?;
        assert_eq!(app.running_in("cloud-a").await?, 0);
        app.settles_in(&["onprem"]).await
    })
}

#[test]
fn a_dead_kubelet_and_a_force_deleted_pod_confirm_nothing() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (app, cloud) = (Subject::small(rig, "kubelet", "cloud-a").await?, rig.cluster("cloud-a")?);
        let runs_uncleared = async || Ok(!app.is_cleared().await? && app.running_in("cloud-a").await? == 1);
        cloud.kill(Component::Kubelet).await?;

        app.send("C").await?;

        app.is_doubted("cloud-a has not confirmed that no container runs").await?;
        web::ending(cloud, &app.namespace).await?;
        stays("it runs and is not cleared", runs_uncleared).await?;
        cloud.kubectl(&["delete", "pods", "--all", "--force", "--grace-period=0", "-n", &app.namespace]).await?;
        assert!(app.pods("cloud-a").await?.is_empty());
        stays("it runs with no pod and is not cleared", runs_uncleared).await?;
        cloud.start(Component::Kubelet).await?;
        app.becomes_cleared().await?;
        assert_eq!(app.running_in("cloud-a").await?, 0, "cleared while a container runs");
        Ok(())
    })
}
