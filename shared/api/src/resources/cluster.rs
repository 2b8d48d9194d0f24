//! `Cluster`: what its administrator says of a member cluster, and what its agent reports.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Conditions, Mappings, Network, NodePool, Pricing, Quoting};
use crate::{Environment, Moment, Taint, identity::PublicKeys, is_default};

/// The key of the `NoSchedule` taint that `transship cordon` sets.
pub const CORDONED: &str = "transship.dev/cordoned";
/// The key of the `NoExecute` taint that `transship drain` sets.
pub const DRAINING: &str = "transship.dev/draining";

#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "Cluster",
    category = "transship",
    shortname = "tscluster",
    status = "ClusterStatus",
    doc = "A member cluster. Policies select it by its labels, which its agent cannot change",
    printcolumn = r#"{"name":"Location","type":"string","jsonPath":".metadata.labels.location"}"#,
    printcolumn = r#"{"name":"Environment","type":"string","jsonPath":".spec.environment"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type=='Ready')].status"}"#,
    printcolumn = r#"{"name":"Nodes","type":"string","jsonPath":".status.facts.nodeCount"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(has(self.environment) ? self.environment : 'default') == (has(oldSelf.environment) ? oldSelf.environment : 'default')",
    "message": "the environment cannot change; drain the cluster and join it under another name",
}]))]
pub struct ClusterSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// Applications never cross from one environment to another. The default is `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    /// Static facts, such as `cloud` and `region`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub facts: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pricing: Pricing,
    /// The groups of nodes that the cluster's autoscaler can add to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    pub node_pools: Vec<NodePool>,
    /// How its quotes are made.
    #[serde(skip_serializing_if = "is_default")]
    pub quoting: Quoting,
    /// `NoSchedule` keeps new applications out; `NoExecute` also sends away those that are there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub taints: Vec<Taint>,
    /// What classes, registries and identities are called here.
    #[serde(skip_serializing_if = "is_default")]
    pub mappings: Mappings,
    /// Which other clusters its pods may call, and where they reach it.
    #[serde(skip_serializing_if = "is_default")]
    pub network: Network,
    /// The open invitation, written by `transship join`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub join: Option<Invitation>,
    /// The `tokenHash` of a join whose keys are no longer accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revoked: Option<String>,
    /// An operator's word that the cluster is gone for good. It no longer counts as holding anything.
    #[serde(skip_serializing_if = "is_default")]
    pub forgotten: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Invitation {
    pub token_hash: String,
    pub expires: Moment,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterStatus {
    /// Dynamic facts, each encoded as JSON.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub facts: BTreeMap<String, String>,
    /// What the cluster says of its own static facts. They are shown, and decide nothing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub claimed_facts: BTreeMap<String, String>,
    /// When a dynamic fact last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facts_changed_at: Option<Moment>,
    pub conditions: Conditions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
}

/// What an agent registered when it joined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// The UID of the cluster's `kube-system` namespace.
    pub cluster_uid: String,
    /// The invitation that was used up.
    pub token_hash: String,
    pub joined_at: Moment,
    pub keys: PublicKeys,
    /// The keys before the last rotation. They count for a few minutes more, for requests under way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_keys: Option<PublicKeys>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotated_at: Option<Moment>,
}

impl Cluster {
    pub fn environment(&self) -> Environment {
        self.spec.environment.clone().unwrap_or_default()
    }

    /// The identity that was registered, whether or not it still counts.
    pub fn registered(&self) -> Option<&Identity> {
        self.status.as_ref()?.identity.as_ref()
    }

    /// The identity that the hub accepts: joined, and neither revoked nor forgotten.
    pub fn identity(&self) -> Option<&Identity> {
        self.registered()
            .filter(|identity| !self.spec.forgotten && self.spec.revoked.as_ref() != Some(&identity.token_hash))
    }

    /// One dynamic fact, if it is there and has this shape.
    pub fn fact<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.status.as_ref()?.facts.get(name)?).ok()
    }
}
