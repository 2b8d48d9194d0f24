//! Which applications are stepped when something changes, and which of them first.

use std::{collections::BTreeSet, time::Duration};

use kube::ResourceExt;
use tokio::sync::broadcast::error::RecvError;
use transship_api::{AppKey, ClusterName, Namespace, resources::Site};

use crate::{
    cache::{Changed, KnownCluster, Stores},
    planner::{Planner, memory::Memory},
    traffic::webhook_of,
};

/// Room changes with every pod, and late quotes trickle in. Those who wait for either are stepped at most this often.
pub(in crate::planner) const WAITING_PACE: Duration = Duration::from_millis(500);
/// One that waits for the cap is stepped when its turn comes, and besides at most this often.
const QUEUED_PACE: Duration = Duration::from_secs(10);
/// While agents return to a new planner, a step waits this long for each cluster, so that their news shares one.
const GATHERING: Duration = Duration::from_micros(300);

/// Every key that there may be something to do about: also events and requests that have no Application yet.
fn keys(stores: &Stores) -> impl Iterator<Item = &AppKey> {
    let requested = stores.migrations.iter().filter(|(_, migration)| !migration.phase().has_ended());
    stores.applications.keys().chain(stores.classifications.keys()).chain(requested.map(|((key, _), _)| key))
}

impl Planner {
    pub(in crate::planner) async fn wake_on_changes(&self) {
        let mut changes = self.hub.cache.changes();
        self.wake_all();
        loop {
            match changes.recv().await {
                Ok(Changed::Classification(key)) => {
                    self.wake_systems(&self.hub.cache.read(), Some(&key));
                    self.to_step.add_first(key);
                }
                Ok(Changed::Application(key, _) | Changed::Migration(key, _) | Changed::Release(key)) => {
                    self.wake_systems(&self.hub.cache.read(), Some(&key));
                    self.wake_after(&self.memory.lock(), &key, Duration::ZERO);
                }
                Ok(Changed::Cluster { old: Some(old), new: Some(new), .. }) if differ_only_in_facts(&old, &new) => {
                    self.wake_for_facts(&old, &new);
                }
                Ok(Changed::Cluster { name, old, new }) => {
                    self.wake_waiting();
                    let stores = self.hub.cache.read();
                    old.iter().chain(&new).for_each(|known| self.wake_reached(&stores, &name, known));
                }
                Ok(Changed::Webhook(name)) => self.wake_where(|stores, key| {
                    stores.applications.get(key).is_some_and(|application| webhook_of(application) == Some(&name))
                }),
                Ok(Changed::System(key)) => {
                    // One that is gone, or that lets go of a component, concerns the others too.
                    self.wake_systems(&self.hub.cache.read(), Some(&key));
                    self.to_regulate.add(key);
                }
                Ok(Changed::Catalogue) => self.wake_systems(&self.hub.cache.read(), None),
                Ok(Changed::Prices) => self.wake_waiting(),
                Ok(Changed::Namespace(name)) => {
                    self.wake_waiting();
                    let stores = self.hub.cache.read();
                    self.wake_systems(&stores, None);
                    self.wake_each(&stores, stores.with_rivals(&name).flat_map(|name| stores.keys_in(name)));
                }
                Ok(Changed::Policy(..) | Changed::Fleet(_)) | Err(RecvError::Lagged(_)) => self.wake_all(),
                Err(RecvError::Closed) => return,
            }
        }
    }

    /// An application that has to get out of a cluster waits for nothing, and goes ahead of all that are due.
    fn wake_after(&self, memory: &Memory, key: &AppKey, delay: Duration) {
        if memory.pressed.contains(key) {
            self.to_step.add_first(key.clone());
        } else {
            self.to_step.add_after(key.clone(), delay);
        }
    }

    /// It locks the memory.
    pub(in crate::planner) fn wake_each<'a>(&self, stores: &Stores, keys: impl Iterator<Item = &'a AppKey>) {
        let crowd = if self.is_warming_up() { u32::try_from(stores.clusters.len()).unwrap_or(u32::MAX) } else { 0 };
        let memory = self.memory.lock();
        keys.for_each(|key| self.wake_after(&memory, key, GATHERING * crowd));
    }

    fn wake_where(&self, is_concerned: impl Fn(&Stores, &AppKey) -> bool) {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let concerned = keys(&stores).filter(|key| is_concerned(&stores, key));
        concerned.for_each(|key| self.wake_after(&memory, key, Duration::ZERO));
        self.wake_systems(&stores, None);
    }

    pub(in crate::planner) fn wake_all(&self) {
        self.wake_where(|_, _| true);
    }

    /// A conflict over a workload begins and ends with the other Application's change.
    pub(in crate::planner) fn wake_neighbours(&self, key: &AppKey) {
        self.hub.cache.read().applications_in(&key.namespace).for_each(|(key, _)| self.to_step.add(key.clone()));
    }

    fn wake_at_its_pace(&self, memory: &Memory, key: &AppKey) {
        self.to_step.add_after(key.clone(), if memory.queued.contains(key) { QUEUED_PACE } else { WAITING_PACE });
    }

    pub(in crate::planner) fn wake_waiting(&self) {
        let memory = self.memory.lock();
        memory.waiting.iter().for_each(|key| self.wake_at_its_pace(&memory, key));
    }

    /// Steps those of the waiting applications that a cluster could take.
    pub(in crate::planner) fn wake_waiting_for(&self, stores: &Stores, known: &KnownCluster) {
        if known.open.all {
            return self.wake_waiting();
        }
        let memory = self.memory.lock();
        let reached = stores.namespaces_of(known).flat_map(|namespace| stores.keys_in(namespace));
        reached.filter(|key| memory.waiting.contains(key)).for_each(|key| self.wake_at_its_pace(&memory, key));
    }

    /// Steps the applications that a cluster holds, has an order for, or could hold.
    pub(in crate::planner) fn wake_cluster(&self, name: &ClusterName) {
        let stores = self.hub.cache.read();
        stores.clusters.get(name).into_iter().for_each(|known| self.wake_reached(&stores, name, known));
    }

    fn wake_reached(&self, stores: &Stores, name: &ClusterName, known: &KnownCluster) {
        let ordered: Vec<AppKey> = {
            let memory = self.memory.lock();
            let orders = memory.agents.get(name).into_iter().flat_map(|agent| agent.orders.values());
            orders.map(|issued| issued.known_as.clone()).collect()
        };
        self.wake_each(stores, stores.reach.held_by(name).chain(&ordered));
        self.wake_each(stores, stores.namespaces_of(known).flat_map(|namespace| stores.keys_in(namespace)));
        let systems = stores.namespaces_of(known).flat_map(|namespace| stores.systems_in(namespace));
        systems
            .map(|(key, _)| key)
            .chain(&self.systems_ordered_in(stores, name))
            .for_each(|key| self.to_regulate.add(key.clone()));
    }

    fn systems_ordered_in(&self, stores: &Stores, name: &ClusterName) -> Vec<AppKey> {
        let memory = self.memory.lock();
        let ordered = memory.agents.get(name).into_iter().flat_map(|agent| agent.systems.orders.keys());
        ordered.filter_map(|key| stores.in_hub(name, key)).collect()
    }

    fn wake_for_facts(&self, old: &KnownCluster, new: &KnownCluster) {
        let all = old.workloads.keys().chain(new.workloads.keys());
        let changed: BTreeSet<&Namespace> = all.filter(|it| old.workloads.get(it) != new.workloads.get(it)).collect();
        let stores = self.hub.cache.read();
        self.wake_waiting_for(&stores, new);
        for namespace in changed {
            let site = Site { environment: new.environment.clone(), namespace: namespace.clone() };
            let applications = stores.hub_namespace(&site).into_iter().flat_map(|name| stores.applications_in(name));
            self.wake_each(&stores, applications.map(|(key, _)| key));
        }
    }
}

fn differ_only_in_facts(old: &KnownCluster, new: &KnownCluster) -> bool {
    let (before, after) = (&old.object, &new.object);
    old.open == new.open
        && before.spec == after.spec
        && before.labels() == after.labels()
        && before.identity() == after.identity()
}
