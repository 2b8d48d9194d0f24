//! One namespace with Systems: its watches, its passes, and the writes that they make.

use std::{collections::BTreeMap, time::Duration};

use futures::future::join_all;
use kube::Api;
use tokio::sync::watch;
use transship_api::{
    AppKey, AppName,
    wire::{Fit, SystemOrder},
};
use transship_snapshot::{Object, ObjectId};
use transship_system::recognition::Probe;

use super::{mirror::Mirror, pass::Tended};
use crate::{
    cluster::{Objects, SCAN_LASTS, Write},
    failure::Failure,
    holding::Holding,
    link::SystemOutbox,
};

/// Lets a burst of changes share one pass.
const BETWEEN_PASSES: Duration = Duration::from_millis(20);
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A controller's status updates race with a patch, but never for long.
const PATCH_ATTEMPTS: usize = 5;

/// The maps and overrides of the applications that are components.
pub(super) type Fits = BTreeMap<AppKey, Fit>;

pub(super) struct Site {
    pub cluster: Objects,
    pub orders: watch::Receiver<Vec<SystemOrder>>,
    pub fits: watch::Receiver<Fits>,
    pub mirror: Mirror,
    /// The calls that each System's guesses wait for.
    pub probes: watch::Sender<BTreeMap<AppName, Vec<Probe>>>,
}

impl Site {
    pub fn new(cluster: Objects, orders: watch::Receiver<Vec<SystemOrder>>, fits: watch::Receiver<Fits>) -> Self {
        Self { cluster, orders, fits, mirror: Mirror::default(), probes: watch::Sender::default() }
    }

    /// Runs until the namespace has no more orders.
    pub async fn run(&self, holdings: Api<Holding>, outbox: &SystemOutbox) {
        tokio::select! {
            () = self.survey() => {}
            () = self.mirror.follow_holdings(holdings, &self.cluster.namespace) => {}
            () = self.call_guesses() => {}
            () = self.passes(outbox) => {}
        }
    }

    async fn passes(&self, outbox: &SystemOutbox) {
        let (mut orders, mut changed) = (self.orders.clone(), self.mirror.changed.subscribe());
        let mut tended: BTreeMap<AppName, Tended> = BTreeMap::new();
        while orders.has_changed().is_ok() {
            let present = orders.borrow_and_update().clone();
            changed.mark_unchanged();
            let passes = present.iter().map(|order| {
                let mut kept = tended.remove(&order.system.name).unwrap_or_default();
                async move { (self.pass(order, &mut kept, outbox).await, order.system.name.clone(), kept) }
            });
            let passed = join_all(passes).await;
            let pause = passed.iter().map(|(pause, ..)| *pause).min().unwrap_or(SCAN_LASTS);
            tended = passed.into_iter().map(|(_, system, kept)| (system, kept)).collect();
            self.probes
                .send_if_modified(|all| all.extract_if(.., |system, _| !tended.contains_key(system)).count() > 0);
            tokio::time::sleep(BETWEEN_PASSES).await;
            tokio::select! {
                _ = orders.changed() => {}
                _ = changed.changed() => {}
                () = tokio::time::sleep(pause) => {}
            }
        }
    }

    /// Reads an object and makes of it what `decide` says, in one conditional patch. Returns whether it exists.
    pub async fn change(
        &self,
        id: &ObjectId,
        api_version: Option<&str>,
        decide: impl Fn(&Object) -> Option<Object>,
    ) -> Result<bool, Failure> {
        for _ in 0..PATCH_ATTEMPTS {
            let Some(live) = self.cluster.get_in(id, api_version).await? else { return Ok(false) };
            let Some(mut wanted) = decide(&live).filter(|wanted| *wanted != live) else { return Ok(true) };
            let writing = async {
                if !wanted.signals().is_empty() && !wanted.is_halted() {
                    let stored = self.cluster.patch_as(&live, live.patch_to(&wanted), Write::DryRun).await?;
                    wanted = wanted.expecting(&stored);
                }
                self.cluster.patch(&live, live.patch_to(&wanted)).await
            };
            match writing.await {
                Ok(written) => {
                    self.cluster.restore_managers(&written, live.managers()).await?;
                    self.await_echo(&written).await;
                    return Ok(true);
                }
                Err(error) if error.cause.is_conflict() || error.cause.is_not_found() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(Failure::Passing(format!("{id} keeps changing")))
    }

    pub async fn create(&self, object: &Object) -> Result<Object, Failure> {
        let created = self.cluster.create(object, Write::Real).await?;
        self.await_echo(&created).await;
        Ok(created)
    }

    pub async fn delete(&self, object: &Object) -> Result<(), Failure> {
        self.cluster.delete(object).await?;
        self.mirror
            .echo(&object.id(), |shown| shown.is_none_or(|it| it.uid() != object.uid() || it.is_being_deleted()))
            .await;
        Ok(())
    }

    async fn await_echo(&self, written: &Object) {
        let version = |object: &Object| object.resource_version().parse::<u128>().ok();
        if self.needed_kinds().contains(&written.kind()) {
            self.mirror.echo(&written.id(), |shown| shown.is_some_and(|it| version(it) >= version(written))).await;
        }
    }
}
