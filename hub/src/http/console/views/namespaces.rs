//! What forms offer: namespaces to deploy to, and workloads to classify.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use axum::{
    Json,
    extract::{Query, State},
};
use serde_json::{Value, json};
use transship_api::{Namespace, is_default, resources::Site};

use super::{
    search::{Page, Search},
    sight::visible,
};
use crate::{
    cache::Stores,
    http::{Refusal, caller::User, public::clusters::ALL},
    hub::Hub,
};

/// The hub namespaces whose workload namespace some cluster has opened, and those that would be, if they existed.
fn offered(stores: &Stores) -> BTreeMap<Namespace, Site> {
    let is_opened = |site: &Site| {
        stores.reach.of(site).filter_map(|name| stores.clusters.get(name)).any(|it| it.open.contains(&site.namespace))
    };
    let present = stores.namespaces.keys().filter_map(|name| Some((name.clone(), stores.site(name).ok()?)));
    let mut all: BTreeMap<_, _> = present.filter(|(_, site)| is_opened(site)).collect();
    for cluster in stores.clusters.values().filter(|cluster| is_default(&cluster.environment)) {
        for name in cluster.open.names.iter().chain(cluster.workloads.keys()) {
            let site = Site { environment: cluster.environment.clone(), namespace: name.clone() };
            if !stores.namespaces.contains_key(name) && stores.hub_namespace(&site).is_none() {
                all.insert(name.clone(), site);
            }
        }
    }
    all
}

pub async fn list(State(hub): State<Arc<Hub>>, user: User) -> Result<Json<Value>, Refusal> {
    let mut all = offered(&hub.cache.read());
    let seen = visible(&hub, &user, "applications", None, |_| all.keys().cloned().collect()).await?;
    all.retain(|name, _| seen.contains(name));
    let stores = hub.cache.read();
    let items = all.into_iter().map(|(name, Site { environment, namespace })| {
        let exists = stores.namespaces.contains_key(&name);
        json!({"name": name, "environment": environment, "workloads": namespace, "exists": exists})
    });
    Ok(Json(json!({"items": items.collect::<Vec<_>>()})))
}

/// Those that the clusters' facts list.
pub async fn workloads(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(search): Query<Search>,
) -> Result<Json<Page<Value>>, Refusal> {
    user.require(&hub, &["list"], ALL).await?;
    let (clusters, mut found) = (hub.cache.read().clusters.clone(), BTreeSet::new());
    for cluster in clusters.values().filter(|cluster| !cluster.object.spec.forgotten) {
        for (namespace, names) in &cluster.workloads {
            let asked = names.iter().filter(|name| search.finds(|| format!("{namespace}/{name}")));
            found.extend(asked.map(|name| (namespace, name, &cluster.environment)));
        }
    }
    let page = search.page(Vec::from_iter(found));
    Ok(Json(page.map(|(namespace, name, within)| json!({"namespace": namespace, "name": name, "environment": within}))))
}
