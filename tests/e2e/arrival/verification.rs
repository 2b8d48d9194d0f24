//! The source goes only once a Job has shown that the destination works.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{rig, wait::eventually};

use super::{assert_lines, deployed, dry_run, kubectl};
use crate::subject::Subject;

/// It succeeds where the Service's variables and the Secret are.
const SMOKE_TEST: &str = r#"
apiVersion: batch/v1
kind: CronJob
metadata: {name: smoke}
spec:
  schedule: 0 0 29 2 *
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1
              command: [sh, -c, '[ -n "$password" ] && [ -n "$WEB_SERVICE_HOST" ]']
              envFrom: [{secretRef: {name: web}}]
"#;

fn running(script: &str) -> Value {
    let container = json!({"name": "probe", "image": "busybox:1", "command": ["sh", "-c", script]});
    json!({"template": {"spec": {"terminationGracePeriodSeconds": 1, "containers": [container]}}})
}

async fn comes_to_have(app: &Subject<'_>, cluster: &str, kinds: &str, count: usize) -> Result<()> {
    eventually(&format!("{cluster} to have {count} of {kinds}"), async || {
        let names = kubectl(app, cluster, &["get", kinds, "--output=name"]).await?;
        ensure!(names.lines().count() == count, "it has {names}");
        Ok(())
    })
    .await
}

#[test]
fn a_failing_job_rolls_the_move_back_and_a_passing_one_lets_it_end() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = deployed(rig, "verified", SMOKE_TEST).await?;
        let pods = app.pods("cloud-a").await?;
        app.declare(json!({"verify": {"cronJob": "smoke"}})).await?;
        assert_lines(&dry_run(&app, "onprem").await?.blockers, &[&["CronJob/smoke", "make it a member"]]);
        app.declare(json!({"verify": {"job": running("exit 3")}})).await?;

        app.apply("Migration", "failing", json!({"application": "web", "to": ["onprem"]})).await?;

        eventually("the failure to be told", async || {
            let shown = json!(app.migrations().await?).to_string();
            ensure!(shown.contains("container probe exited with 3"), "there are {shown}");
            Ok(())
        })
        .await?;
        rig.fleet().hub().kubectl(&["delete", "migration/failing", "--namespace", &app.namespace]).await?;
        comes_to_have(&app, "onprem", "deployments,jobs,pods", 0).await?;
        assert_eq!(app.pods("cloud-a").await?, pods);

        app.declare(json!({"workloads": {"names": ["web", "smoke"]}, "verify": {"cronJob": "smoke"}})).await?;
        super::move_to(&app, "cloud-b").await?;

        eventually("the Event of the Job's completion", async || {
            let events = kubectl(&app, "cloud-b", &["get", "events", "--field-selector=reason=Completed"]).await?;
            ensure!(events.contains("job/transship-verify-"), "there are {events}");
            Ok(())
        })
        .await?;
        comes_to_have(&app, "cloud-b", "jobs,pods", 1).await
    })
}

#[test]
fn a_job_that_is_still_running_ends_with_its_move() -> Result<()> {
    rig::shared(async |rig| {
        let app = deployed(rig, "unverified", "").await?;
        app.declare(json!({"verify": {"job": running("sleep 1000")}})).await?;
        app.apply("Migration", "slow", json!({"application": "web", "to": ["cloud-b"]})).await?;
        comes_to_have(&app, "cloud-b", "jobs,pods", 3).await?;
        assert_eq!(app.running_in("cloud-a").await?, 1);

        app.send("C").await?;

        app.until("to be cleared in cloud-b", |status| {
            let cleared = status.conditions.get("Cleared");
            cleared.is_some_and(|it| it.message.contains("cloud-a") && !it.message.contains("cloud-b"))
        })
        .await?;
        assert_eq!(app.running_in("cloud-b").await?, 0);
        comes_to_have(&app, "cloud-b", "jobs,pods", 0).await
    })
}
