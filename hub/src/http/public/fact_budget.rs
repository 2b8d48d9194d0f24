//! Keeps the agents' routine facts within `--fact-writes`. Those over it wait in memory, and clusters take turns.
//!
//! Whatever is lost here comes again: an agent compares its facts with the hub's in each session and every few minutes.

use std::{
    collections::{HashMap, VecDeque},
    num::NonZeroU32,
    time::{Duration, Instant},
};

use kube::Api;
use parking_lot::Mutex;
use transship_api::{ClusterName, resources::Cluster};
use transship_runtime::{CallError, call, now};

use super::fact_changes::Changes;
use crate::{
    cache::{as_hub, writable},
    http::Refusal,
    hub::Hub,
};

/// This much of the budget may be spent at once.
const BURST: Duration = Duration::from_secs(15);
/// A patch that changes nothing is answered from a fresh read, up to this many times as often as a write is made.
const READS_PER_WRITE: u32 = 2;
/// More names than this wait for no cluster.
const MOST_NAMES: usize = 256;

pub struct FactBudget {
    interval: Duration,
    state: Mutex<State>,
}

struct State {
    /// When none of the budget will have been used.
    writes_rested_at: Instant,
    reads_rested_at: Instant,
    waiting: HashMap<ClusterName, Changes>,
    line: VecDeque<ClusterName>,
}

fn spend(rested_at: &mut Instant, cost: Duration, now: Instant) -> bool {
    let after = now.max(*rested_at) + cost;
    let is_affordable = after <= now + BURST;
    if is_affordable {
        *rested_at = after;
    }
    is_affordable
}

impl FactBudget {
    pub fn new(writes_per_second: NonZeroU32) -> Self {
        let (now, waiting, line) = (Instant::now(), HashMap::new(), VecDeque::new());
        let state = Mutex::new(State { writes_rested_at: now, reads_rested_at: now, waiting, line });
        Self { interval: Duration::from_secs(1) / writes_per_second.get(), state }
    }

    /// The cluster as it will be, if an agent's changes are to wait. Otherwise they are to be written now.
    pub(super) fn defer(
        &self,
        name: &ClusterName,
        stored: &Cluster,
        changes: &Changes,
    ) -> Result<Option<Cluster>, Refusal> {
        if !changes.is_routine() || stored.status.as_ref().is_none_or(|status| status.facts.is_empty()) {
            return Ok(None);
        }
        let mut state = self.state.lock();
        let earlier = state.waiting.get(name).cloned();
        let affordable = match &earlier {
            Some(_) => false,
            None if changes.names() == 0 => {
                spend(&mut state.reads_rested_at, self.interval / READS_PER_WRITE, Instant::now())
            }
            None => state.line.is_empty() && spend(&mut state.writes_rested_at, self.interval, Instant::now()),
        };
        let all = earlier.unwrap_or_default().then(changes.clone());
        if affordable || all.names() > MOST_NAMES {
            return Ok(None);
        }
        let mut cluster = stored.clone();
        all.apply(cluster.status.get_or_insert_default(), now())?;
        if changes.names() > 0 && state.waiting.insert(name.clone(), all).is_none() {
            state.line.push_back(name.clone());
        }
        Ok(Some(cluster))
    }

    /// The changes that wait, for a write that is made anyway.
    pub(super) fn take(&self, name: &ClusterName) -> Changes {
        let mut state = self.state.lock();
        let taken = state.waiting.remove(name);
        if taken.is_some() {
            state.line.retain(|other| other != name);
        }
        taken.unwrap_or_default()
    }

    fn next(&self, now: Instant) -> Option<ClusterName> {
        let mut state = self.state.lock();
        let first = state.line.pop_front()?;
        // It stays in the line until it is stored.
        if spend(&mut state.writes_rested_at, self.interval, now) {
            state.line.push_back(first.clone());
            return Some(first);
        }
        state.line.push_front(first);
        None
    }

    /// Writes what waits, for ever.
    pub async fn write_behind(&self, hub: &Hub) {
        loop {
            tokio::time::sleep(self.interval.max(Duration::from_millis(100))).await;
            while let Some(name) = self.next(Instant::now()) {
                if let Err(error) = self.write(hub, &name).await {
                    tracing::debug!(cluster = %name, %error, "its facts were not written, and wait for another turn");
                    break;
                }
            }
        }
    }

    /// On condition of a version from before the changes were read, so that they never replace newer ones.
    async fn write(&self, hub: &Hub, name: &ClusterName) -> Result<(), CallError> {
        let known = hub.cache.read().clusters.get(name).map(|known| writable(&known.object));
        let Some(changes) = self.state.lock().waiting.get(name).cloned() else { return Ok(()) };
        if let Some(mut cluster) = known.filter(|cluster| cluster.identity().is_some())
            && changes.apply(cluster.status.get_or_insert_default(), now()).unwrap_or(false)
        {
            let clusters = Api::<Cluster>::all(hub.client.clone());
            hub.cache.remember(call(clusters.replace_status(name.as_str(), &as_hub(), &cluster)).await?);
        }
        let mut state = self.state.lock();
        if state.waiting.get(name) == Some(&changes) {
            state.waiting.remove(name);
            state.line.retain(|other| other != name);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The facts that the agent is shown, if its patch waits.
    fn send(budget: &FactBudget, name: &str, facts: Value) -> Option<Value> {
        let mut stored = Cluster::new(name, Default::default());
        stored.status.get_or_insert_default().facts.insert("nodeCount".into(), "1".into());
        let changes = Changes::parse(serde_json::from_value(json!({"dynamicFacts": facts})).unwrap()).unwrap();
        budget.defer(&name.parse().unwrap(), &stored, &changes).unwrap().map(|it| json!(it.status.unwrap().facts))
    }

    fn spent() -> FactBudget {
        let budget = FactBudget::new(NonZeroU32::MIN);
        assert_eq!(send(&budget, "first", json!({"nodeCount": 2})), None);
        budget.state.lock().writes_rested_at = Instant::now() + BURST * 100;
        budget
    }

    #[test]
    fn facts_over_the_budget_are_merged_shown_to_their_agent_and_written_in_turn() {
        let budget = spent();
        assert_eq!(send(&budget, "b", json!({"nodeCount": 2})), Some(json!({"nodeCount": "2"})));
        send(&budget, "a", json!({"nodeCount": 2}));
        send(&budget, "b", json!({"rack": 7}));
        assert_eq!(send(&budget, "b", json!({})), Some(json!({"nodeCount": "2", "rack": "7"})));
        assert_eq!(budget.next(Instant::now()), None);
        let later = Instant::now() + BURST * 200;
        let turns: Vec<_> = std::iter::from_fn(|| budget.next(later)).map(|name| name.to_string()).collect();
        assert_eq!((turns.len() as u64, &turns[..2]), (BURST.as_secs(), &["b".to_owned(), "a".to_owned()][..]));
    }

    #[test]
    fn what_residency_rests_on_never_waits_and_takes_the_rest_along() {
        let budget = spent();
        send(&budget, "a", json!({"nodeCount": 2}));
        for fact in ["workloads", "openNamespaces", "staleFacts", "truncatedFacts"] {
            assert_eq!(send(&budget, "a", json!({fact: [], "nodeCount": 3})), None);
        }
        assert_eq!(budget.take(&"a".parse().unwrap()).names(), 1);
        assert!(budget.state.lock().line.is_empty());
    }

    #[test]
    fn a_removal_never_waits() {
        assert_eq!(send(&spent(), "a", json!({"nodeCount": null})), None);
    }
}
