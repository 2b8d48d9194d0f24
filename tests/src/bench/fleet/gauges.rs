//! What the hub costs, as the kernel and the API server count it.

use crate::rig::Rig;
use anyhow::{Context, Result};
use std::{collections::BTreeMap, fs};

/// Linux reports processor time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

fn process_file(rig: &Rig, name: &str) -> Result<String> {
    let id = rig.hub().process.id().context("the hub does not run")?;
    Ok(fs::read_to_string(format!("/proc/{id}/{name}"))?)
}

/// `VmRSS` now, or `VmHWM` at its highest.
pub fn mib(rig: &Rig, field: &str) -> Result<f64> {
    let status = process_file(rig, "status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
    Ok(kib.context("the hub has ended")?.parse::<f64>()? / 1_024.0)
}

pub fn processor_seconds(rig: &Rig) -> Result<f64> {
    let stat = process_file(rig, "stat")?;
    let user_and_system = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}

/// The requests to store something that the hub's API server has had from anybody, by resource. Failed ones count too.
pub struct Writes(BTreeMap<String, f64>);

impl Writes {
    pub async fn so_far(rig: &Rig) -> Result<Self> {
        let metrics = rig.fleet().hub().client().request_text(http::Request::get("/metrics").body(Vec::new())?).await?;
        let mut writes = BTreeMap::<String, f64>::new();
        for line in metrics.lines().filter_map(|line| line.strip_prefix("apiserver_request_total{")) {
            let (labels, count) = line.rsplit_once("} ").context("a metric has no value")?;
            let label = |name: &str| {
                labels.split(',').find_map(|it| it.strip_prefix(name)).unwrap_or_default().trim_matches('"')
            };
            let stores = ["POST", "PUT", "PATCH", "APPLY", "DELETE"].contains(&label("verb="));
            if stores && !label("resource=").ends_with("reviews") {
                *writes.entry(label("resource=").to_owned()).or_default() += count.parse::<f64>()?;
            }
        }
        anyhow::ensure!(writes.contains_key("leases"), "the API server counts no writes");
        Ok(Self(writes))
    }

    pub async fn since(&self, rig: &Rig) -> Result<Self> {
        let Self(mut now) = Self::so_far(rig).await?;
        now.iter_mut().for_each(|(resource, count)| *count -= self.of(resource));
        now.retain(|_, count| *count > 0.0);
        Ok(Self(now))
    }

    pub fn of(&self, resource: &str) -> f64 {
        self.0.get(resource).copied().unwrap_or_default()
    }

    pub fn all_but(&self, resources: &[&str]) -> f64 {
        self.0
            .iter()
            .filter(|(resource, _)| !resources.contains(&resource.as_str()))
            .fold(0.0, |sum, (_, count)| sum + count)
    }

    pub fn tell(&self, of: &str) {
        eprintln!("       writes of {of}: {:?}", self.0);
    }
}
