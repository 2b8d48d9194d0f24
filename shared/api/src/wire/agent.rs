//! The agents' routes and their bodies. Every route but `JOIN` takes an `identity::Bearer` token.
//!
//! What the hub knows of reports and room lives in the planner's memory, under a session that ends when either side
//! restarts. A poll names the present session; an agent that sees a new one, or gets 409, sends everything again.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NodeRoom, Order, PodGroup, Questions, Surroundings, SystemOrder};
use crate::{AppKey, SnapshotId, identity::PublicKeys, is_default};

/// `POST` a [`JoinRequest`]; 204. Repeating it with the same anchor key is harmless.
pub const JOIN: &str = "/agent/v1/join";
/// `PUT` new [`PublicKeys`] under the same anchor; 204.
pub const KEYS: &str = "/agent/v1/keys";
/// `GET` with a [`Poll`]; answers [`Orders`] when they change, or after at most 20 s. It is also the heartbeat.
pub const ORDERS: &str = "/agent/v1/orders";
/// `POST` [`Reports`]; 204.
pub const REPORTS: &str = "/agent/v1/reports";
/// `POST` a [`Room`]; 204.
pub const ROOM: &str = "/agent/v1/room";
/// `PUT` and `GET` a sealed snapshot that the agent's present order names.
///
/// The bytes are a big-endian `u32`, a header of that length, and the body. The first upload stays, and a later one
/// gets 409. Only a cluster that the snapshot may start in gets the body. 404: the snapshot is gone. 403: the order
/// has changed. A download waits a while for an upload that is due, and then gets 409.
pub const SNAPSHOTS: &str = "/agent/v1/snapshots";
/// On every answer: the hub's clock in seconds since 1970, which agents date their tokens by.
pub const TIME_HEADER: &str = "transship-time";

pub fn snapshot_path(application: &AppKey, id: &SnapshotId) -> String {
    format!("{SNAPSHOTS}/{application}/{id}")
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JoinRequest {
    pub token: String,
    /// The UID of the `kube-system` namespace.
    pub cluster_uid: String,
    pub keys: PublicKeys,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Poll {
    /// Random for each start of the agent.
    pub boot: String,
    /// From the last answer. If either is absent or outdated, the hub answers at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Orders {
    pub session: String,
    pub version: String,
    /// All of the cluster's orders, or absent if they are unchanged. An application with no order is left as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orders: Option<Vec<Order>>,
    /// Its orders for Systems. They come with `orders`, and only then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<SystemOrder>,
    /// For a private cluster. Each question is sent once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub questions: Option<Questions>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reports {
    pub session: String,
    /// Rises with every request, so that a late one cannot replace a newer report.
    pub serial: u64,
    /// Each is a signed [`super::Report`].
    pub reports: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Room {
    pub session: String,
    /// Rises with every request. A late one is ignored, so an agent whose request failed starts again with `reset`.
    pub serial: u64,
    /// Forget the nodes that were sent before.
    #[serde(default)]
    pub reset: bool,
    /// Changed nodes; `null` for one that is gone or takes no pods.
    pub nodes: BTreeMap<String, Option<NodeRoom>>,
    /// Absent: unchanged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surroundings: Option<Surroundings>,
    /// The pods that the scheduler found no node for. Absent: unchanged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<Vec<PodGroup>>,
    /// The cluster tells nothing of its room, and answers [`Questions`] instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// Why the agent cannot follow its nodes or pods, so that nothing may be quoted. Absent: it can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}
