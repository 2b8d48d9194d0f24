//! Moves that are only sealed and checked. Their destinations start nothing, so they do not become holders.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Decision;
use crate::{ClassName, ClusterName, Moment, SnapshotId, is_default};

/// A standing check in a cluster that a restricting classification would send the application to.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rehearsal {
    pub classification: ClassName,
    pub cluster: ClusterName,
    /// The cluster has answered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked: bool,
    /// What its last answer says against the move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocker: Option<String>,
}

/// A user's dry run that is under way.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct DryRun {
    /// Of its Migration.
    pub uid: String,
    pub began: Moment,
    /// Absent for a deployment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<ClusterName>,
    pub to: Vec<ClusterName>,
    pub snapshot: SnapshotId,
    /// The snapshot has been uploaded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sealed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub decision: Decision,
}
