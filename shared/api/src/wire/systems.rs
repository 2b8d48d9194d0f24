//! What the hub wants of a System in one cluster, and what the agent finds there.

use std::{collections::BTreeMap, net::IpAddr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AppKey, AppName, Label, is_default,
    resources::{Action, Health, KindRule, Raw, Secondary, Workloads},
};

/// `POST` [`SystemReports`]; 204.
pub const SYSTEM_REPORTS: &str = "/agent/v1/systems";

/// Wanted state. The agent removes the System's Services that it does not name, and undoes the actions that it does not
/// ask for. A System with no order is left as it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SystemOrder {
    /// The workloads' namespace, and the System's name.
    pub system: AppKey,
    /// Differs whenever the rest does.
    pub revision: String,
    /// The components that this cluster may hold.
    #[serde(default)]
    pub components: Vec<ComponentOrder>,
    #[serde(default)]
    pub services: Vec<ServiceOrder>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentOrder {
    pub name: Label,
    pub application: AppName,
    pub members: Workloads,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<KindRule>,
    /// The pods' ports that links lead to, at which a guess is verified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirmed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<String>,
    /// Set while it has a stop signal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// For its home, while it is at rest: an object that was made from another manifest is changed to this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub manifests: Vec<Raw>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceOrder {
    pub name: Label,
    /// The component that it leads to.
    pub component: Label,
    pub ports: Vec<ServicePort>,
    /// Empty: to that component's pods here. Otherwise to these addresses, at each port's `targetPort`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remote: Vec<IpAddr>,
    /// Another cluster calls it, so it needs node ports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServicePort {
    pub port: u16,
    pub target_port: u16,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SystemReports {
    pub session: String,
    /// Rises with every request, so that a late one cannot replace a newer report.
    pub serial: u64,
    pub reports: Vec<SystemReport>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SystemReport {
    pub system: AppKey,
    /// Of the order that it answers.
    pub revision: String,
    #[serde(default)]
    pub components: Vec<ComponentReport>,
    #[serde(default)]
    pub services: Vec<ServiceReport>,
    /// Why the order is not carried out in full. Absent: it is, and nothing else of the System remains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentReport {
    pub name: Label,
    /// `Pending`: it has no workload here. `Paused`: it is halted.
    pub health: Health,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secondaries: Vec<Secondary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceReport {
    pub name: Label,
    /// It selects the component's recognised pods, or leads to the remote addresses.
    pub bound: bool,
    /// If it is exposed: the node port of each of its ports.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_ports: BTreeMap<u16, u16>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}
