//! What is known of one cluster's room, and the capacity that is built from it and kept until something changes.

use std::{cell::RefCell, sync::Arc};

use transship_api::{
    Moment,
    limits::AGENT_ROOM_BYTES,
    resources::PriceList,
    shorten,
    wire::{NodeRoom, PodGroup, Room, Surroundings},
};
use transship_oracle::{Capacity, burdened};

use super::reservations::Reservation;
use crate::{
    cache::{KnownCluster, Stores},
    packed::Packed,
    planner::agents::inbox::{Inbox, OverBudget, Size},
};

/// Kinds of pending pods. Agents send no more.
const MOST_PENDING: usize = 100;

#[derive(Default)]
pub struct KnownRoom {
    /// The cluster quotes for itself, and all else here is empty.
    pub private: bool,
    /// Why all this is out of date.
    pub unreadable: Option<String>,
    nodes: Inbox<String, KeptNode, AGENT_ROOM_BYTES>,
    pub surroundings: Surroundings,
    pending: Vec<PodGroup>,
    /// For each of them, since when such pods have been pending without a break.
    pending_since: Vec<Moment>,
    built: RefCell<Option<Built>>,
}

struct Built {
    cluster: Arc<KnownCluster>,
    prices: Option<Arc<PriceList>>,
    bare: Arc<Capacity>,
    /// With the serials of the reservations that it has.
    burdened: Option<(Vec<u64>, Arc<Capacity>)>,
}

struct KeptNode {
    packed: Packed<NodeRoom>,
    /// What it takes once a capacity is built from it.
    weight: usize,
}

impl Size for KeptNode {
    fn size(&self) -> usize {
        self.weight
    }
}

impl KnownRoom {
    pub fn take_in(&mut self, room: Room, now: Moment) -> Result<(), OverBudget> {
        if room.reset || room.private {
            *self = Self::default();
        }
        (self.private, self.built) = (room.private, RefCell::default());
        self.unreadable = room.unreadable.map(|why| shorten(&why, 300));
        if self.private {
            return Ok(());
        }
        if let Some(surroundings) = room.surroundings {
            self.surroundings = surroundings;
        }
        if let Some(mut pending) = room.pending {
            pending.truncate(MOST_PENDING);
            let since = |group: &PodGroup| {
                let same =
                    |(known, _): &(&PodGroup, Moment)| *group == PodGroup { count: group.count, ..(*known).clone() };
                self.pending().find(same).map_or(now, |(_, since)| since)
            };
            (self.pending_since, self.pending) = (pending.iter().map(since).collect(), pending);
        }
        let keep = |node: NodeRoom| KeptNode { packed: Packed::new(&node), weight: node.weight() };
        room.nodes.into_iter().try_for_each(|(name, node)| self.nodes.set(shorten(&name, 253), node.map(keep)))
    }

    pub fn nodes(&self) -> Vec<NodeRoom> {
        self.nodes.values().filter_map(|node| node.packed.unpack()).collect()
    }

    pub fn pending(&self) -> impl Iterator<Item = (&PodGroup, Moment)> {
        self.pending.iter().zip(self.pending_since.iter().copied())
    }

    /// Its nodes as they are.
    pub fn bare(&self, stores: &Stores, cluster: &Arc<KnownCluster>) -> Arc<Capacity> {
        self.with_built(stores, cluster, |built| built.bare.clone())
    }

    /// What is left when pending pods and these reservations have their room.
    pub fn capacity(&self, stores: &Stores, cluster: &Arc<KnownCluster>, reserved: &[&Reservation]) -> Arc<Capacity> {
        self.with_built(stores, cluster, |built| {
            if reserved.is_empty() && self.pending.is_empty() {
                return built.bare.clone();
            }
            let serials: Vec<u64> = reserved.iter().map(|reservation| reservation.serial).collect();
            built.burdened.take_if(|(known, _)| *known != serials);
            let build = || {
                let (nodes, pods) = (self.nodes(), reserved.iter().map(|reservation| reservation.pods.as_slice()));
                Arc::new(burdened(Capacity::clone(&built.bare), nodes.iter(), &self.pending, pods))
            };
            built.burdened.get_or_insert_with(|| (serials, build())).1.clone()
        })
    }

    fn with_built<T>(&self, stores: &Stores, cluster: &Arc<KnownCluster>, read: impl FnOnce(&mut Built) -> T) -> T {
        let (prices, mut kept) = (stores.prices_of(cluster), self.built.borrow_mut());
        kept.take_if(|built| {
            let same_spec = Arc::ptr_eq(&built.cluster, cluster) || built.cluster.object.spec == cluster.object.spec;
            !same_spec || built.prices.as_ref().map(Arc::as_ptr) != prices.map(Arc::as_ptr)
        });
        let built = kept.get_or_insert_with(|| {
            let bare = Capacity::new(&cluster.object, prices.map(AsRef::as_ref), &self.surroundings, &self.nodes());
            Built { cluster: cluster.clone(), prices: prices.cloned(), bare: Arc::new(bare), burdened: None }
        });
        built.cluster.clone_from(cluster);
        read(built)
    }
}
