//! One CRD. Its schemas stay text and are dropped at once, since a tree of one would take several MiB.

use kube::Client;
use serde::Deserialize;
use serde_json::value::RawValue;
use transship_api::wire::{CustomKind, schema_digest};
use transship_runtime::call;

use crate::facts::collectors::api::stable;

/// What a version without a schema takes.
const ANYTHING: &str = r#"{"type":"object","x-kubernetes-preserve-unknown-fields":true}"#;

/// Empty unless the CRD is namespaced, established and not being deleted.
pub struct Definition {
    pub kinds: Vec<CustomKind>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Crd<'a> {
    #[serde(borrow)]
    spec: Spec<'a>,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    group: String,
    scope: String,
    names: Names,
    #[serde(borrow)]
    versions: Vec<Version<'a>>,
}

#[derive(Default, Deserialize)]
struct Names {
    kind: String,
}

#[derive(Deserialize)]
struct Version<'a> {
    name: String,
    served: bool,
    #[serde(borrow)]
    schema: Option<Validation<'a>>,
}

#[derive(Deserialize)]
struct Validation<'a> {
    #[serde(borrow, rename = "openAPIV3Schema")]
    json: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Status {
    conditions: Option<Vec<Condition>>,
}

#[derive(Deserialize)]
struct Condition {
    #[serde(rename = "type")]
    type_: String,
    status: String,
}

impl<'a> Version<'a> {
    fn schema(&self) -> &'a str {
        self.schema.as_ref().and_then(|schema| schema.json).map_or(ANYTHING, RawValue::get)
    }
}

/// The CRD's JSON, which is empty if it is gone.
pub async fn fetch(client: &Client, name: &str) -> Result<String, String> {
    let request = http::Request::get(format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"));
    match call(client.request_text(request.body(Vec::new()).map_err(|error| error.to_string())?)).await {
        Err(error) if error.is_not_found() => Ok(String::new()),
        read => read.map_err(stable),
    }
}

impl Definition {
    pub fn parse(json: &str) -> Self {
        let Crd { spec, status } = serde_json::from_str(json).unwrap_or_default();
        let is = |what: &str| status.conditions.iter().flatten().any(|it| it.type_ == what && it.status == "True");
        let usable = spec.scope == "Namespaced" && is("Established") && !is("Terminating");
        let kind = |version: &Version| CustomKind {
            api_version: format!("{}/{}", spec.group, version.name),
            kind: spec.names.kind.clone(),
            schema: schema_digest(version.schema().as_bytes()),
            managed: false,
        };
        Self { kinds: spec.versions.iter().filter(|version| usable && version.served).map(kind).collect() }
    }
}

/// The schema in a CRD's JSON that has this digest.
pub fn schema_in<'a>(json: &'a str, digest: &str) -> Option<&'a str> {
    let crd: Crd = serde_json::from_str(json).ok()?;
    crd.spec.versions.iter().map(Version::schema).find(|schema| schema_digest(schema.as_bytes()) == digest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn crd(scope: &str, conditions: &[&str]) -> String {
        let version = |name: &str, served| json!({"name": name, "served": served, "schema": {"openAPIV3Schema": {"title": name}}});
        let versions = [version("v1", false), version("v2", true)];
        let spec = json!({"group": "example.com", "scope": scope, "names": {"kind": "Widget"}, "versions": versions});
        let conditions: Vec<_> = conditions.iter().map(|name| json!({"type": name, "status": "True"})).collect();
        json!({"spec": spec, "status": {"conditions": conditions}}).to_string()
    }

    #[test]
    fn only_served_versions_of_a_usable_namespaced_kind_count() {
        let usable = crd("Namespaced", &["Established"]);
        let [kind] = Definition::parse(&usable).kinds.try_into().unwrap();
        assert_eq!(
            (&*kind.api_version, schema_in(&usable, &kind.schema)),
            ("example.com/v2", Some(r#"{"title":"v2"}"#))
        );
        let going = crd("Namespaced", &["Established", "Terminating"]);
        for other in [crd("Cluster", &["Established"]), crd("Namespaced", &[]), going, String::new()] {
            assert_eq!(Definition::parse(&other).kinds, [], "{other}");
        }
    }
}
