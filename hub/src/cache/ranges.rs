//! What one hub namespace holds, and which one an agent speaks of.

use std::{collections::BTreeMap, sync::Arc};

use transship_api::{
    AppKey, ClusterName, Namespace,
    resources::{Application, Migration, Site, System},
};

use super::Stores;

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

    /// The key in the hub of what a cluster knows under this one.
    pub fn in_hub(&self, cluster: &ClusterName, key: &AppKey) -> Option<AppKey> {
        let site =
            Site { environment: self.clusters.get(cluster)?.environment.clone(), namespace: key.namespace.clone() };
        Some(AppKey { namespace: self.hub_namespace(&site)?.clone(), name: key.name.clone() })
    }
}
