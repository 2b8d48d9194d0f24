//! `Migration`: one move, asked for by a user or begun by the hub.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AppName, ClusterName, is_default,
    ledger::{Cause, Ending, Move, Quote, Refusal, Step, StepTime, Upload, Why},
    wire::{Findings, Gauge, PodGroup},
};

/// Labels a Migration that the hub made to show its own move. It is a record, never a request.
pub const AUTOMATIC: &str = "transship.dev/automatic";
/// On a Migration that deploys: the id of the snapshot that has been uploaded for it.
pub const UPLOADED: &str = "transship.dev/uploaded";

#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "Migration",
    namespaced,
    category = "transship",
    status = "MigrationStatus",
    doc = "One move of an application",
    printcolumn = r#"{"name":"Application","type":"string","jsonPath":".spec.application"}"#,
    printcolumn = r#"{"name":"To","type":"string","jsonPath":".status.to"}"#,
    printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.phase"}"#,
    printcolumn = r#"{"name":"Step","type":"string","jsonPath":".status.step"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.reason","priority":1}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.application == oldSelf.application && (has(self.to) ? self.to : []) == (has(oldSelf.to) ? oldSelf.to : []) && (has(self.dryRun) && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun) && has(self.deploy) == has(oldSelf.deploy)",
    "message": "only abort can change; create another Migration",
}]))]
pub struct MigrationSpec {
    pub application: AppName,
    /// The whole new placement. Absent: the best clusters other than the primary.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub to: Vec<ClusterName>,
    /// Only seal and check, and say what would happen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// Roll the move back, unless it has cut over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub abort: bool,
    /// Set by `transship deploy`: the application runs nowhere yet, and its snapshot comes from the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy: Option<Deploy>,
}

/// What the hub must know of manifests that it cannot read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Deploy {
    #[schemars(length(max = 2_000))]
    pub demand: Vec<PodGroup>,
    /// They have volumes, Jobs or a StatefulSet.
    #[serde(skip_serializing_if = "is_default")]
    pub stateful: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MigrationStatus {
    pub phase: Phase,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Step>,
    /// Why it waits, or why it ended as it did.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Why>,
    pub from: Vec<ClusterName>,
    pub to: Vec<ClusterName>,
    pub steps: Vec<StepTime>,
    /// The best ten, best first.
    pub quotes: Vec<Quote>,
    pub refusals: Vec<Refusal>,
    /// All that a dry run has found. A real move shows its warnings.
    #[serde(skip_serializing_if = "is_default")]
    pub findings: Findings,
    /// Set while a deployment waits for its snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<Upload>,
    /// How far the copy of its volumes has come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<Gauge>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Blocked,
    Succeeded,
    RolledBack,
}

impl Phase {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::RolledBack)
    }
}

impl Migration {
    pub fn phase(&self) -> Phase {
        self.status.as_ref().map_or(Phase::Pending, |status| status.phase)
    }

    /// The snapshot that a deployment asks for, until it is uploaded.
    pub fn awaited_upload(&self) -> Option<&Upload> {
        let uploaded = self.metadata.annotations.as_ref().and_then(|all| all.get(UPLOADED)).map(String::as_str);
        self.status.as_ref()?.upload.as_ref().filter(|asked| Some(asked.snapshot.as_str()) != uploaded)
    }
}

impl From<&Move> for MigrationStatus {
    fn from(shown: &Move) -> Self {
        let phase = match shown.ending {
            Some(Ending::Succeeded) => Phase::Succeeded,
            Some(Ending::RolledBack) => Phase::RolledBack,
            None if shown.blocked => Phase::Blocked,
            None if shown.step() == Step::Plan => Phase::Pending,
            None => Phase::Running,
        };
        Self {
            phase,
            cause: Some(shown.cause),
            step: shown.ending.is_none().then(|| shown.step()),
            reason: shown.reason.as_ref().map(ToString::to_string).unwrap_or_default(),
            code: shown.reason.as_ref().map(|reason| reason.code),
            from: shown.from.clone(),
            to: shown.to.clone(),
            steps: shown.steps.clone(),
            quotes: shown.decision.quotes.clone(),
            refusals: shown.decision.refusals.clone(),
            findings: shown.findings.clone(),
            upload: shown.upload.clone(),
            copy: shown.transfer.as_ref().map(|transfer| transfer.progress.clone()),
        }
    }
}
