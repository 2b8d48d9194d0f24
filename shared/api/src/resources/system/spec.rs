//! What a user says of a System.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SystemStatus;
use crate::{AppName, Label, Quantity, is_default, resources::Raw};

/// Applications that call each other, and so are placed, moved and regulated together.
#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "System",
    namespaced,
    category = "transship",
    shortname = "tssystem",
    status = "SystemStatus",
    doc = "Connected applications, which are placed, moved and regulated together",
    printcolumn = r#"{"name":"Clusters","type":"string","jsonPath":".status.clusters"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type=='Ready')].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type=='Ready')].message","priority":1}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.links) || self.links.all(l, self.components.exists(c, c.name == l.to))",
    "messageExpression": "'a link leads to %s, which is no component'.format([self.links.filter(l, !self.components.exists(c, c.name == l.to))[0].to])",
    "message": "a link leads to no component",
}, {
    "rule": "!has(self.links) || self.links.all(l, self.components.exists(c, c.name == l.from))",
    "messageExpression": "'a link comes from %s, which is no component'.format([self.links.filter(l, !self.components.exists(c, c.name == l.from))[0].from])",
    "message": "a link comes from no component",
}]))]
pub struct SystemSpec {
    #[schemars(length(min = 1, max = 50), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub components: Vec<Component>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    pub links: Vec<Link>,
}

/// An existing Application, or an object that the System deploys as one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Component {
    pub name: Label,
    /// An Application in the System's namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub application: Option<AppName>,
    /// A workload or an operator's custom resource. With `recipe`, it is a merge patch of the recipe's manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Raw>,
    /// The Recipe that its manifest begins from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<AppName>,
    /// What is deployed with the manifest, such as its ConfigMap. No Secret: the hub can read a System.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 20))]
    pub extras: Vec<Raw>,
    /// The classification that it is deployed under. Later ones come as events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classification: Option<String>,
    /// What is done to it while it has a stop signal. Absent: nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_stop: Option<Action>,
    /// Guesses, such as `Deployment/db`, that you know to be its operator's work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub confirmed: Vec<String>,
    /// Guesses that you know to be somebody else's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub rejected: Vec<String>,
    /// Where the console draws it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

/// Each field that is set is done on a stop signal, and undone on the recover signal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Action {
    /// The replicas that its workloads are scaled to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<u32>,
    /// Suspends its CronJobs and Jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub suspend: bool,
    /// A merge patch of its workloads' spec, labels or annotations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Raw>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<ConfigMapKey>,
}

/// A value to set in a ConfigMap of the component's namespace.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ConfigMapKey {
    pub name: AppName,
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub key: String,
    pub value: String,
}

/// `from` calls `to`, so `from` is upstream and `to` is its dependency.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub from: Label,
    pub to: Label,
    /// The TCP port of the link's Service.
    #[schemars(range(min = 1, max = 65535))]
    pub port: u16,
    /// The pods' port. The default is `port`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 65535))]
    pub target_port: Option<u16>,
    /// The Service's name. The default is `SYSTEM-TO`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<Label>,
    /// The bytes a second that `from` sends, such as `2Mi`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub traffic: Quantity,
    /// The bytes a second that `to` answers with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replies: Quantity,
}

impl Component {
    /// The Application that it is: the one that it names, or `SYSTEM-NAME`.
    pub fn application_in(&self, system: &str) -> Option<AppName> {
        self.application.clone().or_else(|| format!("{system}-{}", self.name).parse().ok())
    }
}

impl Link {
    /// Absent if the default name would be too long.
    pub fn service_in(&self, system: &str) -> Option<Label> {
        self.service.clone().or_else(|| format!("{system}-{}", self.to).parse().ok())
    }
}
