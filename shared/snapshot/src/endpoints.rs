//! The ways into an application from outside its cluster, as its live objects show them.

use serde_json::Value;
use transship_api::{
    ledger::{Endpoint, EndpointPort},
    limits::LISTED,
};

use crate::{
    Kind, Object,
    object::{items, text},
};

const GATEWAY_API: &str = "gateway.networking.k8s.io";
/// The longest DNS name. A longer text is left out, since a part of it would name something else.
const NAME_BYTES: usize = 253;
/// Endpoints travel in every report, and the ledger repeats them for each cluster.
const TOTAL_BYTES: usize = 16 << 10;

/// Sorted by object. Past the bounds, the last ones are left out.
pub fn endpoints(objects: &[Object]) -> Vec<Endpoint> {
    let live = objects.iter().filter(|object| !object.is_being_deleted());
    let mut found: Vec<Endpoint> = live.filter_map(|object| endpoint(object, objects)).collect();
    let mut bytes = 0;
    found = bounded(found);
    found.retain(|endpoint| {
        let names = endpoint.hosts.iter().chain(&endpoint.addresses).map(String::len).sum::<usize>();
        bytes += endpoint.object.len() + names + 64 * endpoint.ports.len();
        bytes <= TOTAL_BYTES
    });
    found
}

fn endpoint(object: &Object, all: &[Object]) -> Option<Endpoint> {
    let kind = object.kind();
    let found = match (kind, kind.group(), kind.name()) {
        (Kind::Service, ..) => service(object)?,
        (Kind::Ingress, ..) => ingress(object),
        (_, GATEWAY_API, "Gateway") => gateway(object),
        (_, GATEWAY_API, "HTTPRoute" | "GRPCRoute" | "TLSRoute" | "TCPRoute" | "UDPRoute") => route(object, all),
        (_, "route.openshift.io", "Route") => openshift_route(object),
        _ => return None,
    };
    Some(Endpoint { object: object.endpoint_name(), ..found })
}

impl Object {
    fn endpoint_name(&self) -> String {
        format!("{}/{}", self.kind().name(), self.name())
    }

    pub fn offers(&self, endpoint: &Endpoint) -> bool {
        endpoint.object == self.endpoint_name()
    }
}

fn service(object: &Object) -> Option<Endpoint> {
    let (kind, external) = (object.text("/spec/type"), items(object.at("/spec/externalIPs")));
    let balanced = kind == "LoadBalancer";
    let addresses = names(balancer(object).filter(|_| balanced).chain(external));
    let ports = ports(object.at("/spec/ports"));
    let pending = balanced && addresses.is_empty();
    (balanced || kind == "NodePort" || !addresses.is_empty()).then(|| Endpoint {
        addresses,
        ports,
        pending,
        ..Endpoint::default()
    })
}

fn ingress(object: &Object) -> Endpoint {
    let (hosts, addresses) = (names(each(object, "/spec/rules", "host")), names(balancer(object)));
    Endpoint { hosts, pending: addresses.is_empty(), addresses, ..Endpoint::default() }
}

fn gateway(object: &Object) -> Endpoint {
    let addresses = names(gateway_addresses(object));
    let (hosts, ports) = (names(each(object, "/spec/listeners", "hostname")), ports(object.at("/spec/listeners")));
    Endpoint { hosts, ports, pending: addresses.is_empty(), addresses, ..Endpoint::default() }
}

/// It has the addresses of those of its Gateways that belong to the application.
fn route(object: &Object, all: &[Object]) -> Endpoint {
    let is_parent = |gateway: &&Object| {
        items(object.at("/spec/parentRefs")).any(|parent| {
            let is = |field: &str, value: &str| parent[field].as_str().is_none_or(|stated| stated == value);
            parent["name"] == gateway.name()
                && is("kind", "Gateway")
                && is("namespace", object.text("/metadata/namespace"))
        })
    };
    let gateways = all.iter().filter(|it| (it.kind().group(), it.kind().name()) == (GATEWAY_API, "Gateway"));
    let addresses = names(gateways.filter(is_parent).flat_map(gateway_addresses));
    Endpoint { hosts: names(items(object.at("/spec/hostnames"))), addresses, ..Endpoint::default() }
}

fn openshift_route(object: &Object) -> Endpoint {
    let hosts = names(each(object, "/status/ingress", "host").chain([object.at("/spec/host")]));
    let addresses = names(each(object, "/status/ingress", "routerCanonicalHostname"));
    Endpoint { hosts, addresses, ..Endpoint::default() }
}

fn balancer(object: &Object) -> impl Iterator<Item = &Value> {
    items(object.at("/status/loadBalancer/ingress")).flat_map(|entry| [&entry["ip"], &entry["hostname"]])
}

/// Addresses of other types mean something only to the Gateway's controller.
fn gateway_addresses(object: &Object) -> impl Iterator<Item = &Value> {
    let all = items(object.at("/status/addresses"));
    all.filter(|it| matches!(text(&it["type"]), "" | "IPAddress" | "Hostname")).map(|it| &it["value"])
}

/// One field of every item in a list.
fn each<'a>(object: &'a Object, list: &str, field: &'static str) -> impl Iterator<Item = &'a Value> + use<'a> {
    items(object.at(list)).map(move |item| &item[field])
}

fn ports(list: &Value) -> Vec<EndpointPort> {
    let number = |value: &Value| u16::try_from(value.as_u64()?).ok().filter(|number| *number != 0);
    let port = |item: &Value| {
        Some(EndpointPort {
            name: name(&item["name"]).unwrap_or_default(),
            protocol: name(&item["protocol"]).unwrap_or_else(|| "TCP".to_owned()),
            port: number(&item["port"])?,
            node_port: number(&item["nodePort"]),
        })
    };
    bounded(items(list).filter_map(port).collect())
}

fn name(value: &Value) -> Option<String> {
    value.as_str().filter(|name| (1..=NAME_BYTES).contains(&name.len())).map(str::to_owned)
}

fn names<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<String> {
    bounded(values.filter_map(name).collect())
}

fn bounded<T: Ord>(mut list: Vec<T>) -> Vec<T> {
    list.sort();
    list.dedup();
    list.truncate(LISTED);
    list
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::custom;

    #[test]
    fn only_services_that_are_reached_from_outside_count() {
        let service = |name, spec, ingress| {
            custom("Service", name, json!({"spec": spec, "status": {"loadBalancer": {"ingress": ingress}}}))
        };
        let objects = [
            service("waiting", json!({"type": "LoadBalancer"}), json!([])),
            service("inner", json!({"ports": [{"port": 80}]}), json!([{"ip": "192.0.2.9"}])),
            service("node", json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}), json!([])),
            service("fixed", json!({"externalIPs": ["192.0.2.2"], "ports": [{"port": 70000}]}), json!([])),
            service("cloud", json!({"type": "LoadBalancer"}), json!([{"hostname": "lb.example"}, {"ip": "192.0.2.1"}])),
        ];
        let expected = json!([
            {"object": "Service/cloud", "addresses": ["192.0.2.1", "lb.example"]},
            {"object": "Service/fixed", "addresses": ["192.0.2.2"]},
            {"object": "Service/node", "ports": [{"protocol": "TCP", "port": 80, "nodePort": 30080}]},
            {"object": "Service/waiting", "pending": true},
        ]);
        assert_eq!(json!(endpoints(&objects)), expected);
    }

    #[test]
    fn routes_have_hosts_and_the_addresses_of_their_own_gateways() {
        let route = |name, parent| {
            let spec = json!({"spec": {"hostnames": ["shop.example"], "parentRefs": [parent]}});
            custom("HTTPRoute.gateway.networking.k8s.io", name, spec)
        };
        let addresses = json!([{"value": "192.0.2.1"}, {"type": "NamedAddress", "value": "pool"}]);
        let admitted = json!([{"host": "a.example", "routerCanonicalHostname": "router.example"}]);
        let objects = [
            custom("Gateway.gateway.networking.k8s.io", "door", json!({"status": {"addresses": addresses}})),
            custom("Gateway.networking.istio.io", "other", json!({})),
            route("own", json!({"name": "door"})),
            route("shared", json!({"name": "door", "namespace": "infra"})),
            custom("Ingress", "web", json!({"spec": {"rules": [{"host": "b.example"}, {}, {"host": "b.example"}]}})),
            custom("Route.route.openshift.io", "web", json!({"status": {"ingress": admitted}})),
        ];
        let expected = json!([
            {"object": "Gateway/door", "addresses": ["192.0.2.1"]},
            {"object": "HTTPRoute/own", "hosts": ["shop.example"], "addresses": ["192.0.2.1"]},
            {"object": "HTTPRoute/shared", "hosts": ["shop.example"]},
            {"object": "Ingress/web", "hosts": ["b.example"], "pending": true},
            {"object": "Route/web", "hosts": ["a.example"], "addresses": ["router.example"]},
        ]);
        assert_eq!(json!(endpoints(&objects)), expected);
    }

    #[test]
    fn the_list_is_bounded_in_length_and_in_size() {
        let ingresses = |hosts: usize| {
            let rules: Vec<_> = (0..hosts).map(|host| json!({"host": format!("{host:0>200}")})).collect();
            let ingress = |number| custom("Ingress", &format!("i{number}"), json!({"spec": {"rules": rules}}));
            endpoints(&(0..100).map(ingress).collect::<Vec<_>>())
        };
        assert_eq!(ingresses(1).len(), LISTED);
        assert_eq!(ingresses(100).iter().map(|it| it.hosts.len()).collect::<Vec<_>>(), [LISTED]);
    }
}
