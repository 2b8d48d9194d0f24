//! A schema is stored only while some cluster's fact lists its digest.

use std::{collections::BTreeSet, time::Duration};

use axum::body::Bytes;
use kube::{Api, api::DeleteParams};
use transship_api::{
    ClusterName,
    resources::{Cluster, KindSchema},
};
use transship_runtime::call;
use transship_system::schema;

use super::KnownSchema;
use crate::{
    cache::{Stores, as_hub},
    http::Refusal,
    hub::Hub,
};

/// Every replica keeps them all in memory.
const MOST_SCHEMAS: usize = 4_096;
const ALL_BYTES: usize = 64 << 20;
/// So that no one cluster takes all the room.
const CLUSTER_BYTES: usize = 16 << 20;
/// A schema is deleted one to two passes after the last cluster has dropped it.
const COLLECT_EVERY: Duration = Duration::from_secs(30);

/// Stores a schema that a cluster has sent.
pub async fn store(hub: &Hub, cluster: &ClusterName, digest: String, json: Bytes) -> Result<(), Refusal> {
    if kind_with(&hub.cache.read(), cluster, &digest).is_none() {
        // The fact may have come a moment ago, through another replica.
        hub.cache.remember(call(Api::<Cluster>::all(hub.client.clone()).get(cluster.as_str())).await?);
    }
    let kind = kind_with(&hub.cache.read(), cluster, &digest).ok_or_else(|| {
        Refusal::conflict("the cluster's fact customKinds does not list this schema; send that first")
    })?;
    let packed = tokio::task::spawn_blocking(move || schema::pack(&digest, kind, &json)).await;
    let packed = packed.map_err(|_| Refusal::unavailable("the schema was not read"))?.map_err(Refusal::bad_request)?;
    check_room(&hub.cache.read(), cluster, packed.spec.gzip.0.len())?;
    match call(Api::<KindSchema>::all(hub.client.clone()).create(&as_hub(), &packed)).await {
        Err(error) if error.is_conflict() => {}
        created => drop(hub.cache.remember(created?)),
    }
    Ok(())
}

fn kind_with(stores: &Stores, cluster: &ClusterName, digest: &str) -> Option<String> {
    let kind = stores.clusters.get(cluster)?.offered.kinds().iter().find(|kind| kind.schema == digest)?;
    Some(format!("{} {}", kind.kind, kind.api_version))
}

fn check_room(stores: &Stores, cluster: &ClusterName, more: usize) -> Result<(), Refusal> {
    let size = |known: &KnownSchema| known.object.spec.gzip.0.len();
    let listed = stores.clusters.get(cluster).into_iter().flat_map(|known| known.offered.kinds());
    let own: BTreeSet<&String> = listed.map(|kind| &kind.schema).collect();
    let own: usize = own.into_iter().filter_map(|digest| stores.schemas.get(digest)).map(|it| size(it)).sum();
    let all: usize = stores.schemas.values().map(|it| size(it)).sum();
    if stores.schemas.len() < MOST_SCHEMAS && all + more <= ALL_BYTES && own + more <= CLUSTER_BYTES {
        return Ok(());
    }
    Err(Refusal::too_large(format!(
        "the hub keeps {MOST_SCHEMAS} schemas of {} MiB, and {} MiB for one cluster; remove CRDs that nothing uses",
        ALL_BYTES >> 20,
        CLUSTER_BYTES >> 20
    )))
}

fn unneeded(stores: &Stores) -> BTreeSet<String> {
    let kinds = stores.clusters.values().flat_map(|cluster| cluster.offered.kinds());
    let listed: BTreeSet<&String> = kinds.map(|kind| &kind.schema).collect();
    let unneeded = stores.schemas.iter().filter(|(digest, known)| !listed.contains(digest) || known.is_spoiled());
    unneeded.map(|(digest, _)| digest.clone()).collect()
}

/// Deletes the schemas that no cluster lists, for ever. An agent sends one again that went too soon.
pub async fn collect(hub: &Hub) {
    let (schemas, mut before) = (Api::<KindSchema>::all(hub.client.clone()), BTreeSet::new());
    loop {
        tokio::time::sleep(COLLECT_EVERY).await;
        let now = unneeded(&hub.cache.read());
        for digest in now.intersection(&before) {
            match call(schemas.delete(digest, &DeleteParams::default())).await {
                Err(error) if !error.is_not_found() => tracing::warn!(%error, "an old schema could not be deleted"),
                _ => {}
            }
        }
        before = now;
    }
}
