//! One pass over one application: step, store the ledger in one conditional write, and only then publish its orders.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{Api, ResourceExt};
use serde_json::json;
use transship_api::{
    AppKey, ClusterName, Moment, Span,
    ledger::{Cause, Ledger, Move, Reason, Step, Why},
    resources::{ADOPTED, Application, ApplicationStatus, CLEARED, MOVABLE, READY, Site, Truth, Volumes},
    wire::{Order, PodGroup},
};
use transship_protocol::hub::{self, Note};
use transship_runtime::{CallError, call, now};

use super::{holding_back, world::demand};
use crate::{
    cache::{Stores, as_hub, merge_as_hub, writable},
    planner::{
        Planner, QUICK_STEPS,
        memory::Memory,
        records::{events::move_id, journal},
    },
};

/// After a failed call. The queue's other keys go on meanwhile.
pub const RETRY: Duration = Duration::from_millis(500);
/// After a conflict. The change that caused it usually wakes the application sooner.
pub const CACHE_LAG: Duration = Duration::from_millis(100);
/// Nothing wakes an application when the cluster that it rehearses in fills up.
const ROOM_RECHECKED_AFTER: Span = Span::from_secs(300);
/// Moments are rounded down to this.
const TICK: Duration = Duration::from_millis(1);

struct Decided {
    status: ApplicationStatus,
    orders: BTreeMap<ClusterName, Order>,
    notes: Vec<Note>,
    answers: Vec<Move>,
    refused_event: Option<(String, Reason)>,
    at: Moment,
    wake_at: Option<Moment>,
}

impl Decided {
    fn can_wait(&self, application: &Application) -> Option<Moment> {
        let tells_nothing = self.notes.is_empty() && self.answers.is_empty() && self.refused_event.is_none();
        holding_back::until(application.status.as_ref().filter(|_| tells_nothing)?, &self.status, self.at)
    }
}

impl Planner {
    pub(in crate::planner) async fn reconcile(&self, key: AppKey) -> Option<Duration> {
        let application = self.hub.cache.read().applications.get(&key).cloned();
        let outcome = match application {
            Some(application) => self.step(&key, application).await,
            None => {
                self.let_go(&key);
                self.handle_unadopted(&key).await.map(|()| None)
            }
        };
        outcome.unwrap_or_else(|error| {
            if error.is_conflict() {
                return Some(CACHE_LAG);
            }
            tracing::warn!(application = %key, %error, "a decision could not be stored, and is made again");
            Some(RETRY)
        })
    }

    fn let_go(&self, key: &AppKey) {
        if self.memory.lock().ordered.contains_key(key) {
            self.wake_neighbours(key);
        }
        let mut memory = self.memory.lock();
        memory.publish(key, BTreeMap::new(), None, now());
        memory.audited.remove(key);
        memory.observed.remove(key);
        memory.deliveries.remove(key);
        self.book(&mut memory, key, &Ledger::default(), &[]);
    }

    async fn step(&self, key: &AppKey, application: Arc<Application>) -> Result<Option<Duration>, CallError> {
        // The ledger keeps only the latest move, so its ending is shown before another can replace it.
        if let Some(ended) =
            application.ledger().and_then(|ledger| ledger.latest.as_ref()).filter(|it| it.ending.is_some())
            && let Err(error) = self.show(key, ended).await
        {
            // Any other failure, such as a quota, must not hold up a stop.
            if error.is_conflict() {
                return Err(error);
            }
        }
        let decided = self.decide(key, &application);
        let api = Api::<Application>::namespaced(self.hub.client.clone(), key.namespace.as_str());
        let is_news = application.status.as_ref() != Some(&decided.status);
        let held_until = is_news.then(|| decided.can_wait(&application)).flatten();
        if is_news && held_until.is_none() {
            let changed = Application { status: Some(decided.status.clone()), ..writable(application.as_ref()) };
            match call(api.replace_status(key.name.as_str(), &as_hub(), &changed)).await {
                Ok(written) => drop(self.hub.cache.remember(written)),
                Err(error) if error.is_not_found() => {
                    self.hub.cache.forget::<Application>(key.clone());
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
        }
        let ledger = &decided.status.ledger;
        let moving = ledger.moving().map(|moving| move_id(key, moving));
        self.memory.lock().publish(key, decided.orders, moving.as_deref(), decided.at);
        // No order follows from what is held back, so these are the stored ledger's.
        if let Some(until) = held_until {
            return Ok(Some((until - decided.at).into()));
        }

        self.wake_announcer(key, &application, ledger);
        if application
            .ledger()
            .is_some_and(|old| (&old.footprint, &old.members) != (&ledger.footprint, &ledger.members))
        {
            self.wake_neighbours(key);
        }
        self.events.announce(key, &application, ledger, &decided.notes);
        self.tally(&application, ledger, decided.at);
        self.to_record.add_after(key.clone(), QUICK_STEPS.into());
        for answer in &decided.answers {
            self.show(key, answer).await?;
        }
        if let Some((revision, reason)) = decided.refused_event {
            self.answer_event(key, &revision, Err(&reason.message)).await?;
        }
        if application.annotations().contains_key(ADOPTED)
            && application.spec.copies.is_none()
            && !ledger.homes.is_empty()
            && ledger.survey.is_none()
        {
            let copies = json!({"spec": {"copies": ledger.copies}});
            self.hub.cache.remember(merge_as_hub(&api, key.name.as_str(), &copies).await?);
        }
        Ok(decided.wake_at.map(|moment| (moment - now()).into()))
    }

    /// Decisions take turns under one lock, so that two cannot spend the same room or the same slot.
    fn decide(&self, key: &AppKey, application: &Application) -> Decided {
        let stores = self.hub.cache.read();
        let mut memory = self.memory.lock();
        let mut status = application.status.clone().unwrap_or_default();
        journal::drop_audited(&mut status.journal, memory.audited.get(key));
        let site = match site_of(&stores, key, status.site.as_ref()) {
            Ok(site) => site,
            Err(why) => {
                self.book(&mut memory, key, &Ledger::default(), &[]);
                memory.waiting.insert(key.clone());
                return set_aside(status, &why, now());
            }
        };
        let in_clusters = AppKey { namespace: site.namespace.clone(), name: key.name.clone() };
        let ((outcome, orders, demand, revision, at), tendered) =
            self.with_world((&stores, &memory), (key, application, &site), |world| {
                let outcome = hub::step(&status.ledger, world);
                let (orders, demand) = (hub::orders(&outcome.ledger, world), demand(&outcome.ledger, world).to_vec());
                (outcome, orders, demand, world.event.as_ref().map(|event| event.revision.clone()), world.now)
            });
        let (ledger, notes, refused_event) = (outcome.ledger, outcome.notes, revision.zip(outcome.refused_event));
        for finding in outcome.conditions {
            status.conditions.set(finding.kind, finding.status, finding.reason, at);
        }
        if let Some(warnings) = outcome.warnings {
            status.warnings = warnings;
        }
        let context =
            journal::Context { key, in_clusters: &in_clusters, application, stores: &stores, memory: &memory };
        journal::append(&mut status.journal, &notes, &context, at);
        self.book(&mut memory, key, &ledger, &demand);
        if status.conditions.get(MOVABLE).is_some_and(|movable| movable.reason == Why::NoDestination) {
            memory.waiting.insert(key.clone());
        }
        let room_rechecked = (!ledger.rehearsals.is_empty()).then(|| at + ROOM_RECHECKED_AFTER);
        let copies_data = application.spec.volumes == Some(Volumes::Copy);
        let restricted_data = ledger.restricted_data.iter().filter(|data| copies_data && data.until.is_some());
        let status = ApplicationStatus {
            endpoints: ledger.traffic.endpoints.clone(),
            restricted_data: restricted_data.cloned().collect(),
            clusters: ledger.homes.clone(),
            classification: ledger.event.as_ref().map(|event| event.classification.clone()),
            sequence: ledger.event.as_ref().and_then(|event| event.sequence),
            site: Some(site),
            ledger,
            ..status
        };
        if tendered.as_ref().is_none_or(|tendered| !tendered.waiting) {
            memory.tenders.get_mut().next_in_line().into_iter().for_each(|next| self.to_step.add(next));
        }
        // Private clusters announce no change of their room, so whoever waits for some asks them again.
        let ask_again = tendered.filter(|tendered| tendered.waiting || memory.waiting.contains(key));
        let ask_again =
            ask_again.map(|it| now() + Span::from(it.until.saturating_duration_since(Instant::now()) + TICK));
        let wake_at = [outcome.wake_at, ask_again, room_rechecked].into_iter().flatten().min();
        Decided { status, orders, notes, answers: outcome.answers, refused_event, at, wake_at }
    }

    /// Keeps the slots, the reserved room and the list of those who wait true to a ledger.
    fn book(&self, memory: &mut Memory, key: &AppKey, ledger: &Ledger, pods: &[PodGroup]) {
        let moving = ledger.moving();
        memory.reservations.book(key, ledger, pods, now());
        if !pods.is_empty() && memory.observed.insert(key.clone()) {
            memory.chooser.observe(pods);
        }
        let freed_slot = if let Some(active) = moving.filter(|moving| takes_a_slot(moving)) {
            // Advice is for one attempt.
            memory.advice.remove(key);
            memory.advice_taken += u64::from(memory.moving.insert(key.clone()) && active.cause.is_advised());
            false
        } else {
            memory.moving.remove(key)
        };
        let is_urgent = |moving: &Move| matches!(moving.cause, Cause::Residency | Cause::Failover);
        let left_queue = match moving.filter(|it| it.reason.as_ref().is_some_and(|why| why.code == Why::Queued)) {
            Some(queued) => {
                memory.queued.join(key, is_urgent(queued));
                false
            }
            None => memory.queued.leave(key),
        };
        if freed_slot || left_queue {
            let next = memory.queued.iter().take(self.free_slots(memory, key));
            next.for_each(|queued| self.to_step.add_first(queued.clone()));
        }
        if moving.is_some_and(is_urgent) || ledger.holders.values().any(|it| it.want.forbidden && !it.quiet) {
            memory.pressed.insert(key.clone());
        } else {
            memory.pressed.remove(key);
        }
        let planning = moving.is_some_and(|moving| moving.step() == Step::Plan);
        let lacks_standby = ledger.standby.for_failover().is_some_and(|sealed| sealed.readers.len() < 2);
        if planning || ledger.seeking.is_some() || lacks_standby || !ledger.standby.return_to.is_empty() {
            memory.waiting.insert(key.clone());
        } else {
            memory.waiting.remove(key);
        }
    }
}

/// A move that waits for its routers or drains starts nothing more. Its slot is given away, so it cannot take it back.
fn takes_a_slot(moving: &Move) -> bool {
    moving.is_active() && !moving.steps.iter().any(|step| matches!(step.name, Step::Switch | Step::Drain))
}

/// An application keeps the site that it was first seen with: relabelling a namespace must not redirect its orders.
pub(in crate::planner) fn site_of(stores: &Stores, key: &AppKey, first: Option<&Site>) -> Result<Site, String> {
    let site = stores.site(&key.namespace)?;
    match first.filter(|first| **first != site) {
        Some(Site { environment, namespace }) => Err(format!(
            "its hub namespace no longer stands for {namespace} in the environment {environment}; restore its labels"
        )),
        None => Ok(site),
    }
}

/// An application that the hub cannot act on gets no orders, and nothing is claimed of it.
fn set_aside(mut status: ApplicationStatus, why: &str, at: Moment) -> Decided {
    for (kind, truth) in [(READY, Truth::Unknown), (CLEARED, Truth::False), (MOVABLE, Truth::False)] {
        status.conditions.set(kind, truth, Reason::new(Why::Conflict, why), at);
    }
    Decided {
        status,
        orders: BTreeMap::new(),
        notes: Vec::new(),
        answers: Vec::new(),
        refused_event: None,
        at,
        wake_at: None,
    }
}
