//! What the hub's and the agent's metrics share: their types, their text, and the process's own.

use std::{
    fmt,
    sync::{LazyLock, atomic::AtomicU64},
};

pub use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use prometheus_client::{
    encoding::prometheus_text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

pub type Labels = Vec<(&'static str, String)>;
pub type Counters = Family<Labels, Counter>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

/// Calls to Kubernetes are made all over a program, through one free function.
static KUBERNETES_CALLS: LazyLock<Counters> =
    LazyLock::new(|| counters(["ok", "refused", "denied", "failed"].map(|it| label("outcome", it))));
static WATCH_FAILURES: LazyLock<Counter> = LazyLock::new(Counter::default);

pub fn label(name: &'static str, value: impl fmt::Display) -> Labels {
    vec![(name, value.to_string())]
}

/// These series exist from the start, so that Prometheus sees their first increase.
pub fn counters(series: impl IntoIterator<Item = Labels>) -> Counters {
    let family = Counters::default();
    series.into_iter().for_each(|labels| drop(family.get_or_create(&labels)));
    family
}

/// Adds a gauge with these samples. Those with equal labels are summed.
pub fn gauges(registry: &mut Registry, name: &str, help: &str, samples: impl IntoIterator<Item = (Labels, f64)>) {
    let family = Gauges::default();
    for (labels, value) in samples {
        family.get_or_create(&labels).inc_by(value);
    }
    registry.register(name, help, family);
}

pub fn gauge(registry: &mut Registry, name: &str, help: &str, value: impl Into<f64>) {
    gauges(registry, name, help, [(Labels::new(), value.into())]);
}

/// A registry for one scrape, with the metrics of this process in it.
pub fn registry(program: &str) -> Registry {
    let mut registry = Registry::with_prefix("transship");
    let own = registry.sub_registry_with_prefix(program);
    gauges(own, "build_info", "The program's version", [(label("version", env!("CARGO_PKG_VERSION")), 1.0)]);
    own.register("kubernetes_calls", "Calls to the Kubernetes API server", KUBERNETES_CALLS.clone());
    own.register("kubernetes_watch_failures", "Watches that failed and were begun again", WATCH_FAILURES.clone());
    registry
}

pub fn text(registry: &Registry) -> Result<String, fmt::Error> {
    let mut text = String::new();
    encode(&mut text, registry).map(|()| text)
}

/// Conflicts, missing objects and the guard's answers to probes are part of normal work, and count as `refused`.
pub(crate) fn count_call(error: Option<&crate::CallError>) {
    let outcome = match error.map(|error| (error.code(), error)) {
        None => "ok",
        Some((None | Some(408 | 429 | 500..), _)) => "failed",
        Some((Some(401), _)) => "denied",
        Some((Some(403), error)) if error.to_string().contains(" cannot ") => "denied",
        Some(_) => "refused",
    };
    KUBERNETES_CALLS.get_or_create(&label("outcome", outcome)).inc();
}

pub(crate) fn count_watch_failure() {
    WATCH_FAILURES.inc();
}
