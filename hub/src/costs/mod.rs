//! The bill, and the upkeep of price lists. Both are the leader's: agents tell it what their clusters run.

mod bills;
mod refresh;
mod warnings;

use std::{collections::BTreeMap, time::Duration};

use kube::api::PatchParams;
use parking_lot::Mutex;
use transship_api::{ClusterName, Moment, wire::Metering};

use crate::{
    cache::Changed,
    hub::{Hub, MANAGER},
    packed::Packed,
};

/// How often price lists are looked at if none changes.
const TICK: Duration = Duration::from_secs(30);
/// Changes that come within this time share one pass.
const PACE: Duration = Duration::from_secs(1);

/// A cluster's latest metering, and when it came.
type Meter = (Moment, Packed<Metering>);

#[derive(Default)]
pub struct Costs {
    meters: Mutex<BTreeMap<ClusterName, Meter>>,
    /// By price list, why its last refresh failed.
    failures: Mutex<BTreeMap<String, refresh::Failure>>,
}

impl Costs {
    pub fn file(&self, cluster: ClusterName, metering: Metering) {
        self.meters.lock().insert(cluster, (transship_runtime::now(), Packed::new(&metering)));
    }

    /// Runs until the future is dropped.
    pub async fn keep_price_lists(&self, hub: &Hub) {
        let refreshing = async {
            loop {
                let changed = prices_changed(hub);
                self.refresh_due(hub).await;
                changed.await;
            }
        };
        let warning = async {
            loop {
                let changed = prices_changed(hub);
                self.write_warnings(hub).await;
                changed.await;
            }
        };
        tokio::join!(refreshing, warning);
    }
}

/// Ends a little after a price list changes from now on, or at the next tick.
fn prices_changed(hub: &Hub) -> impl Future<Output = ()> {
    let mut changes = hub.cache.changes();
    async move {
        // An error means that changes were missed.
        let change = async { while !matches!(changes.recv().await, Ok(Changed::Prices) | Err(_)) {} };
        let _ = tokio::time::timeout(TICK, change).await;
        tokio::time::sleep(PACE).await;
    }
}

fn patching() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.to_owned()), ..PatchParams::default() }
}
