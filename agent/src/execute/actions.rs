//! Doing what the protocol asks for next, and recording what came of it.

use std::{sync::Arc, time::Duration};

use transship_api::{
    SnapshotId,
    ledger::{Task, TaskKind},
    wire::Progress,
};
use transship_protocol::agent::{Action, next};
use transship_runtime::now;
use transship_snapshot::{Object, seal::Subject};

use super::{
    delete,
    observe::Observation,
    signposts,
    step::{Pace, Step},
};
use crate::{cluster::LocalCopy, failure::Failure, pods};

/// A bound on the timer that interrupts a transfer. It is above the deadline of any transfer.
const LONGEST_TRANSFER: Duration = Duration::from_secs(600);

impl Step<'_> {
    pub async fn act(&mut self, action: Action, observation: Observation) -> Result<Pace, Failure> {
        let work = match &action {
            Action::Rest | Action::AwaitGuard => return self.rest(&action, &observation).await,
            Action::Halt => {
                let stored = self.store().await;
                return self.halt(&observation.copy).await.and(stored).map(|()| Pace::Soon);
            }
            Action::Resume => {
                observation.copy.resume(&self.objects).await?;
                tracing::info!(application = %self.spec.application, "resumed");
                return Ok(Pace::Now);
            }
            Action::Do(task) => return self.perform(task, observation).await,
            Action::Create(snapshot) => self.create(snapshot, observation.seen.is_active()).await,
            Action::Undo(snapshot) => self.undo(snapshot).await,
            Action::Remove(snapshot) => self.remove(snapshot, observation).await,
        };
        match action {
            Action::Remove(_) if work.is_ok() => self.memory.sight.renew(&self.spec),
            _ => self.memory.sight.refresh(),
        }
        let application = &self.spec.application;
        match work {
            Ok(()) => {
                tracing::info!(%application, ?action, "done");
                (self.spec.record.done, self.spec.removing, self.memory.opened) = (true, Vec::new(), None);
                self.store().await?;
            }
            Err(Failure::Refused(reason)) => {
                tracing::warn!(%application, ?action, "refused: {reason}");
                self.memory.attempts.work_refused = Some(reason);
            }
            Err(passing) => return Err(passing),
        }
        self.memory.trouble = None;
        Ok(Pace::Now)
    }

    async fn rest(&mut self, action: &Action, observation: &Observation) -> Result<Pace, Failure> {
        self.store().await?;
        self.end_stranded(observation).await?;
        let waits = *action != Action::Rest || observation.needs_polling;
        Ok(if waits { Pace::Soon } else { Pace::Resync })
    }

    async fn end_stranded(&self, observation: &Observation) -> Result<(), Failure> {
        if !self.spec.stance(now()).runs() {
            pods::end_stranded(&self.objects, observation.copy.workloads(), &observation.pods).await?;
        }
        Ok(())
    }

    pub async fn halt(&mut self, copy: &LocalCopy) -> Result<(), Failure> {
        copy.halt(&self.objects).await?;
        tracing::info!(application = %self.spec.application, "halted");
        Ok(())
    }

    async fn undo(&mut self, snapshot: &SnapshotId) -> Result<(), Failure> {
        self.store().await?;
        let _writing = self.slot.writing.lock().await;
        delete::undo(&self.objects, &self.spec, &self.mark(snapshot)).await
    }

    async fn remove(&mut self, snapshot: &SnapshotId, mut observation: Observation) -> Result<(), Failure> {
        let mut read = Vec::new();
        self.supersede_claims(snapshot).await?;
        if self.spec.removing.is_empty() {
            if !observation.seen.has_copy() {
                return Ok(());
            }
            let contents = self.equal_contents(snapshot, &mut observation).await?;
            self.spec.removing = contents.objects.iter().map(delete::doom).collect();
            self.spec.releases = contents.releases();
            self.store().await?;
            read = contents.objects;
        }
        let _writing = self.slot.writing.lock().await;
        delete::remove(&self.objects, &self.spec, &observation.copy, read).await?;
        Ok(signposts::put_up(&self.objects, &self.spec).await?)
    }

    async fn perform(&mut self, task: &Task, mut observation: Observation) -> Result<Pace, Failure> {
        let ended = match task.kind {
            TaskKind::Seal => self.seal(&task.snapshot, &mut observation).await.map(|()| true),
            TaskKind::Compare => self.equal_contents(&task.snapshot, &mut observation).await.map(|_| true),
            TaskKind::Check => self.check(&task.snapshot, observation.seen.is_active()).await.map(|()| true),
            TaskKind::Sync => self.sync(task, &mut observation).await.map(|()| true),
            TaskKind::Purge => self.purge().await.map(|()| true),
            TaskKind::Verify => self.verify(&task.snapshot).await,
            TaskKind::Send => self.send(&task.snapshot, &mut observation).await,
            TaskKind::Fetch | TaskKind::Finish => self.fetch(&task.snapshot, task.kind == TaskKind::Finish).await,
        };
        if ended == Ok(false) {
            self.memory.trouble = None;
            self.publish();
            return Ok(Pace::Soon);
        }
        let outcome = ended.map(drop);
        // Nothing waits for a cluster that only rehearses, so it keeps no Secret, and the hub decides on each repeat.
        let rehearses = task.kind == TaskKind::Check && self.spec.record.repeats_task(&self.memory.attempts);
        self.memory.opened.take_if(|_| rehearses);
        let progress = match outcome {
            Ok(()) => Progress::Done,
            Err(Failure::Refused(reason)) => Progress::Refused(reason),
            Err(_) if rehearses && self.memory.attempts.task != Progress::Pending => self.memory.attempts.task.clone(),
            // A task that needs the hub must not keep a stop from ending.
            Err(passing) => return self.end_stranded(&observation).await.and(Err(passing)),
        };
        if self.memory.attempts.task != progress {
            tracing::info!(application = %self.spec.application, task = ?task.kind, outcome = ?progress, "ended a task");
        }
        self.memory.attempts.end_task(progress, now());
        self.memory.trouble = None;
        if matches!(task.kind, TaskKind::Sync | TaskKind::Purge) {
            // What was read before it may be out of date.
            return Ok(Pace::Now);
        }
        self.publish();
        if !matches!(task.kind, TaskKind::Seal | TaskKind::Compare | TaskKind::Check) {
            return Ok(Pace::Soon);
        }
        // These write nothing, and a watch tells of what has changed meanwhile.
        let action = next(&self.spec.record, self.spec.owner, &self.memory.attempts, &observation.seen, now());
        self.rest(&action, &observation).await
    }

    pub(super) async fn open(&mut self, snapshot: &SnapshotId) -> Result<Arc<Vec<Object>>, Failure> {
        if let Some((_, objects)) = self.memory.opened.as_ref().filter(|(opened, _)| opened == snapshot) {
            return Ok(objects.clone());
        }
        let (executor, application) = (self.executor, self.spec.application.clone());
        let objects =
            self.unless_overtaken(executor.snapshots.objects(Subject { application: &application, snapshot })).await?;
        // What is not a member would start, and then be out of the reach of every stop.
        if let Some(stray) = objects
            .iter()
            .find(|object| object.kind().is_workload() && !object.is_member_of(&application.name, &self.spec.members))
        {
            return Err(Failure::Refused(format!(
                "{} is in the snapshot but not among the workloads; retry the move",
                stray.id()
            )));
        }
        Ok(self.memory.opened.insert((snapshot.clone(), Arc::new(objects))).1.clone())
    }

    /// Opened Secrets stay in memory only as long as an order names their snapshot.
    pub fn drop_unordered_snapshot(&mut self) {
        let want =
            self.memory.under.as_ref().map(|(_, want)| want).filter(|want| !want.stance.stops() || want.task.is_some());
        let ordered = want.and_then(|want| want.task.as_ref().map(|task| &task.snapshot).or(want.snapshot.as_ref()));
        self.memory.opened.take_if(|(opened, _)| Some(&*opened) != ordered);
    }

    /// The value that marks objects as made from this snapshot.
    pub(super) fn mark(&self, snapshot: &SnapshotId) -> String {
        format!("{}/{snapshot}", self.spec.application.name)
    }

    /// Gives up a call to the hub when a new order or the stop deadline comes, since a stop waits for nothing.
    pub(super) async fn unless_overtaken<T>(
        &mut self,
        call: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let deadline = self.until_deadline().min(LONGEST_TRANSFER);
        tokio::select! {
            result = call => result,
            Ok(()) = self.orders.changed() => Err(Failure::Passing("a new order came during a transfer".to_owned())),
            () = tokio::time::sleep(deadline) => Err(Failure::Passing("the stop deadline came during a transfer".to_owned())),
        }
    }
}
