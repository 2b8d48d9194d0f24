//! The steps `Snapshot` and `Check`. They start and stop nothing, so a failure only goes back to the plan.

use transship_api::{
    ClusterName, Span,
    ledger::{Move, Reason, Role, Step, TaskKind, Tie, Why},
    limits,
    resources::Replicas,
    shorten,
    wire::{PodGroup, Progress},
};

use super::{copy, edit, enter, fail, has_taken, linked, start, wait};
use crate::hub::{federation, turn::Turn};

/// Far above what the largest snapshot takes to travel, so it ends only a task that cannot be done.
pub(super) const TASK_TIMEOUT: Span = Span::from_secs(180);

/// How far a cluster has come with a task on this move's snapshot.
pub(super) fn progress<'a>(turn: &Turn<'a>, moving: &Move, cluster: &ClusterName, kind: TaskKind) -> &'a Progress {
    let reported = turn.current(cluster).filter(|report| {
        let task = report.standing.want.task.as_ref();
        task.is_some_and(|task| task.kind == kind && Some(&task.snapshot) == moving.snapshot.as_ref())
    });
    reported.map_or(&Progress::Pending, |report| &report.task)
}

/// Whether a task is done, or why it never will be.
fn is_done(turn: &mut Turn<'_>, moving: &Move, cluster: &ClusterName, kind: TaskKind) -> Result<bool, Reason> {
    let code = match kind {
        TaskKind::Seal => Why::Unmovable,
        TaskKind::Compare | TaskKind::Sync => Why::CopiesDiffer,
        TaskKind::Verify => Why::VerificationFailed,
        TaskKind::Check => Why::CheckFailed,
        TaskKind::Send | TaskKind::Fetch | TaskKind::Finish | TaskKind::Purge => Why::CopyFailed,
    };
    match progress(turn, moving, cluster, kind) {
        Progress::Done => Ok(true),
        Progress::Refused(why) => Err(Reason::new(code, why)),
        Progress::Pending if turn.is_silent(cluster) => Err(Reason::new(Why::Silent, "its agent fell silent")),
        // After a restart of the hub, the time-out waits for the report that may say it is done.
        Progress::Pending if turn.world.controls.warming_up && turn.recent(cluster).is_none() => Ok(false),
        Progress::Pending if has_taken(turn, moving, moving.step(), TASK_TIMEOUT) => {
            let trouble = turn.recent(cluster).and_then(|report| report.trouble.as_deref());
            let trouble = trouble.unwrap_or("its agent gives no reason");
            Err(Reason::new(Why::CheckFailed, format!("{kind:?} did not finish in {TASK_TIMEOUT}: {trouble}")))
        }
        Progress::Pending => Ok(false),
    }
}

/// Keeps what a cluster warns of with the move, since a source's warnings go with the source.
pub(super) fn keep_warnings(turn: &mut Turn<'_>, cluster: &ClusterName) {
    let Some(report) = turn.current(cluster) else { return };
    let marks = report.seen.iter().flat_map(|seen| &seen.gitops);
    let warnings = marks.chain(report.findings.iter().flat_map(|findings| &findings.warnings));
    edit(turn, |moving| {
        moving.findings.warnings.extend(warnings.map(|warning| shorten(&format!("{cluster}: {warning}"), 600)));
        moving.findings.warnings.truncate(limits::LISTED);
    });
}

pub(super) fn snapshot(turn: &mut Turn<'_>, moving: &Move) {
    let Some(source) = &moving.source else { return };
    match is_done(turn, moving, source, TaskKind::Seal) {
        Ok(true) => {
            keep_warnings(turn, source);
            enter(turn, Step::Check);
        }
        Ok(false) => {}
        Err(reason) => fail(turn, moving, source, reason),
    }
}

/// A workload that has pods in the source and none in this copy. Such a copy compares as equal, and is ready.
fn scaled_to_zero<'a>(turn: &Turn<'a>, moving: &Move, cluster: &ClusterName) -> Option<&'a str> {
    // A share may be 0, and grows when the other copies go.
    let source = moving.source.as_ref().filter(|_| turn.world.spec.replicas != Some(Replicas::Divided))?;
    let (wanted, found) = (&turn.recently_seen(source)?.demand, &turn.recently_seen(cluster)?.demand);
    let has_pods = |groups: &[PodGroup], name: &str| groups.iter().any(|it| it.name == name && it.count > 0);
    found.iter().map(|group| group.name.as_str()).find(|name| has_pods(wanted, name) && !has_pods(found, name))
}

pub(super) fn check(turn: &mut Turn<'_>, moving: &Move) {
    let arriving = turn.with_role(Role::Arriving).into_iter().map(|cluster| (cluster, TaskKind::Check));
    // A silent copy cannot be compared now. It compares itself before it is ever deleted.
    let others = moving.from.iter().filter(|home| Some(*home) != moving.source.as_ref() && !turn.is_silent(home));
    let tasks: Vec<_> =
        others.map(|cluster| (cluster.clone(), federation::task_kind(turn, cluster))).chain(arriving).collect();
    // The time that it waited for its System does not count against a check that has to be made again.
    let has_waited = moving.reason.as_ref().is_some_and(|reason| reason.code == Why::Linked);
    if has_waited && tasks.iter().any(|(cluster, kind)| *progress(turn, moving, cluster, *kind) == Progress::Pending) {
        let now = turn.world.now;
        edit(turn, |moving| moving.steps.last_mut().into_iter().for_each(|check| check.started = now));
        return wait(turn, None);
    }
    let primary_named = turn.world.spec.primary.is_some() && turn.world.spec.primary == moving.source;
    let follows = |turn: &Turn<'_>, home: &ClusterName| federation::tie(turn, home) >= Tie::Follows;
    let mut all_done = true;
    for (cluster, kind) in tasks {
        match is_done(turn, moving, &cluster, kind) {
            Ok(true) if kind == TaskKind::Compare && moving.to.contains(&cluster) => {
                if let Some(name) = scaled_to_zero(turn, moving, &cluster) {
                    let message =
                        format!("{name} has no replicas there, so nothing would serve; scale it up or delete it");
                    return fail(turn, moving, &cluster, Reason::new(Why::CheckFailed, message));
                }
            }
            Ok(done) => all_done &= done,
            Err(reason) if reason.code != Why::CopiesDiffer => return fail(turn, moving, &cluster, reason),
            // It will be stopped and kept.
            Err(_) if (primary_named || follows(turn, &cluster)) && !moving.to.contains(&cluster) => {}
            Err(reason) => {
                let advice = federation::advice(turn, &cluster);
                let source = moving.source.as_ref().map(ClusterName::as_str).unwrap_or_default();
                let message = format!("its copy differs from the one in {source} ({reason}); {advice}");
                return fail(turn, moving, &cluster, Reason::new(Why::CopiesDiffer, message));
            }
        }
    }
    if !all_done {
        return;
    }
    if let Some(awaited) = linked::awaited(turn) {
        return wait(turn, Some(awaited));
    }
    for cluster in turn.with_role(Role::Arriving) {
        keep_warnings(turn, &cluster);
    }
    if let Some(transfer) = copy::transfer(turn, moving) {
        edit(turn, |moving| moving.transfer = Some(transfer));
        enter(turn, Step::Copy);
    } else if moving.stop_first {
        start::order_stop(turn);
    } else {
        enter(turn, Step::Start);
    }
}
