//! A stop reaches every pod, and what is left behind is kept and told of.

use anyhow::Result;
use serde_json::{Value, json};
use transship_api::{
    ledger::{Step, Why},
    resources::{AuditKind, PURGED, Truth},
    wire,
};
use transship_tests::{
    fleet::Component,
    rig::{self, Fault, Rig},
    web,
};

use crate::{
    subject::Subject,
    watching::{comes, nowhere, one_pod, restricted, stays},
};

/// Its container ignores the signal to end, so it runs for its whole grace period.
const CRON_JOB: &str = "
apiVersion: batch/v1
kind: CronJob
metadata: {name: web}
spec:
  schedule: '0 0 29 2 *'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 10
          containers: [{name: main, image: 'busybox:1', command: [sleep, '1000']}]
";

/// Its pods are ready only while a test says so.
const STATEFUL: &str = "
{apiVersion: v1, kind: Secret, metadata: {name: web}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      readinessGates: [{conditionType: example.com/well}]
      containers: [{name: main, image: 'busybox:1', command: [sleep, '1000'], envFrom: [{secretRef: {name: web}}]}]
";

const TOKEN: &str = "
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: token, annotations: {kubernetes.io/service-account.name: web}}
";

async fn deploy<'a>(rig: &'a Rig, prefix: &str, manifests: &str) -> Result<Subject<'a>> {
    let app = Subject { rig, namespace: rig.namespace(prefix).await? };
    rig.cluster("cloud-a")?.apply(&app.namespace, manifests).await?;
    rig.reported("cloud-a", &app.namespace, web::NAME).await?;
    Ok(app)
}

async fn kubectl(app: &Subject<'_>, arguments: &[&str]) -> Result<String> {
    app.rig.cluster("cloud-a")?.kubectl(&[&["-n", &app.namespace], arguments].concat()).await
}

async fn holding(app: &Subject<'_>) -> Result<Value> {
    let get = ["get", "holding", &format!("{}.{}", app.namespace, web::NAME), "-n", "transship-system", "-o", "json"];
    Ok(serde_json::from_str::<Value>(&app.rig.cluster("cloud-a")?.kubectl(&get).await?)?["spec"].take())
}

async fn has_running(app: &Subject<'_>, containers: usize) -> Result<()> {
    comes(&format!("{containers} to run"), async || Ok(app.running_in("cloud-a").await? == containers)).await
}

#[test]
fn a_job_made_by_hand_from_a_cron_job_counts_until_its_pod_ends() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (app, agent) = (deploy(rig, "by-hand", CRON_JOB).await?, rig.agent("cloud-a")?);
        kubectl(&app, &["create", "job", "fix", "--from=cronjob/web"]).await?;
        has_running(&app, 1).await?;

        app.send(app.own_policy(nowhere("0s")).await?).await?;
        let suspended = ["get", "job", "fix", "-o", "jsonpath={.spec.suspend}"];
        comes("the Job to be suspended", async || Ok(kubectl(&app, &suspended).await? == "true")).await?;
        agent.process.kill();
        kubectl(&app, &["delete", "job", "fix", "--wait=false"]).await?;
        agent.process.start()?;

        app.becomes_cleared().await?;
        assert_eq!(app.running_in("cloud-a").await?, 0, "cleared while a container runs");
        Ok(())
    })
}

/// Its controller deletes neither of them, even when it is halted.
async fn deploy_two_unready_pods<'a>(rig: &'a Rig, prefix: &str) -> Result<Subject<'a>> {
    let app = deploy(rig, prefix, STATEFUL).await?;
    let gate = async |status: &str| {
        let patch = json!({"status": {"conditions": [{"type": "example.com/well", "status": status}]}});
        kubectl(&app, &["patch", "pod/web-0", "--subresource=status", "--patch", &patch.to_string()]).await
    };
    has_running(&app, 1).await?;
    gate("True").await?;
    has_running(&app, 2).await?;
    gate("False").await?;
    kubectl(&app, &["wait", "pod/web-0", "--for=condition=Ready=false"]).await?;
    Ok(app)
}

#[test]
fn a_stateful_set_with_two_unready_pods_is_stopped() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = deploy_two_unready_pods(rig, "unready").await?;

        app.send(app.own_policy(nowhere("0s")).await?).await?;

        app.becomes_cleared().await?;
        assert_eq!(app.running_in("cloud-a").await?, 0);
        Ok(())
    })
}

#[test]
fn unready_pods_are_stopped_while_their_snapshot_cannot_be_uploaded() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = deploy_two_unready_pods(rig, "unsealed").await?;
        let snapshots = format!("{}/{}/", wire::SNAPSHOTS, app.key());
        let uploads = rig.agent("cloud-a")?.tap.trap(Fault::DropRequest, move |it| it.path.starts_with(&snapshots));

        app.send(app.own_policy(restricted(json!({"location": "onpremise"}), "0s")).await?).await?;

        uploads.caught().await?;
        has_running(&app, 0).await?;
        let ledger = app.status().await?.ledger;
        assert_eq!((ledger.moves, ledger.moving().map(|moving| moving.step())), (1, Some(Step::Snapshot)));
        Ok(())
    })
}

#[test]
fn the_data_of_a_workload_that_is_deleted_by_hand_still_counts() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = deploy(rig, "leftover", STATEFUL).await?;
        app.send("C").await?;
        comes("its Secret to be noted", async || Ok(holding(&app).await.is_ok_and(|it| it["data"].is_array()))).await?;

        kubectl(&app, &["delete", "statefulset/web"]).await?;

        app.becomes_cleared().await?;
        assert_eq!(app.condition(PURGED, Truth::False, Why::ObjectsRemain).await?.message, "cloud-a has Secret/web");
        Ok(())
    })
}

#[test]
fn an_owned_dependency_and_an_account_with_a_token_stay_at_the_source() -> Result<()> {
    rig::shared(async |rig| {
        let manifests = format!("{}---{TOKEN}", one_pod(web::MANIFESTS));
        let app = Subject::deploy_as(rig, "owned", &["cloud-a"], &manifests).await?;
        let uid = kubectl(&app, &["create", "configmap", "owner", "-o", "jsonpath={.metadata.uid}"]).await?;
        let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid});
        let patch = json!({"metadata": {"ownerReferences": [owner]}}).to_string();
        kubectl(&app, &["patch", "secret/web", "--patch", &patch]).await?;

        app.classify("C").await?;

        let others = ["get", "configmap/web", "service/web", "--ignore-not-found"];
        comes("the other dependencies to go", async || Ok(kubectl(&app, &others).await?.is_empty())).await?;
        let kept = ["get", "secret/web", "secret/token", "serviceaccount/web"];
        stays("these exist", async || kubectl(&app, &kept).await.map(|_| true)).await
    })
}

#[test]
fn a_pod_that_vanished_before_the_stop_counts_until_the_owner_vouches() -> Result<()> {
    rig::exclusive(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (app, agent) = (Subject::small(rig, "vanished", "cloud-a").await?, rig.agent("cloud-a")?);
        app.declare(json!({})).await?;
        agent.cluster.kill(Component::Kubelet).await?;
        // So that no other pod is given to the dead node.
        kubectl(&app, &["scale", "deployment/web", "--replicas=0"]).await?;
        web::ending(&agent.cluster, &app.namespace).await?;
        kubectl(&app, &["delete", "pods", "--all", "--force", "--grace-period=0"]).await?;
        comes("the pod to be noted", async || Ok(holding(&app).await?["pods"].is_array())).await?;
        agent.process.kill();
        agent.process.start()?;

        app.send(app.own_policy(nowhere("0s")).await?).await?;

        comes("the stop", async || Ok(holding(&app).await?["guard"].is_object())).await?;
        stays("it is not cleared", async || Ok(!app.is_cleared().await?)).await?;
        agent.cluster.tool("transship-agent", &["node-is-off", "cloud-a"], "").await?;
        app.becomes_cleared().await?;
        app.audited(AuditKind::Override, "these nodes are off: cloud-a").await?;
        agent.cluster.start(Component::Kubelet).await
    })
}
