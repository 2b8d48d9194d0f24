//! Polls for orders, reports, free room, and private clusters' quotes.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Query, State},
    http::StatusCode,
};
use transship_api::{
    ClusterName,
    identity::PublicKeys,
    limits,
    wire::{Bids, Orders, Poll, Price, Report, Reports, Room},
};
use transship_runtime::WithMoves;

use crate::{
    http::{Refusal, body, caller::Agent, forward::Planning},
    hub::Hub,
    planner::{Filed, NotFiled},
};

/// Far above any real epoch, and far enough below what JSON can hold that the hub can always count on.
const HIGHEST_EPOCH: u64 = 1 << 48;

impl From<NotFiled> for Refusal {
    fn from(why: NotFiled) -> Self {
        match why {
            NotFiled::StaleSession => {
                Self::conflict("the session has ended; poll for orders, and send everything again")
            }
            NotFiled::OverBudget { mib } => {
                Self::too_large(format!("this cluster's reports or nodes are over the limit of {mib} MiB"))
            }
        }
    }
}

pub async fn orders(
    State(hub): State<Arc<Hub>>,
    agent: Agent,
    Planning(planner): Planning,
    Query(poll): Query<Poll>,
) -> Result<Json<WithMoves<Orders>>, Refusal> {
    if !(1..=128).contains(&poll.boot.len()) {
        return Err(Refusal::bad_request("boot must have 1 to 128 characters"));
    }
    let mut leader = hub.leader.subscribe();
    let patience = async {
        let _ = tokio::time::timeout(hub.options.poll_hold(), leader.changed()).await;
    };
    let orders = planner.poll(&agent.cluster, &poll, patience).await;
    // Its keys may have been revoked while it waited.
    let known = hub.cache.read().clusters.get(&agent.cluster).cloned();
    let anchor = known.as_ref().and_then(|known| known.object.identity()).map(|identity| &identity.keys.anchor);
    if anchor != agent.keys.first().map(|keys| &keys.anchor) {
        return Err(Refusal::unauthorized("these keys are no longer registered; see `transship join`"));
    }
    Ok(Json(orders))
}

pub async fn reports(agent: Agent, Planning(planner): Planning, body: Body) -> Result<StatusCode, Refusal> {
    let Reports { session, serial, reports } = body::json(body, limits::AGENT_MESSAGE_BYTES).await?;
    // One bad report must not silence the cluster's other applications.
    let (mut refusal, keys) = (None, Vec::from_iter(agent.keys.into_iter().map(Arc::new)));
    let checked = reports
        .into_iter()
        .filter_map(|signed| check(&agent.cluster, &keys, serial, signed).map_err(|why| refusal = Some(why)).ok());
    planner.file_reports(&agent.cluster, &session, checked.collect())?;
    refusal.map_or(Ok(StatusCode::NO_CONTENT), Err)
}

fn check(cluster: &ClusterName, keys: &[Arc<PublicKeys>], serial: u64, statement: String) -> Result<Filed, Refusal> {
    if statement.len() > limits::REPORT_BYTES {
        return Err(Refusal::too_large(format!("a report is over the limit of {} KiB", limits::REPORT_BYTES >> 10)));
    }
    let signed = keys.iter().find_map(|keys| Some((keys, keys.signing.verify::<Report>(cluster, &statement).ok()?)));
    let (keys, report) = signed.ok_or_else(|| Refusal::forbidden(format!("a report is not signed by {cluster}")))?;
    let sequence = report.standing.event.as_ref().and_then(|event| event.sequence);
    if report.epoch.number > HIGHEST_EPOCH || sequence > Some(limits::SEQUENCE) {
        return Err(Refusal::bad_request(format!(
            "the report on {} has numbers that no hub issues",
            report.application
        )));
    }
    Ok(Filed { serial, report, statement, keys: keys.clone() })
}

pub async fn room(agent: Agent, Planning(planner): Planning, body: Body) -> Result<StatusCode, Refusal> {
    let room: Room = body::json(body, limits::AGENT_MESSAGE_BYTES).await?;
    planner.file_room(&agent.cluster, room)?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn systems(agent: Agent, Planning(planner): Planning, body: Body) -> Result<StatusCode, Refusal> {
    planner.file_system_reports(&agent.cluster, body::json(body, limits::AGENT_MESSAGE_BYTES).await?)?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn bids(agent: Agent, Planning(planner): Planning, body: Body) -> Result<StatusCode, Refusal> {
    let bids: Bids = body::json(body, limits::EVENT_BYTES).await?;
    let is_sound =
        |price: &Price| Price::is_currency(&price.currency) && price.hourly <= limits::HIGHEST_PRICE.parse().ok();
    if !bids.bids.iter().filter_map(|bid| bid.price.as_ref()).all(is_sound) {
        let advice = format!("give a currency like EUR, and a price of at most {}", limits::HIGHEST_PRICE);
        return Err(Refusal::bad_request(advice));
    }
    planner.file_bids(&agent.cluster, bids)?;
    Ok(StatusCode::NO_CONTENT)
}
