//! The marks on claims, and the deletion of claims whose marks say that they hold nothing of their own.

use futures::future::try_join_all;
use serde_json::Value;
use transship_api::{AppName, SnapshotId, ledger::Stance, listed, resources::Volumes};
use transship_runtime::now;
use transship_snapshot::{Kind, Object, ObjectId, still_used, volumes::Data};

use crate::{
    cluster::Objects,
    execute::{observe::Observation, step::Step},
    failure::Failure,
};

pub async fn note(cluster: &Objects, application: &AppName, claim: &Object, data: Option<Data>) -> Result<(), Failure> {
    cluster.change(claim, |claim| Ok(claim.noting(application, data.clone()))).await
}

/// One merge patch for two that set only annotations. A null must stay, since it removes one.
fn with_annotations(mut patch: Value, other: Value) -> Value {
    for (key, value) in other["metadata"]["annotations"].as_object().into_iter().flatten() {
        patch["metadata"]["annotations"][key] = value.clone();
    }
    patch
}

impl Step<'_> {
    /// For a source that is being removed: what it offered after its stop now runs elsewhere.
    pub async fn supersede_claims(&mut self, snapshot: &SnapshotId) -> Result<(), Failure> {
        let Some(offer) = self.spec.offer.as_ref().filter(|offer| offer.stopped && offer.snapshot == *snapshot) else {
            return Ok(());
        };
        let (cluster, application) = (&self.objects, &self.spec.application.name);
        let notes = offer.cargoes.iter().flat_map(|cargo| &cargo.0).map(|name| async move {
            match cluster.get(&ObjectId::new(Kind::PersistentVolumeClaim, name)).await? {
                Some(claim) => note(cluster, application, &claim, Some(Data::Superseded)).await,
                None => Ok(()),
            }
        });
        Objects::each(notes).await.into_iter().collect::<Result<(), _>>()?;
        self.spec.offer = None;
        Ok(())
    }

    /// Claims that the application runs on are its own again, and bear its restriction.
    pub async fn reclaim(&self, observation: &Observation) {
        let (stance, application) = (self.spec.stance(now()), &self.spec.application.name);
        let in_use = observation.seen.is_active() && stance != Stance::Start && !stance.stops();
        let restricted = !self.spec.record.standing.restricted_data.is_empty();
        let copied = self.spec.rules.volumes == Some(Volumes::Copy);
        let claims = observation.contents.iter().filter(|_| in_use).flat_map(|contents| &contents.claims);
        let mark = |claim: &Object| {
            let restriction = claim.restricting(application, restricted).filter(|_| copied || !restricted);
            Ok(claim.noting(application, None).into_iter().chain(restriction).reduce(with_annotations))
        };
        let notes = claims.map(|claim| self.objects.change(claim, mark));
        // The next resync tries again. A failure here must not keep the copy from being reported.
        for failure in Objects::each(notes).await.into_iter().filter_map(Result::err) {
            tracing::warn!(application = %self.spec.application, "{failure}");
        }
    }

    pub async fn purge(&mut self) -> Result<(), Failure> {
        let (cluster, application) = (&self.objects, &self.spec.application.name);
        let _writing = self.slot.writing.lock().await;
        let marked = cluster.list(Kind::PersistentVolumeClaim, |claim| claim.data(application).is_some()).await;
        let is_whole = |claim: &Object| matches!(claim.data(application), Some(Data::Verified { .. }));
        let (whole, claims): (Vec<_>, Vec<_>) = cluster.or_absent(marked).await?.into_iter().partition(is_whole);
        if !claims.is_empty() {
            let kinds = Kind::WORKLOADS.into_iter().chain([Kind::Pod]);
            let users = try_join_all(kinds.map(|kind| cluster.list(kind, |it| !it.is_mover()))).await?;
            let used = still_used(&claims, &users.concat());
            if !used.is_empty() {
                let uses = listed(used.iter().map(|(claim, user)| format!("{user} uses {claim}")));
                return Err(Failure::Refused(format!("{uses}; delete the claims yourself once it does not")));
            }
            let deletions = Objects::each(claims.iter().map(|claim| cluster.delete(claim))).await;
            deletions.into_iter().collect::<Result<(), _>>()?;
            let claims = listed(claims.iter().map(Object::name));
            tracing::info!(application = %self.spec.application, claims, "purged");
            self.memory.sight.refresh();
        }
        match listed(whole.iter().map(Object::id)) {
            none if none.is_empty() => Ok(()),
            whole => Err(Failure::Refused(format!("the application may have run on {whole}; delete that yourself"))),
        }
    }
}
