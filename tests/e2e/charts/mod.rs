//! What the charts render, refuse and keep.

mod options;

use anyhow::Result;
use serde_json::{Value, json};
use std::process::Command;
use transship_tests::{
    charts::{self, AGENT, HUB, render},
    process::output,
    rig::{TestNamespace, shared, shared_fleet},
};

const URL: &str = "https://hub.example";

/// The fewest values with which `helm template` renders a chart.
pub fn least_values(chart: &str) -> Value {
    match chart {
        HUB => json!({"tls": {"certManager": {"enabled": true}}}),
        _ => json!({"hub": {"url": URL}, "allNamespaces": true}),
    }
}

#[test]
fn the_agent_chart_installs_what_the_agent_prints() -> Result<()> {
    shared_fleet(async |_| {
        for (flag, values) in [
            ("--namespaces=bank,shop", json!({"hub": {"url": URL}, "namespaces": ["shop", "bank"]})),
            ("--all-namespaces", json!({"hub": {"url": URL}, "allNamespaces": true})),
        ] {
            let mut agent = Command::new(AGENT);
            agent.args(["manifests", "--namespace=elsewhere", flag]);
            let printed = charts::documents(&output(agent, "").await?)?;
            let rendered = render(AGENT, "elsewhere", &values).await?;
            assert_eq!(printed.len(), 3);
            for object in printed {
                let twin = rendered.iter().find(|each| each["kind"] == object["kind"]).expect("the chart lacks a kind");
                assert_eq!(twin["metadata"]["name"], object["metadata"]["name"]);
                assert_eq!(with_floats(&twin["spec"]), with_floats(&object["spec"]));
            }
        }
        Ok(())
    })
}

/// Helm prints `0.0` as `0`.
fn with_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(with_floats).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, with_floats(field))).collect(),
        other => other.clone(),
    }
}

#[test]
fn wrong_values_are_refused_by_name() -> Result<()> {
    shared_fleet(async |_| {
        let hub = json!({"url": URL});
        for (chart, values, named) in [
            (HUB, json!({"replica": 3}), "replica"),
            (HUB, json!({"silentAfter": "soon"}), "silentAfter"),
            (HUB, json!({}), "tls.certManager"),
            (HUB, json!({"tls": {"existingSecret": "s", "certManager": {"enabled": true}}}), "not both"),
            (HUB, json!({"tls": {"plainHttp": true}, "ingress": {"enabled": true}}), "publicUrl"),
            (HUB, json!({"tls": {"existingSecret": "s"}, "publicUrl": URL, "ingress": {"enabled": true}}), "plainHttp"),
            (HUB, json!({"tls": {"plainHttp": true}, "publicUrl": URL, "httpRoute": {"enabled": true}}), "parentRefs"),
            (HUB, json!({"tls": {"plainHttp": true}, "metrics": {"serviceMonitor": true}}), "metrics.enabled"),
            (HUB, json!({"tls": {"plainHttp": true}, "metrics": {"prometheusRule": true}}), "metrics.enabled"),
            (
                HUB,
                json!({"tls": {"plainHttp": true}, "publicUrl": format!("{URL}/hub"), "ingress": {"enabled": true}}),
                "path",
            ),
            (HUB, json!({"tls": {"plainHttp": true}, "oidc": {"issuer": URL}}), "oidc.clientId"),
            (AGENT, json!({"allNamespaces": true}), "hub.url"),
            (AGENT, json!({"hub": {"url": "http://hub.example"}, "allNamespaces": true}), "plainHttp"),
            (AGENT, json!({"hub": {"url": URL, "ca": "text"}, "allNamespaces": true}), "PEM"),
            (AGENT, json!({"hub": hub}), "allNamespaces"),
            (AGENT, json!({"hub": hub, "namespaces": ["a"], "allNamespaces": true}), "allNamespaces"),
            (AGENT, json!({"hub": hub, "namespaces": ["kube-system"]}), "kube-system"),
            (AGENT, json!({"hub": hub, "namespaces": ["a b"]}), "namespaces"),
            (AGENT, json!({"hub": hub, "joinToken": "t", "existingSecret": {"name": "s"}}), "existingSecret"),
        ] {
            let error = render(chart, "anywhere", &values).await.expect_err(&format!("{values} was accepted"));
            assert!(error.to_string().contains(named), "{values}: {error}");
        }
        Ok(())
    })
}

#[test]
fn the_hub_may_read_no_secret_and_a_classifier_may_only_classify() -> Result<()> {
    shared(async |rig| {
        let (hub, namespace) = (rig.fleet().hub(), rig.namespace("rights").await?);
        hub.create_namespace(&namespace).await?;
        for (user, role) in [("classifier", "transship-classifier"), ("editor", "edit"), ("owner", "admin")] {
            hub.kubectl(&["create", "rolebinding", user, "--clusterrole", role, "--user", user, "-n", &namespace])
                .await?;
        }
        let account = format!("system:serviceaccount:{}:{HUB}", charts::NAMESPACE);
        for (user, place, action, allowed) in [
            (account.as_str(), charts::NAMESPACE, "create configmaps", true),
            (&account, charts::NAMESPACE, "get secrets", false),
            (&account, charts::NAMESPACE, "patch clusters.transship.dev", false),
            ("classifier", &namespace, "update classifications.transship.dev", true),
            ("classifier", &namespace, "update applications.transship.dev", false),
            ("editor", &namespace, "create migrations.transship.dev", true),
            ("editor", &namespace, "create classifications.transship.dev", false),
            ("owner", &namespace, "create classifications.transship.dev", true),
            ("owner", &namespace, "update applications.transship.dev --subresource=status", false),
        ] {
            let question: Vec<_> =
                ["auth", "can-i", "--as", user, "-n", place].into_iter().chain(action.split(' ')).collect();
            assert_eq!(hub.kubectl(&question).await.is_ok(), allowed, "{user}: {action}");
        }
        Ok(())
    })
}

#[test]
fn the_hubs_ca_survives_upgrades_and_its_crds_survive_an_uninstall() -> Result<()> {
    shared_fleet(async |fleet| {
        // A member, so that this release meets none of the rig's objects.
        let (cluster, namespace) = (fleet.cluster("staging")?, TestNamespace::create(fleet, "release").await?);
        let install = async |url: &str| {
            charts::install(cluster, HUB, &namespace, &json!({"replicas": 0, "publicUrl": url}), false).await?;
            let secret =
                cluster.kubectl(&["get", "secret", "transship-hub-tls", "-n", &namespace, "-o", "json"]).await?;
            anyhow::Ok(serde_json::from_str::<Value>(&secret)?["data"].take())
        };
        let (first, same, renamed) =
            (install(URL).await?, install(URL).await?, install("https://other.example").await?);
        assert_eq!(first, same);
        assert_eq!(first["ca.crt"], renamed["ca.crt"]);
        assert_ne!(first["tls.crt"], renamed["tls.crt"]);

        cluster.helm(&["uninstall", HUB, "--namespace", &namespace]).await?;
        cluster.kubectl(&["get", "secret", "transship-hub-ca", "--namespace", &namespace]).await?;
        // Deleting them fails unless every one is still there.
        let definitions = transship_api::resources::definitions().into_iter().filter_map(|crd| crd.metadata.name);
        let definitions: Vec<_> = definitions.collect();
        let delete: Vec<_> = ["delete", "crd"].into_iter().chain(definitions.iter().map(String::as_str)).collect();
        cluster.kubectl(&delete).await.map(drop)
    })
}

#[test]
fn two_agents_share_a_cluster() -> Result<()> {
    shared_fleet(async |fleet| {
        // The hub's cluster, which has no agent of the rig and runs no pod.
        let cluster = fleet.hub();
        cluster.create_namespace("opened").await?;
        let values = json!({"hub": {"url": URL}, "joinToken": "token", "namespaces": ["opened"]});
        for namespace in ["first-agent", "second-agent"] {
            charts::install(cluster, AGENT, namespace, &values, false).await?;
        }
        let may_read = async |agent: &str, namespace: &str| {
            let account = format!("system:serviceaccount:{agent}:{AGENT}");
            cluster.kubectl(&["auth", "can-i", "list", "secrets", "--as", &account, "-n", namespace]).await.is_ok()
        };
        cluster.helm(&["uninstall", AGENT, "--namespace", "first-agent"]).await?;
        assert!(may_read("second-agent", "opened").await);
        assert!(!may_read("second-agent", "default").await && !may_read("first-agent", "opened").await);
        cluster.kubectl(&["get", "holdings.agent.transship.dev", "--all-namespaces"]).await?;
        cluster.helm(&["uninstall", AGENT, "--namespace", "second-agent"]).await.map(drop)
    })
}
