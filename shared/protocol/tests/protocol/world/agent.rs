//! The agent's shell: it stores orders, carries out what `agent::next` says, and reports.

use transship_api::{
    SnapshotId,
    ledger::{Task, TaskKind},
    wire::{Order, Override, Report, Seen},
};
use transship_protocol::agent::{self, Action, Attempts, Record, Verdict};

use super::{APPLICATION, Id, Objects, Shared, World};

#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Agent {
    pub record: Option<Shared<Record>>,
    pub owner: Option<Override>,
    /// It cannot reach the hub.
    pub cut_off: bool,
    /// It has taken a late order, and follows it for as long as it can before it polls again.
    pub misled: bool,
    pub memory: Memory,
}

/// What a crash loses.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Memory {
    pub attempts: Attempts,
    /// The snapshot that it last sealed or fetched, its version, and whether it can open it.
    pub snapshot: Option<(SnapshotId, u8, bool)>,
}

impl World {
    /// The record that an order leads to, if it is accepted and changes anything.
    pub(super) fn record_after(&self, id: Id, order: &Order) -> Option<Record> {
        let stored = self.agents[id].record.as_deref();
        let verdict = if self.setup.epoch_check {
            agent::accept(stored, order, self.now)
        } else {
            Verdict::Accept(agent::obey(stored, order, self.now))
        };
        match verdict {
            Verdict::Accept(record) if Some(&record) != stored => Some(record),
            _ => None,
        }
    }

    pub(super) fn receive(&mut self, id: Id, order: &Order) {
        let Some(record) = self.record_after(id, order) else { return };
        self.witness_delivery(id, order);
        self.review_sent(id, &record.standing);
        let agent = &mut self.agents[id];
        agent.misled = false;
        if agent
            .record
            .as_ref()
            .is_none_or(|old| old.epoch != record.epoch || old.standing.want != record.standing.want)
        {
            agent.memory.attempts = Attempts::default();
        }
        let want = &record.standing.want;
        let named = want.snapshot.as_ref().or(want.task.as_ref().map(|task| &task.snapshot));
        let is_other_hub = agent.record.as_ref().is_some_and(|old| old.epoch.issuer != record.epoch.issuer);
        agent.memory.snapshot.take_if(|(snapshot, _, opens)| Some(&*snapshot) != named || (*opens && is_other_hub));
        agent.record = Some(Shared::new(record));
    }

    pub(super) fn receive_late(&mut self, id: Id, order: &Order) {
        self.receive(id, order);
        self.agents[id].misled = true;
    }

    pub(super) fn wants_guard(&self, id: Id) -> bool {
        let agent = &self.agents[id];
        agent.record.as_ref().is_some_and(|record| record.guarded(agent.owner, self.now))
    }

    fn seen(&self, id: Id) -> Seen {
        let Agent { record, memory, .. } = &self.agents[id];
        let task = record.as_ref().and_then(|record| record.standing.want.task.as_ref());
        let sealed = memory.snapshot.as_ref().filter(|_| task.is_some_and(|task| task.kind == TaskKind::Seal));
        let changed = sealed.is_some_and(|(_, version, _)| Some(*version) != self.version(id));
        Seen { changed, ..self.clusters[id].seen() }
    }

    pub(super) fn report(&self, id: Id) -> Option<Report> {
        let Agent { record, owner, memory, .. } = &self.agents[id];
        Some(agent::report(APPLICATION.clone(), record.as_ref()?, *owner, &memory.attempts, Some(self.seen(id))))
    }

    /// The agent's next action, unless it has to wait.
    pub(super) fn action(&self, id: Id) -> Option<Action> {
        let Agent { record, owner, memory, .. } = &self.agents[id];
        let record = record.as_ref()?;
        // A task that the agent repeats is done again here only when that would change something.
        let task = record.standing.want.task.as_ref().filter(|_| record.repeats_task(&memory.attempts));
        let mut attempts = memory.attempts.clone();
        if task.is_some_and(|task| self.is_outdated(id, task)) {
            attempts.task = Default::default();
        }
        let action = agent::next(record, *owner, &attempts, &self.seen(id), self.now);
        let possible = match &action {
            Action::Rest | Action::AwaitGuard => false,
            Action::Halt | Action::Resume | Action::Undo(_) => true,
            Action::Do(Task { kind: TaskKind::Verify | TaskKind::Send | TaskKind::Purge, .. }) => true,
            Action::Do(Task { kind: TaskKind::Fetch | TaskKind::Finish, snapshot, .. }) => {
                !self.clusters[id].fills_slowly && self.may_transfer(id, snapshot)
            }
            Action::Do(Task { kind: TaskKind::Seal | TaskKind::Sync, snapshot, .. }) => self.may_transfer(id, snapshot),
            Action::Create(snapshot) | Action::Remove(snapshot) | Action::Do(Task { snapshot, .. }) => {
                memory.snapshot.is_some() || (self.may_transfer(id, snapshot) && !self.is_awaited(snapshot))
            }
        };
        possible.then_some(action)
    }

    /// The hub serves only the snapshot that the cluster's present order names.
    fn may_transfer(&self, id: Id, snapshot: &SnapshotId) -> bool {
        let want = self.order(id).map(|order| &order.standing.want);
        want.is_some_and(|want| {
            want.snapshot.iter().chain(want.task.iter().map(|it| &it.snapshot)).any(|it| it == snapshot)
        })
    }

    /// The hub holds a download until the source has uploaded.
    fn is_awaited(&self, snapshot: &SnapshotId) -> bool {
        self.store.ledger.is_sealing(snapshot) && !self.store.snapshots.contains_key(snapshot)
    }

    pub(super) fn act(&mut self, id: Id) {
        let Some(action) = self.action(id) else { return };
        let before = self.clusters[id].copy.clone();
        let with_halted =
            |all: bool| before.clone().map(|it| Objects { halted: if all { it.workloads } else { 0 }, ..it });
        match &action {
            Action::Halt => self.clusters[id].change(with_halted(true)),
            Action::Resume => self.clusters[id].change(with_halted(false)),
            Action::Create(snapshot) => {
                let created = self.create(id, snapshot);
                self.finish(id, created);
            }
            Action::Undo(snapshot) => {
                self.clusters[id].change(before.clone().filter(|copy| copy.made_from.as_ref() != Some(snapshot)));
                self.finish(id, Ok(true));
            }
            Action::Remove(snapshot) => {
                let removed = self.remove(id, snapshot);
                self.finish(id, removed);
            }
            Action::Do(task) => self.perform(id, task),
            Action::AwaitGuard | Action::Rest => {}
        }
        self.witness_action(id, &action, before.as_ref());
    }

    fn finish(&mut self, id: Id, complete: Result<bool, &str>) {
        let agent = &mut self.agents[id];
        match complete {
            Ok(done) => agent.record = agent.record.as_deref().map(|old| Shared::new(Record { done, ..old.clone() })),
            Err(why) => agent.memory.attempts.work_refused = Some(why.to_owned()),
        }
    }

    /// Creates one workload. True once all are there.
    fn create(&mut self, id: Id, snapshot: &SnapshotId) -> Result<bool, &'static str> {
        self.fetch(id, snapshot);
        let version = self.check(id, snapshot)?;
        let nothing = Objects { version, workloads: 0, halted: 0, made_from: Some(snapshot.clone()) };
        let mut copy = self.clusters[id].copy.clone().unwrap_or(nothing);
        copy.workloads += u32::from(!copy.is_whole());
        let whole = copy.is_whole();
        self.clusters[id].change(Some(copy));
        Ok(whole)
    }

    fn remove(&mut self, id: Id, snapshot: &SnapshotId) -> Result<bool, &'static str> {
        if self.clusters[id].copy.is_some() {
            self.fetch(id, snapshot);
            self.compare(id, snapshot)?;
        }
        self.supersede_claims(id);
        self.clusters[id].change(None);
        Ok(true)
    }
}
