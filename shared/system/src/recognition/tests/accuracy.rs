//! Precision and recall for three custom resources among 200 unrelated objects. Half of those are named like the
//! operators' objects and made in the same seconds, and every decoy with pods takes connections at the link's port.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use transship_api::resources::Certainty;
use transship_snapshot::{Kind, Object};

use super::{Watch, written_by};
use crate::fixtures::{deployment, namespace, object, pod, resource, with};

const SEEDS: u64 = 30;
const KINDS: [&str; 5] = ["Keycloak", "Kafka", "Redis", "Postgres", "Grafana"];
const WORDS: [&str; 12] =
    ["admin", "backup", "billing", "cart", "export", "gateway", "mailer", "proxy", "report", "search", "ui", "worker"];

#[derive(Debug, Clone, Copy)]
enum Decoys {
    /// As in the paper: a resource's own name, with another word in place of its kind.
    OtherWord,
    /// Also the kind misspelt, the kind with another word, and a real object's name with another word.
    WholeKind,
}

#[derive(Default)]
struct Tally {
    right: usize,
    named: usize,
    real: usize,
}

impl Tally {
    fn add<'a>(&mut self, named: impl Iterator<Item = &'a String>, real: &BTreeSet<String>) {
        let named: Vec<bool> = named.map(|name| real.contains(name)).collect();
        self.right += named.iter().filter(|right| **right).count();
        (self.named, self.real) = (self.named + named.len(), self.real + real.len());
    }

    fn precision_and_recall(&self) -> [f64; 2] {
        [self.named, self.real].map(|all| self.right as f64 / all as f64)
    }
}

/// A Deployment with its pod, its Service and its ConfigMap.
fn product(name: &str, label: &str, created: impl Fn() -> f64, manager: &str) -> [Object; 4] {
    let workload = deployment(name, created());
    let workload =
        with(workload, json!({"spec": {"template": {"spec": {"volumes": [{"configMap": {"name": name}}]}}}}));
    let service = with(object(Kind::Service, name, created()), json!({"spec": {"selector": {"app": name}}}));
    let marked = |it| written_by(with(it, json!({"metadata": {"labels": {"instance": label}}})), manager);
    [
        marked(workload.clone()),
        marked(service),
        marked(object(Kind::ConfigMap, name, created())),
        pod(&workload, 1, true),
    ]
}

/// Precision and recall, by the first guesses and then by what is verified.
fn measure(decoys: Decoys) -> [[f64; 2]; 2] {
    let (mut before, mut after) = (Tally::default(), Tally::default());
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (applied, delay) = (100.0 + rng.f64(), 1.5 * rng.f64());
        let spread = |around: f64, rng: &mut Rng| {
            let rng = std::cell::RefCell::new(rng.fork());
            move || around + 0.5 * rng.borrow_mut().f64()
        };
        let (mut objects, mut resources) = (Vec::new(), Vec::new());
        for own in ["example", "staff", "orders"] {
            let kind = KINDS[rng.usize(..KINDS.len())];
            let lower = kind.to_lowercase();
            let name = [format!("{own}-{lower}"), format!("{lower}-{own}"), format!("{own}-{lower}-server")]
                [rng.usize(..3)]
            .clone();
            let label = if name.ends_with("server") {
                format!("{own}-{lower}")
            } else {
                [&name, &lower][rng.usize(..2)].clone()
            };
            let made = product(&name, &label, spread(applied + delay, rng), "operator");
            resources.push((own, lower, made[..3].iter().map(|it| it.id().to_string()).collect::<BTreeSet<_>>()));
            objects.extend(made.into_iter().chain([resource(kind, own, applied)]));
        }
        for number in 0..200 {
            let ((own, kind, _), word) = (&resources[rng.usize(..3)], WORDS[rng.usize(..WORDS.len())]);
            let stem = match (number < 100, decoys, rng.u8(..4)) {
                (false, ..) => word.to_owned(),
                (_, Decoys::OtherWord, _) | (.., 0) => format!("{own}-{word}"),
                (.., 1) => format!("{own}-{}x", &kind[..kind.len() - 1]),
                (.., 2) => format!("{kind}-{word}"),
                _ => format!("{own}-{kind}-{word}"),
            };
            let around = if number < 100 { applied + delay } else { 200.0 * rng.f64() };
            // In every other namespace the field managers tell nothing.
            let manager = if seed % 2 == 0 { "operator" } else { ["kubectl-create", "pipeline"][rng.usize(..2)] };
            let name = format!("{stem}-{number}");
            let [workload, service, map, pod] = product(&name, &name, spread(around, rng), manager);
            objects.extend([vec![workload, pod], vec![service], vec![map]][rng.usize(..3)].clone());
        }
        let mut objects = namespace(objects);
        for (own, _, real) in &resources {
            let mut watch = Watch::of(own, objects.values().cloned());
            before.add(watch.look(&mut objects, applied).keys(), real);
            let found = watch.look(&mut objects, applied + 10.0);
            after.add(found.iter().filter(|(_, it)| **it != Certainty::Guessed).map(|(name, _)| name), real);
        }
    }
    let figures = [before, after].map(|tally| tally.precision_and_recall());
    println!("{decoys:?}: precision and recall are {:.3?} as guessed, and {:.3?} as verified", figures[0], figures[1]);
    figures
}

#[test]
fn decoys_with_the_resources_name_do_not_pass_the_score() {
    let [guessed, verified] = measure(Decoys::OtherWord);
    assert!(guessed[0] >= 0.95 && verified.iter().all(|figure| *figure >= 0.95), "{guessed:?} {verified:?}");
}

#[test]
fn decoys_with_the_whole_kind_pass_the_score_and_not_the_verification() {
    let [guessed, verified] = measure(Decoys::WholeKind);
    assert!(guessed[0] < 0.5 && verified.iter().all(|figure| *figure >= 0.95), "{guessed:?} {verified:?}");
}
