//! The probes. Liveness follows the progress of the agent's loops. Neither probe needs the hub to answer.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{Router, extract::State, http::StatusCode, routing::get};
use parking_lot::Mutex;

/// Several times the longest poll with its recovery and its pause.
const LINK_SILENCE: Duration = Duration::from_secs(300);
/// A watch lists again after ten silent minutes.
const WATCH_SILENCE: Duration = Duration::from_secs(900);

pub struct Health {
    link: Mutex<Instant>,
    watch: Mutex<Instant>,
    records_listed: AtomicBool,
}

impl Health {
    pub fn new() -> Self {
        Self { link: Mutex::new(Instant::now()), watch: Mutex::new(Instant::now()), records_listed: false.into() }
    }

    /// A call to the hub has ended, well or badly.
    pub fn link_progressed(&self) {
        *self.link.lock() = Instant::now();
    }

    /// The pod watch has delivered something, if only a failure.
    pub fn watch_progressed(&self) {
        *self.watch.lock() = Instant::now();
    }

    pub fn records_listed(&self) {
        self.records_listed.store(true, Ordering::Relaxed);
    }

    pub fn routes(self: Arc<Self>) -> Router {
        Router::new().route("/healthz", get(live)).route("/readyz", get(ready)).with_state(self)
    }
}

async fn live(State(health): State<Arc<Health>>) -> (StatusCode, &'static str) {
    if health.link.lock().elapsed() > LINK_SILENCE {
        (StatusCode::SERVICE_UNAVAILABLE, "the link to the hub is stuck\n")
    } else if health.watch.lock().elapsed() > WATCH_SILENCE {
        (StatusCode::SERVICE_UNAVAILABLE, "the pod watch is stuck\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn ready(State(health): State<Arc<Health>>) -> (StatusCode, &'static str) {
    if health.records_listed.load(Ordering::Relaxed) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the agent has not yet read its Holdings\n")
    }
}
