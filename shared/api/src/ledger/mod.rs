//! The hub's whole memory of one application. It is stored in `Application.status.ledger` in one write, and every
//! order is derived from what was stored.

mod data;
mod economy;
mod epoch;
mod holder;
mod moves;
mod quote;
mod rehearsal;
mod traffic;

use std::collections::BTreeMap;

pub use data::{Kept, Measured, RestrictedData, Storage, Transfer};
pub use economy::{Away, Economy};
pub use epoch::{Epoch, Lineage};
pub use holder::{Holder, Role, Stance, Task, TaskKind, Tie, Want};
pub use moves::{
    Cause, Decision, Ending, LateEdit, Move, Reason, Refusal, Refused, Stage, Step, StepTime, Upload, Why,
};
pub use quote::{Added, Parts, Quote, Score};
pub use rehearsal::{DryRun, Rehearsal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use traffic::{Announcement, ClusterEndpoint, Endpoint, EndpointPort, Traffic};

use crate::{ClassName, ClusterName, Labels, Moment, SnapshotId, is_default, resources::Workloads};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Ledger {
    /// Every epoch that was issued for this application.
    pub lineage: Lineage,
    /// The classification in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    /// The stored event that was last looked at, as `UID/GENERATION`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub consumed: String,
    /// A restriction that still applies because of its policy's `holdFor`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<Held>,
    /// The epoch and time at which every cluster was last asked to answer afresh.
    pub round: Round,
    /// The epoch of the orders for clusters that are not holders.
    pub bystander_epoch: u64,
    /// Set while the hub asks where the application is. Nothing moves meanwhile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survey: Option<Survey>,
    /// The `spec.workloads` that the orders name.
    #[serde(skip_serializing_if = "is_default")]
    pub members: Workloads,
    /// The workloads that were found, by which the guard knows the application.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub footprint: Vec<Workload>,
    /// Whether the workloads have volumes, Jobs or a StatefulSet, which makes `StopFirst` the default.
    #[serde(skip_serializing_if = "is_default")]
    pub stateful: bool,
    /// Whether a home has a GitOps mark that is not acknowledged.
    #[serde(skip_serializing_if = "is_default")]
    pub tracked: bool,
    /// The placement. The first is the primary.
    pub homes: Vec<ClusterName>,
    /// The number of copies that the placement was last made for.
    pub copies: u32,
    /// Every cluster that might hold the application.
    pub holders: BTreeMap<ClusterName, Holder>,
    /// Why a better placement is still wanted, although the present one is allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seeking: Option<Cause>,
    /// The classification has changed, and the hub does not know yet whether that calls for a move.
    #[serde(skip_serializing_if = "is_default")]
    pub undecided: bool,
    /// The latest move, running or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Move>,
    /// How many moves the hub has begun by itself.
    pub moves: u64,
    /// Destinations that failed, and when they are tried again.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub setbacks: BTreeMap<ClusterName, Setback>,
    /// The homes that fail a requirement on their facts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lapses: Vec<Lapse>,
    /// Set by an abort: no automatic move begins until a retry or a new classification.
    #[serde(skip_serializing_if = "is_default")]
    pub aborted: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub standby: Standby,
    /// The clusters that a restriction would send the application to, and what their checks say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rehearsals: Vec<Rehearsal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<DryRun>,
    #[serde(skip_serializing_if = "is_default")]
    pub economy: Economy,
    /// The values of the annotations that were acted on, so that each acts once.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub obeyed: BTreeMap<String, String>,
    /// Claims and Secrets of the application in clusters that it has left.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remains: BTreeMap<ClusterName, Vec<String>>,
    /// Workloads that its operator may have made, and that nothing stops. They outlast the System that guessed them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guesses: Vec<Guess>,
    /// The clusters where moves with `volumes: Copy` have left claims.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kept: BTreeMap<ClusterName, Kept>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restricted_data: Vec<RestrictedData>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Measured>,
    #[serde(skip_serializing_if = "is_default")]
    pub traffic: Traffic,
    /// When a forbidden cluster last confirmed that its containers had ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_stop: Option<Moment>,
    /// Whether the application is cleared for `event`.
    pub cleared: bool,
}

/// A classification event that was accepted.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub classification: ClassName,
    /// The highest sequence so far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u64>,
    /// Always later than the event before. It orders events of equal sequence after a restore.
    pub time: Moment,
}

impl Event {
    pub fn is_newer_than(&self, other: &Self) -> bool {
        (self.sequence, self.time) > (other.sequence, other.time)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Held {
    pub classification: ClassName,
    pub until: Moment,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Round {
    pub epoch: u64,
    pub began: Moment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    /// An agent holds an epoch that this hub did not issue, so every possible holder must answer.
    pub frozen: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Guess {
    pub cluster: ClusterName,
    /// Such as `Deployment/db`.
    pub object: String,
}

/// A top-level workload, and the labels that select its pods.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Workload {
    pub kind: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// `spec.workloads` does not select it by itself: an annotation or another member brings it along.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attached: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setback {
    pub reason: Reason,
    pub at: Moment,
    pub until: Moment,
    /// Failures in a row. Each doubles the wait.
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lapse {
    pub cluster: ClusterName,
    /// A digest of the expression, so that an edited one starts its own time.
    pub expression: String,
    pub since: Moment,
}

/// The primary's snapshot between moves. One serves failover, the other copies and rehearsals.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Standby {
    /// The one that has been uploaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<Sealed>,
    /// The one that the primary is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<Sealed>,
    /// The clusters that the application failed over from, while it is to return there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub return_to: Vec<ClusterName>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sealed {
    pub snapshot: SnapshotId,
    pub source: ClusterName,
    /// The standbys, which a failover can start from it.
    pub readers: Vec<ClusterName>,
    /// Who else can open it: copies that follow the primary, and clusters that rehearse.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guests: Vec<ClusterName>,
    /// The other copies, which can at least compare themselves with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<ClusterName>,
    pub at: Moment,
    /// What the pods ask for: the source cannot say when it is needed.
    #[serde(default)]
    pub demand: Vec<crate::wire::PodGroup>,
}

impl Standby {
    /// The snapshot that a failover starts from.
    pub fn for_failover(&self) -> Option<&Sealed> {
        self.sealed.as_ref().filter(|sealed| !sealed.readers.is_empty())
    }
}

impl Ledger {
    /// The move that has not ended, if there is one.
    pub fn moving(&self) -> Option<&Move> {
        self.latest.as_ref().filter(|latest| latest.ending.is_none())
    }

    /// The move that has chosen its destinations and not yet cut over to them, if there is one.
    pub fn handing_over(&self) -> Option<&Move> {
        self.moving().filter(|moving| (Step::Snapshot..Step::CutOver).contains(&moving.step()))
    }

    /// Whether the running move waits for its source to seal this snapshot.
    pub fn is_sealing(&self, snapshot: &SnapshotId) -> bool {
        self.moving().is_some_and(|it| it.step() == Step::Snapshot && it.snapshot.as_ref() == Some(snapshot))
    }

    /// The move whose volumes are being copied, if there is one.
    pub fn copying(&self) -> Option<&Move> {
        self.moving().filter(|it| it.transfer.is_some() && (Step::Copy..=Step::FinalCopy).contains(&it.step()))
    }

    /// The copies that the running move leaves, and that still take requests.
    pub fn serving_on(&self) -> impl Iterator<Item = &ClusterName> {
        let switching = self.moving().is_some_and(Move::is_switching);
        let serves = move |holder: &Holder| switching && holder.role == Role::Leaving && !holder.want.stance.stops();
        self.holders.iter().filter(move |(_, holder)| serves(holder)).map(|(cluster, _)| cluster)
    }

    /// The classification whose policy applies now.
    pub fn governing(&self) -> Option<&ClassName> {
        let held = self.held.as_ref().map(|held| &held.classification);
        held.or(self.event.as_ref().map(|event| &event.classification))
    }

    /// Every snapshot that is still needed.
    pub fn snapshots(&self) -> impl Iterator<Item = &SnapshotId> {
        let standby = [&self.standby.sealed, &self.standby.asked].into_iter().flatten().map(|sealed| &sealed.snapshot);
        let held = self.holders.values().filter_map(|holder| holder.snapshot.as_ref());
        let moved = self
            .moving()
            .into_iter()
            .flat_map(|moving| moving.snapshot.iter().chain(moving.late_edit.as_ref().map(|edit| &edit.snapshot)));
        standby.chain(held).chain(moved).chain(self.dry_run.as_ref().map(|run| &run.snapshot))
    }
}
