//! What Systems have done to an object for a stop signal. One annotation holds every action with the values that it
//! replaced, so the object as its owner wrote it can always be had back.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use transship_api::AppName;

use crate::{Object, workload::Halting};

pub const SIGNALLED: &str = "transship.dev/signalled";

/// A merge patch, and the `SYSTEM/COMPONENT` that asks for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub by: String,
    pub patch: Value,
}

impl Signal {
    pub fn is_of(&self, system: &AppName) -> bool {
        self.by.split('/').next() == Some(system.as_str())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Note {
    /// Controllers copy annotations, and a copy must not be undone.
    of: String,
    signals: Vec<Signal>,
    /// In the order in which they were made.
    edits: Vec<Edit>,
}

/// Null stands for an absent field.
#[derive(Serialize, Deserialize)]
struct Edit {
    path: Vec<String>,
    was: Value,
    now: Value,
}

fn read<'a>(root: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(root, |value, key| &value[key])
}

fn write(root: &mut Value, path: &[String], value: &Value) {
    let Some((key, parents)) = path.split_last() else { return };
    let parent = parents.iter().try_fold(root, |value, key| value.get_mut(key));
    let Some(fields) = parent.and_then(Value::as_object_mut) else { return };
    match value {
        Value::Null => fields.remove(key),
        value => fields.insert(key.clone(), value.clone()),
    };
}

/// A map that has to be made is an edit of its own, so it goes again only if nobody else has put something into it.
fn apply(root: &mut Value, path: &[String], patch: &Value, edits: &mut Vec<Edit>) {
    let was = read(root, path);
    let now = if patch.is_object() { json!({}) } else { patch.clone() };
    if !(was.is_object() && patch.is_object()) && *was != now {
        edits.push(Edit { path: path.to_vec(), was: was.clone(), now: now.clone() });
        write(root, path, &now);
    }
    for (key, change) in patch.as_object().into_iter().flatten() {
        apply(root, &[path, std::slice::from_ref(key)].concat(), change, edits);
    }
}

/// The merge patch that makes `to` of `from`.
fn difference(from: &Value, to: &Value) -> Value {
    let (Some(old), Some(new)) = (from.as_object(), to.as_object()) else { return to.clone() };
    let changed = old.keys().chain(new.keys()).filter(|key| from[key] != to[key]);
    changed.map(|key| (key.clone(), difference(&from[key], &to[key]))).collect::<Map<_, _>>().into()
}

impl Object {
    fn signal_note(&self) -> Option<Note> {
        serde_json::from_str::<Note>(self.annotation(SIGNALLED)?).ok().filter(|note| note.of == self.id().to_string())
    }

    fn noted(mut self, note: &Note) -> Self {
        self.merge(&json!({"metadata": {"annotations": {SIGNALLED: json!(note).to_string()}}}));
        self
    }

    /// The signals that stand, the latest last.
    pub fn signals(&self) -> Vec<Signal> {
        self.signal_note().unwrap_or_default().signals
    }

    /// With every action undone. A value that somebody has set since stays.
    #[must_use]
    pub fn unsignalled(mut self) -> Self {
        let Some(note) = self.signal_note() else { return self };
        self.retain("/metadata/annotations", |key| key != SIGNALLED);
        let Some(root) = self.at_mut("") else { return self };
        // Whoever may edit the annotation must not make the object pass for another.
        let is_content = |edit: &&Edit| match edit.path.first().map(String::as_str) {
            Some("metadata") => edit.path.get(1).is_some_and(|field| field == "labels" || field == "annotations"),
            first => matches!(first, Some("spec" | "data")),
        };
        for edit in note.edits.iter().rev().filter(is_content) {
            if *read(root, &edit.path) == edit.now {
                write(root, &edit.path, &edit.was);
            }
        }
        self
    }

    /// With these signals in place of those that stand.
    #[must_use]
    pub fn signalled(self, signals: Vec<Signal>) -> Self {
        let (mut object, mut edits) = (self.unsignalled(), Vec::new());
        let Some(root) = object.at_mut("").filter(|_| !signals.is_empty()) else { return object };
        for signal in &signals {
            apply(root, &[], &signal.patch, &mut edits);
        }
        let note = Note { of: object.id().to_string(), signals, edits };
        object.noted(&note)
    }

    /// Notes what the API server made of the values that were set, so that its defaults do not pass for an edit.
    #[must_use]
    pub fn expecting(self, stored: &Self) -> Self {
        let Some(mut note) = self.signal_note() else { return self };
        for edit in &mut note.edits {
            if !edit.now.is_object() && *read(self.json(), &edit.path) == edit.now {
                edit.now = read(stored.json(), &edit.path).clone();
            }
        }
        self.noted(&note)
    }

    /// A halted workload that stays halted, and has only these signals when it resumes. `None` if that cannot be said yet.
    pub fn resignalled_in_halt(&self, signals: Vec<Signal>) -> Option<Self> {
        let mut object = self.clone();
        object.merge(&self.resuming()?);
        object = object.signalled(signals);
        if self.kind().is_custom() {
            object.merge(&object.halting_by(&self.halt_note()?["stop"]));
        }
        // A StatefulSet takes two steps.
        for _ in 0..2 {
            if let Halting::Patch(patch) = object.halting(&[]) {
                object.merge(&patch);
            }
        }
        object.is_halted().then_some(object)
    }

    /// The merge patch that makes the other of this one.
    pub fn patch_to(&self, other: &Self) -> Value {
        difference(self.json(), other.json())
    }
}

#[cfg(test)]
mod tests;
