//! `Application`: which workloads belong together, how they may move, and where they are.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AuditEntry, Burst, Conditions, CutOver, KindRule, ObjectOverride, Raw, Replicas, Requires, Site, Verify};
use crate::{
    AppName, ClassName, ClusterName, Quantity, Selector, Span, Toleration, is_default,
    ledger::{ClusterEndpoint, Ledger, RestrictedData},
    values::has_schema,
};

/// Marks an Application that an event created.
pub const ADOPTED: &str = "transship.dev/adopted";
/// A time, until which the application moves only out of a forbidden cluster.
pub const PINNED_UNTIL: &str = "transship.dev/pinned-until";
/// Any new value: try failed destinations again at once, and go on after an abort.
pub const RETRY: &str = "transship.dev/retry";
/// `CLUSTER@EPOCH`: an operator's word that the copy in a silent cluster is stopped. The epoch is that of the cluster's
/// order in the ledger, so the word cannot count for a later outage.
pub const ASSUME_STOPPED: &str = "transship.dev/assume-stopped";
/// Who last used a brake on this object, and why, as the command line states it for the audit trail.
pub const CHANGED_BY: &str = "transship.dev/changed-by";

/// Workloads that move as one.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "Application",
    namespaced,
    category = "transship",
    shortname = "tsapp",
    status = "ApplicationStatus",
    doc = "Workloads that move as one, and where they run",
    printcolumn = r#"{"name":"Class","type":"string","jsonPath":".status.classification"}"#,
    printcolumn = r#"{"name":"Clusters","type":"string","jsonPath":".status.clusters"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type=='Ready')].status"}"#,
    printcolumn = r#"{"name":"Cleared","type":"string","jsonPath":".status.conditions[?(@.type=='Cleared')].status"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase", default)]
pub struct ApplicationSpec {
    /// The default is the workload with the application's name.
    #[serde(skip_serializing_if = "is_default")]
    pub workloads: Workloads,
    /// The number of clusters that it runs in at once, as far as allowed ones exist, or `All`. The default is 1, or as
    /// many as it was found in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copies: Option<Copies>,
    /// `StopFirst` never runs two copies. It is the default with volumes, Jobs or a StatefulSet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<Strategy>,
    /// What to do about volume claims. `Copy` takes their data along, and `Empty` lets them travel without it.
    /// Otherwise they block a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volumes: Option<Volumes>,
    /// The most bytes a second that a copy of its volumes may take, such as `20Mi`. A change applies at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_over: Option<CutOver>,
    /// The cluster whose objects are the truth when the copies differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary: Option<ClusterName>,
    /// How long a destination may take to become ready before the move is rolled back. The default is 5m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_timeout: Option<Span>,
    /// Absent: it never fails over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failover: Option<Failover>,
    /// The taints of clusters that it accepts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// What a cluster's facts must say for the application to go there and to stay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires: Option<Requires>,
    /// Whether each copy runs all replicas, which is the default, or its share of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<Replicas>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub overrides: Vec<ObjectOverride>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 50))]
    pub kinds: Vec<KindRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<Verify>,
    /// Objects, such as `ServiceAccount/web`, whose cloud identity or GitOps mark has been seen to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500))]
    pub acknowledged: Vec<String>,
    /// Whether the hub moves it when that lowers the bill. The default is its policy's word, or else no.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebalance: Option<bool>,
    /// Lets it leave a full cluster in which pods stay pending, and return. Absent: it never bursts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub burst: Option<Burst>,
}

/// A workload belongs to the application if any of these says so.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Workloads {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    pub names: Vec<AppName>,
    /// Selects workloads by their own labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_release: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub whole_namespace: bool,
}

impl Workloads {
    /// Whether a workload of this name can be a member. For a selector or a release, its labels decide.
    pub fn may_include(&self, workload: &str) -> bool {
        let by_more_than_name = self.selector.is_some() || self.helm_release.is_some() || self.whole_namespace;
        by_more_than_name || self.names.iter().any(|name| name.as_str() == workload)
    }

    /// These workloads, or the one with the application's name if none is given.
    pub fn or_named(&self, application: &AppName) -> Self {
        if is_default(self) { Self { names: vec![application.clone()], ..Self::default() } } else { self.clone() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Copies {
    All,
    #[serde(untagged)]
    Count(u32),
}

impl Copies {
    pub fn count(self) -> u32 {
        match self {
            Self::All => u32::MAX,
            Self::Count(count) => count.max(1),
        }
    }
}

has_schema!(Copies, { "x-kubernetes-int-or-string": true, "minimum": 1, "maximum": 1000, "pattern": "^All$" });

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Strategy {
    StartFirst,
    StopFirst,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Volumes {
    Refuse,
    Copy,
    Empty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failover {
    /// How long a cluster must be silent.
    pub after: Span,
    /// Whether the application goes back when that cluster answers again.
    #[serde(rename = "return", default, skip_serializing_if = "is_default")]
    pub returns: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ApplicationStatus {
    /// Where it runs. The first is the primary.
    pub clusters: Vec<ClusterName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classification: Option<ClassName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u64>,
    pub conditions: Conditions,
    /// The ways into it from outside, in the clusters where it runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<ClusterEndpoint>,
    /// Restricted classifications that have ended, and whose data its volumes still hold. A DataRelease lifts them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restricted_data: Vec<RestrictedData>,
    /// What deserves a look and blocks nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The workload namespace and environment. They are fixed when the hub first sees the Application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
    /// The hub's own record, from which it derives its orders. Not for other programs.
    // Validating its fields, and tracking who wrote each, would take the API server over a third of a write's time.
    #[schemars(with = "Raw", extend("x-kubernetes-map-type" = "atomic"))]
    pub ledger: Ledger,
    /// Audit entries that were stored with their decision and are not yet in the trail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub journal: Vec<AuditEntry>,
}

impl Application {
    pub fn ledger(&self) -> Option<&Ledger> {
        self.status.as_ref().map(|status| &status.ledger)
    }

    /// Whether a workload of this name belongs to the application, as far as the hub knows.
    pub fn covers(&self, workload: &str) -> bool {
        let spec = &self.spec.workloads;
        spec.whole_namespace
            || spec.names.iter().any(|name| name.as_str() == workload)
            || (is_default(spec) && self.metadata.name.as_deref() == Some(workload))
            || self.ledger().is_some_and(|ledger| ledger.footprint.iter().any(|found| found.name == workload))
    }
}
