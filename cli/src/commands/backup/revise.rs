//! What must change in an object for it to mean the same in another cluster. No I/O.

use std::collections::HashMap;

use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject, ObjectMeta, TypeMeta},
};
use serde_json::{Value, from_value, json};
use transship_api::{
    Moment,
    resources::{GROUP, Phase},
};

use super::archive::{APPLICATION, CLASSIFICATION, SYSTEM};

/// A restore writes the object anew, and without a time of its own an old event would pass as the latest.
pub fn date_event(event: &mut DynamicObject) {
    let writes = event.managed_fields().iter().filter(|entry| entry.subresource.as_deref().is_none_or(str::is_empty));
    let last_write = writes.filter_map(|entry| entry.time.clone()).chain(event.creation_timestamp()).max();
    if let Some(spec) = event.data["spec"].as_object_mut() {
        spec.entry("time").or_insert(json!(last_write.map(|time| Moment::from(time.0)).unwrap_or_default()));
    }
}

pub fn has_ended(migration: &DynamicObject) -> bool {
    from_value(migration.data["status"]["phase"].clone()).is_ok_and(Phase::has_ended)
}

/// What the objects of a backup are called now.
#[derive(Default)]
pub struct Renaming {
    uids: HashMap<String, String>,
    revisions: HashMap<String, String>,
}

fn revision(object: &DynamicObject) -> String {
    format!("{}/{}", object.uid().unwrap_or_default(), object.metadata.generation.unwrap_or_default())
}

impl Renaming {
    pub fn learn(&mut self, saved: &DynamicObject, live: &DynamicObject) {
        self.uids.extend(saved.uid().zip(live.uid()));
        // Another event under the same name has not been looked at.
        if saved.data["spec"] == live.data["spec"] {
            self.revisions.insert(revision(saved), revision(live));
        }
    }

    /// The object to create. An owner's old UID would have it collected at once.
    pub fn fresh(&self, kind: &ApiResource, saved: &DynamicObject) -> DynamicObject {
        let ObjectMeta { name, labels, annotations, owner_references, .. } = saved.metadata.clone();
        let mut owners = owner_references.unwrap_or_default();
        owners.retain_mut(|owner| self.uids.get(&owner.uid).map(|uid| owner.uid.clone_from(uid)).is_some());
        // Deleted before the hub starts, a System must still wait for its actions to be undone.
        let own = saved.finalizers().iter().filter(|name| kind.kind == SYSTEM && name.contains(GROUP));
        let finalizers = Some(own.cloned().collect());
        DynamicObject {
            types: Some(TypeMeta { api_version: kind.api_version.clone(), kind: kind.kind.clone() }),
            metadata: ObjectMeta {
                name,
                labels,
                annotations,
                owner_references: Some(owners),
                finalizers,
                ..Default::default()
            },
            data: saved.data.clone(),
        }
    }

    /// The status to give the object that was created.
    pub fn status(&self, kind: &str, saved: &DynamicObject, live: &DynamicObject) -> Option<Value> {
        let mut status = saved.data["status"].as_object()?.clone();
        if kind == CLASSIFICATION {
            let observed = status.insert("observedGeneration".to_owned(), json!(live.metadata.generation))?;
            return (observed.as_i64() == saved.metadata.generation).then(|| status.into());
        }
        if kind == SYSTEM {
            // Generations begin anew, so an old number could pass for the latest.
            let observed = status.remove("observedGeneration").and_then(|observed| observed.as_i64());
            if observed == saved.metadata.generation && saved.data["spec"] == live.data["spec"] {
                status.insert("observedGeneration".to_owned(), json!(live.metadata.generation));
            }
        }
        let mut status = Value::from(status);
        if kind == APPLICATION
            && let Some(consumed) = status.pointer_mut("/ledger/consumed")
            && let Some(now) = consumed.as_str().and_then(|then| self.revisions.get(then))
        {
            *consumed = json!(now);
        }
        Some(status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(uid: &str, generation: i64, class: &str, status: Value) -> DynamicObject {
        let metadata = json!({"uid": uid, "generation": generation});
        from_value(json!({"metadata": metadata, "spec": {"classification": class}, "status": status})).unwrap()
    }

    #[test]
    fn only_an_event_that_was_consumed_stays_consumed() {
        for (consumed, live_class, expected) in
            [("old/3", "C", "new/1"), ("old/2", "C", "old/2"), ("old/3", "NC", "old/3")]
        {
            let mut renaming = Renaming::default();
            renaming.learn(&object("old", 3, "C", Value::Null), &object("new", 1, live_class, Value::Null));
            let saved = object("application", 1, "", json!({"ledger": {"consumed": consumed}}));
            assert_eq!(renaming.status(APPLICATION, &saved, &saved).unwrap()["ledger"]["consumed"], expected);
        }
    }

    #[test]
    fn a_verdict_on_an_earlier_event_is_dropped() {
        for (observed, expected) in [(3, Some(json!({"observedGeneration": 1}))), (1, None)] {
            let saved = object("old", 3, "C", json!({"observedGeneration": observed}));
            assert_eq!(
                Renaming::default().status(CLASSIFICATION, &saved, &object("new", 1, "C", Value::Null)),
                expected
            );
        }
    }

    #[test]
    fn a_system_keeps_its_record_and_our_finalizer_and_is_observed_only_if_it_was() {
        for (observed, expected) in
            [(3, json!({"wired": ["a"], "observedGeneration": 1})), (1, json!({"wired": ["a"]}))]
        {
            let saved = object("old", 3, "", json!({"wired": ["a"], "observedGeneration": observed}));
            assert_eq!(Renaming::default().status(SYSTEM, &saved, &object("new", 1, "", Value::Null)), Some(expected));
        }
        let mut saved = object("old", 1, "", Value::Null);
        saved.finalizers_mut().extend(["transship.dev/any".to_owned(), "example.com/other".to_owned()]);
        let kind = ApiResource::erase::<transship_api::resources::System>(&());
        assert_eq!(Renaming::default().fresh(&kind, &saved).finalizers(), ["transship.dev/any"]);
    }

    #[test]
    fn an_event_is_dated_by_its_last_write_and_not_by_the_hubs_verdict() {
        let writes =
            json!([{"time": "2027-01-02T00:00:00Z"}, {"time": "2027-01-03T00:00:00Z", "subresource": "status"}]);
        let metadata = json!({"creationTimestamp": "2027-01-01T00:00:00Z", "managedFields": writes});
        for (spec, time) in [(json!({}), "2027-01-02T00:00:00.000Z"), (json!({"time": "its own"}), "its own")] {
            let mut event = from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
            date_event(&mut event);
            assert_eq!(event.data["spec"]["time"], time);
        }
    }
}
