//! Reports, room, orders and the relay live in the planner's memory, so a replica that does not plan passes those requests on.
//!
//! It goes straight to the address in the Lease, and trusts only the certificate that stands beside it.

#[cfg(test)]
mod tests;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{FromRequestParts, Request, State},
    http::{HeaderName, Method, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::sync::watch;
use transship_api::{limits, wire};

use super::{
    Refusal, agents::snapshots::SEALED_BYTES, body, caller::Caller, mover::Mover, public::system_preview,
    tls::PEER_NAME,
};
use crate::{
    hub::{Hub, Leader},
    planner::Planner,
    relay::{Undelivered, pipe},
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(2);
/// Above a held poll, and enough for the largest snapshot to be stored.
const DEADLINE: Duration = Duration::from_secs(90);
/// A last resort: the planner ends a part that stalls, and a slow one may take this long.
const STREAM_DEADLINE: Duration = Duration::from_secs(30 * 60);
/// A handover takes less than this when the old planner resigns.
const AWAIT_LEADER: Duration = Duration::from_secs(2);
const PASSED_HEADERS: [HeaderName; 4] =
    [header::AUTHORIZATION, header::CONTENT_TYPE, header::RETRY_AFTER, header::WWW_AUTHENTICATE];

/// The replica that plans, as seen from another.
pub struct Peer {
    client: reqwest::Client,
    origin: String,
}

impl Peer {
    pub fn new(address: SocketAddr, certificate: &str) -> reqwest::Result<Self> {
        let client = reqwest::Client::builder()
            .tls_certs_only([reqwest::Certificate::from_pem(certificate.as_bytes())?])
            .resolve(PEER_NAME, address)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_DEADLINE)
            .pool_idle_timeout(Duration::from_secs(20))
            .build()?;
        Ok(Self { client, origin: format!("https://{PEER_NAME}:{}", address.port()) })
    }

    fn request(&self, parts: Parts, deadline: Duration) -> reqwest::RequestBuilder {
        let url = format!("{}{}", self.origin, parts.uri.path_and_query().map_or("/", |path| path.as_str()));
        self.client.request(parts.method, url).headers(passed(&parts.headers)).timeout(deadline)
    }

    async fn pass(&self, parts: Parts, body: axum::body::Bytes) -> reqwest::Result<Response> {
        let answer = self.request(parts, DEADLINE).body(body).send().await?;
        let (status, headers) = (answer.status(), passed(answer.headers()));
        Ok((status, headers, answer.bytes().await?).into_response())
    }

    /// As [`Self::pass`], but both bodies flow through as fast as the other end takes them.
    async fn stream(&self, parts: Parts, mut body: Body) -> Result<Response, Refusal> {
        let uploads = parts.method == Method::PUT;
        let request = self.request(parts, STREAM_DEADLINE);
        let answer = if uploads {
            let (pump, part) = pipe(&body)?;
            tokio::select! {
                biased;
                // If the planner stops reading, its answer says why.
                Err(why @ (Undelivered::TooLarge | Undelivered::UploadBroke)) = pump.run(&mut body, drop) => {
                    return Err(why.into());
                }
                answer = request.body(reqwest::Body::wrap(part)).send() => answer,
            }
        } else {
            request.send().await
        };
        let answer = answer.map_err(unanswered)?;
        let (status, headers) = (answer.status(), passed(answer.headers()));
        Ok((status, headers, Body::new(reqwest::Body::from(answer))).into_response())
    }
}

fn passed(headers: &header::HeaderMap) -> header::HeaderMap {
    PASSED_HEADERS.into_iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}

fn unanswered(_: reqwest::Error) -> Refusal {
    Refusal::unavailable("the replica that plans does not answer")
}

/// The other replica that plans, if there is one, and what tells when that changes.
async fn elsewhere(hub: &Hub) -> Option<(Arc<Peer>, watch::Receiver<Leader>)> {
    let mut leader = hub.leader.subscribe();
    let _ = tokio::time::timeout(
        AWAIT_LEADER,
        leader.wait_for(|it| !matches!(it, Leader::Unknown) || hub.stopping.is_cancelled()),
    )
    .await;
    let Leader::Elsewhere(peer) = leader.borrow_and_update().clone() else { return None };
    Some((peer, leader))
}

pub async fn unless_planning(State(hub): State<Arc<Hub>>, request: Request, next: Next) -> Result<Response, Refusal> {
    match elsewhere(&hub).await {
        // Boxed, so that no poll that waits here holds room for it.
        Some((peer, leader)) => Box::pin(pass_on(&hub, &peer, leader, request)).await,
        None => Ok(next.run(request).await),
    }
}

async fn pass_on(
    hub: &Arc<Hub>,
    peer: &Peer,
    mut leader: watch::Receiver<Leader>,
    request: Request,
) -> Result<Response, Refusal> {
    let (mut parts, body) = request.into_parts();
    // Nothing is read or passed on for a stranger.
    let caller = Caller::from_request_parts(&mut parts, hub).await?;
    let (limit, _turn) = match caller {
        Caller::Agent(_) if parts.uri.path().starts_with(wire::SNAPSHOTS) => {
            (SEALED_BYTES, Some(hub.gate.snapshot_turn().await?))
        }
        Caller::Agent(_) => (limits::AGENT_MESSAGE_BYTES, None),
        Caller::User(_) if parts.uri.path() == system_preview::PATH => (system_preview::BODY_BYTES, None),
        Caller::User(_) => (limits::EVENT_BYTES, None),
    };
    let body = body::bytes(body, limit).await?;
    tokio::select! {
        answer = peer.pass(parts, body) => answer.map_err(unanswered),
        _ = leader.changed() => Err(Refusal::unavailable("another replica plans now")),
    }
}

/// For the relay, where two movers must meet in one replica.
pub async fn stream_unless_planning(
    State(hub): State<Arc<Hub>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Some((peer, mut leader)) = elsewhere(&hub).await else { return Ok(next.run(request).await) };
    let (mut parts, body) = request.into_parts();
    Mover::from_request_parts(&mut parts, &hub).await?;
    tokio::select! {
        answer = peer.stream(parts, body) => answer,
        _ = leader.changed() => Err(Refusal::unavailable("another replica plans now")),
        () = hub.stopping.cancelled() => Err(Refusal::unavailable("this replica is shutting down")),
    }
}

/// The planner, for a route that only it can serve.
pub struct Planning(pub Arc<Planner>);

impl FromRequestParts<Arc<Hub>> for Planning {
    type Rejection = Refusal;

    async fn from_request_parts(_: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        match &*hub.leader.borrow() {
            Leader::Here(planner) => Ok(Self(planner.clone())),
            _ => Err(Refusal::unavailable("no replica plans at this moment")),
        }
    }
}
