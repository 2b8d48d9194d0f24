//! Which objects may be a custom resource's, though no owner reference says so.

use transship_api::{Span, resources::Certainty};
use transship_snapshot::Object;

use super::{
    Scene,
    resource::{Finding, Naming, Resource, Writer, created, observed_delay},
    score::{Score, otsu},
};

/// This long after the expected moment, the time factor of a new object is below one in a thousand.
const WINDOW: Span = Span::from_secs(5);
/// A second's difference, which the timestamps cannot show, changes a score by less than this factor.
const TIE: f64 = 0.6;

impl Scene<'_> {
    /// The objects that nobody else has a claim to, and those that the resource was given on a guess.
    pub(super) fn candidates<'a>(&'a self, resource: &Resource) -> Vec<&'a Object> {
        let inputs = self.objects.get(&resource.id).map(Object::references).unwrap_or_default();
        let is_candidate = |object: &&Object| {
            let id = object.id();
            let is_found = || resource.found.get(&id.to_string()).is_some_and(|it| it.uid == object.uid());
            let is_open = || self.is_unclaimed(object) && created(object) >= resource.created && !inputs.contains(&id);
            !id.kind.is_custom() && if object.has_owner() { resource.owns(object) && is_found() } else { is_open() }
        };
        self.objects.values().filter(is_candidate).filter(|it| !self.rejects(&it.id())).collect()
    }

    /// The other custom resources of the namespace, which compete for its objects.
    pub(super) fn rivals(&self, resource: &Resource) -> Vec<Resource> {
        let others =
            self.objects.values().filter(|it| it.kind().is_custom() && !it.has_owner() && it.id() != resource.id);
        let rival = |other: &Object| {
            let delay = observed_delay(&other.id(), self.objects).unwrap_or(self.delay).millis();
            Resource {
                delay: if other.kind() == resource.id.kind { resource.delay } else { delay },
                ..Resource::new(other, self.now)
            }
        };
        others.map(rival).collect()
    }
}

/// The longer name says more: `db-2-data` bears both `db` and `db-2`.
fn claim(resource: &Resource, object: &Object) -> (Naming, usize) {
    let naming = resource.naming(object);
    (naming, if naming == Naming::Not { 0 } else { resource.id.name.len() })
}

pub(super) fn is_named_after_another(resource: &Resource, rivals: &[Resource], object: &Object) -> bool {
    let mut same_kind = rivals.iter().filter(|rival| rival.id.kind == resource.id.kind);
    same_kind.any(|rival| created(object) >= rival.created && claim(rival, object) > claim(resource, object))
}

fn is_best(resource: &Resource, rivals: &[Resource], object: &Object, own: f64) -> bool {
    rivals.iter().all(|rival| match (rival.score(object).value(), claim(rival, object).cmp(&claim(resource, object))) {
        (theirs, std::cmp::Ordering::Greater) => theirs < TIE * own,
        (theirs, std::cmp::Ordering::Less) => own >= TIE * theirs,
        (theirs, std::cmp::Ordering::Equal) => own >= theirs,
    })
}

impl Resource {
    pub(super) fn note(&mut self, object: &Object, score: Score, evidence: String) {
        let (id, uid) = (object.id(), object.uid().to_owned());
        let earlier = self.found.get(&id.to_string());
        if earlier.is_none_or(|earlier| earlier.uid != uid) {
            let successor = earlier.is_some_and(|it| it.successor || it.certainty != Certainty::Guessed);
            let (timely, score) = (score.is_timely(), (score.value() * 1_000.0).round() as u32);
            let (certainty, late, through) = (Certainty::Guessed, false, None);
            let finding = Finding { id, uid, certainty, evidence, score, successor, timely, late, through };
            self.found.insert(finding.id.to_string(), finding);
        }
    }

    /// Scores the candidates anew, until the time for that is over.
    pub(super) fn guess_by_score(&mut self, scene: &Scene<'_>, candidates: &[&Object]) {
        self.delay = observed_delay(&self.id, scene.objects).unwrap_or(scene.delay).millis();
        let scored: Vec<(&Object, Score)> = candidates.iter().map(|object| (*object, self.score(object))).collect();
        // What is no candidate scores 0. Without that, Otsu would split a namespace in which everything belongs.
        let others = std::iter::repeat_n(0.0, scene.objects.len().saturating_sub(scored.len()));
        let threshold = otsu(scored.iter().map(|(_, score)| score.value()).chain(others).collect());
        let rivals = scene.rivals(self);
        for (object, score) in
            scored.into_iter().filter(|(object, _)| created(object) >= self.applied).collect::<Vec<_>>()
        {
            let key = object.id().to_string();
            if self.found.get(&key).is_some_and(|it| it.certainty == Certainty::Guessed && !it.successor) {
                self.found.remove(&key);
            }
            // Otsu also splits scores that are all poor.
            let resembles = self.naming(object) > Naming::Not || (score.resembles_kind() && !self.anchored);
            if score.value() > threshold
                && score.is_timely()
                && resembles
                && is_best(self, &rivals, object, score.value())
            {
                self.note(object, score, format!("{score}, above the threshold {threshold:.3}"));
            }
        }
        self.closed = self.is_overdue(WINDOW, scene.now);
    }

    /// A workload that the score misses could run on in a cluster that is called cleared, so other signs count too.
    pub(super) fn guess_by_name(&mut self, scene: &Scene<'_>, candidates: &[&Object]) {
        let is_new = |it: &&Object| self.found.get(&it.id().to_string()).is_none_or(|found| found.uid != it.uid());
        let mut open: Vec<&Object> =
            candidates.iter().copied().filter(|it| it.kind().is_workload()).filter(is_new).collect();
        open.sort_by_cached_key(|object| std::cmp::Reverse(self.naming(object)));
        let has_none = self.found.values().all(|it| !it.id.kind.is_workload());
        let (must_have_pods, mut rivals) = (self.closed && has_none, None);
        for object in open {
            let (naming, earlier) = (self.naming(object), self.found.get(&object.id().to_string()));
            let is_exact = |it: &Object| self.naming(it) == Naming::Exactly && self.writer(it) != Writer::Other;
            let mut known = self.found.values().filter(|it| it.id.kind.is_workload()).filter_map(|it| scene.find(it));
            let (lacks_pods, writer) = (!self.anchored, self.writer(object));
            let sign = match naming {
                _ if earlier.is_some() => "it replaces one of its name",
                _ if self.signs(object) => "the operator wrote it, and named it after the resource",
                Naming::Exactly if lacks_pods => "it bears the resource's name",
                _ if !lacks_pods || writer == Writer::Other || known.any(is_exact) => continue,
                _ if writer == Writer::Operator => "the operator wrote it, and no other workload is known",
                Naming::Not if must_have_pods && self.score(object).is_timely() => {
                    "it came in time, and no other workload is known"
                }
                Naming::Not if !self.score(object).spells_kind() => continue,
                _ => "it bears the resource's name or kind, and no other workload is known",
            };
            if !is_named_after_another(self, rivals.get_or_insert_with(|| scene.rivals(self)), object) {
                let score = self.score(object);
                self.note(object, score, format!("{score}; {sign}"));
            }
        }
    }

    /// Once a workload is known to be the operator's, a guess that is unlike it is somebody else's.
    pub(super) fn drop_refuted(&mut self, scene: &Scene<'_>, sets_owners: bool) {
        let known = self.found.values().filter(|it| it.certainty != Certainty::Guessed).filter_map(|it| scene.find(it));
        let naming = known.filter(|it| it.kind().is_workload()).map(|it| self.naming(it)).max();
        let is_refuted = |object: &Object| match (self.writer(object), self.naming(object), naming) {
            _ if sets_owners => !self.signs(object),
            (_, Naming::Exactly, _) | (.., None) => false,
            (Writer::Other, ..) => true,
            (_, own, Some(known)) => own == Naming::Not && known > own,
        };
        let guesses = self.found.iter().filter(|(_, it)| it.certainty == Certainty::Guessed);
        let guesses = guesses.filter(|(_, it)| !it.successor && it.through.is_none());
        let refuted: Vec<String> =
            guesses.filter(|(_, it)| scene.find(it).is_some_and(is_refuted)).map(|(key, _)| key.clone()).collect();
        self.found.retain(|key, _| !refuted.contains(key));
    }
}
