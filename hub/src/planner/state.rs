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

/// Each application is judged in each cluster, and names those that are barred to it.
const MOST_PAIRS: usize = 5_000_000;

impl Planner {
    /// The error says that the environment is too large.
    pub fn state(&self, environment: &Environment) -> Result<FleetState, String> {
        let (clusters, applications): (Vec<ClusterName>, Vec<AppKey>) = {
            let stores = self.hub.cache.read();
            let clusters = stores.clusters.iter().filter(|(_, known)| known.environment == *environment);
            let applications = stores.applications.iter().filter(|(_, it)| {
                it.status.as_ref().and_then(|it| it.site.as_ref()).is_some_and(|site| site.environment == *environment)
            });
            (clusters.map(|(name, _)| name.clone()).collect(), applications.map(|(key, _)| key.clone()).collect())
        };
        check_size(clusters.len(), applications.len())?;
        let clusters: Vec<_> = clusters.into_iter().filter_map(|name| self.cluster_state(name, environment)).collect();
        let applications = applications.iter().filter_map(|key| self.application_state(key, environment)).collect();
        let stores = self.hub.cache.read();
        let named = clusters
            .iter()
            .filter_map(|cluster| stores.prices.get_key_value(cluster.spec.pricing.price_list.as_ref()?));
        let lists: BTreeMap<_, _> = named.collect();
        let price_lists = lists.into_iter().map(|(name, list)| (name.clone(), list.spec.clone())).collect();
        Ok(FleetState { clusters, price_lists, applications })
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
            nodes: room.map(|room| room.nodes()),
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

fn check_size(clusters: usize, applications: usize) -> Result<(), String> {
    if clusters.saturating_mul(applications) <= MOST_PAIRS {
        return Ok(());
    }
    Err(format!(
        "the environment has {clusters} clusters and {applications} applications, and their product may be at most \
         {MOST_PAIRS}; simulate it from files instead"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_whose_state_would_exhaust_the_hub_is_refused() {
        assert!(check_size(1_000, 5_000).is_ok());
        assert!(check_size(1_000, 5_001).unwrap_err().contains("5001 applications"));
        assert!(check_size(usize::MAX, 2).is_err());
    }
}
