//! The clusters, their connections and their quotes, as a System's step sees them.

use std::hash::{DefaultHasher, Hash, Hasher};

use transship_api::{
    AppKey, ClusterName, Money,
    ledger::Quote,
    resources::Site,
    wire::{PodGroup, SystemReport},
};
use transship_protocol::hub::{Contact, Offers, Oracle};
use transship_system::{Connection, Fleet, bytes};

use crate::{
    cache::{KnownCluster, Stores},
    planner::{
        Planner,
        market::{quotes::Market, tenders::Asker},
        memory::Memory,
        stepping::world::egress,
    },
};

pub struct KnownFleet<'a> {
    pub planner: &'a Planner,
    pub stores: &'a Stores,
    pub memory: &'a Memory,
    /// The System in the hub.
    pub key: &'a AppKey,
    pub site: &'a Site,
    /// Each component's pods.
    pub demands: Vec<Vec<PodGroup>>,
}

impl KnownFleet<'_> {
    fn cluster(&self, name: &ClusterName) -> Option<&KnownCluster> {
        let known = self.stores.clusters.get(name)?;
        (known.environment == self.site.environment && !known.object.spec.forgotten).then_some(known)
    }

    fn ask(&self, pods: &[PodGroup], clusters: &[(&ClusterName, bool)], most: usize) -> Offers {
        // The same in every step, so that a private cluster's answer is found again.
        let mut asker = DefaultHasher::new();
        self.key.hash(&mut asker);
        Market::new(self.stores, self.memory, Asker::Caller(asker.finish())).offers(pods, clusters, most)
    }

    /// A private cluster is asked for each component once, and not for every set of them. Each move asks it again.
    fn add_up(&self, components: &[usize], cluster: (&ClusterName, bool), offers: &mut Offers) {
        let mut sum = Quote { preferred: cluster.1, private: true, ..Quote::free(cluster.0.clone()) };
        for component in components {
            let Offers { quotes, refused } = self.ask(&self.demands[*component], &[cluster], 1);
            let Some(quote) = quotes.into_iter().next() else { return offers.refused.extend(refused) };
            (sum.hourly, sum.currency) =
                (sum.hourly.zip(quote.hourly).map(|(sum, more): (Money, _)| sum + more), quote.currency);
        }
        offers.quotes.push(sum);
    }
}

impl Fleet for KnownFleet<'_> {
    fn report(&self, cluster: &ClusterName) -> Option<&SystemReport> {
        let agent = self.memory.agents.get(cluster)?;
        let is_live = self.planner.contact(&self.cluster(cluster)?.object, Some(agent)) == Contact::Live;
        let system = AppKey { namespace: self.site.namespace.clone(), name: self.key.name.clone() };
        agent.systems.reports.get(&system).map(|(_, report)| report).filter(|_| is_live)
    }

    fn is_gone(&self, cluster: &ClusterName) -> bool {
        self.cluster(cluster).is_none()
    }

    fn connections(&self, from: &ClusterName) -> Vec<Connection<'_>> {
        let Some(near) = self.cluster(from) else { return Vec::new() };
        let connections = near.object.spec.network.connections.iter().filter_map(|declared| {
            let far = self.cluster(&declared.to).filter(|far| !far.object.spec.network.addresses.is_empty())?;
            let taken = self.memory.systems.load_of_others(self.key, from, &declared.to);
            let [(there, ours), (back, theirs)] = [near, far].map(|sender| egress(self.stores, sender));
            let prices = match declared.price {
                Some(price) => [Some((price, ours)); 2],
                None => [there.map(|price| (price, ours)), back.map(|price| (price, theirs))],
            };
            let free = declared.bandwidth.map_or(u64::MAX, |bandwidth| bytes(bandwidth).saturating_sub(taken));
            Some(Connection { to: &declared.to, addresses: &far.object.spec.network.addresses, free, prices })
        });
        connections.collect()
    }

    fn offers(&self, components: &[usize], clusters: &[(&ClusterName, bool)], most: usize) -> Offers {
        let is_private = |(cluster, _): &(&ClusterName, bool)| self.memory.room(cluster).is_ok_and(|room| room.private);
        let (private, open): (Vec<_>, Vec<_>) = clusters.iter().copied().partition(is_private);
        let pods: Vec<PodGroup> = components.iter().flat_map(|at| self.demands[*at].clone()).collect();
        let mut offers = self.ask(&pods, &open, most);
        if !private.is_empty() {
            private.into_iter().for_each(|cluster| self.add_up(components, cluster, &mut offers));
            transship_oracle::rank(&mut offers.quotes);
            offers.quotes.sort_by_key(|quote| !quote.preferred);
        }
        offers
    }
}
