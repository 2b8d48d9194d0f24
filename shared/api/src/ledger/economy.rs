//! What rebalancing and bursting must remember across planners.

use serde::{Deserialize, Serialize};

use crate::{ClusterName, Moment};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Economy {
    /// When an application that may be rebalanced last set out, for any cause. The cool-down counts from here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_at: Option<Moment>,
    /// When it set out for a saving, back to a day before the last time. These count against the fleet's budget.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub savings: Vec<Moment>,
    /// Set while it is to return to a cluster that was full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub away: Option<Away>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Away {
    pub from: ClusterName,
    /// The home that stands in for it.
    pub to: ClusterName,
}
