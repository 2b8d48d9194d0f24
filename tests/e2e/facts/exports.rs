//! Facts as Prometheus metrics, and as ClusterProfiles under a stand-in for their CRD.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{
    charts::{self, NAMESPACE},
    ports,
    rig::{self, Rig},
    wait::eventually,
};

use super::pusher::{declare, push};
use crate::watching::comes;

const CRD: &str = include_str!("cluster-profile-crd.yaml");

/// Restarts the hub with the flag that the chart makes of the values, and with the chart's rights for it.
async fn publish_profiles(rig: &Rig, namespace: &str) -> Result<()> {
    let values = json!({"tls": {"plainHttp": true}, "clusterProfiles": {"namespace": namespace}});
    let objects = charts::render(charts::HUB, NAMESPACE, &values).await?;
    assert!(json!(objects).to_string().contains(&format!("\"--cluster-profiles={namespace}\"")));
    for object in objects.iter().filter(|object| object["metadata"]["namespace"] == namespace) {
        rig.fleet().hub().apply(namespace, &object.to_string()).await?;
    }
    rig.hub().process.restart_with(|launch| launch.set("--cluster-profiles", namespace)).await?;
    rig.hub_ready(rig.hub()).await
}

#[test]
fn each_cluster_has_a_profile_once_the_crd_is_there() -> Result<()> {
    rig::exclusive(async |rig| {
        let (hub, namespace) = (rig.fleet().hub(), "inventory");
        hub.tool("kubectl", &["delete", "--ignore-not-found", "--filename=-"], CRD).await?;
        hub.create_namespace(namespace).await?;
        declare(rig, "spare", json!({"tier": "edge"}), json!({"displayName": "Spare", "facts": {"region": "alps"}}))
            .await?;
        let profile = async |name: &str, holds: &dyn Fn(&Value) -> bool| {
            eventually(&format!("the profile of {name}"), async || {
                let found = hub
                    .kubectl(&["get", "clusterprofiles", name, "-n", namespace, "-o=json", "--ignore-not-found"])
                    .await?;
                let found = serde_json::from_str(&found).unwrap_or(Value::Null);
                ensure!(holds(&found), "it is {found}");
                Ok(found)
            })
            .await
        };
        publish_profiles(rig, namespace).await?;
        comes("the hub to miss the CRD", async || Ok(rig.hub().process.log()?.contains("install their CRD"))).await?;

        hub.apply(namespace, CRD).await?;

        let onprem = profile("onprem", &|it| it["status"]["conditions"][0]["status"] == "True").await?;
        assert!(
            onprem["status"]["version"]["kubernetes"].as_str().is_some_and(|it| it.starts_with("1.34")),
            "{onprem}"
        );
        for name in ["foreign", "taken"] {
            let (metadata, spec) = (json!({"name": name}), json!({"clusterManager": {"name": "other"}}));
            let theirs = json!({"apiVersion": onprem["apiVersion"], "kind": "ClusterProfile", "metadata": metadata, "spec": spec});
            hub.apply(namespace, &theirs.to_string()).await?;
        }
        let theirs = [profile("foreign", &Value::is_object).await?, profile("taken", &Value::is_object).await?];
        declare(rig, "taken", json!({}), json!({})).await?;
        push(rig, "spare", json!({"rack": 7, "empty": ""})).await?;
        let is_complete = |it: &Value| {
            it["status"]["properties"][1]["value"] == "7" && it["status"]["conditions"][0]["reason"] == "FactsOnly"
        };
        let spare = profile("spare", &is_complete).await?;
        assert_eq!(spare["metadata"]["labels"], json!({"tier": "edge", "x-k8s.io/cluster-manager": "transship"}));
        assert_eq!(spare["spec"], json!({"displayName": "Spare", "clusterManager": {"name": "transship"}}));

        // A pass goes by name, so the profile of `witness` shows that the others were looked at again.
        push(rig, "spare", json!({"list": [1]})).await?;
        declare(rig, "witness", json!({}), json!({})).await?;
        profile("witness", &Value::is_object).await?;
        assert_eq!(profile("spare", &Value::is_object).await?, spare);
        hub.kubectl(&["delete", "tscluster/taken", "tscluster/spare"]).await?;
        profile("spare", &Value::is_null).await?;
        assert_eq!([profile("foreign", &|_| true).await?, profile("taken", &|_| true).await?], theirs);
        hub.tool("kubectl", &["delete", "--filename=-"], CRD).await.map(drop)
    })
}

#[test]
fn facts_are_served_as_metrics_on_a_listener_of_their_own() -> Result<()> {
    rig::exclusive(async |rig| {
        let port = ports::reserve()?;
        let address = format!("{}:{port}", rig.fleet().hub().fabric_address());
        rig.hub().process.restart_with(|launch| launch.set("--metrics-listen", &address)).await?;
        declare(rig, "spare", json!({}), json!({"displayName": "a \"spare\"\none"})).await?;
        rig.hub_ready(rig.hub()).await?;
        push(rig, "spare", json!({"gpu": {"count": 2}})).await?;
        let api = rig.api().at(&format!("http://{address}")).with_token(None);

        let samples = [
            r#"transship_cluster_ready{cluster="spare"} 0"#,
            r#"transship_cluster_nodes{cluster="onprem"} 1"#,
            r#"transship_cluster_fact{cluster="spare",fact="gpu.count"} 2"#,
            r#"transship_cluster_info{cluster="spare",display_name="a \"spare\"\none","#,
            r#"location="onpremise",kubernetes_version="v1.34"#,
        ];
        eventually("the facts among the metrics", async || {
            let text = api.get("/metrics").await?.with_status(200)?;
            let text = text.as_str().unwrap_or_default();
            for sample in samples {
                ensure!(text.contains(sample), "there is no {sample} in\n{text}");
            }
            Ok(())
        })
        .await?;
        api.get("/clusters").await?.with_status(404)?;
        rig.api().get("/metrics").await?.with_status(404).map(drop)
    })
}
