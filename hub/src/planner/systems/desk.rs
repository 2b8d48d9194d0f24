//! What the planner remembers of Systems: their orders and reports, what their components are told, and their traffic.

use std::collections::{BTreeMap, BTreeSet};

use transship_api::{
    AppKey, AppName, ClusterName,
    resources::{System, SystemSpec, SystemStatus},
    wire::{SystemOrder, SystemReport},
};
use transship_protocol::hub::Bond;

use crate::{
    cache::Stores,
    planner::{
        agents::inbox::{Inbox, OverBudget, Size},
        memory::Memory,
    },
};

const REPORT_BUDGET: usize = 4 << 20;

#[derive(Default)]
pub struct Systems {
    /// Of every System that has been stepped.
    bonds: BTreeMap<AppKey, BTreeMap<AppName, Bond>>,
    /// Each System's key in the clusters, and the clusters that have an order for it.
    ordered: BTreeMap<AppKey, (AppKey, Vec<ClusterName>)>,
    /// The bytes a second that each System's plan sends over each connection.
    loads: BTreeMap<(ClusterName, ClusterName), BTreeMap<AppKey, u64>>,
}

/// One agent's part, by System in its cluster.
#[derive(Default)]
pub struct Desk {
    pub orders: BTreeMap<AppKey, SystemOrder>,
    pub reports: Inbox<AppKey, (u64, SystemReport), REPORT_BUDGET>,
}

impl Size for (u64, SystemReport) {
    fn size(&self) -> usize {
        500 + 2 * serde_json::to_vec(&self.1).map_or(0, |encoded| encoded.len())
    }
}

impl Desk {
    pub fn file(&mut self, serial: u64, reports: Vec<SystemReport>) -> Result<(), OverBudget> {
        reports.into_iter().try_for_each(|report| match self.reports.get(&report.system) {
            Some((known, _)) if *known > serial => Ok(()),
            _ => self.reports.set(report.system.clone(), Some((serial, report))),
        })
    }
}

impl Memory {
    /// Replaces a System's orders, and wakes the agents whose order has changed.
    pub(super) fn publish_system(&mut self, key: &AppKey, orders: BTreeMap<ClusterName, SystemOrder>) {
        if let Some((system, clusters)) = self.systems.ordered.remove(key) {
            for cluster in clusters.iter().filter(|cluster| !orders.contains_key(cluster)) {
                let Some(agent) = self.agents.get_mut(cluster) else { continue };
                agent.systems.orders.remove(&system);
                // Or its word that it is clean would count for a later order too.
                drop(agent.systems.reports.set(system.clone(), None));
                agent.version.send_modify(|version| *version += 1);
            }
        }
        for (cluster, order) in orders {
            let system = order.system.clone();
            self.systems.ordered.entry(key.clone()).or_insert((system.clone(), Vec::new())).1.push(cluster.clone());
            let agent = self.agents.entry(cluster).or_default();
            if agent.systems.orders.get(&system).is_none_or(|known| known.revision != order.revision) {
                agent.systems.orders.insert(system, order);
                agent.version.send_modify(|version| *version += 1);
            }
        }
    }
}

/// Whether a System has an Application as a component.
pub fn names(system: &System, application: &AppName) -> bool {
    let name = system.metadata.name.as_deref().unwrap_or_default();
    system.spec.components.iter().any(|component| component.application_in(name).as_ref() == Some(application))
}

impl Systems {
    pub(super) fn knows(&self, key: &AppKey) -> bool {
        self.bonds.contains_key(key)
    }

    /// Returns the Applications that are told something new.
    pub(super) fn bind(&mut self, key: &AppKey, bonds: Option<BTreeMap<AppName, Bond>>) -> Vec<AppKey> {
        let old = self.bonds.remove(key).unwrap_or_default();
        let new = |name: &AppName| bonds.as_ref().and_then(|bonds| bonds.get(name));
        let all: BTreeSet<&AppName> = old.keys().chain(bonds.iter().flat_map(BTreeMap::keys)).collect();
        let changed = all.into_iter().filter(|name| old.get(*name) != new(name));
        let changed = changed.map(|name| AppKey { namespace: key.namespace.clone(), name: name.clone() }).collect();
        match bonds {
            Some(bonds) => drop(self.bonds.insert(key.clone(), bonds)),
            None => self.unload(key),
        }
        changed
    }

    /// What its System says to an application. Until that System has been stepped, it says to wait.
    pub fn bond(&self, stores: &Stores, key: &AppKey) -> Option<Bond> {
        let mut naming = stores.systems_in(&key.namespace).filter(|(_, system)| names(system, &key.name));
        naming.find_map(|(system, _)| {
            self.bonds.get(system).map_or(Some(Bond::default()), |bonds| bonds.get(&key.name).cloned())
        })
    }

    fn unload(&mut self, key: &AppKey) {
        self.loads.retain(|_, by_system| {
            by_system.remove(key);
            !by_system.is_empty()
        });
    }

    /// Keeps the use of the connections true to a plan.
    pub(super) fn book(&mut self, key: &AppKey, spec: &SystemSpec, status: &SystemStatus) {
        self.unload(key);
        let place = |name: &transship_api::Label| {
            status.components.iter().find(|it| it.name == *name)?.planned.as_ref()?.cluster.clone()
        };
        for link in &spec.links {
            let Some(pair) = place(&link.from).zip(place(&link.to)).filter(|(from, to)| from != to) else { continue };
            let load = self.loads.entry(pair).or_default().entry(key.clone()).or_default();
            *load = load.saturating_add(transship_system::bytes(link.traffic.saturating_add(link.replies)));
        }
    }

    pub(super) fn load_of_others(&self, key: &AppKey, from: &ClusterName, to: &ClusterName) -> u64 {
        let all = self.loads.get(&(from.clone(), to.clone())).into_iter().flatten();
        all.filter(|(other, _)| *other != key).fold(0, |sum, (_, load)| sum.saturating_add(*load))
    }
}
