//! Which objects an operator has made for a component: those that its custom resource owns, and those that names and
//! times point to. A guess is only watched. Once verified or confirmed it gets an owner reference, and from then on it
//! is treated like any other object that an operator has made.

mod children;
mod guess;
mod outcome;
mod resource;
mod score;
#[cfg(test)]
mod tests;
mod verify;

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

pub use outcome::{Adoption, Outcome};
use resource::{Finding, Resource};
use serde::{Deserialize, Serialize};
use transship_api::{Moment, Span, resources::Certainty, wire::ComponentOrder};
use transship_snapshot::{Object, ObjectId};

use crate::local::{Objects, Parts, pods_of};

/// Keeps a record small under an operator that names each Job anew.
const MOST_FINDINGS: usize = 300;

/// What recognition goes by.
pub struct Scene<'a> {
    pub order: &'a ComponentOrder,
    pub objects: &'a Objects,
    /// The workloads of other applications.
    pub taken: &'a BTreeSet<ObjectId>,
    /// The controllers whose pods a stop of the application waits for.
    pub awaited: &'a BTreeSet<String>,
    /// The application is ordered to be stopped or removed here.
    pub stops: bool,
    /// By a workload's UID: the port at which one of its pods has answered.
    pub answers: &'a BTreeMap<String, u16>,
    /// How long this cluster takes to create an object. It is α until the operator itself has been timed.
    pub delay: Span,
    pub now: Moment,
}

/// A workload's pods, to be called until one answers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    pub uid: String,
    pub addresses: Vec<SocketAddr>,
}

/// What is known of one component's custom resources. It has to outlast them, and the agent's process.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record(Vec<Resource>);

impl Scene<'_> {
    fn find(&self, finding: &Finding) -> Option<&Object> {
        self.objects.get(&finding.id).filter(|object| object.uid() == finding.uid)
    }

    fn rejects(&self, id: &ObjectId) -> bool {
        !self.order.rejected.is_empty() && self.order.rejected.contains(&id.to_string())
    }

    fn has_pods(&self, id: &ObjectId) -> bool {
        id.kind.is_workload() && pods_of(id, self.objects).iter().any(|pod| !pod.is_finished())
    }

    fn is_unclaimed(&self, object: &Object) -> bool {
        let is_placed = object.manifest().is_some() || object.made_from().is_some() || object.is_halted();
        let is_others = object.is_kept_from(self.order.application.as_str()) || self.taken.contains(&object.id());
        !object.has_owner() && !is_placed && !is_others && !object.id().is_built_in()
    }
}

impl Record {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a workload that no stop would reach may still run. The record must then outlast its component's order.
    pub fn has_open_guess(&self, objects: &Objects) -> bool {
        let mut workloads = self.0.iter().flat_map(|it| it.found.values()).filter(|it| it.id.kind.is_workload());
        workloads.any(|finding| match objects.get(&finding.id) {
            Some(object) => finding.certainty == Certainty::Guessed || finding.late || !object.has_owner(),
            None => pods_of(&finding.id, objects).iter().any(|pod| !pod.is_finished()),
        })
    }

    /// Takes in those of a stopped application's custom resources that were gone before it saw them.
    pub fn recall(&mut self, stopped: &BTreeSet<ObjectId>, objects: &Objects) {
        for id in stopped.iter().filter(|id| id.kind.is_custom() && !objects.contains_key(id)) {
            if self.0.iter().all(|known| known.id != *id) {
                self.0.push(Resource::unseen(id.clone()));
            }
        }
    }

    /// Brings the record up to date, and tells `parts` of the workloads that are guesses.
    pub fn recognise(&mut self, scene: &Scene<'_>, parts: &mut Parts) -> Outcome {
        for live in parts.family.workloads.iter().filter(|member| member.kind().is_custom()) {
            match self.0.iter_mut().find(|known| known.id == live.id()) {
                Some(known) => known.follow(live, scene.now),
                None => {
                    let mut new = Resource::new(live, scene.now);
                    new.follow(live, scene.now);
                    self.0.push(new);
                }
            }
        }
        let (mut outcome, mut assigned) = (Outcome::default(), BTreeSet::new());
        // A user's word goes to the resource that has guessed the object, or else to the first.
        let guessed: BTreeSet<String> = self.0.iter().flat_map(|it| it.found.keys().cloned()).collect();
        for resource in &mut self.0 {
            let is_its = |key: &&String| resource.found.contains_key(*key) || !guessed.contains(*key);
            let confirmed: Vec<&String> =
                scene.order.confirmed.iter().filter(is_its).filter(|it| assigned.insert(*it)).collect();
            resource.update(scene, parts, &confirmed, &mut outcome);
        }
        outcome.conclude(&self.0, scene, parts);
        outcome
    }
}

impl Resource {
    fn update(&mut self, scene: &Scene<'_>, parts: &Parts, confirmed: &[&String], outcome: &mut Outcome) {
        let made = parts.family.made.iter().filter(|(root, _)| *root == self.id).map(|(_, made)| made);
        let made: Vec<&Object> = made.filter(|it| it.kind().is_workload() && !it.is_made_by_built_in()).collect();
        let sets_owners = made.iter().any(|it| !self.found.contains_key(&it.id().to_string()));
        self.anchored |= sets_owners;
        let runs = scene.objects.get(&self.id).is_some_and(|live| !live.is_halted() && !live.is_being_deleted());
        self.stopped = (!runs).then(|| self.stopped.unwrap_or(scene.now));

        self.forget(scene, parts, outcome);
        let candidates = scene.candidates(self);
        if (runs || !self.anchored) && !self.closed && !sets_owners {
            self.guess_by_score(scene, &candidates);
            outcome.is_open = true;
        }
        self.guess_by_name(scene, &candidates);
        self.guess_through_children(scene, parts);
        let ids = confirmed.iter().filter_map(|text| {
            text.split_once('/').and_then(|(kind, name)| Some(ObjectId::new(kind.parse().ok()?, name)))
        });
        for object in ids
            .filter(|id| !scene.rejects(id) && *id != self.id)
            .filter_map(|id| scene.objects.get(&id))
            .collect::<Vec<_>>()
        {
            let found = self.found.get(&object.id().to_string()).filter(|it| it.uid == object.uid());
            if scene.is_unclaimed(object) && found.is_none_or(|it| it.certainty == Certainty::Guessed) {
                let score = self.score(object);
                self.note(object, score, score.to_string());
                self.establish(object, Certainty::Confirmed, "a user has confirmed it");
            }
        }
        outcome.probes.extend(self.verify_workloads(scene));
        self.drop_refuted(scene, sets_owners);
        let known = self.found.values().filter(|it| it.certainty != Certainty::Guessed && it.id.kind.is_workload());
        let workloads: Vec<&Object> = known.filter_map(|it| scene.find(it)).collect();
        self.verify_others(scene, &candidates, &workloads);
    }

    /// Lets go of what is rejected, has turned out to have an owner, or is gone with its pods. The name of a workload
    /// that was recognised is kept, since the operator may make it again.
    fn forget(&mut self, scene: &Scene<'_>, parts: &Parts, outcome: &mut Outcome) {
        let (mut found, uid) = (std::mem::take(&mut self.found), self.uid.clone());
        let has_room = found.len() < MOST_FINDINGS;
        found.retain(|_, finding| match scene.find(finding) {
            // It is forgotten only when the owner reference is off.
            Some(object) if scene.rejects(&finding.id) && self.owns(object) => {
                outcome.adoptions.push(Adoption::undoing(object, &uid));
                true
            }
            _ if scene.rejects(&finding.id) => false,
            Some(object) if finding.certainty == Certainty::Guessed => match &finding.through {
                Some(child) => self.is_still_guessed(scene, parts, object, child),
                None => scene.is_unclaimed(object),
            },
            Some(_) => true,
            None => {
                let is_remembered =
                    finding.id.kind.is_workload() && (finding.successor || finding.certainty != Certainty::Guessed);
                (is_remembered && has_room) || scene.has_pods(&finding.id)
            }
        });
        self.found = found;
    }
}
