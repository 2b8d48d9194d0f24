//! Bringing a deployed object to a changed manifest.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use transship_api::{AppName, resources::FROM_MANIFEST, wire::Fit};
use transship_snapshot::{APPLICATION, Object, fit};

use super::Objects;

/// On a component's first object, with which it moves: the extras that run once and have been created.
const HAS_RUN: &str = "transship.dev/has-run";

/// What the manifest sets, apart from what says which object it is.
fn content(manifest: &Value) -> Value {
    let mut fields = manifest.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    let map = |name: &str| manifest["metadata"][name].as_object().cloned().unwrap_or_default();
    let mut annotations = map("annotations");
    annotations.remove(fit::FITTED);
    fields.insert("metadata".to_owned(), json!({"labels": map("labels"), "annotations": annotations}));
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

pub(crate) fn marked(manifest: &Object, application: &AppName) -> Object {
    let mut object = manifest.clone();
    let annotations = json!({FROM_MANIFEST: manifest.json().to_string(), APPLICATION: application});
    object.merge(&json!({"metadata": {"annotations": annotations}}));
    object
}

/// The object that is made from a manifest in this cluster.
pub fn deployed(manifest: &Object, application: &AppName, fit: &Fit) -> Result<Object, String> {
    Ok(fit::apply(&marked(manifest, application), None, fit, false)?.object)
}

/// `None` if it is made from this manifest already, from none, or is halted. A standing action is done again on top.
pub fn updated(live: &Object, manifest: &Object, application: &AppName, fit: &Fit) -> Result<Option<Object>, String> {
    let Some(last) = live.manifest().filter(|last| last != manifest.json()) else { return Ok(None) };
    if live.resuming().is_some() || live.is_being_deleted() || live.is_kept_from(application.as_str()) {
        return Ok(None);
    }
    let changed = |object: &Object, last: &Value, next: &Value| {
        let merged = three_way(object.json(), &content(last), &content(next));
        let mut object: Object = serde_json::from_value(merged).map_err(|why| format!("{}: {why}", live.id()))?;
        object.merge(&json!({"metadata": {"annotations": {FROM_MANIFEST: manifest.json().to_string()}}}));
        Ok::<_, String>(object)
    };
    // The original is changed first, and the copy then follows what this cluster makes of that.
    let original = live.cleaned();
    let before = fit::apply(&original, None, fit, false)?;
    let after = fit::apply(&changed(&original, &last, manifest.json())?, None, fit, false)?;
    let mut object = changed(&live.clone().unsignalled(), before.object.json(), after.object.json())?;
    if let Some(record) = after.recording(&object, false) {
        object.merge(&record);
    }
    Ok(Some(object.signalled(live.signals())))
}

/// Why a manifest cannot be applied, if what runs was made from one of another name or kind.
pub fn renaming(manifests: &[Object], application: &AppName, objects: &Objects) -> Option<String> {
    let is_deployed =
        |it: &&Object| it.annotation(APPLICATION) == Some(application.as_str()) && it.manifest().is_some();
    let wanted = manifests.first().map(Object::id).filter(|id| objects.get(id).filter(is_deployed).is_none())?;
    let mut running =
        objects.values().filter(|it| it.kind().is_workload() || it.kind().is_custom()).filter(is_deployed);
    let old = running.find(|it| !it.is_finished() && manifests.iter().all(|manifest| manifest.id() != it.id()))?.id();
    Some(format!(
        "its manifest is now {wanted}, but it runs as {old}; restore the name, or delete that to have it deployed anew"
    ))
}

fn has_run(lead: &Object) -> BTreeSet<String> {
    lead.annotation(HAS_RUN).and_then(|listed| serde_json::from_str(listed).ok()).unwrap_or_default()
}

/// Whether a missing extra is to be created. One that runs once is not, if it has been.
pub fn is_due(extra: &Object, lead: &Object) -> bool {
    !has_run(lead).contains(&extra.id().to_string())
}

/// The component's first object, once these extras have been created.
pub fn having_run(lead: &Object, extras: &[Object]) -> Object {
    let once: BTreeSet<String> = extras.iter().filter(|it| it.runs_once()).map(|it| it.id().to_string()).collect();
    let mut lead = lead.clone();
    if once != has_run(&lead) {
        lead.merge(
            &json!({"metadata": {"annotations": {HAS_RUN: (!once.is_empty()).then(|| json!(once).to_string())}}}),
        );
    }
    lead
}
