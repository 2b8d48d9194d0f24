//! The hub and every agent are killed at each step of a move, and the move still finishes.
//!
//! The taps let no report through until the test says so. That holds a move at each of its stored states, with the
//! agents' part of the step done or under way and the hub not knowing it.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};
use transship_api::{
    ledger::{Stance, Step, TaskKind},
    resources::Phase,
    wire::{Progress, Report},
};
use transship_tests::{
    rig::{self, Fault, Rig},
    wait::eventually,
};

use crate::{reports::reports, subject::Subject};

/// The step that a cluster's report lets the hub leave, in a move to `onprem`.
fn completes(cluster: &str, report: &Report) -> Option<Step> {
    let (standing, seen) = (&report.standing, report.seen.as_ref()?);
    let (task_done, work_done) = (report.task == Progress::Done, report.work == Progress::Done);
    match (standing.want.stance, standing.want.task.as_ref().map(|task| task.kind)) {
        (_, Some(TaskKind::Seal)) => task_done.then_some(Step::Snapshot),
        (_, Some(TaskKind::Check)) => task_done.then_some(Step::Check),
        (Stance::Stop, _) if standing.home => seen.is_quiet().then_some(Step::Stop),
        (Stance::Start, _) if seen.ready => Some(Step::Ready),
        (Stance::Start, _) => work_done.then_some(Step::Start),
        (Stance::Stop, _) => (seen.has_copy() && !seen.is_active()).then_some(Step::Retire),
        // The source is deleted only after the destination has said that it is the home.
        (Stance::Run, _) => (cluster == "onprem").then_some(Step::Confirm),
        _ => None,
    }
}

fn kill_and_restart(rig: &Rig) -> Result<()> {
    let processes = || rig.agents().iter().map(|agent| &agent.process).chain([rig.hub().process.as_ref()]);
    processes().for_each(|process| process.kill());
    processes().try_for_each(|process| process.start())
}

async fn cordon(rig: &Rig, verb: &str) -> Result<()> {
    rig.cluster("onprem")?.kubectl(&[verb, "--selector=kubernetes.io/hostname"]).await.map(drop)
}

async fn crash_at_each(rig: &Rig, app: &Subject<'_>, steps: &[Step]) -> Result<()> {
    // The step that is held, and whether a report that completes it has been dropped.
    let held = Arc::new(Mutex::new((Step::Snapshot, false)));
    let trap = |agent: &rig::Agent| {
        let (held, cluster, namespace) = (held.clone(), agent.cluster.name().to_owned(), app.namespace.to_string());
        agent.tap.trap(Fault::DropRequest, move |exchange| {
            let ours = reports(exchange, &namespace).into_iter();
            let completed: Vec<Step> = ours.filter_map(|report| completes(&cluster, &report)).collect();
            let (step, done) = &mut *held.lock();
            *done |= completed.contains(step);
            completed.iter().any(|completed| completed >= step)
        })
    };
    let _traps: Vec<_> = rig.agents().iter().map(trap).collect();
    app.send("C").await?;
    for step in steps {
        *held.lock() = (*step, false);
        app.until(&format!("to be at {step:?}"), |status| status.ledger.moving().is_some_and(|it| it.step() == *step))
            .await?;
        // While its pods cannot be scheduled, the destination cannot pass `Start` and `Ready` in one report.
        match step {
            Step::Snapshot => cordon(rig, "cordon").await?,
            Step::Ready => cordon(rig, "uncordon").await?,
            _ => {}
        }
        eventually(&format!("the agents to do their part of {step:?}"), async || {
            anyhow::ensure!(held.lock().1, "no report of it was sent");
            Ok(())
        })
        .await?;
        assert_eq!(app.status().await?.ledger.moving().map(|moving| moving.step()), Some(*step));
        kill_and_restart(rig)?;
    }
    Ok(())
}

async fn finishes(rig: &Rig, spec: Value, steps: &[Step]) -> Result<()> {
    let app = Subject::deploy(rig, "crashes", &["cloud-a"]).await?;
    app.declare(spec).await?;

    let crashed = crash_at_each(rig, &app, steps).await;
    cordon(rig, "uncordon").await.and(crashed)?;

    app.settles_in(&["onprem"]).await?;
    app.migration(Phase::Succeeded, |_| true).await?;
    // cloud-b has no part in the move, and may answer the restarted hub only after it.
    app.becomes_cleared().await?;
    assert_eq!(app.migrations().await?.len(), 1, "the one move finished; no other took its place");
    assert_eq!((app.running_in("cloud-a").await?, app.running_in("onprem").await?), (0, 2));
    let left = ["get", "deployments,services,secrets", "-n", &app.namespace, "-o", "name"];
    assert_eq!(rig.cluster("cloud-a")?.kubectl(&left).await?.trim(), "");
    Ok(())
}

#[test]
fn start_first_finishes_after_a_crash_at_every_step() -> Result<()> {
    let steps = [Step::Snapshot, Step::Check, Step::Start, Step::Ready, Step::Retire, Step::Confirm];
    rig::exclusive(async |rig| finishes(rig, json!({}), &steps).await)
}

#[test]
fn stop_first_finishes_after_a_crash_at_every_step() -> Result<()> {
    // The source is halted already, so the hub need not rest at `Retire`.
    let steps = [Step::Snapshot, Step::Check, Step::Stop, Step::Start, Step::Ready, Step::Confirm];
    rig::exclusive(async |rig| finishes(rig, json!({"strategy": "StopFirst"}), &steps).await)
}
