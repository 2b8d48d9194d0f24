//! An order, which is wanted state, and a report, which is what an agent found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Findings, Fit, Gauge, PodGroup, Rules};
use crate::{
    AppKey, ClassName, ClusterName, Span,
    identity::{PublicKeys, Statement},
    is_default,
    ledger::{Endpoint, Epoch, Event, Lineage, Storage, TaskKind, Want, Workload},
    resources::Workloads,
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// The application in the member cluster.
    pub application: AppKey,
    /// The same application in the hub, for messages that name `transship where`.
    pub known_as: AppKey,
    pub epoch: Epoch,
    pub lineage: Lineage,
    pub standing: Standing,
    pub members: Workloads,
    /// The workloads as found elsewhere, so that a cluster that never had them can guard against them.
    #[serde(default)]
    pub footprint: Vec<Workload>,
    /// Stop the copy after this long, whether or not the hub is heard from again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_in: Option<Span>,
    /// Whom the task `Seal` seals for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recipients: Vec<Recipient>,
    /// The seal is for a dry run, whose findings also name the objects that would be kept for others.
    #[serde(default, skip_serializing_if = "is_default")]
    pub explains: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Rules,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fit: Fit,
}

/// The part of an order that an agent keeps, and that a restored hub learns from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Standing {
    pub want: Want,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    /// Whether this cluster is part of the placement.
    #[serde(skip_serializing_if = "is_default")]
    pub home: bool,
    /// Every cluster that might hold the application.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<ClusterName>,
    /// The restricted classifications that its volumes hold data from.
    #[serde(rename = "restrictedData", skip_serializing_if = "Vec::is_empty")]
    pub restricted_data: Vec<ClassName>,
}

impl Standing {
    /// Whether claims that were offered to a move may still turn out to be superseded by it.
    pub fn may_have_sent(&self) -> bool {
        let sends = self.want.task.as_ref().is_some_and(|task| task.kind == TaskKind::Send);
        self.want.stance.stops() && (sends || !self.home)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Recipient {
    pub cluster: ClusterName,
    pub keys: PublicKeys,
    /// True: it can open the objects. False: it learns only their digest, to compare its own copy with.
    pub reads: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub application: AppKey,
    /// The highest epoch that the agent has recorded.
    pub epoch: Epoch,
    /// The last order that was not a survey.
    pub standing: Standing,
    /// Absent when the cluster could not be read. That is never "nothing there".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    /// How far the one-off part of `Start`, `Undo` or `Remove` has come.
    #[serde(default, skip_serializing_if = "is_default")]
    pub work: Progress,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Progress,
    /// What the task `Seal`, `Check` or `Sync` has found, whether it was done or refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub findings: Option<Findings>,
    /// How far the task `Send`, `Fetch` or `Finish` has come.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gauge: Option<Gauge>,
    /// Set while the cluster's owner overrides the hub.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overridden: Option<Override>,
    /// The last error, of something that is being tried again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

impl Statement for Report {
    const AUDIENCE: &'static str = "transship.dev/report";
}

/// The application in one cluster, as read from its API server after the order was recorded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Seen {
    /// A dry run, made before the rest was read, was refused by the guard.
    pub guard: bool,
    /// The member workloads that exist. Empty: there is no copy.
    pub workloads: Vec<Workload>,
    /// How many of them are stopped by Transship.
    pub halted: u32,
    /// Whether any pod may still run a container, or a controller may still start one. A pod that vanished without
    /// being seen to end counts until its grace period has passed on a live node.
    pub running: bool,
    /// There is a copy, none of it is halted, and all of it is ready.
    pub ready: bool,
    /// A workload says that it will not become ready, as with `ProgressDeadlineExceeded`.
    pub failed: bool,
    /// What keeps it from being ready or, when it is to stop, from being stopped.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// It has volumes, Jobs or a StatefulSet.
    pub stateful: bool,
    /// Its pods, at their full number also while halted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub demand: Vec<PodGroup>,
    #[serde(skip_serializing_if = "is_default")]
    pub storage: Storage,
    /// The ways into it from outside. Absent if they have not been read under this order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoints: Option<Vec<Endpoint>>,
    /// Why it cannot be moved from here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<String>,
    /// GitOps marks that are not acknowledged, each with what to pause or hand over. The hub decides what they block.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gitops: Vec<String>,
    /// What deserves a look and blocks nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Its claims and Secrets that exist here, like `Secret/db`. Listed under every stance but Keep, Run and Start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remains: Vec<String>,
    /// Nodes whose vanished pods count as ended only on the word of the cluster's owner.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub vouched: Vec<String>,
    /// While the task is `Seal`: the objects have changed since they were sealed.
    pub changed: bool,
}

impl Seen {
    pub fn has_copy(&self) -> bool {
        !self.workloads.is_empty()
    }

    /// Whether some workload is not halted.
    pub fn is_active(&self) -> bool {
        self.workloads.len() > self.halted as usize
    }

    /// Whether nothing runs and nothing is about to.
    pub fn is_quiet(&self) -> bool {
        !self.is_active() && !self.running
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Progress {
    #[default]
    Pending,
    Done,
    /// It cannot be done, for this reason, and is not tried again under this order.
    Refused(String),
}

/// What a cluster's owner can order with no hub. Stop: guard and stop. Lift: no guard, resume, and delete nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Override {
    Stop,
    Lift,
}
