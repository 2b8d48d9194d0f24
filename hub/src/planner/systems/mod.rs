//! One pass over one System: step, store its status, and only then publish its orders and what its components are told.

mod deploy;
mod desk;
mod fleet;

mod parts;
mod preview;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use desk::{Desk, Systems};
use fleet::KnownFleet;
use kube::{Api, ResourceExt};
use serde_json::json;
use transship_api::{
    AppKey, ClusterName,
    ledger::{Reason, Why},
    listed,
    resources::{ACCEPTED, READY, System, SystemStatus, Truth},
    wire::SystemReports,
};
use transship_runtime::{CallError, call, now};
use transship_system::{Outcome, Rendered, Situation, clean_up, step, unclean};

use super::{
    NotFiled, Planner,
    stepping::reconcile::{CACHE_LAG, RETRY, site_of},
};
use crate::cache::{Stores, as_hub, merge_as_hub, writable};

/// Keeps a deleted System until its Services are gone and its actions are undone.
const FINALIZER: &str = "transship.dev/links";
/// Nothing tells a System that a private cluster has answered, or that the planner has warmed up.
const ASK_AGAIN: Duration = Duration::from_millis(250);
/// Nor that a setback or a pin has run out.
const WANTING_RECHECKED: Duration = Duration::from_secs(5);

impl Planner {
    pub(super) async fn reconcile_system(&self, key: AppKey) -> Option<Duration> {
        let Some(system) = self.hub.cache.read().systems.get(&key).cloned() else {
            self.publish_system(&key, None);
            return None;
        };
        self.step_system(&key, system).await.unwrap_or_else(|error| {
            let is_lag = error.downcast_ref().is_some_and(CallError::is_conflict);
            if error.downcast_ref().is_some_and(CallError::is_not_found) {
                return Some(RETRY * 4);
            }
            if !is_lag {
                tracing::warn!(system = %key, error = format!("{error:#}"), "a System could not be looked after yet");
            }
            Some(if is_lag { CACHE_LAG } else { RETRY * 4 })
        })
    }

    async fn step_system(&self, key: &AppKey, mut system: Arc<System>) -> anyhow::Result<Option<Duration>> {
        let api = Api::<System>::namespaced(self.hub.client.clone(), key.namespace.as_str());
        let (deleted, observing) = (system.metadata.deletion_timestamp.is_some(), self.hub.options.observe);
        let set_finalizer = async |system: &System, wanted: bool| {
            let others = system.finalizers().iter().map(String::as_str).filter(|it| *it != FINALIZER);
            let all: Vec<&str> = others.chain(wanted.then_some(FINALIZER)).collect();
            let patch = json!({"metadata": {"finalizers": all, "resourceVersion": system.resource_version()}});
            merge_as_hub(&api, key.name.as_str(), &patch).await
        };
        let is_held = system.finalizers().iter().any(|it| it == FINALIZER);
        if !is_held && !deleted && !observing {
            system = Arc::new(set_finalizer(&system, true).await?);
            self.hub.cache.remember(System::clone(&system));
        }
        let (mut outcome, deployable) = self.decide_system(key, &system);
        if observing {
            outcome.orders.clear();
            outcome.status.wired = system.status.as_ref().map(|status| status.wired.clone()).unwrap_or_default();
        }
        if deleted && outcome.status.wired.is_empty() {
            self.deploy_components(key, &system, Some(&[])).await?;
            if is_held {
                set_finalizer(&system, false).await?;
            }
            self.publish_system(key, None);
            return Ok(None);
        }
        if system.status.as_ref() != Some(&outcome.status) {
            let changed = System { status: Some(outcome.status.clone()), ..writable(system.as_ref()) };
            self.hub.cache.remember(call(api.replace_status(key.name.as_str(), &as_hub(), &changed)).await?);
            self.announce_signals(key, system.status.as_ref(), &outcome.status);
        }
        let again = [
            outcome.wake_at.map(|moment| (moment - now()).into()),
            outcome.too_early.then_some(ASK_AGAIN),
            outcome.wanting.then_some(WANTING_RECHECKED),
        ];
        self.publish_system(key, Some(outcome));
        if !observing {
            self.deploy_components(key, &system, deployable.as_deref()).await?;
        }
        Ok(again.into_iter().flatten().min())
    }

    /// It also gives the components to deploy, unless something is wrong with the System.
    fn decide_system(&self, key: &AppKey, system: &System) -> (Outcome, Option<Vec<Rendered>>) {
        let stores = self.hub.cache.read();
        let mut memory = self.memory.lock();
        let mut stored = system.status.clone().unwrap_or_default();
        stored.observed_generation = system.metadata.generation;
        let deleted = system.metadata.deletion_timestamp.is_some();
        let site = match site_of(&stores, key, stored.site.as_ref()) {
            Ok(site) => site,
            Err(why) => match stored.site.clone().filter(|_| deleted) {
                Some(first) => first,
                None => return (set_aside(stored, Reason::new(Why::Conflict, why)), None),
            },
        };
        stored.site = Some(site.clone());
        let in_clusters = AppKey { namespace: site.namespace.clone(), name: key.name.clone() };
        let mut fleet =
            KnownFleet { planner: self, stores: &stores, memory: &memory, key, site: &site, demands: Vec::new() };
        if deleted {
            stored.wired = unclean(&fleet, &stored.wired, &in_clusters);
            let orders = stored.wired.iter().map(|cluster| (cluster.clone(), clean_up(in_clusters.clone()))).collect();
            let waits =
                format!("it is deleted once {} has removed its Services and undone its actions", listed(&stored.wired));
            return (Outcome { orders, ..set_aside(stored, Reason::new(Why::Unconfirmed, waits)) }, Some(Vec::new()));
        }
        let (rendered, mut faults) = parts::rendered(&stores, key, system, &site);
        let parts = self.parts((&stores, &memory), (key, system, &site), &rendered, &mut faults);
        fleet.demands = parts::demands(&parts);
        let is_sound = faults.is_empty();
        let (name, namespace, spec) = (&key.name, &site.namespace, &system.spec);
        let outcome =
            step(&Situation { now: now(), name, namespace, spec, stored: &stored, parts, faults, fleet: &fleet });
        memory.systems.book(key, &system.spec, &outcome.status);
        (outcome, is_sound.then_some(rendered))
    }

    /// `None`: the System is gone.
    fn publish_system(&self, key: &AppKey, outcome: Option<Outcome>) {
        let mut memory = self.memory.lock();
        let (orders, bonds) = outcome.map_or_else(Default::default, |outcome| (outcome.orders, Some(outcome.bonds)));
        let is_first = !memory.systems.knows(key);
        memory.publish_system(key, orders);
        let changed = memory.systems.bind(key, bonds);
        drop(memory);
        changed.into_iter().for_each(|member| self.to_step.add(member));
        if is_first {
            self.wake_neighbours(key);
        }
    }

    fn announce_signals(&self, key: &AppKey, before: Option<&SystemStatus>, after: &SystemStatus) {
        let stores = self.hub.cache.read();
        for component in &after.components {
            let earlier = before.iter().flat_map(|it| &it.components).find(|it| it.name == component.name);
            let (reason, message) =
                match (earlier.is_some_and(|it| !it.stopped_by.is_empty()), &component.stopped_by[..]) {
                    (false, [_, ..]) => (
                        "StopSignal",
                        format!("{} of the System {} cannot serve it", listed(&component.stopped_by), key.name),
                    ),
                    (true, []) => {
                        ("RecoverSignal", format!("all that it depends on in the System {} is healthy again", key.name))
                    }
                    _ => continue,
                };
            let member = AppKey { namespace: key.namespace.clone(), name: component.application.clone() };
            if let Some(application) = stores.applications.get(&member) {
                self.events.push(&member, application, reason.to_owned(), message, !component.stopped_by.is_empty());
            }
        }
    }

    pub fn file_system_reports(&self, cluster: &ClusterName, sent: SystemReports) -> Result<(), NotFiled> {
        let SystemReports { session, serial, reports } = sent;
        let systems: Vec<AppKey> = reports.iter().map(|report| report.system.clone()).collect();
        let fitted = self.in_session(cluster, &session, |agent| agent.systems.file(serial, reports))?;
        let stores = self.hub.cache.read();
        systems.iter().filter_map(|it| stores.in_hub(cluster, it)).for_each(|key| self.to_regulate.add(key));
        Ok(fitted?)
    }

    /// Steps the Systems of a namespace, or of all.
    pub(super) fn wake_systems(&self, stores: &Stores, of: Option<&AppKey>) {
        match of {
            Some(key) => stores.systems_in(&key.namespace).for_each(|(key, _)| self.to_regulate.add(key.clone())),
            None => stores.systems.keys().for_each(|key| self.to_regulate.add(key.clone())),
        }
    }
}

/// A System that the hub does not act on. Its components are free of it.
fn set_aside(mut status: SystemStatus, why: Reason) -> Outcome {
    for kind in [ACCEPTED, READY] {
        status.conditions.set(kind, Truth::False, why.clone(), now());
    }
    Outcome { status, orders: BTreeMap::new(), bonds: BTreeMap::new(), too_early: false, wanting: false, wake_at: None }
}
