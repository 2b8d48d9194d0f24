//! A cluster that might hold an application, and what the hub wants of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Moment, SnapshotId, is_default, wire::Override};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Holder {
    pub role: Role,
    /// The snapshot that this copy was made from (`Undoing`) or must equal to be deleted (`Leaving`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotId>,
    pub want: Want,
    /// The epoch of its order. Only a report of this epoch confirms anything.
    pub epoch: u64,
    /// When a copy that is forbidden here is stopped, moved or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_at: Option<Moment>,
    /// It has answered in the present round.
    #[serde(skip_serializing_if = "is_default")]
    pub heard: bool,
    /// It has confirmed that nothing of the application runs, and has not been told to run since.
    #[serde(skip_serializing_if = "is_default")]
    pub quiet: bool,
    /// It has confirmed its guard in the present round.
    #[serde(skip_serializing_if = "is_default")]
    pub guarded: bool,
    /// An operator has vouched that it is stopped. That counts for `StopFirst`, never for `Cleared`.
    #[serde(skip_serializing_if = "is_default")]
    pub waived: bool,
    /// Its owner has taken the application out of the hub's hands.
    #[serde(skip_serializing_if = "is_default")]
    pub overridden: Option<Override>,
    #[serde(skip_serializing_if = "is_default")]
    pub tie: Tie,
}

/// How a home stands to the primary. Loose: it was found, and is not known to be the same. Differs: it was found, is
/// not the same, and waits for a user's word. Follows: it is left untouched for as long as it is the same. Synced: it
/// is made the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tie {
    #[default]
    Loose,
    Differs,
    Follows,
    Synced,
}

/// Home: part of the placement. Arriving: a destination of the running move. Standby: a snapshot is sealed for it.
/// Leaving: to be stopped, then deleted. Undoing: a destination that is rolled back. Leftover: holds a stopped copy
/// that may not be deleted. Visitor: let go as soon as it shows that it holds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Home,
    Arriving,
    Standby,
    Leaving,
    Undoing,
    Leftover,
    #[default]
    Visitor,
}

/// The wanted state of an application in one cluster.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Want {
    pub stance: Stance,
    /// The snapshot that `Start`, `Undo` and `Remove` refer to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<SnapshotId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
    /// The classification forbids this cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub forbidden: bool,
    /// A digest of the order's rules and fit, if it has any. With other terms, a task is done again.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub terms: String,
}

/// Survey: go on as before, and say what is there. Idle: touch nothing; guard if forbidden or left. Keep: touch
/// nothing; no guard. Run: no guard; resume what was stopped. Start: as Run, and create what the snapshot has. Stop:
/// guard, and stop reversibly. Undo: as Stop, then delete what Start made. Remove: as Stop, then delete the copy if it
/// equals the snapshot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Stance {
    #[default]
    Survey,
    Idle,
    Keep,
    Run,
    Start,
    Stop,
    Undo,
    Remove,
}

impl Stance {
    pub fn stops(self) -> bool {
        matches!(self, Self::Stop | Self::Undo | Self::Remove)
    }

    pub fn runs(self) -> bool {
        matches!(self, Self::Run | Self::Start)
    }
}

/// Work on a snapshot, beside what the stance asks for.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub kind: TaskKind,
    pub snapshot: SnapshotId,
    /// For `Sync`: edits made here since this snapshot are kept, and one that collides refuses the task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<SnapshotId>,
}

impl Task {
    pub fn new(kind: TaskKind, snapshot: SnapshotId) -> Self {
        Self { kind, snapshot, base: None }
    }
}

/// Seal: make the snapshot and upload it. Compare: say whether the copy here equals it. Check: say whether it could
/// be started here. Sync: make the copy here equal it, as fitted. Verify: run the verification Job. Send: offer the
/// volumes. Fetch: copy them here until little is left. Finish: copy the rest, and verify all. Purge: delete the claims
/// that a move has left here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum TaskKind {
    Seal,
    Compare,
    Check,
    Sync,
    Verify,
    Send,
    Fetch,
    Finish,
    Purge,
}
