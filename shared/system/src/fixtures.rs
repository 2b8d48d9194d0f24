//! Objects and orders for the tests of what an agent decides.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, from_value, json};
use transship_api::{Moment, wire::ComponentOrder};
use transship_snapshot::{Kind, Object};

use crate::local::{Objects, Parts, marked};

pub const PORT: u16 = 8080;

pub fn at(seconds: f64) -> Moment {
    Moment::from_millis(1_800_000_000_000 + (seconds * 1_000.0) as i64)
}

pub fn with(mut object: Object, patch: Value) -> Object {
    object.merge(&patch);
    object
}

/// Its timestamp is rounded down, as the API server does.
pub fn object(kind: Kind, name: &str, created: f64) -> Object {
    let metadata =
        json!({"name": name, "uid": format!("{kind}/{name}@{created}"), "creationTimestamp": at(created.floor())});
    with(Object::new(kind, serde_json::Map::new()), json!({"metadata": metadata}))
}

/// With one available pod, labelled `app=NAME`.
pub fn deployment(name: &str, created: f64) -> Object {
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "v1"}]}});
    let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template});
    let status = json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
    with(object(Kind::Deployment, name, created), json!({"spec": spec, "status": status}))
}

pub fn pod(of: &Object, number: u8, ready: bool) -> Object {
    let (mut labels, hash) = (json!(of.pod_labels()), format!("h{}", of.name().len()));
    labels["pod-template-hash"] = json!(hash);
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{}-{hash}", of.name()), "controller": true});
    let conditions = json!([{"type": "Ready", "status": if ready { "True" } else { "False" }}]);
    let status = json!({"phase": "Running", "podIP": format!("192.0.2.{number}"), "conditions": conditions});
    let metadata = json!({"labels": labels, "ownerReferences": [owner]});
    with(object(Kind::Pod, &format!("{}-{number}", of.name()), 0.0), json!({"metadata": metadata, "status": status}))
}

/// A custom resource that a System has deployed as the application `name`.
pub fn resource(kind: &str, name: &str, created: f64) -> Object {
    let manifest =
        json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": name}, "spec": {"version": "1"}});
    let live = marked(&from_value(manifest).unwrap(), &name.parse().unwrap());
    with(live.clone(), json!({"metadata": object(live.kind(), name, created).at("/metadata")}))
}

pub fn owned_by(object: Object, owner: &Object) -> Object {
    let reference = json!({"apiVersion": owner.at("/apiVersion"), "kind": owner.at("/kind"), "name": owner.name(), "uid": owner.uid()});
    with(object, json!({"metadata": {"ownerReferences": [reference]}}))
}

pub fn namespace(objects: impl IntoIterator<Item = Object>) -> Objects {
    objects.into_iter().map(|object| (object.id(), object)).collect()
}

pub fn order(name: &str) -> ComponentOrder {
    from_value(json!({"name": name, "application": name, "members": {"names": [name]}, "ports": [PORT]})).unwrap()
}

pub fn parts(name: &str, objects: &Objects) -> Parts {
    Parts::find(&order(name), BTreeSet::new(), objects, &BTreeMap::new())
}
