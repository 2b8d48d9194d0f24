//! What each holder is to do, given its role, and the one new epoch for all orders that change.

use transship_api::{
    ClusterName, Moment,
    ledger::{Holder, Move, Role, Round, Stance, Step, Want},
    resources::AuditKind,
};

use super::{moving::late_edit, tasks, terms, turn::Turn, world::Permission};

pub(super) fn issue(turn: &mut Turn<'_>) {
    let epoch = turn.next_epoch;
    let mut issued = false;
    for (cluster, mut holder) in turn.ledger.holders.clone() {
        issued |= reorder(turn, &cluster, &mut holder);
        turn.ledger.holders.insert(cluster, holder);
    }
    if turn.new_round {
        turn.ledger.round = Round { epoch, began: turn.world.now };
        turn.ledger.cleared = false;
    }
    // A holder that is let go has seen a higher epoch than the bystanders, and becomes one of them.
    if turn.new_round || turn.stored.holders.keys().any(|cluster| !turn.ledger.holders.contains_key(cluster)) {
        (turn.ledger.bystander_epoch, issued) = (epoch, true);
    }
    if issued {
        turn.ledger.lineage.issue(epoch, turn.world.issuer);
    }
}

/// Brings a holder's order up to date. True if that takes a new epoch.
fn reorder(turn: &mut Turn<'_>, cluster: &ClusterName, holder: &mut Holder) -> bool {
    let forbidden = match turn.permission(cluster) {
        Permission::Unknown => holder.want.forbidden,
        known => known == Permission::Forbidden,
    };
    holder.stop_at = deadline(turn, holder, forbidden);
    let (want, is_home) = (want(turn, cluster, holder, forbidden), holder.role == Role::Home);
    let as_stored =
        |old: &Holder| old.want == want && old.stop_at == holder.stop_at && (old.role == Role::Home) == is_home;
    if turn.stored.holders.get(cluster).is_some_and(as_stored) && !turn.new_round && !turn.ask_again.contains(cluster) {
        return false;
    }
    if is_home && forbidden && want.stance == Stance::Stop && holder.want.stance != Stance::Stop {
        turn.note(AuditKind::StopOrdered, format!("the copy in {cluster} is stopped where it is"));
    }
    // A confirmation lasts only as long as no order could have made it untrue.
    holder.quiet &= want.stance.stops() || want.stance == Stance::Idle;
    holder.guarded &= want.stance.stops() && !turn.new_round;
    holder.heard &= !turn.new_round;
    (holder.want, holder.epoch) = (want, turn.next_epoch);
    true
}

/// When a forbidden copy is stopped even if it has not moved. It can come sooner, never later.
fn deadline(turn: &Turn<'_>, holder: &Holder, forbidden: bool) -> Option<Moment> {
    let serves_on = lingers(turn, holder) && !holder.want.stance.stops();
    let applies = holder.role == Role::Home || serves_on || turn.ledger.survey.is_some();
    match turn.policy() {
        _ if !forbidden || !applies => None,
        Some(policy) if policy.restricted && !turn.world.controls.observing => {
            let from_now = turn.world.now + policy.stop_after();
            Some(holder.stop_at.map_or(from_now, |set| set.min(from_now)))
        }
        Some(policy) if !policy.restricted => None,
        _ => holder.stop_at,
    }
}

fn want(turn: &mut Turn<'_>, cluster: &ClusterName, holder: &Holder, forbidden: bool) -> Want {
    if turn.ledger.survey.is_some() {
        return Want { forbidden, ..Want::default() };
    }
    // An observing hub orders nothing, and takes nothing back either.
    if turn.world.controls.observing {
        return holder.want.clone();
    }
    let moving = turn.ledger.moving().filter(|moving| moving.step() != Step::Plan).cloned();
    let step = moving.as_ref().map(Move::step);
    let hands_on_an_edit =
        moving.as_ref().is_some_and(|it| it.source.as_ref() == Some(cluster) && late_edit::duty(it).is_some());
    let task = tasks::of(turn, cluster, holder.role);
    let (stance, snapshot) = match holder.role {
        Role::Home => (home_stance(turn, cluster, holder, forbidden, moving.as_ref()), None),
        Role::Arriving if step >= Some(Step::Start) => {
            (Stance::Start, moving.as_ref().and_then(|it| it.snapshot.clone()))
        }
        // The guard is lifted for the check, whose dry runs it would refuse.
        Role::Arriving if step >= Some(Step::Check) || (step.is_some() && task.is_some()) => (Stance::Keep, None),
        Role::Leaving if lingers(turn, holder) => {
            let overdue = holder.stop_at.is_some_and(|deadline| turn.has_come(deadline));
            (if overdue || holder.want.stance.stops() { Stance::Stop } else { Stance::Keep }, None)
        }
        Role::Leaving if may_remove(turn, holder) && !hands_on_an_edit => (Stance::Remove, holder.snapshot.clone()),
        Role::Undoing => (Stance::Undo, holder.snapshot.clone()),
        Role::Leaving | Role::Leftover => (Stance::Stop, None),
        Role::Arriving | Role::Standby | Role::Visitor => (bystander_stance(forbidden, turn.is_restricted()), None),
    };
    Want { stance, snapshot, task, forbidden, terms: terms::digest(&turn.ledger, turn.world, cluster) }
}

/// A copy that the running move leaves stays as it is while it may still get requests.
fn lingers(turn: &Turn<'_>, holder: &Holder) -> bool {
    let switching = turn.ledger.moving().filter(|moving| moving.is_switching());
    holder.role == Role::Leaving && switching.is_some_and(|moving| moving.snapshot == holder.snapshot)
}

pub(super) fn bystander_stance(forbidden: bool, restricted: bool) -> Stance {
    if forbidden && restricted { Stance::Stop } else { Stance::Idle }
}

fn home_stance(
    turn: &mut Turn<'_>,
    cluster: &ClusterName,
    holder: &Holder,
    forbidden: bool,
    moving: Option<&Move>,
) -> Stance {
    let as_it_is = if holder.want.stance.stops() { Stance::Stop } else { Stance::Keep };
    let handing_over =
        moving.filter(|moving| moving.stop_first && (Step::Stop..Step::CutOver).contains(&moving.step()));
    let overdue = holder.stop_at.is_some_and(|deadline| turn.has_come(deadline));
    if overdue || handing_over.is_some_and(|moving| !moving.to.contains(cluster)) {
        return Stance::Stop;
    }
    // Residency outranks availability: a forbidden copy that was stopped stays stopped.
    if forbidden || turn.permission(cluster) != Permission::Allowed || turn.world.controls.conflict.is_some() {
        return as_it_is;
    }
    let exclusive = turn.is_stop_first() || moving.is_some_and(|moving| moving.stop_first);
    let its_turn = handing_over.is_some() || turn.ledger.homes.first() == Some(cluster);
    if !exclusive || (its_turn && turn.rivals(cluster).is_empty()) { Stance::Run } else { as_it_is }
}

/// A copy is deleted only while the application is ready in a cluster that has recorded that it is a home. Until then a
/// hub restored to before the cut-over could still undo that one. Where it is not known, the order stays as it is.
fn may_remove(turn: &Turn<'_>, holder: &Holder) -> bool {
    let homes = &turn.ledger.homes;
    let knows = |home: &ClusterName| turn.recent(home).is_some_and(|report| report.standing.home);
    homes.iter().any(|home| knows(home) && turn.is_serving(home))
        || (holder.want.stance == Stance::Remove && homes.iter().any(|home| turn.recently_seen(home).is_none()))
}
