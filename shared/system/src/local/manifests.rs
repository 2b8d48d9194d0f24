//! Bringing a deployed object to a changed manifest.

use serde_json::{Map, Value, json};
use transship_api::{AppName, resources::FROM_MANIFEST};
use transship_snapshot::{APPLICATION, Object};

/// What the manifest sets, apart from what says which object it is.
fn content(manifest: &Value) -> Value {
    let mut fields = manifest.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    let map = |name: &str| manifest["metadata"][name].as_object().cloned().unwrap_or_default();
    fields.insert("metadata".to_owned(), json!({"labels": map("labels"), "annotations": map("annotations")}));
    fields.into()
}

/// The items of a list by their names, if each has one of its own.
fn by_name(list: &Value) -> Option<Map<String, Value>> {
    let list = list.as_array()?;
    let named = list.iter().map(|item| Some((item["name"].as_str()?.to_owned(), item.clone())));
    named.collect::<Option<Map<_, _>>>().filter(|named| named.len() == list.len())
}

/// `live` with what changed from `last` to `next`. What the manifests agree on is left to the cluster and to others.
fn three_way(live: &Value, last: &Value, next: &Value) -> Value {
    if last == next {
        return live.clone();
    }
    if let (Some(present), Some(old), Some(new)) = (by_name(live), by_name(last), by_name(next)) {
        let part = |list: &Map<String, Value>, name: &str| list.get(name).cloned().unwrap_or_default();
        let name = |item: &Value| item["name"].as_str().unwrap_or_default().to_owned();
        let wanted = super::items(next).map(|item| match present.get(&name(item)) {
            Some(live) => three_way(live, &part(&old, &name(item)), item),
            None => item.clone(),
        });
        let added = super::items(live).filter(|it| !old.contains_key(&name(it)) && !new.contains_key(&name(it)));
        return wanted.chain(added.cloned()).collect();
    }
    let (Some(mut fields), Some(new)) = (live.as_object().cloned(), next.as_object()) else { return next.clone() };
    for key in last.as_object().into_iter().flat_map(Map::keys).chain(new.keys()) {
        match three_way(&live[key], &last[key], &next[key]) {
            Value::Null => fields.remove(key),
            value => fields.insert(key.clone(), value),
        };
    }
    fields.into()
}

/// The object that is made from a manifest.
pub fn deployed(manifest: &Object, application: &AppName) -> Object {
    let mut object = manifest.clone();
    let annotations = json!({FROM_MANIFEST: manifest.json().to_string(), APPLICATION: application});
    object.merge(&json!({"metadata": {"annotations": annotations}}));
    object
}

/// `None` if it is made from this manifest already, from none, or is halted. A standing action is done again on top.
pub fn updated(live: &Object, manifest: &Object, application: &AppName) -> Option<Object> {
    let last = live.manifest().filter(|last| last != manifest.json())?;
    if live.resuming().is_some() || live.is_being_deleted() || live.is_kept_from(application.as_str()) {
        return None;
    }
    let merged = three_way(live.clone().unsignalled().json(), &content(&last), &content(manifest.json()));
    let mut object: Object = serde_json::from_value(merged).ok()?;
    object.merge(&json!({"metadata": {"annotations": {FROM_MANIFEST: manifest.json().to_string()}}}));
    Some(object.signalled(live.signals()))
}
