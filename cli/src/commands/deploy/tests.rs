use anyhow::Result;
use serde_json::{Value, json};
use transship_api::{AppKey, listed};
use transship_snapshot::Object;

use super::bundle::Bundle;
use transship_manifests::parse;

const WEB: &str = include_str!("example.yaml");

fn bundle(text: &str) -> Result<Bundle> {
    Bundle::new(parse("f", text)?)
}

fn with(version: &str, kind: &str, rest: &str) -> String {
    format!("{WEB}---\napiVersion: {version}\nkind: {kind}\n{rest}\n")
}

fn sealed(text: &str) -> Result<Vec<Object>> {
    let (bundle, key): (_, AppKey) = (bundle(text)?, "shop/web".parse()?);
    bundle.check_place(&key, &key.namespace)?;
    bundle.contents(&key.name)
}

#[test]
fn the_files_name_the_application() {
    let table = [
        (WEB.to_owned(), None, "usual/web"),
        (WEB.to_owned(), Some("given"), "given/web"),
        (with("batch/v1", "Job", "metadata: {name: once, namespace: shop}"), None, "shop/shop"),
        (with("transship.dev/v1alpha1", "Application", "metadata: {name: front}"), None, "usual/front"),
    ];
    for (text, given, key) in table {
        let given = given.map(|given| given.parse().unwrap());
        assert_eq!(bundle(&text).unwrap().key(given.as_ref(), "usual").unwrap().to_string(), key);
    }
}

#[test]
fn objects_are_sealed_as_kubectl_would_leave_them_and_none_is_left_adrift() {
    let objects = sealed(&with("v1", "ConfigMap", "metadata: {name: notes, namespace: shop}")).unwrap();

    let owned = objects.iter().filter(|object| object.annotation("transship.dev/application") == Some("web"));
    assert_eq!(listed(owned.map(Object::id)), "ConfigMap/notes");
    assert!(objects.iter().all(|object| object.at("/metadata/namespace").is_null()));
    let secret = objects.iter().find(|object| object.id().to_string() == "Secret/web").unwrap();
    let record = secret.annotation("kubectl.kubernetes.io/last-applied-configuration").unwrap();
    let data = json!({"password": "ZXhhbXBsZS1wYXNzd29yZA=="});
    assert_eq!([secret.at("/data"), &serde_json::from_str::<Value>(record).unwrap()["data"]], [&data; 2]);
}

#[test]
fn a_custom_resource_is_a_member_even_if_it_only_names_a_service() {
    let objects = sealed(&with("example.com/v1", "Proxy", "metadata: {name: edge}\nspec: {serviceName: web}")).unwrap();

    let proxy = objects.iter().find(|object| object.kind().is_custom()).unwrap();
    assert!(proxy.is_member_of(&"web".parse().unwrap(), &Default::default()));
    assert!(!proxy.is_member_of(&"other".parse().unwrap(), &Default::default()));
}

#[test]
fn a_fingerprint_covers_all_but_the_values_of_secrets() {
    let of = |text: &str| bundle(text).unwrap().fingerprint(&Value::Null);
    assert_eq!(of(WEB), of(&WEB.replace("example-password", "other").replace('\n', "\r\n")));
    assert_ne!(of(WEB), of(&WEB.replace("busybox:1", "busybox:2")));
}

#[test]
fn what_cannot_be_deployed_is_named_before_anything_is_sent() {
    let many = |count: usize, bytes: usize| {
        let map = |number| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("c{number}")}});
        let mut all: Vec<Value> = (0..count).map(map).collect();
        all.iter_mut().for_each(|map| map["data"] = json!({"a": "x".repeat(bytes)}));
        all.push(json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}}));
        json!(all).to_string()
    };
    let table = [
        (with("v1", "Service", "metadata: {name: db, namespace: other}"), "Service/db: it is in the namespace other"),
        (with("v1", "Service", "metadata: {name: web}"), "document 6, Service/web: it stands at f:"),
        (with("rbac.authorization.k8s.io/v1", "ClusterRole", "metadata: {name: a}"), "ClusterRole/a: it belongs to"),
        (with("v1", "Secret", "metadata: {name: a}\ndata: {key: hunter2!}"), "Secret/a: data: key is not base64"),
        (with("v1", "Secret", "metadata: {name: a}\nstringData: {pin: 0123}"), "the value of pin is not text"),
        (with("v1", "ConfigMap", "metadata: {name: a}\ndata: {debug: no}"), "the value of debug is not text"),
        (with("transship.dev/v1alpha1", "Application", "metadata: {name: other}"), "it is not for shop/web"),
        (
            with("transship.dev/v1alpha1", "Application", "metadata: {name: web}\nspec: {copies: few}"),
            "Application/web",
        ),
        (with("transship.dev/v1alpha1", "Cluster", "metadata: {name: a}"), "no part of an application"),
        (
            with("apps/v1", "Deployment", "metadata: {name: a, annotations: {transship.dev/application: other}}"),
            "Deployment/a: its annotation keeps it from shop/web",
        ),
        (
            with("example.com/v1", "Proxy", "metadata: {name: a, annotations: {transship.dev/exclude: 'true'}}"),
            "Proxy.example.com/a: its annotation keeps it from shop/web",
        ),
        ("# nothing\n".to_owned(), "no workload"),
        (many(2_000, 0), "2001 objects, above the limit"),
        (many(33, 1 << 20), "32 MiB, and ConfigMap/c"),
    ];
    for (text, cause) in table {
        let error = format!("{:#}", sealed(&text).unwrap_err());
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
