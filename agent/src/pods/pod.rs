//! What the agent reads of a pod, and what it concludes from that.

use std::collections::BTreeSet;

use kube::ResourceExt;
use serde::{Deserialize, de::IgnoredAny};
use transship_api::{Labels, shorten, wire::PodGroup};
use transship_snapshot::workload::{DEFAULT_GRACE_SECONDS, PodNeeds};

use crate::{
    cluster::{Lean, LocalCopy},
    holding::{HoldingSpec, PodNote},
};

pub type Pod = Lean<Spec, Status>;

/// A CronJob names each Job after its time, in minutes since 1970.
const CRON_DIGITS: usize = 8;
/// Keeps a Holding small under an operator that names each Job anew.
const MOST_CONTROLLERS: usize = 2_000;
const PROBLEM_CHARACTERS: usize = 200;
/// What a private cluster says in place of a message that may name its nodes.
pub const WITHHELD: &str = "the cluster keeps the details private";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    pub node_name: String,
    termination_grace_period_seconds: Option<u64>,
    #[serde(flatten)]
    pub needs: PodNeeds,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    phase: String,
    conditions: Vec<Because>,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
    ephemeral_container_statuses: Vec<Container>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Because {
    r#type: String,
    status: String,
    reason: String,
    message: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Container {
    state: State,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct State {
    running: Option<IgnoredAny>,
    waiting: Option<Because>,
}

/// Where a pod comes from. It holds also after its owners are deleted.
#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    /// The names of its controller, and of the workload that made that.
    Controllers(Vec<String>),
    /// The name of its Job.
    Job(String),
    /// Its own name, and its labels.
    Bare(String, Labels),
}

/// How to tell an application's pods from others.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Owners {
    pub names: BTreeSet<String>,
    jobs: BTreeSet<String>,
    bare: BTreeSet<String>,
    labels: BTreeSet<Labels>,
}

/// The CronJob that would give a Job this name.
fn scheduled_by(job: &str) -> Option<&str> {
    let (name, time) = job.rsplit_once('-')?;
    (time.len() >= CRON_DIGITS && time.bytes().all(|byte| byte.is_ascii_digit())).then_some(name)
}

impl Origin {
    /// The top-level workload's name.
    pub fn workload(&self) -> Option<&str> {
        match self {
            Self::Controllers(names) => names.first().map(String::as_str),
            Self::Job(job) => scheduled_by(job).or(Some(job)),
            Self::Bare(..) => None,
        }
    }
}

impl Owners {
    pub fn of(spec: &HoldingSpec) -> Self {
        let labels = spec.footprint.iter().map(|workload| workload.labels.clone());
        let labels = labels.filter(|labels| !labels.is_empty()).collect();
        let bare = spec.footprint.iter().filter(|workload| workload.kind == "Pod").map(|pod| pod.name.clone());
        Self {
            names: spec.names(),
            jobs: spec.jobs.iter().chain(&spec.verifying).cloned().collect(),
            bare: bare.collect(),
            labels,
        }
    }

    /// Notes what the copy's pods are known by. A Job that is named after its schedule needs no note, and so no write.
    pub fn note(spec: &mut HoldingSpec, copy: &LocalCopy) {
        spec.footprint.extend(copy.family.footprint(&copy.membership));
        let room = MOST_CONTROLLERS.saturating_sub(spec.made.len());
        let new: Vec<&str> = copy.family.controllers().filter(|name| !spec.made.contains(*name)).take(room).collect();
        spec.made.extend(new.into_iter().map(str::to_owned));
        let names = spec.names();
        let by_hand = copy.job_names().filter(|job| scheduled_by(job).is_none_or(|name| !names.contains(name)));
        spec.jobs.extend(by_hand.map(str::to_owned));
    }

    pub fn own(&self, origin: &Origin) -> bool {
        match origin {
            Origin::Controllers(names) => names.iter().any(|name| self.names.contains(name)),
            Origin::Job(job) => {
                self.jobs.contains(job)
                    || self.names.contains(job)
                    || scheduled_by(job).is_some_and(|name| self.names.contains(name))
            }
            Origin::Bare(name, labels) => {
                self.bare.contains(name)
                    || self.labels.iter().any(|wanted| wanted.iter().all(|(key, value)| labels.get(key) == Some(value)))
            }
        }
    }
}

impl Pod {
    pub fn origin(&self) -> Origin {
        let Some(owner) = self.maker() else { return Origin::Bare(self.name().to_owned(), self.labels().clone()) };
        if owner.kind == "Job" {
            return Origin::Job(owner.name.clone());
        }
        let hash = self.labels().get("pod-template-hash").filter(|_| owner.kind == "ReplicaSet");
        let maker = owner.name.rsplit_once('-').filter(|(_, suffix)| hash.is_some_and(|hash| hash == suffix));
        Origin::Controllers(maker.map(|(name, _)| name.to_owned()).into_iter().chain([owner.name.clone()]).collect())
    }

    fn containers(&self) -> impl Iterator<Item = &State> {
        let status = &self.status;
        let lists = [&status.init_container_statuses, &status.container_statuses, &status.ephemeral_container_statuses];
        lists.into_iter().flatten().map(|container| &container.state)
    }

    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(|condition| condition.r#type == "Ready" && condition.status == "True")
    }

    pub fn group(&self) -> PodGroup {
        self.spec.needs.group(self.namespace(), self.labels())
    }

    /// Whether the scheduler has tried it, and found no node.
    pub fn is_unschedulable(&self) -> bool {
        let waits = self.spec.node_name.is_empty() && self.metadata.deletion_timestamp.is_none();
        waits && self.status.conditions.iter().any(|why| why.reason == "Unschedulable")
    }

    /// Whether the scheduler no longer counts its requests.
    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    /// Whether its kubelet has said that no container runs and none will start again. The garbage collector also sets
    /// the phase, for pods of a node that it cannot reach, and that proves nothing.
    pub fn has_ended(&self) -> bool {
        self.is_finished()
            && self.containers().all(|state| state.running.is_none())
            && self.status.conditions.iter().all(|condition| condition.reason != "DeletionByPodGC")
    }

    /// `None` until it is given to a node.
    pub fn note(&self) -> Option<PodNote> {
        let grace = self.spec.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
        (!self.spec.node_name.is_empty()).then(|| PodNote {
            uid: self.uid().to_owned(),
            name: self.name().to_owned(),
            node: self.spec.node_name.clone(),
            grace_seconds: u32::try_from(grace).unwrap_or(u32::MAX),
            vanished: None,
            node_heard: None,
            vouched: false,
        })
    }

    /// What keeps it from starting, beyond the time that takes. Kubernetes' message may count or name nodes.
    pub fn problem(&self, private: bool) -> Option<String> {
        let waiting = self.containers().filter_map(|state| state.waiting.as_ref());
        let stuck = waiting.filter(|why| !matches!(why.reason.as_str(), "" | "ContainerCreating" | "PodInitializing"));
        let why = stuck.chain(self.status.conditions.iter().filter(|why| why.reason == "Unschedulable")).next()?;
        let message = if private { WITHHELD } else { &why.message };
        Some(shorten(&format!("Pod/{}: {}: {message}", self.name(), why.reason), PROBLEM_CHARACTERS))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_the_kubelets_word_ends_a_pod() {
        let collected = json!([{"reason": "DeletionByPodGC"}]);
        let table = [
            ("Failed", "terminated", json!([]), true),
            ("Failed", "waiting", json!([]), true),
            ("Running", "terminated", json!([]), false),
            ("Failed", "running", json!([]), false),
            ("Failed", "waiting", collected, false),
        ];
        for (phase, state, conditions, ended) in table {
            let status =
                json!({"phase": phase, "conditions": conditions, "containerStatuses": [{"state": {state: {}}}]});
            let pod: Pod = from_value(json!({"metadata": {}, "status": status})).unwrap();
            assert_eq!(pod.has_ended(), ended, "{status}");
        }
    }

    #[test]
    fn a_controlled_pod_is_known_by_its_owners_and_not_by_its_labels() {
        let labels = Labels::from([("app".into(), "web".into())]);
        let owners = Owners {
            names: ["web".into()].into(),
            jobs: ["fix".into()].into(),
            labels: [labels].into(),
            ..Owners::default()
        };
        let table = [
            (Some(("ReplicaSet", "web-abc")), true),
            (Some(("ReplicaSet", "web-admin-abc")), false),
            (Some(("Job", "web-29000000")), true),
            (Some(("Job", "web-2")), false),
            (Some(("Job", "fix")), true),
            (Some(("ReplicaSet", "fix-abc")), false),
            (Some(("StatefulSet", "web")), true),
            (None, true),
        ];
        for (owner, owned) in table {
            let reference = owner.map(|(kind, name)| json!([{"apiVersion": "v1", "uid": "1", "kind": kind, "name": name, "controller": true}]));
            let metadata = json!({"labels": {"app": "web", "pod-template-hash": "abc"}, "ownerReferences": reference});
            let pod: Pod = from_value(json!({"metadata": metadata})).unwrap();
            assert_eq!(owners.own(&pod.origin()), owned, "{owner:?}");
        }
    }
}
