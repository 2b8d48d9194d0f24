use proptest::prelude::*;
use serde_json::from_value;

use super::*;

fn deployment() -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"metadata": {"labels": {"app": "db"}}}}})
}

fn rendered(spec: Value) -> Result<Vec<Rendered>, Vec<Fault>> {
    let manifest = json!({"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "x"}, "spec": {"size": 1, "tls": true}});
    let recipe: RecipeSpec = from_value(json!({"manifest": manifest})).unwrap();
    render("shop", &from_value(spec).unwrap(), |name| (name.as_str() == "cache").then_some(&recipe))
}

#[test]
fn a_manifest_patches_its_recipe_and_takes_the_name_of_its_component() {
    let component = json!({"name": "hot", "recipe": "cache", "manifest": {"spec": {"size": 3, "tls": null}}});
    let all = rendered(json!({"components": [component, {"name": "cold", "recipe": "cache"}]})).unwrap();
    let hot = &all[0].manifests[0];
    assert_eq!((hot.name(), hot.at("/spec"), all[1].manifests[0].name()), ("hot", &json!({"size": 3}), "cold"));
    let deployed = &all[0].objects()[0];
    assert_eq!(deployed.annotation(APPLICATION), Some("shop-hot"));
    assert_eq!(deployed.annotation(FROM_MANIFEST), Some(hot.json().to_string().as_str()));
}

#[test]
fn links_to_one_component_share_a_service_that_selects_its_pods() {
    let spec = json!({
        "components": [{"name": "a", "application": "a"}, {"name": "db", "manifest": deployment()}],
        "links": [{"from": "a", "to": "db", "port": 80, "targetPort": 8080}, {"from": "db", "to": "db", "port": 81}],
    });
    let services = link_services("shop", &from_value(spec.clone()).unwrap());
    let service = services[0].manifest("shop", &rendered(spec).unwrap()[1]);
    assert_eq!((services.len(), &service["metadata"]["name"]), (1, &json!("shop-db")));
    assert_eq!(service["spec"]["selector"], json!({"app": "db"}));
    assert_eq!(
        (&service["spec"]["ports"][0]["targetPort"], &service["spec"]["ports"][1]["port"]),
        (&json!(8080), &json!(81))
    );
}

#[test]
fn every_mistake_is_refused_with_the_name_of_its_component() {
    let of = |version: &str, kind: &str| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "x"}});
    let link = |to: &str, more: Value| {
        let mut link = json!({"from": "bad", "to": to, "port": 80});
        json_patch::merge(&mut link, &more);
        link
    };
    let sound = json!({"application": "b"});
    let stopped = |manifest: Value, action: Value| json!({"manifest": manifest, "onStop": action});
    let (mut shedding, mut selecting) = (of("apps/v1", "StatefulSet"), deployment());
    shedding["spec"] =
        json!({"volumeClaimTemplates": [{}], "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}});
    selecting["spec"]["selector"] = json!({"matchLabels": {"app": "db"}});
    let relabel = json!({"patch": {"spec": {"template": {"metadata": {"labels": {"app": "off"}}}}}});
    let exclude = json!({"patch": {"metadata": {"annotations": {EXCLUDE: "true"}}}});
    let cases = [
        (stopped(shedding.clone(), json!({"scale": 0})), vec![], "deletes its claims"),
        (stopped(shedding, json!({"patch": {"spec": {"replicas": 0}}})), vec![], "deletes its claims"),
        (stopped(selecting, relabel), vec![], "the label app"),
        (stopped(deployment(), exclude), vec![], "may not set transship.dev/exclude"),
        (stopped(deployment(), json!({"patch": {"spec": {"selector": {}}}})), vec![], "may not set spec.selector"),
        (json!({}), vec![], "give an `application`"),
        (json!({"application": "b", "manifest": deployment()}), vec![], "give no manifest"),
        (json!({"application": "a"}), vec![], "the Application a belongs to the component good"),
        (json!({"recipe": "none"}), vec![], "no Recipe none"),
        (json!({"manifest": {"kind": "Deployment"}}), vec![], "valid apiVersion"),
        (json!({"manifest": of("v1", "ConfigMap")}), vec![], "neither a workload"),
        (json!({"manifest": deployment(), "extras": [of("v1", "Secret")]}), vec![], "holds no Secret"),
        (json!({"manifest": of("rbac.authorization.k8s.io/v1", "ClusterRole")}), vec![], "apply it apart"),
        (json!({"application": "b", "onStop": {"patch": {"status": {}}}}), vec![], "onStop.patch"),
        (sound.clone(), vec![link("nothing", json!({}))], "leads to nothing"),
        (sound.clone(), vec![link("good", json!({"service": "1"}))], "begin with a letter"),
        (sound.clone(), vec![link("good", json!({})), link("good", json!({"targetPort": 1}))], "another targetPort"),
        (sound, vec![link("good", json!({})), link("bad", json!({"service": "shop-good"}))], "leads to good already"),
    ];
    for (mut component, links, expected) in cases {
        component["name"] = json!("bad");
        let spec = json!({"components": [{"name": "good", "application": "a"}, component], "links": links});
        let told = rendered(spec).unwrap_err()[0].to_string();
        assert!(told.starts_with("component bad: ") && told.contains(expected), "{told}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(8), ..Default::default() })]

    #[test]
    fn a_field_of_any_type_is_refused_or_kept(
        pointer in prop::sample::select(vec!["metadata", "kind", "apiVersion", "spec", "metadata/name", "metadata/annotations"]),
        value in prop::sample::select(vec![json!(1), json!("x"), json!([]), json!({}), json!(null), json!([{"a": 1}])]),
    ) {
        let mut manifest = deployment();
        json_patch::merge(&mut manifest, &pointer.rsplit('/').fold(value, |inner, key| json!({key: inner})));
        match rendered(json!({"components": [{"name": "db", "manifest": manifest}]})) {
            Ok(all) => prop_assert_eq!(all[0].objects()[0].annotation(APPLICATION).map(str::to_owned), Some("shop-db".to_owned())),
            Err(faults) => prop_assert_eq!(faults[0].component.as_str(), "db"),
        }
    }
}
