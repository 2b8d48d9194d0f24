//! The long poll that fetches orders. It is also the heartbeat.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::Context;
use reqwest::Method;
use tokio::sync::{mpsc, watch};
use transship_api::{
    AppKey,
    identity::random_hex,
    wire::{ORDERS, Order, Orders, Poll, Questions, SystemOrder},
};
use transship_runtime::WithMoves;

use super::{Call, Enrolment, Hub, HubError, Retry};
use crate::health::Health;

/// The hub answers within 20 s.
const POLL_DEADLINE: Duration = Duration::from_secs(25);
/// The least time between polls that bring nothing, in case something on the way answers them at once.
const IDLE_POLL: Duration = Duration::from_millis(200);

/// Polls for ever, and passes each new set of orders to `obey`, with the ids of their moves.
/// Questions go to `ask` with their session.
pub async fn poll(
    hub: &Hub,
    enrolment: &Enrolment<'_>,
    session: &watch::Sender<Option<String>>,
    health: &Health,
    ask: &mpsc::Sender<(String, Questions)>,
    obey: impl Fn(Vec<Order>, Vec<SystemOrder>, BTreeMap<AppKey, String>),
) -> anyhow::Result<()> {
    let mut poll = Poll { boot: random_hex(8)?, session: None, version: None };
    let mut retry = Retry::new("fetch orders");
    loop {
        health.link_progressed();
        let asked = Instant::now();
        let fetched = fetch(hub, &poll).await;
        hub.set_connected(fetched.is_ok());
        let WithMoves { answer, moves } = match fetched {
            Ok(answer) => answer,
            Err(error) => {
                let unknown = |error: &HubError| error.status() == Some(401) || matches!(error, HubError::NotJoined);
                let recovery =
                    if error.downcast_ref().is_some_and(unknown) { enrolment.recover().await } else { Ok(()) };
                match recovery {
                    Ok(()) => retry.failed(error).await,
                    Err(cause) => retry.failed(cause.context(error)).await,
                }
                continue;
            }
        };
        retry.succeeded();
        let idle = answer.orders.is_none() && answer.questions.is_none();
        // With no room for them they go unanswered, and the hub leaves the cluster out.
        drop(answer.questions.map(|questions| ask.try_send((answer.session.clone(), questions))));
        if let Some(orders) = answer.orders {
            obey(orders, answer.systems, moves.into_iter().collect());
        }
        if poll.session.as_ref() != Some(&answer.session) {
            tracing::info!("began a session with the hub");
            session.send_replace(Some(answer.session.clone()));
        }
        (poll.session, poll.version) = (Some(answer.session), Some(answer.version));
        if idle {
            tokio::time::sleep(IDLE_POLL.saturating_sub(asked.elapsed())).await;
        }
    }
}

async fn fetch(hub: &Hub, poll: &Poll) -> anyhow::Result<WithMoves<Orders>> {
    let path = format!("{ORDERS}?{}", serde_urlencoded::to_string(poll)?);
    let body = hub.send(&Call { deadline: POLL_DEADLINE, ..Call::new(Method::GET, path) }).await?;
    let answer = serde_json::from_slice(&body).context("the hub's orders cannot be read; upgrade the agent")?;
    // Read apart, so that nothing that only the log needs can hold an order up.
    let moves = serde_json::from_slice::<WithMoves<()>>(&body).map(|it| it.moves).unwrap_or_default();
    Ok(WithMoves { answer, moves })
}
