//! The requests that make this replica write to Kubernetes. Few run at once, so that the planner's writes never wait
//! long, and when too many wait the rest are told to come back.

use axum::http::StatusCode;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Refusal;

/// Enough to keep an API server busy.
const RUNNING: usize = 8;
/// Running or waiting. An API server works this many off in under a second.
const ADMITTED: usize = 64;

pub struct Load {
    admitted: Semaphore,
    running: Semaphore,
}

impl Default for Load {
    fn default() -> Self {
        Self { admitted: Semaphore::new(ADMITTED), running: Semaphore::new(RUNNING) }
    }
}

fn overloaded<E>(_: E) -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the hub is overloaded and has stored nothing of this; send it again")
}

impl Load {
    /// Leave to write at once, for a request that must not be overtaken while it waits.
    pub fn admit(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        self.admitted.try_acquire().map_err(overloaded)
    }

    /// Leave to write after those that came before.
    pub async fn turn(&self) -> Result<[SemaphorePermit<'_>; 2], Refusal> {
        Ok([self.admit()?, self.running.acquire().await.map_err(overloaded)?])
    }
}

#[cfg(test)]
mod tests {
    use axum::{http::header, response::IntoResponse};
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_few_run_some_wait_and_the_rest_are_told_when_to_come_back() {
        let load = Load::default();
        let mut running: Vec<_> = (0..RUNNING).map(|_| load.turn().now_or_never().unwrap().unwrap()).collect();
        let mut waiting: Vec<_> = (RUNNING..ADMITTED).map(|_| Box::pin(load.turn())).collect();
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        let refused = load.admit().unwrap_err().into_response();
        assert!(refused.status() == 429 && refused.headers().contains_key(header::RETRY_AFTER));
        running.pop();
        assert!(load.admit().is_ok());
        assert!(waiting.remove(0).now_or_never().is_some_and(|turn| turn.is_ok()));
    }
}
