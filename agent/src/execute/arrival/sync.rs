//! Making a running copy equal a snapshot, and giving a copy that is its own truth its share of replicas.

use std::collections::BTreeSet;

use transship_api::{
    ledger::{Stance, Task, TaskKind},
    listed,
};
use transship_runtime::now;
use transship_snapshot::{Object, ObjectId, check::Check, fit, seal::Subject};

use super::{Arrival, running_once, verdict};
use crate::{
    cluster::Objects,
    execute::{delete, observe::Observation, step::Step},
    failure::Failure,
};

impl Step<'_> {
    /// Everything is tried before anything is written, and nothing is written while nothing differs.
    pub async fn sync(&mut self, task: &Task, observation: &mut Observation) -> Result<(), Failure> {
        let base = match &task.base {
            Some(base) => Some(self.open(base).await?),
            None => None,
        };
        let (originals, received) = (self.open(&task.snapshot).await?, self.terms()?);
        let (order, mut check) = (&received.order, Check::new(&received.order.rules.acknowledged));
        let is_repeat = self.memory.synced.as_ref() == Some(&task.snapshot);
        let slot = self.slot;
        let _writing = slot.writing.lock().await;
        let cluster = self.objects.clone();
        let mut arrival = Arrival::read(&cluster, order, (self.mark(&task.snapshot), &originals), &mut check).await?;
        let local = match observation.contents.take() {
            Some(contents) => Some(contents),
            None if is_repeat && arrival.is_equal() => None,
            None => Some(observation.copy.contents(&cluster).await?),
        };
        let local = local.map(|contents| contents.objects).unwrap_or_default();
        let scaled_here = fit::autoscaled(&local);
        arrival.autoscaled.extend(local.iter().filter(|live| scaled_here(live)).map(Object::id));
        // A late edit deletes nothing: its source may be half removed already.
        let surplus = if is_repeat || base.is_some() {
            Vec::new()
        } else {
            arrival.surplus(&originals, &self.executor.holdings).await?
        };
        let own: BTreeSet<ObjectId> = originals.iter().map(Object::id).collect();
        if let Some(base) = &base {
            arrival.spare_edits(base, &mut check);
            for id in base.iter().map(Object::id).filter(|id| !own.contains(id)) {
                check
                    .warn(format!("{id} left the source during the move, and stays here; delete it if that was meant"));
            }
        }

        let mut missing = arrival.missing();
        // A Job or a bare pod that has ended and was cleared away must not run again.
        missing.retain(|fitted| !self.spec.started.contains(&fitted.object.id()));
        let mends = arrival.mends();
        arrival.spare_others(&mends, (&self.spec, &local), &mut check).await?;
        if !missing.is_empty() {
            arrival.judge_claims(missing.iter().map(|fitted| &fitted.object).collect(), &mut check).await?;
            arrival.judge_new(&missing, None, &mut check).await?;
        }
        let (mends, replaced) = arrival.try_mends(mends, &mut check).await?;
        verdict(self.memory.attempts.findings.insert(check.finish()))?;

        let ids = missing.iter().copied().chain(mends.iter().chain(&replaced).map(|mend| mend.0));
        let changed = listed(ids.map(|fitted| fitted.object.id()).chain(surplus.iter().map(Object::id)));
        if !changed.is_empty() {
            // This copy may have become the primary unawares. The hub serves a snapshot only under the present order.
            let subject = Subject { application: &order.application, snapshot: &task.snapshot };
            let executor = self.executor;
            self.unless_overtaken(executor.snapshots.digest(subject)).await?;
            self.memory.sight.refresh();
            arrival.write(missing, mends, replaced).await?;
            delete::prune(&cluster, &self.spec, surplus, &own).await?;
            tracing::info!(application = %self.spec.application, changed, "made the copy equal the primary");
        }
        self.spec.started = running_once(&originals);
        self.store().await?;
        self.memory.synced = Some(task.snapshot.clone());
        Ok(())
    }

    /// Gives a copy that no snapshot rules, as the primary is, its share of replicas. Returns whether it wrote.
    pub async fn divide(&mut self, observation: &Observation) -> bool {
        let task = self.spec.record.standing.want.task.as_ref();
        let is_free = self.spec.stance(now()) == Stance::Run
            && self.spec.owner.is_none()
            && observation.seen.halted == 0
            && task.is_none_or(|task| task.kind != TaskKind::Sync);
        let (true, Some(contents), Ok(received)) = (is_free, &observation.contents, self.terms()) else {
            return false;
        };
        // Its autoscaler's bounds must stay whole too. The other clusters name the set as a blocker.
        if received.order.fit.share.is_some() && contents.objects.iter().any(Object::sheds_claims) {
            return false;
        }
        let (cluster, is_autoscaled) = (&self.objects, fit::autoscaled(&contents.objects));
        let patches = contents.objects.iter();
        let patches =
            patches.filter_map(|live| Some((live, fit::redivided(live, &received.order.fit, is_autoscaled(live))?)));
        let writes = patches.map(|(live, patch)| async move {
            cluster.restore_managers(&cluster.patch(live, patch).await?, live.managers()).await
        });
        let writes = Objects::each(writes).await;
        // The next resync tries again. A failure here must not keep the copy from being reported or sealed.
        for error in writes.iter().filter_map(|write| write.as_ref().err()) {
            tracing::warn!(application = %self.spec.application, "cannot divide the replicas: {error}");
        }
        if !writes.is_empty() {
            self.memory.sight.surroundings_known =
                writes.iter().any(|write| write.as_ref().is_err_and(|it| !it.cause.is_conflict()));
        }
        writes.iter().any(Result::is_ok)
    }
}
