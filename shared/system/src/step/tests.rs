//! Systems in a fleet of three clusters, with ledgers and reports that the tests set.

use std::net::IpAddr;

use serde_json::{Value, from_value, json};
use transship_api::{
    Money, Namespace,
    ledger::{Cause, Quote},
    resources::{Application, PLACED, SystemSpec},
    wire::SystemReport,
};
use transship_protocol::hub::{Latitude, Offers};

use super::*;
use crate::{Connection, Fault, Fleet, Part};

const CLUSTERS: [&str; 3] = ["cheap", "dear", "premise"];

struct Stage {
    spec: SystemSpec,
    status: SystemStatus,
    applications: Vec<Application>,
    latitudes: Vec<Latitude>,
    faults: Vec<Fault>,
    reports: BTreeMap<ClusterName, SystemReport>,
    connections: Vec<(ClusterName, ClusterName, u64)>,
    addresses: Vec<IpAddr>,
}

fn cluster(name: &str) -> ClusterName {
    name.parse().unwrap()
}

impl Fleet for Stage {
    fn report(&self, cluster: &ClusterName) -> Option<&SystemReport> {
        self.reports.get(cluster)
    }

    fn is_gone(&self, _: &ClusterName) -> bool {
        false
    }

    fn connections(&self, from: &ClusterName) -> Vec<Connection<'_>> {
        let prices = [Some(("0.01".parse().unwrap(), "USD")); 2];
        let own = self.connections.iter().filter(|(it, ..)| it == from);
        own.map(|(_, to, free)| Connection { to, addresses: &self.addresses, free: *free, prices }).collect()
    }

    fn offers(&self, components: &[usize], clusters: &[(&ClusterName, bool)], _: usize) -> Offers {
        let quote = |(cluster, _): &(&ClusterName, bool)| {
            let each: Money = if cluster.as_str() == "cheap" { "1" } else { "2" }.parse().unwrap();
            Quote { hourly: Some(each.times(components.len())), ..Quote::free((*cluster).clone()) }
        };
        Offers { quotes: clusters.iter().map(quote).collect(), refused: Vec::new() }
    }
}

impl Stage {
    /// web calls api, and api calls db.
    fn new(home: Option<&str>) -> Self {
        let components =
            ["web", "api", "db"].map(|name| json!({"name": name, "application": name, "onStop": {"scale": 0}}));
        let links = [("web", "api"), ("api", "db")]
            .map(|(from, to)| json!({"from": from, "to": to, "port": 80, "traffic": "1Ki"}));
        let mut stage = Self {
            spec: from_value(json!({"components": components, "links": links})).unwrap(),
            status: SystemStatus::default(),
            applications: vec![Application::new("any", Default::default()); 3],
            latitudes: vec![Latitude::default(); 3],
            faults: Vec::new(),
            reports: BTreeMap::new(),
            connections: Vec::new(),
            addresses: vec!["192.0.2.1".parse().unwrap()],
        };
        (0..3).for_each(|at| stage.put(at, home));
        stage
    }

    fn put(&mut self, at: usize, home: Option<&str>) {
        let holders: BTreeMap<_, _> = home.iter().map(|home| (home, json!({"role": "Home"}))).collect();
        self.applications[at].status =
            from_value(json!({"ledger": {"homes": Vec::from_iter(home), "holders": holders}})).unwrap();
        let admitted = CLUSTERS.iter().filter(|it| Some(**it) != home).map(|it| (cluster(it), false)).collect();
        self.latitudes[at] =
            Latitude { need: home.is_none().then_some(Cause::Deploy), admitted, ..Latitude::default() };
    }

    fn classify(&mut self, at: usize) {
        self.latitudes[at].need = Some(Cause::Residency);
        self.latitudes[at].admitted.retain(|(it, _)| it.as_str() == "premise");
    }

    /// Its move has passed its check, and waits.
    fn check(&mut self, at: usize, to: &str) {
        let ledger = &mut self.applications[at].status.as_mut().unwrap().ledger;
        ledger.holders.insert(cluster(to), from_value(json!({"role": "Arriving"})).unwrap());
        let steps = json!([{"name": "Check", "started": "2030-01-01T00:00:00Z"}]);
        let reason = json!({"code": "Linked", "message": ""});
        ledger.latest = from_value(json!({"name": "m", "cause": "System", "steps": steps, "reason": reason})).unwrap();
    }

    fn hears(&mut self, from: &str, mut report: Value) {
        json_patch::merge(&mut report, &json!({"system": {"namespace": "shop", "name": "store"}}));
        report["revision"] = report.get("revision").cloned().unwrap_or(json!("any"));
        self.reports.insert(cluster(from), from_value(report).unwrap());
    }

    /// A second step must change nothing.
    fn step(&mut self) -> Outcome {
        self.status = self.outcome().status;
        let again = self.outcome();
        assert_eq!(again.status, self.status);
        again
    }

    fn outcome(&self) -> Outcome {
        let (name, namespace): (AppName, Namespace) = ("store".parse().unwrap(), "shop".parse().unwrap());
        let parts = self.applications.iter().zip(&self.latitudes).map(|(application, latitude)| Part {
            application: Some(application),
            latitude: Some(latitude.clone()),
            misplaced: latitude.need == Some(Cause::Residency),
            manifests: &[],
        });
        let (now, spec, stored, faults) = (Moment::default(), &self.spec, &self.status, self.faults.clone());
        step(&Situation {
            now,
            name: &name,
            namespace: &namespace,
            spec,
            stored,
            parts: parts.collect(),
            faults,
            fleet: self,
        })
    }

    fn planned(&mut self) -> Vec<String> {
        let places = self.step().status.components.into_iter().map(|it| it.planned.unwrap().cluster);
        places.map(|place| place.map(|it| it.to_string()).unwrap_or_default()).collect()
    }

    fn awaited(&mut self) -> Vec<String> {
        let bonds = self.step().bonds;
        let of = |name: &str| bonds[&name.parse::<AppName>().unwrap()].awaited.clone().map(|it| it.message);
        ["web", "api", "db"].map(|name| of(name).unwrap_or_default()).into()
    }
}

#[test]
fn a_new_system_goes_where_it_costs_least_and_nothing_starts_before_all_is_checked() {
    let mut stage = Stage::new(None);
    assert_eq!(stage.planned(), ["cheap"; 3]);
    assert_eq!(stage.status.quote.as_ref().unwrap().nodes, "3".parse().unwrap());
    (1..3).for_each(|at| stage.check(at, "cheap"));
    assert_eq!(stage.awaited()[2], "it waits for the check of web");
    stage.check(0, "cheap");
    assert_eq!(stage.awaited(), ["it waits for api, db to arrive", "it waits for db to arrive", ""]);
    stage.put(2, Some("cheap"));
    assert_eq!(stage.awaited(), ["it waits for api to arrive", "", ""]);
}

#[test]
fn a_system_at_rest_stays_although_another_cluster_is_cheaper() {
    let mut stage = Stage::new(Some("dear"));
    assert_eq!(stage.planned(), ["dear"; 3]);
    assert!(stage.status.conditions.holds(PLACED));
}

#[test]
fn one_component_that_cannot_come_keeps_all_where_they_are() {
    for home in [Some("cheap"), None] {
        let mut stage = Stage::new(home);
        stage.latitudes[2].admitted.retain(|(it, _)| it.as_str() == "premise");
        stage.latitudes[2].need.get_or_insert(Cause::Residency);
        stage.latitudes[0].admitted.retain(|(it, _)| it.as_str() != "premise");
        stage.latitudes[0].refused.push((cluster("premise"), Reason::new(Why::NoOperator, "no operator")));
        assert_eq!(stage.planned(), [home.unwrap_or_default(); 3]);
        let refusal = stage.status.refusal.unwrap().message;
        assert!(refusal.contains("component db") && refusal.contains("web cannot go there: no operator"), "{refusal}");
    }
}

#[test]
fn a_classified_component_parts_from_its_callers_only_within_the_bandwidth() {
    for (bandwidth, expected) in [(1_024, ["cheap", "cheap", "premise"]), (1_023, ["premise"; 3])] {
        let mut stage = Stage::new(Some("cheap"));
        stage.connections.push((cluster("cheap"), cluster("premise"), bandwidth));
        stage.classify(2);
        assert_eq!(stage.planned(), expected);
    }
}

#[test]
fn callers_that_are_left_behind_are_stopped_until_they_have_followed() {
    let mut stage = Stage::new(Some("cheap"));
    stage.classify(2);
    stage.step();
    stage.put(2, Some("premise"));
    assert_eq!(stage.planned(), ["premise"; 3]);
    let orders = stage.step().orders;
    let acts = |name| orders[&cluster(name)].components.iter().map(|it| it.action.is_some()).collect::<Vec<_>>();
    assert_eq!((acts("cheap"), acts("premise")), (vec![true, true], vec![false]));

    (0..2).for_each(|at| stage.put(at, Some("premise")));
    assert!(stage.step().orders[&cluster("cheap")].services.is_empty());
    stage.hears("cheap", json!({"revision": "clean", "trouble": "an action is not undone"}));
    assert_eq!(stage.step().status.wired.len(), 2);
    stage.hears("cheap", json!({"revision": "clean"}));
    assert_eq!(stage.step().status.wired, [cluster("premise")]);
}

#[test]
fn a_parted_link_keeps_its_name_and_its_node_port_through_a_restart_of_the_hub() {
    let mut stage = Stage::new(Some("cheap"));
    stage.connections.push((cluster("cheap"), cluster("premise"), u64::MAX));
    stage.put(2, Some("premise"));
    stage.hears("premise", json!({"services": [{"name": "store-db", "bound": true, "nodePorts": {"80": 30080}}]}));
    for _ in 0..2 {
        let orders = stage.step().orders;
        let service = |name| orders[&cluster(name)].services.iter().find(|it| it.name.as_str() == "store-db").unwrap();
        assert!(service("premise").exposed && service("premise").remote.is_empty());
        assert_eq!((&service("cheap").remote, service("cheap").ports[0].target_port), (&stage.addresses, 30080));
        stage.reports.clear();
    }
}

#[test]
fn a_guess_is_remembered_after_its_component_has_left_until_its_cluster_drops_it() {
    let mut stage = Stage::new(Some("cheap"));
    let guess = json!({"object": "Deployment/x", "certainty": "Guessed", "workload": true, "evidence": ""});
    stage.hears("cheap", json!({"components": [{"name": "db", "health": "Healthy", "secondaries": [guess]}]}));
    stage.step();
    (0..3).for_each(|at| stage.put(at, Some("premise")));
    stage.reports.clear();
    let outcome = stage.step();
    assert_eq!(
        (outcome.status.components[2].secondaries.len(), outcome.orders[&cluster("cheap")].components.len()),
        (1, 1)
    );
    stage.hears("cheap", json!({"components": [{"name": "db", "health": "Pending"}]}));
    assert_eq!(stage.step().status.components[2].secondaries, []);
}

#[test]
fn a_cluster_that_ran_a_custom_resource_is_doubted_until_it_has_looked_after_the_stop() {
    let mut stage = Stage::new(Some("cheap"));
    let doubts = |stage: &mut Stage| stage.step().bonds[&"db".parse::<AppName>().unwrap()].guesses.clone().unwrap();
    assert_eq!(doubts(&mut stage), []);
    let ledger = &mut stage.applications[2].status.as_mut().unwrap().ledger;
    ledger.footprint.push(crate::fixtures::resource("Cache", "db", 0.0).footprint());
    stage.hears("cheap", json!({"components": [{"name": "db", "health": "Healthy"}]}));
    let doubted = doubts(&mut stage);
    assert_eq!(doubted.iter().map(|it| it.cluster.as_str()).collect::<Vec<_>>(), ["cheap"]);
    (0..3).for_each(|at| stage.put(at, None));
    stage.applications[2].status.as_mut().unwrap().ledger.guesses.clone_from(&doubted);
    assert_eq!((doubts(&mut stage), stage.step().orders[&cluster("cheap")].components.len()), (doubted, 1));
    stage.hears("cheap", json!({"components": [{"name": "db", "health": "Pending"}]}));
    assert_eq!(doubts(&mut stage), []);
}

#[test]
fn a_stopped_resource_that_is_cleared_is_not_doubted_again_for_want_of_a_report() {
    let unsearched = json!([{"cluster": "cheap", "object": transship_protocol::hub::UNSEARCHED}]);
    for (cleared, guesses, doubts) in [(true, json!([]), 0), (false, json!([]), 1), (true, unsearched, 1)] {
        let mut stage = Stage::new(Some("cheap"));
        let ledger = &mut stage.applications[2].status.as_mut().unwrap().ledger;
        ledger.footprint.push(crate::fixtures::resource("Cache", "db", 0.0).footprint());
        ledger.holders.values_mut().for_each(|holder| holder.want.stance = transship_api::ledger::Stance::Stop);
        (ledger.cleared, ledger.guesses) = (cleared, from_value(guesses).unwrap());
        let bonds = stage.outcome().bonds;
        assert_eq!(bonds[&"db".parse::<AppName>().unwrap()].guesses.as_ref().map(Vec::len), Some(doubts));
    }
}

#[test]
fn what_an_agent_cannot_do_is_why_a_system_is_not_ready() {
    let mut stage = Stage::new(Some("cheap"));
    stage.hears("cheap", json!({"trouble": "it runs under another name"}));
    let status = stage.step().status;
    assert!(status.conditions.get("Ready").unwrap().message.starts_with("cheap says: it runs under another name"));
}

#[test]
fn a_system_that_was_never_sound_touches_nothing() {
    let mut stage = Stage::new(Some("cheap"));
    stage.faults.push(Fault::new(&"db".parse().unwrap(), "no cluster has its CRD"));
    let outcome = stage.step();
    assert!(outcome.orders.is_empty() && outcome.bonds.is_empty());
    assert_eq!(outcome.status.conditions.get("Accepted").unwrap().message, "component db: no cluster has its CRD");
}
