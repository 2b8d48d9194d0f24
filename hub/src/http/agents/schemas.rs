//! The schemas of custom kinds, on their way from an agent to the hub.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use transship_api::{limits, wire::Digests};

use crate::{
    catalogue,
    http::{Refusal, body, caller::Agent},
    hub::Hub,
};

pub async fn lacking(State(hub): State<Arc<Hub>>, _: Agent, body: Body) -> Result<Json<Digests>, Refusal> {
    let Digests { mut digests } = body::json(body, limits::EVENT_BYTES).await?;
    let stores = hub.cache.read();
    digests.retain(|digest| !stores.schemas.contains_key(digest));
    Ok(Json(Digests { digests }))
}

pub async fn put(
    State(hub): State<Arc<Hub>>,
    agent: Agent,
    Path(digest): Path<String>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let _turn = hub.gate.schema_turn().await?;
    catalogue::store(&hub, &agent.cluster, digest, body::bytes(body, limits::SCHEMA_BYTES).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}
