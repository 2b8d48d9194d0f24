//! Questions that are put to the cache.

use std::{collections::BTreeSet, sync::Arc};

use kube::ResourceExt;
use transship_api::{
    AppKey, AppName, ClassName, Environment, Namespace,
    identity::{Bearer, PublicKeys},
    resources::{DNS_ZONES, FLEET_NAME, Fleet, Migration, PriceList, Site, UnknownClass, resolve_class},
};

use super::{KnownCluster, Stores};

impl KnownCluster {
    /// What the bearer token with this digest says, if its signature has been checked.
    pub fn recall(&self, digest: &str) -> Option<Bearer> {
        self.last_token.lock().as_ref().filter(|(last, _)| last == digest).map(|(_, bearer)| *bearer)
    }

    /// Only what the newest key has signed is kept, since an older one ceases to count with no change of the Cluster.
    pub fn note_token(&self, digest: String, bearer: Bearer, signed_by: &PublicKeys) {
        if self.object.identity().is_some_and(|identity| identity.keys == *signed_by) {
            *self.last_token.lock() = Some((digest, bearer));
        }
    }

    /// Whether a kind is built in, or this cluster has its CRD.
    pub fn serves(&self, api_version: &str, kind: &str) -> bool {
        self.offered.serves(api_version, kind)
    }

    pub fn lists(&self, site: &Site, is_wanted: impl Fn(&str) -> bool) -> bool {
        let here = self.environment == site.environment && !self.object.spec.forgotten;
        here && self.workloads.get(&site.namespace).is_some_and(|names| names.iter().any(|name| is_wanted(name)))
    }

    /// Whether workloads of a site may lie beyond the cut of this cluster's list.
    pub fn cuts_off(&self, site: &Site) -> bool {
        let here = self.environment == site.environment && !self.object.spec.forgotten;
        let beyond = self.workloads.last_key_value().is_none_or(|(last, _)| *last <= site.namespace);
        here && self.workloads_cut && beyond && self.open.contains(&site.namespace)
    }
}

impl Stores {
    pub fn prices_of(&self, cluster: &KnownCluster) -> Option<&Arc<PriceList>> {
        self.prices.get(cluster.object.spec.pricing.price_list.as_ref()?)
    }

    pub fn fleet(&self) -> Option<&Arc<Fleet>> {
        self.fleets.get(FLEET_NAME)
    }

    pub fn resolve_class(&self, word: &str) -> Result<ClassName, UnknownClass> {
        resolve_class(self.policies.values().map(AsRef::as_ref), word)
    }

    /// The hub namespace that stands for a site. Of several, it is the oldest.
    pub fn hub_namespace(&self, site: &Site) -> Option<&Namespace> {
        self.sites.get(site)?.first().map(|(_, name)| name)
    }

    /// The site that a hub namespace stands for, or why it stands for none.
    pub fn site(&self, name: &Namespace) -> Result<Site, String> {
        let namespace = self.namespaces.get(name).ok_or_else(|| format!("the namespace {name} is not known yet"))?;
        let site = Site::of(name, namespace.labels()).map_err(|invalid| format!("the labels of {name}: {invalid}"))?;
        match self.hub_namespace(&site).filter(|standing| *standing != name) {
            Some(older) => Err(format!("the older hub namespace {older} stands for the same workloads; use that one")),
            None => Ok(site),
        }
    }

    /// The DNS zones of a hub namespace, as its annotation lists them.
    pub fn dns_zones(&self, name: &Namespace) -> &str {
        self.namespaces
            .get(name)
            .and_then(|namespace| namespace.annotations().get(DNS_ZONES))
            .map_or("", String::as_str)
    }

    /// Whether a hub namespace is going or gone, so that nothing can be created in it.
    pub fn is_closing(&self, name: &Namespace) -> bool {
        self.namespaces.get(name).is_none_or(|namespace| namespace.metadata.deletion_timestamp.is_some())
    }

    /// The Application that has this name, or else the one that covers a workload of this name.
    pub fn application_for(&self, namespace: &Namespace, name: &AppName) -> Option<AppKey> {
        let named = AppKey { namespace: namespace.clone(), name: name.clone() };
        if self.applications.contains_key(&named) {
            return Some(named);
        }
        self.applications_in(namespace).find(|(_, other)| other.covers(name.as_str())).map(|(key, _)| key.clone())
    }

    /// Whether some cluster's facts list a workload of this name, or are cut where they would.
    pub fn is_listed(&self, site: &Site, name: &AppName) -> bool {
        self.reach
            .of(site)
            .filter_map(|it| self.clusters.get(it))
            .any(|it| it.lists(site, |workload| workload == name.as_str()) || it.cuts_off(site))
    }

    /// The sites in which an Application or a workload has this namespace and name.
    pub fn sites_with(&self, namespace: &Namespace, name: &AppName) -> Vec<Site> {
        let of_clusters = self.reach.environments();
        let of_namespaces = self.sites.keys().filter(|site| site.namespace == *namespace).map(|site| &site.environment);
        let environments: BTreeSet<&Environment> = of_clusters.chain(of_namespaces).collect();
        let sites = environments.into_iter().map(|it| Site { environment: it.clone(), namespace: namespace.clone() });
        let has_application =
            |site: &Site| self.hub_namespace(site).and_then(|it| self.application_for(it, name)).is_some();
        sites.filter(|site| has_application(site) || self.is_listed(site, name)).collect()
    }

    pub fn migrations_of(&self, key: &AppKey) -> impl Iterator<Item = &Arc<Migration>> {
        let from_first = self.migrations.range((key.clone(), String::new())..);
        from_first.take_while(move |((application, _), _)| application == key).map(|(_, migration)| migration)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use transship_api::resources::Cluster;

    use super::*;
    use crate::cache::kinds::Cached;

    #[test]
    fn a_cut_list_of_workloads_says_nothing_from_its_last_namespace_on() {
        let known = |more: &str| {
            let mut cluster = Cluster::new("edge", Default::default());
            let workloads = json!([{"namespace": "m", "name": "web", "kind": "Deployment"}]);
            let facts =
                [("openNamespaces", json!({"all": true})), ("workloads", workloads), (more, json!({"workloads": {}}))];
            cluster.status.get_or_insert_default().facts.extend(facts.map(|(name, it)| (name.into(), it.to_string())));
            cluster.into_entry()
        };
        let site = |name: &str| Site { environment: Environment::default(), namespace: name.parse().unwrap() };
        assert_eq!(["a", "m", "z"].map(|name| known("truncatedFacts").cuts_off(&site(name))), [false, true, true]);
        assert!(known("staleFacts").workloads_unknown);
        assert!(!known("other").workloads_unknown && !known("other").cuts_off(&site("z")));
    }
}
