//! The destination's side of a copy: claims that may be filled, the movers that fill them, and the proof that they did.

use std::{collections::BTreeMap, time::Duration};

use futures::future::try_join_all;
use tokio::time::Instant;
use transship_api::{
    SnapshotId,
    resources::Volumes,
    wire::{Gauge, MoverStage, MoverStatus, Side},
};
use transship_snapshot::{
    Kind, Object, ObjectId,
    check::Check,
    fit::Fitted,
    volumes::{self, Cargo, Consignment, Data, Mover},
};

use super::{Arrival, refusal, verdict};
use crate::{
    cluster::{Objects, Write},
    execute::{
        step::Step,
        volumes::{Movers, follow, note},
    },
    failure::Failure,
};

/// How long one step follows the movers before it reports their progress.
const FOLLOW_FOR: Duration = Duration::from_secs(1);

impl Arrival<'_> {
    /// Whether it is a claim that comes with its data.
    pub(super) fn is_filled(&self, fitted: &Fitted) -> bool {
        fitted.source.consignment.is_some() && self.order.rules.volumes == Some(Volumes::Copy)
    }

    fn claims(&self) -> impl Iterator<Item = (&Fitted, Option<&Object>)> {
        let filled = self.objects.iter().filter(|fitted| self.is_filled(fitted));
        filled.map(|fitted| (fitted, self.present.get(&fitted.object.id())))
    }

    fn cargoes(&self) -> BTreeMap<Consignment, Cargo> {
        volumes::consigned(&Vec::from_iter(self.claims().map(|(fitted, _)| fitted.original.clone())))
    }

    fn data(&self, claim: &Object) -> Option<Data> {
        claim.data(&self.order.application.name)
    }

    /// Whether movers could run here, and the claims that are here already could be used.
    pub(super) async fn judge_copy(&self, movers: &Movers<'_>, check: &mut Check<'_>) -> Result<(), Failure> {
        let cargoes = self.cargoes();
        let Some((consignment, cargo)) = cargoes.first_key_value() else { return Ok(()) };
        let objects = Vec::from_iter(self.objects.iter().map(|fitted| fitted.object.clone()));
        let trial = async {
            let mover = movers.plan(cargo, consignment.clone(), &objects)?;
            if self.has_namespace {
                movers.own_mounts(&Vec::from_iter(cargoes.values().cloned())).await?;
                movers.create_pod(&mover, Write::DryRun).await?;
            }
            Ok(())
        };
        match trial.await {
            Err(Failure::Refused(reason)) => check.block(reason),
            other => other?,
        }
        for outcome in self.mend_claims(Write::DryRun).await {
            outcome?.into_iter().for_each(|reason| check.block(reason));
        }
        Ok(())
    }

    /// Makes kept claims like the source's, and as large. Gives the reasons why not.
    async fn mend_claims(&self, write: Write) -> Vec<Result<Option<String>, Failure>> {
        let kept =
            self.claims().filter_map(|(fitted, live)| Some((fitted, live.filter(|it| self.data(it).is_some())?)));
        let mends = kept.filter_map(|(fitted, live)| Some((live, fitted.refilling(live)?)));
        Objects::each(mends.map(|(live, patch)| async move {
            let refused = refusal(self.cluster.patch_as(live, patch, write).await)?.err();
            Ok(refused.map(|why| format!("{why}; delete that claim, which an earlier move has left")))
        }))
        .await
    }

    /// Creates the claims that are missing. True if all were there already.
    async fn provide_claims(&self) -> Result<bool, Failure> {
        let application = &self.order.application.name;
        let incomplete = |fitted: &Fitted| {
            let mut marked = fitted.clone();
            marked.object.merge(&fitted.object.noting(application, Some(Data::Incomplete)).unwrap_or_default());
            marked
        };
        let missing = Vec::from_iter(self.claims().filter(|(_, live)| live.is_none()).map(|it| incomplete(it.0)));
        if !missing.is_empty() && !self.has_namespace {
            self.cluster.create_namespace(Write::Real).await?;
        }
        self.create(&Vec::from_iter(&missing)).await?;
        for outcome in self.mend_claims(Write::Real).await {
            outcome?.map_or(Ok(()), |reason| Err(Failure::Refused(reason)))?;
        }
        Ok(missing.is_empty())
    }

    /// The fingerprints of claims that an earlier move verified, and on which the application may have started.
    fn expected(&self, cargo: &Cargo, snapshot: &SnapshotId) -> BTreeMap<String, String> {
        let fingerprint = |claim: &Object| match self.data(claim)? {
            Data::Verified { snapshot: of, fingerprint } if of != *snapshot => Some((claim.name().into(), fingerprint)),
            _ => None,
        };
        self.present.values().filter(|live| cargo.has(live)).filter_map(fingerprint).collect()
    }

    /// Marks a cargo's claims as its mover's stage says.
    async fn note_stage(&self, cargo: &Cargo, stage: &MoverStage, snapshot: &SnapshotId) -> Result<(), Failure> {
        let notes = self.present.values().filter(|live| cargo.has(live)).map(|claim| async move {
            let data = match stage {
                MoverStage::Starting | MoverStage::Failed(_) | MoverStage::Refused => return Ok(()),
                MoverStage::Copying | MoverStage::CaughtUp | MoverStage::Finishing => Data::Incomplete,
                MoverStage::Verified(fingerprints) => {
                    let unverified = || Failure::Refused(format!("its mover has not verified {}", claim.id()));
                    let fingerprint = fingerprints.get(claim.name()).ok_or_else(unverified)?.clone();
                    Data::Verified { snapshot: snapshot.clone(), fingerprint }
                }
            };
            note(self.cluster, &self.order.application.name, claim, Some(data)).await
        });
        Objects::each(notes).await.into_iter().collect()
    }

    /// The application never starts on claims that this very move has not verified.
    pub(super) fn demand_data(&self, snapshot: &SnapshotId, check: &mut Check<'_>) {
        for (fitted, live) in self.claims() {
            let data = live.and_then(|claim| self.data(claim));
            if !matches!(&data, Some(Data::Verified { snapshot: of, .. }) if of == snapshot) {
                check.block(format!("the data of {} has not been copied here; try the move again", fitted.object.id()));
            }
        }
    }
}

impl Step<'_> {
    /// Whether the movers have caught up or, if this is the `last` pass, have verified everything.
    pub async fn fetch(&mut self, snapshot: &SnapshotId, last: bool) -> Result<bool, Failure> {
        let (originals, received, cluster) = (self.open(snapshot).await?, self.terms()?, self.objects.clone());
        let (order, mut check) = (&received.order, Check::new(&received.order.rules.acknowledged));
        let claims = Vec::from_iter(originals.iter().filter(|it| it.kind() == Kind::PersistentVolumeClaim).cloned());
        let arrival = Arrival::read(&cluster, order, (self.mark(snapshot), &claims), &mut check).await?;
        arrival.judge_present(false, &mut check).await?;
        if let Some(empty) = arrival.objects.iter().find(|claim| !arrival.is_filled(claim)) {
            check.block(format!("spec.volumes changed after {} was sealed; try again", empty.object.id()));
        }
        verdict(&check.finish())?;
        self.expect_data(claims.iter().map(Object::id)).await?;
        if !arrival.provide_claims().await? {
            return Ok(false);
        }

        let (mut orders, cargoes) = (self.orders.clone(), arrival.cargoes());
        let users = super::fitted_workloads(&originals, order, &claims).map_err(Failure::Refused)?;
        let movers = self.movers(snapshot, Side::Destination);
        let plan = |(consignment, cargo): (&Consignment, &Cargo)| {
            let mut mover = movers.plan(cargo, consignment.clone(), &users)?;
            mover.settings.expected = arrival.expected(cargo, snapshot);
            Ok(mover)
        };
        let wanted: Vec<Mover<'_>> = cargoes.iter().map(plan).collect::<Result<_, Failure>>()?;
        if self.memory.attempts.gauge.is_none() && !last {
            movers.own_mounts(&Vec::from_iter(cargoes.values().cloned())).await?;
        }
        if !movers.ensure(&wanted).await? {
            return Ok(false);
        }
        let (until, private) = (Instant::now() + FOLLOW_FOR, self.executor.tracker.private);
        let looks = cargoes.values().zip(&wanted).map(|(cargo, mover)| {
            let goal = Goal::of(last, cargo.is_exclusive(&claims), !mover.settings.expected.is_empty());
            let (arrival, cluster) = (&arrival, &cluster);
            async move {
                let status = follow(cluster, &mover.name(), private, until, |stage| goal.ends_the_wait(stage)).await?;
                arrival.note_stage(cargo, &status.stage, snapshot).await?;
                goal.judge(status)
            }
        });
        let judged = tokio::select! {
            judged = try_join_all(looks) => judged?,
            Ok(()) = orders.changed() => return Ok(false),
        };
        // Following has taken its time, so the next step need not wait.
        if Instant::now() >= until {
            self.memory.waits.reset();
        }
        let done = judged.iter().all(|(done, _)| *done);
        self.memory.attempts.gauge = Some(judged.into_iter().map(|it| it.1).fold(Gauge::default(), Gauge::beside));
        Ok(done)
    }

    /// Claims and movers are noted before they exist, so that they are reported and cleared away whatever happens.
    async fn expect_data(&mut self, claims: impl Iterator<Item = ObjectId>) -> Result<(), Failure> {
        let known = self.spec.data.len();
        self.spec.data.extend(claims);
        if self.spec.data.len() > known {
            self.memory.sight.around = None;
        }
        self.spec.has_movers = true;
        self.store().await
    }
}

/// What a step waits for from one mover.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// It has found the claims as they were left. They are then marked, and a mover that expects nothing takes over.
    Admitted,
    /// Nothing can be copied before the stop, so it is enough that the mover runs.
    Started,
    CaughtUp,
    Verified,
}

impl Goal {
    fn of(last: bool, exclusive: bool, expects: bool) -> Self {
        match () {
            () if expects => Self::Admitted,
            () if last => Self::Verified,
            () if exclusive => Self::Started,
            () => Self::CaughtUp,
        }
    }

    fn ends_the_wait(self, stage: &MoverStage) -> bool {
        match stage {
            MoverStage::Starting | MoverStage::Refused => false,
            MoverStage::Failed(_) | MoverStage::Verified(_) => true,
            MoverStage::Copying => matches!(self, Self::Admitted | Self::Started),
            MoverStage::CaughtUp | MoverStage::Finishing => self != Self::Verified,
        }
    }

    fn judge(self, MoverStatus { stage, mut gauge }: MoverStatus) -> Result<(bool, Gauge), Failure> {
        let reached = self.ends_the_wait(&stage);
        match stage {
            MoverStage::Failed(why) => return Err(Failure::Refused(why)),
            MoverStage::Refused => "the hub does not accept the mover's ticket".clone_into(&mut gauge.trouble),
            _ if reached => gauge.trouble.clear(),
            _ => {}
        }
        Ok((reached && self != Self::Admitted, gauge))
    }
}
