//! How the clusters and the applications stand, as gauges. Only applications in trouble get series of their own.

use std::cmp::Reverse;

use prometheus_client::registry::Registry;
use transship_api::{
    AppKey, Moment, Span,
    ledger::{Holder, Ledger, Why},
    resources::{
        Application, ApplicationStatus, CLEARED, Cluster, MOVABLE, PURGED, PlacementPolicySpec, READY, STOP_SIGNALLED,
        Truth,
    },
};
use transship_runtime::metrics::{Labels, gauge, gauges, label};

use super::tallies::{CAUSES, seconds};
use crate::cache::Stores;

/// Series of one metric about single applications. Those that have been in trouble longest are kept.
const MOST_NAMED: usize = 100;
const CLUSTER_STATES: [Why; 6] =
    [Why::Connected, Why::Silent, Why::NotJoined, Why::FactsOnly, Why::Revoked, Why::Forgotten];

/// Since when an application that has a classification has not been cleared for it.
pub fn uncleared_since(status: &ApplicationStatus) -> Option<Moment> {
    let doubted = status.conditions.get(CLEARED).filter(|cleared| cleared.status != Truth::True)?;
    Some(status.ledger.event.as_ref()?.time.max(doubted.last_transition_time))
}

/// The policy that applies, if it is restricted.
pub fn restriction<'a>(stores: &'a Stores, ledger: &Ledger) -> Option<&'a PlacementPolicySpec> {
    stores.rules.get(ledger.governing()?).filter(|policy| policy.restricted)
}

pub(super) fn register(registry: &mut Registry, stores: &Stores, now: Moment) {
    let fleet = stores.fleet();
    let (pause, said) = (fleet.and_then(|it| it.spec.pause.as_ref()), fleet.and_then(|it| it.status.as_ref()));
    let observing = said.is_some_and(|it| it.observing);
    gauge(registry, "paused", "Whether `transship pause` holds moves back", pause.is_some_and(|it| it.until > now));
    gauge(registry, "hub_observing", "Whether the hub only observes", observing);
    let help = "Whether so many agents are missing that nothing fails over";
    gauge(registry, "hub_suspects_itself", help, said.is_some_and(|it| it.suspects_itself));
    clusters(registry, stores);
    counts(registry, stores);
    troubles(registry, stores, observing, now);
}

fn state(cluster: &Cluster) -> Why {
    cluster.status.as_ref().and_then(|status| status.conditions.get(READY)).map_or(Why::NotJoined, |ready| ready.reason)
}

/// One for each item, and a zero for each usual value that none has.
fn census(usual: impl IntoIterator<Item = Labels>, items: impl Iterator<Item = Labels>) -> Vec<(Labels, f64)> {
    usual.into_iter().map(|labels| (labels, 0.0)).chain(items.map(|labels| (labels, 1.0))).collect()
}

fn named(name: &'static str, value: impl std::fmt::Debug) -> Labels {
    label(name, format!("{value:?}"))
}

fn clusters(registry: &mut Registry, stores: &Stores) {
    let states = || stores.clusters.iter().map(|(name, known)| (name, state(&known.object)));
    let by_state = census(CLUSTER_STATES.map(|it| named("state", it)), states().map(|(_, it)| named("state", it)));
    gauges(registry, "clusters", "Clusters, by the reason of their condition Ready", by_state);
    let silent = states().map(|(name, state)| (label("cluster", name), f64::from(state == Why::Silent)));
    gauges(registry, "cluster_silent", "Whether a cluster that has joined is not heard from", silent);
}

fn counts(registry: &mut Registry, stores: &Stores) {
    gauge(registry, "applications", "Applications", stores.applications.len() as f64);
    let statuses = || stores.applications.values().filter_map(|application| application.status.as_ref());
    let condition = |kind: &str, truth: Truth| [label("condition", kind), named("status", truth)].concat();
    let usual = [READY, CLEARED, PURGED, MOVABLE, STOP_SIGNALLED]
        .into_iter()
        .flat_map(|kind| [Truth::True, Truth::False, Truth::Unknown].map(|truth| condition(kind, truth)));
    let found = statuses().flat_map(|status| status.conditions.iter()).map(|it| condition(&it.kind, it.status));
    gauges(registry, "application_conditions", "Applications, by condition and status", census(usual, found));
    let signalled = statuses().filter(|status| status.conditions.holds(STOP_SIGNALLED)).count();
    gauge(registry, "stop_signals", "Components of Systems that have a stop signal", signalled as f64);

    let moves = || statuses().filter_map(|status| status.ledger.moving());
    let running = moves().filter(|it| !it.blocked).map(|it| named("cause", it.cause));
    let help = "Moves that have not ended and are not blocked";
    gauges(registry, "moves_running", help, census(CAUSES.map(|it| named("cause", it)), running));
    let blocked = moves().filter(|it| it.blocked).filter_map(|it| Some(named("reason", it.reason.as_ref()?.code)));
    gauges(registry, "moves_blocked", "Moves that are blocked", census([named("reason", Why::NoDestination)], blocked));
}

fn troubles(registry: &mut Registry, stores: &Stores, observing: bool, now: Moment) {
    let (mut overdue, mut uncleared, mut blocked) = (Vec::new(), Vec::new(), Vec::new());
    for (key, application) in &stores.applications {
        let Application { status: Some(status), .. } = application.as_ref() else { continue };
        let about = |key: &AppKey, more: Labels| [label("application", key), more].concat();
        let since = uncleared_since(status);
        uncleared.extend(since.map(|since| (now - since, about(key, Labels::new()))));
        // A copy that a move has left has no deadline of its own, and is due when one that stayed would be.
        let allowed = restriction(stores, &status.ledger).filter(|_| !observing).map(PlacementPolicySpec::stop_after);
        let due = since.zip(allowed).map(|(since, allowed)| since + allowed);
        for (cluster, holder) in &status.ledger.holders {
            let counts = stores.clusters.get(cluster).is_none_or(|known| !known.object.spec.forgotten);
            let late = stop_overdue(holder, due, now).filter(|_| counts);
            overdue.extend(late.map(|late| (late, about(key, label("cluster", cluster)))));
        }
        if let Some(moving) = status.ledger.moving().filter(|moving| moving.blocked)
            && let Some((reason, step)) = moving.reason.as_ref().zip(moving.steps.last())
        {
            blocked.push((now - step.started, about(key, named("reason", reason.code))));
        }
    }
    let help = "Forbidden copies that are past their deadline and not confirmed as stopped";
    gauge(registry, "stops_overdue", help, overdue.len() as f64);
    let help = "How long a forbidden copy is past its deadline without a confirmed stop";
    gauges(registry, "application_stop_overdue_seconds", help, longest(overdue));
    let help = "How long an application has not been cleared for its classification";
    gauges(registry, "application_uncleared_seconds", help, longest(uncleared));
    let blocked = longest(blocked).map(|(labels, _)| (labels, 1.0));
    gauges(registry, "application_blocked", "An application whose move is blocked", blocked);
}

fn stop_overdue(holder: &Holder, otherwise_due: Option<Moment>, now: Moment) -> Option<Span> {
    let due = holder.stop_at.or(otherwise_due).filter(|_| holder.want.forbidden && !holder.quiet)?;
    (due < now).then(|| now - due)
}

fn longest(mut all: Vec<(Span, Labels)>) -> impl Iterator<Item = (Labels, f64)> {
    all.sort_by_key(|(span, _)| Reverse(*span));
    all.into_iter().take(MOST_NAMED).map(|(span, labels)| (labels, seconds(span)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kube::ResourceExt;
    use serde_json::{Value, json};
    use transship_api::resources::default_policies;
    use transship_runtime::metrics::text;

    use super::*;

    fn at(seconds: i64) -> Moment {
        Moment::from_millis(seconds * 1_000)
    }

    /// Each was classified at its time, is not cleared, and has this holder. It is now second 1,000.
    fn scrape(applications: impl IntoIterator<Item = (String, i64, Value)>) -> String {
        let mut stores = Stores::default();
        stores.rules.extend(default_policies().map(|policy| (policy.name_any().parse().unwrap(), policy.spec)));
        for (name, classified, holder) in applications {
            let doubt = json!({"type": CLEARED, "status": "False", "reason": "Unconfirmed", "message": "", "lastTransitionTime": at(0)});
            let ledger = json!({"event": {"classification": "classified", "time": at(classified)}, "holders": {"cloud": holder}});
            let object = json!({"metadata": {}, "spec": {}, "status": {"conditions": [doubt], "ledger": ledger}});
            let key = format!("shop/{name}").parse().unwrap();
            stores.applications.insert(key, Arc::new(serde_json::from_value(object).unwrap()));
        }
        let mut registry = Registry::default();
        register(&mut registry, &stores, at(1_000));
        text(&registry).unwrap()
    }

    fn value(text: &str, series: &str) -> Option<f64> {
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    #[test]
    fn a_stop_is_overdue_from_its_deadline_until_it_is_confirmed() {
        let forbidden = json!({"forbidden": true});
        let table = [
            (900, json!({"want": forbidden, "stopAt": at(940)}), Some(60.0)),
            (100, json!({"want": forbidden, "stopAt": at(1_001)}), None),
            (100, json!({"want": forbidden, "stopAt": at(940), "quiet": true}), None),
            (100, json!({"want": forbidden, "stopAt": at(940), "waived": true}), Some(60.0)),
            (600, json!({"want": forbidden, "role": "Leaving"}), Some(100.0)),
            (800, json!({"want": forbidden, "role": "Leaving"}), None),
            (100, json!({"role": "Home"}), None),
        ];
        for (row, (classified, holder, expected)) in table.into_iter().enumerate() {
            let text = scrape([("web".to_owned(), classified, holder)]);
            let series = r#"application_stop_overdue_seconds{application="shop/web",cluster="cloud"}"#;
            assert_eq!(value(&text, series), expected, "row {row}");
        }
    }

    #[test]
    fn only_the_longest_troubles_are_named_and_all_are_counted() {
        let text = scrape((0..300).map(|it| (format!("web-{it}"), 300 - it, json!({"want": {"forbidden": true}}))));
        assert_eq!(value(&text, "stops_overdue"), Some(300.0));
        assert_eq!(value(&text, r#"application_conditions{condition="Cleared",status="False"}"#), Some(300.0));
        assert_eq!(text.matches("application_uncleared_seconds{").count(), MOST_NAMED);
        assert_eq!(value(&text, r#"application_uncleared_seconds{application="shop/web-299"}"#), Some(999.0));
    }
}
