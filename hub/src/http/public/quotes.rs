//! `POST /quotes`, and `GET /fleet` with all that quotes are made from.

use std::sync::{Arc, LazyLock};

use axum::{
    Json,
    body::Body,
    extract::{Query, State},
    response::{IntoResponse, Response},
};
use schemars::{Schema, schema_for};
use serde_json::Value;
use transship_api::{
    ledger::Decision,
    limits, shorten,
    wire::{PodGroup, QuoteRequest},
};

use super::{applications::Within, clusters::ALL};
use crate::{
    http::{
        Refusal, body,
        caller::{Target, User},
        forward::Planning,
    },
    hub::Hub,
};

/// A request is played through in every cluster, while others wait for their turn.
const MOST_PODS: u64 = 10_000;

pub async fn post(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    body: Body,
) -> Result<Json<Decision>, Refusal> {
    user.require(&hub, &["list"], ALL).await?;
    let request = read(&body::bytes(body, limits::EVENT_BYTES).await?)?;
    let class = request.classification.as_ref().map(|word| hub.cache.read().resolve_class(word)).transpose();
    let class = class.map_err(|unknown| Refusal::bad_request(unknown.to_string()))?;
    let enquiry = planner.enquire(&request, class.as_ref()).await;
    in_turn(&hub, move || Json(enquiry.answer(&request.pods))).await
}

/// Work that grows with the fleet stays off the threads that serve requests, and little of it runs at once.
pub(super) async fn in_turn<T: Send + 'static>(
    hub: &Hub,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let turn = hub.gate.filter_turn().await?;
    let done = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    done.await.map_err(|_| Refusal::unavailable("the answer could not be worked out"))
}

/// A field of the pods that is misspelt is refused: without it they would be quoted as smaller than they are.
fn read(text: &[u8]) -> Result<QuoteRequest, Refusal> {
    static POD_GROUP: LazyLock<Schema> = LazyLock::new(|| schema_for!(PodGroup));
    let (request, written): (QuoteRequest, Value) = (body::parse(text)?, body::parse(text)?);
    let groups = written["pods"].as_array().into_iter().flatten().filter_map(Value::as_object);
    let is_unknown = |field: &&String| POD_GROUP.as_value()["properties"].get(field).is_none();
    if let Some(field) = groups.flat_map(|group| group.keys()).find(is_unknown) {
        let example = r#"{"count": 2, "requests": {"cpu": "1"}}"#;
        return Err(Refusal::bad_request(format!(
            "pods have no field {:?}; write them like {example}",
            shorten(field, 60)
        )));
    }
    if request.pods.iter().map(|group| u64::from(group.count)).sum::<u64>() > MOST_PODS {
        return Err(Refusal::bad_request(format!("the request is over the limit of {MOST_PODS} pods")));
    }
    Ok(request)
}

pub async fn fleet(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    Query(within): Query<Within>,
) -> Result<Response, Refusal> {
    for resource in ["clusters", "pricelists", "placementpolicies", "applications"] {
        user.require(&hub, &["list"], Target { resource, ..ALL }).await?;
    }
    let state = move || planner.state(&within.environment.unwrap_or_default()).map(|it| Json(it).into_response());
    in_turn(&hub, state).await?.map_err(Refusal::bad_request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_would_be_overlooked_is_refused() {
        assert!(read(br#"{"pods": [{"count": 10000, "requests": {"cpu": 1}, "nodeSelector": {}}]}"#).is_ok());
        let bad = [
            r#"{"pods": [{"count": 1, "resources": {"requests": {"cpu": 1}}}]}"#,
            r#"{"pods": [{"replicas": 1}]}"#,
            r#"{"pods": [{"count": 1}], "class": "C"}"#,
            r#"{"pods": [{"count": 10000}, {"count": 1}]}"#,
        ];
        bad.into_iter().for_each(|text| assert!(read(text.as_bytes()).is_err(), "{text}"));
    }
}
