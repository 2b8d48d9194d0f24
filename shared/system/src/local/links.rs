//! The Service of a link: which pods it selects, and what it looks like.

use std::net::IpAddr;

use serde_json::{Map, Value, json};
use transship_api::{AppName, Labels, resources::SYSTEM_LABEL, wire::ServiceOrder};
use transship_snapshot::{EXCLUDE, Kind, Object};

use super::{Objects, Parts, declared_ports, items, pods_of};

/// A label that no pod has. Without any selector, Kubernetes would leave the last endpoints in place.
const UNBOUND: &str = "transship.dev/unbound";

#[derive(Debug, Default, PartialEq)]
pub struct Binding {
    /// Absent: there is nothing to bind to.
    pub selector: Option<Labels>,
    pub detail: String,
}

fn common(mut each: impl Iterator<Item = Labels>) -> Labels {
    let first = each.next().unwrap_or_default();
    each.fold(first, |shared, labels| {
        shared.into_iter().filter(|(key, value)| labels.get(key) == Some(value)).collect()
    })
}

fn selects(selector: &Labels, workload: &Object) -> bool {
    let labels = &workload.template()["metadata"]["labels"];
    selector.iter().all(|(key, value)| labels[key] == **value)
}

/// The recognised workloads that name one of the ports or, if none does, all that keep running.
fn servers<'a>(order: &ServiceOrder, parts: &'a Parts) -> Vec<&'a Object> {
    let names_port = |it: &&Object| order.ports.iter().any(|port| declared_ports(it).contains(&port.target_port));
    let naming: Vec<&Object> = parts.recognised().filter(names_port).collect();
    let lasting = parts.recognised().filter(|it| !it.runs_once() && it.kind() != Kind::CronJob);
    let mut servers = if naming.is_empty() { lasting.collect() } else { naming };
    if common(servers.iter().map(|server| server.pod_labels())).is_empty() {
        servers.truncate(1);
    }
    servers
}

impl Binding {
    /// The steadiest selector that matches the component's pods and no others.
    pub fn to(order: &ServiceOrder, parts: &Parts, objects: &Objects) -> Self {
        let unbound = |detail: String| Self { selector: None, detail };
        let servers = servers(order, parts);
        let Some(first) = servers.first() else {
            return unbound(match parts.guesses.first() {
                Some(guess) => format!("{} is only a guess, until it is verified or confirmed", guess.id()),
                None => format!("{} has no pods here", order.component),
            });
        };
        let pods: Vec<&Object> = servers.iter().flat_map(|server| pods_of(&server.id(), objects)).collect();
        let own: Vec<&Object> = parts.recognised().flat_map(|it| pods_of(&it.id(), objects)).collect();
        let is_own = |it: &&Object| parts.recognised().chain(own.iter().copied()).any(|own| own.uid() == it.uid());
        let others =
            objects.values().filter(|it| it.kind().is_workload() && !it.is_finished() && !it.is_being_deleted());
        let stranger = |selector: &Labels| others.clone().filter(|it| selects(selector, it)).find(|it| !is_own(it));
        // A workload's selector outlasts its upgrades, and its template's labels outlast its pods.
        let choices = [
            common(servers.iter().map(|server| server.footprint().labels)),
            common(servers.iter().map(|server| server.pod_labels())),
            common(pods.iter().map(|pod| pod.labels())),
        ];
        let mut choices = choices.into_iter().filter(|selector| !selector.is_empty());
        if let Some(selector) = choices.clone().find(|selector| stranger(selector).is_none()) {
            return Self { selector: Some(selector), detail: String::new() };
        }
        let Some(selector) = choices.next_back() else {
            return unbound(format!("the pods of {} have no label to select them by", first.id()));
        };
        let alike = |it: &Object| format!("no label tells the pods of {} from those of {}", first.id(), it.id());
        let is_selected = |guess: &&Object| {
            selects(&selector, guess) || pods_of(&guess.id(), objects).iter().any(|pod| selects(&selector, pod))
        };
        match parts.guesses.iter().find(is_selected) {
            Some(guess) => unbound(format!("{}, which is only a guess; confirm or reject it", alike(guess))),
            None => Self { detail: stranger(&selector).map(alike).unwrap_or_default(), selector: Some(selector) },
        }
    }

    /// Whether somebody else's Service has every port of the link.
    pub fn is_served_by(order: &ServiceOrder, service: &Object) -> bool {
        order.ports.iter().all(|wanted| items(service.at("/spec/ports")).any(|port| port["port"] == wanted.port))
    }
}

/// Whether the agent made it for this System. What the System deployed may have the label too.
pub fn is_link_of(object: &Object, system: &AppName) -> bool {
    object.label(SYSTEM_LABEL) == Some(system.as_str()) && object.annotation(EXCLUDE) == Some("true")
}

/// Whether it is a link's Service, of any System. It gives way to an application's own of that name.
pub fn is_link(object: &Object) -> bool {
    let system = object.label(SYSTEM_LABEL).and_then(|name| name.parse().ok());
    object.kind() == Kind::Service && system.is_some_and(|system| is_link_of(object, &system))
}

/// The Service as it should be. What the cluster has assigned to `live` stays.
pub fn link_service(
    system: &AppName,
    order: &ServiceOrder,
    selector: Option<&Labels>,
    live: Option<&Object>,
) -> Object {
    let ports = order.ports.iter().map(|wanted| {
        let name = format!("tcp-{}", wanted.port);
        let mut port = json!({"name": name, "protocol": "TCP", "port": wanted.port, "targetPort": wanted.target_port});
        let old = live.and_then(|live| items(live.at("/spec/ports")).find(|old| old["port"] == wanted.port));
        if let Some(assigned) = old.and_then(|old| old.get("nodePort")).filter(|_| order.exposed) {
            port["nodePort"] = assigned.clone();
        }
        port
    });
    let mut service = live.cloned().unwrap_or_else(|| Object::new(Kind::Service, Map::new()));
    service.merge(&json!({
        "metadata": {"name": order.name, "labels": {SYSTEM_LABEL: system}, "annotations": {EXCLUDE: "true"}},
        "spec": {"type": if order.exposed { "NodePort" } else { "ClusterIP" }, "ports": Value::from_iter(ports), "selector": null},
    }));
    if order.remote.is_empty() {
        service
            .merge(&json!({"spec": {"selector": selector.map_or_else(|| json!({UNBOUND: "true"}), |it| json!(it))}}));
    }
    service
}

/// The EndpointSlices that lead a Service to another cluster: one for each family of addresses.
pub fn endpoint_slices(system: &AppName, order: &ServiceOrder, service: &Object) -> Vec<Value> {
    let (four, six): (Vec<IpAddr>, Vec<IpAddr>) = order.remote.iter().partition(|address| address.is_ipv4());
    let slice = |(family, addresses): (&str, Vec<IpAddr>)| {
        let ports = order
            .ports
            .iter()
            .map(|it| json!({"name": format!("tcp-{}", it.port), "protocol": "TCP", "port": it.target_port}));
        let endpoints = addresses.iter().map(|address| json!({"addresses": [address], "conditions": {"ready": true}}));
        json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {
                "name": format!("{}-transship-{}", order.name, family.to_lowercase()),
                "labels": {
                    SYSTEM_LABEL: system,
                    "kubernetes.io/service-name": order.name,
                    "endpointslice.kubernetes.io/managed-by": "transship.dev",
                },
                "annotations": {EXCLUDE: "true"},
                "ownerReferences": [{"apiVersion": "v1", "kind": "Service", "name": order.name, "uid": service.uid()}],
            },
            "addressType": family,
            "ports": Value::from_iter(ports),
            "endpoints": Value::from_iter(endpoints),
        })
    };
    [("IPv4", four), ("IPv6", six)].into_iter().filter(|(_, addresses)| !addresses.is_empty()).map(slice).collect()
}
