//! The clusters' facts and the relay's traffic, as metrics.

use std::{collections::BTreeMap, fmt, sync::atomic::AtomicU64};

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use serde_json::Value;
use transship_api::{resources::Cluster, wire::ClusterAnswer};
use transship_runtime::metrics::{Labels, text};

use super::readings::{LONGEST_LABEL, Readings};

type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

#[derive(Default)]
pub struct Exposition {
    /// The samples left out so far, of the clusters that still exist.
    dropped: BTreeMap<String, u64>,
    relayed: Counter,
}

impl Exposition {
    pub fn new(relayed: Counter) -> Self {
        Self { relayed, ..Self::default() }
    }

    /// Adds them to `all`, and encodes that.
    pub fn render<'a>(
        &mut self,
        mut all: Registry,
        clusters: impl Iterator<Item = &'a Cluster>,
    ) -> Result<String, fmt::Error> {
        all.register("relayed_bytes", "Bytes of volume copies that this replica has relayed", self.relayed.clone());
        let registry = all.sub_registry_with_prefix("cluster");
        let [info, ready, nodes, changed, stale, latency, fact] = [
            ("info", "What a cluster is, in its labels"),
            ("ready", "Whether its agent is connected"),
            ("nodes", "How many nodes it has"),
            ("facts_changed_timestamp_seconds", "When a dynamic fact last changed"),
            ("fact_stale", "A fact whose collector fails"),
            ("latency_seconds", "The latency from the cluster to a target"),
            ("fact", "A fact that is a number, or a boolean as 0 or 1"),
        ]
        .map(|(name, help)| {
            let family = Gauges::default();
            registry.register(name, help, family.clone());
            family
        });
        let dropped = Family::<Labels, Counter>::default();
        registry.register("samples_dropped", "Samples that were over a limit, summed over scrapes", dropped.clone());

        let dropped_before = std::mem::take(&mut self.dropped);
        for cluster in clusters.map(ClusterAnswer::with_claims) {
            let own: Labels = vec![("cluster", cluster.id.clone())];
            let set = |family: &Gauges, more: Labels, value: Option<f64>| {
                value.map(|value| family.get_or_create(&[own.clone(), more].concat()).set(value));
            };
            set(&info, description(&cluster), Some(1.0));
            set(&ready, vec![], Some(cluster.ready.into()));
            set(&nodes, vec![], cluster.dynamic_facts.get("nodeCount").and_then(Value::as_f64));
            set(&changed, vec![], cluster.facts_changed_at.map(|at| at.millis() as f64 / 1_000.0));
            let readings = Readings::of(&cluster);
            let total = dropped_before.get(&cluster.id).unwrap_or(&0) + readings.dropped();
            for (family, label, series) in [
                (&stale, "fact", readings.stale),
                (&latency, "target", readings.latencies),
                (&fact, "fact", readings.facts),
            ] {
                series.kept.into_iter().for_each(|(name, value)| set(family, vec![(label, name)], Some(value)));
            }
            dropped.get_or_create(&own).inc_by(total);
            self.dropped.insert(cluster.id, total);
        }
        text(&all)
    }
}

fn description(cluster: &ClusterAnswer) -> Labels {
    let dynamic = |name| cluster.dynamic_facts.get(name);
    let either = |name| cluster.facts.get(name).map(String::as_str).or_else(|| dynamic(name)?.as_str());
    let labels = [
        ("display_name", Some(cluster.display_name.as_str())),
        ("environment", Some(cluster.environment.as_str())),
        ("location", cluster.labels.get("location").map(String::as_str)),
        ("kubernetes_version", dynamic("kubernetesVersion").and_then(|version| version["gitVersion"].as_str())),
        ("distribution", either("distribution")),
        ("provider", either("provider").or_else(|| either("cloud"))),
        ("region", either("region").or_else(|| dynamic("regions")?[0].as_str())),
    ];
    labels.map(|(name, value)| (name, value.unwrap_or_default().chars().take(LONGEST_LABEL).collect())).into()
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};
    use transship_api::wire::{LATENCY_FACT, STALE_FACTS};

    use super::{super::readings::MOST_SERIES, *};

    fn cluster(facts: Value) -> Cluster {
        let mut cluster = Cluster::new("edge", Default::default());
        let encoded = facts.as_object().unwrap().iter().map(|(name, value)| (name.clone(), value.to_string()));
        cluster.status.get_or_insert_default().facts = encoded.collect();
        cluster
    }

    #[test]
    fn numbers_become_samples_and_text_stays_text() {
        let edge = cluster(json!({
            "nodeCount": 3,
            "gpu": {"present": true, "model": "x"},
            "a\"} 1\nup{": 2,
            "distribution": "\\\"\n".repeat(100),
            LATENCY_FACT: {"db": 20, "away": null},
            STALE_FACTS: {"gpu": {}},
        }));
        let text = Exposition::default().render(Registry::with_prefix("transship"), [&edge].into_iter()).unwrap();
        for sample in [
            r#"nodes{cluster="edge"} 3.0"#,
            r#"fact{cluster="edge",fact="gpu.present"} 1.0"#,
            r#"fact{cluster="edge",fact="a\"} 1\nup{"} 2.0"#,
            r#"latency_seconds{cluster="edge",target="db"} 0.02"#,
            r#"fact_stale{cluster="edge",fact="gpu"} 1.0"#,
        ] {
            assert!(
                text.lines().any(|line| line.strip_prefix("transship_cluster_") == Some(sample)),
                "{sample}\n{text}"
            );
        }
        assert!(
            text.lines().all(|line| line.len() < 400 && (line.starts_with("# ") || line.starts_with("transship_")))
        );
    }

    #[test]
    fn relayed_bytes_are_read_at_each_scrape() {
        let relayed: Counter = Counter::default();
        let mut exposition = Exposition::new(relayed.clone());
        relayed.inc_by(7);
        assert!(
            exposition
                .render(Registry::with_prefix("transship"), [].into_iter())
                .unwrap()
                .contains("\ntransship_relayed_bytes_total 7\n")
        );
    }

    #[test]
    fn what_is_over_a_limit_is_dropped_and_counted() {
        let many: Map<_, _> = (0..MOST_SERIES + 5).map(|index| (index.to_string(), json!(index))).collect();
        let edge = cluster(json!({"many": many, "plain": 1, "x".repeat(LONGEST_LABEL + 1): 1}));
        let mut exposition = Exposition::default();
        for dropped in [7, 14] {
            let text = exposition.render(Registry::with_prefix("transship"), [&edge].into_iter()).unwrap();
            assert_eq!(text.matches("transship_cluster_fact{").count(), MOST_SERIES);
            assert!(text.contains(r#"fact="plain""#));
            assert!(text.contains(&format!("samples_dropped_total{{cluster=\"edge\"}} {dropped}\n")), "{text}");
        }
    }
}
