//! The planner: what the one leading replica does. It begins with an empty memory, which agents fill again.

mod advice;
mod agents;
mod announcer;
mod chores;
mod market;
mod memory;
mod records;
mod state;
mod stepping;
mod systems;
mod verdicts;

use std::sync::{Arc, atomic::AtomicBool};

pub use agents::sessions::{Access, Filed, NotFiled};
pub use market::load::Load;
use memory::Memory;
use parking_lot::Mutex;
use records::events::Events;
pub use records::journal::entry;
use tokio::time::Instant;
use transship_api::{AppKey, Span};
use transship_runtime::Queue;

use crate::hub::Hub;

/// Applications that are stepped at once. Each waits for one write, and the API server takes a few hundred a second.
const WORKERS: usize = 32;
/// Applications whose Migrations and audit entries are written at once. Fewer, so that decisions go first.
const SCRIBES: usize = 8;
/// Systems that are stepped at once.
const REGULATORS: usize = 8;
/// A move's quick steps mostly end within this time. What only tells of them waits so long, and leaves them the API server.
const QUICK_STEPS: Span = Span::from_millis(1_500);

pub struct Planner {
    hub: Arc<Hub>,
    /// The replica, as the Lease names it.
    replica: String,
    /// Differs for each time that any replica leads.
    term: String,
    began: Instant,
    /// Agents are still finding this planner.
    warming_up: AtomicBool,
    /// Locked after the cache, never before it.
    memory: Mutex<Memory>,
    /// Applications to step, by their key in the hub.
    to_step: Queue<AppKey>,
    /// Applications whose records are to be brought up to date with their ledger.
    to_record: Queue<AppKey>,
    /// Applications whose routers may have something to be told.
    to_announce: Queue<AppKey>,
    /// Systems to step.
    to_regulate: Queue<AppKey>,
    traffic: crate::traffic::Traffic,
    events: Events,
    pub costs: crate::costs::Costs,
}

impl Planner {
    pub fn new(hub: Arc<Hub>, replica: String) -> Arc<Self> {
        Arc::new(Self {
            term: format!("{replica}@{}", transship_runtime::now().millis()),
            events: Events::new(),
            costs: Default::default(),
            hub,
            replica,
            began: Instant::now(),
            warming_up: AtomicBool::new(true),
            memory: Mutex::default(),
            to_step: Queue::default(),
            to_record: Queue::default(),
            to_announce: Queue::default(),
            to_regulate: Queue::default(),
            traffic: Default::default(),
        })
    }

    /// Plans until the future is dropped.
    pub async fn run(self: Arc<Self>) {
        let options = &self.hub.options;
        transship_runtime::side_by_side!(
            self.tell_routers(),
            self.wake_on_changes(),
            self.to_step.run(WORKERS, |key| self.reconcile(key)),
            self.to_record.run(SCRIBES, |key| self.record(key)),
            self.to_regulate.run(REGULATORS, |key| self.reconcile_system(key)),
            self.watch_liveness(),
            self.judge_requirements(),
            self.audit_changes(),
            self.do_chores(),
            self.advise(),
            self.costs.keep_price_lists(&self.hub),
            crate::catalogue::collect(&self.hub),
            crate::profiles::publish(&self.hub),
            self.events.send(&self.hub.client),
            self.hub.trail.maintain(options.audit_keep, options.audit_collector.clone()),
        );
    }
}
