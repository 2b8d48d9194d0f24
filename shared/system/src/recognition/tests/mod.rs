mod accuracy;
mod residency;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{from_value, json};
use transship_api::{
    Span,
    resources::Certainty::{self, Confirmed, Guessed, Owned, Verified},
    wire::ComponentOrder,
};
use transship_snapshot::{APPLICATION, Kind, Object};

use super::{
    Record, Scene,
    score::{Score, otsu},
};
use crate::{
    fixtures::{PORT, at, deployment, namespace, object, order, owned_by, parts, pod, resource, with},
    local::Objects,
};

/// One component, and what its agent would do.
struct Watch {
    order: ComponentOrder,
    record: Record,
    /// The UIDs of the workloads whose pods take connections.
    listening: BTreeSet<String>,
    answers: BTreeMap<String, u16>,
    awaited: BTreeSet<String>,
    stops: bool,
    is_early: bool,
}

impl Watch {
    fn of(name: &str, listening: impl IntoIterator<Item = Object>) -> Self {
        let (record, answers, awaited) = Default::default();
        let listening = listening.into_iter().map(|workload| workload.uid().to_owned()).collect();
        Self { order: order(name), record, listening, answers, awaited, stops: false, is_early: false }
    }

    /// Makes passes until one has nothing to do. Each begins from the stored record, as after a restart.
    fn look(&mut self, objects: &mut Objects, seconds: f64) -> BTreeMap<String, Certainty> {
        loop {
            let (order, taken, now) = (&self.order, &BTreeSet::new(), at(seconds));
            let mut parts = parts(order.name.as_str(), objects);
            self.awaited.extend(parts.family.controllers().map(str::to_owned));
            let (awaited, answers, stops) = (&self.awaited, &self.answers, self.stops);
            let scene = Scene { order, objects, taken, awaited, stops, answers, delay: Span::from_millis(20), now };
            let outcome = self.record.recognise(&scene, &mut parts);
            self.record = from_value(json!(self.record)).unwrap();
            self.is_early = outcome.is_early;
            let reached =
                outcome.probes.iter().filter(|it| self.listening.contains(&it.uid) && !it.addresses.is_empty());
            let answered = reached.filter(|probe| self.answers.insert(probe.uid.clone(), PORT).is_none()).count();
            for adoption in &outcome.adoptions {
                objects.insert(adoption.object.clone(), adoption.of(&objects[&adoption.object]).unwrap());
            }
            if answered == 0 && outcome.adoptions.is_empty() {
                return outcome.secondaries.into_iter().map(|it| (it.object, it.certainty)).collect();
            }
        }
    }
}

fn listing<const N: usize>(expected: [(&str, Certainty); N]) -> BTreeMap<String, Certainty> {
    expected.into_iter().map(|(name, certainty)| (format!("Deployment/{name}"), certainty)).collect()
}

/// A Deployment with the label `instance=NAME`, and its pod.
fn running(name: &str, created: f64) -> [Object; 2] {
    let workload = with(deployment(name, created), json!({"metadata": {"labels": {"instance": name}}}));
    [pod(&workload, 1, true), workload]
}

fn written_by(object: Object, manager: &str) -> Object {
    with(object, json!({"metadata": {"managedFields": [{"manager": manager}]}}))
}

#[test]
fn the_example_of_the_paper_has_name_factors_of_one_and_a_sixty_fourth() {
    let factor = |name| Score::new("Keycloak", &running(name, 0.0)[1], 1, 1.0).name_factor();
    assert_eq!((factor("example-keycloak"), factor("example-kafka")), (1.0, 1.0 / 64.0));
    let time = |seconds| Score::new("Keycloak", &deployment("a", 0.0), seconds, 1.0).time_factor();
    assert_eq!([-1, 0, 1, 2, 4].map(time), [0.0, 1.0, 1.0, 1.0, (-2.0_f64).exp()]);
}

#[test]
fn otsu_cuts_in_the_gap() {
    assert_eq!((otsu(vec![0.0, 0.9, 0.1, 0.0, 1.0]), otsu(vec![0.5; 3]), otsu(Vec::new())), (0.5, 0.0, 0.0));
}

#[test]
fn nothing_is_guessed_where_nothing_belongs() {
    let others = with(deployment("id-keycloak-b", 10.0), json!({"metadata": {"annotations": {APPLICATION: "b"}}}));
    let owned = owned_by(deployment("id-keycloak-c", 10.0), &object(Kind::ConfigMap, "c", 0.0));
    let unrelated = [running("id-keycloak", 9.0), running("example-kafka", 10.0), [others, owned]].concat();
    let mut objects = namespace(unrelated.into_iter().chain([resource("Keycloak", "id", 10.0)]));
    assert_eq!(Watch::of("id", objects.values().cloned()).look(&mut objects, 10.5), listing([]));
}

#[test]
fn a_component_with_no_likely_workload_guesses_what_came_in_time() {
    let mut objects = namespace([resource("Keycloak", "id", 0.0), deployment("sso", 0.0), deployment("mail", 60.0)]);
    let mut watch = Watch::of("id", objects.values().cloned());
    assert_eq!(
        (watch.look(&mut objects, 0.5), watch.look(&mut objects, 70.0)),
        (listing([]), listing([("sso", Guessed)]))
    );
}

#[test]
fn an_owner_reference_settles_it() {
    let id = resource("Keycloak", "id", 0.0);
    let mut objects =
        namespace(running("id-keycloak", 0.0).into_iter().chain([owned_by(deployment("x", 0.0), &id), id]));
    assert_eq!(Watch::of("id", []).look(&mut objects, 0.5), listing([("x", Owned)]));
}

#[test]
fn the_own_name_breaks_a_tie() {
    let resources = [resource("Keycloak", "id", 0.0), resource("Keycloak", "id-2", 0.0)];
    let mut objects = namespace([resources, running("id-keycloak", 0.0), running("id-2-keycloak", 1.0)].concat());
    for name in ["id", "id-2"] {
        assert_eq!(Watch::of(name, []).look(&mut objects, 1.5), listing([(&format!("{name}-keycloak"), Guessed)]));
    }
}

#[test]
fn a_decoy_that_listens_is_never_verified() {
    let (decoy, real) = (running("id-keycloak-admin", 0.0), running("id-keycloak", 1.0));
    let mut objects = namespace(decoy.clone().into_iter().chain([resource("Keycloak", "id", 0.0)]));
    let mut watch = Watch::of("id", decoy.clone());
    assert_eq!(watch.look(&mut objects, 0.5), listing([("id-keycloak-admin", Guessed)]));
    objects.extend(namespace(real.clone()));
    assert_eq!(watch.look(&mut objects, 9.0), listing([("id-keycloak", Guessed), ("id-keycloak-admin", Guessed)]));
    assert!(parts("id", &objects).recognised().next().is_none());
    watch.listening.insert(real[1].uid().to_owned());
    assert_eq!(watch.look(&mut objects, 10.0), listing([("id-keycloak", Verified), ("id-keycloak-admin", Guessed)]));
    assert_eq!(parts("id", &objects).recognised().map(Object::name).collect::<Vec<_>>(), ["id-keycloak"]);
    assert!(objects[&decoy[1].id()] == decoy[1]);
}

#[test]
fn what_a_person_wrote_waits_for_their_word_which_they_can_take_back() {
    let [pod, workload] = running("id-keycloak", 0.0);
    let workload = written_by(workload, "kubectl-create");
    let mut objects = namespace([resource("Keycloak", "id", 0.0), pod, workload.clone()]);
    let mut watch = Watch::of("id", [workload.clone()]);
    watch.look(&mut objects, 0.5);
    assert_eq!(watch.look(&mut objects, 9.0), listing([("id-keycloak", Guessed)]));
    watch.order.confirmed.push(workload.id().to_string());
    assert_eq!(watch.look(&mut objects, 10.0), listing([("id-keycloak", Confirmed)]));
    watch.order.rejected.push(workload.id().to_string());
    assert_eq!(watch.look(&mut objects, 11.0), listing([]));
    assert!(objects[&workload.id()] == workload);
}

#[test]
fn a_guess_is_listed_until_its_pods_end_even_if_it_came_late_and_its_resource_is_gone() {
    let (id, [pod, workload]) = (resource("Keycloak", "id", 0.0), running("id-keycloak", 600.0));
    let (mut objects, mut watch) = (namespace([id.clone()]), Watch::of("id", []));
    assert_eq!((watch.look(&mut objects, 0.5), watch.look(&mut objects, 9.0)), (listing([]), listing([])));
    objects.extend(namespace([pod.clone(), workload.clone()]));
    for gone in [id, workload] {
        objects.remove(&gone.id());
        assert_eq!(watch.look(&mut objects, 700.0), listing([("id-keycloak", Guessed)]), "without {gone:?}");
    }
    objects.remove(&pod.id());
    assert_eq!(watch.look(&mut objects, 800.0), listing([]));
}

#[test]
fn what_a_stranger_uses_too_gets_no_owner_and_a_secret_never_does() {
    let using = |workload, map: &str| {
        let volumes = json!([{"configMap": {"name": map}}, {"secret": {"secretName": format!("{map}-key")}}]);
        with(workload, json!({"spec": {"template": {"spec": {"volumes": volumes}}}}))
    };
    for (strangers, certainty) in [("other", Verified), ("id-keycloak", Guessed)] {
        let [pod, workload] = running("id-keycloak", 0.0);
        let [map, secret] = [(Kind::ConfigMap, "id-keycloak"), (Kind::Secret, "id-keycloak-key")]
            .map(|(kind, name)| with(object(kind, name, 0.0), json!({"metadata": {"labels": workload.labels()}})));
        let workloads = [using(workload.clone(), "id-keycloak"), using(deployment("stranger", -5.0), strangers)];
        let mut objects =
            namespace([workloads, [pod, resource("Keycloak", "id", 0.0)], [map.clone(), secret.clone()]].concat());
        let mut watch = Watch::of("id", [workload]);
        watch.look(&mut objects, 0.5);
        let found = watch.look(&mut objects, 9.0);
        assert_eq!([&map, &secret].map(|it| found[&it.id().to_string()]), [certainty; 2]);
        assert_eq!([map, secret].map(|it| objects[&it.id()].has_owner()), [certainty == Verified, false]);
    }
}

#[test]
fn an_unknown_writers_workload_is_verified_only_if_it_came_in_time_and_answers_along_a_link() {
    let port = json!({"spec": {"template": {"spec": {"containers": [{"ports": [{"containerPort": PORT}]}]}}}});
    for (created, is_called, certainty) in [(1.0, true, Verified), (60.0, true, Guessed), (1.0, false, Guessed)] {
        let [pod, workload] = running("id-keycloak", created);
        let workload = written_by(with(workload, port.clone()), "pipeline");
        let mut objects = namespace([resource("Keycloak", "id", 0.0), pod, workload.clone()]);
        let mut watch = Watch::of("id", [workload.clone()]);
        watch.order.ports.retain(|_| is_called);
        watch.look(&mut objects, 61.0);
        assert_eq!(watch.look(&mut objects, 70.0), listing([("id-keycloak", certainty)]), "{created} {is_called}");
        assert_eq!(objects[&workload.id()].has_owner(), certainty == Verified);
    }
}
