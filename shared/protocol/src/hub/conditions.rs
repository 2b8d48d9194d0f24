//! What the hub can truthfully say of an application.

use transship_api::{
    ClusterName,
    ledger::{Reason, Stance, Why},
    listed,
    resources::{CLEARED, MOVABLE, PURGED, READY, STOP_SIGNALLED, Truth},
};

use super::{clearance, obstacles, rehearsal::Outlook, turn::Turn, world::Permission};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub kind: &'static str,
    pub status: Truth,
    pub reason: Reason,
}

pub(super) fn judge(turn: &mut Turn<'_>, refused_event: Option<&Reason>, outlook: Outlook) -> Vec<Finding> {
    let doubt = clearance::doubt(turn, refused_event);
    clearance::record(turn, doubt.as_ref());
    let purged = purged(turn, doubt.is_none());
    let cleared = doubt.map_or_else(|| (Truth::True, clearance::statement(turn)), |doubt| (Truth::False, doubt));
    let found = [
        (READY, ready(turn)),
        (CLEARED, Some(cleared)),
        (PURGED, Some(purged)),
        (MOVABLE, obstacles::movable(turn, outlook)),
        (STOP_SIGNALLED, signal(turn)),
    ];
    let known =
        found.into_iter().filter_map(|(kind, found)| found.map(|(status, reason)| Finding { kind, status, reason }));
    known.collect()
}

fn signal(turn: &Turn<'_>) -> Option<(Truth, Reason)> {
    let Some(bond) = &turn.world.controls.bond else {
        return Some((Truth::False, Reason::new(Why::NoSignal, "it is in no System")));
    };
    Some(match bond.stopped_by.as_deref()? {
        [] => (Truth::False, Reason::new(Why::NoSignal, "all that it depends on is healthy")),
        causes => (Truth::True, Reason::new(Why::Signalled, format!("{} cannot serve it", listed(causes)))),
    })
}

fn purged(turn: &Turn<'_>, cleared: bool) -> (Truth, Reason) {
    let forbidden = turn.ledger.remains.iter().filter(|(cluster, _)| turn.permission(cluster) != Permission::Allowed);
    let remains: Vec<String> =
        forbidden.map(|(cluster, objects)| format!("{cluster} has {}", listed(objects))).collect();
    match (remains.is_empty(), cleared) {
        (false, _) => (Truth::False, Reason::new(Why::ObjectsRemain, remains.join("; "))),
        (true, true) => {
            (Truth::True, Reason::new(Why::Confirmed, "no claim or Secret of it is in a forbidden cluster"))
        }
        (true, false) => (Truth::Unknown, Reason::new(Why::Unconfirmed, "it is not cleared")),
    }
}

fn ready(turn: &Turn<'_>) -> Option<(Truth, Reason)> {
    let homes = &turn.ledger.homes;
    if turn.ledger.survey.is_some() {
        return Some((Truth::Unknown, Reason::new(Why::Surveying, "the hub is asking the clusters where it runs")));
    }
    if homes.is_empty() {
        return Some((Truth::False, Reason::new(Why::NotFound, "its workloads are in no cluster of its environment")));
    }
    match homes.iter().find(|home| is_stopped(turn, home) || !turn.is_serving(home)) {
        Some(home) if is_stopped(turn, home) => Some((Truth::False, stopped(turn, home))),
        Some(home) => not_serving(turn, home),
        None => Some((Truth::True, Reason::new(Why::Running, format!("it is ready in {}", listed(homes))))),
    }
}

fn is_stopped(turn: &Turn<'_>, home: &ClusterName) -> bool {
    turn.ledger.holders.get(home).is_some_and(|holder| holder.want.stance == Stance::Stop)
}

fn stopped(turn: &Turn<'_>, home: &ClusterName) -> Reason {
    let forbidden = turn.ledger.holders.get(home).is_some_and(|holder| holder.want.forbidden);
    let why = match turn.rivals(home).as_slice() {
        _ if forbidden => ", where it may not run".to_owned(),
        [] => String::new(),
        rivals => format!(" until {} confirms a stop", listed(rivals)),
    };
    Reason::new(Why::Stopped, format!("it is stopped in {home}{why}"))
}

/// Nothing while a connected cluster has not reported yet, as after a restart of the hub.
fn not_serving(turn: &Turn<'_>, home: &ClusterName) -> Option<(Truth, Reason)> {
    if turn.is_silent(home) {
        return Some((Truth::Unknown, Reason::new(Why::Silent, format!("{home} is silent"))));
    }
    let report = turn.recent(home)?;
    let trouble = report.trouble.as_deref().unwrap_or_default();
    Some(match &report.seen {
        Some(seen) => (Truth::False, Reason::new(Why::NotReady, format!("it is not ready in {home}: {}", seen.detail))),
        None => (Truth::Unknown, Reason::new(Why::Silent, format!("{home} cannot be read: {trouble}"))),
    })
}
