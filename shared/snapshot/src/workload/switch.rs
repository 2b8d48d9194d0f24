//! Halting by any merge patch, and the saved form of what can only be halted by deleting it.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

use super::halt::HALTED;
use crate::{Kind, Object, ObjectId};

/// The label of the Secrets that hold saved workloads.
pub const SAVED: &str = "transship.dev/saved";
/// Where a saved workload notes its Secret. No API server stores such a field.
const SAVED_IN: &str = "/metadata/savedIn";

/// The merge patch that gives back what `patch` replaces in `old`.
fn inverse(old: &Value, patch: &Value) -> Value {
    match patch.as_object().filter(|_| old.is_object()) {
        Some(changes) => changes.iter().map(|(key, change)| (key.clone(), inverse(&old[key], change))).collect(),
        None => old.clone(),
    }
}

impl Object {
    /// The merge patch that applies `stop` and notes how to undo it.
    pub fn halting_by(&self, stop: &Value) -> Value {
        // Others write to these maps too, so only single keys may be taken back.
        let mut before = self.clone();
        before.merge(&json!({"spec": {}, "metadata": {"labels": {}, "annotations": {}}}));
        let note = json!({"stop": stop, "resume": inverse(before.json(), stop)});
        let mut patch = stop.clone();
        patch["metadata"]["annotations"][HALTED] = note.to_string().into();
        patch
    }

    pub(crate) fn halt_note(&self) -> Option<Value> {
        serde_json::from_str(self.annotation(HALTED)?).ok()
    }

    pub(super) fn is_switched_off(&self) -> bool {
        let stop = self.halt_note().map(|note| note["stop"].clone()).filter(Value::is_object);
        stop.is_some_and(|stop| {
            let mut stopped = self.clone();
            stopped.merge(&stop);
            stopped == *self
        })
    }

    pub(super) fn switching_on(&self) -> Option<Value> {
        self.annotation(HALTED)?;
        let mut patch = json!({"metadata": {"annotations": {HALTED: null}}});
        if let Some(note) = self.halt_note().filter(|_| self.is_switched_off()) {
            let resume = &note["resume"];
            for (key, value) in resume["metadata"]["annotations"].as_object().into_iter().flatten() {
                patch["metadata"]["annotations"][key] = value.clone();
            }
            if resume["metadata"]["labels"].is_object() {
                patch["metadata"]["labels"] = resume["metadata"]["labels"].clone();
            }
            if resume["spec"].is_object() {
                patch["spec"] = resume["spec"].clone();
            }
        }
        Some(patch)
    }

    /// The Secret in which it is kept while it is deleted. A pod's environment may hold passwords.
    pub fn saved_form(&self) -> Self {
        let mut content = self.clone().unsignalled();
        content.retain("", |field| field != "status");
        let name =
            format!("transship-saved-{}", &transship_api::identity::sha256_hex(self.id().to_string().as_bytes())[..20]);
        let annotations = json!({crate::EXCLUDE: "true", SAVED: self.id().to_string()});
        let mut secret = Self::new(Kind::Secret, Map::new());
        secret.merge(&json!({
            "metadata": {"name": name, "labels": {SAVED: "true"}, "annotations": annotations},
            "data": {"object": STANDARD.encode(content.json().to_string())},
        }));
        secret
    }

    /// The halted workload that a Secret from [`Self::saved_form`] holds.
    pub fn from_saved(secret: &Self) -> Option<Self> {
        let mut workload: Self = serde_json::from_slice(&STANDARD.decode(secret.text("/data/object")).ok()?).ok()?;
        let place = json!({"name": secret.name(), "uid": secret.uid(), "resourceVersion": secret.resource_version()});
        workload.merge(&json!({"metadata": {"savedIn": place}}));
        (workload.kind() == Kind::Pod || workload.kind().is_custom()).then_some(workload)
    }

    pub fn is_saved(&self) -> bool {
        self.at(SAVED_IN).is_object()
    }

    /// What stands for it in the API server: the Secret's metadata if it is saved, and else the object itself.
    #[must_use]
    pub fn stored(&self) -> Self {
        match self.is_saved() {
            true => Self::new(Kind::Secret, Map::from_iter([("metadata".to_owned(), self.at(SAVED_IN).clone())])),
            false => self.clone(),
        }
    }

    /// The workload that a Secret holds, by the Secret's metadata.
    pub fn saves(&self) -> Option<ObjectId> {
        let (kind, name) = self.annotation(SAVED)?.split_once('/')?;
        Some(ObjectId::new(kind.parse().ok()?, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::custom;

    #[test]
    fn any_patch_halts_and_is_undone() {
        let original = custom(
            "Db.example.com",
            "db",
            json!({"metadata": {"uid": "1"}, "spec": {"pool": {"size": 3}, "on": true}}),
        );
        for stop in [
            json!({"spec": {"pool": {"size": 0}}}),
            json!({"spec": {"on": null, "new": {"deep": 1}}}),
            json!({"metadata": {"annotations": {"example.com/sleep": "on"}, "labels": {"asleep": "yes"}}}),
        ] {
            let mut db = original.clone();
            db.merge(&original.halting_by(&stop));
            assert!(db.is_halted() && !original.is_halted(), "{stop}");
            assert_eq!(db.cleaned().json(), original.cleaned().json(), "{stop}");
        }
        let mut revived = original.clone();
        revived.merge(&original.halting_by(&json!({"spec": {"pool": {"size": 0}}})));
        revived.merge(&json!({"spec": {"pool": {"size": 5}}}));
        assert!(!revived.is_halted() && revived.cleaned().number("/spec/pool/size") == 5);
        let saved = Object::from_saved(&original.saved_form()).unwrap();
        assert!(saved.is_halted() && saved.stored().kind() == Kind::Secret);
        assert_eq!(saved.cleaned().json(), original.cleaned().json());
    }
}
