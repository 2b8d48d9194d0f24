//! What the guard refuses and spares, and what happens without it.

use anyhow::Result;
use serde_json::json;
use transship_api::{
    ledger::Why,
    resources::{AuditKind, PURGED, Truth},
};
use transship_tests::{rig, wait::eventually, web};

use crate::{
    subject::Subject,
    watching::{one_pod, refused, stays},
};

/// Its name begins like the example's, its pods share a label with the example's, and it uses the example's Secret.
const NEIGHBOUR: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api, team: shop}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: api, image: 'busybox:1', command: [sleep, '1000'], envFrom: [{secretRef: {name: web}}]}]
";

/// As the controller of the example's Deployment would make it.
fn replica_set(replicas: u32) -> String {
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "1", "controller": true});
    let (labels, pod) = (json!({"app": "late"}), json!({"containers": [{"name": "web", "image": "busybox:1"}]}));
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "late", "ownerReferences": [owner]},
        "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
    })
    .to_string()
}

#[test]
fn the_guard_refuses_the_application_and_spares_its_neighbour() -> Result<()> {
    rig::shared(async |rig| {
        let manifests = one_pod(web::MANIFESTS).replace("labels: {app: web}", "labels: {app: web, team: shop}");
        let app = Subject::deploy_as(rig, "guard", &["cloud-a"], &manifests).await?;
        let (cloud, advice) = (rig.cluster("cloud-a")?, app.guards_advice());
        cloud.apply(&app.namespace, NEIGHBOUR).await?;

        app.classify("C").await?;

        let pod = ["run", "bare", "--image=busybox:1", "--labels=app=web,team=shop,extra=1", "-n", &app.namespace];
        refused(cloud.kubectl(&pod).await, &advice)?;
        refused(app.try_twin("cloud-a", &manifests).await, &advice)?;
        app.settles_in(&["onprem"]).await?;
        let purged = app.condition(PURGED, Truth::False, Why::ObjectsRemain).await?;
        assert!(purged.message.contains("cloud-a") && purged.message.contains("Secret"), "{}", purged.message);
        refused(cloud.apply(&app.namespace, &manifests).await, &advice)?;
        assert_eq!(rig.transship(&["where", &app.key()]).await?.trim(), "onprem");
        eventually("a bystander's guard", async || refused(app.try_twin("cloud-b", &manifests).await, &advice)).await?;
        refused(cloud.apply(&app.namespace, &replica_set(1)).await, &advice)?;
        cloud.apply(&app.namespace, &replica_set(0)).await?;
        app.try_twin("onprem", &manifests).await?;
        app.try_twin("staging", &manifests).await?;
        cloud.kubectl(&["rollout", "restart", "deployment/web-api", "-n", &app.namespace]).await?;
        cloud.kubectl(&["rollout", "status", "deployment/web-api", "-n", &app.namespace, "--timeout=240s"]).await?;
        Ok(())
    })
}

/// Takes the test's namespace out of the guard's binding in `cloud-a`, or puts it back. No other is affected.
async fn switch_guard(app: &Subject<'_>, on: bool) -> Result<()> {
    let path = "/spec/matchResources/namespaceSelector/matchExpressions/0";
    let exemption = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [&*app.namespace]});
    let patch = match on {
        true => json!([{"op": "test", "path": path, "value": exemption}, {"op": "remove", "path": path}]),
        false => json!([{"op": "add", "path": path, "value": exemption}]),
    };
    let binding = "validatingadmissionpolicybinding/transship-guard-transship-system";
    app.rig.cluster("cloud-a")?.kubectl(&["patch", binding, "--type=json", "-p", &patch.to_string()]).await.map(drop)
}

#[test]
fn cleared_waits_for_a_missing_guard_and_ends_when_a_copy_appears() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "unguarded", "cloud-a").await?;
        switch_guard(&app, false).await?;
        // The API server reloads its bindings about once a second, and nothing shows that before a guard is on.
        stays("it runs", async || Ok(app.running_in("cloud-a").await? == 1)).await?;

        app.send("C").await?;

        app.is_doubted("cloud-a has not confirmed its guard").await?;
        stays("it is not cleared", async || Ok(!app.is_cleared().await?)).await?;
        switch_guard(&app, true).await?;
        app.becomes_cleared().await?;
        app.settles_in(&["onprem"]).await?;

        switch_guard(&app, false).await?;
        let (cloud, manifests) = (rig.cluster("cloud-a")?, one_pod(web::MANIFESTS));
        eventually("the copy to get in", async || cloud.apply(&app.namespace, &manifests).await).await?;

        app.is_doubted("cloud-a").await?;
        app.runs("cloud-a", 0).await?;
        app.audited(AuditKind::CopyFound, "a copy appeared in cloud-a").await?;
        app.audited(AuditKind::Uncleared, "cloud-a").await?;
        switch_guard(&app, true).await?;
        app.becomes_cleared().await?;
        assert_eq!((app.running_in("cloud-a").await?, app.running_in("onprem").await?), (0, 1));
        Ok(())
    })
}

#[test]
fn a_guard_whose_policy_was_made_anew_follows_later_orders() -> Result<()> {
    rig::exclusive(async |rig| {
        let (cloud, manifests) = (rig.cluster("cloud-a")?, one_pod(web::MANIFESTS));
        let small = |prefix| Subject::small(rig, prefix, "cloud-a");
        let (earlier, later) = tokio::try_join!(small("earlier"), small("later"))?;
        let is_guarded =
            async |app: &Subject<'_>| refused(app.try_twin("cloud-a", &manifests).await, &app.guards_advice());
        earlier.classify("C").await?;
        is_guarded(&earlier).await?;
        let policy = "validatingadmissionpolicy/transship-guard-transship-system";
        let saved = cloud.kubectl(&["get", policy, "--output=json"]).await?;

        cloud.kubectl(&["delete", policy]).await?;
        let lapsed = eventually("the guard to lapse", async || earlier.try_twin("cloud-a", &manifests).await).await;
        cloud.tool("kubectl", &["create", "--filename=-"], &saved).await.and(lapsed)?;

        eventually("the guard to return", async || is_guarded(&earlier).await).await?;
        later.try_twin("cloud-a", &manifests).await?;
        later.classify("C").await?;
        is_guarded(&later).await
    })
}
