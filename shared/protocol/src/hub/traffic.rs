//! The placement's endpoints, and the announcement that tells `spec.cutOver` of them. It is wanted state like an
//! order: it follows a move, a failover and a load balancer's new address alike.

use transship_api::{
    ClusterName, Moment, Span,
    identity::short_digest,
    ledger::{Announcement, ClusterEndpoint, Endpoint, Step},
    limits, shorten,
};

use super::turn::Turn;

/// The endpoints of all clusters that a status lists.
const MOST_ENDPOINTS: usize = 10 * limits::LISTED;

pub(super) fn follow(turn: &mut Turn<'_>) {
    let of_home = |home: &ClusterName| match reported(turn, home) {
        Some(found) => found.iter().map(|it| ClusterEndpoint { cluster: home.clone(), endpoint: it.clone() }).collect(),
        None => Vec::from_iter(turn.ledger.traffic.endpoints.iter().filter(|it| it.cluster == *home).cloned()),
    };
    let endpoints = turn.ledger.homes.iter().flat_map(of_home).take(MOST_ENDPOINTS).collect();
    turn.ledger.traffic.endpoints = endpoints;
    let Some(audience) = audience(turn) else { return turn.ledger.traffic.announcement = None };
    take_delivery(turn);
    // Requests stay with a copy that serves, rather than go to one that has ceased to be ready.
    if turn.ledger.serving_on().next().is_some() && turn.is_down() {
        return drop(turn.ledger.traffic.announcement.take_if(|announcement| !announcement.accepted));
    }
    let told = turn.ledger.traffic.announcement.as_ref().is_some_and(|it| is_up_to_date(turn, it));
    if !told && !turn.world.controls.observing && is_complete(turn) {
        let traffic = &mut turn.ledger.traffic;
        traffic.announcements += 1;
        traffic.announcement = Some(Announcement {
            id: format!("{}-{}", turn.world.issuer, traffic.announcements),
            clusters: turn.ledger.homes.clone(),
            endpoints: traffic.endpoints.clone(),
            audience,
            accepted: false,
            failure: None,
        });
    }
}

pub(super) fn is_up_to_date(turn: &Turn<'_>, announcement: &Announcement) -> bool {
    announcement.clusters == turn.ledger.homes
        && announcement.endpoints == turn.ledger.traffic.endpoints
        && Some(&announcement.audience) == audience(turn).as_ref()
}

/// Why those who route requests may be behind.
pub(super) fn warning(turn: &Turn<'_>) -> Option<String> {
    let failure = turn.ledger.traffic.announcement.as_ref()?.failure.as_ref()?;
    Some(format!("its endpoints were not announced: {failure}"))
}

/// Only what a cluster has read as a home counts.
fn reported<'a>(turn: &Turn<'a>, home: &ClusterName) -> Option<&'a Vec<Endpoint>> {
    let seen = turn.recent(home).filter(|report| report.standing.home)?.seen.as_ref();
    seen.filter(|seen| seen.has_copy())?.endpoints.as_ref()
}

fn audience(turn: &Turn<'_>) -> Option<String> {
    let cut_over = turn.world.spec.cut_over.as_ref().filter(|it| it.has_audience())?;
    Some(short_digest(&serde_json::to_vec(&(&cut_over.webhook, &cut_over.dns)).unwrap_or_default()))
}

/// Nobody is told of a placement that is empty or still to report, nor, for a while, of a missing address.
pub(super) fn is_complete(turn: &mut Turn<'_>) -> bool {
    let homes = &turn.ledger.homes;
    let has_reported = |home: &ClusterName| reported(turn, home).is_some();
    if !homes.iter().any(has_reported) || !homes.iter().all(|home| has_reported(home) || turn.is_silent(home)) {
        return false;
    }
    let pending = turn.ledger.traffic.endpoints.iter().any(|it| it.endpoint.pending);
    !pending || patience_ends(turn).is_none_or(|end| turn.has_come(end))
}

/// Waiting for an address helps only while a source serves, and leaves it the time to drain before it must stop.
fn patience_ends(turn: &Turn<'_>) -> Option<Moment> {
    let switch = turn.ledger.moving()?.steps.last().filter(|step| step.name == Step::Switch)?;
    let drain = turn.world.spec.cut_over.as_ref()?.drain.unwrap_or(Span::ZERO);
    let end_for = |source: &ClusterName| {
        let stop_at = turn.ledger.holders.get(source).and_then(|holder| holder.stop_at);
        let left = stop_at.map(|deadline| (deadline - (switch.started + drain)).millis() / 2);
        switch.started + left.map_or(turn.ready_timeout(), |left| turn.ready_timeout().min(Span::from_millis(left)))
    };
    turn.ledger.serving_on().map(end_for).min()
}

fn take_delivery(turn: &mut Turn<'_>) {
    let Some((id, outcome)) = &turn.world.controls.delivery else { return };
    if let Some(open) = turn.ledger.traffic.announcement.as_mut().filter(|it| it.id == *id && !it.accepted) {
        (open.accepted, open.failure) = (outcome.is_ok(), outcome.as_ref().err().map(|why| shorten(why, 600)));
    }
}
