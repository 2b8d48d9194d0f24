//! Writing fitted objects, and handing their fields back to those who managed them in the source.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use transship_snapshot::{Kind, Object, fit::Fitted};

use super::Arrival;
use crate::{
    cluster::{Objects, Write},
    execute::step::Step,
    failure::Failure,
    pods::Owners,
};

/// A controller's status updates race with a patch, but never for long.
pub(super) const PATCH_ATTEMPTS: usize = 5;
const SETTLING_ROUNDS: usize = 32;
/// How long the pods may take to get their nodes before the agent goes on writing: for each, and for all.
const PLACING: (Duration, Duration) = (Duration::from_millis(100), Duration::from_millis(1_500));
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// What a stage holds needs only earlier stages. Pods learn of Services when they start, and a NetworkPolicy must be
/// there before them.
fn stage(kind: Kind) -> u8 {
    match kind {
        Kind::RoleBinding => 1,
        Kind::Custom(_) => 2,
        Kind::HorizontalPodAutoscaler | Kind::Ingress => 4,
        _ if kind.is_workload() => 3,
        _ => 0,
    }
}

impl Step<'_> {
    /// Leaves the API server to the controllers and the scheduler until the pods of these Deployments have nodes.
    pub(super) async fn give_way(&self, objects: &[&Fitted]) {
        let deployments = objects.iter().filter(|fitted| fitted.object.kind() == Kind::Deployment);
        let wanted = deployments.map(|fitted| fitted.object.demand().count).fold(0, u32::saturating_add);
        let (owners, mut orders) = (Owners::of(&self.spec), self.orders.clone());
        let placing = async {
            while self.executor.tracker.placed(self.objects.namespace.as_str(), &owners) < wanted as usize {
                sleep(LOOK_EVERY).await;
            }
        };
        let patience = PLACING.0.saturating_mul(wanted).min(PLACING.1).min(self.until_deadline());
        tokio::select! {
            _ = timeout(patience, placing) => {}
            Ok(()) = orders.changed() => {}
        }
    }
}

impl Arrival<'_> {
    pub(super) async fn create(&self, objects: &[&Fitted]) -> Result<(), Failure> {
        self.create_with_pause(objects, async {}).await
    }

    /// Creates stage by stage. What can wait until the pods are starting comes after `pause`.
    pub(super) async fn create_with_pause(
        &self,
        objects: &[&Fitted],
        pause: impl Future<Output = ()>,
    ) -> Result<(), Failure> {
        let (mut objects, mut created) = (objects.to_vec(), Vec::new());
        objects.sort_by_key(|fitted| stage(fitted.object.kind()));
        let mut outcome = Ok(());
        for together in objects.chunk_by(|a, b| stage(a.object.kind()) == stage(b.object.kind())) {
            let creations = together.iter().map(|fitted| async move {
                let marked = fitted.object.unmanaged().marked(&self.mark);
                if let Some(link) = self.links.get(&marked.id()) {
                    self.cluster.delete(link).await?;
                }
                self.cluster.create(&marked, Write::Real).await.map(|stored| (*fitted, stored))
            });
            for creation in Objects::each(creations).await {
                outcome = outcome.and(creation.map(|made| created.push(made)));
            }
            if outcome.is_err() {
                break;
            }
        }
        if outcome.is_ok() {
            pause.await;
        }
        // The controllers may still need the API server, so this takes its time while the pods start.
        let mut settled = Vec::new();
        for together in created.chunks(created.len().div_ceil(SETTLING_ROUNDS).max(1)) {
            settled.extend(Objects::each(together.iter().map(|(fitted, stored)| self.settle(fitted, stored))).await);
        }
        outcome?;
        settled.into_iter().collect()
    }

    /// Finishes what a try that was cut short has created.
    pub(super) async fn settle_earlier(&self) -> Result<(), Failure> {
        let earlier = self.objects.iter().filter_map(|fitted| Some((fitted, self.present.get(&fitted.object.id())?)));
        let earlier = earlier.filter(|(_, live)| self.has_made(live));
        Objects::each(earlier.map(|(fitted, live)| self.settle(fitted, live))).await.into_iter().collect()
    }

    /// Records what the API server has made of an object that was just written, and restores its field managers.
    pub(super) async fn settle(&self, fitted: &Fitted, written: &Object) -> Result<(), Failure> {
        let (id, mut stored) = (written.id(), written.clone());
        let preferred = self.cluster.served(id.kind).await?.and_then(|served| served.api_versions.into_iter().next());
        if preferred.is_some_and(|version| version != stored.text("/apiVersion")) {
            // The record must fit the form in which the object will be read.
            stored = self.cluster.get(&id).await?.unwrap_or(stored);
        }
        if let Some(record) = fitted.recording(&stored, self.is_autoscaled(written)) {
            for attempts_left in (0..PATCH_ATTEMPTS).rev() {
                match self.cluster.patch(&stored, record.clone()).await {
                    Err(error) if error.cause.is_conflict() && attempts_left > 0 => {
                        let Some(fresh) = self.cluster.get(&id).await? else { return Ok(()) };
                        stored = fresh;
                    }
                    patched => {
                        stored = patched?;
                        break;
                    }
                }
            }
        }
        Ok(self.cluster.restore_managers(&stored, fitted.original.managers()).await?)
    }
}
