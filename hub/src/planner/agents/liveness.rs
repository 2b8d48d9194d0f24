//! Which agents are connected, by this process's monotonic clock. Only a change is ever written.

use std::{collections::HashMap, sync::atomic::Ordering, time::Duration};

use futures::{StreamExt, stream};
use kube::{
    Api,
    api::{Patch, PatchParams},
};
use serde_json::json;
use transship_api::{
    ClusterName,
    ledger::{Reason, Why},
    resources::{Cluster, Conditions, READY, Truth},
};
use transship_protocol::hub::Contact;
use transship_runtime::{call, now};

use super::warm_up::WarmUp;
use crate::planner::{Planner, memory::Agent};

const TICK: Duration = Duration::from_millis(250);
/// Each tick looks at every cluster, so a large fleet has fewer of them.
const TICK_PER_CLUSTER: Duration = Duration::from_micros(200);
/// The rest wait for the next tick, so that a wave of writes does not keep the hub from noticing who is back.
const WRITES_PER_TICK: usize = 256;
const WRITERS: usize = 8;

impl Planner {
    pub(in crate::planner) fn is_warming_up(&self) -> bool {
        self.warming_up.load(Ordering::Relaxed)
    }

    pub(in crate::planner) fn contact(&self, cluster: &Cluster, agent: Option<&Agent>) -> Contact {
        let heard = agent.and_then(|agent| agent.heard);
        let unheard_for = heard.unwrap_or(self.began).elapsed();
        let was_ready = cluster.status.as_ref().is_some_and(|status| status.conditions.holds(READY));
        if cluster.identity().is_none()
            || (unheard_for >= self.hub.options.silent_after && (heard.is_some() || !self.is_warming_up()))
            || (heard.is_none() && !was_ready)
        {
            Contact::Silent(unheard_for.into())
        } else if heard.is_none() || (self.is_warming_up() && agent.is_some_and(|agent| agent.room.is_none())) {
            Contact::Awaited
        } else {
            Contact::Live
        }
    }

    pub(in crate::planner) async fn watch_liveness(&self) {
        let (mut contacts, mut warm_up) = (HashMap::new(), WarmUp::default());
        loop {
            tokio::time::sleep(TICK.max(TICK_PER_CLUSTER * u32::try_from(contacts.len()).unwrap_or(u32::MAX))).await;
            let (changed, mut conditions, suspicion_changed) = self.review_contacts(&mut contacts);
            let is_awaited = |contact: &&_| **contact == std::mem::discriminant(&Contact::Awaited);
            let awaited = contacts.values().filter(is_awaited).count();
            let warmed_up = self.is_warming_up() && warm_up.is_over(self.began.elapsed(), awaited, contacts.len());
            self.warming_up.fetch_and(!warmed_up, Ordering::Relaxed);
            if warmed_up || (suspicion_changed && !self.is_warming_up()) {
                self.wake_all();
            }
            if !changed.is_empty() {
                self.wake_waiting();
            }
            changed.iter().for_each(|cluster| self.wake_cluster(cluster));
            conditions.truncate(WRITES_PER_TICK);
            let write = |(name, conditions)| self.write_conditions(name, conditions);
            stream::iter(conditions).for_each_concurrent(WRITERS, write).await;
        }
    }

    /// The clusters whose contact has changed, the conditions to write, and whether the hub's suspicion has changed.
    fn review_contacts(
        &self,
        before: &mut HashMap<ClusterName, std::mem::Discriminant<Contact>>,
    ) -> (Vec<ClusterName>, Vec<(ClusterName, Conditions)>, bool) {
        let stores = self.hub.cache.read();
        let mut memory = self.memory.lock();
        memory.reporters.retain(|name, _| stores.namespaces.contains_key(name));
        memory.reservations.sweep(now());
        memory.tenders.get_mut().sweep(|name| stores.clusters.contains_key(name), std::time::Instant::now());
        let (mut changed, mut conditions, mut joined, mut missing) = (Vec::new(), Vec::new(), 0, 0);
        let mut agents = 0;
        for (name, known) in &stores.clusters {
            let agent = memory.agents.get(name);
            agents += usize::from(agent.is_some());
            let contact = self.contact(&known.object, agent);
            if before.insert(name.clone(), std::mem::discriminant(&contact)) != Some(std::mem::discriminant(&contact)) {
                changed.push(name.clone());
            }
            conditions.extend(changed_conditions(&known.object, contact).map(|new| (name.clone(), new)));
            // Agents that vanish together fall silent up to one poll apart, so an overdue one counts already.
            let overdue = self.hub.options.poll_hold() * 3 / 2;
            let is_missing = agent.and_then(|agent| agent.heard).is_none_or(|heard| heard.elapsed() > overdue);
            joined += usize::from(known.object.identity().is_some());
            missing += usize::from(known.object.identity().is_some() && is_missing);
        }
        if memory.agents.len() > agents || before.len() > stores.clusters.len() {
            memory.agents.retain(|name, _| stores.clusters.contains_key(name));
            before.retain(|name, _| stores.clusters.contains_key(name));
        }
        let suspect = missing >= 2 && missing * 2 >= joined;
        (changed, conditions, std::mem::replace(&mut memory.suspect, suspect) != suspect)
    }

    async fn write_conditions(&self, name: ClusterName, conditions: Conditions) {
        let patch = Patch::Merge(json!({"status": {"conditions": conditions}}));
        let clusters = Api::<Cluster>::all(self.hub.client.clone());
        match call(clusters.patch_status(name.as_str(), &PatchParams::default(), &patch)).await {
            Ok(written) => {
                let ready = conditions.get(READY).map(|ready| ready.message.as_str());
                tracing::info!(cluster = %name, ready, "a cluster's readiness has changed");
                self.hub.cache.remember(written);
            }
            Err(error) if error.is_not_found() => self.hub.cache.forget::<Cluster>(name),
            Err(error) => tracing::warn!(cluster = %name, %error, "a cluster's condition could not be written"),
        }
    }
}

fn changed_conditions(cluster: &Cluster, contact: Contact) -> Option<Conditions> {
    let status = cluster.status.as_ref();
    let has_reported = status.is_some_and(|status| !status.facts.is_empty() || !status.claimed_facts.is_empty());
    let (truth, code, message) = match contact {
        _ if cluster.spec.forgotten => {
            (Truth::False, Why::Forgotten, "it was forgotten; `transship join` invites it again")
        }
        _ if cluster.registered().is_none() && has_reported => {
            (Truth::False, Why::FactsOnly, "it reports facts, and takes no application until an agent joins")
        }
        _ if cluster.registered().is_none() => (Truth::False, Why::NotJoined, "no agent has joined yet"),
        _ if cluster.identity().is_none() => (Truth::False, Why::Revoked, "its keys are revoked; see `transship join`"),
        Contact::Silent(_) => (Truth::False, Why::Silent, "its agent is not connected"),
        Contact::Live if status.is_some_and(|status| !status.facts.is_empty()) => {
            (Truth::True, Why::Connected, "its agent is connected")
        }
        Contact::Live | Contact::Awaited => return None,
    };
    let old = status.and_then(|status| status.conditions.get(READY));
    old.is_none_or(|old| (old.status, old.reason) != (truth, code)).then(|| {
        let mut conditions = status.map(|status| status.conditions.clone()).unwrap_or_default();
        conditions.set(READY, truth, Reason::new(code, message), now());
        conditions
    })
}
