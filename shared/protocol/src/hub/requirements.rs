//! Requirements on facts. Agents write facts, so a verdict can refuse a destination or ask for a move, and no more.

use std::{collections::BTreeMap, sync::Arc};

use transship_api::{
    ClusterName,
    identity::short_digest,
    ledger::{Cause, Lapse, Reason, Why},
    resources::Requires,
    shorten,
};

use super::turn::Turn;

/// What expressions say of one cluster, by their text. One that is missing has not been evaluated yet.
pub type Verdicts = BTreeMap<Arc<str>, Verdict>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Met,
    /// It is false, or has no value for this reason.
    Unmet(Option<Arc<str>>),
    /// The facts cannot tell, for this reason. Nothing comes, and nothing leaves.
    Unknown(Arc<str>),
    /// It does not compile, for this reason.
    Invalid(Arc<str>),
}

/// Why a requirement keeps applications out of a cluster, if it does.
pub fn unmet(requires: &Requires, verdicts: Option<&Verdicts>) -> Option<Reason> {
    let shown = shorten(requires.expression.trim(), 200);
    let (code, message) = match verdicts.and_then(|verdicts| verdicts.get(requires.expression.as_str())) {
        Some(Verdict::Met) => return None,
        Some(Verdict::Unmet(None)) => (Why::RequirementUnmet, format!("it does not meet `{shown}`")),
        Some(Verdict::Unmet(Some(cause))) => (Why::RequirementUnmet, format!("it does not meet `{shown}`: {cause}")),
        Some(Verdict::Unknown(cause)) => (Why::RequirementUnmet, format!("`{shown}` cannot be judged: {cause}")),
        Some(Verdict::Invalid(cause)) => (Why::BadExpression, format!("`{shown}` is not valid: {cause}")),
        None => (Why::Unconfirmed, format!("`{shown}` has not been evaluated for it yet")),
    };
    Some(Reason::new(code, message))
}

fn in_force<'a>(turn: &Turn<'a>) -> impl Iterator<Item = &'a Requires> + use<'a> {
    turn.policy().and_then(|policy| policy.requires.as_ref()).into_iter().chain(&turn.world.spec.requires)
}

fn verdict<'a>(turn: &Turn<'a>, cluster: &ClusterName, requires: &Requires) -> Option<&'a Verdict> {
    turn.member(cluster)?.verdicts?.get(requires.expression.as_str())
}

fn digest(requires: &Requires) -> String {
    short_digest(requires.expression.as_bytes())
}

pub(super) fn is_known_to_fail(turn: &Turn<'_>, cluster: &ClusterName) -> bool {
    in_force(turn).any(|requires| verdict(turn, cluster, requires).is_some_and(|verdict| *verdict != Verdict::Met))
}

/// Whether a choice made now would pass over a cluster only because its verdict is still to come.
pub(super) fn are_pending(turn: &Turn<'_>) -> bool {
    let live = || turn.world.clusters.keys().filter(|cluster| turn.is_live(cluster));
    in_force(turn).any(|requires| live().any(|cluster| verdict(turn, cluster, requires).is_none()))
}

/// A requirement that does not compile.
pub(super) fn invalid(turn: &Turn<'_>) -> Option<Reason> {
    in_force(turn).find_map(|requires| {
        let mut reasons = turn.ledger.homes.iter().filter_map(|home| unmet(requires, turn.member(home)?.verdicts));
        reasons.find(|reason| reason.code == Why::BadExpression)
    })
}

/// Notes since when each home fails each requirement. A silent cluster's facts are old, so its time starts again.
pub(super) fn track(turn: &mut Turn<'_>) {
    let mut lapses = Vec::new();
    for requires in in_force(turn) {
        for home in turn.ledger.homes.iter().filter(|home| !turn.is_silent(home)) {
            let begins = match verdict(turn, home, requires) {
                Some(Verdict::Met | Verdict::Unknown(_) | Verdict::Invalid(_)) => continue,
                Some(Verdict::Unmet(_)) => turn.is_live(home),
                None => false,
            };
            let new = Lapse { cluster: home.clone(), expression: digest(requires), since: turn.world.now };
            let known = turn.ledger.lapses.iter().find(|it| it.cluster == *home && it.expression == new.expression);
            lapses.extend(known.cloned().or(begins.then_some(new)));
        }
    }
    turn.ledger.lapses = lapses;
}

/// Why a home is to be left: it has failed a requirement for long enough.
pub(super) fn overdue(turn: &mut Turn<'_>, home: &ClusterName) -> Option<Reason> {
    // A planner that has just begun starts no move on what it has not seen itself, and gives none up either.
    let moving = turn.ledger.moving().is_some_and(|moving| moving.cause == Cause::Requirement);
    in_force(turn).find_map(|requires| {
        let is_of = |lapse: &&Lapse| lapse.cluster == *home && lapse.expression == digest(requires);
        let since = turn.ledger.lapses.iter().find(is_of)?.since;
        let seen = turn.is_live(home) && verdict(turn, home, requires).is_some();
        let due = turn.has_come(since + requires.patience()) && (seen || moving);
        unmet(requires, turn.member(home)?.verdicts).filter(|_| due)
    })
}
