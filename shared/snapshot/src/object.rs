//! A user's object as raw JSON, and lenient ways to read it: a missing or ill-typed field reads as empty.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use transship_api::Labels;

use crate::{Kind, workload::without_halt};

/// An object within one namespace.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectId {
    pub kind: Kind,
    pub name: String,
}

impl ObjectId {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.to_owned() }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

/// Its `Debug` shows only the kind and the name, since it may be a Secret.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Object {
    kind: Kind,
    /// Copied only when a clone is changed.
    json: Arc<Value>,
}

impl Object {
    /// The items of a list do not state their kind, so the caller does. A custom resource always states it.
    pub fn new(kind: Kind, mut fields: Map<String, Value>) -> Self {
        if !kind.is_custom() {
            fields.insert("apiVersion".into(), kind.api_version().into());
        }
        fields.insert("kind".into(), kind.name().into());
        Self { kind, json: Arc::new(fields.into()) }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::new(self.kind, self.name())
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The value at a JSON pointer, or null.
    pub fn at(&self, pointer: &str) -> &Value {
        find(&self.json, pointer).unwrap_or(&Value::Null)
    }

    pub fn text(&self, pointer: &str) -> &str {
        text(self.at(pointer))
    }

    pub fn number(&self, pointer: &str) -> u64 {
        self.at(pointer).as_u64().unwrap_or(0)
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    pub fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    pub fn resource_version(&self) -> &str {
        self.text("/metadata/resourceVersion")
    }

    pub fn labels(&self) -> Labels {
        parsed(self.at("/metadata/labels"))
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.at("/metadata/annotations")[key].as_str()
    }

    /// The entries of `managedFields`, apart from those for the status.
    pub fn managers(&self) -> Vec<Value> {
        let entries = items(self.at("/metadata/managedFields")).filter(|entry| entry["subresource"] != "status");
        entries.cloned().map(without_halt).collect()
    }

    /// Without `managedFields`, which can be half of an object and are not copied.
    #[must_use]
    pub fn unmanaged(&self) -> Self {
        let Some(fields) = self.json.as_object().filter(|_| !self.at("/metadata/managedFields").is_null()) else {
            return self.clone();
        };
        let copied = |(key, value): (&String, &Value)| (key.clone(), value.clone());
        let fields = fields.iter().map(|(key, value)| match value.as_object().filter(|_| key == "metadata") {
            Some(metadata) => (key.clone(), metadata.iter().filter(|it| it.0 != "managedFields").map(copied).collect()),
            None => copied((key, value)),
        });
        Self { kind: self.kind, json: Arc::new(fields.collect()) }
    }

    pub fn is_being_deleted(&self) -> bool {
        self.at("/metadata/deletionTimestamp").is_string()
    }

    pub fn has_owner(&self) -> bool {
        items(self.at("/metadata/ownerReferences")).next().is_some()
    }

    /// The kind and name of the owner that controls it.
    pub fn controller(&self) -> Option<(&str, &str)> {
        let owner = items(self.at("/metadata/ownerReferences")).find(|owner| owner["controller"] == true)?;
        Some((text(&owner["kind"]), text(&owner["name"])))
    }

    /// Its controller or, without one, its first owner.
    pub fn owner(&self) -> Option<ObjectId> {
        let owners = || items(self.at("/metadata/ownerReferences"));
        let owner = owners().find(|owner| owner["controller"] == true).or_else(|| owners().next())?;
        Some(ObjectId::new(Kind::of(text(&owner["apiVersion"]), text(&owner["kind"])).ok()?, text(&owner["name"])))
    }

    pub(crate) fn has_finalizers(&self) -> bool {
        items(self.at("/metadata/finalizers")).next().is_some()
    }

    /// The status condition of this type, if it has this status.
    pub fn condition(&self, name: &str, status: &str) -> Option<&Value> {
        items(self.at("/status/conditions")).find(|found| found["type"] == name && found["status"] == status)
    }

    /// Applies a JSON merge patch (RFC 7386).
    pub fn merge(&mut self, patch: &Value) {
        if patch.is_object() {
            merge(Arc::make_mut(&mut self.json), patch);
        }
    }

    pub(crate) fn at_mut(&mut self, pointer: &str) -> Option<&mut Value> {
        find(&self.json, pointer)?;
        Arc::make_mut(&mut self.json).pointer_mut(pointer)
    }

    /// Keeps only some fields of the map at a pointer, and drops the map if that leaves it empty.
    pub(crate) fn retain(&mut self, pointer: &str, keep: impl Fn(&str) -> bool) {
        if self.at(pointer).as_object().is_none_or(|map| !map.is_empty() && map.keys().all(|key| keep(key))) {
            return;
        }
        let Some(map) = self.at_mut(pointer).and_then(Value::as_object_mut) else { return };
        map.retain(|key, _| keep(key));
        if let Some((parent, key)) = pointer.rsplit_once('/').filter(|_| map.is_empty()) {
            self.at_mut(parent).and_then(Value::as_object_mut).map(|parent| parent.remove(key));
        }
    }
}

/// As [`Value::pointer`], which copies each part of the pointer twice.
fn find<'a>(root: &'a Value, pointer: &str) -> Option<&'a Value> {
    let Some(rest) = pointer.strip_prefix('/').filter(|rest| !rest.contains('~') && root.is_object()) else {
        return root.pointer(pointer);
    };
    let (key, further) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    find(root.get(key)?, further)
}

fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return target.clone_from(patch) };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (key, change) in changes {
        match change {
            Value::Null => drop(fields.remove(key)),
            change => merge(fields.entry(key).or_insert(Value::Null), change),
        }
    }
    *target = fields.into();
}

impl TryFrom<Map<String, Value>> for Object {
    type Error = &'static str;

    fn try_from(fields: Map<String, Value>) -> Result<Self, Self::Error> {
        let json = Value::from(fields);
        let kind = Kind::of(text(&json["apiVersion"]), text(&json["kind"]));
        Ok(Self { kind: kind.map_err(|_| "an object needs a valid apiVersion and kind")?, json: Arc::new(json) })
    }
}

impl Serialize for Object {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.id())
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn parsed<T: DeserializeOwned + Default>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::fixtures::workload;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_pointer_finds_what_the_standard_says(pointer in "(/a|/b|/0|/01|/|/a~1b|a){0,4}") {
            let value = json!({"a": [{"b": 1}], "b": {"a": {"": 2}, "0": 3}, "a/b": {"a": 4}, "": {"b": 5}});
            prop_assert_eq!(find(&value, &pointer), value.pointer(&pointer));
        }
    }

    #[test]
    fn only_the_objects_own_field_managers_are_left_out() {
        let managed = json!({"metadata": {"managedFields": [{"manager": "helm"}]}});
        let plain = workload(Kind::Deployment, "web", managed.clone());
        let mut live = plain.clone();
        live.merge(&managed);
        assert_ne!(live.json(), plain.json());
        assert_eq!([live.unmanaged().json(), plain.unmanaged().json()], [plain.json(); 2]);
    }

    #[test]
    fn changing_a_clone_leaves_the_original_as_it_was() {
        let original = workload(Kind::Deployment, "web", json!({}));
        let (mut merged, mut trimmed) = (original.clone(), original.clone());
        merged.merge(&json!({"spec": {"replicas": 7}}));
        trimmed.retain("/spec", |field| field != "replicas");
        assert_eq!([&original, &merged, &trimmed].map(|it| it.number("/spec/replicas")), [2, 7, 0]);
    }
}
