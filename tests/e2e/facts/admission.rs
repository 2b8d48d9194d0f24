//! The chart's webhook, between the real API server and the hub.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use transship_tests::{
    charts::{self, HUB},
    rig,
    wait::eventually,
};

use crate::watching::refused;

const KIND: &str = "ValidatingWebhookConfiguration";

#[test]
fn a_bad_expression_is_refused_when_it_is_written() -> Result<()> {
    rig::exclusive(async |rig| {
        let (hub, namespace) = (rig.fleet().hub(), rig.namespace("admission").await?);
        hub.create_namespace(&namespace).await?;
        let ca = std::fs::read_to_string(rig.folder().join("ca.crt"))?;
        let values = json!({"tls": {"existingSecret": "own"}, "webhook": {"url": rig.hub().url, "ca": ca}});
        let objects = charts::render(HUB, charts::NAMESPACE, &values).await?;
        let mut webhook = objects.into_iter().find(|object| object["kind"] == KIND).context("there is no webhook")?;
        // If this test fails, the webhook that it leaves behind meets no other test's objects.
        let labels = json!({"test": &*namespace});
        webhook["webhooks"][0]["objectSelector"] = json!({"matchLabels": labels});
        hub.apply(&namespace, &webhook.to_string()).await?;
        let write = async |kind: &str, name: &str, annotations: Value, spec: Value| {
            let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
            let object =
                json!({"apiVersion": "transship.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
            hub.apply(&namespace, &object.to_string()).await
        };
        let requiring = |expression: &str| json!({"requires": {"expression": expression}});
        let (good, bad) = (requiring("facts.nodeCount > 1"), requiring("facts.nodeCount > 1 &&\n  lables.gpu"));
        let position = "spec.requires.expression: line 2, column 3: there is no variable lables";

        eventually("the API server to call the webhook", async || {
            let outcome = write("Application", "early", json!({}), bad.clone()).await;
            hub.kubectl(&["delete", "tsapp", "early", "-n", &namespace, "--ignore-not-found"]).await?;
            refused(outcome, position)
        })
        .await?;
        for kind in ["Application", "PlacementPolicy"] {
            refused(write(kind, "checked", json!({}), requiring("1 +")).await, "line 1, column 4")?;
            write(kind, "checked", json!({}), good.clone()).await?;
            refused(write(kind, "checked", json!({}), bad.clone()).await, position)?;
        }

        let ruled =
            |ready: &str| json!({"kinds": [{"kind": "A.example.com"}, {"kind": "B.example.com", "ready": ready}]});
        refused(write("Application", "ruled", json!({}), ruled("slef.ok")).await, "spec.kinds[1].ready: line 1")?;
        write("Application", "ruled", json!({}), ruled("self.ok")).await?;
        refused(write("Application", "ruled", json!({}), ruled("self.ok &&")).await, "spec.kinds[1].ready: line 1")?;

        rig.hub().process.stop().await?;

        refused(write("Application", "checked", json!({}), requiring("true")).await, "failed calling webhook")?;
        write("Application", "checked", json!({"edited": "yes"}), good.clone()).await?;
        write("Application", "checked", json!({}), json!({})).await?;
        write("Application", "ruled", json!({"edited": "yes"}), ruled("self.ok")).await?;
        write("Application", "plain", json!({}), json!({})).await?;
        write("Application", "restored", json!({"transship.dev/restored-from": "2027-01-01T00:00:00Z"}), good).await?;
        hub.kubectl(&["delete", KIND, HUB]).await?;
        hub.kubectl(&["delete", "tsapp", "--all", "-n", &namespace]).await.map(drop)
    })
}

#[test]
fn the_chart_has_the_webhook_only_where_the_api_server_can_trust_the_hub() -> Result<()> {
    rig::shared_fleet(async |fleet| {
        let objects = charts::preview(fleet.hub(), HUB, "anywhere", &json!({"service": {"port": 8443}})).await?;
        let of_kind = |kind: &str| objects.iter().rfind(|object| object["kind"] == kind).context("a kind is missing");
        let service = json!({"name": HUB, "namespace": "anywhere", "port": 8443, "path": "/admission/requirements"});
        let ca = objects.iter().find_map(|object| object["data"].get("ca.crt")).context("there is no CA")?;
        assert_eq!(of_kind(KIND)?["webhooks"][0]["clientConfig"], json!({"service": service, "caBundle": ca}));
        for values in [
            json!({"webhook": {"enabled": false}}),
            json!({"tls": {"plainHttp": true}}),
            json!({"tls": {"existingSecret": "own"}}),
        ] {
            let objects = charts::preview(fleet.hub(), HUB, "anywhere", &values).await?;
            assert!(objects.iter().all(|object| object["kind"] != KIND), "{values}");
        }
        Ok(())
    })
}
