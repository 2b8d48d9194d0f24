//! What the charts offer for production, as GitOps tools render it: with `helm template`.
//!
//! The API server judges Kubernetes' own kinds. No controller or CRD of the add-ons is in the fleet, so of their
//! kinds the tests check that each points at what the chart makes.

use anyhow::Result;
use serde_json::{Value, json};
use transship_tests::{
    charts::{AGENT, HUB, documents, render},
    process::output,
    rig::shared_fleet,
};

use super::{URL, least_values};

const NAMESPACE: &str = "default";
const ADD_ONS: [&str; 3] = ["cert-manager.io/", "gateway.networking.k8s.io/", "monitoring.coreos.com/"];

fn everything(chart: &str) -> Value {
    let mut values = json!({
        "log": {"format": "json", "level": "debug"}, "crds": {"install": false},
        "proxy": {"url": "http://user:secret@proxy.example:3128", "noProxy": [".internal"]},
        "networkPolicy": {"enabled": true, "egress": [{"ports": [{"port": 443}]}]},
        "metrics": {"serviceMonitor": true, "prometheusRule": true, "labels": {"release": "prometheus"}},
    });
    if chart == AGENT {
        (values["hub"], values["allNamespaces"]) = (json!({"url": URL}), json!(true));
        return values;
    }
    (values["metrics"]["enabled"], values["metrics"]["dashboard"]) = (json!(true), json!(true));
    values["publicUrl"] = json!(URL);
    values["tls"] = json!({"plainHttp": true, "certManager": {"enabled": true}});
    values["agentService"] = json!({"enabled": true});
    values["ingress"] = json!({"enabled": true, "className": "edge", "agentsOnly": true});
    values["httpRoute"] = json!({"enabled": true, "parentRefs": [{"name": "edge"}]});
    values["oidc"] =
        json!({"issuer": "https://id.example", "clientId": "console", "clientSecretName": "s", "caSecretName": "c"});
    values
}

fn find<'a>(objects: &'a [Value], kind: &str, name: &Value) -> &'a Value {
    let found = objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == *name);
    assert!(found.is_some(), "there is no {kind} {name}");
    found.unwrap_or(&Value::Null)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[test]
fn every_option_renders_the_same_twice_and_passes_a_dry_run() -> Result<()> {
    shared_fleet(async |fleet| {
        for (chart, values) in [HUB, AGENT].into_iter().flat_map(|it| [(it, everything(it)), (it, least_values(it))]) {
            let mut objects = render(chart, NAMESPACE, &values).await?;
            assert!(objects == render(chart, NAMESPACE, &values).await?, "{values} renders differently each time");

            let pod = &find(&objects, "Deployment", &json!(chart))["spec"]["template"]["spec"];
            assert!(!pod.to_string().contains("user:secret"));
            let mut program = std::process::Command::new(chart);
            let flags = list(&pod["containers"][0]["args"]).filter_map(Value::as_str);
            program.args(flags.map(|flag| flag.replace("$(POD_IP)", "127.0.0.1"))).arg("--help");
            output(program, "").await?;

            objects.retain(|it| !ADD_ONS.iter().any(|group| it["apiVersion"].to_string().contains(group)));
            objects.retain(|it| it["kind"] != "CustomResourceDefinition");
            let stream: String = objects.iter().map(|object| format!("{object}\n")).collect();
            let dry_run =
                ["apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "-f-"];
            fleet.hub().tool("kubectl", &dry_run, &stream).await?;
        }
        Ok(())
    })
}

#[test]
fn routes_and_certificates_name_what_the_chart_makes() -> Result<()> {
    shared_fleet(async |_| {
        let (objects, own) = (render(HUB, NAMESPACE, &everything(HUB)).await?, json!(HUB));
        let port = |service: &Value| find(&objects, "Service", service)["spec"]["ports"][0].clone();
        let ingress = &find(&objects, "Ingress", &own)["spec"];
        let backend = &ingress["rules"][0]["http"]["paths"][0]["backend"]["service"];
        assert_eq!([&port(&backend["name"])["name"], &backend["port"]["name"]], ["agents"; 2]);
        let route = &find(&objects, "HTTPRoute", &own)["spec"];
        let backend = &route["rules"][0]["backendRefs"][0];
        assert_eq!(port(&backend["name"])["port"], backend["port"]);
        assert_eq!([&ingress["rules"][0]["host"], &route["hostnames"][0]], ["hub.example"; 2]);

        let leaf = &find(&objects, "Certificate", &own)["spec"];
        assert_eq!(leaf["secretName"], ingress["tls"][0]["secretName"]);
        assert!(list(&leaf["dnsNames"]).any(|name| name == "hub.example"));
        let issuer = &find(&objects, "Issuer", &leaf["issuerRef"]["name"])["spec"];
        let ca = &find(&objects, "Certificate", &json!("transship-hub-ca"))["spec"];
        assert_eq!(issuer["ca"]["secretName"], ca["secretName"]);
        assert!(find(&objects, "Issuer", &ca["issuerRef"]["name"])["spec"]["selfSigned"].is_object());

        // A public issuer signs no internal name, so the API server cannot call the webhook by one.
        let public =
            json!({"publicUrl": URL, "tls": {"certManager": {"enabled": true, "issuerRef": {"name": "acme"}}}});
        let objects = render(HUB, NAMESPACE, &public).await?;
        assert_eq!(find(&objects, "Certificate", &own)["spec"]["dnsNames"], json!(["hub.example"]));
        assert!(objects.iter().all(|it| it["kind"] != "ValidatingWebhookConfiguration"));
        Ok(())
    })
}

#[test]
fn prometheus_reaches_each_program_and_gets_each_rule_once() -> Result<()> {
    shared_fleet(async |_| {
        let mut groups = Vec::new();
        for chart in [HUB, AGENT] {
            let (objects, own) = (render(chart, NAMESPACE, &everything(chart)).await?, json!(chart));
            let monitor = &find(&objects, "ServiceMonitor", &own)["spec"];
            let wanted = monitor["selector"]["matchLabels"].as_object().expect("it selects by labels");
            let selected = |it: &&Value| wanted.iter().all(|(key, value)| it["metadata"]["labels"][key] == *value);
            let services: Vec<_> = objects.iter().filter(|it| it["kind"] == "Service").filter(selected).collect();
            let [service] = services[..] else { panic!("{chart}: it selects {services:?}") };
            let port = &service["spec"]["ports"][0];
            assert_eq!(port["name"], monitor["endpoints"][0]["port"]);
            let container = &find(&objects, "Deployment", &own)["spec"]["template"]["spec"]["containers"][0];
            assert!(list(&container["ports"]).any(|it| it["name"] == port["targetPort"]));
            let admitted = list(&find(&objects, "NetworkPolicy", &own)["spec"]["ingress"]);
            assert!(admitted.flat_map(|rule| list(&rule["ports"])).any(|it| it["port"] == port["targetPort"]));
            groups.extend(list(&find(&objects, "PrometheusRule", &own)["spec"]["groups"]).cloned());
        }
        let file = documents(include_str!("../../../charts/transship-hub/files/alerts.yaml"))?;
        assert_eq!(json!(groups), file[0]["groups"]);
        Ok(())
    })
}
