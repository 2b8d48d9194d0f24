//! The planner's side of the agent protocol: polls, reports and room.

use std::{sync::Arc, time::Instant};

use transship_api::{
    AppKey, ClusterName, Moment, SnapshotId,
    identity::{PublicKeys, short_digest},
    ledger::{Stance, TaskKind},
    wire::{Bids, Order, Orders, Poll, Questions, Report, Room},
};
use transship_runtime::{WithMoves, now};

use super::inbox::OverBudget;
use crate::{
    packed::Packed,
    planner::{
        Planner,
        memory::{Agent, Memory},
        stepping::waking::WAITING_PACE,
    },
};

/// A report whose signature was checked.
pub struct Filed {
    pub serial: u64,
    pub report: Report,
    /// As signed, and the keys that it holds under, for the audit trail.
    pub statement: String,
    pub keys: Arc<PublicKeys>,
}

/// Why reports or room were not taken.
pub enum NotFiled {
    /// The request belongs to an earlier planner, or to an earlier start of the agent.
    StaleSession,
    OverBudget {
        mib: usize,
    },
}

impl From<OverBudget> for NotFiled {
    fn from(OverBudget { mib }: OverBudget) -> Self {
        Self::OverBudget { mib }
    }
}

/// What an agent's present order lets it do with a snapshot.
#[derive(Default)]
pub struct Access {
    pub upload: bool,
    pub header: bool,
    pub body: bool,
    /// If it is missing, its source is about to upload it.
    pub awaited: bool,
}

impl Planner {
    /// Answers when the cluster's orders are not those that the agent has, when it is asked for quotes, or when `patience` ends.
    pub async fn poll(
        &self,
        cluster: &ClusterName,
        poll: &Poll,
        patience: impl Future<Output = ()>,
    ) -> WithMoves<Orders> {
        let (mut version, session, newly_live, knock) = {
            let mut memory = self.memory.lock();
            let knock = memory.tenders.get_mut().knock(cluster);
            let agent = memory.agents.entry(cluster.clone()).or_default();
            let was_live = agent.heard.is_some_and(|heard| heard.elapsed() < self.hub.options.silent_after);
            // What was reported before a silence may be long outdated, so that also begins a session.
            if agent.boot != poll.boot || !was_live {
                let unique = format!("{}/{}/{}", self.term, poll.boot, self.began.elapsed().as_nanos());
                (agent.boot, agent.session) = (poll.boot.clone(), short_digest(unique.as_bytes()));
                (agent.room_serial, agent.reports) = (0, Default::default());
                agent.systems.reports = Default::default();
            }
            agent.heard = Some(tokio::time::Instant::now());
            (agent.version.subscribe(), agent.session.clone(), !was_live, knock)
        };
        if newly_live {
            self.wake_cluster(cluster);
        }
        let is_known =
            |version: u64| poll.session.as_ref() == Some(&session) && poll.version == Some(version.to_string());
        tokio::select! {
            _ = version.wait_for(|version| !is_known(*version)) => {}
            () = knock.notified() => {}
            () = patience => {}
        }
        let memory = self.memory.lock();
        let (agent, version) = (memory.agents.get(cluster), *version.borrow());
        let orders = agent.iter().flat_map(|agent| agent.orders.values());
        let packed = (!is_known(version)).then(|| Vec::from_iter(orders.map(|it| (it.order.clone(), it.stop_at))));
        let systems = agent.iter().filter(|_| !is_known(version)).flat_map(|agent| agent.systems.orders.values());
        let issued = agent.iter().filter(|_| !is_known(version)).flat_map(|agent| &agent.orders);
        let moves = issued.filter_map(|(application, it)| Some((application.clone(), it.moving.clone()?))).collect();
        let (systems, questions) = (systems.cloned().collect(), questions(&memory, cluster));
        // Decisions wait for this lock, and a cluster can have hundreds of orders.
        drop(memory);
        let orders = packed.map(|packed| packed.into_iter().filter_map(timed).collect());
        WithMoves { answer: Orders { orders, systems, questions, session, version: version.to_string() }, moves }
    }

    pub(in crate::planner) fn in_session<T>(
        &self,
        cluster: &ClusterName,
        session: &str,
        act: impl FnOnce(&mut Agent) -> T,
    ) -> Result<T, NotFiled> {
        let mut memory = self.memory.lock();
        let agent = memory.agents.get_mut(cluster).filter(|agent| agent.heard.is_some() && agent.session == session);
        agent.map(act).ok_or(NotFiled::StaleSession)
    }

    pub fn file_reports(&self, cluster: &ClusterName, session: &str, reports: Vec<Filed>) -> Result<(), NotFiled> {
        let applications: Vec<AppKey> = reports.iter().map(|filed| filed.report.application.clone()).collect();
        let fitted = self.in_session(cluster, session, |agent| {
            reports.into_iter().try_for_each(|filed| match agent.reports.get(&filed.report.application) {
                Some(known) if known.serial > filed.serial => Ok(()),
                _ => agent.reports.set(filed.report.application.clone(), Some(Box::new(filed))),
            })
        })?;
        let stores = self.hub.cache.read();
        let keys: Vec<AppKey> = applications.iter().filter_map(|it| stores.in_hub(cluster, it)).collect();
        for key in &keys {
            self.memory.lock().reporters.entry(key.namespace.clone()).or_default().insert(cluster.clone());
        }
        self.wake_each(&stores, keys.iter());
        Ok(fitted?)
    }

    pub fn file_room(&self, cluster: &ClusterName, room: Room) -> Result<(), NotFiled> {
        let (first, fitted) = self.in_session(cluster, &room.session.clone(), |agent| {
            let first = agent.room.is_none();
            if room.serial < agent.room_serial {
                return (first, Ok(()));
            }
            agent.room_serial = room.serial;
            (first, agent.room.get_or_insert_default().take_in(room, now()))
        })?;
        if first {
            self.wake_cluster(cluster);
        } else {
            let stores = self.hub.cache.read();
            stores.clusters.get(cluster).into_iter().for_each(|known| self.wake_waiting_for(&stores, known));
        }
        Ok(fitted?)
    }

    pub fn file_bids(&self, cluster: &ClusterName, Bids { session, bids }: Bids) -> Result<(), NotFiled> {
        self.in_session(cluster, &session, |_| ())?;
        let mut memory = self.memory.lock();
        let late = memory.tenders.get_mut().file(cluster, bids, Instant::now());
        late.into_iter().for_each(|key| self.to_step.add_after(key, WAITING_PACE));
        memory.tenders.get_mut().next_in_line().into_iter().for_each(|key| self.to_step.add(key));
        Ok(())
    }

    pub fn access(&self, cluster: &ClusterName, application: &AppKey, snapshot: &SnapshotId) -> Access {
        let (stores, memory) = (self.hub.cache.read(), self.memory.lock());
        let issued = memory.agents.get(cluster).and_then(|agent| agent.orders.get(application));
        let Some(order) = issued.and_then(|issued| issued.order.unpack()) else { return Access::default() };
        let ledger = stores.applications.get(&order.known_as).and_then(|application| application.ledger());
        let want = order.standing.want;
        let task = want
            .task
            .as_ref()
            .filter(|task| task.snapshot == *snapshot || task.base.as_ref() == Some(snapshot))
            .map(|task| task.kind);
        let stance = (want.snapshot.as_ref() == Some(snapshot)).then_some(want.stance);
        Access {
            upload: task == Some(TaskKind::Seal),
            header: task.is_some() || stance.is_some(),
            body: matches!(task, Some(TaskKind::Check | TaskKind::Sync | TaskKind::Fetch | TaskKind::Finish))
                || stance == Some(Stance::Start),
            awaited: ledger.is_some_and(|ledger| ledger.is_sealing(snapshot)),
        }
    }
}

fn timed((order, stop_at): (Packed<Order>, Option<Moment>)) -> Option<Order> {
    Some(Order { stop_in: stop_at.map(|at| at - now()), ..order.unpack()? })
}

fn questions(memory: &Memory, cluster: &ClusterName) -> Option<Questions> {
    let asked =
        Some(memory.tenders.borrow_mut().take(cluster, memory.reservations.serial())).filter(|it| !it.is_empty())?;
    let reserved = memory.reservations.by_cluster(None).remove(cluster).unwrap_or_default();
    Some(Questions { reserved: reserved.iter().map(|reservation| reservation.pods.clone()).collect(), asked })
}
