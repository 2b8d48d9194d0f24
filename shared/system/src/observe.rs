//! What the ledgers and the agents' reports say of the components and the links.

use std::collections::BTreeSet;

use transship_api::{
    ClusterName,
    ledger::{Guess, Stance},
    limits,
    resources::{Certainty, ComponentStatus, Health, Link, LinkStatus, Secondary},
    shorten,
    wire::ServiceReport,
};
use transship_protocol::hub::UNSEARCHED;
use transship_snapshot::Kind;

use crate::Situation;

const SENTENCE: usize = 300;

pub fn health(situation: &Situation<'_>, at: usize) -> (Health, String) {
    let part = &situation.parts[at];
    let (Some(home), Some(ledger)) = (part.home(), part.ledger()) else {
        // One that has run and is gone is a fault, and not a wait.
        let has_run = situation.before(at).is_some_and(|it| it.cluster.is_some() || it.health == Health::Unhealthy);
        let waits = part.ledger().and_then(|ledger| ledger.latest.as_ref()?.reason.as_ref());
        let detail = waits.map_or("it runs in no cluster", |reason| &reason.message);
        return (if has_run { Health::Unhealthy } else { Health::Pending }, shorten(detail, SENTENCE));
    };
    if ledger.holders.get(home).is_some_and(|holder| holder.want.stance == Stance::Stop) {
        return (Health::Paused, format!("it is stopped in {home}"));
    }
    match situation.report(at, home) {
        Some(report) if report.health == Health::Pending => {
            (Health::Unhealthy, format!("{home} has no workload of it"))
        }
        Some(report) => (report.health, shorten(&report.detail, SENTENCE)),
        None => (Health::Unknown, format!("{home} has not reported on it")),
    }
}

/// A cluster that does not report keeps what it said last. Guessed workloads come first, so that none is cut off.
pub fn secondaries(situation: &Situation<'_>, at: usize) -> Vec<Secondary> {
    // The ledger remembers them for a System that is new, or has only just taken the component back.
    let remembered = situation.parts[at].ledger().into_iter().flat_map(|ledger| &ledger.guesses);
    let remembered = remembered.filter(|guess| guess.object != UNSEARCHED).map(|guess| Secondary {
        object: guess.object.clone(),
        cluster: Some(guess.cluster.clone()),
        certainty: Certainty::Guessed,
        workload: true,
        evidence: "its cluster has not reported on it again".to_owned(),
    });
    let before: Vec<Secondary> = match situation.before(at) {
        Some(before) => before.secondaries.clone(),
        None => remembered.collect(),
    };
    let guessed = before.iter().filter(|it| it.is_guessed_workload()).filter_map(|it| it.cluster.as_ref());
    let clusters: BTreeSet<&ClusterName> = situation.parts[at].watched().chain(guessed).collect();
    let mut all = Vec::new();
    for cluster in clusters.into_iter().filter(|cluster| !situation.fleet.is_gone(cluster)) {
        match situation.report(at, cluster) {
            Some(report) => all.extend(report.secondaries.iter().map(|found| Secondary {
                object: shorten(&found.object, SENTENCE),
                cluster: Some(cluster.clone()),
                evidence: shorten(&found.evidence, SENTENCE),
                ..*found
            })),
            None => all.extend(before.iter().filter(|it| it.cluster.as_ref() == Some(cluster)).cloned()),
        }
    }
    all.sort_by_key(|it| !it.is_guessed_workload());
    all.truncate(limits::LISTED);
    all
}

/// What holds back `Cleared`. A stop is confirmed apart from the report on the System, and may arrive before it. So each
/// cluster that runs a custom resource is doubted from the start, until a report shows that it has looked after the stop.
pub fn guesses(situation: &Situation<'_>, shown: &ComponentStatus) -> Vec<Guess> {
    let unsearched = situation.number(&shown.name).and_then(|at| {
        let (part, ledger) = (&situation.parts[at], situation.parts[at].ledger()?);
        let mut kinds = ledger.footprint.iter().filter_map(|workload| workload.kind.parse::<Kind>().ok());
        let is_operated = part.manifests.first().is_some_and(|lead| lead.kind().is_custom())
            || kinds.any(|kind| kind.is_custom())
            || ledger.guesses.iter().any(|guess| guess.object == UNSEARCHED);
        let is_doubted = |cluster: &&ClusterName| {
            let may_run =
                ledger.holders.get(*cluster).is_some_and(|it| it.want.stance.runs() || it.want.stance == Stance::Keep);
            let was_doubted = ledger.guesses.iter().any(|it| it.cluster == **cluster && it.object == UNSEARCHED);
            let has_looked = match situation.report(at, cluster) {
                Some(report) => matches!(report.health, Health::Paused | Health::Pending),
                // Reports do not outlast a silence or the hub's process, and what one has settled does.
                None => ledger.cleared && !was_doubted,
            };
            is_operated && !situation.fleet.is_gone(cluster) && (may_run || !has_looked)
        };
        Some(part.watched().filter(is_doubted).collect::<BTreeSet<_>>())
    });
    let unsearched = unsearched.into_iter().flatten();
    shown.guesses().chain(unsearched.map(|it| Guess { cluster: it.clone(), object: UNSEARCHED.to_owned() })).collect()
}

fn ends<'a>(situation: &Situation<'a>, link: &Link) -> [Option<&'a ClusterName>; 2] {
    [&link.from, &link.to].map(|name| situation.parts[situation.number(name)?].home())
}

/// The links whose ends run in clusters with no connection.
pub fn severed(situation: &Situation<'_>) -> Vec<(usize, usize)> {
    let is_severed = |link: &&Link| matches!(ends(situation, link), [Some(from), Some(to)] if from != to && situation.connection(from, to).is_none());
    let severed = situation.spec.links.iter().filter(is_severed);
    severed.filter_map(|link| situation.number(&link.from).zip(situation.number(&link.to))).collect()
}

pub fn links(situation: &Situation<'_>) -> Vec<LinkStatus> {
    situation.spec.links.iter().filter_map(|wanted| link(situation, wanted)).collect()
}

fn link(situation: &Situation<'_>, link: &Link) -> Option<LinkStatus> {
    let (service, [from, to]) = (link.service_in(situation.name.as_str())?, ends(situation, link));
    let report = |cluster: Option<&ClusterName>| -> Option<&ServiceReport> {
        situation.fleet.report(cluster?)?.services.iter().find(|report| report.name == service)
    };
    let has_stayed =
        situation.number(&link.to).and_then(|at| situation.before(at)).is_some_and(|it| it.cluster.as_ref() == to);
    let is_same =
        |it: &&LinkStatus| (&it.from, &it.service, it.port) == (&link.from, &service, link.port) && has_stayed;
    let before = situation.stored.links.iter().find(is_same);
    let node_port = match report(to) {
        Some(report) => report.node_ports.get(&link.port).copied(),
        None => before.and_then(|before| before.node_port),
    };
    let (bound, detail) = match (from.zip(to), [report(from), report(to)]) {
        (None, _) => (false, format!("{} runs in no cluster", if to.is_none() { &link.to } else { &link.from })),
        (Some((from, to)), _) if from != to && situation.connection(from, to).is_none() => {
            (false, format!("{from} has no connection to {to}"))
        }
        (_, [Some(near), Some(far)]) => {
            (near.bound && far.bound, shorten(&if far.bound { near } else { far }.detail, SENTENCE))
        }
        _ => before.map_or((false, "its Service is not reported yet".to_owned()), |it| (it.bound, it.detail.clone())),
    };
    let parted = from.zip(to).is_some_and(|(from, to)| from != to);
    Some(LinkStatus {
        from: link.from.clone(),
        to: link.to.clone(),
        port: link.port,
        service,
        bound,
        parted,
        node_port,
        detail,
    })
}
