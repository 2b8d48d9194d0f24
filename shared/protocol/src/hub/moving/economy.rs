//! Moves for a saving, out of a full cluster, and back. Whoever sees the whole fleet advises them; an application
//! takes advice only if it has opted in, and then moves under every rule and brake that other moves have.

use transship_api::{
    ClusterName, Span,
    ledger::{Away, Cause, Economy, Ledger, Move, Reason, Why},
};

use super::{draft, plan};
use crate::hub::{World, choice, turn::Turn};

const DAY: Span = Span::from_secs(86_400);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Advice {
    /// The bill falls if the copy in one cluster goes to another.
    Save { from: ClusterName, to: ClusterName },
    /// Pods stay pending in this cluster, and would not if the application left.
    Burst { from: ClusterName },
    /// The cluster that it burst from has room again.
    Return,
}

/// What an application could do with advice to leave a home.
pub struct Leeway {
    /// The clusters that would admit it, if they have room.
    pub allowed: Vec<ClusterName>,
    /// Those of them that a saving may take it to.
    pub as_good: Vec<ClusterName>,
    pub rebalances: bool,
    /// Why it would not set out now.
    pub held: Option<Reason>,
}

pub fn leeway(ledger: &Ledger, world: &World<'_>, from: &ClusterName) -> Leeway {
    let turn = &mut Turn::new(ledger, world);
    let others = world.clusters.keys().filter(|cluster| !ledger.homes.contains(cluster));
    let allowed: Vec<_> = others.filter(|cluster| choice::may_come(turn, cluster, None).is_ok()).cloned().collect();
    let held = if ledger.aborted {
        Some(Reason::new(Why::Aborted, "a move was aborted; see `transship retry`"))
    } else if world.controls.bond.is_some() {
        Some(Reason::new(Why::Linked, "it is a component of a System, and moves only with that"))
    } else if ledger.survey.is_some() || !turn.is_live(from) {
        Some(Reason::new(Why::Silent, format!("the hub has no word of it from {from}")))
    } else {
        draft::blocker(turn).or_else(|| plan::brake(turn, Cause::Saving, &allowed))
    };
    let as_good = allowed.iter().filter(|to| is_as_good(turn, from, to)).cloned().collect();
    Leeway { allowed, as_good, rebalances: rebalances(turn), held }
}

fn rebalances(turn: &Turn<'_>) -> bool {
    turn.world.spec.rebalance.unwrap_or_else(|| turn.policy().is_some_and(|policy| policy.rebalance))
}

/// Preference outranks price.
fn is_as_good(turn: &Turn<'_>, from: &ClusterName, to: &ClusterName) -> bool {
    choice::is_preferred(turn, to) || !choice::is_preferred(turn, from)
}

/// The advice that the application takes: the cause, the home to leave, and the cluster to go to if it names one.
fn advised(turn: &Turn<'_>) -> Option<(Cause, ClusterName, Option<ClusterName>)> {
    let (ledger, bursts) = (&turn.ledger, turn.world.spec.burst.is_some());
    let (cause, from, to) = match (turn.world.controls.advice.as_ref()?, &ledger.economy.away) {
        (Advice::Save { from, to }, None) if rebalances(turn) && is_as_good(turn, from, to) => {
            (Cause::Saving, from, Some(to))
        }
        (Advice::Burst { from }, _) if bursts => (Cause::Burst, from, None),
        (Advice::Return, Some(away)) if bursts => (Cause::BurstReturn, &away.to, Some(&away.from)),
        _ => return None,
    };
    let current = ledger.homes.contains(from) && to.is_none_or(|to| !ledger.homes.contains(to));
    // One that bursts may be unready just because its cluster is full.
    let fit = if cause == Cause::Burst { turn.is_live(from) } else { turn.is_serving(from) };
    (current && fit && !ledger.aborted && turn.world.controls.bond.is_none())
        .then(|| (cause, from.clone(), to.cloned()))
}

pub(super) fn wish(turn: &Turn<'_>) -> Option<Cause> {
    advised(turn).map(|(cause, ..)| cause)
}

/// The clusters among which an advised move chooses its placement. The home to leave is not one of them.
pub(super) fn candidates(turn: &Turn<'_>, cause: Cause) -> Option<Vec<ClusterName>> {
    let (_, from, to) = advised(turn).filter(|(advised, ..)| *advised == cause)?;
    let mut clusters = to.map_or_else(|| turn.world.clusters.keys().cloned().collect(), |to| vec![to]);
    clusters.extend(turn.ledger.homes.iter().cloned());
    clusters.retain(|cluster| *cluster != from);
    Some(clusters).filter(|clusters| !clusters.is_empty())
}

pub(super) fn note_launch(turn: &mut Turn<'_>, cause: Cause) {
    let now = turn.world.now;
    if rebalances(turn) {
        turn.ledger.economy.moved_at = Some(now);
    }
    if cause == Cause::Saving {
        turn.ledger.economy.savings.retain(|earlier| *earlier + DAY > now);
        turn.ledger.economy.savings.push(now);
    }
}

/// After a second burst it still returns to where the first began.
pub(super) fn note_cut_over(turn: &mut Turn<'_>, moving: &Move) {
    let left = moving.from.iter().find(|cluster| !moving.to.contains(cluster));
    let reached = moving.to.iter().find(|cluster| !moving.from.contains(cluster));
    let Economy { away, .. } = &mut turn.ledger.economy;
    *away = left.zip(reached).filter(|_| moving.cause == Cause::Burst).map(|(left, reached)| match away.take() {
        Some(first) if first.to == *left => Away { to: reached.clone(), ..first },
        Some(first) => first,
        None => Away { from: left.clone(), to: reached.clone() },
    });
}

/// Forgets a return that is no longer wanted or no longer possible.
pub(super) fn review(turn: &mut Turn<'_>) {
    let wanted = turn.world.spec.burst.is_some() && !turn.class_changed();
    let is_open = |away: &Away| {
        turn.ledger.homes.contains(&away.to)
            && !turn.ledger.homes.contains(&away.from)
            && !turn.is_forgotten(&away.from)
    };
    if !(wanted && turn.ledger.economy.away.as_ref().is_some_and(is_open)) {
        turn.ledger.economy.away = None;
    }
}
