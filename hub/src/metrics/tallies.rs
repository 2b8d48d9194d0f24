//! What this replica has counted since it started: requests and, while it plans, moves and clearances.

use std::{sync::Arc, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use prometheus_client::{
    metrics::{family::Family, histogram::Histogram},
    registry::Registry,
};
use transship_api::{
    Span,
    ledger::{Cause, Ending, Move},
};
use transship_runtime::metrics::{Counters, Labels, counters, label};

use crate::hub::Hub;

pub(super) const CAUSES: [Cause; 13] = {
    use Cause::*;
    [
        Residency,
        Preference,
        Copies,
        Drain,
        Requirement,
        Failover,
        Return,
        Manual,
        Deploy,
        Saving,
        Burst,
        BurstReturn,
        System,
    ]
};
/// From a stateless move to the copy of a large volume. 300 is the default `stopAfter`.
const MOVE_SECONDS: [f64; 12] = [1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3_600.0, 14_400.0];
const REQUEST_SECONDS: [f64; 8] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

type Histograms = Family<Labels, Histogram>;

pub struct Tallies {
    moves: Counters,
    move_seconds: Histograms,
    clearance_seconds: Histogram,
    requests: Counters,
    request_seconds: Histograms,
}

impl Default for Tallies {
    fn default() -> Self {
        let endings = |cause| [Ending::Succeeded, Ending::RolledBack].map(|ending| move_labels(cause, ending));
        Self {
            moves: counters(CAUSES.into_iter().flat_map(endings)),
            move_seconds: Histograms::new_with_constructor(|| Histogram::new(MOVE_SECONDS)),
            clearance_seconds: Histogram::new(MOVE_SECONDS),
            requests: Counters::default(),
            request_seconds: Histograms::new_with_constructor(|| Histogram::new(REQUEST_SECONDS)),
        }
    }
}

fn move_labels(cause: Cause, ending: Ending) -> Labels {
    vec![("cause", format!("{cause:?}")), ("ending", format!("{ending:?}"))]
}

pub(super) fn seconds(span: Span) -> f64 {
    span.millis() as f64 / 1_000.0
}

impl Tallies {
    /// Counts a move if `after` is the first stored state in which it has ended.
    pub fn count_move(&self, before: Option<&Move>, after: &Move) {
        let was_counted =
            before.is_some_and(|it| (&it.name, &it.uid) == (&after.name, &after.uid) && it.ending.is_some());
        let Some(ending) = after.ending.filter(|_| !was_counted) else { return };
        let labels = move_labels(after.cause, ending);
        self.moves.get_or_create(&labels).inc();
        if let Some((first, ended)) = after.steps.first().zip(after.steps.last().and_then(|last| last.finished)) {
            self.move_seconds.get_or_create(&labels).observe(seconds(ended - first.started));
        }
    }

    pub fn count_clearance(&self, took: Span) {
        self.clearance_seconds.observe(seconds(took));
    }

    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register("moves", "Moves that have ended", self.moves.clone());
        registry.register("move_duration_seconds", "How long a move's last attempt took", self.move_seconds.clone());
        let help = "The time from a restricting event, or from a later doubt, until the application was cleared";
        registry.register("time_to_cleared_seconds", help, self.clearance_seconds.clone());
        registry.register("hub_http_requests", "Requests that were answered", self.requests.clone());
        let help = "The time until an answer began, long polls and waits included";
        registry.register("hub_http_request_duration_seconds", help, self.request_seconds.clone());
    }
}

/// Labels hold a route's pattern and a known method, so no caller can add series.
pub async fn count_request(State(hub): State<Arc<Hub>>, request: Request, next: Next) -> Response {
    let route = label("route", request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str));
    let method = METHODS.into_iter().find(|known| *known == request.method().as_str()).unwrap_or("other");
    let began = Instant::now();
    let response = next.run(request).await;
    hub.tallies.request_seconds.get_or_create(&route).observe(began.elapsed().as_secs_f64());
    let labels = [route, label("method", method), label("code", response.status().as_u16())].concat();
    hub.tallies.requests.get_or_create(&labels).inc();
    response
}
