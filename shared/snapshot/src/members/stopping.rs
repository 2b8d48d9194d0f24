//! How each member is stopped. A custom resource: by its rule, else by its scale, else by deletion if that loses nothing.

use serde_json::{Value, json};
use transship_api::resources::Volumes;

use super::{Family, Membership};
use crate::{Kind, Object};

#[derive(Debug, Clone, PartialEq)]
pub enum Stop {
    /// As [`Object::halting`] says.
    BuiltIn,
    /// With this merge patch.
    Patch(Value),
    /// It is saved first, and created again on resuming.
    Delete,
    Impossible(String),
}

/// The switches that operators document for a stop that keeps the data.
fn known_switch(kind: Kind) -> Option<Value> {
    match (kind.name(), kind.group()) {
        ("Cluster", "postgresql.cnpg.io") => Some(json!({"metadata": {"annotations": {"cnpg.io/hibernation": "on"}}})),
        _ => None,
    }
}

/// A patch that the agent could not undo, or that would make the object pass for another, is no way to stop it.
pub fn is_reversible(patch: &Value) -> bool {
    let only = |map: &Value, fields: [&str; 2]| {
        map.as_object()
            .is_some_and(|map| map.iter().all(|(key, value)| fields.contains(&key.as_str()) && value.is_object()))
    };
    only(patch, ["spec", "metadata"])
        && patch.get("metadata").is_none_or(|metadata| only(metadata, ["labels", "annotations"]))
        && *patch != json!({})
}

impl Family {
    pub fn stop_of(&self, workload: &Object, membership: &Membership) -> Stop {
        let own = self.own_stop(workload, membership);
        // An operator does not scale the part of a whole that is gone.
        let whole_goes =
            |whole: &Object| workload.is_part_of(whole) && self.own_stop(whole, membership) == Stop::Delete;
        let has_rule = membership.rule(workload.kind()).is_some_and(|rule| rule.stop.is_some());
        if !has_rule && self.workloads.iter().any(whole_goes) { self.deletion(workload, membership) } else { own }
    }

    fn own_stop(&self, workload: &Object, membership: &Membership) -> Stop {
        let kind = workload.kind();
        if !kind.is_custom() {
            return if kind == Kind::Pod { self.deletion(workload, membership) } else { Stop::BuiltIn };
        }
        let ruled = membership.rule(kind).and_then(|rule| rule.stop.as_ref()).map(|stop| json!(stop));
        match (ruled.or_else(|| known_switch(kind)), self.scales.get(&kind)) {
            (Some(patch), _) if is_reversible(&patch) => Stop::Patch(patch),
            (Some(_), _) => Stop::Impossible(format!(
                "{} cannot be stopped: the `stop` of {kind} in spec.kinds must set fields of spec, labels or annotations",
                workload.id()
            )),
            // An operator that owns its claims may delete them with the replicas.
            (None, Some(_)) if !self.owned_claims.is_empty() => {
                impossible(workload, "scaling it could delete its claims")
            }
            (None, Some(path)) => Stop::Patch(
                path.rsplit('/').filter(|it| !it.is_empty()).fold(json!(0), |value, key| json!({key: value})),
            ),
            (None, None) => self.deletion(workload, membership),
        }
    }

    fn deletion(&self, workload: &Object, membership: &Membership) -> Stop {
        let has_claims = !self.owned_claims.is_empty()
            || self.operated().any(Object::has_claims)
            || membership.data.iter().any(|id| id.kind == Kind::PersistentVolumeClaim);
        match workload.kind() {
            _ if workload.is_finished() || workload.is_being_deleted() => Stop::Patch(json!({})),
            Kind::Pod => Stop::Delete,
            _ if workload.has_finalizers() => impossible(workload, "deleting it would run its finalizers"),
            _ if has_claims && membership.rules.volumes != Some(Volumes::Empty) => {
                impossible(workload, "deleting it could cut it off from its data")
            }
            _ => Stop::Delete,
        }
    }
}

fn impossible(workload: &Object, why: &str) -> Stop {
    let (id, kind) = (workload.id(), workload.kind());
    Stop::Impossible(format!("{id} cannot be stopped, since {why}; give {kind} a `stop` patch in spec.kinds"))
}
