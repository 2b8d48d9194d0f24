//! What one hub namespace holds, and which one an agent speaks of.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kube::ResourceExt;

use transship_api::{
    AppKey, ClusterName, Namespace,
    resources::{Application, Migration, Site, System},
};

use super::{KnownCluster, Stores};

fn first_in(namespace: &Namespace) -> Option<AppKey> {
    // No name sorts before "0".
    Some(AppKey { namespace: namespace.clone(), name: "0".parse().ok()? })
}

fn within<'a, T>(all: &'a BTreeMap<AppKey, T>, namespace: &Namespace) -> impl Iterator<Item = (&'a AppKey, &'a T)> {
    let from_first = first_in(namespace).into_iter().flat_map(|first| all.range(first..));
    from_first.take_while(move |(key, _)| key.namespace == *namespace)
}

impl Stores {
    pub fn applications_in(&self, namespace: &Namespace) -> impl Iterator<Item = (&AppKey, &Arc<Application>)> {
        within(&self.applications, namespace)
    }

    pub fn systems_in(&self, namespace: &Namespace) -> impl Iterator<Item = (&AppKey, &Arc<System>)> {
        within(&self.systems, namespace)
    }

    pub fn migrations_in(&self, namespace: &Namespace) -> impl Iterator<Item = &Arc<Migration>> {
        let from_first =
            first_in(namespace).into_iter().flat_map(|first| self.migrations.range((first, String::new())..));
        from_first.take_while(move |((key, _), _)| key.namespace == *namespace).map(|(_, migration)| migration)
    }

    /// Those of its Applications, and of its events and open requests, which may have no Application yet. They may repeat.
    pub fn keys_in(&self, namespace: &Namespace) -> impl Iterator<Item = &AppKey> {
        let from_first =
            first_in(namespace).into_iter().flat_map(|first| self.migrations.range((first, String::new())..));
        let requests = from_first.take_while(move |((key, _), _)| key.namespace == *namespace);
        let requested = requests.filter(|(_, it)| !it.phase().has_ended()).map(|((key, _), _)| key);
        let classified = within(&self.classifications, namespace).map(|(key, _)| key);
        self.applications_in(namespace).map(|(key, _)| key).chain(classified).chain(requested)
    }

    /// A hub namespace, and the others that claim to stand for the same workloads.
    pub fn with_rivals<'a>(&'a self, name: &'a Namespace) -> impl Iterator<Item = &'a Namespace> {
        let site = self.namespaces.get(name).and_then(|namespace| Site::of(name, namespace.labels()).ok());
        site.and_then(|site| self.sites.get(&site)).into_iter().flatten().map(|(_, rival)| rival).chain([name])
    }

    /// The hub namespaces whose workloads a cluster opens or lists.
    pub fn namespaces_of(&self, known: &KnownCluster) -> impl Iterator<Item = &Namespace> + use<'_> {
        let mut sites: BTreeSet<Site> = known.named_sites().collect();
        if known.open.all {
            let opened = |site: &&Site| site.environment == known.environment && known.open.contains(&site.namespace);
            sites.extend(self.sites.keys().filter(opened).cloned());
        }
        sites.into_iter().filter_map(|site| self.hub_namespace(&site))
    }

    /// The key in the hub of what a cluster knows under this one.
    pub fn in_hub(&self, cluster: &ClusterName, key: &AppKey) -> Option<AppKey> {
        let site =
            Site { environment: self.clusters.get(cluster)?.environment.clone(), namespace: key.namespace.clone() };
        Some(AppKey { namespace: self.hub_namespace(&site)?.clone(), name: key.name.clone() })
    }
}
