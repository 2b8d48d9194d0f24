//! Which clusters reach each other, so that linked components may part.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ClusterName, Money, Quantity};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Network {
    /// Where other clusters reach this one's node ports. Without one, nothing calls into it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 20))]
    pub addresses: Vec<IpAddr>,
    /// The clusters that this one's pods may call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    pub connections: Vec<Connection>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    pub to: ClusterName,
    /// The bytes a second that all links over it may take, with their replies. Absent: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<Quantity>,
    /// The price of one GiB, either way. The default is what the sending cluster pays to the internet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
}
