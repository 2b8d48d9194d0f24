//! The facts that every agent collects.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use transship_tests::{charts, fleet::SimulatedNode, wait::eventually};

use super::member::{LABEL, Member, as_owner};

/// A CRD that takes any object, in the place of the real one.
async fn stand_in(member: &Member<'_>, group: &str, kind: &str, scope: &str) -> Result<()> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let plural = format!("{}s", kind.to_lowercase());
    let definition = json!({
        "metadata": {"annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"}},
        "spec": {
            "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let name = format!("{plural}.{group}");
    member.add("default", "apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, definition).await?;
    eventually("a CRD to be served", async || member.cluster.kubectl(&["get", &name]).await).await.map(drop)
}

#[test]
fn classes_routes_and_openshift_become_facts_once_they_are_there() -> Result<()> {
    as_owner(async |member| {
        let plain = json!({"/distribution": "kubernetes", "/routeHosts": [], "/openshiftVersion": null});
        member.until(plain.clone()).await?;

        let default = json!({"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}});
        let storage = json!({"metadata": default, "provisioner": "disk.example"});
        member.add("default", "storage.k8s.io/v1", "StorageClass", "fast", storage).await?;
        let ingress = json!({"spec": {"controller": "edge.example/proxy"}});
        member.add("default", "networking.k8s.io/v1", "IngressClass", "edge", ingress).await?;
        member.add("default", "node.k8s.io/v1", "RuntimeClass", "sandbox", json!({"handler": "runsc"})).await?;
        stand_in(member, "gateway.networking.k8s.io", "HTTPRoute", "Namespaced").await?;
        stand_in(member, "route.openshift.io", "Route", "Namespaced").await?;
        stand_in(member, "config.openshift.io", "ClusterVersion", "Cluster").await?;
        let hosts = json!({"spec": {"hostnames": ["shop.example"]}});
        member.add("default", "gateway.networking.k8s.io/v1", "HTTPRoute", "shop", hosts).await?;
        member.cluster.create_namespace("openshift-authentication").await?;
        let host = json!({"spec": {"host": "oauth.example"}});
        member.add("openshift-authentication", "route.openshift.io/v1", "Route", "oauth-openshift", host).await?;
        let status = json!({"status": {"history": [{"state": "Completed", "version": "4.19.7"}]}});
        member.add("default", "config.openshift.io/v1", "ClusterVersion", "version", status).await?;

        let expected = json!({
            "/storageClasses": [{"name": "fast", "provisioner": "disk.example", "default": true}],
            "/ingressClasses": [{"name": "edge", "controller": "edge.example/proxy", "default": false}],
            "/runtimeClasses": [{"name": "sandbox", "handler": "runsc"}],
            "/routeHosts": ["oauth.example", "shop.example"],
            "/openshiftOAuthRoute": "oauth.example",
            "/openshiftVersion": {"Major": "4", "Minor": "19", "Patch": "7"},
            "/distribution": "openshift4",
            "/staleFacts": null,
        });
        member.until(expected).await?;
        eventually("the new API among the facts", async || {
            let apis = member.facts().await?["apis"].to_string();
            ensure!(apis.contains(r#""v1""#) && apis.contains(r#""route.openshift.io/v1""#), "they are {apis}");
            Ok(())
        })
        .await?;
        member.cluster.kubectl(&["delete", "crds", "--selector", LABEL]).await?;
        member.until(plain).await.map(drop)
    })
}

#[test]
fn a_new_node_shows_in_the_count_the_pools_and_the_topology() -> Result<()> {
    as_owner(async |member| {
        let count = member.cluster.kubectl(&["get", "nodes", "--output=name"]).await?.lines().count();
        let mut node = SimulatedNode::new("added", "4", "8Gi");
        let labels = [
            (LABEL, "true"),
            ("eks.amazonaws.com/nodegroup", "batch"),
            ("node.kubernetes.io/instance-type", "m7g.xlarge"),
            ("topology.kubernetes.io/region", "eu-north-1"),
            ("topology.kubernetes.io/zone", "eu-north-1a"),
        ];
        node.labels.extend(labels.map(|(key, value)| (key.to_owned(), value.to_owned())));
        member.cluster.add_node(&node).await?;
        let provider = r#"--patch={"spec": {"providerID": "aws:///eu-north-1a/i-1"}}"#;
        member.cluster.kubectl(&["patch", "node", "added", provider]).await?;

        let expected = json!({
            "/nodeCount": count + 1, "/nodes/0/name": "added", "/provider": "aws",
            "/regions": ["eu-north-1"], "/zones": ["eu-north-1a"],
            "/nodePools/0/name": "batch", "/nodePools/0/ready": 1, "/nodePools/0/instanceTypes": ["m7g.xlarge"],
        });
        member.until(expected).await?;
        member.cluster.kubectl(&["delete", "node", "added"]).await?;
        member.until(json!({"/nodeCount": count, "/zones": [], "/provider": "unknown"})).await.map(drop)
    })
}

#[test]
fn a_failing_collector_keeps_its_value_and_holds_up_no_other() -> Result<()> {
    as_owner(async |member| {
        member.add("default", "node.k8s.io/v1", "RuntimeClass", "kept", json!({"handler": "runc"})).await?;
        member.until(json!({"/runtimeClasses/0/name": "kept"})).await?;
        let role = format!("clusterrole/{}-{}", charts::AGENT, charts::NAMESPACE);
        let rules = member.cluster.kubectl(&["get", &role, "--output=jsonpath={.rules}"]).await?;
        let set_rules = async |rules: &str| {
            let patch = json!({"rules": serde_json::from_str::<Value>(rules)?});
            member.cluster.kubectl(&["patch", &role, "--patch", &patch.to_string()]).await
        };

        set_rules(&rules.replace("runtimeclasses", "nothings")).await?;
        let outcome = async {
            let stale = member.stale("runtimeClasses", "forbidden").await?["staleFacts"].take();
            let patches = member.patches().len();
            member.agent.process.restart_with(|launch| launch).await?;
            for name in ["first", "second"] {
                member.add("default", "storage.k8s.io/v1", "StorageClass", name, json!({"provisioner": "a.b"})).await?;
                let last = format!("/storageClasses/{}/name", usize::from(name == "second"));
                member.until(json!({last: name, "/runtimeClasses/0/name": "kept", "/staleFacts": stale})).await?;
            }
            for unchanged in ["staleFacts", "kubernetesVersion", "openNamespaces"] {
                ensure!(!member.sent_since(patches, unchanged), "{unchanged} was sent again");
            }
            Ok(())
        }
        .await;
        set_rules(&rules).await?;
        outcome
    })
}

#[test]
fn a_fact_that_the_hub_has_no_room_for_holds_up_no_other() -> Result<()> {
    as_owner(async |member| {
        let used = member.facts().await?.to_string().len();
        member.patch(json!({"filler": "x".repeat(transship_api::limits::FACTS_BYTES - used - 10_000)})).await?;
        let outcome = async {
            member.config_map("additional-facts", json!({"large": "x".repeat(30_000), "small": "1"})).await?;
            member.stale("large", "refused").await?;
            member.until(json!({"/small": 1, "/large": null})).await
        }
        .await;
        member.patch(json!({"filler": null})).await.and(outcome.map(drop))
    })
}
