use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;

const A: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {app: web}\ndata:\n  page: |\n    é\n    2\n";
const B: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, labels: {app: web}}\ndata: {app: web}\n";

fn values(text: &str) -> Vec<Value> {
    parse("f", text).unwrap().into_iter().map(|manifest| manifest.json).collect()
}

fn failure(text: &str) -> String {
    format!("{:#}", parse("f", text).map(drop).unwrap_err())
}

fn both() -> [Value; 2] {
    [("a", json!({"page": "é\n2\n"})), ("b", json!({"app": "web"}))].map(|(name, data)| {
        let metadata = json!({"name": name, "labels": {"app": "web"}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    })
}

#[test]
fn every_way_to_save_them_reads_the_same() {
    let ([a, b], plain) = (both(), format!("{A}---\n{B}"));
    let bare = both().map(|object| json!({"metadata": object["metadata"], "data": object["data"]}));
    let anchored = B.replace("labels: {", "labels: &shared {");
    let forms = [
        plain.replace('\n', "\r\n"),
        format!("%YAML 1.1\n---\n# nothing\n---\n{A}...\n--- # next\n{B}---\nnull\n---\n{{}}\n---\n"),
        format!("{A}---\n\u{feff}{B}"),
        format!("{A}---\n{}", anchored.replace("data: {app: web}", "data: *shared")),
        format!("{A}---\n{}", anchored.replace("data: {app: web}", "data: {<<: [*shared, {app: other}]}")),
        format!("{A}---\n{}", B.replace("\ndata: {", "\ndata: {<<: {app: other}, ")),
        format!("{A}---\n{B}kind: ConfigMap\n"),
        format!("{A}---\n{b:#}"),
        format!("{a:#}\n{b}").replace("  ", "\t").replace('é', "\\u00e9"),
        json!([a, b]).to_string(),
        json!({"apiVersion": "v1", "kind": "List", "items": [{"kind": "List", "items": [a]}, b]}).to_string(),
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": bare}).to_string(),
        plain,
    ];
    for form in forms {
        assert_eq!(values(&form), both(), "{form}");
    }
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    let written = "[0644, 0o17, 0x1F, 0b11, -010, 089, 0, 1_000, 2.0, 1e3, .5, yes, Off, n, ~, '0644', !!str 80, \
                   !!int '8', 1:30, 2027-01-01, 1.2.3, 500m, +inf, 0x+1, yEs, 1e999]";
    let meant = json!([
        420,
        15,
        31,
        3,
        -8,
        89,
        0,
        1000,
        2,
        1000,
        0.5,
        true,
        false,
        false,
        null,
        "0644",
        "80",
        8,
        "1:30",
        "2027-01-01",
        "1.2.3",
        "500m",
        "+inf",
        "0x+1",
        "yEs",
        "1e999",
    ]);
    let read = &values(&format!("{B}spec: {written}\n9000: port\non: key\nempty:\n"))[0];
    assert_eq!(read["spec"], meant);
    assert_eq!(json!([read["9000"], read["true"], read["empty"]]), json!(["port", "key", null]));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let table = [
        (format!("{A}---\n---\nkind: Service\n"), "f:12, document 3, Service: it has no apiVersion"),
        (format!("{A}{B}"), "f:12, document 1: the key metadata stands twice"),
        (B.replace("web}}", "1.10}}"), "f:1, document 1, ConfigMap/b: metadata.labels: the value of app is not text"),
        (B.replace("name: b", "name: 12"), "metadata.name is not text"),
        (B.replace("name: b", "name: b c"), "metadata.name is no name"),
        (B.replace("data: {app: ", "data: {app:\u{a0}"), "f:4, document 1: a no-break space"),
        (B.replace("name: b", "generateName: b"), "no metadata.name"),
        (format!("{B}---\ndata: [\n"), "document 2: it is not YAML"),
        (format!("{B}spec: {{{{ .Values.spec }}}}\n"), "f:5, document 1: a key is not text; if this is a template"),
        (format!("{B}spec: !vault hidden\n"), "for another tool"),
        (format!("{B}spec: .inf\n"), "no infinity"),
        (format!("{B}spec: {{<<: text}}\n"), "<< takes a mapping"),
        (format!("{B}spec: &loop [*loop]\n"), "f:5, document 1"),
        (format!("{}\n\n{}", both()[0], json!({"kind": "List", "items": [3]})), "f:3, document 2, item 1: it is not"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n".to_owned(), "kubectl kustomize"),
        ("just words".to_owned(), "no kind"),
    ];
    for (text, cause) in table {
        assert!(failure(&text).contains(cause), "{}", failure(&text));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |levels: usize| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
    assert_eq!(values(&format!("{B}spec: {}", nested(63))).len(), 1);
    for deep in [format!("{B}spec: {}", nested(64)), nested(65), nested(200)] {
        assert!(failure(&deep).contains("limit of 64 levels"), "{}", failure(&deep));
    }
    assert!(failure(&nested(100_000)).starts_with("f:1, document 1"));
    let doubled = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let bomb = format!("a0: &a0 {}\n{}", "x".repeat(10_000), doubled.collect::<String>());
    assert!(failure(&bomb).contains("aliases written out"));
    assert!(failure(&both()[1].to_string().repeat(MOST_OBJECTS + 1)).contains("more than 10000 objects"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "[a-z0-9 :#'\"\\\\\n.é😀-]{0,8}".prop_map(Value::from);
    let leaf = prop_oneof![text, any::<i64>().prop_map(Value::from), any::<bool>().prop_map(Value::from)];
    leaf.prop_recursive(4, 30, 4, |inner| {
        let map = prop::collection::vec(("[a-z<]{1,3}", inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![map, prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn json_reads_the_same_as_yaml(spec in any_json()) {
        let [mut object, _] = both();
        object["spec"] = spec;
        for text in [format!("{object:#}"), format!("---\n{object:#}")] {
            prop_assert_eq!(&values(&text)[0], &object);
        }
    }

    #[test]
    fn no_text_panics_and_no_error_quotes_a_value(around in r#"[\[\]{}:,&*!|>'"%<a \n\t-]{0,12}"#, at in 0..13_usize) {
        let (before, after) = around.split_at(at.min(around.len()));
        if let Err(error) = parse("f", &format!("{B}stringData:\n  password: {before}hunter2{after}\n")) {
            let message = format!("{error:#}");
            prop_assert!(!message.contains("hunter2"), "{}", message);
        }
    }
}
