//! What this replica remembers of callers: how fast each may ask, and Kubernetes' recent word on them.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use k8s_openapi::api::authentication::v1::UserInfo;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use transship_api::ClusterName;

use super::Refusal;

/// A revoked token or right keeps working for at most this long.
pub const TRUSTED_FOR: Duration = Duration::from_secs(5);
pub const REGULAR_FOR: Duration = Duration::from_secs(24 * 3_600);
/// Below the time after which an agent gives a request up.
const SNAPSHOT_QUEUE: Duration = Duration::from_secs(10);
/// A caller may spend this much of its rate at once.
const BURST: Duration = Duration::from_secs(2);
/// Requests a second of all the movers in one cluster, whatever `--rate-limit` says.
const MOVER_RATE: u32 = 5_000;
const MOST_ENTRIES: usize = 50_000;
/// Snapshots are held whole while they pass, so this bounds the memory that they take.
const SNAPSHOTS_AT_ONCE: usize = 8;
/// Each takes one of the 64 steps that its agent has under way at once, and a stop may need one.
const UPLOADS_AWAITED_AT_ONCE: usize = 32;
/// Each is held whole while it is checked and compressed.
const SCHEMAS_AT_ONCE: usize = 4;
/// Each keeps a processor busy, and the planner needs one too.
const FILTERS_AT_ONCE: usize = 2;
/// Long enough to outlast the costliest filter twice.
const FILTER_QUEUE: Duration = Duration::from_secs(10);

pub struct Gate {
    rate: NonZeroU32,
    /// For each caller, when it will have used none of its rate.
    rested_at: Mutex<Expiring<()>>,
    pub users: Mutex<Expiring<UserInfo>>,
    pub grants: Mutex<Expiring<()>>,
    /// Namespaces that a user may not see in the console's lists.
    pub denials: Mutex<Expiring<()>>,
    /// Tokens that were good lately. They are checked again even while strangers use up their address's rate.
    pub regulars: Mutex<Expiring<()>>,
    snapshots: Semaphore,
    awaited_uploads: Semaphore,
    schemas: Semaphore,
    filters: Arc<Semaphore>,
}

/// A bounded map whose entries end.
pub struct Expiring<V>(HashMap<String, (Instant, V)>);

impl<V: Clone> Expiring<V> {
    fn until(&self, key: &str, now: Instant) -> Option<(Instant, V)> {
        self.0.get(key).filter(|(until, _)| *until > now).cloned()
    }

    fn insert_until(&mut self, key: String, value: V, until: Instant) {
        if self.0.len() >= MOST_ENTRIES {
            let now = Instant::now();
            self.0.retain(|_, (until, _)| *until > now);
        }
        if self.0.len() >= MOST_ENTRIES {
            self.0.clear();
        }
        self.0.insert(key, (until, value));
    }

    pub fn get(&self, key: &str) -> Option<V> {
        self.until(key, Instant::now()).map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: String, value: V, lasting: Duration) {
        self.insert_until(key, value, Instant::now() + lasting);
    }
}

impl Gate {
    pub fn new(rate: NonZeroU32) -> Self {
        Self {
            rate,
            rested_at: Mutex::new(Expiring(HashMap::new())),
            users: Mutex::new(Expiring(HashMap::new())),
            grants: Mutex::new(Expiring(HashMap::new())),
            denials: Mutex::new(Expiring(HashMap::new())),
            regulars: Mutex::new(Expiring(HashMap::new())),
            snapshots: Semaphore::new(SNAPSHOTS_AT_ONCE),
            awaited_uploads: Semaphore::new(UPLOADS_AWAITED_AT_ONCE),
            schemas: Semaphore::new(SCHEMAS_AT_ONCE),
            filters: Arc::new(Semaphore::new(FILTERS_AT_ONCE)),
        }
    }

    /// A turn to hold a snapshot in memory.
    pub async fn snapshot_turn(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        let turn = tokio::time::timeout(SNAPSHOT_QUEUE, self.snapshots.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| Refusal::unavailable("too many snapshots are on their way"))
    }

    /// Leave to hold a download until its snapshot is uploaded, unless too many are held.
    pub fn leave_to_await_upload(&self) -> Option<SemaphorePermit<'_>> {
        self.awaited_uploads.try_acquire().ok()
    }

    /// A turn to hold the schema of a custom kind in memory.
    pub async fn schema_turn(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        let turn = tokio::time::timeout(SNAPSHOT_QUEUE, self.schemas.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| Refusal::unavailable("too many schemas are on their way"))
    }

    /// A turn to go over the whole fleet: for a filter, for quotes or for its state.
    pub async fn filter_turn(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let turn = tokio::time::timeout(FILTER_QUEUE, self.filters.clone().acquire_owned()).await;
        turn.ok()
            .and_then(Result::ok)
            .ok_or_else(|| Refusal::unavailable("too many filters and quotes are being worked out"))
    }

    /// Counts one request of a caller that may make `share` times the usual rate.
    pub fn admit(&self, caller: &str, share: u32) -> Result<(), Refusal> {
        self.admit_at(caller, self.rate.get().saturating_mul(share.max(1)), Instant::now())
    }

    /// Counts one request to the relay, apart from those of the cluster's agent.
    pub fn admit_mover(&self, cluster: &ClusterName) -> Result<(), Refusal> {
        self.admit_at(&format!("the copying in {cluster}"), MOVER_RATE, Instant::now())
    }

    fn admit_at(&self, caller: &str, rate: u32, now: Instant) -> Result<(), Refusal> {
        let mut callers = self.rested_at.lock();
        let rested_at = callers.until(caller, now).map_or(now, |(until, ())| until) + Duration::from_secs(1) / rate;
        if rested_at > now + BURST {
            let reason = format!("{caller} is over the limit of {rate} requests a second; slow down");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, reason));
        }
        callers.insert_until(caller.to_owned(), (), rested_at);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_caller_gets_its_burst_and_then_its_rate() {
        let (gate, start) = (Gate::new(NonZeroU32::new(10).unwrap()), Instant::now());
        let admitted = |caller, at| (0..100).filter(|_| gate.admit_at(caller, 10, at).is_ok()).count();
        assert_eq!(admitted("a", start), 20);
        assert_eq!(admitted("b", start), 20);
        assert_eq!(admitted("a", start + Duration::from_secs(1)), 10);
    }

    #[test]
    fn a_download_is_held_only_while_there_is_room_for_it() {
        let gate = Gate::new(NonZeroU32::MIN);
        let mut held: Vec<_> = (0..1_000).map_while(|_| gate.leave_to_await_upload()).collect();
        assert_eq!(held.len(), UPLOADS_AWAITED_AT_ONCE);
        held.pop();
        assert!(gate.leave_to_await_upload().is_some());
    }
}
