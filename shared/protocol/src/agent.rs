//! What an agent does about one application.
//!
//! The shell repeats: [`accept`] the newest order and store the [`Record`]; switch the guard to [`Record::guarded`] in
//! that same write; probe the guard; read the cluster; do the [`next`] action. Every action can be repeated, and the
//! process may die between any two.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use transship_api::{
    AppKey, Moment, SnapshotId, Span, is_default,
    ledger::{Epoch, Stance, Task, TaskKind},
    wire::{Findings, Gauge, Order, Override, Progress, Report, Seen, Standing},
};

/// The least and the most time between two runs of a task that is repeated.
const REPEAT_AFTER: (Span, Span) = (Span::from_secs(10), Span::from_secs(300));

/// What the agent stores in its own cluster before it acts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Record {
    /// The highest epoch that was accepted.
    pub epoch: Epoch,
    /// The last order that was not a survey.
    pub standing: Standing,
    /// When to stop the copy, by this cluster's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_at: Option<Moment>,
    /// The application has moved away from here, so the guard stays.
    #[serde(skip_serializing_if = "is_default")]
    pub left: bool,
    /// The one-off part of the standing `Start`, `Undo` or `Remove` is complete.
    #[serde(skip_serializing_if = "is_default")]
    pub done: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "it is matched at once and never stored")]
pub enum Verdict {
    /// Store this, if it differs from what is stored, and then act on it.
    Accept(Record),
    /// The order is late, or from a hub that does not know this cluster's past. Report, so that the hub can learn.
    Refuse,
}

/// The epoch check: an order counts only if its hub knows the epoch that was last accepted, and has gone on from there.
/// A survey changes nothing, so any hub that has counted higher may send one.
pub fn accept(stored: Option<&Record>, order: &Order, now: Moment) -> Verdict {
    let follows = stored.is_none_or(|Record { epoch, .. }| match order.standing.want.stance {
        Stance::Survey => order.epoch.number > epoch.number || order.epoch == *epoch,
        _ => order.epoch.number >= epoch.number && order.lineage.contains(epoch),
    });
    if follows { Verdict::Accept(obey(stored, order, now)) } else { Verdict::Refuse }
}

/// The record that an order leads to, with no epoch check. Only [`accept`] and the model checker call it.
pub fn obey(stored: Option<&Record>, order: &Order, now: Moment) -> Record {
    let old = stored.cloned().unwrap_or_default();
    let want = &order.standing.want;
    // A deadline is never pushed back, so that a late or repeated order cannot prolong a forbidden copy's life.
    let stop_at = order.stop_in.map(|left| old.stop_at.filter(|_| old.epoch == order.epoch).unwrap_or(now + left));
    let earliest = [stop_at, old.stop_at].into_iter().flatten().min();
    if want.stance == Stance::Survey {
        return Record { epoch: order.epoch.clone(), stop_at: earliest, ..old };
    }
    let same_work = (want.stance, &want.snapshot) == (old.standing.want.stance, &old.standing.want.snapshot);
    Record {
        epoch: order.epoch.clone(),
        standing: order.standing.clone(),
        stop_at: stop_at.and(earliest),
        left: want.stance == Stance::Remove || (old.left && !order.standing.home),
        done: old.done && same_work,
    }
}

impl Record {
    /// The stance in force, given the stop deadline and the cluster's owner.
    pub fn stance(&self, owner: Option<Override>, now: Moment) -> Stance {
        let ordered = self.standing.want.stance;
        let overdue = self.stop_at.is_some_and(|deadline| deadline <= now);
        match owner {
            Some(Override::Lift) => Stance::Run,
            Some(Override::Stop) if !ordered.stops() => Stance::Stop,
            None if overdue && !ordered.stops() => Stance::Stop,
            _ => ordered,
        }
    }

    /// Whether the guard is to be on.
    pub fn guarded(&self, owner: Option<Override>, now: Moment) -> bool {
        match self.stance(owner, now) {
            Stance::Idle => self.left || self.standing.want.forbidden,
            stance => stance.stops(),
        }
    }

    /// Whether the task is done again and again, because its answer changes with the cluster: a copy drifts, and a
    /// rehearsed destination gains or loses a blocker. The hub then writes only when an answer changes.
    pub fn repeats_task(&self, attempts: &Attempts) -> bool {
        let want = &self.standing.want;
        want.task.as_ref().is_some_and(|task| match task.kind {
            TaskKind::Seal => attempts.task != Progress::Done,
            TaskKind::Verify | TaskKind::Fetch | TaskKind::Finish | TaskKind::Purge => false,
            TaskKind::Check => want.stance != Stance::Keep,
            TaskKind::Compare => true,
            // A mover may be evicted, and the application may gain a claim.
            TaskKind::Send => attempts.task == Progress::Done,
            TaskKind::Sync => task.base.is_none(),
        })
    }
}

/// What came of the one-off actions under the present epoch. It lives in memory: after a restart they are repeated.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Attempts {
    /// Why `Create`, `Undo` or `Remove` cannot be done. Success is stored, as [`Record::done`].
    pub work_refused: Option<String>,
    pub task: Progress,
    pub findings: Option<Findings>,
    pub gauge: Option<Gauge>,
    /// Since when the task has ended as it does now, and when it last ended.
    ended: Option<(Moment, Moment)>,
}

impl Attempts {
    pub fn end_task(&mut self, outcome: Progress, now: Moment) {
        let since = self.ended.filter(|_| self.task == outcome).map_or(now, |(since, _)| since);
        (self.task, self.ended) = (outcome, Some((since, now)));
    }

    /// A seal or a check is dear, so it waits as long as its answer has stood.
    fn is_stale(&self, task: &Task, now: Moment) -> bool {
        self.ended.is_some_and(|(since, last)| {
            let stood = if matches!(task.kind, TaskKind::Seal | TaskKind::Check) { last - since } else { Span::ZERO };
            last + stood.clamp(REPEAT_AFTER.0, REPEAT_AFTER.1) <= now
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Stop every member workload, reversibly.
    Halt,
    /// Undo `Halt`.
    Resume,
    /// Create the snapshot's objects that are missing, marked as made from it. Refuse if one exists and differs.
    Create(SnapshotId),
    /// Delete the objects that are marked as made from this snapshot, except what something else uses.
    Undo(SnapshotId),
    /// Delete the copy, except what something else uses. Refuse if its content is not the snapshot's.
    Remove(SnapshotId),
    Do(Task),
    /// The guard is not yet seen to be as wanted. Probe again soon.
    AwaitGuard,
    /// Nothing, until the cluster or the order changes or the stop deadline comes.
    Rest,
}

pub fn next(record: &Record, owner: Option<Override>, attempts: &Attempts, seen: &Seen, now: Moment) -> Action {
    let (want, stance) = (&record.standing.want, record.stance(owner, now));
    let guarded = record.guarded(owner, now);
    // A stop waits for nothing, not even for the guard.
    if stance.stops() && seen.is_active() {
        return Action::Halt;
    }
    // Controllers that were refused a pod back off for a long time, so nothing starts under a guard.
    if seen.guard && !guarded {
        return Action::AwaitGuard;
    }
    let unfinished = want.snapshot.clone().filter(|_| !record.done && attempts.work_refused.is_none());
    match (stance, unfinished) {
        (Stance::Start, Some(snapshot)) => return Action::Create(snapshot),
        // Pods keep their Services, Secrets and accounts until they have ended.
        (Stance::Undo, Some(snapshot)) if !seen.running => return Action::Undo(snapshot),
        (Stance::Remove, Some(snapshot)) if !seen.running => return Action::Remove(snapshot),
        _ => {}
    }
    if stance.runs() && seen.halted > 0 && attempts.work_refused.is_none() {
        return Action::Resume;
    }
    // What writes to the cluster is done only as ordered: never past a stop deadline, or against the owner.
    let may_write = stance.runs() && owner.is_none();
    let is_permitted = |task: &&Task| match task.kind {
        TaskKind::Sync | TaskKind::Verify => may_write,
        // Nothing may be at work on claims that are written or deleted.
        TaskKind::Fetch | TaskKind::Finish | TaskKind::Purge => owner.is_none() && seen.is_quiet(),
        TaskKind::Seal | TaskKind::Compare | TaskKind::Check | TaskKind::Send => true,
    };
    match want.task.as_ref().filter(is_permitted) {
        Some(task) if attempts.task == Progress::Pending => Action::Do(task.clone()),
        Some(task) if record.repeats_task(attempts) && attempts.is_stale(task, now) => Action::Do(task.clone()),
        _ if guarded && !seen.guard => Action::AwaitGuard,
        _ => Action::Rest,
    }
}

/// What to tell the hub. `seen` must have been read after `record` was stored and after the last action.
pub fn report(
    application: AppKey,
    record: &Record,
    owner: Option<Override>,
    attempts: &Attempts,
    seen: Option<Seen>,
) -> Report {
    let refused = attempts.work_refused.clone().map(Progress::Refused);
    Report {
        application,
        epoch: record.epoch.clone(),
        standing: record.standing.clone(),
        seen,
        work: if record.done { Progress::Done } else { refused.unwrap_or_default() },
        task: attempts.task.clone(),
        findings: attempts.findings.clone().map(Findings::bounded),
        gauge: attempts.gauge.clone(),
        overridden: owner,
        trouble: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds, within a quarter of an hour, at which an agent does a task that always ends the same.
    fn runs(stance: Stance, kind: TaskKind, outcome: &Progress, owner: Option<Override>) -> Vec<u64> {
        let (mut record, mut attempts) = (Record::default(), Attempts::default());
        record.standing.want.stance = stance;
        record.standing.want.task = Some(Task::new(kind, "one".parse().unwrap()));
        let acts = |second: &u64| {
            let now = Moment::default() + Span::from_secs(*second);
            let acts = matches!(next(&record, owner, &attempts, &Seen::default(), now), Action::Do(_));
            if acts {
                attempts.end_task(outcome.clone(), now);
            }
            acts
        };
        (0..900).filter(acts).collect()
    }

    #[test]
    fn standing_tasks_are_repeated_and_the_dear_ones_ever_more_rarely() {
        let (done, refused) = (Progress::Done, Progress::Refused("no".into()));
        let backing_off = [0, 10, 20, 40, 80, 160, 320, 620];
        assert_eq!(runs(Stance::Idle, TaskKind::Check, &done, None), backing_off);
        assert_eq!(runs(Stance::Run, TaskKind::Seal, &refused, None), backing_off);
        assert_eq!(runs(Stance::Run, TaskKind::Sync, &done, None).len(), 90);
        for (stance, kind) in
            [(Stance::Keep, TaskKind::Check), (Stance::Run, TaskKind::Seal), (Stance::Start, TaskKind::Verify)]
        {
            assert_eq!(runs(stance, kind, &done, None), [0], "{kind:?}");
        }
        for owner in [Override::Stop, Override::Lift] {
            assert!(runs(Stance::Run, TaskKind::Sync, &done, Some(owner)).is_empty(), "{owner:?}");
        }
    }

    #[test]
    fn nothing_is_created_or_resumed_until_the_guard_is_seen_lifted() {
        let snapshot: SnapshotId = "snapshot".parse().unwrap();
        for (stance, start) in [(Stance::Start, Action::Create(snapshot.clone())), (Stance::Run, Action::Resume)] {
            let mut record = Record::default();
            (record.standing.want.stance, record.standing.want.snapshot) = (stance, Some(snapshot.clone()));
            let action = |guard| {
                let seen = Seen { guard, halted: 1, ..Seen::default() };
                next(&record, None, &Attempts::default(), &seen, Moment::default())
            };
            assert_eq!([true, false].map(action), [Action::AwaitGuard, start]);
        }
    }
}
