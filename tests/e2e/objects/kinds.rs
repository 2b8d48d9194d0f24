//! Every built-in kind in one application, on real nodes.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{rig, wait::eventually};

use crate::{
    arrival::{add, assert_lines, deployed, dry_run, get, kubectl, on_premise},
    subject::Subject,
};

const KINDS: &str = "deployments,daemonsets,cronjobs,jobs,services,configmaps,secrets,serviceaccounts,ingresses,\
    horizontalpodautoscalers,poddisruptionbudgets,networkpolicies,roles,rolebindings,persistentvolumeclaims";
const ARRIVED: &str = "Deployment/web DaemonSet/logs CronJob/nightly Job/running Service/web ConfigMap/projected \
    ConfigMap/tied-to-pod ConfigMap/web Secret/registry Secret/tls Secret/web ServiceAccount/web Ingress/web \
    HorizontalPodAutoscaler/web PodDisruptionBudget/web NetworkPolicy/web Role/web RoleBinding/web";
const LEFT: &str = "CronJob/latecomer Job/done ConfigMap/tied-unused Secret/registry PersistentVolumeClaim/tied-unused";

/// A neighbour that begins to use a Secret of the application's in the middle of the move.
const LATECOMER: &str = "
apiVersion: batch/v1
kind: CronJob
metadata: {name: latecomer}
spec:
  schedule: 0 0 29 2 *
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, imagePullSecrets: [{name: registry}], containers: [{name: main, image: 'busybox:1'}]}
";

/// Those of a namespace's objects that the cluster has not put there.
async fn objects(app: &Subject<'_>, cluster: &str) -> Result<String> {
    let template = "--output=jsonpath={range .items[*]}{.kind}/{.metadata.name} {end}";
    let listed = kubectl(app, cluster, &["get", KINDS, template]).await?;
    let own = listed.split_whitespace().filter(|id| !id.ends_with("/default") && !id.ends_with("/kube-root-ca.crt"));
    Ok(Vec::from_iter(own).join(" "))
}

async fn tie(app: &Subject<'_>, object: &str, owner: &str) -> Result<()> {
    let owner = get(app, "cloud-a", owner).await?;
    let (metadata, kind, version) = (&owner["metadata"], &owner["kind"], &owner["apiVersion"]);
    let reference = json!({"apiVersion": version, "kind": kind, "name": metadata["name"], "uid": metadata["uid"]});
    let patch = json!({"metadata": {"ownerReferences": [reference]}}).to_string();
    kubectl(app, "cloud-a", &["patch", object, "--type=merge", "--patch", &patch]).await.map(drop)
}

async fn comes(app: &Subject<'_>, cluster: &str, object: &str) -> Result<Value> {
    eventually(&format!("{object} in {cluster}"), async || {
        let found = get(app, cluster, object).await?;
        ensure!(found.is_object(), "it is not there");
        Ok(found)
    })
    .await
}

#[test]
fn every_built_in_kind_moves_with_what_serves_it_and_nothing_runs_twice_or_is_lost() -> Result<()> {
    rig::shared(async |rig| {
        let app = deployed(rig, "kinds", include_str!("kinds.yaml")).await?;
        tokio::try_join!(
            tie(&app, "configmap/tied-to-pod", "pod/bare"),
            tie(&app, "resourceclaimtemplate/tied-to-pod", "pod/bare"),
            tie(&app, "configmap/tied-unused", "deployment/web"),
            tie(&app, "pvc/tied-unused", "deployment/web"),
        )?;
        // This is the write that an autoscaler makes. The fleet has no metrics for one to act on.
        kubectl(&app, "cloud-a", &["scale", "deployment/web", "--replicas=2"]).await?;
        kubectl(&app, "cloud-a", &["wait", "--for=condition=Complete", "job/done"]).await?;
        // The move waits on premise until the gate is taken from the bare pod.
        let gate =
            on_premise("Pod", "bare", json!([add("/spec/schedulingGates", json!([{"name": "example.com/test"}]))]));
        let workloads = json!({"names": ["web"], "selector": {"matchLabels": {"part": "shop"}}});
        app.declare(json!({"workloads": workloads, "volumes": "Empty", "overrides": [gate]})).await?;
        assert_lines(&dry_run(&app, "onprem").await?.stays, &[&["Job/done", "has finished"]]);

        app.apply("Migration", "all", json!({"application": "web", "to": ["onprem"]})).await?;

        assert_eq!(comes(&app, "onprem", "cronjob/nightly").await?["spec"]["suspend"], false);
        assert_eq!(get(&app, "cloud-a", "cronjob/nightly").await?["spec"]["suspend"], true);
        assert_eq!(app.running_in("cloud-a").await?, 0);
        for tied in ["configmap/tied-to-pod", "resourceclaimtemplate/tied-to-pod"] {
            assert!(get(&app, "cloud-a", tied).await?.is_object(), "the stop took {tied} along");
        }
        rig.cluster("cloud-a")?.apply(&app.namespace, LATECOMER).await?;
        let bare = comes(&app, "onprem", "pod/bare").await?;
        kubectl(
            &app,
            "onprem",
            &["patch", "pod/bare", "--type=merge", r#"--patch={"spec": {"schedulingGates": null}}"#],
        )
        .await?;
        app.settles_in(&["onprem"]).await?;

        assert_eq!(objects(&app, "onprem").await?, ARRIVED);
        assert_eq!(objects(&app, "cloud-a").await?, LEFT);
        assert!(get(&app, "cloud-a", "pvc/tied-unused").await?["metadata"]["ownerReferences"].is_null());
        assert_eq!(bare["spec"]["volumes"].as_array().map(Vec::len), Some(1), "admission's volume is there once");
        let job = get(&app, "onprem", "job/running").await?;
        assert_eq!(job["spec"]["template"]["metadata"]["labels"]["controller-uid"], job["metadata"]["uid"]);
        let web = kubectl(&app, "onprem", &["get", "deployment/web", "--show-managed-fields", "--output=json"]).await?;
        let web: Value = serde_json::from_str(&web)?;
        let mut managers = web["metadata"]["managedFields"].as_array().into_iter().flatten();
        assert!(web["spec"]["replicas"] == 2 && managers.all(|it| it["manager"] != "transship"), "{web}");
        Ok(())
    })
}
