//! Which applications are stepped when something changes.

use std::{collections::BTreeSet, time::Duration};

use kube::ResourceExt;
use tokio::sync::broadcast::error::RecvError;
use transship_api::{AppKey, ClusterName, Namespace, resources::Site};

use super::Planner;
use crate::{
    cache::{Changed, KnownCluster, Stores},
    traffic::webhook_of,
};

/// Room changes with every pod, and late quotes trickle in. Those who wait for either are stepped at most this often.
pub(super) const WAITING_PACE: Duration = Duration::from_millis(500);

/// Every key that there may be something to do about: also events and requests that have no Application yet.
fn keys(stores: &Stores) -> impl Iterator<Item = &AppKey> {
    let requested = stores.migrations.iter().filter(|(_, migration)| !migration.phase().has_ended());
    stores.applications.keys().chain(stores.classifications.keys()).chain(requested.map(|((key, _), _)| key))
}

impl Planner {
    pub(super) async fn wake_on_changes(&self) {
        let mut changes = self.hub.cache.changes();
        self.wake_all();
        loop {
            match changes.recv().await {
                Ok(
                    Changed::Application(key, _)
                    | Changed::Classification(key)
                    | Changed::Migration(key, _)
                    | Changed::Release(key),
                ) => {
                    self.wake_systems(&self.hub.cache.read(), Some(&key));
                    self.to_step.add(key);
                }
                Ok(Changed::Cluster { old: Some(old), new: Some(new), .. }) if differ_only_in_facts(&old, &new) => {
                    self.wake_for_facts(&old, &new);
                }
                Ok(Changed::Cluster { name, .. }) => self.wake_cluster(&name),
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
                Ok(Changed::Namespace(name)) => self.wake_where(|stores, key| {
                    key.namespace == name
                        || stores.site(&key.namespace).is_err()
                        || self.memory.lock().waiting.contains(key)
                }),
                Ok(Changed::Policy(..) | Changed::Fleet(_)) | Err(RecvError::Lagged(_)) => self.wake_all(),
                Err(RecvError::Closed) => return,
            }
        }
    }

    fn wake_where(&self, is_concerned: impl Fn(&Stores, &AppKey) -> bool) {
        let stores = self.hub.cache.read();
        keys(&stores).filter(|key| is_concerned(&stores, key)).for_each(|key| self.to_step.add(key.clone()));
        self.wake_systems(&stores, None);
    }

    pub(super) fn wake_all(&self) {
        self.wake_where(|_, _| true);
    }

    /// A conflict over a workload begins and ends with the other Application's change.
    pub(super) fn wake_neighbours(&self, key: &AppKey) {
        self.hub.cache.read().applications_in(&key.namespace).for_each(|(key, _)| self.to_step.add(key.clone()));
    }

    pub(super) fn wake_waiting(&self) {
        self.memory.lock().waiting.iter().for_each(|key| self.to_step.add_after(key.clone(), WAITING_PACE));
    }

    /// Steps the applications that a cluster holds, has an order for, or could hold.
    pub(super) fn wake_cluster(&self, name: &ClusterName) {
        self.wake_waiting();
        self.wake_where(|stores, key| {
            let Some(known) = stores.clusters.get(name) else { return true };
            let Some(status) = stores.applications.get(key).and_then(|it| it.status.as_ref()) else { return true };
            let opened = |site: &Site| site.environment == known.environment && known.open.contains(&site.namespace);
            status.ledger.holders.contains_key(name) || status.site.as_ref().is_none_or(opened)
        });
    }

    fn wake_for_facts(&self, old: &KnownCluster, new: &KnownCluster) {
        self.wake_waiting();
        let all = old.workloads.keys().chain(new.workloads.keys());
        let changed: BTreeSet<&Namespace> = all.filter(|it| old.workloads.get(it) != new.workloads.get(it)).collect();
        let stores = self.hub.cache.read();
        for namespace in changed {
            let site = Site { environment: new.environment.clone(), namespace: namespace.clone() };
            let applications = stores.hub_namespace(&site).into_iter().flat_map(|name| stores.applications_in(name));
            applications.for_each(|(key, _)| self.to_step.add(key.clone()));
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
