//! What a move would be if it began now: where the objects come from, where they go, and what stands in the way.

use transship_api::{
    ClusterName, SnapshotId,
    ledger::{Cause, Decision, Reason, Role, Why},
    listed,
    resources::{Deploy, Replicas},
    wire::PodGroup,
};

use super::{
    deploy, economy, linked,
    placement::{self, Placement},
    start,
};
use crate::hub::{
    Contact, Member,
    choice::{self, Question},
    data, obstacles, requirements,
    turn::Turn,
};

/// Where the objects come from.
pub(super) struct Origin {
    /// Absent for a deployment.
    pub source: Option<ClusterName>,
    pub demand: Vec<PodGroup>,
    /// For a failover with no live copy: the standby snapshot, and who can open it.
    pub standby: Option<(SnapshotId, Vec<ClusterName>)>,
    /// Why the copy cannot leave. The quotes are worth showing all the same.
    pub blocker: Option<Reason>,
}

pub(super) struct Plan {
    pub origin: Origin,
    pub to: Vec<ClusterName>,
    pub decision: Decision,
}

pub(super) enum NoPlan {
    /// An agent is about to say what is needed.
    Wait,
    Blocked(Reason, Decision),
    /// The application is as well placed as it can be.
    Content,
}

pub(super) fn make(
    turn: &mut Turn<'_>,
    cause: Cause,
    requested: &[ClusterName],
    deployed: Option<&Deploy>,
) -> Result<Plan, NoPlan> {
    let linked = linked::destination(turn, cause)?;
    let mut plan = sketch(turn, cause, linked.as_ref().map_or(requested, std::slice::from_ref), deployed)?;
    match plan.origin.blocker.take().or_else(|| all_silent(turn, &plan.to)).or_else(|| unconfirmed_rival(turn)) {
        Some(reason) => Err(NoPlan::Blocked(reason, plan.decision)),
        None => Ok(plan),
    }
}

/// Where it would go, whether or not it can leave.
pub(super) fn sketch(
    turn: &mut Turn<'_>,
    cause: Cause,
    requested: &[ClusterName],
    deployed: Option<&Deploy>,
) -> Result<Plan, NoPlan> {
    if is_too_early(turn) {
        return Err(NoPlan::Wait);
    }
    let origin = match deployed {
        Some(deployed) => from_manifests(turn, deployed)?,
        None => origin(turn, cause)?,
    };
    let readers = origin.standby.as_ref().map(|(_, readers)| readers.as_slice());
    let advised = cause.is_advised().then(|| economy::candidates(turn, cause).ok_or(NoPlan::Wait)).transpose()?;
    let requested = advised.as_deref().unwrap_or(requested);
    let mut shares = match turn.world.spec.replicas {
        Some(Replicas::Divided) => placement::count(turn, cause, requested).clamp(1, turn.world.clusters.len().max(1)),
        _ => 1,
    };
    // The fewer clusters have room for a share, the larger each share is.
    let choice = loop {
        let demand = divided(&origin.demand, shares);
        let choice = choice::choose(turn, &Question { cause, requested, demand: &demand, readers });
        if choice.are_incomplete() {
            return Err(NoPlan::Wait);
        }
        if choice.quotes.len() >= shares || shares == 1 {
            break choice;
        }
        shares = choice.quotes.len().max(1);
    };
    let decision = choice::decision(&choice.quotes, &choice.refused);
    match placement::best(turn, cause, requested, &choice) {
        Placement::New(to) => Ok(Plan { origin, to, decision }),
        Placement::Blocked(reason) => Err(NoPlan::Blocked(reason, decision)),
        Placement::Unchanged => Err(NoPlan::Content),
    }
}

/// Whether some cluster's fitness is about to be known.
pub(super) fn is_too_early(turn: &mut Turn<'_>) -> bool {
    let awaited = |member: &Member<'_>| member.opened && member.contact == Contact::Awaited;
    (turn.world.controls.warming_up && turn.world.clusters.values().any(awaited)) || requirements::are_pending(turn)
}

fn divided(demand: &[PodGroup], shares: usize) -> Vec<PodGroup> {
    let shares = u32::try_from(shares).unwrap_or(1);
    demand.iter().map(|group| PodGroup { count: group.count.div_ceil(shares), ..group.clone() }).collect()
}

pub(super) fn from_manifests(turn: &Turn<'_>, deployed: &Deploy) -> Result<Origin, NoPlan> {
    let conflict = turn.world.controls.conflict.as_ref().map(|conflict| Reason::new(Why::Conflict, conflict));
    // No source could tell a restored hub that an earlier attempt has started there.
    let unheard = turn.ledger.holders.iter().filter(|(cluster, it)| !it.waived && turn.current(cluster).is_none());
    let doubted: Vec<ClusterName> =
        unheard.map(|(cluster, _)| cluster.clone()).filter(|_| turn.is_stop_first()).collect();
    match deploy::refusal(turn).or(conflict) {
        Some(refusal) => Err(NoPlan::Blocked(refusal, Decision::default())),
        None if !doubted.is_empty() && doubted.iter().all(|cluster| turn.is_silent(cluster)) => {
            Err(NoPlan::Blocked(start::unconfirmed(turn, &doubted), Decision::default()))
        }
        None if !doubted.is_empty() => Err(NoPlan::Wait),
        None => Ok(Origin { source: None, demand: deployed.demand.clone(), standby: None, blocker: None }),
    }
}

/// Why no move could take the application from where it is.
pub(super) fn blocker(turn: &mut Turn<'_>) -> Option<Reason> {
    match origin(turn, Cause::Saving) {
        Ok(origin) => origin.blocker.or_else(|| unconfirmed_rival(turn)),
        Err(NoPlan::Blocked(reason, _)) => Some(reason),
        Err(NoPlan::Wait | NoPlan::Content) => Some(Reason::new(Why::Unconfirmed, "its agent has not reported on it")),
    }
}

pub(super) fn origin(turn: &mut Turn<'_>, cause: Cause) -> Result<Origin, NoPlan> {
    let blocked = |code, message: String| Err(NoPlan::Blocked(Reason::new(code, message), Decision::default()));
    let homes = turn.ledger.homes.clone();
    let primary = turn.world.spec.primary.as_ref().filter(|named| homes.contains(named) && cause != Cause::Failover);
    let candidates = primary.map_or(homes.as_slice(), std::slice::from_ref);
    let Some(source) = candidates.iter().find(|home| turn.is_live(home)) else {
        return match turn.ledger.standby.for_failover().cloned() {
            _ if homes.is_empty() => blocked(Why::NotFound, "its workloads are in no cluster".into()),
            _ if cause == Cause::Failover && data::is_copied(turn) => {
                let message = format!("its volumes can be copied only while {} answers", listed(candidates));
                blocked(Why::Silent, format!("{message}; set spec.volumes to Empty to fail over without them"))
            }
            Some(sealed) if cause == Cause::Failover => {
                let standby = Some((sealed.snapshot, sealed.readers));
                Ok(Origin { source: Some(sealed.source), demand: sealed.demand, standby, blocker: None })
            }
            None if cause == Cause::Failover => {
                blocked(Why::NoSnapshot, "no standby snapshot was sealed in time".into())
            }
            _ if !candidates.iter().all(|home| turn.is_silent(home)) => Err(NoPlan::Wait),
            _ => blocked(Why::Silent, format!("the agent of {} is not connected", listed(candidates))),
        };
    };
    let report = turn.recent(source).ok_or(NoPlan::Wait)?;
    let Some(seen) = &report.seen else {
        let trouble = report.trouble.as_deref().unwrap_or("its API server does not answer");
        return blocked(Why::Silent, format!("{source} cannot be read: {trouble}"));
    };
    if !seen.has_copy() {
        return Err(NoPlan::Wait);
    }
    let tracked = obstacles::gitops(turn, seen).filter(|_| cause != Cause::Failover);
    let failed = homes.iter().find_map(|home| {
        let reason = choice::setback(turn, home, turn.member(home)?)?;
        Some(Reason::new(reason.code, format!("{home}: {reason}")))
    });
    Ok(Origin {
        source: Some(source.clone()),
        demand: seen.demand.clone(),
        standby: None,
        blocker: obstacles::in_source(turn, seen).or(tracked).or(failed),
    })
}

/// Homes may stay while they are silent, but none of them can show that it carries the application on.
fn all_silent(turn: &Turn<'_>, to: &[ClusterName]) -> Option<Reason> {
    let reason = || Reason::new(Why::Silent, format!("the agent of {} is not connected", listed(to)));
    to.iter().all(|cluster| turn.is_silent(cluster)).then(reason)
}

/// Stopping the source would only make an outage while an earlier copy's stop is unconfirmed.
pub(super) fn unconfirmed_rival(turn: &Turn<'_>) -> Option<Reason> {
    let mut rivals = turn.rivals(turn.ledger.homes.first().filter(|_| turn.is_stop_first())?);
    rivals.retain(|rival| turn.role(rival) != Some(Role::Home));
    (!rivals.is_empty()).then(|| start::unconfirmed(turn, &rivals))
}
