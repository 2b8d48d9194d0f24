//! Deleting a copy. Each object goes only if it is as it was read and nothing else uses it. Claims never go.

mod affected;

use std::collections::{BTreeMap, BTreeSet};

use affected::Affected;
use futures::future::try_join_all;
use transship_snapshot::{Digest, Kind, Object, ObjectId, still_used, workload::SAVED};

use crate::{
    cluster::{ApiError, LocalCopy, Objects, SCAN_LASTS, ago},
    failure::Failure,
    holding::{Doomed, HoldingSpec},
};

/// A controller's status updates race with a deletion, but never for long.
const DELETE_ATTEMPTS: usize = 5;

pub fn doom(object: &Object) -> Doomed {
    // Whoever reads Holdings could try guessed passwords against a digest of a Secret's content.
    let digest = if object.kind() == Kind::Secret { Digest::of_version(object) } else { Digest::of(&object.cleaned()) };
    Doomed { object: object.id(), uid: object.uid().to_owned(), digest }
}

fn version(object: &Object) -> (String, String) {
    (object.uid().to_owned(), object.resource_version().to_owned())
}

/// Deletes what `spec.removing` lists. `read` holds those objects if the list was made from them just now.
pub async fn remove(
    cluster: &Objects,
    spec: &HoldingSpec,
    copy: &LocalCopy,
    mut read: Vec<Object>,
) -> Result<(), Failure> {
    let noted: BTreeSet<_> = read.iter().map(version).collect();
    if read.is_empty() {
        let reads = Objects::each(spec.removing.iter().map(|doomed| cluster.get(&doomed.object))).await;
        read = cluster.or_absent(reads.into_iter().filter_map(Result::transpose).collect()).await?;
        let is_doomed = |saved: &&Object| spec.removing.iter().any(|doomed| doomed.object == saved.id());
        read.retain(|object| !object.is_being_deleted());
        read.extend(copy.workloads().iter().filter(|workload| workload.is_saved()).filter(is_doomed).cloned());
    }
    let unchanged = |object: &Object| noted.contains(&version(object)) || spec.removing.contains(&doom(object));
    let kept = Deletion { cluster, spec, deletable: &unchanged, halted: true }.run(read).await?;
    match kept.first() {
        Some(kept) => Err(Failure::Refused(format!(
            "{} was changed during the move and is kept; delete it if it is not wanted",
            kept.id()
        ))),
        None => copy.leave_finished(cluster).await,
    }
}

/// Deletes what bears the mark of a snapshot, apart from the ConfigMaps and Secrets that were edited here.
pub async fn undo(cluster: &Objects, spec: &HoldingSpec, mark: &str) -> Result<(), Failure> {
    let has_mark = |object: &Object| object.made_from() == Some(mark);
    let objects = marked(cluster, has_mark).await?;
    for edited in objects.iter().filter(|object| object.has_edited_values()) {
        tracing::warn!(application = %spec.application, "{} was edited here, and the rollback keeps it", edited.id());
    }
    let deletable = |object: &Object| has_mark(object) && !object.has_edited_values();
    Deletion { cluster, spec, deletable: &deletable, halted: true }.run(objects).await.map(drop)
}

/// Deletes objects of a running copy, apart from what its pods need and what something else uses. A Service or a
/// policy does not stay for the sake of `own`, the rest of the copy, which it serves.
pub async fn prune(
    cluster: &Objects,
    spec: &HoldingSpec,
    objects: Vec<Object>,
    own: &BTreeSet<ObjectId>,
) -> Result<(), Failure> {
    let uids: BTreeSet<String> = objects.iter().map(|object| object.uid().to_owned()).collect();
    let deletion = Deletion { cluster, spec, deletable: &|it| uids.contains(it.uid()), halted: false };
    let (for_pods, others) =
        objects.into_iter().partition(|it| matches!(it.kind(), Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount));
    deletion.run_despite(others, own).await?;
    deletion.run(for_pods).await.map(drop)
}

/// The objects of any kind that have a mark and no owner. Of Secrets and ConfigMaps it returns only the metadata.
pub async fn marked(cluster: &Objects, has_mark: impl Fn(&Object) -> bool) -> Result<Vec<Object>, ApiError> {
    // Operators copy their resource's annotations to what they make.
    let keep = |object: &Object| has_mark(object) && !object.has_owner() && !object.is_being_deleted();
    let read = async {
        let custom = cluster.scan(ago(SCAN_LASTS)).await?.occupied.clone();
        let lists = try_join_all(Kind::movable().chain(custom).map(|kind| cluster.list(kind, keep)));
        let (lists, saved) = futures::try_join!(lists, cluster.list_labelled(Kind::Secret, SAVED))?;
        Ok(lists.into_iter().flatten().chain(saved.iter().filter_map(Object::from_saved).filter(keep)).collect())
    };
    cluster.or_absent(read.await).await
}

/// Those of a copy's objects that would stay because something else uses them, each with one such user.
pub async fn shared(
    cluster: &Objects,
    spec: &HoldingSpec,
    objects: &[Object],
) -> Result<BTreeMap<ObjectId, ObjectId>, ApiError> {
    let deletion = Deletion { cluster, spec, deletable: &|_| true, halted: false };
    let (workloads, dependencies) = deletion.sort(objects.to_vec());
    Ok(still_used(&dependencies, &affected::users(cluster, spec, &workloads, &dependencies).await?))
}

struct Deletion<'a> {
    cluster: &'a Objects,
    spec: &'a HoldingSpec,
    deletable: &'a dyn Fn(&Object) -> bool,
    /// Whether a member has to be halted.
    halted: bool,
}

impl Deletion<'_> {
    /// The workloads, and the dependencies that are Transship's to delete.
    fn sort(&self, objects: Vec<Object>) -> (Vec<Object>, Vec<Object>) {
        let known = self.spec.known();
        let (workloads, mut dependencies): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|it| it.kind().is_workload() || it.is_halted() || known.contains(&it.id()));
        dependencies.retain(|dependency| self.may_go(dependency));
        (workloads, dependencies)
    }

    /// What has an owner is the owner's to delete.
    fn may_go(&self, it: &Object) -> bool {
        (self.deletable)(it) && !it.has_owner() && !it.reaches_further() && it.kind() != Kind::PersistentVolumeClaim
    }

    /// Deletes the workloads, then the dependencies that nothing uses any more. Returns the workloads that stay.
    async fn run(&self, objects: Vec<Object>) -> Result<Vec<Object>, Failure> {
        self.run_despite(objects, &BTreeSet::new()).await
    }

    async fn run_despite(&self, objects: Vec<Object>, ignored: &BTreeSet<ObjectId>) -> Result<Vec<Object>, Failure> {
        let saved: BTreeSet<ObjectId> = objects.iter().map(Object::id).collect();
        let (mut workloads, mut dependencies) = self.sort(objects);
        let Affected { mut users, owned, rewritten } =
            affected::all(self.cluster, self.spec, &workloads, &dependencies).await?;
        // Controllers go on writing a halted workload's status for a while, and each write would cost a conflict.
        for fresh in rewritten {
            workloads.iter_mut().filter(|read| read.uid() == fresh.uid()).for_each(|read| read.clone_from(&fresh));
        }
        // The garbage collector would take these with their owners.
        let used = still_used(&owned, &users);
        let rescued = |it: &Object| {
            let is_only_here = it.is_tied_by_hand(&workloads) && (!saved.contains(&it.id()) || it.reaches_further());
            it.kind() == Kind::PersistentVolumeClaim || used.contains_key(&it.id()) || is_only_here
        };
        let (rescued, _): (Vec<_>, Vec<_>) = owned.into_iter().partition(rescued);
        let by_dependency =
            |it: &Object| it.owner().is_some_and(|owner| dependencies.iter().any(|it| it.id() == owner));
        let (made, disowned): (Vec<_>, Vec<_>) = rescued.into_iter().partition(by_dependency);
        self.cluster.disown(&disowned, &workloads).await?;

        let kept = self.each(workloads, self.deletable).await?;
        users.extend(kept.iter().cloned().chain(made));
        users.retain(|user| !ignored.contains(&user.id()));
        let used = still_used(&dependencies, &users);
        dependencies.retain(|dependency| !used.contains_key(&dependency.id()));
        self.each(dependencies, &|it| self.may_go(it)).await?;
        Ok(kept)
    }

    /// Returns the objects that stay because they are no longer `deletable`.
    async fn each(&self, objects: Vec<Object>, deletable: &dyn Fn(&Object) -> bool) -> Result<Vec<Object>, Failure> {
        let membership = &self.spec.membership();
        let deletions = objects.into_iter().map(|mut object| async move {
            for _ in 0..DELETE_ATTEMPTS {
                if !deletable(&object) {
                    return Ok(Some(object));
                }
                let is_member = (object.kind().is_workload() && membership.claims(&object))
                    || (object.kind().is_custom() && membership.known.contains(&object.id()) && !object.is_excluded());
                if self.halted && is_member && !object.is_halted() {
                    return Err(Failure::Passing(format!("{} was revived, and is stopped again first", object.id())));
                }
                match self.cluster.delete(&object).await {
                    Err(error) if error.cause.is_conflict() && !object.is_saved() => {
                        match self.cluster.get(&object.id()).await? {
                            Some(fresh) => object = fresh,
                            None => return Ok(None),
                        }
                    }
                    deleted => return Ok(deleted.map(|()| None)?),
                }
            }
            Err(Failure::Passing(format!("{} keeps changing", object.id())))
        });
        Objects::each(deletions).await.into_iter().filter_map(Result::transpose).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn the_note_on_a_secret_follows_its_version_and_tells_nothing_of_its_values() {
        let note = |version: &str, password: &str| {
            let metadata = json!({"name": "db", "uid": "1", "resourceVersion": version});
            doom(&from_value(json!({"kind": "Secret", "metadata": metadata, "data": {"password": password}})).unwrap())
        };
        assert_eq!(note("7", "a"), note("7", "b"));
        assert_ne!(note("7", "a"), note("8", "a"));
    }
}
