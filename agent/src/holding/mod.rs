//! `Holding`: all that the agent stores about one application. While it carries the label [`GUARDED`] it is also a
//! parameter of the guard, so one write records an order and switches the guard.

mod store;

use std::collections::BTreeSet;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use store::Holdings;
use transship_api::{
    AppKey, Moment, SnapshotId, is_default,
    ledger::{Stance, TaskKind, Workload},
    resources::Workloads,
    wire::{Override, Rules},
};
use transship_protocol::agent::Record;
use transship_snapshot::{Digest, Membership, ObjectId, volumes::Cargo};

use crate::guard::Rule;

pub const GUARDED: &str = "agent.transship.dev/guarded";

#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "agent.transship.dev",
    version = "v1alpha1",
    kind = "Holding",
    namespaced,
    category = "transship",
    doc = "What a Transship agent has been ordered to do with one application",
    printcolumn = r#"{"name":"Stance","type":"string","jsonPath":".spec.record.standing.want.stance"}"#,
    printcolumn = r#"{"name":"Class","type":"string","jsonPath":".spec.record.standing.event.classification"}"#,
    printcolumn = r#"{"name":"Epoch","type":"integer","jsonPath":".spec.record.epoch.number"}"#,
    printcolumn = r#"{"name":"Guarded","type":"string","jsonPath":".metadata.labels.agent\\.transship\\.dev/guarded"}"#,
    printcolumn = r#"{"name":"Override","type":"string","jsonPath":".spec.override"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct HoldingSpec {
    /// The application in this cluster.
    pub application: AppKey,
    /// The same application in the hub.
    pub known_as: AppKey,
    #[serde(default)]
    pub record: Record,
    #[serde(default)]
    pub members: Workloads,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Rules,
    /// The controllers that operators have put between a member and its pods.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub made: BTreeSet<String>,
    /// The Helm releases that move with it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub releases: BTreeSet<String>,
    /// The member workloads, as found here and elsewhere.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<Workload>")]
    pub footprint: BTreeSet<Workload>,
    /// Set while the cluster's owner overrides the hub.
    #[serde(rename = "override", default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Override>,
    /// What the guard refuses. The agent derives it from the other fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<Rule>,
    /// The Jobs of member CronJobs whose names do not tell where they come from.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub jobs: BTreeSet<String>,
    /// The Jobs and pods of the last snapshot that run once, and were started here.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<ObjectId>")]
    pub started: BTreeSet<ObjectId>,
    /// The verification Job, from before it is created until it is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verifying: Option<String>,
    /// From before the first mover is created until the last is deleted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_movers: bool,
    /// The claims that a move may copy from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Offer>,
    /// Pods that have not been seen to end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<PodNote>,
    /// The claims and Secrets that the application had here.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<ObjectId>")]
    pub data: BTreeSet<ObjectId>,
    /// The content of the last snapshot that was sealed or compared here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<SealedNote>,
    /// The objects that a removal under way may delete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removing: Vec<Doomed>,
}

/// A pod that was given to a node.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodNote {
    pub uid: String,
    pub name: String,
    pub node: String,
    pub grace_seconds: u32,
    /// When it was first missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vanished: Option<Moment>,
    /// Its node's first sign of life since then, from which its grace period counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_heard: Option<Moment>,
    /// The cluster's owner has vouched that its node is off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vouched: bool,
}

impl PodNote {
    /// Whether it counts as ended only on the owner's word.
    pub fn is_waived(&self) -> bool {
        self.vouched && self.vanished.is_some()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SealedNote {
    pub snapshot: SnapshotId,
    /// Keyed with a secret of the agent's.
    pub digest: Digest,
    /// Of the numbers of replicas, if it was sealed here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub snapshot: SnapshotId,
    pub cargoes: Vec<Cargo>,
    /// For each, the node on which the application last had it mounted.
    #[serde(default)]
    pub nodes: Vec<String>,
    /// They were offered under a stop that has lasted since, and the move has not been given up.
    #[serde(default)]
    pub stopped: bool,
}

/// An object that may be deleted as long as it is this very one, with this content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Doomed {
    pub object: ObjectId,
    pub uid: String,
    /// For a Secret, it covers the UID and the resource version instead of the content.
    pub digest: Digest,
}

impl HoldingSpec {
    /// The record of an application that no order has named.
    pub fn new(application: &AppKey) -> Self {
        Self {
            application: application.clone(),
            known_as: application.clone(),
            record: Record::default(),
            members: Workloads::default().or_named(&application.name),
            rules: Rules::default(),
            made: BTreeSet::new(),
            releases: BTreeSet::new(),
            footprint: BTreeSet::new(),
            owner: None,
            guard: None,
            jobs: BTreeSet::new(),
            started: BTreeSet::new(),
            verifying: None,
            has_movers: false,
            offer: None,
            pods: Vec::new(),
            data: BTreeSet::new(),
            sealed: None,
            removing: Vec::new(),
        }
    }

    pub fn stance(&self, now: Moment) -> Stance {
        self.record.stance(self.owner, now)
    }

    pub fn guarded(&self, now: Moment) -> bool {
        self.record.guarded(self.owner, now)
    }

    /// The names of the controllers of its pods, whether or not they exist here.
    pub fn names(&self) -> BTreeSet<String> {
        let found = self.footprint.iter().map(|workload| workload.name.clone()).chain(self.made.iter().cloned());
        found.chain(self.members.names.iter().map(ToString::to_string)).collect()
    }

    pub fn known(&self) -> BTreeSet<ObjectId> {
        self.footprint.iter().filter_map(|it| Some(ObjectId::new(it.kind.parse().ok()?, &it.name))).collect()
    }

    pub fn membership(&self) -> Membership {
        let stance = self.stance(transship_runtime::now());
        Membership {
            application: self.application.name.to_string(),
            workloads: self.members.clone(),
            rules: self.rules.clone(),
            known: self.known(),
            data: self.data.clone(),
            in_motion: stance == Stance::Start || stance.stops(),
        }
    }

    /// What was sealed here for the standing task, if that is `Seal`.
    pub fn standing_seal(&self) -> Option<&SealedNote> {
        let task = self.record.standing.want.task.as_ref().filter(|task| task.kind == TaskKind::Seal)?;
        self.sealed.as_ref().filter(|sealed| sealed.snapshot == task.snapshot)
    }

    pub fn digest_of(&self, snapshot: &SnapshotId) -> Option<&Digest> {
        self.sealed.as_ref().filter(|sealed| sealed.snapshot == *snapshot).map(|sealed| &sealed.digest)
    }
}
