//! One step for one application: record the order, probe the guard, read the cluster, report, and act.

use std::{sync::Arc, time::Duration};

use kube::ResourceExt;
use tokio::{sync::watch, time::Instant};
use transship_api::{
    AppKey,
    ledger::Stance,
    wire::{Report, Seen},
};
use transship_protocol::agent::{Action, Attempts, Verdict, accept, next, report};
use transship_runtime::now;
use transship_snapshot::DigestKey;

use super::{
    Executor,
    observe::Observer,
    rounds::Rounds,
    slot::{Interest, Memory, News, Received, Slot},
};
use crate::{
    cluster::{ApiError, LocalCopy, Objects},
    failure::Failure,
    guard::{self, Rule},
    holding::HoldingSpec,
    pods::{Awaited, Owners},
};

/// How often a record that has outlived its order and its namespace is looked at. An order or a workload ends the pause at once.
const DORMANT: Duration = Duration::from_secs(3_600);
/// While pods start or end, each changes its workload's status several times. Reading the copy at every change would
/// take the API server from the controllers, so it is read this often, and at once when the last pod is done.
const LULL: Duration = Duration::from_millis(500);
/// For a snapshot that is still being sealed.
const ASK_AGAIN: Duration = Duration::from_millis(500);
const WRITES_REMEMBERED: usize = 8;

/// When the next step is due, unless something happens sooner.
pub(super) enum Pace {
    Now,
    /// Something is awaited that no watch shows.
    Soon,
    Resync,
}

#[derive(PartialEq)]
enum Recorded {
    Only,
    AndHalted,
}

pub(super) struct Step<'a> {
    pub executor: &'a Executor,
    pub slot: &'a Slot,
    pub memory: &'a mut Memory,
    pub objects: Objects,
    pub orders: watch::Receiver<Option<Arc<Received>>>,
    pub received: Option<Arc<Received>>,
    /// Absent until the agent has read its keys. It is the same throughout a step.
    pub digest_key: Option<DigestKey>,
    /// What is to be stored.
    pub spec: HoldingSpec,
    /// What was read after the record was stored, until an action outdates it.
    pub seen: Option<Seen>,
}

/// Returns how long until the next step.
pub(super) async fn take(executor: &Executor, application: AppKey) -> Option<Duration> {
    let slot = executor.slot(&application);
    let mut memory = slot.memory.lock().await;
    if let Some(left) = lull(executor, &application, &slot, &memory) {
        return Some(left);
    }
    let News { ordered, look, kinds, holding_version } = std::mem::take(&mut *slot.news.lock());
    memory.loaded &= holding_version.is_none_or(|version| memory.written.contains(&version));
    if memory.loaded && !ordered && !look && kinds.is_empty() && Instant::now() < memory.due {
        return Some(memory.due - Instant::now());
    }
    memory.lull = None;
    memory.sight.hear_of(kinds);
    let mut orders = slot.order.subscribe();
    let received = orders.borrow_and_update().clone();
    let objects = executor.objects(&application.namespace);
    let spec = HoldingSpec::new(&application);
    let digest_key = executor.snapshots.hub.identity.keyring().digest_key;
    let mut step =
        Step { executor, slot: &slot, memory: &mut memory, objects, orders, received, digest_key, spec, seen: None };
    let outcome = match step.load().await {
        Ok(()) if step.memory.holding.is_none() && step.received.is_none() => {
            executor.forget(&application);
            return None;
        }
        Ok(()) => step.run().await,
        Err(failure) => Err(failure),
    };
    if matches!(outcome, Ok(Pace::Resync)) && step.is_dormant().await {
        step.memory.due = Instant::now() + DORMANT;
        return Some(DORMANT);
    }
    Some(step.conclude(outcome))
}

/// How long the step can be put off. A new order, and somebody else's write to the Holding, wait for nothing.
fn lull(executor: &Executor, application: &AppKey, slot: &Slot, memory: &Memory) -> Option<Duration> {
    let (awaited, until) = memory.lull?;
    let left = until.checked_duration_since(Instant::now())?;
    let is_urgent = {
        let news = slot.news.lock();
        news.ordered || news.holding_version.as_ref().is_some_and(|version| !memory.written.contains(version))
    };
    let namespace = application.namespace.as_str();
    (!is_urgent && executor.tracker.is_pending(awaited, namespace, &slot.interest.lock().owners)).then_some(left)
}

impl Step<'_> {
    async fn load(&mut self) -> Result<(), Failure> {
        if self.memory.resync_at <= Instant::now() {
            let want = self.memory.holding.as_ref().map(|holding| &holding.spec.record.standing.want);
            self.memory.resync_at = self.executor.rounds.next(want, Instant::now());
            self.memory.sight.resync();
            (self.memory.loaded, self.memory.confirmed) = (false, None);
            self.drop_unordered_snapshot();
        }
        if !self.memory.loaded {
            let read = self.executor.holdings.get(&self.spec.application).await;
            self.memory.holding = read.map_err(|cause| ApiError::new("read the Holding", cause))?;
            self.memory.loaded = true;
        }
        if let Some(holding) = &self.memory.holding {
            self.spec = HoldingSpec { application: self.spec.application.clone(), ..holding.spec.clone() };
        }
        Ok(())
    }

    async fn run(&mut self) -> Result<Pace, Failure> {
        let namespace = &self.spec.application.namespace;
        if !self.executor.opened.contains(namespace) {
            self.memory.trouble =
                Some(format!("namespace {namespace} is not opened to the agent; add it to --namespaces"));
            self.publish();
            return Ok(Pace::Resync);
        }
        if self.record().await? == Recorded::AndHalted && self.orders.has_changed().unwrap_or(false) {
            // The order to remove often comes during the halt, and what would be read now would not count for it.
            return Ok(Pace::Now);
        }
        self.clear_verification().await;
        self.clear_movers().await;
        let guard = self.probe().await?;
        let (rule, at) = (self.stored_rule().cloned(), now());
        let observed = self.observer().observe(guard.clone().unwrap_or(false)).await;
        if observed.is_err() && self.spec.stance(now()).stops() {
            self.halt_built_in().await;
        }
        let mut observation = observed?;
        self.watch_for(!observation.seen.is_active());
        if Rule::of(&self.spec, at) != rule {
            // The deadline has come or a new member was found, so the probe was of another rule.
            self.record_stock().await?;
            return Ok(Pace::Now);
        }
        if let Err(why) = guard {
            observation.seen.detail = why;
        }
        observation.seen.running |= self.spec.verifying.is_some();
        self.reclaim(&observation).await;
        if self.divide(&observation).await {
            return Ok(Pace::Now);
        }
        let action = next(&self.spec.record, self.spec.owner, &self.memory.attempts, &observation.seen, at);
        if matches!(action, Action::Rest | Action::AwaitGuard) {
            self.memory.trouble = None;
        }
        self.seen = Some(observation.seen.clone());
        self.publish();
        let awaited = self.awaited(&observation.seen).filter(|_| action == Action::Rest);
        let pace = self.act(action, observation).await?;
        self.memory.lull = awaited.map(|awaited| (awaited, Instant::now() + LULL.min(self.until_deadline())));
        Ok(pace)
    }

    /// What the pods have to do before the order can go on.
    fn awaited(&self, seen: &Seen) -> Option<Awaited> {
        match self.spec.stance(now()) {
            Stance::Start if !seen.ready => Some(Awaited::Readiness),
            stance if stance.stops() && seen.running => Some(Awaited::End),
            _ => None,
        }
    }

    async fn is_dormant(&self) -> bool {
        self.received.is_none()
            && self.seen.as_ref().is_some_and(|seen| !seen.has_copy() && !seen.running)
            && self.objects.namespace_exists().await.is_ok_and(|exists| !exists)
    }

    /// Accepts the order and stores it, with the guard switched to match.
    async fn record(&mut self) -> Result<Recorded, Failure> {
        if let Some(received) = self.received.clone() {
            self.accept(&received);
        }
        let under = Some((self.spec.record.epoch.clone(), self.spec.record.standing.want.clone()));
        if self.memory.under != under {
            (self.memory.under, self.memory.attempts, self.memory.trouble) = (under, Attempts::default(), None);
            self.memory.confirmed.take_if(|rule| rule.is_some());
            self.memory.sight.renew(&self.spec);
            if self.memory.sight.owes_sweep {
                self.memory.resync_at = Rounds::postpone(self.memory.resync_at, Instant::now());
            }
            self.memory.waits.reset();
            self.drop_unordered_snapshot();
        }
        let has_stayed_stopped = self.spec.record.standing.may_have_sent() && self.spec.owner.is_none();
        self.spec.offer.iter_mut().for_each(|offer| offer.stopped &= has_stayed_stopped);
        self.spec.sealed = self.memory.sealed.clone().or(self.spec.sealed.take());
        self.watch_for(true);
        if Rule::of(&self.spec, now()).is_none_or(|rule| self.stored_rule().is_some_and(|old| old.refuses_as(&rule))) {
            return self.store().await.map(|()| Recorded::Only);
        }
        self.record_stock().await
    }

    /// The write that turns the guard on also holds the workloads and the pods. A failed read must not delay it.
    async fn record_stock(&mut self) -> Result<Recorded, Failure> {
        let copy = self.observer().take_stock().await;
        self.store().await?;
        // A stop waits for nothing. If this fails, the step finds the copy active and says why.
        let to_halt = copy.ok().filter(|copy| self.spec.stance(now()).stops() && copy.is_active());
        Ok(match to_halt {
            Some(copy) if self.halt(&copy).await.is_ok() => Recorded::AndHalted,
            _ => Recorded::Only,
        })
    }

    /// A custom kind that cannot be read must not keep the rest running. The step fails all the same, so nothing is
    /// reported as stopped, and the next one tries again.
    async fn halt_built_in(&mut self) {
        match LocalCopy::read_built_in(&self.objects, self.spec.membership()).await {
            Ok(copy) if copy.is_active() => drop(self.halt(&copy).await),
            _ => {}
        }
    }

    fn accept(&mut self, Received { order, at }: &Received) {
        let (spec, stored) = (&mut self.spec, self.memory.holding.as_ref().map(|holding| &holding.spec.record));
        let Verdict::Accept(record) = accept(stored, order, *at) else {
            return self.executor.outbox.repeat(&spec.application);
        };
        if record.epoch != spec.record.epoch {
            let (application, want) = (&spec.application, &order.standing.want);
            let task = want.task.as_ref().map(|task| tracing::field::debug(task.kind));
            tracing::info!(%application, epoch = record.epoch.number, stance = ?want.stance, task, "accepted an order");
        }
        if record.epoch.issuer != spec.record.epoch.issuer {
            // A restored hub may have had the snapshot sealed again, with other content.
            self.memory.opened = None;
        }
        let (old, new) = (&spec.record.standing.want, &record.standing.want);
        if (old.stance, &old.snapshot) != (new.stance, &new.snapshot) {
            spec.removing.clear();
        }
        // A survey goes on as before, and a hub that has lost its memory must not narrow what is stopped or guarded.
        let members = order.members.or_named(&spec.application.name);
        let was_guarded = spec.guarded(now());
        let keeps_members = order.standing.want.stance == Stance::Survey && was_guarded;
        if members != spec.members && !keeps_members {
            spec.members = members;
            spec.footprint.clear();
            self.memory.sight.refresh();
        }
        spec.footprint.extend(order.footprint.iter().cloned());
        if spec.rules != order.rules && !keeps_members {
            spec.rules.clone_from(&order.rules);
            self.memory.sight.refresh();
        }
        (spec.record, spec.known_as) = (record, order.known_as.clone());
        if was_guarded && !spec.guarded(now()) {
            // The stop that rested on the owner's word is over.
            for note in spec.pods.extract_if(.., |note| note.is_waived()) {
                self.executor.tracker.dismiss(&note.uid);
            }
        }
    }

    fn stored_rule(&self) -> Option<&Rule> {
        self.memory.holding.as_ref()?.spec.guard.as_ref()
    }

    pub async fn store(&mut self) -> Result<(), Failure> {
        let stored = self.executor.holdings.store(self.memory.holding.as_ref(), &self.spec, now()).await;
        self.memory.loaded = stored.is_ok();
        // Always passing: nothing may be refused for good because the record of it could not be written.
        let holding =
            stored.map_err(|cause| Failure::Passing(ApiError::new("write the Holding", cause).to_string()))?;
        let written = &mut self.memory.written;
        written.extend(holding.resource_version().filter(|version| written.last() != Some(version)));
        written.drain(..written.len().saturating_sub(WRITES_REMEMBERED));
        self.memory.holding = Some(holding);
        Ok(())
    }

    /// Whether the guard is on, or why that is not known. Only a start waits for the answer.
    async fn probe(&mut self) -> Result<Result<bool, String>, Failure> {
        let wanted = self.stored_rule().cloned();
        if self.memory.confirmed.as_ref() == Some(&wanted) {
            return Ok(Ok(wanted.is_some()));
        }
        let answer = guard::probe(&self.objects, &self.spec.application, wanted.as_ref()).await;
        self.memory.confirmed = answer.as_ref().is_ok_and(|on| *on == wanted.is_some()).then(|| wanted.clone());
        match answer {
            Err(error) if self.spec.stance(now()).runs() => Err(error.into()),
            Err(error) if wanted.is_some() => Ok(Err(format!("the guard cannot be probed: {error}"))),
            answer => Ok(Ok(answer.unwrap_or(false))),
        }
    }

    fn observer(&mut self) -> Observer<'_> {
        Observer {
            objects: &self.objects,
            tracker: &self.executor.tracker,
            ordered: self.received.as_ref().map(|received| received.order.footprint.as_slice()),
            digest_key: self.digest_key.as_ref(),
            spec: &mut self.spec,
            sight: &mut self.memory.sight,
        }
    }

    fn watch_for(&self, idle: bool) {
        let pods = idle || self.spec.guarded(now());
        *self.slot.interest.lock() =
            Interest { membership: self.spec.membership(), owners: Owners::of(&self.spec), pods };
    }

    /// Reports on the record that is stored, never on one that is only about to be.
    pub fn publish(&self) {
        let (application, blank) = (self.spec.application.clone(), HoldingSpec::new(&self.spec.application));
        let stored = match &self.memory.holding {
            Some(holding) => &holding.spec,
            None if self.memory.loaded => &blank,
            None => return,
        };
        let (fresh, under) =
            (Attempts::default(), Some((stored.record.epoch.clone(), stored.record.standing.want.clone())));
        let attempts = if self.memory.under == under { &self.memory.attempts } else { &fresh };
        let report = report(application, &stored.record, stored.owner, attempts, self.seen.clone());
        self.executor.outbox.publish(Report { trouble: self.memory.trouble.clone(), ..report });
    }

    fn conclude(&mut self, outcome: Result<Pace, Failure>) -> Duration {
        let pause = match outcome {
            Ok(pace) => {
                self.memory.retries.reset();
                match pace {
                    Pace::Now => Duration::ZERO,
                    Pace::Soon => self.memory.waits.next_pause(),
                    Pace::Resync => {
                        self.memory.waits.reset();
                        Duration::MAX
                    }
                }
            }
            Err(Failure::Early) => ASK_AGAIN,
            Err(failure) => {
                let trouble = failure.to_string();
                if self.memory.trouble.as_ref() != Some(&trouble) {
                    tracing::warn!(application = %self.spec.application, "{trouble}");
                }
                self.memory.trouble = Some(trouble);
                self.memory.sight.refresh();
                self.publish();
                self.memory.retries.next_pause()
            }
        };
        self.memory.resync_at = Rounds::hasten(self.memory.resync_at, &self.spec.record.standing.want, Instant::now());
        let pause =
            pause.min(self.until_deadline()).min(self.memory.resync_at.saturating_duration_since(Instant::now()));
        self.memory.due = Instant::now() + pause;
        pause
    }

    /// The time until the stop deadline, if one lies ahead or has passed without the guard being switched.
    pub fn until_deadline(&self) -> Duration {
        let left = self.spec.record.stop_at.map(|deadline| Duration::from(deadline - now()));
        let missed = self.memory.trouble.is_none() && self.spec.guarded(now()) && self.stored_rule().is_none();
        left.filter(|left| !left.is_zero() || missed).unwrap_or(Duration::MAX)
    }
}
