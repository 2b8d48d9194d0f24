//! All that the planner knows of one environment. It takes its locks for one cluster or application at a time.

use std::collections::BTreeMap;

use kube::ResourceExt;
use transship_api::{
    AppKey, ClusterName, Environment,
    resources::ClusterSpec,
    wire::{ApplicationState, ClusterState, FleetState},
};
use transship_protocol::hub::Contact;

use super::{Planner, stepping::world::demand};

impl Planner {
    pub fn state(&self, environment: &Environment) -> FleetState {
        let (clusters, applications): (Vec<ClusterName>, Vec<AppKey>) = {
            let stores = self.hub.cache.read();
            (stores.clusters.keys().cloned().collect(), stores.applications.keys().cloned().collect())
        };
        let clusters: Vec<_> = clusters.into_iter().filter_map(|name| self.cluster_state(name, environment)).collect();
        let applications = applications.iter().filter_map(|key| self.application_state(key, environment)).collect();
        let stores = self.hub.cache.read();
        let named = clusters
            .iter()
            .filter_map(|cluster| stores.prices.get_key_value(cluster.spec.pricing.price_list.as_ref()?));
        let lists: BTreeMap<_, _> = named.collect();
        let price_lists = lists.into_iter().map(|(name, list)| (name.clone(), list.spec.clone())).collect();
        FleetState { clusters, price_lists, applications }
    }

    fn cluster_state(&self, name: ClusterName, environment: &Environment) -> Option<ClusterState> {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let known = stores.clusters.get(&name).filter(|known| known.environment == *environment)?;
        let cluster = Some(&known.object).filter(|cluster| !cluster.spec.forgotten)?;
        let live = self.contact(cluster, memory.agents.get(&name)) == Contact::Live;
        let room = memory.room(&name).ok().filter(|room| live && !room.private);
        Some(ClusterState {
            labels: cluster.labels().clone(),
            spec: ClusterSpec { join: None, revoked: None, ..cluster.spec.clone() },
            nodes: room.map(|room| room.nodes.values().cloned().collect()),
            surroundings: room.map(|room| room.surroundings.clone()).unwrap_or_default(),
            name,
        })
    }

    fn application_state(&self, key: &AppKey, environment: &Environment) -> Option<ApplicationState> {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let application = stores.applications.get(key)?;
        let site = application.status.as_ref()?.site.as_ref().filter(|site| site.environment == *environment)?;
        let ledger = application.ledger()?;
        let (state, _) =
            self.with_world_of((&stores, &memory), (key, application, site), stores.clusters.iter(), |world| {
                let policy = ledger.governing().and_then(|class| world.policies.get(class));
                let allowed = transship_protocol::hub::leeway(ledger, world, ledger.homes.first()?).allowed;
                let barred = world.clusters.iter().filter(|(name, member)| {
                    let tainted = member.taints.iter().any(|taint| taint.repels(&world.spec.tolerations));
                    let explained = tainted || policy.is_some_and(|policy| !policy.allows(member.labels));
                    !explained && allowed.binary_search(name).is_err() && !ledger.homes.contains(name)
                });
                Some(ApplicationState {
                    name: key.to_string(),
                    clusters: ledger.homes.clone(),
                    pods: demand(ledger, world).to_vec(),
                    policy: policy.cloned(),
                    tolerations: world.spec.tolerations.clone(),
                    barred: barred.map(|(name, _)| name.clone()).collect(),
                })
            });
        state
    }
}
