//! The snapshots that `transship deploy` leaves as Parcels beside an Application. The hub cannot read them either.

use kube::{Api, ResourceExt};
use transship_api::{
    AppKey, AppName, ClusterName, SnapshotId, limits,
    resources::{PARCEL_BYTES, PARCELS, Parcel, UPLOADED},
};
use transship_runtime::{CallError, call};

use crate::{cache::Stores, hub::Hub};

/// The largest snapshot, and its header.
const MOST_PARCELS: usize = limits::SNAPSHOT_BYTES / PARCEL_BYTES + 3;

/// The sealed bytes, if this is the snapshot of a deployment. `application` is named as in the cluster.
pub async fn read(
    hub: &Hub,
    cluster: &ClusterName,
    application: &AppKey,
    id: &SnapshotId,
) -> Result<Option<Vec<u8>>, CallError> {
    let Some((key, names)) = named(&hub.cache.read(), cluster, application, id) else { return Ok(None) };
    let (parcels, mut sealed) = (Api::<Parcel>::namespaced(hub.client.clone(), key.namespace.as_str()), Vec::new());
    for name in names {
        sealed.extend(call(parcels.get(name.as_str())).await?.spec.sealed.0);
    }
    Ok(Some(sealed))
}

fn named(stores: &Stores, cluster: &ClusterName, named: &AppKey, id: &SnapshotId) -> Option<(AppKey, Vec<AppName>)> {
    let key = stores.in_hub(cluster, named)?;
    let mut deployments = stores.migrations_of(&key).filter(|migration| migration.spec.deploy.is_some());
    let uploaded = deployments.find(|it| it.annotations().get(UPLOADED).is_some_and(|it| it == id.as_str()))?;
    let names = uploaded.annotations().get(PARCELS)?.split(' ').take(MOST_PARCELS);
    Some((key.clone(), names.map(|name| name.parse().ok()).collect::<Option<_>>()?))
}
