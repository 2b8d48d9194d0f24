//! Sealed snapshots on their way from one agent to another.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use tokio::time::timeout;
use transship_api::{AppKey, AppName, ClusterName, Namespace, SnapshotId, limits};

use crate::{
    http::{Refusal, body, caller::Agent, forward::Planning},
    hub::Hub,
    parcels,
    planner::Access,
};

/// The largest snapshot, if it did not compress at all, and its header.
pub const SEALED_BYTES: usize = limits::SNAPSHOT_BYTES + (1 << 20);

/// Most seals take far less, and the agent reads nothing of its cluster while it waits.
const UPLOAD_AWAITED_FOR: Duration = Duration::from_secs(5);

type Named = Path<(Namespace, AppName, SnapshotId)>;

fn not_ordered() -> Refusal {
    Refusal::forbidden("the cluster's present order does not name this snapshot; poll for orders")
}

/// Where the header ends, if these are the bytes of a snapshot.
fn header_end(sealed: &[u8]) -> Option<usize> {
    let length = u32::from_be_bytes(*sealed.first_chunk()?) as usize;
    Some(length + 4).filter(|end| *end <= sealed.len())
}

pub async fn put(
    State(hub): State<Arc<Hub>>,
    agent: Agent,
    Planning(planner): Planning,
    Path((namespace, name, id)): Named,
    body: Body,
) -> Result<StatusCode, Refusal> {
    if !planner.access(&agent.cluster, &AppKey { namespace, name }, &id).upload {
        return Err(not_ordered());
    }
    let _turn = hub.gate.snapshot_turn().await?;
    let sealed = body::bytes(body, SEALED_BYTES).await?;
    header_end(&sealed).ok_or_else(|| Refusal::bad_request("the snapshot does not begin with its header"))?;
    match hub.snapshots.put(&id, &sealed).await {
        Err(error) if error.is_conflict() => Err(Refusal::conflict("the snapshot is stored already; read that one")),
        stored => Ok(stored.map(|()| StatusCode::NO_CONTENT)?),
    }
}

pub async fn get(
    State(hub): State<Arc<Hub>>,
    agent: Agent,
    Planning(planner): Planning,
    Path((namespace, name, id)): Named,
) -> Result<Vec<u8>, Refusal> {
    let (application, uploaded) = (AppKey { namespace, name }, hub.snapshots.upload_of(&id));
    let access = || planner.access(&agent.cluster, &application, &id);
    let read = async |access: &Access| {
        if !access.header {
            return Err(not_ordered());
        }
        let Some(mut sealed) = stored(&hub, &agent.cluster, &application, &id).await? else { return Ok(None) };
        if !access.body {
            sealed.truncate(header_end(&sealed).unwrap_or_default());
        }
        Ok(Some(sealed))
    };
    let first = access();
    match read(&first).await? {
        Some(sealed) => Ok(sealed),
        None if first.awaited => {
            let early = || Refusal::conflict("its source is still sealing it; ask again");
            let _held = hub.gate.leave_to_await_upload().ok_or_else(early)?;
            hub.stopping.run_until_cancelled(timeout(UPLOAD_AWAITED_FOR, uploaded)).await;
            read(&access()).await?.ok_or_else(early)
        }
        None => Err(Refusal::not_found("the hub does not have this snapshot")),
    }
}

async fn stored(
    hub: &Hub,
    reader: &ClusterName,
    application: &AppKey,
    id: &SnapshotId,
) -> Result<Option<Vec<u8>>, Refusal> {
    let _turn = hub.gate.snapshot_turn().await?;
    let stored = match hub.snapshots.get(id).await {
        Err(error) if error.is_not_found() => parcels::read(hub, reader, application, id).await,
        read => read.map(Some),
    };
    Ok(stored.or_else(|error| if error.is_not_found() { Ok(None) } else { Err(error) })?)
}
