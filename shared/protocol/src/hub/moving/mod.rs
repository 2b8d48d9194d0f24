//! A move, from the wish for it to its end.
//!
//! `StartFirst`: plan, snapshot, check, start, ready, verify, cut over, switch, drain, retire, confirm. `StopFirst` stops
//! after the check, and copies volumes before and after that stop.

mod copy;
mod deploy;
mod draft;
mod dry_run;
mod economy;
mod estimate;
mod finish;
pub(super) mod late_edit;
pub(super) mod linked;
mod placement;
mod plan;
mod prepare;
mod start;
mod switch;
mod triggers;

pub use economy::{Advice, Leeway, leeway};
pub use linked::{Bond, Latitude, UNSEARCHED, latitude};
use transship_api::{
    ClusterName, Moment, Span,
    ledger::{Cause, Ending, Move, Reason, Role, Setback, Step, StepTime, Why},
    listed,
    resources::AuditKind,
};

use super::{data::restriction, turn::Turn, world::Permission};

/// The first pause before a failed check is repeated, and before a destination that did not become ready is tried again.
const FIRST_PAUSES: (Span, Span) = (Span::from_secs(5), Span::from_secs(60));
/// Pauses double this many times, to about five minutes and an hour.
const DOUBLINGS: u32 = 6;

pub(super) fn advance(turn: &mut Turn<'_>) {
    answer_aborted(turn);
    economy::review(turn);
    interrupt(turn);
    triggers::begin(turn);
    take_steps(turn);
    dry_run::advance(turn);
}

/// Answers the requests that were aborted before their turn.
fn answer_aborted(turn: &mut Turn<'_>) {
    let (world, shown) = (turn.world, turn.ledger.latest.as_ref().map(|latest| latest.uid.clone()));
    let aborted = world.requests.iter().filter(|request| world.controls.aborts.contains(&request.name));
    for request in aborted.filter(|request| Some(&request.uid) != shown.as_ref()) {
        let answer = dry_run::refused(turn, request, Reason::new(Why::Aborted, "aborted by a user"));
        turn.answers.push(answer);
    }
}

fn take_steps(turn: &mut Turn<'_>) {
    // Each pass either enters a later step or waits, so this ends.
    while let Some(moving) = turn.ledger.moving().cloned() {
        match moving.step() {
            Step::Plan => plan::plan(turn, &moving),
            _ if turn.world.controls.observing => block(turn, Reason::new(Why::Observing, "the hub only observes")),
            Step::Snapshot if moving.cause == Cause::Deploy => deploy::await_upload(turn, &moving),
            Step::Snapshot => prepare::snapshot(turn, &moving),
            Step::Check => prepare::check(turn, &moving),
            Step::Copy | Step::FinalCopy => copy::copy(turn, &moving),
            Step::Stop => start::stop(turn, &moving),
            Step::Start | Step::Ready | Step::Verify => start::start(turn, &moving),
            Step::CutOver => finish::cut_over(turn, &moving),
            Step::Switch | Step::Drain => switch::switch(turn, &moving),
            Step::Retire | Step::Confirm => finish::retire(turn, &moving),
            Step::RollBack => finish::roll_back(turn, &moving),
        }
        // A move that goes back to its plan does so once the clusters that were given up have their new orders.
        if turn.ledger.moving().is_none_or(|after| after.step() <= moving.step()) {
            return;
        }
    }
}

/// Gives a move up, before its cut-over, when it is no longer wanted or no longer allowed.
fn interrupt(turn: &mut Turn<'_>) {
    let Some(moving) = turn.ledger.moving().filter(|moving| moving.step() < Step::CutOver).cloned() else { return };
    let chosen = if moving.step() == Step::Plan { &[][..] } else { &moving.to };
    let barred = |cluster: &&ClusterName| match turn.role(cluster) {
        Some(Role::Arriving) => turn.permission(cluster) != Permission::Allowed,
        Some(Role::Home) => turn.is_forbidden(cluster),
        _ => true,
    };
    let misplaced = turn.is_misplaced();
    let outdated = match moving.cause {
        Cause::Residency => !misplaced,
        Cause::Preference => turn.class_changed() && !misplaced,
        Cause::Manual => turn.class_changed() && moving.step() == Step::Plan,
        _ => false,
    };
    let reason = if turn.world.controls.aborts.contains(&moving.name) {
        turn.ledger.aborted = !moving.cause.is_requested();
        Reason::new(Why::Aborted, "aborted by a user")
    } else if let Some(cluster) = chosen.iter().find(barred) {
        Reason::new(Why::Forbidden, format!("{cluster} may no longer have the application"))
    } else if let Some(refusal) = turn.with_role(Role::Arriving).iter().find_map(|it| restriction::refusal(turn, it)) {
        refusal
    } else if let Some(refusal) = deploy::refusal(turn).filter(|_| moving.cause == Cause::Deploy) {
        refusal
    } else if let Some(conflict) = turn.world.controls.conflict.as_ref().filter(|_| moving.step() != Step::Plan) {
        Reason::new(Why::Conflict, conflict)
    } else if outdated && (moving.step() != Step::Plan || moving.cause == Cause::Manual) {
        Reason::new(Why::Superseded, "the classification or its policy has changed")
    } else if linked::is_outdated(turn, &moving) {
        Reason::new(Why::Superseded, "the plan of its System has changed")
    } else if moving.cause == Cause::Failover
        && (Step::Snapshot..Step::Start).contains(&moving.step())
        && moving.from.iter().all(|home| turn.is_live(home))
    {
        Reason::new(Why::Superseded, format!("{} is back", listed(&moving.from)))
    } else {
        return;
    };
    finish::give_up(turn, &moving, reason);
}

fn edit(turn: &mut Turn<'_>, change: impl FnOnce(&mut Move)) {
    if let Some(moving) = turn.ledger.latest.as_mut().filter(|latest| latest.ending.is_none()) {
        change(moving);
    }
}

fn close_step(moving: &mut Move, now: Moment) {
    if let Some(last) = moving.steps.last_mut() {
        last.finished = Some(now);
    }
}

fn enter(turn: &mut Turn<'_>, step: Step) {
    let now = turn.world.now;
    edit(turn, |moving| {
        close_step(moving, now);
        if step == Step::Plan {
            moving.steps.clear();
        }
        moving.steps.push(StepTime { name: step, started: now, finished: None });
        (moving.blocked, moving.reason, moving.upload) = (false, None, None);
    });
}

/// Whether the move has been at or past a step for this long.
fn has_taken(turn: &mut Turn<'_>, moving: &Move, step: Step, limit: Span) -> bool {
    let entered = moving.steps.iter().find(|entered| entered.name >= step);
    entered.is_some_and(|entered| turn.has_come(entered.started + limit))
}

/// The move waits for something that will come by itself.
fn wait(turn: &mut Turn<'_>, reason: Option<Reason>) {
    edit(turn, |moving| (moving.blocked, moving.reason) = (false, reason));
}

/// The move waits for something that a person may have to do.
fn block(turn: &mut Turn<'_>, reason: Reason) {
    let before = turn.ledger.moving().filter(|moving| moving.blocked).and_then(|moving| moving.reason.as_ref());
    if before.is_none_or(|before| before.code != reason.code) {
        turn.note(AuditKind::Blocked, format!("the move is blocked: {reason}"));
    }
    edit(turn, |moving| (moving.blocked, moving.reason) = (true, Some(reason)));
}

pub(super) fn end(turn: &mut Turn<'_>, ending: Ending, reason: Reason) {
    let (Some(name), now) = (turn.ledger.moving().map(|moving| moving.name.clone()), turn.world.now) else { return };
    turn.note(AuditKind::MoveEnded, format!("the move {name} ended as {ending:?}: {reason}"));
    edit(turn, |moving| {
        close_step(moving, now);
        (moving.ending, moving.blocked, moving.reason) = (Some(ending), false, Some(reason));
        moving.upload = None;
    });
}

/// Ends a move that has not left its plan.
fn supersede(turn: &mut Turn<'_>, why: &str) {
    end(turn, Ending::RolledBack, Reason::new(Why::Superseded, why));
}

/// Remembers that a cluster failed the move, and takes the move back as far as it has come.
fn fail(turn: &mut Turn<'_>, moving: &Move, cluster: &ClusterName, reason: Reason) {
    let count = turn.ledger.setbacks.get(cluster).map_or(0, |earlier| earlier.count);
    let first = if reason.code.is_dear_to_retry() { FIRST_PAUSES.1 } else { FIRST_PAUSES.0 };
    let (at, pause) = (turn.world.now, Span::from_millis(first.millis() << count.min(DOUBLINGS)));
    let told = Reason::new(reason.code, format!("{cluster}: {reason}"));
    // Silence needs no pause: a silent cluster is not chosen, and one that is back is as good as before.
    if reason.code != Why::Silent {
        let setback = Setback { reason, at, until: at + pause, count: count.saturating_add(1) };
        turn.ledger.setbacks.insert(cluster.clone(), setback);
    }
    if moving.step() >= Step::Copy {
        return finish::give_up(turn, moving, told);
    }
    for arriving in turn.with_role(Role::Arriving) {
        turn.assign(&arriving, Role::Visitor, None);
    }
    enter(turn, Step::Plan);
    edit(turn, |moving| (moving.snapshot, moving.to) = (None, Vec::new()));
    wait(turn, Some(told));
}
