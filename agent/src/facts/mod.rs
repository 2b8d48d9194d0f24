//! What the agent knows about its cluster as a whole, and how the hub hears of it.
//!
//! Facts come from watches (`watched`), from reads that are repeated (`collectors`) and from the cluster's owner
//! (`owners`). `changes` decides what the hub lacks and `push` sends it. Free room travels apart, through `room`,
//! unless the cluster is `private`. So do the schemas of its custom `kinds`.

mod changes;
mod collectors;
mod kinds;
mod metering;
mod names;
mod owners;
mod private;
mod private_prices;
mod push;
mod reading;
mod room;
mod scaling;
#[cfg(test)]
mod tests;
mod watched;

use std::time::Duration;

use changes::Survey;
use collectors::Board;
use kinds::Kinds;
use kube::Client;
use owners::Owners;
pub use owners::{ADDITIONAL, SETTINGS, check_file};
use parking_lot::Mutex;
pub use private_prices::PrivatePrices;
use reading::{Reading, Text};
use tokio::sync::Notify;
use transship_api::wire::{OPEN_NAMESPACES_FACT, OpenNamespaces};
pub use watched::Node;
use watched::Watched;

/// Jobs may come and go many times a second. After one change of them, the next waits this long.
const JOB_PAUSE: Duration = Duration::from_secs(2);

pub struct Inventory {
    /// The hub hears nothing of the nodes.
    pub private: bool,
    opened: OpenNamespaces,
    watched: Mutex<Watched>,
    collected: Board,
    owners: Owners,
    kinds: Kinds,
    facts_changed: Notify,
    jobs_changed: Notify,
    room_changed: Notify,
}

impl Inventory {
    pub fn new(opened: OpenNamespaces) -> Self {
        Self {
            private: false,
            opened,
            watched: Mutex::default(),
            collected: Board::default(),
            owners: Owners::default(),
            kinds: Kinds::default(),
            facts_changed: Notify::new(),
            jobs_changed: Notify::new(),
            room_changed: Notify::new(),
        }
    }

    /// Keeps the facts that no watch gives up to date, for ever.
    pub async fn collect(&self, client: &Client, interval: Duration) {
        let jobs = async {
            loop {
                self.jobs_changed.notified().await;
                self.facts_changed.notify_one();
                tokio::time::sleep(JOB_PAUSE).await;
            }
        };
        tokio::join!(
            self.collect_built_in(client, interval),
            self.collect_for_owner(client, interval),
            self.follow_kinds(client, interval),
            self.follow_scaling(client, interval),
            jobs
        );
    }

    fn survey(&self) -> Survey {
        let mut readings = self.collected.readings();
        readings.extend(self.watched_readings());
        readings.insert(OPEN_NAMESPACES_FACT.to_owned(), Reading::of(Text::of(&self.opened)));
        let mut survey = self.owners.complete(readings);
        if self.private {
            survey.withheld.extend(names::FROM_NODES.map(str::to_ascii_lowercase));
            survey.withheld.extend(self.owners.about_nodes());
        }
        survey
    }
}
