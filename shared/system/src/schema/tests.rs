use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use transship_api::{resources::Cluster, wire::schema_digest};

use super::*;

fn of_spec(spec: &Value) -> Schema {
    serde_json::from_value(json!({"type": "object", "properties": {"spec": spec}})).unwrap()
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec})
}

#[test]
fn each_rule_takes_one_value_and_refuses_another_by_its_path() {
    let text = json!({"type": "string"});
    let with = |fields: Value, more: Value| {
        let mut schema = json!({"type": "object", "properties": fields});
        json_patch::merge(&mut schema, &more);
        schema
    };
    let port = with(json!({"port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"}}), json!({}));
    let keyed = json!({"type": "array", "items": port, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"]});
    let either = with(json!({"a": text, "b": text}), json!({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}));
    let embedded = with(json!({}), json!({"x-kubernetes-embedded-resource": true}));
    let table = [
        (json!({"type": "integer"}), json!(2.0), json!(2.5), "spec must be a whole number"),
        (json!({"type": "integer", "format": "int32"}), json!(-1), json!(1_u64 << 31), "spec must fit in 32 bits"),
        (json!({"type": "number", "minimum": 1}), json!(1), json!(0.5), "spec must be at least 1"),
        (json!({"type": "number", "maximum": 1, "exclusiveMaximum": true}), json!(0), json!(1), "spec must be below 1"),
        (json!({"type": "number", "multipleOf": 0.1}), json!(0.3), json!(0.35), "spec must be a multiple of 0.1"),
        (json!({"x-kubernetes-int-or-string": true}), json!("5%"), json!(true), "spec must be a whole number or text"),
        (json!({"type": "string", "enum": ["a"]}), json!("a"), json!("b"), "spec must be one of \"a\""),
        (json!({"type": "string", "maxLength": 1}), json!("é"), json!("ab"), "spec has 2 characters"),
        (json!({"type": "string", "pattern": "b+$"}), json!("abb"), json!("ba"), "spec must match b+$"),
        (json!({"type": "string", "pattern": r"^\p{L}$"}), json!("é"), json!(1), "spec must be text"),
        (json!({"type": "array", "items": text}), json!(["a"]), json!(["a", null]), "spec[1] must be text"),
        (
            keyed,
            json!([{"port": 1}, {"port": 1, "protocol": "UDP"}]),
            json!([{"port": 1}, {"port": 1, "protocol": "TCP"}]),
            "spec[1] repeats",
        ),
        (with(json!({"a": text}), json!({})), json!({"a": null}), json!({"b": 1}), "spec.b is not a known field"),
        (
            with(json!({"a": text}), json!({"required": ["a"]})),
            json!({"a": ""}),
            json!({"a": null}),
            "spec.a is required",
        ),
        (
            with(json!({"a": {"type": "string", "default": "x"}}), json!({"required": ["a"]})),
            json!({}),
            json!([]),
            "spec must be a mapping",
        ),
        (
            with(json!({"a": {"type": "string", "nullable": true}}), json!({"required": ["a"]})),
            json!({"a": null}),
            json!({}),
            "spec.a is required",
        ),
        (
            with(json!({"a": text}), json!({"x-kubernetes-preserve-unknown-fields": true})),
            json!({"b": {"c": 1}}),
            json!({"a": 1}),
            "spec.a must be text",
        ),
        (
            json!({"type": "object", "additionalProperties": text}),
            json!({"k": "v"}),
            json!({"k": 1}),
            "spec.k must be text",
        ),
        (either.clone(), json!({"a": ""}), json!({"a": "", "b": ""}), "spec fits several"),
        (either, json!({"b": ""}), json!({}), "spec fits none of its forms: a is required, b is required"),
        (
            json!({"type": "string", "not": {"enum": ["a"]}}),
            json!("b"),
            json!("a"),
            "spec has a form that is ruled out",
        ),
        (
            embedded,
            json!({"kind": "A", "metadata": {"name": "a"}}),
            json!({"metadata": {"nam": "a"}}),
            "spec.metadata.nam is not",
        ),
    ];
    for (schema, good, bad, expected) in table {
        assert_eq!(of_spec(&schema).check(&widget(good)), Ok(()), "{schema}");
        let refusal = of_spec(&schema).check(&widget(bad)).unwrap_err().to_string();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn a_value_is_at_fault_only_if_every_cluster_is_known_to_refuse_it() {
    let (text, number) = (of_spec(&json!({"type": "string"})), of_spec(&json!({"type": "number"})));
    let object = widget(json!(1));
    assert!(fault(&object, []).unwrap().contains("no cluster has the CRD of Widget in example.com/v1"));
    assert!(fault(&object, [Some(&text)]).unwrap().starts_with("Widget/w: spec must be text"));
    assert_eq!((fault(&object, [Some(&text), Some(&number)]), fault(&object, [Some(&text), None])), (None, None));
}

#[test]
fn built_in_kinds_are_held_against_their_types() {
    let judged = |api_version: &str, container: Value| {
        let template = json!({"metadata": {"creationTimestamp": null}, "spec": {"containers": [container]}});
        let spec = json!({"selector": {}, "template": template});
        fault(&json!({"apiVersion": api_version, "kind": "Deployment", "metadata": {"name": "d"}, "spec": spec}), [])
    };
    let asking = |cpu: Value| json!({"name": "c", "resources": {"requests": {"cpu": cpu}}});
    assert_eq!((judged("apps/v1", asking(json!(0.5))), judged("apps/v1", asking(json!("250m")))), (None, None));
    for (container, expected) in [
        (asking(json!("much")), "containers[0].resources.requests.cpu must be a quantity"),
        (json!({"name": "c", "imgae": "x"}), "containers[0].imgae is not a known field"),
        (json!({"image": "x"}), "containers[0].name is required"),
    ] {
        assert!(judged("apps/v1", container).unwrap().contains(expected), "{expected}");
    }
    assert!(judged("apps/v1beta1", asking(json!(1))).unwrap().contains("Kubernetes has no"));
}

#[test]
fn only_the_text_of_a_digest_is_stored_or_read_under_it() {
    let (json, other) = (br#"{"type":"object"}"#, br#"{"type":"string"}"#);
    let mut stored = pack(&schema_digest(json), String::new(), json).unwrap();
    assert_eq!(unpack(&stored).unwrap(), json);
    assert!(pack(&schema_digest(json), String::new(), other).is_err());
    assert!(pack(&schema_digest(b"7"), String::new(), b"7").is_err());
    stored.spec = pack(&schema_digest(other), String::new(), other).unwrap().spec;
    assert_eq!(unpack(&stored), None);
}

fn offered(facts: Value) -> Offered {
    let mut cluster = Cluster::new("any", Default::default());
    let facts = facts.as_object().unwrap().iter().map(|(name, value)| (name.clone(), value.to_string()));
    cluster.status.get_or_insert_default().facts.extend(facts);
    Offered::of(&cluster)
}

#[test]
fn served_versions_stand_in_only_for_a_list_that_is_withheld_or_cut() {
    let serves = |mut facts: Value| {
        facts["apis"] = json!(["example.com/v1"]);
        offered(facts).serves("example.com/v1", "Widget")
    };
    let cut = json!({"customKinds": [], "truncatedFacts": {"customKinds": {}}});
    assert_eq!([json!({}), cut, json!({"customKinds": []})].map(serves), [true, true, false]);
    assert!(Offered::default().serves("apps/v1", "Deployment"));
    assert!(!Offered::default().serves("gateway.networking.k8s.io/v1", "HTTPRoute"));
}

#[test]
fn a_kind_is_described_by_its_most_stable_version_and_commonest_schema() {
    let kind = |version: &str, digit: &str| json!({"apiVersion": format!("example.com/{version}"), "kind": "Widget", "schema": digit.repeat(32)});
    let names = ["a", "b", "c"].map(|name| name.parse().unwrap());
    let lists = [json!([kind("v2beta1", "0"), kind("v1", "1")]), json!([kind("v1", "2")]), json!([kind("v1", "2")])];
    let all = lists.map(|kinds| offered(json!({"customKinds": kinds})));
    let listing = Listing(names.iter().zip(&all).collect());
    let stored = |digest: &str| Some(json!({"title": digest}).to_string().into_bytes());
    let described = listing.describe(listing.find("widget", None).unwrap(), stored).unwrap();
    assert_eq!((described.kind.api_version.as_str(), &described.differs_in[..]), ("example.com/v1", &names[..1]));
    assert!(listing.find("Widget.example.com", Some("v3")).unwrap_err().ends_with("v1, v2beta1"));
    let form = listing.describe(listing.find("Deployment.apps", None).unwrap(), stored).unwrap().schema.0.to_string();
    assert!(form.contains(r#""image":{"description""#) && !form.contains("$ref") && form.len() < 64 << 10);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), ".{0,4}".prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let fields = prop::collection::btree_map("[ab]", inner.clone(), 0..3).prop_map(|fields| json!(fields));
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), fields]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_fits_either_a_form_or_its_negation(value in any_json().prop_filter("left out", |it| !it.is_null())) {
        let form = json!({"type": "object", "required": ["a"], "properties": {"a": {"maxLength": 2, "minimum": 0}}});
        let fits = |word: &str, forms: Value| {
            of_spec(&json!({"x-kubernetes-preserve-unknown-fields": true, word: forms})).check(&widget(value.clone())).is_ok()
        };
        prop_assert_ne!(fits("allOf", json!([form])), fits("not", form));
    }
}
