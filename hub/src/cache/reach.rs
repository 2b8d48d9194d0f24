//! Which clusters an application can have to do with, and the reverse, without a walk over the fleet.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kube::ResourceExt;
use transship_api::{
    AppKey, ClassName, ClusterName, Environment, Namespace,
    resources::{Application, PlacementPolicySpec, Site},
};

use super::KnownCluster;

/// Of each set of clusters that policies cannot tell apart, this many stand for the rest.
const EXAMPLES: usize = 5;

type Rules = BTreeMap<ClassName, PlacementPolicySpec>;
type Index<K, V> = BTreeMap<K, BTreeSet<V>>;

#[derive(Default)]
pub struct Reach {
    /// The clusters that open or list a namespace by its name.
    named: Index<Site, ClusterName>,
    /// Those that open all namespaces.
    wide: Index<Environment, ClusterName>,
    /// By whether they are forgotten, and whether each policy allows and prefers them.
    alike: Index<(Environment, Vec<bool>), ClusterName>,
    held: Index<ClusterName, AppKey>,
}

fn set<K: Ord, V: Ord + Clone>(index: &mut Index<K, V>, key: K, value: &V, present: bool) {
    if present {
        index.entry(key).or_default().insert(value.clone());
    } else if index.get_mut(&key).is_some_and(|values| values.remove(value) && values.is_empty()) {
        index.remove(&key);
    }
}

impl KnownCluster {
    /// The sites that it opens or lists by their names.
    pub fn named_sites(&self) -> impl Iterator<Item = Site> {
        let site = |namespace: &Namespace| Site { environment: self.environment.clone(), namespace: namespace.clone() };
        self.open.names.iter().chain(self.workloads.keys()).map(site)
    }

    fn likeness(&self, rules: &Rules) -> (Environment, Vec<bool>) {
        let labels = self.object.labels();
        let verdicts = rules.values().flat_map(|policy| [policy.allows(labels), policy.prefers(labels)]);
        (self.environment.clone(), verdicts.chain([self.object.spec.forgotten]).collect())
    }
}

impl Reach {
    pub(super) fn set_cluster(&mut self, name: &ClusterName, known: &KnownCluster, rules: &Rules, present: bool) {
        known.named_sites().for_each(|site| set(&mut self.named, site, name, present));
        set(&mut self.wide, known.environment.clone(), name, present && known.open.all);
        set(&mut self.alike, known.likeness(rules), name, present);
    }

    pub(super) fn set_application(&mut self, key: &AppKey, application: &Application, present: bool) {
        for holder in application.ledger().into_iter().flat_map(|ledger| ledger.holders.keys()) {
            set(&mut self.held, holder.clone(), key, present);
        }
    }

    pub(super) fn set_rules(&mut self, rules: &Rules, clusters: &BTreeMap<ClusterName, Arc<KnownCluster>>) {
        self.alike.clear();
        clusters.iter().for_each(|(name, known)| set(&mut self.alike, known.likeness(rules), name, true));
    }

    /// Every cluster that opens a site or lists a workload in it, and perhaps a few more. Names may repeat.
    pub fn of(&self, site: &Site) -> impl Iterator<Item = &ClusterName> + use<'_> {
        self.named.get(site).into_iter().chain(self.wide.get(&site.environment)).flatten()
    }

    /// Whatever policies say of some cluster of an environment, they say of one of these.
    pub fn examples(&self, environment: &Environment) -> impl Iterator<Item = &ClusterName> {
        let here =
            self.alike.range((environment.clone(), Vec::new())..).take_while(move |((it, _), _)| it == environment);
        here.flat_map(|(_, names)| names.iter().take(EXAMPLES))
    }

    /// Those that have a cluster. They may repeat.
    pub fn environments(&self) -> impl Iterator<Item = &Environment> {
        self.alike.keys().map(|(environment, _)| environment)
    }

    /// The applications whose ledgers name a cluster as a holder.
    pub fn held_by(&self, cluster: &ClusterName) -> impl Iterator<Item = &AppKey> + use<'_> {
        self.held.get(cluster).into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use transship_api::resources::{Cluster, default_policies};

    use super::*;
    use crate::cache::Cache;

    fn store(cache: &Cache, name: &str, version: u32, location: &str, open: Value) {
        let mut cluster = Cluster::new(name, Default::default());
        cluster.metadata.resource_version = Some(version.to_string());
        cluster.labels_mut().insert("location".into(), location.into());
        let workloads = json!([{"namespace": format!("in-{name}"), "name": "web", "kind": "Deployment"}]);
        let facts = [("openNamespaces", open), ("workloads", workloads)];
        cluster.status.get_or_insert_default().facts.extend(facts.map(|(name, it)| (name.into(), it.to_string())));
        cache.remember(cluster);
    }

    fn reaching(cache: &Cache, namespace: &str) -> Vec<String> {
        let site = Site { environment: Environment::default(), namespace: namespace.parse().unwrap() };
        BTreeSet::from_iter(cache.read().reach.of(&site).map(ToString::to_string)).into_iter().collect()
    }

    #[test]
    fn a_site_is_reached_by_the_clusters_that_open_or_list_it_now() {
        let cache = Cache::default();
        store(&cache, "a", 1, "cloud", json!({"names": ["shop"]}));
        store(&cache, "b", 1, "cloud", json!({"all": true}));
        store(&cache, "c", 1, "cloud", json!({}));
        assert_eq!([reaching(&cache, "shop"), reaching(&cache, "in-c")], [["a", "b"], ["b", "c"]]);
        store(&cache, "b", 2, "cloud", json!({"names": ["other"]}));
        cache.forget::<Cluster>("c".parse().unwrap());
        assert_eq!(reaching(&cache, "shop"), ["a"]);
        assert!(reaching(&cache, "in-c").is_empty());
    }

    #[test]
    fn a_cluster_that_policies_tell_apart_is_an_example_however_many_others_there_are() {
        let cache = Cache::default();
        (0..100).for_each(|number| store(&cache, &format!("c{number}"), 1, "cloud", json!({})));
        store(&cache, "z", 1, "onpremise", json!({}));
        let examples = || {
            let stores = cache.read();
            let all: Vec<_> = stores.reach.examples(&Environment::default()).cloned().collect();
            (all.len(), all.iter().any(|name| name.as_str() == "z"))
        };
        assert_eq!(examples(), (EXAMPLES, false));
        default_policies().into_iter().for_each(|policy| drop(cache.remember(policy)));
        assert_eq!(examples(), (EXAMPLES + 1, true));
        store(&cache, "z", 2, "cloud", json!({}));
        assert_eq!(examples(), (EXAMPLES, false));
    }
}
