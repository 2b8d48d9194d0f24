//! Reads Kubernetes objects from text as `kubectl apply` would, and writes YAML that it reads back the same.
//!
//! Internal to Transship: these items change without notice. The crate does no I/O.

mod own;
mod scalar;
#[cfg(test)]
mod tests;
mod yaml;

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
pub use own::{served, typed};
use serde_json::{Map, Value};
use transship_api::{limits, shorten};

/// Of all files together, and of one file's values in memory. Twice the largest snapshot leaves room for comments.
pub const LARGEST_BYTES: usize = 2 * limits::SNAPSHOT_BYTES;
pub const MOST_OBJECTS: usize = 10_000;

/// An object that has an `apiVersion`, a `kind` and a name. It shows as where it stands and what it is.
pub struct Manifest {
    pub place: String,
    pub json: Value,
}

struct Document {
    line: usize,
    value: Value,
}

impl Manifest {
    fn text(&self, pointer: &str) -> &str {
        self.json.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        self.text("/apiVersion").split_once('/').map_or("", |(group, _)| group)
    }

    pub fn kind(&self) -> &str {
        self.text("/kind")
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    /// Empty if it names none.
    pub fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.kind().is_empty(), "it is not a Kubernetes object: it has no kind");
        ensure!(!self.text("/apiVersion").is_empty(), "it has no apiVersion");
        ensure!(
            self.group() != "kustomize.config.k8s.io",
            "it is for Kustomize; pipe `kubectl kustomize FOLDER` into `--file -`"
        );
        let metadata = &self.json["metadata"];
        for field in ["name", "namespace"] {
            let value = &metadata[field];
            ensure!(value.is_string() || value.is_null(), "metadata.{field} is not text; put quotes around it");
        }
        ensure!(!self.name().is_empty(), "it has no metadata.name");
        // Each kind has stricter rules of its own, which a cluster applies.
        let fits = |character: char| character.is_ascii_graphic() && !"/%?#".contains(character);
        ensure!(self.name().chars().all(fits), "metadata.name is no name; use lower-case letters, digits and '-'");
        for field in ["labels", "annotations"] {
            check_texts(&metadata[field]).with_context(|| format!("metadata.{field}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (place, kind, name) = (&self.place, shorten(self.kind(), 80), shorten(self.name(), 253));
        match (kind.is_empty(), name.is_empty()) {
            (true, _) => write!(formatter, "{place}"),
            (false, true) => write!(formatter, "{place}, {kind}"),
            (false, false) => write!(formatter, "{place}, {kind}/{name}"),
        }
    }
}

/// Refuses what is not a mapping to texts. `version: 1.10` and `enabled: yes` are the usual mistakes.
pub fn check_texts(mapping: &Value) -> Result<()> {
    ensure!(mapping.is_object() || mapping.is_null(), "it is not a mapping");
    match mapping.as_object().into_iter().flatten().find(|(_, value)| !value.is_string() && !value.is_null()) {
        Some((key, _)) => bail!("the value of {} is not text; put quotes around it", shorten(key, 80)),
        None => Ok(()),
    }
}

/// The objects in the text of one file.
pub fn parse(file: &str, text: &str) -> Result<Vec<Manifest>> {
    parse_within(file, text, LARGEST_BYTES)
}

/// As [`parse`], for a text whose values may take at most this much memory.
pub fn parse_within(file: &str, text: &str, bytes: usize) -> Result<Vec<Manifest>> {
    // Files that were joined with `cat` keep their byte-order marks.
    let text = text.replace("\n\u{feff}", "\n");
    let documents: Box<dyn Iterator<Item = _>> = match json_documents(&text) {
        Some(documents) => Box::new(documents.into_iter().map(Ok)),
        None => Box::new(yaml::Documents::new(&text, bytes)),
    };
    let mut all = Vec::new();
    for (number, document) in (1_usize..).zip(documents) {
        let place = |line| format!("{file}:{line}, document {number}");
        let Document { line, value } = document.map_err(|(line, error)| error.context(place(line)))?;
        add(&mut all, place(line), tidied(value, 1).with_context(|| place(line))?)?;
    }
    Ok(all)
}

pub fn to_yaml(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_saphyr::to_string_with_options(value, serde_saphyr::ser_options! { prefer_block_scalars: false })?)
}

/// JSON values one after another, as `jq` prints them. `None` for any other text.
fn json_documents(text: &str) -> Option<Vec<Document>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text.get(values.byte_offset()..)?.trim_start().len();
        line += text.get(counted..start)?.matches('\n').count();
        counted = start;
        let Some(value) = values.next() else { return Some(documents) };
        documents.push(Document { line, value: value.ok()? });
    }
}

/// Bounds the nesting, and gives equal numbers one form.
fn tidied(value: Value, depth: usize) -> Result<Value> {
    let nests = value.is_object() || value.is_array();
    ensure!(!nests || depth <= limits::JSON_DEPTH, "it is nested over the limit of {} levels", limits::JSON_DEPTH);
    match value {
        Value::Object(fields) => fields.into_iter().map(|(key, field)| Ok((key, tidied(field, depth + 1)?))).collect(),
        Value::Array(items) => items.into_iter().map(|item| tidied(item, depth + 1)).collect(),
        Value::Number(number) if number.is_f64() => Ok(number.as_f64().map_or(Value::Null, scalar::float)),
        other => Ok(other),
    }
}

fn add(all: &mut Vec<Manifest>, place: String, value: Value) -> Result<()> {
    let items = match value {
        Value::Null => return Ok(()),
        Value::Array(items) => items,
        Value::Object(fields) if fields.is_empty() => return Ok(()),
        Value::Object(fields) if is_list(&fields) => items_of(fields).with_context(|| place.clone())?,
        json => {
            let manifest = Manifest { place, json };
            manifest.check().with_context(|| manifest.to_string())?;
            ensure!(all.len() < MOST_OBJECTS, "{manifest}: there are more than {MOST_OBJECTS} objects");
            all.push(manifest);
            return Ok(());
        }
    };
    (1_usize..).zip(items).try_for_each(|(number, item)| add(all, format!("{place}, item {number}"), item))
}

/// A custom kind may end in `List` too, but its objects have names.
fn is_list(fields: &Map<String, Value>) -> bool {
    let kind = fields.get("kind").and_then(Value::as_str).unwrap_or_default();
    let named = fields.get("metadata").is_some_and(|metadata| metadata["name"].is_string());
    kind == "List" || (kind.ends_with("List") && fields.contains_key("items") && !named)
}

/// The items of a `ConfigMapList` need not say what they are.
fn items_of(mut list: Map<String, Value>) -> Result<Vec<Value>> {
    let mut items = match list.remove("items") {
        Some(Value::Array(items)) => items,
        None | Some(Value::Null) => Vec::new(),
        Some(_) => bail!("items is not a list"),
    };
    let kind = list.get("kind").and_then(|kind| kind.as_str()?.strip_suffix("List")).filter(|kind| !kind.is_empty());
    if let Some((kind, version)) = kind.zip(list.get("apiVersion")) {
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("kind").or_insert_with(|| kind.into());
            item.entry("apiVersion").or_insert_with(|| version.clone());
        }
    }
    Ok(items)
}
