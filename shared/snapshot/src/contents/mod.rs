//! Everything that one copy of an application consists of.

mod blockers;
mod closure;
mod releases;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use closure::Closure;
use releases::Release;
use transship_api::resources::Volumes;

use crate::{Family, Kind, Membership, Object, ObjectId, gitops};

/// What was read around an application's workloads.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// Every object of the built-in kinds that are no workloads. Of a Secret or a ConfigMap the metadata is enough,
    /// unless [`Source::wanted`] names it.
    pub objects: Vec<Object>,
    /// The kinds that the agent may not list.
    pub unreadable: BTreeSet<Kind>,
    /// The custom kinds that the API server failed to list.
    pub failing: BTreeSet<Kind>,
}

/// A copy, as it was read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub membership: &'a Membership,
    pub family: &'a Family,
    pub around: &'a Surroundings,
}

#[derive(Debug, Default)]
pub struct Contents {
    /// The live objects that would move, in the order of creation.
    pub objects: Vec<Object>,
    /// What would not, and why.
    pub stays: Vec<String>,
    /// The claims and Secrets that the copy uses and that exist, or that could not be read.
    pub data: BTreeSet<ObjectId>,
    /// The live claims among them.
    pub claims: Vec<Object>,
    /// The kinds of data that could not be read, so that `data` may lack something.
    pub unread_data: Vec<Kind>,
    /// Why it cannot move.
    pub blockers: Vec<String>,
    pub warnings: Vec<String>,
    /// The GitOps marks that nobody has acknowledged, each with what to do.
    pub gitops: Vec<String>,
    /// False if a kind that matters could not be read, so that `objects` may lack something.
    pub complete: bool,
}

fn is_data(kind: Kind) -> bool {
    matches!(kind, Kind::Secret | Kind::PersistentVolumeClaim)
}

impl Source<'_> {
    fn copies_volumes(&self) -> bool {
        self.membership.rules.volumes == Some(Volumes::Copy)
    }

    /// The members come first.
    fn live(&self) -> impl Iterator<Item = &Object> {
        self.family.workloads.iter().chain(&self.family.passive).chain(&self.around.objects)
    }

    /// An override may have changed a reference, and it is the original's that count.
    fn originals(&self) -> Vec<Object> {
        let original = |live: &Object| {
            let mut original = live.original();
            if live.is_tied_by_hand(&self.family.workloads) {
                original.retain("/metadata", |field| field != "ownerReferences");
            }
            original
        };
        self.live().map(original).collect()
    }

    fn closure<'a>(&self, originals: &'a [Object], releases: &[Release<'_>]) -> Closure<'a> {
        let whole = releases.iter().filter(|release| release.travels(self)).map(|release| release.name.to_owned());
        Closure::of(self, originals, &whole.collect())
    }

    /// The Helm records that have to be read whole before anything else is decided.
    pub fn wanted_first(&self) -> Vec<ObjectId> {
        Release::all(self).iter().filter_map(|release| release.record.map(Object::id)).collect()
    }

    /// The Secrets and ConfigMaps that travel, and so have to be read whole.
    pub fn wanted(&self) -> Vec<ObjectId> {
        let originals = self.originals();
        let travelling = self.closure(&originals, &Release::all(self)).travels.into_keys();
        travelling.filter(|id| matches!(id.kind, Kind::Secret | Kind::ConfigMap)).collect()
    }

    pub fn gather(&self) -> Contents {
        let Self { membership, family, around } = *self;
        let (originals, releases) = (self.originals(), Release::all(self));
        let closure = self.closure(&originals, &releases);
        let live: BTreeMap<ObjectId, &Object> = self.live().map(|object| (object.id(), object)).collect();
        let objects: Vec<Object> = closure.travels.keys().filter_map(|id| live.get(id).copied().cloned()).collect();

        let named = objects.iter().chain(family.operated()).flat_map(Object::references);
        let named = named.chain(family.workloads.iter().flat_map(Object::template_claims));
        let named = named.filter(|id| live.contains_key(id) || around.unreadable.contains(&id.kind));
        let members: BTreeSet<ObjectId> = family.workloads.iter().map(Object::id).collect();
        let made = around.objects.iter().filter(|it| {
            family.owns(it)
                || it.saves().is_some_and(|id| members.contains(&id))
                || family.operated().any(|set| it.kind() == Kind::PersistentVolumeClaim && set.ordinal_of(it).is_some())
        });
        let reached = closure.travels.keys().chain(closure.stays.keys()).filter(|id| {
            // A signpost for Helm holds nothing.
            live.get(id).is_none_or(|object| object.label("owner") != Some("helm") || !object.is_excluded())
        });
        let data: BTreeSet<ObjectId> =
            reached.cloned().chain(named).chain(made.map(Object::id)).filter(|id| is_data(id.kind)).collect();

        let kept = objects.iter().filter_map(|object| match object.kind() {
            Kind::PersistentVolumeClaim if self.copies_volumes() => {
                Some((object.id(), "it is copied with its data, and kept for the policy's keepClaimsFor"))
            }
            Kind::PersistentVolumeClaim => Some((object.id(), "it is kept with its data, and an empty one travels")),
            _ if object.reaches_further() && !members.contains(&object.id()) => {
                Some((object.id(), "it is copied, and kept since deleting it could affect others"))
            }
            _ => None,
        });
        let stays = closure.stays.iter().map(|(id, why)| (id.clone(), why.as_str())).chain(kept);
        let tracked = family.workloads.iter().filter(|it| !it.is_finished() && !membership.acknowledges(it.id()));
        let claims = data.iter().filter(|id| id.kind == Kind::PersistentVolumeClaim);
        let missed = blockers::missed_kinds(self, &releases);
        let mut contents = Contents {
            stays: stays.map(|(id, why)| format!("{id}: {why}")).chain(warnings::unread(self)).collect(),
            claims: claims.filter_map(|id| live.get(id).copied().cloned()).collect(),
            data,
            unread_data: around.unreadable.iter().copied().filter(|kind| is_data(*kind)).collect(),
            blockers: Vec::new(),
            warnings: warnings::find(self, &closure, &releases),
            gitops: tracked.filter_map(gitops::advice).collect(),
            complete: missed.is_empty(),
            objects,
        };
        contents.blockers = blockers::find(self, &contents, &releases, &missed);
        contents
    }
}

impl Contents {
    /// What the `leaders` among some manifests would take along.
    pub fn among(leaders: Vec<Object>, mut manifests: Vec<Object>) -> Self {
        manifests.retain(|object| !leaders.contains(object));
        let around = Surroundings { objects: manifests, ..Surroundings::default() };
        Source { membership: &Membership::default(), family: &Family::of(leaders), around: &around }.gather()
    }

    pub fn cleaned(&self) -> Vec<Object> {
        self.objects.iter().map(Object::cleaned).collect()
    }

    /// The Helm releases whose records travel.
    pub fn releases(&self) -> BTreeSet<String> {
        self.objects.iter().filter_map(Object::record_of).map(|(release, _)| release.to_owned()).collect()
    }
}
