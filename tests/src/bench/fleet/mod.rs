//! What a large fleet costs one hub. The hub, its API server and etcd are real; most agents are simulated.

mod crowd;
mod gauges;
mod load;
mod real;
mod report;
mod seed;

use super::simulated::Activity;
use crate::{
    fleet::{Component, Fleet},
    process::log_tails,
    rig::Rig,
};
use anyhow::{Context, Result, ensure};
use crowd::Crowd;
use report::Report;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::time::Duration;
use tokio::sync::mpsc;

/// Real agents run at the largest size up to this one, or else at the smallest.
const AMONG: usize = 1_000;
/// For a whole run, besides the soak.
const PATIENCE: Duration = Duration::from_secs(3_600);

#[derive(clap::Args)]
#[command(next_help_heading = "The fleet benchmark")]
pub struct Options {
    /// The numbers of simulated clusters.
    #[arg(long, env = "BENCH_SIZES", value_delimiter = ',', default_value = "100,1000,10000")]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=100_000))]
    sizes: Vec<u32>,
    #[arg(long, env = "BENCH_PHASES", value_delimiter = ',', default_value = "idle,restart,events,drain,overload")]
    phases: Vec<Phase>,
    #[arg(long, env = "BENCH_IDLE_SECONDS", default_value_t = 45, value_parser = clap::value_parser!(u32).range(1..))]
    idle_seconds: u32,
    #[arg(long, env = "BENCH_SOAK_SECONDS", default_value_t = 1_800)]
    soak_seconds: u32,
    #[arg(long, env = "BENCH_EVENTS", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    events: u16,
    /// The applications that are drained.
    #[arg(long, env = "BENCH_DRAINED", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    drained: u16,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Phase {
    Idle,
    Restart,
    Events,
    Drain,
    /// At the largest size only.
    Soak,
    Overload,
}

pub(super) async fn measure(fleet: &Fleet, mut options: Options) -> Result<Report> {
    ensure!(!fleet.has_real_nodes(), "this benchmark needs simulated nodes; set FLEET_SIMULATED=true");
    options.sizes.sort_unstable();
    options.sizes.dedup();
    allow_connections(options.sizes.last().copied().unwrap_or_default())?;
    let rig = Rig::start(fleet).await?;
    let ((failures, mut failed), mut report) = (mpsc::channel(1), Report::default());
    let patience = PATIENCE + Duration::from_secs(options.soak_seconds.into());
    let outcome = tokio::select! {
        ended = tokio::time::timeout(patience, run(&rig, &options, &mut report, failures)) => ended.context("it took too long").flatten(),
        Some(error) = failed.recv() => Err(error.context("a simulated agent failed")),
    };
    outcome.with_context(|| format!("the run ended early\n{}\n{report}", log_tails(rig.folder(), 10)))?;
    Ok(report)
}

fn allow_connections(clusters: u32) -> Result<()> {
    let (maximum, needed) = (getrlimit(Resource::Nofile).maximum, 2 * u64::from(clusters));
    ensure!(
        maximum.is_none_or(|files| files >= needed),
        "{clusters} clusters need {needed} open files; raise `ulimit -Hn`"
    );
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
}

async fn run(rig: &Rig, options: &Options, report: &mut Report, failures: mpsc::Sender<anyhow::Error>) -> Result<()> {
    let (has, seconds) = (|phase| options.phases.contains(&phase), |seconds: u32| Duration::from_secs(seconds.into()));
    let sizes: Vec<usize> = options.sizes.iter().map(|size| *size as usize / 2 * 2).collect();
    let among = sizes.iter().rfind(|size| **size <= AMONG).or(sizes.first()).copied();
    let among = among.filter(|_| has(Phase::Events) || has(Phase::Drain));
    for component in [Component::Scheduler, Component::ControllerManager] {
        rig.fleet().hub().kill(component).await?;
    }
    real::dismiss(rig, "staging").await?;
    for agent in rig.agents().iter().filter(|agent| agent.process.is_running()) {
        match among {
            Some(_) => agent.process.restart_with(|launch| launch.set("--hub", &rig.hub().url)).await?,
            None => real::dismiss(rig, agent.cluster.name()).await?,
        }
    }
    let mut crowd = Crowd::found(rig, failures).await?;
    let readiness_changes = crowd.readiness_changes()?;
    for &size in &sizes {
        crowd.grow_to(size).await?;
        if has(Phase::Idle) {
            load::idle(&crowd, report, seconds(options.idle_seconds)).await?;
        }
        crowd.activity.send_replace(Activity::Usual);
        if has(Phase::Restart) {
            load::restart(&crowd, report).await?;
        }
        if among == Some(size) {
            if has(Phase::Events) {
                real::events(rig, report, size, options.events.into()).await?;
            }
            if has(Phase::Drain) {
                real::drain(rig, report, size, options.drained.into()).await?;
            }
            for agent in rig.agents() {
                real::dismiss(rig, agent.cluster.name()).await?;
            }
        }
        if has(Phase::Soak) && sizes.last() == Some(&size) {
            load::soak(&crowd, report, seconds(options.soak_seconds)).await?;
        }
        if has(Phase::Overload) {
            load::overload(&crowd, report).await?;
        }
        let lost = crowd.readiness_changes()? - readiness_changes;
        report.add(size, "declared_lost", lost as f64);
        ensure!(lost == 0, "the hub changed the readiness of live clusters {lost} times");
    }
    Ok(())
}
