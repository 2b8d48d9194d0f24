//! One level of a schema, as the rows of a table.

use anyhow::{Context, Result};
use serde_json::Value;
use transship_api::{listed, shorten};

use crate::output::or_blank;

/// What holds a field's own fields. For a list, that is its items.
fn holder(schema: &Value) -> &Value {
    schema.get("items").map_or(schema, holder)
}

fn type_name(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(choices), _) => shorten(&listed(choices), 40),
        (None, Some("array")) => format!("list of {}", type_name(&schema["items"])),
        (None, Some(name)) => name.to_owned(),
        (None, None) if schema["x-kubernetes-int-or-string"] == true => "integer or string".to_owned(),
        (None, None) => schema["format"].as_str().unwrap_or("any").to_owned(),
    }
}

fn row(path: String, schema: &Value, required: bool) -> [String; 5] {
    let default = or_blank(schema.get("default").map(|default| shorten(&default.to_string(), 20)));
    let description = shorten(schema["description"].as_str().unwrap_or_default(), 100);
    [path, type_name(schema), or_blank(required.then_some("yes")), default, description]
}

/// The fields of the one at `path`, or that one itself if it has none.
pub fn rows(root: &Value, path: Option<&str>) -> Result<Vec<[String; 5]>> {
    let path = path.or(root["properties"].get("spec").map(|_| "spec")).unwrap_or_default();
    let (mut schema, mut is_required) = (root, false);
    let requires =
        |schema: &Value, name: &str| holder(schema)["required"].as_array().into_iter().flatten().any(|it| it == name);
    for name in path.split('.').filter(|name| !name.is_empty()) {
        is_required = requires(schema, name);
        schema =
            holder(schema)["properties"].get(name).with_context(|| format!("the schema shows no {name} in {path}"))?;
    }
    let Some(fields) = holder(schema)["properties"].as_object() else {
        return Ok(vec![row(path.to_owned(), schema, is_required)]);
    };
    let below = |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
    Ok(fields.iter().map(|(name, field)| row(below(name), field, requires(schema, name))).collect())
}
