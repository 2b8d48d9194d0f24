//! Manifests of Transship's own kinds, and the schemas of CRDs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use transship_api::{listed, resources::definitions, shorten};
use transship_system::schema::{Schema, Violation};

use crate::Manifest;

/// The fields that hold the user's own JSON, in which a null means something.
const VERBATIM: [&str; 4] = ["manifest", "extras", "patch", "values"];

/// The schemas of a CRD's spec, by `apiVersion`. A kind that is not namespaced can be no component, and has none.
pub fn served(spec: &Value) -> Result<BTreeMap<String, Schema>> {
    let versions = spec["versions"].as_array().into_iter().flatten();
    let schema = |version: &Value| {
        let [group, name] = [&spec["group"], &version["name"]].map(|text| text.as_str().unwrap_or_default());
        let schema = serde_json::from_value(version["schema"]["openAPIV3Schema"].clone());
        Ok((format!("{group}/{name}"), schema.with_context(|| format!("the schema of {name} cannot be read"))?))
    };
    versions.filter(|version| version["served"] == true && spec["scope"] == "Namespaced").map(schema).collect()
}

/// Reads one of Transship's own resources as strictly as the hub's API server would.
pub fn typed<K: DeserializeOwned>(manifest: &Manifest) -> Result<K> {
    let own = definitions().into_iter().find(|crd| crd.spec.names.kind == manifest.kind()).unwrap_or_default();
    let mut spec = json!(own.spec);
    spec["scope"] = "Namespaced".into();
    let (schemas, mut json) = (served(&spec)?, manifest.json.clone());
    let schema = json["apiVersion"].as_str().and_then(|version| schemas.get(version));
    let schema = schema.with_context(|| format!("its apiVersion must be {}", listed(schemas.keys())))?;
    schema
        .check(&json)
        .map_err(|violation| anyhow!("{}{violation}", component_of(&json, &violation).unwrap_or_default()))?;
    drop_nulls(&mut json);
    Ok(serde_json::from_value(json)?)
}

/// The beginning of a message about a component or one of its links.
fn component_of(system: &Value, violation: &Violation) -> Option<String> {
    let (list, rest) = violation.path().strip_prefix("spec.")?.split_once('[')?;
    let item = &system["spec"][list][rest.split_once(']')?.0.parse::<usize>().ok()?];
    Some(format!("component {}: ", shorten(item["name"].as_str().or(item["from"].as_str())?, 63)))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            let own = fields.iter_mut().filter(|(name, _)| !VERBATIM.contains(&name.as_str()));
            own.for_each(|(_, field)| drop_nulls(field));
        }
        _ => {}
    }
}
