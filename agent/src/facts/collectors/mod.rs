//! The facts that are read again at an interval. Each has its own loop and deadline, so none waits for another.

pub mod api;
mod classes;
pub mod latency;
mod openshift;
mod platform;
mod routes;

use std::time::Duration;

use kube::Client;
use parking_lot::Mutex;

use super::{
    Inventory, names,
    reading::{Reading, Readings, Text},
};

/// For all the calls of one attempt. It is above the deadline of one call, and below the usual interval.
const DEADLINE: Duration = Duration::from_secs(25);
/// A failure is tried again after this long at most, so that a passing one is soon off the list.
const RETRY: Duration = Duration::from_secs(10);

/// An error's text must stay the same while its cause does, since each new one is a write at the hub.
pub type Collected = Result<Text, String>;

/// The latest reading of each collector.
pub struct Board(Mutex<Readings>);

impl Default for Board {
    fn default() -> Self {
        Self(Mutex::new(names::COLLECTED.map(|name| (name.to_owned(), Reading::default())).into()))
    }
}

impl Board {
    pub fn readings(&self) -> Readings {
        self.0.lock().clone()
    }

    /// Forgets the facts whose definitions are gone.
    pub fn retain(&self, keep: impl Fn(&str) -> bool) {
        self.0.lock().retain(|name, _| keep(name));
    }
}

impl Inventory {
    pub(super) async fn collect_built_in(&self, client: &Client, interval: Duration) {
        self.post(names::AGENT_VERSION, Ok(Text::of(&env!("CARGO_PKG_VERSION"))));
        tokio::join!(
            self.repeat(names::KUBERNETES_VERSION, interval, async || platform::version(client).await),
            self.repeat(names::DISTRIBUTION, interval, async || platform::distribution(client).await),
            self.repeat(names::APIS, interval, async || platform::apis(client).await),
            self.repeat(names::STORAGE_CLASSES, interval, async || classes::storage(client, self).await),
            self.repeat(names::INGRESS_CLASSES, interval, async || classes::ingress(client).await),
            self.repeat(names::RUNTIME_CLASSES, interval, async || classes::runtime(client).await),
            self.repeat(names::ROUTE_HOSTS, interval, async || routes::hosts(client).await),
            self.repeat(names::OPENSHIFT_VERSION, interval, async || openshift::version(client).await),
            self.repeat(names::OPENSHIFT_OAUTH_ROUTE, interval, async || openshift::oauth_route(client).await),
        );
    }

    pub(super) async fn repeat(&self, name: &str, interval: Duration, mut collect: impl AsyncFnMut() -> Collected) {
        loop {
            let outcome = tokio::time::timeout(DEADLINE, Box::pin(collect())).await;
            let outcome = outcome.unwrap_or_else(|_| Err(format!("it took more than {} s", DEADLINE.as_secs())));
            let pause = if outcome.is_ok() { interval } else { interval.min(RETRY) };
            self.post(name, outcome);
            tokio::time::sleep(pause).await;
        }
    }

    pub(super) fn post(&self, name: &str, outcome: Collected) {
        let mut board = self.collected.0.lock();
        let before = board.entry(name.to_owned()).or_default();
        let after = match outcome {
            Ok(value) => Reading::of(value),
            Err(error) => Reading { value: before.value.clone(), error: Some(error) },
        };
        if after != *before {
            if let Some(error) = &after.error {
                tracing::warn!("cannot collect the fact {name}: {error}");
            }
            *before = after;
            self.facts_changed.notify_one();
        }
    }
}
