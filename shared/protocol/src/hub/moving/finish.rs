//! How a move ends: forward through `CutOver`, `Retire` and `Confirm`, or back through `RollBack`.
//!
//! A holder that is leaving or undoing keeps that role after its move has ended, so a silent cluster delays no later
//! move and still finishes its part when it returns.

use transship_api::{
    ClusterName,
    ledger::{Cause, Ending, Holder, Measured, Move, Reason, Role, Step, Tie, Why},
    listed,
    resources::AuditKind,
    shorten,
};

use super::{block, economy, edit, end, enter, has_taken, late_edit, start, switch, wait};
use crate::hub::{data::kept, turn::Turn};

pub(super) fn cut_over(turn: &mut Turn<'_>, moving: &Move) {
    let leaving: Vec<ClusterName> =
        turn.ledger.homes.iter().filter(|home| !moving.to.contains(home)).cloned().collect();
    let arriving = turn.with_role(Role::Arriving);
    let heir = moving.to.iter().find(|it| arriving.contains(it) || start::is_same(turn, moving, it));
    let heir = heir.filter(|_| turn.ledger.homes.first().is_some_and(|primary| leaving.contains(primary)));
    for cluster in &leaving {
        turn.assign(cluster, Role::Leaving, moving.snapshot.clone());
    }
    for cluster in &moving.to {
        let holder = turn.assign(cluster, Role::Home, None);
        holder.tie = if arriving.contains(cluster) { Tie::Synced } else { holder.tie };
    }
    // A silent copy may be behind, and as the primary it would take the others back with it.
    turn.ledger.homes.sort_by_key(|home| Some(home) != heir);
    if let Some(primary) = turn.ledger.homes.first().and_then(|primary| turn.ledger.holders.get_mut(primary)) {
        primary.tie = Tie::Loose;
    }
    turn.ledger.setbacks.retain(|cluster, _| !moving.to.contains(cluster) && !moving.from.contains(cluster));
    economy::note_cut_over(turn, moving);
    let returns = turn.world.spec.failover.is_some_and(|failover| failover.returns);
    match moving.cause {
        Cause::Failover if returns && turn.ledger.standby.return_to.is_empty() => {
            turn.ledger.standby.return_to = leaving
        }
        Cause::Residency | Cause::Deploy if moving.to.len() < turn.copies() => {
            turn.ledger.seeking = turn.ledger.seeking.or(Some(Cause::Copies))
        }
        Cause::Manual => (turn.ledger.seeking, turn.ledger.standby.return_to) = (None, Vec::new()),
        Cause::Return => turn.ledger.standby.return_to.retain(|cluster| !moving.to.contains(cluster)),
        _ => {}
    }
    note_transfer(turn, moving);
    enter(turn, if turn.world.spec.cut_over.is_some() { Step::Switch } else { Step::Retire });
}

fn note_transfer(turn: &mut Turn<'_>, moving: &Move) {
    let Some((source, transfer)) = moving.source.as_ref().zip(moving.transfer.as_ref()) else { return };
    let stopped = moving.steps.iter().find(|step| step.name == Step::Stop);
    let bytes = transfer.progress.total_bytes;
    turn.ledger.measured = stopped.map(|step| Measured { bytes, pause: turn.world.now - step.started });
    kept::leave(turn, source, false);
}

/// The clusters that still have their part of this move to do.
fn pending(turn: &Turn<'_>, moving: &Move, role: Role) -> Vec<ClusterName> {
    let snapshots = [moving.snapshot.as_ref(), moving.late_edit.as_ref().map(|late| &late.snapshot)];
    let is_ours = |holder: &Holder| holder.snapshot.is_some() && snapshots.contains(&holder.snapshot.as_ref());
    let ours = turn.ledger.holders.iter().filter(|(_, holder)| holder.role == role && is_ours(holder));
    ours.map(|(cluster, _)| cluster.clone()).collect()
}

/// Whether waiting for these clusters has become a matter for a person.
fn is_stuck(turn: &mut Turn<'_>, moving: &Move, clusters: &[ClusterName]) -> bool {
    clusters.iter().all(|cluster| turn.is_silent(cluster)) || has_taken(turn, moving, Step::Retire, turn.stop_timeout())
}

pub(super) fn retire(turn: &mut Turn<'_>, moving: &Move) {
    if late_edit::carry(turn, moving) {
        return wait(turn, None);
    }
    let leaving = pending(turn, moving, Role::Leaving);
    let halted = |cluster: &ClusterName| turn.currently_seen(cluster).is_some_and(|seen| !seen.is_active());
    let stopping = |cluster: &&ClusterName| turn.ledger.holders.get(*cluster).is_some_and(|holder| !holder.quiet);
    let kept: Vec<ClusterName> = left_over(turn, moving).iter().filter(stopping).cloned().collect();
    let (awaited, homes) = ([leaving.clone(), kept].concat(), listed(&turn.ledger.homes));
    if moving.step() == Step::Retire && leaving.iter().all(halted) {
        enter(turn, Step::Confirm);
    } else if awaited.is_empty() || (moving.cause == Cause::Failover && awaited.iter().all(|it| turn.is_silent(it))) {
        conclude(turn, moving);
    } else if turn.is_down() && !leaving.iter().any(|cluster| stopping(&cluster)) {
        let message = format!("the stopped copy in {} is kept until it is ready in {homes}", listed(&awaited));
        block(turn, Reason::new(Why::NotReady, message));
    } else if is_stuck(turn, moving, &awaited) {
        let message = format!("it runs in {homes}, and {} has not confirmed its end", listed(&awaited));
        block(turn, Reason::new(Why::Unconfirmed, message));
    } else {
        wait(turn, None);
    }
}

fn left_over(turn: &Turn<'_>, moving: &Move) -> Vec<ClusterName> {
    let (left, _) = switch::sides(moving);
    left.iter().filter(|cluster| turn.role(cluster) == Some(Role::Leftover)).cloned().collect()
}

/// Ends a move that is past its cut-over or is rolling back, saying what it leaves behind.
pub(super) fn conclude(turn: &mut Turn<'_>, moving: &Move) {
    let aside = |clusters: Vec<ClusterName>, what: &str| {
        if clusters.is_empty() { String::new() } else { format!("; the copy in {} {what}", listed(clusters)) }
    };
    if moving.step() == Step::RollBack {
        let unconfirmed = aside(pending(turn, moving, Role::Undoing), "is removed once that cluster confirms its stop");
        let Reason { code, message } = moving.reason.clone().unwrap_or(Reason::new(Why::Aborted, "rolled back"));
        return end(turn, Ending::RolledBack, Reason::new(code, message + &unconfirmed));
    }
    let unconfirmed = aside(pending(turn, moving, Role::Leaving), "is removed once that cluster confirms its stop");
    let kept = aside(left_over(turn, moving), "is not the same, so it is stopped and kept");
    if let Some(Reason { code, message }) = &moving.turned_back {
        return end(turn, Ending::RolledBack, Reason::new(*code, format!("{message}{unconfirmed}{kept}")));
    }
    end(
        turn,
        Ending::Succeeded,
        Reason::new(Why::Moved, format!("it runs in {}{unconfirmed}{kept}", listed(&moving.to))),
    );
}

/// Takes back a move that has not cut over.
pub(super) fn give_up(turn: &mut Turn<'_>, moving: &Move, mut reason: Reason) {
    let source_is_gone = |home: &ClusterName| turn.currently_seen(home).is_some_and(|seen| !seen.has_copy());
    let orphaned = moving.cause != Cause::Deploy && turn.ledger.homes.iter().all(source_is_gone);
    for cluster in turn.with_role(Role::Arriving) {
        let holder = match moving.step() {
            Step::Plan | Step::Snapshot | Step::Check | Step::Copy => turn.assign(&cluster, Role::Visitor, None),
            // Whatever state it is in, it is the only copy left.
            Step::Start | Step::Ready | Step::Verify if orphaned => turn.assign(&cluster, Role::Home, None),
            // From `Stop` on, a hub that was since restored may have started it.
            _ => turn.assign(&cluster, Role::Undoing, moving.snapshot.clone()),
        };
        holder.quiet = false;
        if holder.role != Role::Home && moving.transfer.is_some() {
            let started = moving.step() >= Step::Start;
            kept::leave(turn, &cluster, started);
            if started {
                let writes = kept::writes_kept_in(&cluster);
                reason = Reason::new(reason.code, format!("{}; {writes}", shorten(&reason.message, 700)));
                turn.note(AuditKind::DataKept, writes);
            }
        }
    }
    if moving.step() < Step::Stop {
        return end(turn, Ending::RolledBack, reason);
    }
    enter(turn, Step::RollBack);
    wait(turn, Some(reason));
}

pub(super) fn roll_back(turn: &mut Turn<'_>, moving: &Move) {
    let undoing = pending(turn, moving, Role::Undoing);
    let outage = moving.stop_first && turn.ledger.homes.first().is_some_and(|home| !turn.rivals(home).is_empty());
    let stuck = !undoing.is_empty() && is_stuck(turn, moving, &undoing);
    if undoing.is_empty() || (stuck && !outage) {
        conclude(turn, moving);
    } else {
        // The reason stays the one for the rollback. The condition Ready says what the source waits for.
        edit(turn, |moving| moving.blocked = stuck);
    }
}
