//! The guard: an admission policy that refuses an application's workloads and pods where it must not run.

mod manifests;
mod probe;

use std::collections::BTreeSet;

pub use manifests::manifests;
pub use probe::probe;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use transship_api::{AppKey, Labels, Moment, identity::sha256_hex, wire::Override};
use transship_snapshot::Kind;

use crate::holding::HoldingSpec;

/// What the policy reads from a Holding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// The names of workloads.
    pub names: Vec<String>,
    /// Sets of pod labels.
    pub labels: Vec<Labels>,
    /// Bare pods and custom resources, like `Kafka.kafka.strimzi.io/bus`.
    #[serde(default)]
    pub objects: Vec<String>,
    /// Helm releases.
    #[serde(default)]
    pub releases: Vec<String>,
    /// What a refused caller is told.
    pub message: String,
}

impl Rule {
    /// `None` while the guard is to be off.
    pub fn of(spec: &HoldingSpec, now: Moment) -> Option<Self> {
        if !spec.guarded(now) {
            return None;
        }
        let names: Vec<String> = spec.names().into_iter().chain([probe_name(&spec.application)]).collect();
        let labels = spec.footprint.iter().map(|workload| &workload.labels).filter(|labels| !labels.is_empty());
        let labels: Vec<Labels> = labels.cloned().collect::<BTreeSet<_>>().into_iter().collect();
        let objects = spec.known().into_iter().filter(|id| !Kind::WORKLOADS.contains(&id.kind));
        let objects: Vec<String> = objects.map(|id| id.to_string()).collect();
        let releases: BTreeSet<&String> = spec.releases.iter().chain(&spec.members.helm_release).collect();
        let releases: Vec<String> = releases.into_iter().cloned().collect();
        // The revision lets a probe tell this rule from an older one that the API server still applies.
        let revision = short_hash(&format!("{names:?}{labels:?}{objects:?}{releases:?}"));
        let (mark, why, known_as) = (mark(&spec.application), why(spec), &spec.known_as);
        let message = format!("{mark} {why}. Run `transship where {known_as}` to see where it runs (rule {revision})");
        Some(Self { names, labels, objects, releases, message })
    }

    /// Whether they differ at most in what a refused caller is told.
    pub fn refuses_as(&self, other: &Self) -> bool {
        *self == Self { message: self.message.clone(), ..other.clone() }
    }
}

fn why(spec: &HoldingSpec) -> String {
    let standing = &spec.record.standing;
    match &standing.event {
        _ if spec.owner == Some(Override::Stop) => "the cluster's owner has stopped it".to_owned(),
        Some(event) if standing.want.forbidden => {
            format!("its classification, {}, forbids this cluster", event.classification)
        }
        _ if spec.record.left => "it has moved away".to_owned(),
        _ => "it is stopped here for a move".to_owned(),
    }
}

/// How every message of this application's guard begins.
fn mark(application: &AppKey) -> String {
    format!("Transship keeps {application} out of this cluster:")
}

/// Whether a refusal came from this application's guard.
pub fn refused(application: &AppKey, message: &str) -> bool {
    message.contains(&mark(application))
}

/// A name that only this application's guard refuses. The API server tells of just one refusal, so a name that two
/// guards share would hide one of them.
fn probe_name(application: &AppKey) -> String {
    format!("transship-probe-{}", short_hash(&application.to_string()))
}

fn short_hash(text: &str) -> String {
    sha256_hex(text.as_bytes()).chars().take(12).collect()
}

#[cfg(test)]
mod tests {
    use transship_api::ledger::Workload;

    use super::*;

    #[test]
    fn a_rule_exists_only_while_guarded_and_its_message_follows_its_content() {
        let (application, now) = ("shop/web".parse().unwrap(), Moment::default());
        let mut spec = HoldingSpec::new(&application);
        assert_eq!(Rule::of(&spec, now), None);
        spec.owner = Some(Override::Stop);
        let first = Rule::of(&spec, now).unwrap();
        spec.footprint.insert(Workload {
            kind: "Job".into(),
            name: "once".into(),
            labels: Labels::new(),
            attached: false,
        });
        let second = Rule::of(&spec, now).unwrap();
        assert!(second.labels.is_empty() && second.names.contains(&"once".into()));
        assert_ne!(first.message, second.message);
        assert!(!first.refuses_as(&second) && first.refuses_as(&Rule { message: String::new(), ..first.clone() }));
        assert!(refused(&application, &first.message) && !refused(&"shop/we".parse().unwrap(), &first.message));
    }
}
