//! Keeping what a System has deployed as its manifests say.

use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::time::Instant;
use transship_api::{
    AppKey,
    resources::Raw,
    wire::{ComponentOrder, SystemOrder},
};
use transship_snapshot::Object;
use transship_system::local::{deployed, having_run, is_due, renaming, updated};

use super::site::{RETRY_AFTER, Site};
use crate::{
    cluster::{Objects, SCAN_LASTS},
    failure::Failure,
};

/// Extras can be of any kind, so they are not watched. They are read when the manifests change, and now and then.
#[derive(Default)]
pub(super) struct Applied {
    manifests: Vec<Vec<Raw>>,
    next: Option<Instant>,
    troubles: Vec<String>,
}

impl Applied {
    pub fn due_in(&self) -> Duration {
        self.next.map_or(Duration::ZERO, |next| next.saturating_duration_since(Instant::now()))
    }
}

impl Site {
    /// Returns what could not be done.
    pub(super) async fn apply(&self, order: &SystemOrder, applied: &mut Applied) -> Vec<String> {
        let manifests = || order.components.iter().map(|component| &component.manifests);
        if !manifests().eq(&applied.manifests) || applied.next.is_none_or(|next| next <= Instant::now()) {
            let results = Objects::each(order.components.iter().map(|component| self.apply_to(component))).await;
            let pause = if results.iter().all(|result| *result == Ok(true)) { SCAN_LASTS } else { RETRY_AFTER };
            *applied = Applied {
                manifests: manifests().cloned().collect(),
                next: Some(Instant::now() + pause),
                troubles: results.iter().filter_map(|it| it.as_ref().err()).map(ToString::to_string).collect(),
            };
        }
        applied.troubles.clone()
    }

    /// False if the component is absent or halted, so that nothing was done.
    async fn apply_to(&self, component: &ComponentOrder) -> Result<bool, Failure> {
        let manifests: Result<Vec<Object>, _> =
            component.manifests.iter().map(|raw| Object::deserialize(&raw.0)).collect();
        let manifests =
            manifests.map_err(|cause| Failure::Refused(format!("a manifest of {}: {cause}", component.name)))?;
        let Some((first, extras)) = manifests.split_first() else { return Ok(true) };
        let (application, namespace) = (&component.application, self.cluster.namespace.clone());
        let refused = |why: String| Failure::Refused(format!("component {}: {why}", component.name));
        let renamed = renaming(&manifests, application, &self.mirror.sight.lock().objects);
        if let Some(why) = renamed {
            return Err(refused(why));
        }
        let lead = self.mirror.get(&first.id()).filter(|live| live.resuming().is_none() && !live.is_being_deleted());
        let fit = self.fits.borrow().get(&AppKey { namespace, name: application.clone() }).cloned();
        let (Some(lead), Some(fit)) = (lead, fit) else { return Ok(false) };
        let update = async |manifest: &Object| {
            let unfit = Mutex::new(None);
            let decide = |live: &Object| {
                updated(live, manifest, application, &fit).map_err(|why| *unfit.lock() = Some(why)).ok()?
            };
            let exists = self.change(&manifest.id(), Some(manifest.text("/apiVersion")), decide).await?;
            unfit.into_inner().map_or(Ok(exists), |why| Err(refused(why)))
        };
        // The new pods may need a new extra.
        for extra in extras {
            if !update(extra).await? && is_due(extra, &lead) {
                self.create(&deployed(extra, application, &fit).map_err(refused)?).await?;
            }
        }
        if having_run(&lead, extras) != lead {
            self.change(&lead.id(), None, |live| Some(having_run(live, extras))).await?;
        }
        update(first).await
    }
}
