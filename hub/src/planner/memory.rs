//! What changes all the time, and so is never stored: who was heard when, reports, free room, and reservations of it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use tokio::{sync::watch, time::Instant};
use transship_api::{
    AppKey, ClusterName, Moment, Namespace,
    ledger::{Reason, Why},
    limits::AGENT_STATE_BYTES,
    resources::Saving,
    wire::Order,
};
use transship_protocol::hub::Advice;

use super::{
    Filed,
    agents::inbox::{Inbox, Size},
    announcer::Delivery,
    market::{reservations::Reservations, room::KnownRoom, tenders::Tenders},
    stepping::queueing::Line,
    systems::{Desk, Systems},
    verdicts::Judged,
};
use crate::packed::Packed;

#[derive(Default)]
pub struct Memory {
    pub agents: HashMap<ClusterName, Agent>,
    /// The moves that count against the cap, by application in the hub.
    pub moving: BTreeSet<AppKey>,
    pub reservations: Reservations,
    /// A step reads the memory and may put questions meanwhile.
    pub tenders: RefCell<Tenders>,
    /// Values room by the applications that it has been shown, which are `observed`.
    pub chooser: transship_oracle::Planner,
    pub observed: HashSet<AppKey>,
    /// What the last review of the fleet found, and how many advised moves have set out.
    pub advice: BTreeMap<AppKey, Advice>,
    pub savings: Vec<Saving>,
    pub advice_taken: u64,
    pub queued: Line,
    /// Applications that have to get out of a cluster, for residency or failover.
    pub pressed: HashSet<AppKey>,
    /// By hub namespace, the clusters that have reported on it, whether or not they still open it.
    pub reporters: HashMap<Namespace, BTreeSet<ClusterName>>,
    /// Applications that wait for a better cluster, and so are stepped when room, prices or facts change.
    pub waiting: BTreeSet<AppKey>,
    /// For each application in the hub: its key in the clusters, and the clusters that have an order for it.
    pub ordered: HashMap<AppKey, (AppKey, Vec<ClusterName>)>,
    /// Journal entries that are in the audit trail, and can go from the application's status.
    pub audited: HashMap<AppKey, HashSet<String>>,
    /// What the requirements in use say of each cluster. It lags a change of facts by one evaluation.
    pub judged: HashMap<ClusterName, Arc<Judged>>,
    /// How each announcement that its ledger does not yet show as accepted has fared.
    pub deliveries: HashMap<AppKey, Delivery>,
    pub systems: Systems,
    pub suspect: bool,
}

#[derive(Default)]
pub struct Agent {
    pub boot: String,
    pub session: String,
    pub heard: Option<Instant>,
    /// By application in the cluster. Boxed, since a map makes room for eleven at a time.
    pub reports: Inbox<AppKey, Box<Filed>, AGENT_STATE_BYTES>,
    pub orders: BTreeMap<AppKey, Issued>,
    pub systems: Desk,
    /// Counts changes of the orders, and wakes the poll.
    pub version: watch::Sender<u64>,
    /// Absent until the agent has sent its nodes.
    pub room: Option<KnownRoom>,
    pub room_serial: u64,
}

/// An order, with its deadline as a moment so that it stays the same from step to step.
#[derive(PartialEq)]
pub struct Issued {
    pub known_as: AppKey,
    pub order: Packed<Order>,
    pub stop_at: Option<Moment>,
    /// The id of the move that it serves, for the agent's log.
    pub moving: Option<String>,
}

impl Memory {
    /// A cluster's room, or why it is not known.
    pub fn room(&self, cluster: &ClusterName) -> Result<&KnownRoom, Reason> {
        match self.agents.get(cluster).and_then(|agent| agent.room.as_ref()) {
            Some(KnownRoom { unreadable: Some(why), .. }) => {
                Err(Reason::new(Why::Silent, format!("its free room is not known: {why}")))
            }
            room => room.ok_or_else(|| Reason::new(Why::Silent, "its agent has not reported its nodes")),
        }
    }

    /// Replaces an application's orders, and wakes the agents whose order has changed.
    pub fn publish(&mut self, key: &AppKey, orders: BTreeMap<ClusterName, Order>, moving: Option<&str>, now: Moment) {
        if let Some((application, clusters)) = self.ordered.remove(key) {
            for cluster in clusters.iter().filter(|cluster| !orders.contains_key(cluster)) {
                let Some(agent) = self.agents.get_mut(cluster) else { continue };
                if agent.orders.get(&application).is_some_and(|issued| issued.known_as == *key) {
                    agent.orders.remove(&application);
                    agent.version.send_modify(|version| *version += 1);
                }
            }
        }
        for (cluster, mut order) in orders {
            let application = order.application.clone();
            self.ordered.entry(key.clone()).or_insert((application.clone(), Vec::new())).1.push(cluster.clone());
            // Bystanders may be many, and are not woken only to learn of a move.
            let moving = moving.filter(|_| order.standing.holders.contains(&cluster)).map(str::to_owned);
            let agent = self.agents.entry(cluster).or_default();
            // A deadline that has passed is one and the same, however long ago.
            let stop_at =
                order.stop_in.take().map(|left| if left.millis() == 0 { Moment::default() } else { now + left });
            let issued = Issued { order: Packed::new(&order), known_as: order.known_as, stop_at, moving };
            if agent.orders.get(&application).is_none_or(|known| *known != issued) {
                agent.orders.insert(application, issued);
                agent.version.send_modify(|version| *version += 1);
            }
        }
    }
}

impl Size for Filed {
    /// The statement, and about as much again for what was read from it.
    fn size(&self) -> usize {
        1_000 + 2 * self.statement.len()
    }
}
