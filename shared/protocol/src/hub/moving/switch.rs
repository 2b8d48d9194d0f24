//! The steps `Switch` and `Drain`: the old copies serve on until requests go to the new ones.
//!
//! A receiver that gave no answer may have switched all the same. So a move that turns back here does not just remove
//! its destinations: they change places with the sources, and are switched from and drained in their turn.

use transship_api::{
    ClusterName, Span,
    ledger::{Move, Reason, Role, Step, Why},
    listed,
};

use super::{block, edit, enter, wait};
use crate::hub::{choice, traffic, turn::Turn, world::Permission};

pub(super) fn switch(turn: &mut Turn<'_>, moving: &Move) {
    if let Some(reason) = cause_to_turn_back(turn, moving) {
        return turn_back(turn, moving, reason);
    }
    // A forbidden home has to leave again, and that waits for this move to end.
    let Some(cut_over) = turn.world.spec.cut_over.as_ref().filter(|_| !turn.is_misplaced()) else {
        return enter(turn, Step::Retire);
    };
    let homes = turn.ledger.homes.clone();
    let announced = turn.ledger.traffic.announcement.clone().filter(|it| traffic::is_up_to_date(turn, it));
    let switched = !cut_over.has_audience() || announced.as_ref().is_some_and(|it| it.accepted);
    let draining_since = moving.steps.last().filter(|step| step.name == Step::Drain).map(|step| step.started);
    if turn.is_down() || homes.iter().all(|home| turn.is_silent(home)) {
        let message = format!("the other copy is kept until it is ready in {}", listed(&homes));
        block(turn, Reason::new(Why::NotReady, message));
    } else if let Some(since) = draining_since {
        if !switched {
            // The endpoints have changed again, and the drain begins anew once that is accepted.
            edit(turn, |moving| {
                moving.steps.pop();
                moving.steps.last_mut().into_iter().for_each(|switch| switch.finished = None);
            });
        } else if turn.has_come(since + cut_over.drain.unwrap_or(Span::ZERO)) {
            return enter(turn, Step::Retire);
        }
        wait(turn, None);
    } else if switched && traffic::is_complete(turn) {
        enter(turn, Step::Drain);
    } else if let Some(failure) = announced.and_then(|it| it.failure) {
        block(turn, Reason::new(Why::NotSwitched, format!("requests were not switched: {failure}")));
    } else {
        wait(turn, None);
    }
}

/// The placement that the move is leaving, and the clusters that it has put in its place.
pub(super) fn sides(moving: &Move) -> (&[ClusterName], Vec<ClusterName>) {
    let (old, new) = if moving.turned_back.is_some() { (&moving.to, &moving.from) } else { (&moving.from, &moving.to) };
    (old, new.iter().filter(|cluster| !old.contains(cluster)).cloned().collect())
}

/// Only to copies that may have the application and were never stopped. A forbidden home gives way even to one that is
/// not ready just now.
fn cause_to_turn_back(turn: &mut Turn<'_>, moving: &Move) -> Option<Reason> {
    let sources: Vec<&ClusterName> = turn.ledger.serving_on().collect();
    let is_fit = |source: &&ClusterName| turn.permission(source) == Permission::Allowed && !turn.is_silent(source);
    // If a cluster of the old placement had to be left, every turn would call for the next.
    let must_leave = |cluster: &ClusterName| turn.is_forbidden(cluster);
    if sources.is_empty() || !sources.iter().all(is_fit) || sides(moving).0.iter().any(must_leave) {
        return None;
    }
    let (ready, (_, arrived)) = (sources.iter().all(|source| turn.is_serving(source)), sides(moving));
    let is_aborted = moving.turned_back.is_none() && turn.world.controls.aborts.contains(&moving.name);
    if let Some(barred) = arrived.iter().find(|cluster| turn.is_forbidden(cluster)) {
        Some(Reason::new(Why::Forbidden, format!("{barred} may no longer have the application")))
    } else if is_aborted && ready {
        Some(Reason::new(Why::Aborted, "aborted by a user"))
    } else {
        let lost = arrived.iter().find(|cluster| ready && choice::is_lost(turn, cluster))?;
        Some(Reason::new(Why::Silent, format!("{lost}: its agent fell silent")))
    }
}

/// A move that turns back twice goes on to its destinations after all.
fn turn_back(turn: &mut Turn<'_>, moving: &Move, reason: Reason) {
    let (old, arrived) = sides(moving);
    for source in Vec::from_iter(turn.ledger.serving_on().cloned()) {
        turn.assign(&source, Role::Home, None);
    }
    for cluster in arrived {
        turn.assign(&cluster, Role::Leaving, moving.snapshot.clone());
    }
    turn.ledger.homes.sort_by_key(|home| old.iter().position(|it| it == home).unwrap_or(usize::MAX));
    turn.ledger.aborted = reason.code == Why::Aborted && !moving.cause.is_requested();
    edit(turn, |moving| moving.turned_back = moving.turned_back.is_none().then_some(reason));
    enter(turn, Step::Switch);
}
