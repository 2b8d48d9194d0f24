//! The phases that need only simulated clusters.

use super::{
    crowd::Crowd,
    gauges::{Writes, mib, processor_seconds},
    report::Report,
};
use crate::bench::simulated::Activity;
use anyhow::{Result, ensure};
use futures::future::try_join_all;
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// Longer than a poll is held.
const HEARTBEATS: Duration = Duration::from_secs(17);
/// By then a large fleet has used up the writes of facts that the hub may make at once.
const LEAD_IN: Duration = Duration::from_secs(5);
const FLOOD_BUILDS_UP: Duration = Duration::from_secs(3);
const FLOOD: Duration = Duration::from_secs(15);
const TRIPS_IN_A_FLOOD: usize = 5;
const SOAK_SAMPLES: u32 = 60;

fn fact_changes(crowd: &Crowd<'_>) -> usize {
    crowd.agents().map(|agent| agent.traffic.lock().fact_changes).sum()
}

pub async fn idle(crowd: &Crowd<'_>, report: &mut Report, window: Duration) -> Result<()> {
    let (rig, size) = (crowd.rig, crowd.size());
    let (before, polls) = (Writes::so_far(rig).await?, crowd.network.polls());
    sleep(HEARTBEATS).await;
    let (writes, polls) = (before.since(rig).await?, crowd.network.polls() - polls);
    ensure!(polls >= size as u64 * 9 / 10, "only {polls} heartbeats of {size} agents were answered");
    writes.tell(&format!("{polls} heartbeats"));
    report.add(size, "writes_per_heartbeat", writes.all_but(&["leases"]) / polls as f64);

    crowd.activity.send_replace(Activity::Usual);
    sleep(LEAD_IN).await;
    let (before, changes) = (Writes::so_far(rig).await?, fact_changes(crowd));
    let (began, spent) = (Instant::now(), processor_seconds(rig)?);
    sleep(window).await;
    let (spent, seconds) = (processor_seconds(rig)? - spent, began.elapsed().as_secs_f64());
    let (writes, changes) = (before.since(rig).await?, fact_changes(crowd) - changes);
    ensure!(changes == 0 || writes.of("clusters") > 0.0, "none of {changes} changes of facts was stored");
    writes.tell("the idle fleet");
    report.add(size, "hub_mib", mib(rig, "VmRSS")?);
    report.add(size, "hub_peak_mib", mib(rig, "VmHWM")?);
    report.add(size, "idle_cores", spent / seconds);
    report.add(size, "idle_writes_per_s", writes.all_but(&[]) / seconds);
    report.add(size, "fact_changes_per_s", changes as f64 / seconds);
    report.add(size, "fact_writes_per_s", writes.of("clusters") / seconds);
    report.add(size, "cleared_ms", crowd.trip().await?.as_secs_f64() * 1_000.0);
    Ok(())
}

pub async fn restart(crowd: &Crowd<'_>, report: &mut Report) -> Result<()> {
    crowd.calm().await?;
    let (size, before) = (crowd.size(), Writes::so_far(crowd.rig).await?);
    report.add(size, "restart_s", crowd.restart_hub().await?.as_secs_f64());
    crowd.calm().await?;
    let writes = before.since(crowd.rig).await?;
    writes.tell("the restart");
    report.add(size, "restart_rewrites", writes.all_but(&["leases", "clusters", "fleets"]));
    crowd.trip().await.map(drop)
}

pub async fn overload(crowd: &Crowd<'_>, report: &mut Report) -> Result<()> {
    let (size, turned_away, changes) = (crowd.size(), crowd.network.turned_away(), fact_changes(crowd));
    crowd.activity.send_replace(Activity::Flood);
    let flood = async {
        sleep(FLOOD).await;
        crowd.activity.send_replace(Activity::Usual);
        (crowd.network.turned_away() - turned_away, fact_changes(crowd) - changes)
    };
    let trips = async {
        sleep(FLOOD_BUILDS_UP).await;
        try_join_all((0..TRIPS_IN_A_FLOOD).map(|_| crowd.trip())).await
    };
    let ((turned_away, stored), trips) = tokio::join!(flood, trips);
    ensure!(turned_away > 0 && stored > 0, "in the flood {stored} patches were stored and {turned_away} turned away");
    report.add(size, "overload_429_per_s", turned_away as f64 / FLOOD.as_secs_f64());
    report.add(size, "overload_stored_per_s", stored as f64 / FLOOD.as_secs_f64());
    report.add(size, "overload_cleared_ms", trips?.into_iter().max().unwrap_or_default().as_secs_f64() * 1_000.0);
    Ok(())
}

/// The usual activity, and two moves for each sample of the memory.
pub async fn soak(crowd: &Crowd<'_>, report: &mut Report, length: Duration) -> Result<()> {
    crowd.activity.send_replace(Activity::Usual);
    let (size, began, mut samples) = (crowd.size(), Instant::now(), Vec::new());
    while began.elapsed() < length || samples.len() < 3 {
        tokio::join!(crowd.trip(), sleep(length / SOAK_SAMPLES)).0?;
        let sample = mib(crowd.rig, "VmRSS")?;
        eprintln!("       {sample:.1} MiB after {:.0?}", began.elapsed());
        samples.push(sample);
    }
    for (third, name) in
        ["soak_first_third_mib", "soak_second_third_mib", "soak_last_third_mib"].into_iter().enumerate()
    {
        let part = &samples[samples.len() * third / 3..samples.len() * (third + 1) / 3];
        report.add(size, name, part.iter().sum::<f64>() / part.len() as f64);
    }
    Ok(())
}
