//! Reading an application from the API server, and no more of it than the stance needs.

use std::collections::BTreeSet;

use futures::future::{OptionFuture, join};
use transship_api::{
    ledger::{Stance, Workload},
    resources::Volumes,
    wire::Seen,
};
use transship_runtime::now;
use transship_snapshot::{Contents, DigestKey, Object, workload::Readiness};

use super::{sight::Sight, surroundings::Around};
use crate::{
    cluster::{ApiError, LocalCopy, Objects},
    holding::{HoldingSpec, PodNote},
    pods::{self, Awaited, Origin, Owners, Pod, Remaining, Tracker},
};

/// Keeps a Holding well below the size that the API server takes. The watch still knows of the other pods.
const PODS_NOTED: usize = 2_000;

pub struct Observation {
    pub seen: Seen,
    pub copy: LocalCopy,
    /// Empty unless this step has read them.
    pub pods: Vec<Pod>,
    /// Present if this step has read them.
    pub contents: Option<Contents>,
    /// What keeps it running, or from being ready, may end with no event.
    pub needs_polling: bool,
}

/// Reads, and notes in `spec` what must survive a crash.
pub struct Observer<'a> {
    pub objects: &'a Objects,
    pub tracker: &'a Tracker,
    /// The footprint in the present order, if there is one.
    pub ordered: Option<&'a [Workload]>,
    pub digest_key: Option<&'a DigestKey>,
    pub spec: &'a mut HoldingSpec,
    pub sight: &'a mut Sight,
}

impl Observer<'_> {
    async fn copy(&mut self) -> Result<LocalCopy, ApiError> {
        let copy = LocalCopy::read(self.objects, self.spec.membership(), self.sight.reach.clone()).await?;
        self.sight.has_read(&copy);
        // While the copy runs, a workload that has ceased to be a member is let go. Under a guard nothing is forgotten.
        if let Some(ordered) = self.ordered.filter(|_| copy.is_active() && !self.spec.guarded(now())) {
            self.spec.footprint = ordered.iter().cloned().collect();
            self.spec.made.retain(|name| copy.membership.in_motion || copy.family.controllers().any(|it| it == name));
        }
        Owners::note(self.spec, &copy);
        // The step that found the data may have stored nothing.
        if let Some(around) = &self.sight.around {
            self.spec.data.clone_from(&around.data);
        }
        Ok(copy)
    }

    /// Notes the workloads and the pods.
    pub async fn take_stock(&mut self) -> Result<LocalCopy, ApiError> {
        self.sight.before_guard();
        let (objects, tracker, owners, noted) =
            (self.objects, self.tracker, Owners::of(self.spec), self.spec.pods.clone());
        // Nothing is confirmed from this, so the pods are read last only if the copy shows new owners of them.
        let (copy, remaining) = join(self.copy(), pods::remaining(objects, tracker, &owners, &noted)).await;
        let copy = copy?;
        let remaining = if Owners::of(self.spec) == owners { remaining? } else { self.read_pods().await? };
        self.note_pods(&copy, &remaining, true);
        Ok(copy)
    }

    async fn read_pods(&self) -> Result<Remaining, ApiError> {
        pods::remaining(self.objects, self.tracker, &Owners::of(self.spec), &self.spec.pods).await
    }

    /// Whether the notes on pods and Jobs may be out of date, so that the pods are read even while the copy runs.
    fn has_open_notes(&self, copy: &LocalCopy) -> bool {
        let HoldingSpec { pods, jobs, .. } = &*self.spec;
        let vanished = self.tracker.vanished(self.objects.namespace.as_str(), &Owners::of(self.spec));
        pods.iter().any(|note| !note.is_waived())
            || vanished.iter().any(|uid| pods.iter().all(|note| note.uid != *uid))
            || jobs.iter().any(|job| copy.job_names().all(|name| name != job))
    }

    /// Whether the watch knows of a pod that has not been seen to end. It may lag, so this confirms nothing.
    fn has_watched_pods(&self) -> bool {
        let (namespace, owners) = (self.objects.namespace.as_str(), Owners::of(self.spec));
        self.tracker.is_pending(Awaited::End, namespace, &owners)
            || !self.tracker.vanished(namespace, &owners).is_empty()
    }

    /// With `all`, notes every pod that may run. Otherwise only those that have vanished.
    fn note_pods(&mut self, copy: &LocalCopy, remaining: &Remaining, all: bool) {
        let noteworthy = remaining.notes.iter().filter(|note| all || note.vanished.is_some());
        let notes: Vec<PodNote> = noteworthy.take(PODS_NOTED).cloned().collect();
        // One write when the last pod has ended is enough, rather than one for each.
        if notes.iter().all(PodNote::is_waived) || !all || notes.iter().any(|note| !self.spec.pods.contains(note)) {
            self.spec.pods = notes;
        }
        let has_pods = |job: &String| remaining.listed.iter().any(|pod| pod.origin() == Origin::Job(job.clone()));
        self.spec.jobs.retain(|job| copy.job_names().any(|name| name == job) || has_pods(job));
    }

    pub async fn observe(&mut self, guard: bool) -> Result<Observation, ApiError> {
        let (stance, guarded) = (self.spec.stance(now()), self.spec.guarded(now()));
        let sweep = self.sight.begin_sweep(self.spec.record.standing.event.as_ref(), guard);
        let copy = self.copy().await?;
        sweep.into_iter().for_each(|sweep| self.sight.has_swept(sweep));
        let active = copy.is_active();
        let watched = guarded || !active;
        // The pods are read last, so that none can have been created since by a controller that was seen at rest.
        let restless = if active || self.sight.at_rest { None } else { copy.restless(self.objects).await? };
        let needs_pods = (watched || self.has_open_notes(&copy)) && (restless.is_none() || self.has_watched_pods());
        let remaining = if needs_pods { Some(self.read_pods().await?) } else { None };
        let ending = restless.is_some() || remaining.as_ref().is_some_and(|it| it.reason.is_some());
        let prune = lists_remains(stance) || self.sight.overdue;
        let mut seen = describe(&copy, stance);
        if let Some(known) =
            self.sight.around.as_ref().filter(|_| self.sight.surroundings_known && stance == Stance::Run)
        {
            self.sight.surroundings_known = known.has_current_endpoints(self.objects).await;
        }
        let around = self.needs_surroundings(&copy, &seen, stance, ending);
        let around = OptionFuture::from(around.then(|| Around::read(self.objects, &copy, self.spec, prune)));
        let around = around.await.transpose()?;

        (self.sight.at_rest, self.sight.overdue) = (!active && restless.is_none(), false);
        if let Some(remaining) = &remaining {
            self.note_pods(&copy, remaining, watched);
        }
        let contents = around.map(|(around, contents)| {
            self.spec.data.clone_from(&around.data);
            if !contents.objects.is_empty() && self.spec.removing.is_empty() {
                self.spec.releases = contents.releases();
            }
            (self.sight.around, self.sight.surroundings_known) = (Some(around), true);
            contents
        });
        let Remaining { listed, notes, reason } = remaining.unwrap_or_default();
        let doubted = notes.iter().any(|note| note.vanished.is_some() && !note.vouched);
        let settling = !active && (restless.is_some() || doubted);
        let lingering = reason.or(restless.map(|id| format!("{id} has not yet acted on the stop")));

        let awaited = copy.family.has_custom_member() || !copy.membership.rules.kinds.is_empty();
        let starting = awaited && active && !seen.ready && (stance == Stance::Start || self.sight.was_stirred());
        let needs_polling = settling || starting;
        seen.demand = self.sight.demand(&copy);
        seen.guard = guard;
        seen.running = active || lingering.is_some();
        if stance.stops() || !active {
            seen.detail = lingering.unwrap_or_default();
        } else if !seen.ready
            && let Some(problem) = self.tracker.problem(self.objects.namespace.as_str(), &Owners::of(self.spec))
        {
            seen.detail = format!("{}; {problem}", seen.detail);
        }
        if guarded && !guard && seen.detail.is_empty() {
            "the guard is not in force; check its ValidatingAdmissionPolicy and binding".clone_into(&mut seen.detail);
        }
        let around = self.sight.around.as_ref();
        if let Some(Around { blockers, warnings, gitops, storage, endpoints, .. }) = around {
            (seen.storage, seen.endpoints) = (*storage, endpoints.clone().filter(|_| self.sight.surroundings_known));
            seen.stateful |= storage.claims > 0 && self.spec.rules.volumes == Some(Volumes::Copy);
            (seen.blockers, seen.warnings, seen.gitops) = (blockers.clone(), warnings.clone(), gitops.clone());
        }
        seen.changed = self.changed();
        if lists_remains(stance) {
            let named = self.spec.data.iter().map(ToString::to_string);
            seen.remains = around.into_iter().flat_map(Around::unread).chain(named).collect();
        }
        if watched {
            let nodes: BTreeSet<&str> =
                notes.iter().filter(|note| note.is_waived()).map(|note| self.tracker.shown(&note.node)).collect();
            seen.vouched = nodes.into_iter().map(str::to_owned).collect();
        }
        Ok(Observation { seen, copy, pods: listed, contents, needs_polling })
    }

    /// Whether what is around the workloads is out of date, and nothing more urgent is under way.
    fn needs_surroundings(&self, copy: &LocalCopy, seen: &Seen, stance: Stance, ending: bool) -> bool {
        // They are read when the pods have ended, and until then only a task needs more than what is known.
        let can_wait = self.sight.around.is_some() && self.spec.record.standing.want.task.is_none();
        // While pods start there is time to read for the cut-over, unless claims or an operator's objects are still to come.
        let has_data = seen.stateful || self.spec.rules.volumes == Some(Volumes::Copy);
        let is_starting = self.spec.record.done && !seen.ready && !has_data && !copy.family.has_custom_member();
        let hurried = match stance {
            Stance::Start => !self.sight.overdue && !is_starting,
            _ => stance.stops() && (copy.is_active() || (ending && can_wait && !self.sight.overdue)),
        };
        !self.sight.surroundings_known && !hurried
    }

    fn changed(&self) -> bool {
        let sealed = self.spec.standing_seal();
        let (Some(sealed), Some(around), Some(key)) = (sealed, &self.sight.around, self.digest_key) else {
            return false;
        };
        around.digests.as_ref().is_some_and(|(present, sizes)| {
            sealed.digest != present.keyed(key) || sealed.sizes.as_ref().is_some_and(|sealed| sealed != sizes)
        })
    }
}

fn lists_remains(stance: Stance) -> bool {
    stance != Stance::Keep && !stance.runs()
}

/// What the workloads themselves say.
fn describe(copy: &LocalCopy, stance: Stance) -> Seen {
    // A halt that is half done must be finished under a stop, and undone under a start.
    let halted = if stance.runs() { copy.marked() } else { copy.halted() };
    let readiness: Vec<Readiness> = copy.family.readiness(&copy.membership);
    let failed = readiness.iter().find(|readiness| matches!(readiness, Readiness::Failed(_)));
    let unready = failed.or_else(|| readiness.iter().find(|readiness| **readiness != Readiness::Ready));
    Seen {
        workloads: copy.family.footprint(&copy.membership),
        halted: u32::try_from(halted).unwrap_or(u32::MAX),
        ready: !copy.workloads().is_empty() && halted == 0 && unready.is_none(),
        failed: failed.is_some(),
        detail: match unready {
            Some(Readiness::Waiting(why) | Readiness::Failed(why)) => why.clone(),
            _ => String::new(),
        },
        stateful: copy.workloads().iter().any(Object::is_stateful),
        ..Seen::default()
    }
}
