//! An application's volumes: their copy during a move, what stays behind, and the restrictions that cling to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ClassName, Moment, Span, wire::Gauge};

/// The copy of volumes in one move.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Transfer {
    /// How many pairs of movers share the bandwidth.
    pub cargoes: u32,
    pub progress: Gauge,
    /// When the progress was last noted.
    pub noted: Moment,
    /// When it last showed more than before.
    pub advanced: Moment,
}

/// The bound claims of one copy of an application.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Storage {
    pub claims: u32,
    /// Sets of claims that are mounted together.
    pub cargoes: u32,
    pub capacity_bytes: u64,
    /// The longest time that one of its pods may take to end.
    pub grace: Span,
}

/// What the last move with volumes measured. The next estimate rests on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Measured {
    pub bytes: u64,
    /// From the order to stop until the destination was ready.
    pub pause: Span,
}

/// Claims that a move has left in a cluster where the application does not run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub since: Moment,
    /// The application was started on them by a move that was rolled back, so they may hold the only record of some
    /// writes. Only a person deletes them.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub took_writes: bool,
    /// Their retention has ended, and the cluster is told to delete them under this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purge: Option<crate::SnapshotId>,
}

/// The volumes hold data from a time under this restricted classification, and go only where it allows.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RestrictedData {
    pub classification: ClassName,
    /// When that classification ended. Absent while it lasts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
}
