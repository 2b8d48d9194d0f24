use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};
use transship_api::{AppName, resources::Health, wire::ServiceOrder};
use transship_snapshot::{Kind, Object, workload::Halting};

use super::*;
use crate::fixtures::{deployment, namespace, object, owned_by, parts, pod, resource, with};

fn shop() -> AppName {
    "shop".parse().unwrap()
}

fn health(baseline: &mut Baseline, objects: impl IntoIterator<Item = Object>) -> Health {
    let objects = namespace(objects);
    baseline.assess(&parts("db", &objects), &objects, true).0
}

fn image(name: &str) -> Value {
    json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": name}]}}}})
}

fn halted(workload: Object) -> Object {
    let Halting::Patch(patch) = workload.halting(&[]) else { panic!("{workload:?} is halted already") };
    with(workload, patch)
}

#[test]
fn growth_is_no_fault_and_a_new_template_is_an_upgrade() {
    let db = deployment("db", 0.0);
    let grown = with(db.clone(), json!({"metadata": {"generation": 2}, "spec": {"replicas": 2}}));
    let changed = with(with(db.clone(), image("v2")), json!({"metadata": {"generation": 3}}));
    let crashing = json!({"status": {"containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}});
    let (ready, unready) = (|number| pod(&db, number, true), |number| pod(&db, number, false));
    let story = [
        (vec![], Health::Pending),
        (vec![db.clone(), unready(1)], Health::Unhealthy),
        (vec![db.clone(), ready(1)], Health::Healthy),
        (vec![db.clone()], Health::Unhealthy),
        (vec![grown.clone(), ready(1), unready(2)], Health::Healthy),
        (vec![grown.clone(), ready(1), with(unready(2), crashing)], Health::Unhealthy),
        (vec![grown.clone(), ready(1), ready(2)], Health::Healthy),
        (vec![grown, ready(1), unready(2)], Health::Unhealthy),
        (vec![changed.clone(), ready(1)], Health::Upgrading),
        (vec![with(changed.clone(), json!({"status": {"observedGeneration": 3}})), ready(2)], Health::Healthy),
        (vec![with(db.clone(), json!({"spec": {"replicas": 0}}))], Health::Unhealthy),
        (vec![halted(changed)], Health::Paused),
    ];
    let mut baseline = Baseline::default();
    for (step, (objects, expected)) in story.into_iter().enumerate() {
        assert_eq!(health(&mut baseline, objects), expected, "step {step}");
    }
}

#[test]
fn a_custom_resource_is_upgrading_until_its_operator_is_done() {
    let state = |version: &str, generation: u8, seen: u8, ready: &str| {
        let status = json!({"observedGeneration": seen, "conditions": [{"type": "Ready", "status": ready}]});
        let patch = json!({"metadata": {"generation": generation}, "spec": {"version": version}, "status": status});
        let db = with(resource("Cache", "db", 0.0), patch);
        let store = owned_by(deployment("store", 0.0), &db);
        [db, pod(&store, 1, true), store]
    };
    let story = [
        (state("1", 1, 1, "True"), Health::Healthy),
        (state("1", 2, 1, "True"), Health::Healthy),
        (state("2", 3, 2, "True"), Health::Upgrading),
        (state("2", 3, 3, "False"), Health::Upgrading),
        (state("2", 3, 3, "True"), Health::Healthy),
        (state("2", 3, 3, "False"), Health::Unhealthy),
    ];
    let mut baseline = Baseline::default();
    for (step, (objects, expected)) in story.into_iter().enumerate() {
        assert_eq!(health(&mut baseline, objects), expected, "step {step}");
    }
}

#[test]
fn a_deployed_resource_is_the_member_and_its_namesake_is_not() {
    let monitor = with(resource("Monitor", "db", 0.0), json!({"spec": {"selector": {"matchLabels": {"app": "db"}}}}));
    let objects = namespace([resource("Cache", "db", 0.0), monitor, deployment("db", 0.0)]);
    let members: Vec<String> = parts("db", &objects).family.workloads.iter().map(|it| it.id().to_string()).collect();
    assert_eq!(members, ["Cache.example.com/db"]);
}

fn link(more: Value) -> ServiceOrder {
    let mut order = json!({"name": "shop-db", "component": "db", "ports": [{"port": 80, "targetPort": 8080}]});
    json_patch::merge(&mut order, &more);
    from_value(order).unwrap()
}

#[test]
fn a_selector_is_narrowed_until_it_leaves_strangers_out() {
    let labelled =
        |workload, labels: Value| with(workload, json!({"spec": {"template": {"metadata": {"labels": labels}}}}));
    let db = labelled(deployment("db", 0.0), json!({"tier": "data"}));
    let table = [
        (json!({}), vec!["app"]),
        (json!({"app": "db"}), vec!["app", "tier"]),
        (json!({"app": "db", "tier": "data"}), vec!["app", "pod-template-hash", "tier"]),
    ];
    for (labels, keys) in table {
        let stranger = labelled(deployment("stranger", 0.0), labels);
        let objects = namespace([pod(&db, 1, true), db.clone(), pod(&stranger, 2, true), stranger]);
        let binding = Binding::to(&link(json!({})), &parts("db", &objects), &objects);
        assert_eq!(binding.selector.unwrap().into_keys().collect::<Vec<_>>(), keys);
    }
    let twin = labelled(deployment("db2", 0.0), json!({"app": "db", "tier": "data"}));
    let objects = namespace([db, twin.clone()]);
    let doubtful = Parts { guesses: vec![twin], ..parts("db", &objects) };
    assert_eq!(Binding::to(&link(json!({})), &doubtful, &objects).selector, None);
}

#[test]
fn a_service_changes_its_form_and_keeps_its_addresses() {
    let (selector, exposed) = ([("app".to_owned(), "db".to_owned())].into(), link(json!({"exposed": true})));
    let mut live = link_service(&shop(), &exposed, Some(&selector), None);
    let port = json!({"name": "tcp-80", "protocol": "TCP", "port": 80, "targetPort": 8080, "nodePort": 30001});
    live.merge(&json!({"spec": {"clusterIP": "192.0.2.9", "ports": [port]}}));
    assert!(live.is_excluded() && link_service(&shop(), &exposed, Some(&selector), Some(&live)) == live);
    let remote = link(json!({"remote": ["192.0.2.1", "2001:db8::1"]}));
    let away = link_service(&shop(), &remote, None, Some(&live));
    let spec = away.at("/spec");
    assert_eq!((&spec["clusterIP"], &spec["type"]), (&json!("192.0.2.9"), &json!("ClusterIP")));
    assert!(spec["selector"].is_null() && spec["ports"][0]["nodePort"].is_null());
    assert_eq!(endpoint_slices(&shop(), &remote, &away).len(), 2);
}

#[test]
fn an_action_spares_what_is_halted_and_the_signals_of_other_systems() {
    let (db, mut signals) = (deployment("db", 0.0), Signals::default());
    let action =
        from_value(json!({"scale": 0, "configMap": {"name": "settings", "key": "mode", "value": "off"}})).unwrap();
    signals.add((&shop(), &"db".parse().unwrap()), &action, &parts("db", &namespace([db.clone()])), &BTreeMap::new());
    assert!(signals.wanted.contains_key(&object(Kind::ConfigMap, "settings", 0.0).id()));
    let wanted = &signals.wanted[&db.id()];
    assert_eq!(with_signals(&halted(db.clone()), &shop(), wanted), None);
    let stopped = with_signals(&db, &shop(), wanted).unwrap();
    assert_eq!((stopped.at("/spec/replicas"), with_signals(&stopped, &shop(), wanted)), (&json!(0), None));
    assert_eq!(health(&mut Baseline::default(), [stopped.clone()]), Health::Healthy);
    assert_eq!(with_signals(&stopped, &"other".parse().unwrap(), &[]), None);
    assert_eq!(with_signals(&stopped, &shop(), &[]).unwrap().json(), db.json());
    assert!(with_signals(&halted(stopped), &shop(), &[]).unwrap().is_halted());
}

#[test]
fn a_changed_manifest_keeps_what_others_set_and_a_standing_action() {
    let manifest = |replicas: u8, container: Value| -> Object {
        let spec = json!({"replicas": replicas, "template": {"spec": {"containers": [container]}}});
        from_value(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "db"}, "spec": spec}))
            .unwrap()
    };
    let (last, next) = (
        manifest(2, json!({"name": "main", "image": "v1", "args": ["-v"]})),
        manifest(3, json!({"name": "main", "image": "v1"})),
    );
    let containers = json!([{"name": "main", "image": "mirror/v1", "args": ["-v"]}, {"name": "proxy"}]);
    let live = with(deployed(&last, &shop()), json!({"spec": {"template": {"spec": {"containers": containers}}}}));
    assert_eq!((updated(&live, &last, &shop()), updated(&halted(live.clone()), &next, &shop())), (None, None));
    let scale = transship_snapshot::Signal { by: "shop/db".into(), patch: json!({"spec": {"replicas": 0}}) };
    let new = updated(&live.signalled(vec![scale]), &next, &shop()).unwrap();
    assert_eq!(
        new.template()["spec"]["containers"],
        json!([{"name": "main", "image": "mirror/v1"}, {"name": "proxy"}])
    );
    assert_eq!((new.number("/spec/replicas"), updated(&new, &next, &shop())), (0, None));
    assert_eq!(new.unsignalled().number("/spec/replicas"), 3);
}
