//! Everything that is said to the hub and heard from it.

mod enrolment;
mod http;
mod latest;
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

/// Added to what a hub that is overloaded asks for, so that agents neither return in step nor as soon each time.
const OVERLOAD: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(16));

/// The pauses of one loop that calls the hub. It logs a failure once, not at every attempt.
pub struct Retry {
    what: &'static str,
    backoff: Backoff,
    overload: Backoff,
    last: Option<String>,
}

impl Retry {
    pub fn new(what: &'static str) -> Self {
        Self { what, backoff: Backoff::new(Duration::from_millis(50), LONGEST_PAUSE), overload: OVERLOAD, last: None }
    }

    pub fn succeeded(&mut self) {
        self.backoff.reset();
        self.overload.reset();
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
        tokio::time::sleep(self.pause_after(error.downcast_ref())).await;
    }

    fn pause_after(&mut self, error: Option<&HubError>) -> Duration {
        match error {
            Some(HubError::Answered { status: 429, retry_after, .. }) => {
                LONGEST_RETRY_AFTER.min(*retry_after) + self.overload.next_pause()
            }
            Some(HubError::Answered { retry_after, .. }) => {
                LONGEST_RETRY_AFTER.min(*retry_after).max(self.backoff.next_pause())
            }
            _ => self.backoff.next_pause(),
        }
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agents_that_are_turned_away_wait_as_asked_come_back_apart_and_ever_later() {
        let retry_after = Duration::from_secs(2);
        let busy = HubError::Answered { status: 429, reason: String::new(), retry_after };
        let first: BTreeSet<_> = (0..100).map(|_| Retry::new("test").pause_after(Some(&busy))).collect();
        assert!(first.len() > 50 && first.iter().all(|pause| *pause > retry_after));
        let mut retry = Retry::new("test");
        let pauses: Vec<_> = (0..10).map(|_| retry.pause_after(Some(&busy)).as_secs()).collect();
        assert!(pauses[0] <= 3 && (10..=18).contains(&pauses[9]), "{pauses:?}");
        retry.succeeded();
        assert!(retry.pause_after(Some(&busy)).as_secs() <= 3);
    }
}
