//! What the agent keeps in memory for one application. None of it is needed after a restart.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};
use transship_api::{
    Moment, SnapshotId,
    ledger::{Epoch, Want},
    wire::Order,
};
use transship_protocol::agent::Attempts;
use transship_runtime::Backoff;
use transship_snapshot::{Kind, Membership, Object};

use super::sight::Sight;
use crate::{
    guard::Rule,
    holding::{Holding, SealedNote},
    pods::{Awaited, Owners},
};

/// The API server learns of a switched guard within milliseconds, unless the policy is new or missing.
pub const WAITS: Backoff = Backoff::new(Duration::from_millis(2), Duration::from_secs(1));
/// Most failures are conflicts, which are over at once.
pub const RETRIES: Backoff = Backoff::new(Duration::from_millis(10), Duration::from_secs(4));

pub struct Slot {
    pub order: watch::Sender<Option<Arc<Received>>>,
    pub news: Mutex<News>,
    pub interest: Mutex<Interest>,
    pub memory: tokio::sync::Mutex<Memory>,
    /// Shared by the applications of one namespace.
    pub writing: Arc<tokio::sync::Mutex<()>>,
}

pub struct Received {
    pub order: Order,
    /// What `stop_in` counts from.
    pub at: Moment,
}

/// What has happened since the last step began.
#[derive(Default, PartialEq)]
pub struct News {
    /// The order has changed.
    pub ordered: bool,
    /// A pod has changed.
    pub look: bool,
    /// Members of these kinds have changed.
    pub kinds: BTreeSet<Kind>,
    /// The latest version of the Holding that the watch has shown.
    pub holding_version: Option<String>,
}

/// Which events concern the application.
#[derive(Default)]
pub struct Interest {
    pub membership: Membership,
    pub owners: Owners,
    /// Whether it matters when a pod comes or ends. While the copy runs, its workloads' status says enough.
    pub pods: bool,
}

pub struct Memory {
    /// As last read or written.
    pub holding: Option<Holding>,
    /// Whether `holding` can be taken to be what is stored.
    pub loaded: bool,
    /// The versions of the last few writes, whose events tell nothing new.
    pub written: Vec<String>,
    /// The order that `attempts` belongs to.
    pub under: Option<(Epoch, Want)>,
    pub attempts: Attempts,
    /// The rule, or its absence, that the last probe confirmed.
    pub confirmed: Option<Option<Rule>>,
    pub sight: Sight,
    /// A digest that may not be in the Holding yet.
    pub sealed: Option<SealedNote>,
    /// The snapshot that was checked, so that it can be started without the hub.
    pub opened: Option<(SnapshotId, Arc<Vec<Object>>)>,
    /// The snapshot that the copy was last made equal to.
    pub synced: Option<SnapshotId>,
    pub trouble: Option<String>,
    /// Until then, a step would only find pods that are still on their way.
    pub lull: Option<(Awaited, Instant)>,
    pub due: Instant,
    pub resync_at: Instant,
    pub waits: Backoff,
    pub retries: Backoff,
}

impl Slot {
    pub fn new(writing: Arc<tokio::sync::Mutex<()>>) -> Self {
        let memory = Memory {
            holding: None,
            loaded: false,
            written: Vec::new(),
            under: None,
            attempts: Attempts::default(),
            confirmed: None,
            sight: Sight::default(),
            sealed: None,
            opened: None,
            synced: None,
            trouble: None,
            lull: None,
            due: Instant::now(),
            resync_at: Instant::now(),
            waits: WAITS,
            retries: RETRIES,
        };
        Self {
            order: watch::Sender::new(None),
            news: Mutex::default(),
            interest: Mutex::default(),
            memory: memory.into(),
            writing,
        }
    }

    /// Returns whether the order is new.
    pub fn receive(&self, order: Option<Order>, at: Moment) -> bool {
        let new = self.order.send_if_modified(|known| {
            let new = known.as_ref().map(|known| essence(&known.order)) != order.as_ref().map(essence);
            if new {
                *known = order.map(|order| Arc::new(Received { order, at }));
            }
            new
        });
        self.news.lock().ordered |= new;
        new
    }

    pub fn has_news(&self) -> bool {
        *self.news.lock() != News::default()
    }
}

/// An order less what changes while it stands: its `stop_in` counts down, and its lineage gains the later epochs of other
/// clusters, which have no say in whether it is accepted.
fn essence(order: &Order) -> (Order, bool) {
    let lineage = order.lineage.up_to(order.epoch.number);
    (Order { stop_in: None, lineage, ..order.clone() }, order.stop_in.is_some())
}
