//! The figures of a run, each printed as soon as it is known.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use std::{collections::BTreeMap, fmt};

/// Their growth from one size to the next is worked out, under the second name and times the factor.
const GROWING: [(&str, &str, f64); 3] = [
    ("hub_mib", "growth_kib_per_cluster", 1_024.0),
    ("idle_cores", "growth_millicores_per_cluster", 1_000.0),
    ("restart_s", "growth_restart_ms_per_cluster", 1_000.0),
];

#[derive(Default)]
pub struct Report {
    /// In the order in which they were first measured.
    names: Vec<&'static str>,
    by_size: BTreeMap<usize, BTreeMap<&'static str, f64>>,
}

impl Report {
    pub fn add(&mut self, size: usize, name: &'static str, value: f64) {
        eprintln!("{size:6} {name:32} {}", rounded(value));
        if !self.names.contains(&name) {
            self.names.push(name);
        }
        self.by_size.entry(size).or_default().insert(name, value);
        let smaller = self.by_size.range(..size).next_back().and_then(|(size, it)| Some((*size, *it.get(name)?)));
        if let Some(((smaller, before), (_, growth, factor))) = smaller.zip(GROWING.iter().find(|(of, ..)| *of == name))
        {
            self.add(size, growth, (value - before) * factor / (size - smaller) as f64);
        }
    }
}

fn rounded(value: f64) -> f64 {
    let steps = if value.abs() < 10.0 { 10_000.0 } else { 10.0 };
    (value * steps).round() / steps
}

/// Each figure stands at the top for the largest size that has it, and under `sizes` for every size.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = |figures: &BTreeMap<&str, f64>| -> Map<String, Value> {
            figures.iter().map(|(name, value)| ((*name).to_owned(), json!(rounded(*value)))).collect()
        };
        let mut top: Map<_, _> = self.by_size.values().flat_map(object).collect();
        top.insert("sizes".into(), self.by_size.iter().map(|(size, it)| (size.to_string(), object(it))).collect());
        top.insert("optimised".into(), json!(!cfg!(debug_assertions)));
        top.serialize(serializer)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:32}", "clusters")?;
        self.by_size.keys().try_for_each(|size| write!(formatter, "{size:>10}"))?;
        for name in &self.names {
            write!(formatter, "\n{name:32}")?;
            for figures in self.by_size.values() {
                write!(formatter, "{:>10}", figures.get(name).map(|it| rounded(*it).to_string()).unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
