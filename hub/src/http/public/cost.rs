//! `GET /cost` and the routes below it, and the one by which agents feed them.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Query, State},
    http::StatusCode,
};
use transship_api::{
    Span, limits,
    resources::Saving,
    wire::{Bill, BillQuery, MakeOrBuy, MakeOrBuyQuery},
};

use super::clusters::{ALL, unknown};
use crate::{
    http::{
        Refusal, body,
        caller::{Agent, Target, User},
        forward::Planning,
    },
    hub::Hub,
};

const LONGEST_PERIOD: Span = Span::from_secs(3_660 * 24 * 3_600);

/// A bill shows what every cluster runs, at what prices.
pub async fn may_see_bills(hub: &Hub, user: &User) -> Result<(), Refusal> {
    for resource in ["clusters", "pricelists", "applications"] {
        user.require(hub, &["list"], Target { resource, ..ALL }).await?;
    }
    Ok(())
}

pub async fn bill(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    Query(query): Query<BillQuery>,
) -> Result<Json<Bill>, Refusal> {
    may_see_bills(&hub, &user).await?;
    if query.period.is_some_and(|period| period == Span::ZERO || period > LONGEST_PERIOD) {
        return Err(Refusal::bad_request(format!("give a period above 0s and up to {LONGEST_PERIOD}")));
    }
    if let Some(name) = query.cluster.as_ref().filter(|name| !hub.cache.read().clusters.contains_key(name)) {
        return Err(unknown(name.as_str()));
    }
    Ok(Json(planner.costs.bill(&hub, &query).await))
}

pub async fn make_or_buy(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    Query(query): Query<MakeOrBuyQuery>,
) -> Result<Json<MakeOrBuy>, Refusal> {
    may_see_bills(&hub, &user).await?;
    planner.costs.make_or_buy(&hub, &query).map(Json)
}

pub async fn savings(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
) -> Result<Json<Vec<Saving>>, Refusal> {
    may_see_bills(&hub, &user).await?;
    Ok(Json(planner.found_savings()))
}

pub async fn metering(agent: Agent, Planning(planner): Planning, body: Body) -> Result<StatusCode, Refusal> {
    planner.costs.file(agent.cluster, body::json(body, limits::AGENT_MESSAGE_BYTES).await?);
    Ok(StatusCode::NO_CONTENT)
}
