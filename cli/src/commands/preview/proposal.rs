//! The PlacementPolicies and Clusters among some manifests.

use anyhow::{Context, Result, anyhow, bail, ensure};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{JSONSchemaProps, JSONSchemaPropsOrArray};
use kube::CustomResourceExt;
use serde_json::{Value, from_value, json};
use transship_api::{
    ClassName, ClusterName, Labels, listed,
    resources::{GROUP, PlacementPolicy, PlacementPolicySpec, definitions},
};
use transship_expression::{CLUSTER_VARIABLES, Expression};

use transship_manifests::Manifest;

#[derive(Debug, PartialEq)]
pub enum Proposal {
    Policy(ClassName, PlacementPolicySpec),
    Cluster(ClusterName, Labels),
}

impl Proposal {
    /// `None` for an object of another kind.
    pub fn of(manifest: &Manifest) -> Result<Option<Self>> {
        let (object, name) = (without_nulls(manifest.json.clone()), manifest.name());
        let proposal = match (manifest.group(), manifest.kind()) {
            (GROUP, "PlacementPolicy") => policy(name, object.get("spec").unwrap_or(&json!({}))),
            (GROUP, "Cluster") => cluster(name, &object["metadata"]["labels"]),
            (GROUP, kind) if definitions().iter().all(|known| known.spec.names.kind != kind) => {
                Err(anyhow!("{GROUP} has no kind {kind}; write PlacementPolicy or Cluster"))
            }
            _ => return Ok(None),
        };
        proposal.map(Some).with_context(|| manifest.to_string())
    }
}

fn policy(name: &str, spec: &Value) -> Result<Proposal> {
    let versions = PlacementPolicy::crd().spec.versions;
    let schema = versions.into_iter().find_map(|it| it.schema?.open_api_v3_schema?.properties?.remove("spec"));
    check_fields(spec, &schema.unwrap_or_default(), "spec")?;
    let spec: PlacementPolicySpec = from_value(spec.clone())?;
    ensure!(!spec.restricted || spec.allowed.is_some(), "a restricted policy must say which clusters are allowed");
    if let Some(requires) = &spec.requires {
        Expression::compile(&requires.expression, CLUSTER_VARIABLES).context("spec.requires.expression")?;
    }
    Ok(Proposal::Policy(name.parse()?, spec))
}

fn cluster(name: &str, labels: &Value) -> Result<Proposal> {
    let labels: Option<Labels> = from_value(labels.clone())?;
    Ok(Proposal::Cluster(name.parse()?, labels.unwrap_or_default()))
}

/// A misspelt `matchLabels` would otherwise read as "every cluster", and the preview would say that all is well.
fn check_fields(value: &Value, schema: &JSONSchemaProps, path: &str) -> Result<()> {
    match (value, &schema.properties, &schema.items) {
        (Value::Object(fields), Some(known), _) => fields.iter().try_for_each(|(name, field)| match known.get(name) {
            Some(schema) => check_fields(field, schema, &format!("{path}.{name}")),
            None => bail!("{path} has no field {name}; it has {}", listed(known.keys())),
        }),
        (Value::Array(items), _, Some(JSONSchemaPropsOrArray::Schema(schema))) => {
            items.iter().try_for_each(|item| check_fields(item, schema, path))
        }
        _ => Ok(()),
    }
}

/// Kubernetes reads a key with no value as absent.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, without_nulls(it))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use transship_api::Selector;

    use super::*;

    const HEAD: &str = "apiVersion: transship.dev/v1alpha1\nkind: PlacementPolicy\nmetadata: {name: eu}\n";

    fn read(text: &str) -> Result<Vec<Proposal>> {
        transship_manifests::parse("file", text)?.iter().filter_map(|it| Proposal::of(it).transpose()).collect()
    }

    #[test]
    fn every_way_to_save_a_policy_reads_the_same() {
        let plain = format!(
            "{HEAD}spec:\n  allowed: {{matchLabels: {{area: eu}}}}\n  preferred: {{matchLabels: {{area: eu}}}}\n"
        );
        let as_json: Value = serde_saphyr::from_str(&plain).unwrap();
        let forms = [
            plain.replace('\n', "\r\n"),
            format!("---\n# nothing\n---\n{plain}  aliases:\n---\n"),
            format!("{HEAD}spec:\n  allowed: &eu {{matchLabels: {{area: eu}}}}\n  preferred: {{<<: *eu}}\n"),
            format!("apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {{name: a}}\n---\n{plain}"),
            format!("{:#}", json!({"apiVersion": "v1", "kind": "List", "items": [as_json]})),
            plain,
        ];
        let eu = Some(Selector::label("area", "eu"));
        let spec = PlacementPolicySpec { allowed: eu.clone(), preferred: eu, ..Default::default() };
        for form in forms {
            assert_eq!(read(&form).unwrap(), [Proposal::Policy("eu".parse().unwrap(), spec.clone())], "{form}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        let table = [
            (format!("{HEAD}spec: {{allowed: {{matchLabel: {{a: b}}}}}}"), "spec.allowed has no field matchLabel"),
            (format!("{HEAD}spec: {{restricted: true}}"), "which clusters are allowed"),
            (format!("{HEAD}spec: {{stopAfter: soon}}"), "soon"),
            (HEAD.replace("eu", "EU"), "lower-case"),
            (HEAD.replace("Policy", "policy"), "no kind Placementpolicy"),
            ("just words".to_owned(), "no kind"),
            ("a: [".to_owned(), "not YAML"),
        ];
        for (text, cause) in table {
            let error = format!("{:#}", read(&text).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
