//! Everything that is said to the hub and heard from it.

mod enrolment;
mod http;
mod poll;
mod reports;
mod snapshots;
mod system_reports;

use std::time::Duration;

pub use enrolment::Enrolment;
pub use http::{Call, Hub, HubError};
pub use poll::poll;
pub use reports::Outbox;
pub use snapshots::Snapshots;
pub use system_reports::SystemOutbox;
use tokio::sync::watch;
use transship_runtime::Backoff;

/// The hub's present session, from the last poll. Whatever was sent in another must be sent again.
pub type Session = watch::Receiver<Option<String>>;

/// Short, so that a new leader is found within seconds.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A bound on `Retry-After`, so that one wrong header cannot silence the agent.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

/// The pauses of one loop that calls the hub. It logs a failure once, not at every attempt.
pub struct Retry {
    what: &'static str,
    backoff: Backoff,
    last: Option<String>,
}

impl Retry {
    pub fn new(what: &'static str) -> Self {
        Self { what, backoff: Backoff::new(Duration::from_millis(50), LONGEST_PAUSE), last: None }
    }

    pub fn succeeded(&mut self) {
        self.backoff.reset();
        if self.last.take().is_some() {
            tracing::info!("can {} again", self.what);
        }
    }

    pub async fn failed(&mut self, error: impl Into<anyhow::Error>) {
        let error = error.into();
        let message = format!("{error:#}");
        if self.last.as_ref() != Some(&message) {
            tracing::warn!("cannot {}: {message}", self.what);
            self.last = Some(message);
        }
        let asked = match error.downcast_ref() {
            Some(HubError::Answered { retry_after, .. }) => LONGEST_RETRY_AFTER.min(*retry_after),
            _ => Duration::ZERO,
        };
        tokio::time::sleep(self.backoff.next_pause().max(asked)).await;
    }
}

/// The present session, as soon as there is one.
pub async fn established(session: &mut Session) -> String {
    let established = session.wait_for(Option::is_some).await.ok().and_then(|session| session.clone());
    match established {
        Some(session) => session,
        None => std::future::pending().await,
    }
}
