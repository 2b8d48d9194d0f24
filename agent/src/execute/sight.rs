//! What earlier reads of an application found, and what of it is out of date.

use std::{collections::BTreeSet, time::Duration};

use tokio::time::Instant;
use transship_api::{
    ledger::{Event, Stance},
    wire::PodGroup,
};
use transship_runtime::now;
use transship_snapshot::Kind;

use super::{surroundings::Around, sweep::Sweep};
use crate::{
    cluster::{LocalCopy, Reach},
    holding::HoldingSpec,
};

/// How long after an order or an action a custom resource that is not ready is read again and again.
const STIRRED_FOR: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Sight {
    /// The kinds with members, and those that a watch has shown some of.
    pub reach: Reach,
    /// The last one that succeeded.
    sweep: Option<Sweep>,
    pub owes_sweep: bool,
    /// The UID and generation of each member, and whether it has finished.
    generations: Vec<(String, u64, bool)>,
    /// The controllers were seen to have acted on the halt of these generations.
    pub at_rest: bool,
    pub around: Option<Around>,
    pub surroundings_known: bool,
    /// A resync has come, so the surroundings are read even while a start is under way.
    pub overdue: bool,
    stirred: Option<Instant>,
    demand: Vec<PodGroup>,
}

impl Sight {
    /// Has the next step read everything afresh.
    pub fn refresh(&mut self) {
        self.stir(true);
    }

    fn stir(&mut self, needs_sweep: bool) {
        (self.stirred, self.at_rest) = (Some(Instant::now()), false);
        self.owes_sweep |= needs_sweep;
        self.surroundings_known &= !needs_sweep;
    }

    /// As [`Self::refresh`], unless the last sweep will do for this record. What an operator makes needs a new one.
    pub fn renew(&mut self, spec: &HoldingSpec) {
        let serves = |sweep: &Sweep| sweep.serves(&spec.record.standing, spec.guarded(now()), Instant::now());
        let is_served = self.reach.custom.is_none() && self.sweep.as_ref().is_some_and(serves);
        // Other terms may bring another share of the replicas, which is applied from the contents.
        let has_same_terms = self.around.as_ref().is_some_and(|it| it.terms == spec.record.standing.want.terms);
        self.surroundings_known &= has_same_terms && matches!(spec.stance(now()), Stance::Keep | Stance::Run);
        self.stir(!is_served);
    }

    /// The guard is about to be switched on. What is known serves for that, and a sweep follows under the guard.
    pub fn before_guard(&mut self) {
        self.owes_sweep = true;
        if self.sweep.is_none() || self.reach.custom.is_some() {
            self.reach = Reach::all();
        }
    }

    /// Widens the next read to a sweep, if one is owed or the guard has come on since the last.
    /// [`Self::has_swept`] follows if that read succeeds.
    pub fn begin_sweep(&mut self, event: Option<&Event>, under_guard: bool) -> Option<Sweep> {
        self.owes_sweep |= under_guard && self.sweep.as_ref().is_none_or(|last| !last.under_guard);
        self.owes_sweep.then(|| {
            self.reach = Reach::all();
            Sweep { began: Instant::now(), event: event.cloned(), under_guard }
        })
    }

    pub fn has_swept(&mut self, sweep: Sweep) {
        (self.sweep, self.owes_sweep) = (Some(sweep), false);
    }

    pub fn resync(&mut self) {
        self.reach.widen();
        (self.at_rest, self.surroundings_known, self.overdue) = (false, false, true);
    }

    /// A new pod may come from a custom resource of any kind.
    pub fn hear_of(&mut self, kinds: BTreeSet<Kind>) {
        if kinds.contains(&Kind::Pod) {
            self.refresh();
        }
        self.reach.kinds.extend(kinds);
    }

    pub fn has_read(&mut self, copy: &LocalCopy) {
        self.reach = copy.reach();
        let generations = copy
            .workloads()
            .iter()
            .map(|it| (it.uid().to_owned(), it.number("/metadata/generation"), it.is_finished()));
        let generations: Vec<_> = generations.collect();
        if generations != self.generations {
            (self.generations, self.at_rest, self.surroundings_known) = (generations, false, false);
        }
    }

    pub fn was_stirred(&self) -> bool {
        self.stirred.is_some_and(|at| at.elapsed() < STIRRED_FOR)
    }

    /// A halted operator has no pods to show what it needs, so the last that were seen count.
    pub fn demand(&mut self, copy: &LocalCopy) -> Vec<PodGroup> {
        if self.demand.is_empty() || !copy.workloads().iter().any(|it| it.kind().is_custom() && it.is_halted()) {
            self.demand = copy.family.demand();
        }
        self.demand.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_that_comes_on_late_is_followed_by_one_more_sweep() {
        let mut sight = Sight::default();
        sight.before_guard();
        let mut sweeps = |guard| sight.begin_sweep(None, guard).map(|sweep| sight.has_swept(sweep)).is_some();
        assert_eq!([false, false, true, true].map(&mut sweeps), [true, false, true, false]);
    }

    #[test]
    fn a_sweep_that_failed_is_still_owed() {
        let mut sight = Sight::default();
        sight.refresh();
        assert!(sight.begin_sweep(None, false).is_some() && sight.begin_sweep(None, false).is_some());
    }
}
