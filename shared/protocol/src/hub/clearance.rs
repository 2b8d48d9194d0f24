//! The condition `Cleared`: every reason to doubt it, and the audit of its changes.

use transship_api::{
    ClusterName, Span,
    ledger::{Guess, Holder, Reason, Role, Why},
    listed,
    resources::AuditKind,
    wire::Report,
};

use super::{Member, Note, UNSEARCHED, survey, turn::Turn, world::Permission};

/// The clusters that one message names.
const DOUBTS_TOLD: usize = 5;

/// Facts list no bare Pod and no custom resource.
const KINDS_IN_FACTS: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job"];

pub(super) fn statement(turn: &Turn<'_>) -> Reason {
    let class = turn.ledger.event.as_ref().map(|event| event.classification.as_str()).unwrap_or_default();
    let held = turn.ledger.held.as_ref().map(|held| format!("; {} holds until {}", held.classification, held.until));
    Reason::new(Why::Confirmed, format!("it runs in no cluster that {class} forbids{}", held.unwrap_or_default()))
}

pub(super) fn record(turn: &mut Turn<'_>, doubt: Option<&Reason>) {
    match (turn.ledger.cleared, doubt) {
        (false, None) => {
            let event = turn.ledger.event.as_ref().filter(|_| turn.is_restricted() && turn.ledger.held.is_none());
            let sent = event.map_or(turn.ledger.round.began, |event| event.time);
            let (waited, took) = (turn.world.now - sent, turn.ledger.last_stop.unwrap_or(sent) - sent);
            let ended = if took > Span::ZERO {
                format!("; its last container there had ended after {took}")
            } else {
                String::new()
            };
            let message = format!("cleared {waited} after the event: {}{ended}", statement(turn));
            turn.notes.push(Note { kind: AuditKind::Cleared, message, witness: None, took: Some(took) });
        }
        (true, Some(doubt)) => turn.note(AuditKind::Uncleared, format!("no longer cleared: {doubt}")),
        _ => {}
    }
    turn.ledger.cleared = doubt.is_none();
}

/// Why the application is not cleared, if it is not.
pub(super) fn doubt(turn: &mut Turn<'_>, refused_event: Option<&Reason>) -> Option<Reason> {
    if let Some(survey) = turn.ledger.survey {
        let missing = listed(survey::missing_answers(turn));
        return Some(match (survey.frozen, missing.is_empty()) {
            (false, _) => Reason::new(Why::Surveying, "the hub is asking the clusters where it runs"),
            (true, false) => Reason::new(Why::Frozen, format!("the hub is behind its agents and waits for {missing}")),
            (true, true) => Reason::new(
                Why::Frozen,
                "agents know a newer classification than the hub; send it again, and restore its policy if that is missing",
            ),
        });
    }
    if let Some(refused) = refused_event.filter(|refused| refused.code == Why::UnknownClassification) {
        return Some(refused.clone());
    }
    let Some(class) = turn.ledger.governing().cloned() else {
        return Some(Reason::new(Why::Unclassified, "no event has classified it"));
    };
    let Some(policy) = turn.policy() else {
        return Some(Reason::new(
            Why::UnknownClassification,
            format!("the PlacementPolicy {class} is missing; restore it"),
        ));
    };
    // A policy that allows every cluster leaves nothing to confirm.
    policy.allowed.as_ref()?;
    if turn.ledger.members != turn.world.spec.workloads.or_named(&turn.world.application.name) {
        return Some(Reason::new(
            Why::Unconfirmed,
            "spec.workloads has changed, and applies once the move has cut over",
        ));
    }
    missing_confirmations(turn)
}

fn missing_confirmations(turn: &Turn<'_>) -> Option<Reason> {
    let holders = turn.ledger.holders.iter().filter_map(|(cluster, holder)| holder_doubt(turn, cluster, holder));
    let bystanders = turn.world.clusters.iter().filter_map(|(cluster, member)| bystander_doubt(turn, cluster, member));
    let guesses = turn.ledger.guesses.iter().filter(|guess| turn.permission(&guess.cluster) != Permission::Allowed);
    let (unsearched, guesses): (Vec<_>, Vec<_>) = guesses.partition(|guess| guess.object == UNSEARCHED);
    let unsearched =
        unsearched.iter().map(|it| format!("{} has not said what its operator has left there", it.cluster));
    let guesses = guesses.iter().map(|Guess { cluster, object }| {
        format!("{object} in {cluster} may be its operator's; delete it, or list it as `confirmed` or `rejected` in its System")
    });
    let doubts: Vec<String> = guesses.chain(holders).chain(unsearched).chain(bystanders).take(DOUBTS_TOLD).collect();
    let blocked = turn.ledger.moving().filter(|moving| moving.blocked).and_then(|moving| moving.reason.as_ref());
    let aside = blocked.map(|reason| format!("; the move is blocked: {reason}")).unwrap_or_default();
    (!doubts.is_empty()).then(|| Reason::new(Why::Unconfirmed, doubts.join("; ") + &aside))
}

fn holder_doubt(turn: &Turn<'_>, cluster: &ClusterName, holder: &Holder) -> Option<String> {
    if turn.is_forgotten(cluster) {
        return None;
    }
    if turn.permission(cluster) == Permission::Allowed {
        // Were this hub restored, it is from these that it would learn of a copy that it does not know.
        let needed = holder.role == Role::Home || turn.is_live(cluster);
        return (needed && !holder.heard && !turn.ledger.cleared)
            .then(|| format!("{cluster} has not answered the event"));
    }
    let detail = turn.recently_seen(cluster).map(|seen| seen.detail.as_str()).filter(|detail| !detail.is_empty());
    Some(match holder {
        Holder { quiet: true, guarded: true, .. } => return None,
        _ if turn.is_silent(cluster) => format!("{cluster} might hold it and is silent"),
        Holder { overridden: Some(_), .. } => format!("the owner of {cluster} overrides the hub"),
        Holder { quiet: true, .. } => format!("{cluster} has not confirmed its guard"),
        Holder { want, .. } if want.stance.stops() => {
            format!(
                "{cluster} has not confirmed that no container runs{}",
                detail.map(|it| format!(" ({it})")).unwrap_or_default()
            )
        }
        Holder { stop_at: Some(deadline), .. } => format!("it runs in {cluster}, until {deadline} at the latest"),
        _ => format!("it may run in {cluster}"),
    })
}

/// Facts lag, so a connected cluster has to answer for itself. A silent one is judged by its last facts.
fn bystander_doubt(turn: &Turn<'_>, cluster: &ClusterName, member: &Member<'_>) -> Option<String> {
    if turn.ledger.holders.contains_key(cluster) || member.forgotten || !turn.is_forbidden(cluster) {
        return None;
    }
    let this_round = |report: &&Report| {
        turn.ledger.lineage.contains(&report.epoch) && report.epoch.number >= turn.ledger.round.epoch
    };
    let answer = member.report.filter(this_round).and_then(|report| report.seen.as_ref());
    let by_labels = turn.ledger.members.selector.is_some() || turn.ledger.members.helm_release.is_some();
    let beyond_facts = || turn.ledger.footprint.iter().find(|it| !KINDS_IN_FACTS.contains(&it.kind.as_str()));
    match answer {
        Some(seen) if !seen.is_quiet() => Some(format!("it may run in {cluster}")),
        Some(_) => None,
        None if member.listed => Some(format!("the facts of {cluster} list it")),
        None if member.unlisted && member.opened && !turn.ledger.cleared => {
            Some(format!("the facts of {cluster} do not list all its workloads, and it has not answered the event"))
        }
        // Facts carry no labels, so only the cluster itself can tell whether a selector or a release matches there.
        None if member.occupied && by_labels && !turn.ledger.cleared => {
            Some(format!("{cluster} has workloads in the namespace, and has not said whether one is a member"))
        }
        None if !member.opened || turn.ledger.cleared => None,
        None if !turn.is_silent(cluster) => Some(format!("{cluster} has not answered the event")),
        None => beyond_facts().map(|it| format!("{cluster} is silent, and its facts would not list a {}", it.kind)),
    }
}
