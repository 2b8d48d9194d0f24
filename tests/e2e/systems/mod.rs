//! Systems: connected applications are deployed, regulated and moved together, on real nodes.

mod graph;
mod input;
mod operators;
mod placement;
mod signals;
mod three_tiers;

use anyhow::Result;
use serde_json::{Value, json};
use transship_tests::tiers;

/// The components of `examples/system.yaml`, by their places in it.
const DB: usize = 0;
const API: usize = 1;
const WEB: usize = 2;

/// A component that is a tier of one pod.
fn tier(name: &str, next: Option<&str>) -> Result<Value> {
    Ok(json!({"name": name, "manifest": tiers::deployment(name, &json!({"app": name}), next)?}))
}

fn link(from: &str, to: &str) -> Value {
    json!({"from": from, "to": to, "port": 80, "targetPort": tiers::PORT})
}

fn push(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}
