//! What the hub says of a System, and its own record of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AppName, ClassName, ClusterName, Label, Moment, Money, is_default,
    ledger::{Guess, Reason},
    resources::{Conditions, Site},
};

/// Its spec is sound, and everything that it names exists.
pub const ACCEPTED: &str = "Accepted";
/// Every component is where the plan wants it.
pub const PLACED: &str = "Placed";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SystemStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    pub conditions: Conditions,
    /// Where its components run.
    pub clusters: Vec<ClusterName>,
    pub components: Vec<ComponentStatus>,
    pub links: Vec<LinkStatus>,
    /// What the last plan added to the bill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<SystemQuote>,
    /// Why some component cannot go where it should.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Reason>,
    /// The clusters that may have one of its Services or actions. Each is stored before it gets an order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wired: Vec<ClusterName>,
    /// The workload namespace and environment. They are fixed when the hub first sees the System.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentStatus {
    pub name: Label,
    pub application: AppName,
    /// Where it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<Planned>,
    pub health: Health,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The components that it has a stop signal for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopped_by: Vec<Label>,
    /// When its action was undone, until it is healthy again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovering_since: Option<Moment>,
    /// What its operator has made, and the evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secondaries: Vec<Secondary>,
}

impl ComponentStatus {
    /// The workloads that are only watched, and so are neither stopped nor moved.
    pub fn guesses(&self) -> impl Iterator<Item = Guess> {
        let open = self.secondaries.iter().filter(|it| it.is_guessed_workload());
        open.filter_map(|it| Some(Guess { cluster: it.cluster.clone()?, object: it.object.clone() }))
    }
}

impl Secondary {
    pub fn is_guessed_workload(&self) -> bool {
        self.certainty == Certainty::Guessed && self.workload
    }
}

/// A component's place in the plan, and the question that the plan answers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Planned {
    /// Absent: there is no plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classification: Option<ClassName>,
    /// The UID of the user's Migration that the plan has taken into account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// The components that must have moved before it does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Label>,
}

/// Pending: not deployed yet. Paused: stopped for a move or by a restriction. Unknown: its cluster does not say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Health {
    Healthy,
    Unhealthy,
    Upgrading,
    Paused,
    Pending,
    #[default]
    Unknown,
}

/// An object that is, or may be, made by the operator of a component.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Secondary {
    /// Such as `Deployment/db`.
    pub object: String,
    /// Absent in an agent's report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterName>,
    pub certainty: Certainty,
    /// Whether it runs pods.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workload: bool,
    /// The score with its factors and its threshold, or the owner reference, and what verified it.
    pub evidence: String,
}

/// Owned: by an owner reference. Guessed: by its score alone, so it is only watched. Verified: it answered along a link.
/// Confirmed: a user said so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Certainty {
    Owned,
    Guessed,
    Verified,
    Confirmed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkStatus {
    pub from: Label,
    pub to: Label,
    pub port: u16,
    /// The name under which `from` finds `to`.
    pub service: Label,
    /// Its Service leads to the pods of `to`, from where `from` runs.
    pub bound: bool,
    /// Its ends are in different clusters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parted: bool,
    /// Where other clusters reach it, in the cluster of `to`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_port: Option<u16>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

/// By the hour. A price that is not known counts as nothing, and is named.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SystemQuote {
    pub nodes: Money,
    pub traffic: Money,
    pub currency: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<String>,
}
