//! One move, and the typed reasons that decisions give.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Quote, Transfer};
use crate::{
    AppKey, ClusterName, Moment, SnapshotId, is_default, shorten,
    wire::{Findings, Recipient},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    /// The Migration that shows this move.
    pub name: String,
    /// That Migration's UID, if a user made it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
    pub cause: Cause,
    /// The clusters that a user asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requested: Vec<ClusterName>,
    #[serde(default)]
    pub from: Vec<ClusterName>,
    #[serde(default)]
    pub to: Vec<ClusterName>,
    /// The cluster whose objects are copied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<ClusterName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stop_first: bool,
    /// The steps of the present attempt. The last one is under way.
    pub steps: Vec<StepTime>,
    /// Why it waits, or why it ended as it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub blocked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub decision: Decision,
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Findings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub late_edit: Option<LateEdit>,
    /// Set while a deployment waits for its snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upload: Option<Upload>,
    /// Set if it copies volumes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transfer: Option<Transfer>,
    /// Why it went back to its sources after the cut-over, while they still served.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turned_back: Option<Reason>,
}

/// A snapshot that a user is to seal and upload.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    pub snapshot: SnapshotId,
    /// The application in the member clusters, which the seal names.
    pub application: AppKey,
    /// The only clusters that it may be sealed for.
    pub recipients: Vec<Recipient>,
}

/// An edit that was made in the source after it was sealed, on its way to the new primary.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LateEdit {
    pub snapshot: SnapshotId,
    pub to: ClusterName,
    pub since: Moment,
    pub stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    Sealing,
    Merging,
    Over,
}

impl Move {
    pub fn step(&self) -> Step {
        self.steps.last().map_or(Step::Plan, |last| last.name)
    }

    /// Whether it has cut over, and the copies that it leaves still get requests.
    pub fn is_switching(&self) -> bool {
        self.ending.is_none() && matches!(self.step(), Step::Switch | Step::Drain)
    }

    /// Whether it has chosen destinations and waits for nothing but its own steps.
    pub fn is_active(&self) -> bool {
        self.ending.is_none() && !self.blocked && self.step() != Step::Plan
    }
}

/// Residency: it is where it may not be. Preference: its classification changed. Copies: their number changed.
/// Drain: a cluster's taint sends it away. Failover: a cluster fell silent. Return: that cluster is back.
/// Requirement: a cluster's facts have failed one for long enough. Deploy: a user brings it from manifests.
/// Saving: the bill falls. Burst: pods stay pending in its cluster. BurstReturn: that cluster has room again.
/// System: it goes along with the components that it is linked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Cause {
    Residency,
    Preference,
    Copies,
    Drain,
    Requirement,
    Failover,
    Return,
    Manual,
    Deploy,
    Saving,
    Burst,
    BurstReturn,
    System,
}

impl Cause {
    /// Whether a user's Migration asked for the move.
    pub fn is_requested(self) -> bool {
        matches!(self, Self::Manual | Self::Deploy)
    }

    /// Whether it comes from the hub's review of the whole fleet.
    pub fn is_advised(self) -> bool {
        matches!(self, Self::Saving | Self::Burst | Self::BurstReturn)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Step {
    Plan,
    Snapshot,
    Check,
    Copy,
    Stop,
    FinalCopy,
    Start,
    Ready,
    Verify,
    CutOver,
    Switch,
    Drain,
    Retire,
    Confirm,
    RollBack,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct StepTime {
    pub name: Step,
    pub started: Moment,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finished: Option<Moment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ending {
    Succeeded,
    RolledBack,
}

/// What the oracle said of the clusters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Decision {
    /// The best ten, best first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<Quote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusal>,
}

/// The clusters that were refused for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub reason: Why,
    pub count: u32,
    /// The first ten.
    pub clusters: Vec<Refused>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Refused {
    pub cluster: ClusterName,
    pub message: String,
}

/// A code for programs and a sentence for people.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: Why,
    pub message: String,
}

impl Reason {
    pub fn new(code: Why, message: impl AsRef<str>) -> Self {
        Self { code, message: shorten(message.as_ref(), 1_000) }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Why {
    // Why a cluster cannot take an application.
    Forbidden,
    UnknownCluster,
    Silent,
    NamespaceNotOpened,
    Tainted,
    RequirementUnmet,
    BadExpression,
    NoMatchingNode,
    NoRoom,
    Asked,
    NoSnapshot,
    StillLeaving,
    CheckFailed,
    NotReady,
    VerificationFailed,
    CopyFailed,
    DataRestricted,
    NoOperator,
    // Why a move waits or ended.
    NoDestination,
    NotFound,
    Unmovable,
    GitOps,
    CopiesDiffer,
    Unconfirmed,
    NotSwitched,
    Queued,
    Paused,
    Pinned,
    Observing,
    HubSuspect,
    Superseded,
    Aborted,
    DryRun,
    Moved,
    Linked,
    // What conditions say besides.
    Surveying,
    Rehearsing,
    Frozen,
    Unclassified,
    UnknownClassification,
    Conflict,
    Running,
    Stopped,
    Confirmed,
    ObjectsRemain,
    NoBlocker,
    NoSignal,
    Signalled,
    Invalid,
    Connected,
    NotJoined,
    FactsOnly,
    Revoked,
    Forgotten,
}

impl Why {
    /// Whether it takes more than a check to find out if this failure is over.
    pub fn is_dear_to_retry(self) -> bool {
        matches!(self, Self::NotReady | Self::VerificationFailed | Self::CopyFailed)
    }
}
