//! When a move begins, and which wish goes first.

use transship_api::{
    ClusterName, Moment,
    ledger::{Cause, Decision, Move, Role, Step, StepTime},
    wire::Findings,
};

use super::{economy, edit, finish, linked, plan, supersede};
use crate::hub::{Request, choice, requirements, turn::Turn};

/// What could make a move begin.
struct Demands<'a> {
    /// The oldest request that has not had its turn.
    request: Option<&'a Request>,
    /// The latest move is a user's, whose Migration exists and shows no ending.
    still_asked: bool,
    need: Option<Cause>,
}

pub(super) fn begin(turn: &mut Turn<'_>) {
    let (world, need) = (turn.world, need(turn));
    let is_shown = |request: &Request| turn.ledger.latest.as_ref().is_some_and(|latest| latest.uid == request.uid);
    let is_open = |request: &&Request| !request.dry_run && !world.controls.aborts.contains(&request.name);
    let request = world.requests.iter().filter(is_open).find(|request| !is_shown(request));
    let demands = Demands { request, still_asked: world.requests.iter().any(is_shown), need };
    match turn.ledger.moving().cloned() {
        Some(moving) => reconsider(turn, &moving, &demands),
        // An ending is stored and shown first. Until then only this ledger knows that a request must not run again.
        None if turn.stored.moving().is_some() || demands.still_asked => {}
        None => begin_next(turn, &demands),
    }
    // From here on the move itself shows whether anything is to happen.
    let taken_up = turn.ledger.moving().is_some_and(|moving| moving.step() == Step::Plan || moving.blocked);
    turn.ledger.undecided &= !taken_up && wish(turn).is_some();
}

fn begin_next(turn: &mut Turn<'_>, demands: &Demands<'_>) {
    let world = turn.world;
    if let Some(request) = demands.request {
        turn.ledger.latest = Some(requested(request, &turn.ledger.homes, world.now));
    } else if let Some(cause) = demands.need.or_else(|| worthwhile_wish(turn)) {
        turn.ledger.moves += 1;
        // The issuer keeps the name apart from those of a lost history or an earlier Application.
        let name = format!("{}-{}-{:.5}", world.known_as.name, turn.ledger.moves, world.issuer);
        let unasked = Request { name, ..Request::default() };
        turn.ledger.latest = Some(Move { cause, ..requested(&unasked, &turn.ledger.homes, world.now) });
    }
}

/// A move that has done nothing yet, or is blocked after it has done its part, makes way for another.
fn reconsider(turn: &mut Turn<'_>, moving: &Move, demands: &Demands<'_>) {
    // The plan of a System that answers a user's request is no rival of that request.
    let is_own_plan = moving.step() == Step::Plan
        && demands.need.is_some_and(|need| matches!(need, Cause::System | Cause::Preference));
    let pressed = demands.request.is_some() || (demands.need.is_some() && !is_own_plan);
    match (moving.step(), moving.cause) {
        (Step::Plan, Cause::Manual | Cause::Deploy) if !demands.still_asked => {
            supersede(turn, "its Migration was deleted")
        }
        (Step::Plan, Cause::Manual | Cause::Deploy) if moving.blocked && pressed => {
            let blocker = moving.reason.as_ref().map(ToString::to_string).unwrap_or_default();
            supersede(turn, &format!("another move goes first; this one was blocked: {blocker}"));
        }
        (Step::Plan, Cause::Manual | Cause::Deploy) => {}
        (Step::Plan, _) if demands.request.is_some() => supersede(turn, "a user asked for another move"),
        (Step::Plan, cause) if cause.is_advised() => {
            if demands.need.is_some() || turn.class_changed() || economy::wish(turn) != Some(cause) {
                supersede(turn, "the move is no longer advised");
            }
        }
        (Step::Plan, _) => match demands.need.or_else(|| wish(turn)) {
            Some(cause) => edit(turn, |moving| moving.cause = cause),
            None => supersede(turn, "the move is no longer needed"),
        },
        // Ending it would stop the copies that still get the requests.
        _ if turn.ledger.serving_on().any(|source| !turn.is_silent(source)) => {}
        (step, _) => {
            if step > Step::CutOver && moving.blocked && (pressed || worthwhile_wish(turn).is_some()) {
                finish::conclude(turn, moving);
            }
        }
    }
}

pub(super) fn requested(request: &Request, homes: &[ClusterName], now: Moment) -> Move {
    Move {
        name: request.name.clone(),
        uid: request.uid.clone(),
        cause: request.cause(),
        requested: request.to.clone(),
        from: homes.to_vec(),
        to: Vec::new(),
        source: None,
        snapshot: None,
        stop_first: false,
        steps: vec![StepTime { name: Step::Plan, started: now, finished: None }],
        reason: None,
        blocked: false,
        ending: None,
        decision: Decision::default(),
        findings: Findings::default(),
        late_edit: None,
        upload: None,
        transfer: None,
        turned_back: None,
    }
}

/// Why the application cannot stay where it is.
pub(super) fn need(turn: &mut Turn<'_>) -> Option<Cause> {
    let homes = turn.ledger.homes.clone();
    if turn.ledger.aborted {
        None
    } else if homes.iter().any(|home| turn.is_forbidden(home) && turn.is_live(home)) {
        // A failover that cannot go ahead must not hold up a live copy's way out of a forbidden cluster.
        Some(Cause::Residency)
    } else if homes.iter().any(|home| choice::is_lost(turn, home)) {
        Some(Cause::Failover)
    } else if turn.is_misplaced() {
        Some(Cause::Residency)
    } else if homes.iter().any(|home| choice::eviction(turn, home).is_some()) {
        Some(Cause::Drain)
    } else if homes.iter().any(|home| requirements::overdue(turn, home).is_some()) {
        Some(Cause::Requirement)
    } else {
        // One that goes where it would rather be anyway says so.
        linked::is_sent_away(turn).then(|| wish(turn).filter(|it| *it == Cause::Preference).unwrap_or(Cause::System))
    }
}

fn worthwhile_wish(turn: &mut Turn<'_>) -> Option<Cause> {
    [wish(turn), economy::wish(turn)].into_iter().flatten().find(|cause| plan::is_worth_moving(turn, *cause))
}

/// Why the application would rather be elsewhere.
fn wish(turn: &Turn<'_>) -> Option<Cause> {
    let mut return_to = turn.ledger.standby.return_to.iter();
    let back = return_to.any(|cluster| turn.is_live(cluster) && turn.role(cluster) != Some(Role::Home));
    let returns = turn.world.spec.failover.is_some_and(|failover| failover.returns);
    let cause = if back && returns { Some(Cause::Return) } else { turn.ledger.seeking };
    cause.filter(|_| !turn.ledger.aborted && !turn.ledger.homes.is_empty())
}
