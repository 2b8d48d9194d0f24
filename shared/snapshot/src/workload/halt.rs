//! Stopping a workload reversibly. One merge patch sets the stopped value and saves the old one in a mark.

use serde_json::{Value, json};

use crate::{Kind, Object, object::items};

/// Holds the value that the halt replaced, as JSON. It is also the node label that no node has.
pub(crate) const HALTED: &str = "transship.dev/halted";
/// Holds a StatefulSet's own claim retention while it is set to `Retain`.
pub(crate) const RETENTION: &str = "transship.dev/claim-retention";

/// The next step in halting a workload.
#[derive(Debug, PartialEq)]
pub enum Halting {
    Done,
    Patch(Value),
    /// Scaling now could delete claims. Look again when the controller has let go of them.
    AwaitClaims,
}

/// A field manager's entry, less the label that a halt [under its name](Object::halts_as) has added.
pub(crate) fn without_halt(mut entry: Value) -> Value {
    if let Some(Value::Object(labels)) = entry.pointer_mut("/fieldsV1/f:metadata/f:labels")
        && labels.len() > 1
    {
        labels.remove(&format!("f:{HALTED}"));
    }
    entry
}

impl Object {
    /// The field manager under whose name a Deployment can be halted so that no field changes hands: the only one of
    /// its replicas, if that writes by plain updates and has labels, as `kubectl apply` and Helm 3 do.
    pub fn halts_as(&self) -> Option<&str> {
        let entries = items(self.at("/metadata/managedFields"));
        let mut owners = entries.filter(|entry| entry["fieldsV1"]["f:spec"]["f:replicas"].is_object());
        let only = owners.next().filter(|_| self.kind() == Kind::Deployment && owners.next().is_none())?;
        let labels = only["fieldsV1"]["f:metadata"]["f:labels"].as_object()?;
        let is_plain = only["operation"] == "Update" && only["subresource"].is_null();
        only["manager"].as_str().filter(|_| is_plain && only["apiVersion"] == "apps/v1" && !labels.is_empty())
    }

    /// Where the mark of a halt is. A Deployment's annotations are copied to its ReplicaSet, which holds the stop up by
    /// two more writes.
    fn marked_in(&self) -> &'static str {
        if self.kind() == Kind::Deployment { "labels" } else { "annotations" }
    }

    /// An older agent has marked a Deployment with the annotation too.
    fn halt_mark(&self) -> Option<&str> {
        self.at("/metadata")[self.marked_in()][HALTED].as_str().or(self.annotation(HALTED))
    }

    fn has_stopped_value(&self) -> bool {
        match self.kind() {
            Kind::Pod | Kind::Custom(_) => self.is_switched_off(),
            Kind::CronJob | Kind::Job => self.at("/spec/suspend") == true,
            Kind::DaemonSet => self.template()["spec"]["nodeSelector"][HALTED].is_string(),
            _ => self.at("/spec/replicas") == 0,
        }
    }

    /// Whether Transship stopped it and nobody has revived it since.
    pub fn is_halted(&self) -> bool {
        self.is_saved() || (self.halt_mark().is_some() && self.has_stopped_value())
    }

    /// `claims` are those of the namespace. Only a StatefulSet needs them.
    pub fn halting(&self, claims: &[Object]) -> Halting {
        if self.is_halted() {
            return Halting::Done;
        }
        let retention = self.at("/spec/persistentVolumeClaimRetentionPolicy");
        if retention["whenScaled"] == "Delete" || retention["whenDeleted"] == "Delete" {
            let retain = json!({"whenScaled": "Retain", "whenDeleted": "Retain"});
            return Halting::Patch(json!({
                "metadata": {"annotations": {RETENTION: retention.to_string()}},
                "spec": {"persistentVolumeClaimRetentionPolicy": retain},
            }));
        }
        if self.annotation(RETENTION).is_some() && (!self.is_observed() || claims.iter().any(|claim| self.owns(claim)))
        {
            return Halting::AwaitClaims;
        }
        let (old, spec) = match self.kind() {
            Kind::CronJob | Kind::Job => (self.at("/spec/suspend"), json!({"suspend": true})),
            Kind::DaemonSet => (&Value::Null, json!({"template": {"spec": {"nodeSelector": {HALTED: "true"}}}})),
            _ => (self.at("/spec/replicas"), json!({"replicas": 0})),
        };
        Halting::Patch(json!({"metadata": {self.marked_in(): {HALTED: old.to_string()}}, "spec": spec}))
    }

    /// Whether a claim still has an owner reference that the controller is about to remove.
    ///
    /// The controller revisits only the claims of its present pods, and only as far as they are ready. A reference to
    /// the StatefulSet that it leaves does no harm, since halting deletes pods alone.
    fn owns(&self, claim: &Object) -> bool {
        let Some(ordinal) = self.ordinal_of(claim) else { return false };
        let (first, replicas) = (self.number("/spec/ordinals/start"), self.number("/spec/replicas"));
        let revisited = ordinal.checked_sub(first).is_some_and(|index| index < replicas)
            && self.number("/status/readyReplicas") >= replicas;
        items(claim.at("/metadata/ownerReferences"))
            .any(|owner| owner["kind"] == "Pod" || (revisited && owner["kind"] == "StatefulSet"))
    }

    /// The merge patch that undoes a halt, or what is left of one. A value that somebody has set since stays.
    pub fn resuming(&self) -> Option<Value> {
        if self.kind() == Kind::Pod || self.kind().is_custom() {
            return self.switching_on();
        }
        let saved = |text| serde_json::from_str(text).unwrap_or(Value::Null);
        let (old, retention) = (self.halt_mark().map(saved), self.annotation(RETENTION).map(saved));
        if old.is_none() && retention.is_none() {
            return None;
        }
        let mut spec = match (old.filter(|_| self.has_stopped_value()), self.kind()) {
            (None, _) => json!({}),
            (Some(old), Kind::CronJob | Kind::Job) => json!({"suspend": old == true}),
            (Some(_), Kind::DaemonSet) => json!({"template": {"spec": {"nodeSelector": {HALTED: null}}}}),
            (Some(old), _) => json!({"replicas": old.as_u64().unwrap_or(1)}),
        };
        if let Some(retention) = retention.filter(Value::is_object) {
            spec["persistentVolumeClaimRetentionPolicy"] = retention;
        }
        let mut patch = json!({"metadata": {"annotations": {HALTED: null, RETENTION: null}}, "spec": spec});
        patch["metadata"][self.marked_in()][HALTED] = Value::Null;
        Some(patch)
    }

    /// The workload as it is when neither halted nor signalled.
    pub(crate) fn running_form(&self) -> Self {
        let mut running = self.clone();
        if let Some(patch) = self.resuming() {
            running.merge(&patch);
            running.retain("/spec/template/spec/nodeSelector", |_| true);
            running.retain("/metadata/annotations", |_| true);
            running.retain("/metadata/labels", |_| true);
        }
        running.unsignalled()
    }

    /// Whether its controller may still create a pod. A Deployment's ReplicaSets and a CronJob's Jobs answer for
    /// themselves.
    pub fn may_start_pods(&self) -> bool {
        match self.kind() {
            Kind::Job => {
                let suspended = self.has_stopped_value() && self.condition("Suspended", "True").is_some();
                !self.is_finished() && !suspended
            }
            Kind::CronJob => !self.has_stopped_value(),
            // The pods of a custom resource, and the controllers between, answer for it.
            Kind::Pod | Kind::Custom(_) => false,
            Kind::DaemonSet if self.has_owner() && !self.has_stopped_value() => {
                self.number("/status/desiredNumberScheduled") > 0
            }
            _ => !(self.has_stopped_value() && self.is_observed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{object, workload};

    fn step(workload: &mut Object, claims: &[Object]) {
        let Halting::Patch(patch) = workload.halting(claims) else { panic!("{workload:?} needs no patch") };
        workload.merge(&patch);
    }

    #[test]
    fn every_kind_halts_and_comes_back_as_it_was() {
        for kind in Kind::WORKLOADS {
            let original = workload(kind, "web", json!({}));
            let mut halted = original.clone();
            step(&mut halted, &[]);
            assert!(halted.is_halted() && !original.is_halted(), "{kind}");
            assert_eq!(halted.halting(&[]), Halting::Done);
            assert_eq!(halted.cleaned().json(), original.cleaned().json());
        }
    }

    #[test]
    fn only_the_sole_plain_manager_of_the_replicas_lends_its_name_to_a_halt() {
        let fields = json!({"f:metadata": {"f:labels": {"f:app": {}}}, "f:spec": {"f:replicas": {}}});
        let helm = json!({"manager": "helm", "operation": "Update", "apiVersion": "apps/v1", "fieldsV1": fields});
        let managed = |entries: Value| object(Kind::Deployment, "web", json!({"metadata": {"managedFields": entries}}));
        let but = |key: &str, value: Value| {
            let mut entry = helm.clone();
            entry[key] = value;
            entry
        };
        assert_eq!(managed(json!([helm])).halts_as(), Some("helm"));
        for entries in [
            json!([]),
            json!([helm, but("manager", json!("other"))]),
            json!([but("operation", json!("Apply"))]),
            json!([but("subresource", json!("scale"))]),
            json!([but("fieldsV1", json!({"f:spec": {"f:replicas": {}}}))]),
        ] {
            assert_eq!(managed(entries.clone()).halts_as(), None, "{entries}");
        }
        let mut halted = helm.clone();
        halted["fieldsV1"]["f:metadata"]["f:labels"][format!("f:{HALTED}")] = json!({});
        assert_eq!(managed(json!([halted])).managers(), [helm]);
    }

    #[test]
    fn a_deployment_gets_a_label_and_comes_back_from_an_annotation_as_well() {
        let original = workload(Kind::Deployment, "web", json!({}));
        let (mut labelled, mut annotated) = (original.clone(), original.clone());
        step(&mut labelled, &[]);
        assert_eq!((labelled.label(HALTED), labelled.annotation(HALTED)), (Some("2"), None));
        annotated.merge(&json!({"metadata": {"annotations": {HALTED: "2"}}, "spec": {"replicas": 0}}));
        assert!(annotated.is_halted() && annotated.running_form() == original);
    }

    #[test]
    fn a_revived_copy_is_active_and_keeps_its_new_size() {
        let mut web = workload(Kind::Deployment, "web", json!({}));
        step(&mut web, &[]);
        web.merge(&json!({"spec": {"replicas": 5}}));
        assert!(!web.is_halted());
        assert_eq!(web.running_form().at("/spec/replicas"), 5);
    }

    #[test]
    fn a_stateful_set_lets_go_of_its_claims_before_it_is_scaled() {
        let mut db = workload(Kind::StatefulSet, "db", json!({}));
        db.merge(&json!({"status": {"readyReplicas": 2}, "spec": {
            "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
            "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete", "whenDeleted": "Delete"},
        }}));
        let original = db.cleaned();
        let owned = json!({"metadata": {"ownerReferences": [{"kind": "StatefulSet", "name": "db"}]}});
        let claims = [object(Kind::PersistentVolumeClaim, "data-db-1", owned)];
        step(&mut db, &claims);
        assert_eq!((db.halting(&claims), db.number("/spec/replicas")), (Halting::AwaitClaims, 2));
        step(&mut db, &[]);
        assert!(db.is_halted());
        assert_eq!(db.cleaned().json(), original.json());
    }
}
