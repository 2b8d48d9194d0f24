use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{
    Kind,
    fixtures::{custom, object, with_metadata, workload},
};

fn signal(by: &str, patch: Value) -> Signal {
    Signal { by: by.to_owned(), patch }
}

fn key(by: &str, key: &str, value: &str) -> Signal {
    signal(by, json!({"data": {key: value}}))
}

#[test]
fn two_systems_share_a_key_and_leave_in_either_order() {
    let original = object(Kind::ConfigMap, "settings", json!({"data": {"mode": "open"}}));
    let (a, b) = (key("a/web", "mode", "drain"), key("b/web", "mode", "closed"));
    let both = original.clone().signalled(vec![a.clone(), b.clone()]);
    for (staying, mode) in [(a, "drain"), (b, "closed")] {
        let one = both.clone().signalled(vec![staying]);
        assert_eq!(one.text("/data/mode"), mode);
        assert_eq!(one.signalled(Vec::new()).json(), original.json());
    }
}

#[test]
fn what_somebody_sets_meanwhile_stays() {
    let mut map = object(Kind::ConfigMap, "settings", json!({})).signalled(vec![key("a/web", "mode", "drain")]);
    map.merge(&json!({"data": {"colour": "red"}}));
    assert_eq!(*map.clone().unsignalled().at("/data"), json!({"colour": "red"}));
    map.merge(&json!({"data": {"mode": "mine"}}));
    assert_eq!(map.unsignalled().text("/data/mode"), "mine");
}

#[test]
fn the_api_servers_defaults_are_no_edit() {
    let original = workload(Kind::Deployment, "web", json!({"containers": [{"name": "web"}]}));
    let containers = |list: Value| json!({"spec": {"template": {"spec": {"containers": list}}}});
    let asked = original.clone().signalled(vec![signal("a/web", containers(json!([{"name": "sorry"}])))]);
    let defaulted = containers(json!([{"name": "sorry", "imagePullPolicy": "Always"}]));
    let mut trial = asked.clone();
    trial.merge(&defaulted);
    let mut stored = asked.expecting(&trial);
    stored.merge(&defaulted);
    assert_eq!(stored.unsignalled().json(), original.json());
}

#[test]
fn a_copied_note_undoes_nothing() {
    let web = workload(Kind::Deployment, "web", json!({}));
    let clone =
        with_metadata(web.signalled(vec![signal("a/web", json!({"spec": {"replicas": 0}}))]), json!({"name": "b"}));
    assert_eq!((clone.signals().len(), clone.unsignalled().number("/spec/replicas")), (0, 0));
}

#[test]
fn a_move_sees_the_original_and_a_recovery_revives_nothing() {
    let db = custom("Db.example.com", "db", json!({"spec": {"replicas": 2}}));
    for original in Kind::WORKLOADS.map(|kind| workload(kind, "web", json!({}))).into_iter().chain([db]) {
        let patch = match original.kind() {
            Kind::Job | Kind::CronJob => json!({"spec": {"suspend": true}}),
            Kind::DaemonSet => json!({"metadata": {"labels": {"quiet": "yes"}}}),
            _ => json!({"spec": {"replicas": 0}}),
        };
        let mut live = original.clone().signalled(vec![signal("a/web", patch)]);
        assert!(!live.is_halted());
        assert_eq!((live.cleaned().json(), live.demand()), (original.cleaned().json(), original.demand()));
        match live.halting(&[]) {
            Halting::Patch(patch) if !live.kind().is_custom() => live.merge(&patch),
            _ => live.merge(&live.halting_by(&json!({"spec": {"replicas": 0}}))),
        }
        assert_eq!(live.cleaned().json(), original.cleaned().json());
        let recovered = live.resignalled_in_halt(Vec::new()).unwrap();
        assert!(recovered.is_halted() && recovered.signals().is_empty(), "{original:?}");
        assert_eq!(recovered.cleaned().json(), original.cleaned().json());
    }
}

fn fields(leaf: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let map = |inner| prop::collection::btree_map("[abc]", inner, 0..3).prop_map(|fields| json!(fields)).boxed();
    map(leaf.prop_recursive(3, 12, 3, map).boxed())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn any_series_of_signals_is_undone_exactly(
        spec in fields((0..3).prop_map(Value::from).boxed()),
        rounds in prop::collection::vec(prop::collection::vec(fields(prop::option::of(0..3).prop_map(Value::from).boxed()), 0..3), 1..4),
    ) {
        let original = custom("Db.example.com", "db", json!({"spec": spec}));
        let mut live = original.clone();
        for patches in rounds {
            let signals: Vec<Signal> = patches.into_iter().map(|spec| signal("a/db", json!({"spec": spec}))).collect();
            let mut merged = original.clone();
            signals.iter().for_each(|signal| merged.merge(&signal.patch));
            live.merge(&live.patch_to(&live.clone().signalled(signals)));
            prop_assert_eq!(live.at("/spec"), merged.at("/spec"));
        }
        let undone = live.unsignalled();
        prop_assert_eq!(undone.json(), original.json());
    }
}
