//! How much of a cluster's present nodes its pods have requested.

use std::ops::Add;

use serde::Serialize;
use transship_api::{Amounts, ClusterName};

use crate::planner::Planner;

/// Requested and allocatable, in cores and in bytes.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Load {
    cpu: [f64; 2],
    memory: [f64; 2],
}

impl Load {
    pub fn fullest_permille(self) -> u64 {
        [self.cpu, self.memory].into_iter().map(|[used, all]| (used / all * 1_000.0) as u64).max().unwrap_or_default()
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |one: [f64; 2], two: [f64; 2]| [one[0] + two[0], one[1] + two[1]];
        Self { cpu: sum(self.cpu, other.cpu), memory: sum(self.memory, other.memory) }
    }
}

impl Planner {
    /// Absent for a cluster that has no node, is private or has not told.
    pub fn load(&self, cluster: &ClusterName) -> Option<Load> {
        let amount = |amounts: &Amounts, name: &str| amounts.get(name).map_or(0.0, |it| it.millis() as f64 / 1_000.0);
        let memory = self.memory.lock();
        let loads = memory.room(cluster).ok()?.nodes().into_iter().map(|node| {
            let [cpu, memory] = ["cpu", "memory"].map(|name| {
                let all = amount(&node.allocatable, name);
                [(all - amount(&node.free, name)).max(0.0), all]
            });
            Load { cpu, memory }
        });
        loads.reduce(Load::add)
    }
}
