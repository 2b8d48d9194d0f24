//! While a pod may run that a stop does not wait for, its workload is listed as a guess.

use transship_api::resources::Certainty::{Confirmed, Guessed, Owned, Verified};
use transship_snapshot::{LEFT_BEHIND, Object};

use super::{Watch, listing, running};
use crate::fixtures::{deployment, namespace, owned_by, resource, with};

/// A custom resource that no System has deployed.
fn child(name: &str, created: f64) -> Object {
    with(resource("Shard", name, created), serde_json::json!({"metadata": {"annotations": null}}))
}

#[test]
fn the_workload_of_an_ownerless_child_is_a_guess_until_the_child_is_confirmed_or_rejected() {
    let (id, shard) = (resource("Keycloak", "id", 0.0), child("id-shard", 30.0));
    let [pod, store] = running("store", 31.0);
    let all = [id, pod, owned_by(store, &shard), shard.clone()];
    for is_confirmed in [true, false] {
        let (mut objects, mut watch) = (namespace(all.clone()), Watch::of("id", all.clone()));
        watch.look(&mut objects, 32.0);
        assert_eq!(watch.look(&mut objects, 40.0), listing([("store", Guessed)]));
        let word = if is_confirmed { &mut watch.order.confirmed } else { &mut watch.order.rejected };
        word.push(shard.id().to_string());
        let found = watch.look(&mut objects, 41.0);
        assert_eq!(found.get("Deployment/store"), is_confirmed.then_some(&Owned));
        assert_eq!(found.get(&shard.id().to_string()), is_confirmed.then_some(&Confirmed));
    }
}

#[test]
fn a_childs_workload_is_a_guess_also_without_an_owner_or_with_one_that_cannot_be_read() {
    let (id, shard) = (resource("Keycloak", "id", 0.0), child("ring", 1.0));
    let hidden = owned_by(deployment("id-store", 30.0), &child("hidden", 30.0));
    let strangers = [owned_by(deployment("mail", 30.0), &child("mail", 30.0)), child("mail", 30.0)];
    let mut objects = namespace([id, shard, deployment("ring-0", 30.0), hidden].into_iter().chain(strangers));
    assert_eq!(Watch::of("id", []).look(&mut objects, 40.0), listing([("id-store", Guessed), ("ring-0", Guessed)]));
}

#[test]
fn after_a_stop_nothing_is_verified_and_what_is_confirmed_counts_until_its_pods_end() {
    let (id, [pod, workload]) = (resource("Keycloak", "id", 0.0), running("id-keycloak", 0.0));
    let (mut objects, mut watch) = (namespace([id.clone(), pod.clone(), workload.clone()]), Watch::of("id", []));
    watch.look(&mut objects, 0.5);
    objects.remove(&id.id());
    watch.listening.insert(workload.uid().to_owned());
    assert_eq!(watch.look(&mut objects, 9.0), listing([("id-keycloak", Guessed)]));
    assert!(watch.is_early && !objects[&workload.id()].has_owner());
    watch.order.confirmed.push(workload.id().to_string());
    watch.awaited.insert(workload.name().to_owned());
    assert_eq!(watch.look(&mut objects, 10.0), listing([("id-keycloak", Guessed)]));
    objects.remove(&workload.id());
    assert_eq!(watch.look(&mut objects, 11.0), listing([("id-keycloak", Guessed)]));
    assert!(watch.record.has_open_guess(&objects));
    objects.remove(&pod.id());
    assert_eq!(watch.look(&mut objects, 12.0), listing([]));
    assert!(!watch.record.has_open_guess(&objects));
}

#[test]
fn a_resource_that_is_stopped_at_once_is_given_the_time_to_make_its_workload() {
    let id = resource("Keycloak", "id", 0.0);
    let (mut objects, mut watch) = (namespace([id.clone()]), Watch::of("id", []));
    watch.look(&mut objects, 0.1);
    objects.remove(&id.id());
    assert!(watch.look(&mut objects, 0.2).is_empty() && watch.is_early);
    objects.extend(namespace(running("keycloa", 1.0)));
    assert_eq!((watch.look(&mut objects, 3.0), watch.is_early), (listing([("keycloa", Guessed)]), false));
}

#[test]
fn a_resource_that_was_gone_before_the_first_look_is_searched_for_by_its_name() {
    let mut objects = namespace([running("id-keycloak", 0.0), running("mail", 0.0)].concat());
    let mut watch = Watch::of("id", objects.values().cloned());
    watch.record.recall(&[resource("Keycloak", "id", 0.0).id()].into(), &objects);
    assert_eq!(watch.look(&mut objects, 60.0), listing([("id-keycloak", Guessed)]));
}

#[test]
fn what_was_set_free_of_a_deleted_resource_goes_only_on_a_stop_and_never_if_it_was_left_behind() {
    for (stops, left_behind, goes) in [(false, None, false), (true, Some("true"), false), (true, None, true)] {
        let (id, [pod, workload]) = (resource("Keycloak", "id", 0.0), running("id-keycloak", 0.0));
        let mut objects = namespace([id.clone(), pod, workload.clone()]);
        let mut watch = Watch::of("id", [workload.clone()]);
        watch.look(&mut objects, 0.5);
        assert_eq!(watch.look(&mut objects, 9.0), listing([("id-keycloak", Verified)]));
        objects.remove(&id.id());
        let freed = with(workload, serde_json::json!({"metadata": {"annotations": {LEFT_BEHIND: left_behind}}}));
        objects.insert(freed.id(), freed.clone());
        watch.stops = stops;
        assert_eq!(watch.look(&mut objects, 20.0), listing([("id-keycloak", if goes { Verified } else { Guessed })]));
        assert_eq!(objects[&freed.id()].has_owner(), goes);
    }
}
