//! The agent's watches, and who hears of each.

use std::fmt::Debug;

use futures::future::join_all;
use k8s_openapi::api::core::v1;
use kube::{Api, Client, Resource, api::ApiResource, runtime::watcher::Config};
use serde::de::DeserializeOwned;
use transship_api::Namespace;
use transship_runtime::{Change, apart, follow, side_by_side};
use transship_snapshot::Kind;

use crate::{
    cluster::resource,
    execute::Executor,
    facts::{ADDITIONAL, Inventory, SETTINGS},
    health::Health,
};

/// Follows the cluster for ever.
pub async fn watch_cluster(
    client: &Client,
    own: &Namespace,
    inventory: &Inventory,
    executor: &Executor,
    health: &Health,
) {
    let workloads = inventory.workload_watches().into_iter().map(|which| {
        let api = match &which.1 {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace.as_str(), &resource(which.0)),
            None => Api::all_with(client.clone(), &resource(which.0)),
        };
        watch(api, move |change| {
            inventory.on_workload(&which, &change);
            executor.on_workload(which.0, &change);
        })
    });
    let maps = Api::<v1::ConfigMap>::namespaced(client.clone(), own.as_str());
    let named = |name| Config::default().fields(&format!("metadata.name={name}"));
    let limit_ranges = ApiResource::erase::<v1::LimitRange>(&());
    side_by_side!(
        watch_some(maps.clone(), named(SETTINGS), |change| inventory.on_settings(change)),
        watch_some(maps, named(ADDITIONAL), |change| inventory.on_additional_facts(change)),
        join_all(workloads.map(apart)),
        watch(Api::all_with(client.clone(), &resource(Kind::Pod)), |change| {
            health.watch_progressed();
            inventory.on_pod(&change);
            executor.on_pod(&change);
        }),
        watch(executor.holdings.api(), |change| {
            if matches!(change, Change::Listed) {
                health.records_listed();
            }
            executor.on_holding(&change);
        }),
        watch(Api::all_with(client.clone(), &ApiResource::erase::<v1::Node>(&())), |change| inventory.on_node(&change)),
        watch(Api::all_with(client.clone(), &resource(Kind::DaemonSet)), |change| inventory.on_daemon_set(&change)),
        watch(Api::all_with(client.clone(), &limit_ranges), |change| inventory.on_limit_range(&change)),
        watch(Api::all_with(client.clone(), &resource(Kind::Ingress)), |change| inventory.on_ingress(&change)),
        watch(Api::all_with(client.clone(), &ApiResource::erase::<v1::Namespace>(&())), |change| inventory
            .on_namespace(&change)),
    );
}

async fn watch<K>(api: Api<K>, on_change: impl FnMut(Change<K>))
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    watch_some(api, Config::default(), on_change).await;
}

/// Logs a failure once, not at every attempt.
async fn watch_some<K>(api: Api<K>, config: Config, mut on_change: impl FnMut(Change<K>))
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let (path, mut failing) = (api.resource_url().to_owned(), false);
    follow(api, config, |change| {
        match &change {
            Change::Failed(error) if !failing => {
                failing = true;
                tracing::warn!("cannot watch {path}: {error}");
            }
            Change::Listed => failing = false,
            _ => {}
        }
        on_change(change);
    })
    .await;
}
