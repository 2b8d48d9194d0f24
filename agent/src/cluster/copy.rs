//! The copy of an application in this cluster: its workloads, and what their controllers and operators have made.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use futures::{
    StreamExt,
    future::{OptionFuture, join, try_join_all},
    stream,
};
use tokio::time::Instant;
use transship_runtime::CallError;
use transship_snapshot::{Family, Kind, Membership, Object, ObjectId, workload::SAVED};

use super::{ApiError, Objects, SCAN_LASTS, ago, scan::Scan};

/// An owner that is gone or cluster-wide is never found, and must not cause a scan at every step.
const RESCAN_AFTER: Duration = Duration::from_secs(1);

/// How much of a namespace to read.
#[derive(Clone, Default)]
pub struct Reach {
    /// `Secret` stands for the workloads that are saved in Secrets.
    pub kinds: BTreeSet<Kind>,
    /// Also the custom kinds that the namespace had objects of, at some moment after this one.
    pub custom: Option<Instant>,
}

impl Reach {
    /// Everything, as it is now.
    pub fn all() -> Self {
        let kinds = Kind::WORKLOADS.into_iter().chain([Kind::Pod, Kind::Secret]).collect();
        Self { kinds, custom: Some(Instant::now()) }
    }

    /// Adds what a routine look needs. The pod watch tells of bare pods.
    pub fn widen(&mut self) {
        self.kinds.extend(Kind::WORKLOADS);
        self.custom.get_or_insert_with(|| ago(SCAN_LASTS));
    }
}

#[derive(Default)]
pub struct LocalCopy {
    pub membership: Membership,
    pub family: Family,
    /// Saved workloads that exist again.
    pub(super) outdated: Vec<Object>,
    /// Present if custom kinds were read.
    pub(super) scan: Option<Arc<Scan>>,
}

impl Objects {
    /// Enough to hide the round trips of a large application, and too few to crowd the API server.
    const CALLS_AT_ONCE: usize = 16;

    /// Runs all the calls, a few at a time, and returns their results in order.
    pub async fn each<T>(calls: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
        stream::iter(calls).buffered(Self::CALLS_AT_ONCE).collect().await
    }
}

fn has_custom_owner(object: &Object) -> bool {
    object.owner().is_some_and(|owner| owner.kind.is_custom())
}

/// Fails if it could not see a kind that has a member.
async fn scan_for(objects: &Objects, membership: &Membership, since: Instant) -> Result<Arc<Scan>, ApiError> {
    let scan = objects.scan(since).await?;
    let hidden = |id: &&ObjectId| scan.unreadable.contains(&id.kind) || scan.failing.contains(&id.kind);
    let Some(id) = membership.known.iter().find(hidden) else { return Ok(scan) };
    let message = "its kind cannot be listed; check the chart's moreKinds".to_owned();
    let cause = CallError::Refused { code: 403, reason: "Forbidden".to_owned(), message };
    Err(ApiError::new(format_args!("read {id}"), cause))
}

async fn saved_workloads(objects: &Objects) -> Result<Vec<Object>, ApiError> {
    match objects.list_labelled(Kind::Secret, SAVED).await {
        // An agent that may not read Secrets has saved nothing in one, and must still be able to stop the rest.
        Err(error) if error.is_forbidden() => Ok(Vec::new()),
        secrets => Ok(secrets?.iter().filter_map(Object::from_saved).collect()),
    }
}

impl LocalCopy {
    pub async fn read(objects: &Objects, membership: Membership, mut reach: Reach) -> Result<Self, ApiError> {
        let mut read = objects.or_absent(Self::list(objects, &membership, &reach).await).await?;
        if reach.custom.is_none() && read.0.iter().any(|it| has_custom_owner(it) && membership.claims(it)) {
            reach.widen();
            read = objects.or_absent(Self::list(objects, &membership, &reach).await).await?;
        }
        // An operator that is starting or stopping may have made the first object of a kind since the scan.
        let has_unseen_owner =
            |scan: &Arc<Scan>| read.0.iter().filter_map(Object::owner).any(|it| scan.missed(it.kind));
        if membership.in_motion && read.1.as_ref().is_some_and(has_unseen_owner) {
            reach.custom = Some(ago(RESCAN_AFTER));
            read = objects.or_absent(Self::list(objects, &membership, &reach).await).await?;
        }
        let (found, scan) = read;
        let (saved, mut live): (Vec<_>, Vec<_>) = found.into_iter().partition(Object::is_saved);
        let exists = |saved: &Object| live.iter().any(|live| !live.is_being_deleted() && live.id() == saved.id());
        let (mut outdated, saved): (Vec<_>, Vec<_>) = saved.into_iter().partition(exists);
        // Of two objects with one name the later counts, so a saved one stands in for its own that is on the way out.
        live.extend(saved);
        let mut family = Family::find(&membership, live, scan.as_ref().map(|it| it.scales.clone()).unwrap_or_default());
        outdated.retain(|saved| family.workloads.iter().any(|workload| workload.id() == saved.id()));
        if family.has_custom_member() {
            family.owned_claims = objects.list(Kind::PersistentVolumeClaim, |claim| family.owns(claim)).await?;
        }
        Ok(Self { membership, family, outdated, scan })
    }

    /// The members that no custom resource has a say in. It serves to halt them, and tells nothing of the whole copy.
    pub async fn read_built_in(objects: &Objects, membership: Membership) -> Result<Self, ApiError> {
        let reach = Reach { kinds: Kind::WORKLOADS.into_iter().chain([Kind::Pod]).collect(), custom: None };
        let (mut found, _) = Self::list(objects, &membership, &reach).await?;
        found.retain(|object| !has_custom_owner(object));
        Ok(Self { family: Family::find(&membership, found, BTreeMap::new()), membership, ..Self::default() })
    }

    async fn list(
        objects: &Objects,
        membership: &Membership,
        reach: &Reach,
    ) -> Result<(Vec<Object>, Option<Arc<Scan>>), ApiError> {
        let keep = |object: &Object| match object.kind() {
            Kind::Custom(_) => true,
            Kind::Job if object.is_made_by_built_in() => true,
            _ => has_custom_owner(object) || (membership.claims(object) && !object.is_made_by_built_in()),
        };
        let list = async |kind: &Kind| match *kind {
            Kind::Secret => saved_workloads(objects).await,
            kind => objects.list(kind, keep).await,
        };
        // These are read whatever the scan finds.
        let first: BTreeSet<Kind> =
            reach.kinds.iter().copied().filter(|it| !it.is_custom() && *it != Kind::Pod).collect();
        let scan = OptionFuture::from(reach.custom.map(|since| scan_for(objects, membership, since)));
        let (scan, found) = join(scan, try_join_all(first.iter().map(list))).await;
        let (scan, mut found) = (scan.transpose()?, found?.concat());

        let mut kinds = reach.kinds.clone();
        kinds.extend(scan.iter().flat_map(|scan| &scan.occupied));
        let operated = kinds.iter().any(|kind| kind.is_custom());
        if operated {
            kinds.extend(Kind::WORKLOADS.into_iter().chain([Kind::ReplicaSet]));
            kinds.remove(&Kind::Pod);
        } else if kinds.contains(&Kind::CronJob) {
            kinds.insert(Kind::Job);
        }
        found.extend(try_join_all(kinds.difference(&first).map(list)).await?.concat());
        found.sort_by_key(Object::kind);
        if operated {
            let makers: BTreeSet<ObjectId> = found.iter().filter(|it| has_custom_owner(it)).map(Object::id).collect();
            found.extend(
                objects.list(Kind::Pod, |pod| keep(pod) || pod.maker().is_some_and(|it| makers.contains(&it))).await?,
            );
        }
        Ok((found, scan))
    }

    /// What has to be read to see this copy again.
    pub fn reach(&self) -> Reach {
        let stored = self.workloads().iter().chain(&self.outdated);
        let mut kinds: BTreeSet<Kind> = stored.map(Object::kind).collect();
        if kinds.iter().any(|kind| kind.is_custom() || *kind == Kind::Pod) {
            kinds.insert(Kind::Secret);
        }
        let operated = self.family.has_custom_member() || !self.family.strangers.is_empty();
        kinds.extend(operated.then_some(Kind::Pod));
        let awaited = !self.membership.rules.kinds.is_empty();
        Reach { kinds, custom: (operated || awaited).then(|| ago(SCAN_LASTS)) }
    }

    pub fn workloads(&self) -> &[Object] {
        &self.family.workloads
    }

    /// The Jobs of its CronJobs, also the finished ones, whose pods may still be ending.
    pub fn job_names(&self) -> impl Iterator<Item = &str> {
        self.family.made.iter().map(|(_, made)| made).filter(|made| made.kind() == Kind::Job).map(Object::name)
    }

    /// A workload, and what is halted along with it.
    pub(super) fn parts<'a>(&'a self, workload: &'a Object) -> impl Iterator<Item = &'a Object> {
        let is_part =
            |made: &&Object| workload.kind() == Kind::CronJob && made.kind() == Kind::Job && !made.is_finished();
        [workload].into_iter().chain(self.family.made_by(workload).filter(is_part))
    }

    /// How many workloads are wholly halted.
    pub fn halted(&self) -> usize {
        self.workloads().iter().filter(|workload| self.parts(workload).all(Object::is_halted)).count()
    }

    /// How many workloads bear any mark of a halt.
    pub fn marked(&self) -> usize {
        let has_mark = |part: &Object| {
            part.is_saved() || part.resuming().is_some() || self.outdated.iter().any(|it| it.id() == part.id())
        };
        self.workloads().iter().filter(|workload| self.parts(workload).any(has_mark)).count()
    }

    pub fn is_active(&self) -> bool {
        self.halted() < self.workloads().len()
    }

    /// A controller that has not yet acted on the halt, if there is one.
    pub async fn restless(&self, objects: &Objects) -> Result<Option<ObjectId>, ApiError> {
        let parts = self.workloads().iter().flat_map(|workload| self.parts(workload));
        let controllers: BTreeMap<ObjectId, &Object> =
            parts.chain(self.family.operated()).map(|it| (it.id(), it)).collect();
        if let Some((id, _)) = controllers.iter().find(|(_, controller)| controller.may_start_pods()) {
            return Ok(Some(id.clone()));
        }
        if !controllers.keys().any(|id| id.kind == Kind::Deployment) {
            return Ok(None);
        }
        let keep = |set: &Object| set.may_start_pods() && set.owner().is_some_and(|it| controllers.contains_key(&it));
        Ok(objects.list(Kind::ReplicaSet, keep).await?.first().map(Object::id))
    }
}
