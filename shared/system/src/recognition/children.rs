//! Workloads that are a step away: the operator makes another custom resource, and that one's operator makes them.

use transship_snapshot::{Object, ObjectId};

use super::{
    Scene,
    guess::is_named_after_another,
    resource::{Naming, Resource, Writer, created},
};
use crate::local::{Objects, Parts};

/// Longer than any real chain of owners. It also ends a circle.
const MOST_OWNERS: usize = 8;

fn topmost_owner(object: &Object, objects: &Objects) -> Option<ObjectId> {
    std::iter::successors(object.owner(), |id| objects.get(id)?.owner()).take(MOST_OWNERS).last()
}

impl Resource {
    fn may_have_made(&self, scene: &Scene<'_>, child: &Object) -> bool {
        let writer = self.writer(child);
        let is_timely = self.score(child).is_timely() && (writer == Writer::Operator || !self.anchored);
        child.kind() != self.id.kind
            && created(child) >= self.created
            && writer != Writer::Other
            && (is_timely || self.naming(child) > Naming::Not)
            && scene.is_unclaimed(child)
            && !scene.rejects(&child.id())
    }

    pub(super) fn guess_through_children(&mut self, scene: &Scene<'_>, parts: &Parts) {
        let (rivals, members) = (scene.rivals(self), &parts.family.workloads);
        let is_member = |id: &ObjectId| *id == self.id || members.iter().any(|member| member.id() == *id);
        let loose = scene.objects.values().filter(|it| it.kind().is_custom() && !is_member(&it.id()));
        let loose = loose.filter(|it| self.may_have_made(scene, it) && !is_named_after_another(self, &rivals, it));
        let owned = parts.family.operated().filter(|it| it.kind().is_custom());
        let children: Vec<Resource> = loose.chain(owned).map(|child| Resource::new(child, scene.now)).collect();

        let is_open = |it: &&Object| {
            let is_found = self.found.get(&it.id().to_string()).is_some_and(|found| found.uid == it.uid());
            !is_found && created(it) >= self.created && !scene.rejects(&it.id()) && !parts.family.owns(it)
        };
        let guess = |workload: &Object| match topmost_owner(workload, scene.objects) {
            Some(owner) => {
                // Its kind is not listed yet, or the agent may not read it.
                let is_hidden = owner.kind.is_custom() && !scene.objects.contains_key(&owner) && !is_member(&owner);
                let fits = is_hidden
                    && !scene.rejects(&owner)
                    && !scene.awaited.contains(workload.name())
                    && self.naming(workload) > Naming::Not
                    && !is_named_after_another(self, &rivals, workload);
                (fits || children.iter().any(|child| child.id == owner))
                    .then(|| (format!("{owner} owns it, and the operator may have made that"), Some(owner)))
            }
            None if scene.is_unclaimed(workload) => {
                let child =
                    children.iter().find(|it| created(workload) >= it.created && it.naming(workload) > Naming::Not)?;
                Some((format!("it bears the name of {}, which the operator may have made", child.id), None))
            }
            None => None,
        };
        let workloads = scene.objects.values().filter(|it| it.kind().is_workload() && !it.is_made_by_built_in());
        let guesses: Vec<_> = workloads.filter(is_open).filter_map(|it| Some((it, guess(it)?))).collect();
        for (workload, (sign, through)) in guesses {
            let score = self.score(workload);
            self.note(workload, score, format!("{score}; {sign}"));
            self.found.entry(workload.id().to_string()).and_modify(|finding| finding.through = through);
        }
    }

    /// A child's workload stays a guess until the child is known to be another's, or a stop waits for its pods.
    pub(super) fn is_still_guessed(
        &self,
        scene: &Scene<'_>,
        parts: &Parts,
        workload: &Object,
        child: &ObjectId,
    ) -> bool {
        match scene.objects.get(child).filter(|live| !self.owns(live) && !parts.family.owns(workload)) {
            _ if scene.rejects(child) => false,
            Some(live) => scene.is_unclaimed(live),
            None => !scene.awaited.contains(workload.name()),
        }
    }
}
