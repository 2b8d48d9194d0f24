//! What arrives, what stays, and whose objects are left alone.

use anyhow::Result;
use serde_json::{Value, json};
use transship_api::{
    ledger::Why,
    resources::{PURGED, Phase, Truth},
};
use transship_tests::{rig, web};

use crate::{arrival::move_to, subject::Subject, watching::comes};

const MORE_SERVICES: &str = "
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: web}}}
---
{apiVersion: v1, kind: Service, metadata: {name: chosen}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, nodePort: 30042}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}
";

const NEIGHBOUR: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: neighbour}
spec:
  replicas: 0
  selector: {matchLabels: {app: neighbour}}
  template:
    metadata: {labels: {app: neighbour}}
    spec: {containers: [{name: main, image: 'busybox:1', envFrom: [{secretRef: {name: web}}]}]}
";

async fn names(app: &Subject<'_>, cluster: &str) -> Result<Vec<String>> {
    let kinds = "deployments,services,configmaps,secrets,serviceaccounts";
    let listed = app.rig.cluster(cluster)?.kubectl(&["get", kinds, "-n", &app.namespace, "-o", "name"]).await?;
    let ours = listed.lines().filter(|name| !name.ends_with("/default") && !name.ends_with("/kube-root-ca.crt"));
    Ok(ours.map(str::to_owned).collect())
}

#[test]
fn chosen_fields_travel_and_what_a_neighbour_uses_stays() -> Result<()> {
    rig::shared(async |rig| {
        let manifests = format!("{}{MORE_SERVICES}---{NEIGHBOUR}", web::MANIFESTS);
        let app = Subject::deploy_as(rig, "objects", &["cloud-a"], &manifests).await?;
        let before = app.deployment("cloud-a").await?.and_then(|it| it.spec);

        app.classify("C").await?;

        assert_eq!(app.deployment("onprem").await?.and_then(|it| it.spec), before);
        let arrived = [
            "deployment.apps/web",
            "service/chosen",
            "service/headless",
            "service/web",
            "configmap/web",
            "secret/web",
            "serviceaccount/web",
        ];
        assert_eq!(names(&app, "onprem").await?, arrived);
        assert_eq!(names(&app, "cloud-a").await?, ["deployment.apps/neighbour", "configmap/unrelated", "secret/web"]);
        let services = rig.cluster("onprem")?.kubectl(&["get", "services", "-n", &app.namespace, "-o", "json"]).await?;
        let services: Value = serde_json::from_str(&services)?;
        assert_eq!(services["items"][0]["spec"]["ports"][0]["nodePort"], 30042);
        assert_eq!(services["items"][1]["spec"]["clusterIP"], "None");
        let purged = app.condition(PURGED, Truth::False, Why::ObjectsRemain).await?;
        assert_eq!(purged.message, "cloud-a has Secret/web");
        Ok(())
    })
}

#[test]
fn what_one_application_brought_stays_for_another_in_its_namespace() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy_as(rig, "two", &["cloud-a"], &format!("{}\n---{NEIGHBOUR}", web::MANIFESTS)).await?;
        rig.reported("cloud-a", &app.namespace, "neighbour").await?;
        app.apply("Application", "neighbour", json!({})).await?;
        app.declare(json!({})).await?;
        move_to(&app, "onprem").await?;
        app.apply("Migration", "neighbour", json!({"application": "neighbour", "to": ["onprem"]})).await?;
        let has_left = async || Ok(!names(&app, "cloud-a").await?.concat().contains("neighbour"));
        comes("the neighbour to follow", has_left).await?;

        move_to(&app, "cloud-b").await?;

        assert_eq!(names(&app, "onprem").await?, ["deployment.apps/neighbour", "secret/web"]);
        Ok(())
    })
}

#[test]
fn a_differing_object_of_the_same_name_blocks_until_it_is_gone() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "clash", &["cloud-a"]).await?;
        let onprem = rig.cluster("onprem")?;
        onprem.kubectl(&["create", "configmap", web::NAME, "--from-literal=theirs=1", "-n", &app.namespace]).await?;

        app.send("C").await?;

        app.migration(Phase::Blocked, |shown| shown.reason.contains("ConfigMap") && shown.reason.contains("onprem"))
            .await?;
        assert_eq!(names(&app, "onprem").await?, ["configmap/web"]);
        onprem.kubectl(&["delete", "configmap", web::NAME, "-n", &app.namespace]).await?;
        app.settles_in(&["onprem"]).await?;
        assert_eq!(app.migrations().await?.len(), 1);
        Ok(())
    })
}

#[test]
fn copies_that_differ_move_only_once_a_primary_is_named_and_the_other_is_kept() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "differ", &["cloud-a"]).await?;
        app.add_copy("cloud-b", &web::MANIFESTS.replace(web::PASSWORD, "another-password")).await?;

        app.send("C").await?;

        app.migration(Phase::Blocked, |shown| {
            shown.code == Some(Why::CopiesDiffer) && shown.reason.contains("spec.primary")
        })
        .await?;
        assert_eq!(app.copies().await?, ["cloud-a", "cloud-b"]);
        app.apply("Application", web::NAME, json!({"primary": "cloud-b"})).await?;
        app.migration(Phase::Succeeded, |shown| shown.reason.contains("cloud-a")).await?;
        assert_eq!(app.copies().await?, ["cloud-a", "onprem"]);
        assert_eq!(app.running_in("cloud-a").await?, 0);
        let password =
            ["get", "secret", web::NAME, "-n", &app.namespace, "-o", "go-template={{.data.password | base64decode}}"];
        assert_eq!(rig.cluster("onprem")?.kubectl(&password).await?, "another-password");
        assert_eq!(rig.cluster("cloud-a")?.kubectl(&password).await?, web::PASSWORD);
        Ok(())
    })
}
