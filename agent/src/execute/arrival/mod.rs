//! The destination's side: checking a snapshot, creating its objects, keeping them equal to it, and verifying them.

mod admission;
mod check;
mod create;
mod fetch;
mod mend;
mod offers;
mod sync;
mod verify;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use offers::describe_source;
use transship_api::{
    SnapshotId,
    resources::Volumes,
    wire::{Findings, Order, Side},
};
use transship_snapshot::{
    Kind, Object, ObjectId,
    check::Check,
    fit::{self, Fitted, Source},
};
use transship_system::local::is_link;

use super::{signposts, slot::Received, step::Step};
use crate::{
    cluster::{ApiError, Objects, Write},
    failure::Failure,
};

/// From this many objects of a kind on, one list is quicker than asking for each.
const LIST_FROM: usize = 4;

/// A snapshot's objects in this cluster's form, beside what the cluster has under their names.
struct Arrival<'a> {
    cluster: &'a Objects,
    order: &'a Order,
    /// What marks an object as made from this snapshot.
    mark: String,
    objects: Vec<Fitted>,
    autoscaled: BTreeSet<ObjectId>,
    present: BTreeMap<ObjectId, Object>,
    /// The Services of Systems' links that have such names. They count as absent, and give way.
    links: BTreeMap<ObjectId, Object>,
    has_namespace: bool,
}

impl<'a> Arrival<'a> {
    /// An object that cannot be fitted or read is left out, and blocks in `check`.
    async fn read(
        cluster: &'a Objects,
        order: &'a Order,
        (mark, originals): (String, &[Object]),
        check: &mut Check<'_>,
    ) -> Result<Self, Failure> {
        let is_autoscaled = fit::autoscaled(originals);
        let autoscaled = originals.iter().filter(|object| is_autoscaled(object)).map(Object::id).collect();
        let mut objects = Vec::new();
        for original in originals {
            let versions = cluster.served(original.kind()).await?.map(|served| served.api_versions).unwrap_or_default();
            match fitted(original, &versions, order, is_autoscaled(original)) {
                Ok(fitted) => objects.push(fitted),
                Err(reason) => check.block(reason),
            }
        }
        objects.sort_by_key(|fitted| fitted.object.id());
        let (has_namespace, reads) = futures::join!(cluster.namespace_exists(), namesakes(cluster, &objects));
        let (has_namespace, mut present) = (has_namespace?, BTreeMap::new());
        for (kind, read) in reads.into_iter().filter(|_| has_namespace) {
            match refusal(read)? {
                Ok(found) => present.extend(found.into_iter().map(|live| (live.id(), live))),
                Err(reason) => {
                    check.block(format!("{reason}; grant the agent {kind} in its chart's moreKinds"));
                    objects.retain(|fitted| fitted.object.kind() != kind);
                }
            }
        }
        if let Some(leaving) = present.values().find(|live| live.is_being_deleted()) {
            return Err(Failure::Passing(format!("{} is still being deleted here", leaving.id())));
        }
        let (links, present) = present.into_iter().partition(|(_, live)| is_link(live));
        Ok(Self { cluster, order, mark, objects, autoscaled, present, links, has_namespace })
    }

    fn missing(&self) -> Vec<&Fitted> {
        self.objects.iter().filter(|fitted| !self.present.contains_key(&fitted.object.id())).collect()
    }

    fn is_autoscaled(&self, object: &Object) -> bool {
        self.autoscaled.contains(&object.id())
    }

    fn has_made(&self, live: &Object) -> bool {
        live.made_from() == Some(&self.mark)
    }

    /// Judges what is here already, apart from what this very snapshot has made.
    async fn judge_present(&self, in_use: bool, check: &mut Check<'_>) -> Result<(), Failure> {
        let mut idle = Vec::new();
        for fitted in &self.objects {
            let live = self.present.get(&fitted.object.id());
            if self.is_filled(fitted) {
                live.into_iter().for_each(|live| check.claim_to_fill(live, &self.order.application.name));
                continue;
            }
            if fitted.source.consignment.is_some() && self.order.rules.volumes != Some(Volumes::Empty) {
                check.block(format!("spec.volumes no longer says what becomes of {}; set it", fitted.object.id()));
            }
            if live.is_some_and(|live| self.has_made(live)) {
                continue;
            }
            if let Some(live) = live {
                check.namesake(fitted, live, in_use);
            }
            if !(in_use && live.is_some()) {
                idle.push(&fitted.object);
            }
        }
        self.judge_claims(idle, check).await
    }

    /// Judges the claims that the StatefulSets and custom resources among these objects would take over.
    async fn judge_claims(&self, mut sets: Vec<&Object>, check: &mut Check<'_>) -> Result<(), Failure> {
        sets.retain(|object| object.kind() == Kind::StatefulSet || object.kind().is_custom());
        if self.has_namespace && !sets.is_empty() {
            let is_filled =
                |claim: &Object| self.objects.iter().any(|it| self.is_filled(it) && it.object.id() == claim.id());
            let claims = self.cluster.list(Kind::PersistentVolumeClaim, |claim| !is_filled(claim)).await?;
            sets.into_iter().for_each(|set| check.kept_claims(set, &claims));
        }
        Ok(())
    }
}

/// Fits an object in an API version that both clusters serve: its own if possible, else the one preferred here.
fn fitted(original: &Object, served: &[String], order: &Order, autoscaled: bool) -> Result<Fitted, String> {
    let (id, own, others) = (original.id(), original.text("/apiVersion"), Source::of(original).versions);
    let version = match served.iter().any(|version| version == own) {
        true => None,
        false if served.is_empty() => {
            return Err(format!("{id} is of a kind that this cluster lacks; install its CRD"));
        }
        false => {
            let shared = served.iter().find_map(|version| others.iter().find(|form| form["apiVersion"] == **version));
            Some(shared.ok_or_else(|| {
                let here = transship_api::listed(served);
                format!("{id} is {own}, and this cluster serves only {here}; upgrade its CRD in one of the clusters")
            })?)
        }
    };
    let fitted = fit::apply(original, version, &order.fit, autoscaled)?;
    // What is no member would be out of the reach of every stop.
    let members = order.members.or_named(&order.application.name);
    let is_member = |object: &Object| object.is_member_of(&order.application.name, &members);
    if id.kind.is_workload() && is_member(original) && !is_member(&fitted.object) {
        return Err(format!("an override takes {id} out of the application's workloads; correct it"));
    }
    Ok(fitted)
}

/// Claims beside the workloads in this cluster's form, which say where their pods could run here.
fn fitted_workloads(originals: &[Object], order: &Order, claims: &[Object]) -> Result<Vec<Object>, String> {
    let workloads = originals.iter().filter(|object| object.template().is_object());
    let fitted = workloads.map(|original| Ok(fit::apply(original, None, &order.fit, false)?.object));
    fitted.chain(claims.iter().cloned().map(Ok)).collect()
}

/// The live objects with the names of these, kind by kind.
async fn namesakes(cluster: &Objects, objects: &[Fitted]) -> Vec<(Kind, Result<Vec<Object>, ApiError>)> {
    let reads = objects.chunk_by(|a, b| a.object.kind() == b.object.kind()).map(|same| async move {
        let (kind, mut ids) = (same[0].object.kind(), BTreeSet::from_iter(same.iter().map(|it| it.object.id())));
        let read = async {
            if ids.len() >= LIST_FROM {
                let listed = cluster.list(kind, |live| ids.contains(&live.id())).await?;
                if !matches!(kind, Kind::Secret | Kind::ConfigMap) {
                    return Ok(listed);
                }
                ids = listed.iter().map(Object::id).collect();
            }
            Objects::each(ids.iter().map(|id| cluster.get(id)))
                .await
                .into_iter()
                .filter_map(Result::transpose)
                .collect()
        };
        (kind, read.await)
    });
    Objects::each(reads).await
}

fn running_once(objects: &[Object]) -> BTreeSet<ObjectId> {
    objects.iter().filter(|object| object.runs_once()).map(Object::id).collect()
}

/// Parts a refusal, which is a finding, from a failure that passes, after which the whole task is tried again.
fn refusal<T>(result: Result<T, ApiError>) -> Result<Result<T, String>, Failure> {
    match result.map_err(Failure::from) {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Refused(reason)) => Ok(Err(reason)),
        Err(passing) => Err(passing),
    }
}

/// Refuses with the first blockers. The findings have them all.
fn verdict(findings: &Findings) -> Result<(), Failure> {
    const NAMED: usize = 3;
    let (named, rest) = findings.blockers.split_at(findings.blockers.len().min(NAMED));
    match (named.join(". "), rest.len()) {
        (none, _) if none.is_empty() => Ok(()),
        (all, 0) => Err(Failure::Refused(all)),
        (some, more) => Err(Failure::Refused(format!("{some}. And {more} more"))),
    }
}

impl Step<'_> {
    /// The order behind the record. Maps and overrides are not stored, since a snapshot needs the hub anyway.
    fn terms(&self) -> Result<Arc<Received>, Failure> {
        let received = self.received.clone().filter(|received| received.order.standing == self.spec.record.standing);
        received.ok_or_else(|| Failure::Passing("the agent waits for the hub's order".to_owned()))
    }

    pub async fn check(&mut self, snapshot: &SnapshotId, in_use: bool) -> Result<(), Failure> {
        let (originals, received) = (self.open(snapshot).await?, self.terms()?);
        let (order, mut check) = (&received.order, Check::new(&received.order.rules.acknowledged));
        let arrival = Arrival::read(&self.objects, order, (self.mark(snapshot), &originals), &mut check).await?;
        arrival.judge_present(in_use, &mut check).await?;
        let job = arrival.verification(&mut check).await?;
        arrival.judge_new(&arrival.missing(), job.as_ref(), &mut check).await?;
        arrival.judge_copy(&self.movers(snapshot, Side::Destination), &mut check).await?;
        fit::idle_overrides(&originals, &order.fit).into_iter().for_each(|warning| check.warn(warning));
        let rewritten = arrival.objects.iter().filter_map(Fitted::rewritten).collect();
        verdict(self.memory.attempts.findings.insert(Findings { rewritten, ..check.finish() }))
    }

    pub async fn create(&mut self, snapshot: &SnapshotId, in_use: bool) -> Result<(), Failure> {
        let (originals, received) = (self.open(snapshot).await?, self.terms()?);
        let (order, mut check) = (&received.order, Check::new(&received.order.rules.acknowledged));
        let _writing = self.slot.writing.lock().await;
        signposts::take_down(&self.objects, &self.spec).await?;
        let arrival = Arrival::read(&self.objects, order, (self.mark(snapshot), &originals), &mut check).await?;
        // Workloads that an earlier try has made are no copy of the user's.
        let in_use = in_use && !arrival.present.values().any(|live| arrival.has_made(live));
        arrival.judge_present(in_use, &mut check).await?;
        arrival.demand_data(snapshot, &mut check);
        verdict(&check.finish())?;
        if !arrival.has_namespace {
            self.objects.create_namespace(Write::Real).await?;
        }
        let missing = arrival.missing();
        arrival.create_with_pause(&missing, self.give_way(&missing)).await?;
        self.spec.started = running_once(&originals);
        arrival.settle_earlier().await
    }
}
