//! Carrying out orders. Each application has a slot, and one step at a time is taken for it: record, probe, read, act.

mod actions;
mod arrival;
mod delete;
mod observe;
mod rounds;
mod seal;
mod sight;
mod signposts;
mod slot;
mod step;
mod surroundings;
mod sweep;
mod volumes;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use rounds::Rounds;
use slot::Slot;
use tracing::Instrument;
use transship_api::{
    AppKey, Namespace,
    wire::{OpenNamespaces, Order},
};
use transship_runtime::{Change, Queue, move_span, now};
use transship_snapshot::{Kind, ObjectId, volumes::MoverImage};

use crate::{
    cluster::{Catalog, Lean, Objects},
    holding::{Holding, Holdings},
    link::{Outbox, Snapshots},
    pods::{Pod, Tracker},
};

/// Steps mostly wait for the network. With this many, slow transfers leave room for another application's stop.
const STEPS_AT_ONCE: usize = 64;

pub struct Executor {
    client: Client,
    catalog: Arc<Catalog>,
    opened: OpenNamespaces,
    pub holdings: Holdings,
    pub outbox: Arc<Outbox>,
    snapshots: Snapshots,
    /// Without one, no volume is copied.
    mover_image: Option<MoverImage>,
    tracker: Tracker,
    queue: Queue<AppKey>,
    rounds: Rounds,
    /// The ids of the moves that the present orders serve, for the log.
    moves: Mutex<BTreeMap<AppKey, String>>,
    slots: Mutex<BTreeMap<Namespace, Neighbours>>,
}

/// The applications of one namespace.
#[derive(Default)]
struct Neighbours {
    slots: BTreeMap<AppKey, Arc<Slot>>,
    /// Held while creating or deleting, so that one application never deletes what another is about to use.
    writing: Arc<tokio::sync::Mutex<()>>,
}

impl Executor {
    pub fn new(
        client: Client,
        own: &Namespace,
        opened: OpenNamespaces,
        snapshots: Snapshots,
        mover_image: Option<MoverImage>,
        private: bool,
    ) -> Self {
        Self {
            holdings: Holdings::new(client.clone(), own),
            client,
            catalog: Arc::default(),
            opened,
            snapshots,
            mover_image,
            outbox: Arc::default(),
            tracker: Tracker::new(private),
            queue: Queue::default(),
            rounds: Rounds::default(),
            moves: Mutex::default(),
            slots: Mutex::default(),
        }
    }

    pub async fn run(&self) {
        let step = |application: AppKey| async move {
            let in_move = move_span(self.moves.lock().get(&application).map(String::as_str));
            step::take(self, application).instrument(in_move).await
        };
        self.queue.run(STEPS_AT_ONCE, step).await;
    }

    fn objects(&self, namespace: &Namespace) -> Objects {
        Objects { client: self.client.clone(), namespace: namespace.clone(), catalog: self.catalog.clone() }
    }

    fn slot(&self, application: &AppKey) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        let Neighbours { slots, writing } = slots.entry(application.namespace.clone()).or_default();
        slots.entry(application.clone()).or_insert_with(|| Arc::new(Slot::new(writing.clone()))).clone()
    }

    /// Drops the slot of an application that has neither a record nor an order.
    fn forget(&self, application: &AppKey) {
        self.outbox.withdraw(application);
        let mut slots = self.slots.lock();
        let Some(neighbours) = slots.get_mut(&application.namespace) else { return };
        neighbours.slots.retain(|key, slot| key != application || slot.has_news());
        if neighbours.slots.is_empty() {
            slots.remove(&application.namespace);
        }
    }

    /// Queues the applications, of one namespace or of all, for which `concerned` returns true.
    fn wake(&self, namespace: Option<&Namespace>, concerned: impl Fn(&AppKey, &Slot) -> bool) {
        let slots = self.slots.lock();
        let within: Vec<&Neighbours> = match namespace {
            Some(namespace) => slots.get(namespace).into_iter().collect(),
            None => slots.values().collect(),
        };
        for (application, slot) in within.into_iter().flat_map(|neighbours| &neighbours.slots) {
            if concerned(application, slot) {
                self.queue.add(application.clone());
            }
        }
    }

    fn if_opened(&self, namespace: &str) -> Option<Namespace> {
        namespace.parse().ok().filter(|namespace| self.opened.contains(namespace))
    }

    /// Takes the whole set of this cluster's orders.
    pub fn on_orders(&self, orders: Vec<Order>, moves: BTreeMap<AppKey, String>) {
        *self.moves.lock() = moves;
        let named: BTreeSet<AppKey> = orders.iter().map(|order| order.application.clone()).collect();
        self.wake(None, |application, slot| !named.contains(application) && slot.receive(None, now()));
        for order in orders {
            let application = order.application.clone();
            if self.slot(&application).receive(Some(order), now()) {
                self.queue.add(application);
            }
        }
    }

    pub fn on_holding(&self, change: &Change<Holding>) {
        if let Change::Applied(holding) | Change::Deleted(holding) = change {
            let application = &holding.spec.application;
            self.slot(application).news.lock().holding_version = holding.resource_version();
            self.queue.add(application.clone());
        }
    }

    pub fn on_workload(&self, kind: Kind, change: &Change<Lean>) {
        let (Change::Applied(workload) | Change::Deleted(workload)) = change else { return };
        let Some(namespace) = self.if_opened(workload.namespace()) else { return };
        let names = [Some(workload.name()), workload.maker().map(|owner| owner.name.as_str())];
        self.wake(Some(&namespace), |_, slot| {
            let interest = slot.interest.lock();
            let concerned = workload.is_selected_by(&interest.membership)
                || names.iter().flatten().any(|name| interest.owners.names.contains(*name));
            if concerned {
                slot.news.lock().kinds.insert(kind);
            }
            concerned
        });
    }

    pub fn on_pod(&self, change: &Change<Pod>) {
        let pod = match change {
            Change::Applied(pod) | Change::Deleted(pod) => pod,
            Change::Listing => return self.tracker.listing(),
            Change::Listed => {
                self.tracker.listed(now());
                return self.wake(None, |application, slot| {
                    let missed = self.tracker.vanished(application.namespace.as_str(), &slot.interest.lock().owners);
                    slot.news.lock().look |= !missed.is_empty();
                    !missed.is_empty()
                });
            }
            Change::Failed(_) => return,
        };
        let Some(namespace) = self.if_opened(pod.namespace()) else { return };
        let changed = match change {
            Change::Deleted(_) => self.tracker.deleted(pod, now()),
            _ => self.tracker.applied(pod),
        };
        // No workload's status tells of a bare pod, and no watch follows custom resources.
        if pod.maker().is_none_or(|maker| maker.api_version.contains('.')) {
            let origin = pod.origin();
            self.wake(Some(&namespace), |_, slot| {
                let interest = slot.interest.lock();
                let known = interest.owners.own(&origin);
                let new = pod.is_selected_by(&interest.membership)
                    && !(known
                        && (pod.maker().is_some()
                            || interest.membership.known.contains(&ObjectId::new(Kind::Pod, pod.name()))));
                let mut news = slot.news.lock();
                news.look |= known;
                news.kinds.extend(new.then_some(Kind::Pod));
                known || new
            });
        }
        if changed {
            let (origin, stuck) = (pod.origin(), pod.problem(false).is_some());
            let vanished = matches!(change, Change::Deleted(_)) && !pod.has_ended();
            self.wake(Some(&namespace), |_, slot| {
                let interest = slot.interest.lock();
                let own = interest.owners.own(&origin);
                slot.news.lock().look |= own && (interest.pods || stuck || vanished);
                // Even what is no news may end a lull.
                own
            });
        }
    }
}
