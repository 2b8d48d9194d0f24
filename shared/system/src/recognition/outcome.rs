//! What follows from a record: what to report, and which owner references to write.

use serde_json::{Value, json};
use transship_api::resources::{Certainty, Secondary};
use transship_snapshot::{Kind, Object, ObjectId};

use super::{Finding, Probe, Resource, Scene};
use crate::local::{Parts, items};

#[derive(Debug, Default)]
pub struct Outcome {
    pub secondaries: Vec<Secondary>,
    pub probes: Vec<Probe>,
    /// To be done only once the record is stored.
    pub adoptions: Vec<Adoption>,
    /// The mere passing of time may change it.
    pub is_open: bool,
    /// A resource has only just been stopped, and a workload that nothing ties to it yet may still come.
    pub is_early: bool,
}

/// An owner reference to give to an object, or to take from it.
#[derive(Debug)]
pub struct Adoption {
    pub object: ObjectId,
    pub uid: String,
    owner: Value,
    wanted: bool,
}

impl Adoption {
    pub(super) fn undoing(object: &Object, owner: &str) -> Self {
        Self { object: object.id(), uid: object.uid().to_owned(), owner: json!({"uid": owner}), wanted: false }
    }

    /// `None` if the object is another by now, or has found an owner.
    pub fn of(&self, live: &Object) -> Option<Object> {
        let others = items(live.at("/metadata/ownerReferences")).filter(|it| it["uid"] != self.owner["uid"]);
        let owners: Vec<&Value> = others.chain(self.wanted.then_some(&self.owner)).collect();
        let mut changed = live.clone();
        changed.merge(&json!({"metadata": {"ownerReferences": (!owners.is_empty()).then_some(owners)}}));
        (live.uid() == self.uid && live.has_owner() != self.wanted).then_some(changed)
    }
}

fn secondary(id: &ObjectId, certainty: Certainty, evidence: String) -> Secondary {
    Secondary { object: id.to_string(), cluster: None, certainty, workload: id.kind.is_workload(), evidence }
}

impl Outcome {
    pub(super) fn conclude(&mut self, resources: &[Resource], scene: &Scene<'_>, parts: &mut Parts) {
        if resources.is_empty() {
            return;
        }
        self.is_early = resources.iter().any(|resource| resource.may_still_act(scene.now));
        self.is_open |= self.is_early;
        for resource in resources {
            for finding in resource.found.values().filter(|finding| !scene.rejects(&finding.id)) {
                self.add(resource, finding, scene, parts);
            }
        }
        let is_found = |id: &ObjectId| resources.iter().any(|resource| resource.found.contains_key(&id.to_string()));
        for (id, object) in scene.objects {
            if let Some(owner) =
                object.owner().filter(|it| it.kind.is_custom() && parts.family.owns(object) && !is_found(id))
            {
                self.secondaries.push(secondary(id, Certainty::Owned, format!("its owner reference names {owner}")));
            }
        }
    }

    fn add(&mut self, resource: &Resource, finding: &Finding, scene: &Scene<'_>, parts: &mut Parts) {
        let (id, is_guess) = (&finding.id, finding.certainty == Certainty::Guessed);
        let guess = |why: &str| secondary(id, Certainty::Guessed, format!("{}; {why}", finding.evidence));
        // A stop that was confirmed before the workload joined has not waited for its pods.
        let was_missed = finding.late && resource.stopped.is_some() && scene.has_pods(id);
        let is_awaited = !was_missed && (id.kind == Kind::Pod || scene.awaited.contains(&id.name));
        let Some(object) = scene.find(finding) else {
            if (is_guess || !is_awaited) && !scene.objects.contains_key(id) && scene.has_pods(id) {
                self.secondaries.push(guess("it is gone, and its pods have not ended"));
            }
            return;
        };
        // An operator that leaves these without an owner means them to outlast the resource.
        let holds_data = matches!(id.kind, Kind::PersistentVolumeClaim | Kind::Secret);
        // A reference to a resource that is gone deletes the object, which a user or a move may have set free to keep it.
        let lasts = scene.objects.get(&resource.id).is_some_and(|live| !live.is_being_deleted());
        let may_go = !resource.uid.is_empty() && !object.is_excluded() && (lasts || scene.stops || finding.late);
        if !is_guess && !holds_data && !object.has_owner() && !object.is_being_deleted() && may_go {
            let owner = resource.adopting();
            self.adoptions.push(Adoption { object: id.clone(), uid: finding.uid.clone(), owner, wanted: true });
        }
        // Until a stop would wait for its pods, only its being a guess keeps the cluster from being called cleared.
        let has_joined = object.has_owner() && is_awaited;
        let why = match (is_guess, id.kind.is_workload()) {
            (true, true) => resource.trial(scene, finding, object).err().unwrap_or("no pod of it has answered yet"),
            (true, false) => "no verified workload has it to itself",
            (false, true) if !has_joined => "it is joining the application",
            (false, _) => return self.secondaries.push(secondary(id, finding.certainty, finding.evidence.clone())),
        };
        self.secondaries.push(guess(why));
        if id.kind.is_workload() {
            self.is_open |= is_guess && !resource.has_settled(scene.now);
            parts.family.made.retain(|(_, made)| made.uid() != object.uid());
            parts.guesses.extend((!object.is_finished()).then(|| object.clone()));
        }
    }
}
