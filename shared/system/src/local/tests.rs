use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};
use transship_api::{
    AppName,
    resources::Health,
    wire::{Fit, ServiceOrder},
};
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
    let objects = namespace([db.clone()]);
    signals.add((&shop(), &"db".parse().unwrap()), &action, (&parts("db", &objects), &objects), &BTreeMap::new());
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
    let updated = |live: &Object, next: &Object, name: &AppName| updated(live, next, name, &Fit::default()).unwrap();
    let live = with(marked(&last, &shop()), json!({"spec": {"template": {"spec": {"containers": containers}}}}));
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

/// How many objects the action changes, and what it is told.
fn tried(action: Value, members: Value, objects: impl IntoIterator<Item = Object>) -> (usize, String) {
    let (objects, mut order, mut signals) = (namespace(objects), crate::fixtures::order("db"), Signals::default());
    order.members = from_value(members).unwrap();
    let parts = Parts::find(&order, Default::default(), &objects, &BTreeMap::new());
    signals.add((&shop(), &order.name), &from_value(action).unwrap(), (&parts, &objects), &BTreeMap::new());
    (signals.wanted.len(), signals.troubles.concat())
}

#[test]
fn nothing_is_scaled_that_could_lose_its_claims() {
    let spec = json!({"replicas": 2, "volumeClaimTemplates": [{}], "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}});
    let shedding = with(object(Kind::StatefulSet, "db", 0.0), json!({"spec": spec}));
    let db = with(resource("Cache", "db", 0.0), json!({"spec": {"replicas": 2}}));
    let (claim, store) = (object(Kind::PersistentVolumeClaim, "data", 0.0), owned_by(deployment("store", 0.0), &db));
    let volumes = json!({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}});
    let mounting = with(pod(&store, 1, true), volumes);
    let table = [
        (vec![shedding.clone()], false),
        (vec![db.clone(), owned_by(shedding, &db)], false),
        (vec![db.clone(), owned_by(claim.clone(), &db)], false),
        (vec![db.clone(), store.clone(), mounting.clone()], false),
        (vec![db, store, mounting, claim], true),
    ];
    for (objects, is_safe) in table {
        for action in [json!({"scale": 0}), json!({"patch": {"spec": {"replicas": 0}}})] {
            let (changed, told) = tried(action, json!({"names": ["db"]}), objects.clone());
            assert_eq!((changed == 1, !told.contains("its claims")), (is_safe, is_safe), "{objects:?}: {told}");
        }
    }
}

#[test]
fn a_patch_that_would_end_its_own_reach_is_not_done() {
    let db = with(deployment("db", 0.0), json!({"metadata": {"labels": {"team": "a"}}}));
    let table = [
        (json!({"labels": {"team": "b"}}), 0, "out of its application"),
        (json!({"annotations": {"transship.dev/signalled": "x"}}), 0, "may not set"),
        (json!({"labels": {"mode": "off"}}), 1, ""),
    ];
    for (metadata, count, word) in table {
        let members = json!({"selector": {"matchLabels": {"team": "a"}}});
        let (changed, told) = tried(json!({"patch": {"metadata": metadata}}), members, [db.clone()]);
        assert!(changed == count && told.contains(word), "{metadata}: {told}");
    }
}

fn written(kind: Kind, name: &str, fields: Value) -> Object {
    with(with(Object::new(kind, serde_json::Map::new()), fields), json!({"metadata": {"name": name}}))
}

#[test]
fn a_changed_value_is_mapped_and_its_original_still_travels() {
    let fit: Fit = from_value(json!({"mappings": {"imageRegistries": {"far.example": "near.example"}}})).unwrap();
    let [last, next] = ["far.example/db:1", "far.example/db:2"].map(|it| written(Kind::Deployment, "db", image(it)));
    let live = deployed(&last, &shop(), &fit).unwrap();
    let new = updated(&live, &next, &shop(), &fit).unwrap().unwrap();
    let images = [&live, &new, &new.cleaned()].map(|it| it.text("/spec/template/spec/containers/0/image").to_owned());
    assert_eq!(images, ["near.example/db:1", "near.example/db:2", "far.example/db:2"]);
    assert_eq!(new.cleaned().manifest().as_ref(), Some(next.json()));
}

#[test]
fn a_renamed_manifest_is_reported() {
    let [old, new] = ["db", "store"].map(|name| written(Kind::Deployment, name, json!({})));
    let objects = namespace([marked(&old, &shop())]);
    let told = renaming(&[new], &shop(), &objects).unwrap();
    assert!(told.contains("now Deployment/store") && told.contains("runs as Deployment/db"), "{told}");
    let same = [old];
    assert_eq!((renaming(&same, &shop(), &objects), renaming(&same, &shop(), &namespace([]))), (None, None));
}

#[test]
fn a_job_among_the_extras_is_created_once_also_across_a_move() {
    let [first, second] = ["migrate-1", "migrate-2"].map(|name| written(Kind::Job, name, json!({})));
    let map = written(Kind::ConfigMap, "settings", json!({}));
    let manifests = vec![written(Kind::Deployment, "db", json!({})), first.clone(), map.clone()];
    let objects = crate::Rendered { name: "db".parse().unwrap(), application: shop(), manifests }.objects();
    let lead = objects.iter().find(|it| it.kind() == Kind::Deployment).unwrap().cleaned();
    assert_eq!([&first, &second, &map].map(|extra| is_due(extra, &lead)), [false, true, true]);
    assert!(!is_due(&second, &having_run(&lead, &[first, second.clone()])));
}

#[test]
fn only_a_service_that_the_agent_made_gives_way() {
    let made = link_service(&shop(), &link(json!({})), None, None);
    let deployed = with(made.clone(), json!({"metadata": {"annotations": null}}));
    let excluded = with(made.clone(), json!({"metadata": {"labels": null}}));
    assert_eq!([&made, &deployed, &excluded].map(is_link), [true, false, false]);
}
