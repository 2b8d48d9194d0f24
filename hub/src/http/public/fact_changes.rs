//! What a patch of facts may say, and what it makes of a cluster's status.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use transship_api::{
    Moment, limits,
    resources::ClusterStatus,
    shorten,
    wire::{CUSTOM_KINDS_FACT, ClusterPatch, OPEN_NAMESPACES_FACT, STALE_FACTS, TRUNCATED_FACTS, WORKLOADS_FACT},
};

use crate::http::Refusal;

const FIELDS: [&str; 3] = ["dynamicFacts", "facts", "gitRepo"];
const LONGEST_NAME: usize = 253;
/// Steward claims three, of a word each.
const MOST_CLAIMS: usize = 32;
const LONGEST_CLAIM: usize = 253;

type Facts = BTreeMap<String, String>;

/// The facts to set, as they are stored, or to remove.
#[derive(Clone, Default, PartialEq)]
pub struct Changes {
    dynamic: BTreeMap<String, Option<String>>,
    claimed: BTreeMap<String, Option<String>>,
}

impl Changes {
    pub fn parse(patch: Map<String, Value>) -> Result<Self, Refusal> {
        for (field, value) in &patch {
            if !FIELDS.contains(&field.as_str()) {
                let field = shorten(field, 80);
                return Err(Refusal::bad_request(format!(
                    "only facts can be patched; change {field:?} in the Cluster"
                )));
            }
            if !value.is_object() {
                return Err(Refusal::bad_request(format!("{field} must be an object")));
            }
        }
        let ClusterPatch { dynamic_facts, facts: claimed, .. } = serde_json::from_value(patch.into())
            .map_err(|_| Refusal::bad_request("a static fact must be a string; send other values in dynamicFacts"))?;
        let mut names = dynamic_facts.keys().chain(claimed.keys());
        if names.any(|name| !(1..=LONGEST_NAME).contains(&name.len()) || name.contains(char::is_control)) {
            let reason = format!("a fact's name must have 1 to {LONGEST_NAME} printable characters");
            return Err(Refusal::bad_request(reason));
        }
        if claimed.values().flatten().any(|value| value.len() > LONGEST_CLAIM) {
            let reason = format!("a static fact is over the limit of {LONGEST_CLAIM} bytes; send it in dynamicFacts");
            return Err(Refusal::too_large(reason));
        }
        let encode = |(name, value): (String, Value)| (name, (!value.is_null()).then(|| value.to_string()));
        Ok(Self { dynamic: dynamic_facts.into_iter().map(encode).collect(), claimed })
    }

    /// These tell the hub where an application may be, and how far to trust that.
    pub fn leave_the_agents_facts_alone(&self, has_agent: bool) -> Result<(), Refusal> {
        let about_them = [STALE_FACTS, TRUNCATED_FACTS].into_iter().filter(|_| has_agent);
        let mut reserved = [WORKLOADS_FACT, OPEN_NAMESPACES_FACT].into_iter().chain(about_them);
        reserved.find(|name| self.dynamic.contains_key(*name)).map_or(Ok(()), |name| {
            Err(Refusal::forbidden(format!("only the cluster's agent may write the fact {name}; choose another name")))
        })
    }

    /// Whether they may be stored late. Residency rests on the others, or a schema can be sent only after them.
    /// A removal does not wait either: the cluster's owner may be withholding that fact.
    pub fn is_routine(&self) -> bool {
        let pressing = [WORKLOADS_FACT, OPEN_NAMESPACES_FACT, STALE_FACTS, TRUNCATED_FACTS, CUSTOM_KINDS_FACT];
        self.dynamic.values().all(Option::is_some) && !pressing.into_iter().any(|name| self.dynamic.contains_key(name))
    }

    /// How many facts they set or remove.
    pub fn names(&self) -> usize {
        self.dynamic.len() + self.claimed.len()
    }

    pub fn then(mut self, later: Self) -> Self {
        self.dynamic.extend(later.dynamic);
        self.claimed.extend(later.claimed);
        self
    }

    /// Whether the status has changed. A refusal leaves it as it was.
    pub fn apply(&self, status: &mut ClusterStatus, now: Moment) -> Result<bool, Refusal> {
        let (dynamic, claimed) = (merged(&status.facts, &self.dynamic), merged(&status.claimed_facts, &self.claimed));
        let size: usize = dynamic.iter().map(|(name, value)| name.len() + value.len()).sum();
        if size > limits::FACTS_BYTES {
            let kib = size >> 10;
            let reason = format!("the facts would have {kib} KiB, over the limit of 1 MiB a cluster; remove some");
            return Err(Refusal::too_large(reason));
        }
        if claimed.len() > MOST_CLAIMS {
            let reason = format!("the static facts would be over the limit of {MOST_CLAIMS}; use dynamicFacts");
            return Err(Refusal::too_large(reason));
        }
        let changed = dynamic != status.facts || claimed != status.claimed_facts;
        // The planner reads this time, so a claim must not move it.
        if dynamic != status.facts {
            status.facts_changed_at = Some(now);
        }
        (status.facts, status.claimed_facts) = (dynamic, claimed);
        Ok(changed)
    }
}

fn merged(stored: &Facts, changes: &BTreeMap<String, Option<String>>) -> Facts {
    let mut facts = stored.clone();
    for (name, value) in changes {
        match value {
            Some(value) => facts.insert(name.clone(), value.clone()),
            None => facts.remove(name),
        };
    }
    facts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn apply(status: &mut ClusterStatus, patch: Value) -> Result<bool, Refusal> {
        Changes::parse(serde_json::from_value(patch).unwrap())?.apply(status, Moment::from_millis(1))
    }

    #[test]
    fn a_refused_patch_names_its_fault_and_changes_nothing() {
        let many: Map<_, _> = (0..=MOST_CLAIMS).map(|index| (index.to_string(), json!("x"))).collect();
        for (mut patch, status, cause) in [
            (json!({"displayName": "x"}), 400, "displayName"),
            (json!({"facts": ["x"]}), 400, "object"),
            (json!({"gitRepo": "x"}), 400, "object"),
            (json!({"facts": {"region": 1}}), 400, "string"),
            (json!({"facts": {"": "x"}}), 400, "253"),
            (json!({"facts": {"region": "x".repeat(254)}}), 413, "253"),
            (json!({"facts": many}), 413, "32"),
        ] {
            patch["dynamicFacts"] = json!({"good": 1});
            let mut stored = ClusterStatus::default();
            let refusal = apply(&mut stored, patch).unwrap_err();
            assert!(refusal.status == status && refusal.reason.contains(cause), "{refusal:?}");
            assert_eq!(stored, ClusterStatus::default());
        }
    }

    #[test]
    fn what_residency_rests_on_is_the_agents_alone() {
        let allowed = |name: &str, has_agent| {
            let patch = serde_json::from_value(json!({"dynamicFacts": {name: null}})).unwrap();
            Changes::parse(patch).unwrap().leave_the_agents_facts_alone(has_agent).is_ok()
        };
        let names = ["workloads", "openNamespaces", "staleFacts", "truncatedFacts", "nodes"];
        assert_eq!(names.map(|name| allowed(name, true)), [false, false, false, false, true]);
        assert_eq!(names.map(|name| allowed(name, false)), [false, false, true, true, true]);
    }

    #[test]
    fn a_claim_is_kept_apart_and_repeating_it_changes_nothing() {
        let (mut status, patch) = (ClusterStatus::default(), json!({"facts": {"region": "alps"}}));
        assert!(apply(&mut status, patch.clone()).unwrap());
        assert_eq!(
            status,
            ClusterStatus { claimed_facts: [("region".into(), "alps".into())].into(), ..Default::default() }
        );
        assert!(!apply(&mut status, patch).unwrap());
        assert!(apply(&mut status, json!({"facts": {"region": null}})).unwrap());
        assert_eq!(status, ClusterStatus::default());
    }
}
