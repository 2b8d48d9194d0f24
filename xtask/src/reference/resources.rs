//! Every field of every CRD.

use super::{code, prose, table};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;

const INTRODUCTION: &str = "[Resources](../resources.md) explains them, and `kubectl explain` gives their limits. \
    `[]` is each item of a list, and `*` each value of a map.";

/// The hub's working state. It changes without notice, so its parts are not listed.
const INTERNAL: [&str; 2] = ["status.ledger", "status.journal"];

const DURATION: &str = "^([0-9]{1,12}(d|h|m|s|ms))+$";

pub fn page(crds: &str) -> Result<String> {
    let crds: Vec<Value> = serde_saphyr::from_str_multiple(crds).context("the CRDs are not YAML")?;
    let by_kind = crds.iter().filter_map(|crd| Some((crd["spec"]["names"]["kind"].as_str()?, &crd["spec"])));
    let sections: String = by_kind.collect::<BTreeMap<_, _>>().into_iter().map(section).collect();
    Ok(super::page("Fields of the resources", INTRODUCTION, &sections))
}

fn section((kind, crd): (&str, &Value)) -> String {
    let version = &crd["versions"][0];
    let schema = &version["schema"]["openAPIV3Schema"];
    let scope = if crd["scope"] == "Cluster" { "cluster-scoped" } else { "namespaced" };
    let about = prose(text(&schema["description"]).trim_end_matches('.'));
    let mut section =
        format!("\n## {kind}\n\n{about}. `{}/{}`, {scope}.\n", text(&crd["group"]), text(&version["name"]));
    for part in ["spec", "status"] {
        let mut rows = Vec::new();
        add_fields(part, &schema["properties"][part], &mut rows);
        section += &table(["Field", "Type", "Meaning"], &rows);
    }
    section
}

fn add_fields(path: &str, schema: &Value, rows: &mut Vec<[String; 3]>) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        let required = schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let rule = match &field["default"] {
            _ if required => ", required".to_owned(),
            Value::Null | Value::Array(_) | Value::Object(_) => String::new(),
            default => format!(", default `{default}`"),
        };
        let meaning = field["description"].as_str().unwrap_or(text(&field["items"]["description"]));
        rows.push([code(&path), format!("{}{rule}", type_of(field)), meaning.to_owned()]);
        if !INTERNAL.contains(&path.as_str()) {
            add_fields(&path, field, rows);
        }
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if schema[key].is_object() {
            add_fields(&format!("{path}{step}"), &schema[key], rows);
        }
    }
}

fn type_of(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        return values.iter().filter_map(Value::as_str).map(code).collect::<Vec<_>>().join(" or ");
    }
    match text(&schema["type"]) {
        "array" => format!("list of {}", type_of(&schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("map of {}", type_of(&schema["additionalProperties"]))
        }
        "string" if schema["pattern"] == DURATION => "duration".into(),
        "string" if schema["format"] == "date-time" => "time".into(),
        "string" if schema["format"] == "byte" => "base64".into(),
        "" if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        "" => "any".into(),
        plain => plain.into(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
