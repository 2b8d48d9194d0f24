//! One step of a System. The shell stores its status, and only then hands out the orders and the bonds.

use std::collections::{BTreeMap, BTreeSet};

use transship_api::{
    AppName, ClusterName, Moment,
    ledger::{Reason, Step, Why},
    listed,
    resources::{ComponentStatus, SystemStatus},
    wire::SystemOrder,
};
use transship_protocol::hub::Bond;

use crate::{
    Graph, Situation,
    conditions::judge,
    observe,
    plan::{Plan, plan},
    regulate::{Observed, Signal, regulate},
    wiring,
};

pub struct Outcome {
    pub status: SystemStatus,
    pub orders: BTreeMap<ClusterName, SystemOrder>,
    /// For the Applications that count as its components.
    pub bonds: BTreeMap<AppName, Bond>,
    /// It is to be stepped again soon, since an agent or a private cluster is about to answer.
    pub too_early: bool,
    /// A component wants a cluster that it cannot have, so room and prices matter.
    pub wanting: bool,
    pub wake_at: Option<Moment>,
}

pub fn step(situation: &Situation<'_>) -> Outcome {
    let (stored, parts) = (situation.stored, &situation.parts);
    // A System that was never sound touches nothing.
    if !situation.faults.is_empty() && stored.components.is_empty() {
        let mut status = stored.clone();
        judge(situation, &mut status);
        return Outcome {
            status,
            orders: BTreeMap::new(),
            bonds: BTreeMap::new(),
            too_early: false,
            wanting: false,
            wake_at: None,
        };
    }
    let made = plan(situation).ok();
    let too_early = made.is_none();
    let Plan { places, quote, refusal } = made.unwrap_or_else(|| Plan {
        places: (0..parts.len()).map(|at| situation.before(at).and_then(|before| before.planned.clone())).collect(),
        quote: stored.quote.clone(),
        refusal: stored.refusal.clone(),
    });
    let health: Vec<_> = (0..parts.len()).map(|at| observe::health(situation, at)).collect();
    let observed = health.iter().enumerate().map(|(at, (health, _))| Observed {
        health: *health,
        has_action: situation.spec.components[at].on_stop.is_some(),
        before: situation.before(at).map_or_else(Signal::default, |before| Signal {
            stopped_by: before.stopped_by.iter().filter_map(|name| situation.number(name)).collect(),
            recovering_since: before.recovering_since,
        }),
    });
    let (graph, observed): (_, Vec<_>) = (Graph::of(situation.spec), observed.collect());
    let (signals, wake_at) = regulate(&graph, &observed, &observe::severed(situation), situation.now);
    let components = health.into_iter().zip(signals).enumerate().filter_map(|(at, ((health, detail), signal))| {
        Some(ComponentStatus {
            name: situation.label(at).clone(),
            application: situation.spec.components[at].application_in(situation.name.as_str())?,
            cluster: parts[at].home().cloned(),
            planned: places.get(at).cloned().flatten(),
            health,
            detail,
            stopped_by: signal.stopped_by.iter().map(|cause| situation.label(*cause).clone()).collect(),
            recovering_since: signal.recovering_since,
            secondaries: observe::secondaries(situation, at),
        })
    });
    let clusters: BTreeSet<&ClusterName> = parts.iter().filter_map(|part| part.home()).collect();
    let mut status = SystemStatus {
        clusters: clusters.into_iter().cloned().collect(),
        components: components.collect(),
        links: observe::links(situation),
        quote,
        refusal,
        ..stored.clone()
    };
    let mut orders = wiring::orders(situation, &status);
    let key = transship_api::AppKey { namespace: situation.namespace.clone(), name: situation.name.clone() };
    for cluster in unclean(situation.fleet, &stored.wired, &key) {
        orders.entry(cluster).or_insert_with(|| wiring::clean_up(key.clone()));
    }
    status.wired = orders.keys().cloned().collect();
    judge(situation, &mut status);
    let seeks = parts.iter().filter_map(|part| part.latitude.as_ref()).any(|latitude| latitude.seeks_preferred);
    let is_stuck = parts.iter().filter_map(|part| part.ledger()?.moving()).any(|moving| moving.blocked);
    let wanting = status.refusal.is_some() || seeks || is_stuck;
    Outcome { bonds: bonds(situation, &status), status, orders, too_early, wanting, wake_at }
}

/// Those of these clusters that have not confirmed that nothing of the System is left.
pub fn unclean(fleet: &dyn crate::Fleet, wired: &[ClusterName], system: &transship_api::AppKey) -> Vec<ClusterName> {
    let revision = wiring::clean_up(system.clone()).revision;
    let is_clean = |cluster| fleet.report(cluster).is_some_and(|it| it.revision == revision && it.trouble.is_none());
    wired.iter().filter(|cluster| !fleet.is_gone(cluster) && !is_clean(cluster)).cloned().collect()
}

/// No component starts before all that move have passed their checks, and then each waits for its dependencies.
fn bonds(situation: &Situation<'_>, status: &SystemStatus) -> BTreeMap<AppName, Bond> {
    let part = |shown: &ComponentStatus| situation.number(&shown.name).map(|at| &situation.parts[at]);
    let destination = |shown: &ComponentStatus| shown.planned.as_ref().and_then(|planned| planned.cluster.clone());
    let movers: Vec<_> =
        status.components.iter().filter(|it| destination(it).is_some_and(|to| Some(to) != it.cluster)).collect();
    let has_passed = |shown: &ComponentStatus| {
        let Some(part) = part(shown).filter(|part| part.arriving() == destination(shown).as_ref()) else {
            return false;
        };
        part.ledger().and_then(|ledger| ledger.handing_over()).is_some_and(|moving| {
            let waits = moving.reason.as_ref().is_some_and(|reason| reason.code == Why::Linked);
            moving.step() > Step::Check || (moving.step() == Step::Check && waits)
        })
    };
    let is_under_way = movers.iter().filter_map(|shown| part(shown)?.ledger()).any(|it| it.handing_over().is_some());
    let bond = |shown: &ComponentStatus| {
        part(shown)?.application?;
        let unchecked: Vec<_> =
            movers.iter().filter(|it| it.name != shown.name && !has_passed(it)).map(|it| &it.name).collect();
        let after = shown.planned.iter().flat_map(|planned| &planned.after);
        let ahead: Vec<_> = after.filter(|name| movers.iter().any(|mover| mover.name == **name)).collect();
        let awaited = match (unchecked.is_empty(), ahead.is_empty()) {
            (false, _) => Some(format!("it waits for the check of {}", listed(unchecked))),
            (true, false) => Some(format!("it waits for {} to arrive", listed(ahead))),
            (true, true) => None,
        };
        let bond = Bond {
            planned: shown.planned.clone(),
            refusal: status.refusal.clone(),
            awaited: awaited.map(|message| Reason::new(Why::Linked, message)),
            is_under_way,
            stopped_by: Some(shown.stopped_by.clone()),
            guesses: Some(observe::guesses(situation, shown)),
        };
        Some((shown.application.clone(), bond))
    };
    status.components.iter().filter_map(bond).collect()
}

#[cfg(test)]
mod tests;
