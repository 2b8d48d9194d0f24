//! Each cluster's order for a System. It follows from the stored status and the components' ledgers alone.

use std::collections::{BTreeMap, BTreeSet};

use transship_api::{
    AppKey, ClusterName,
    identity::short_digest,
    resources::{Raw, SystemStatus},
    wire::{ComponentOrder, ServiceOrder, ServicePort, SystemOrder},
};

use crate::{LinkService, Situation, link_services};

/// The order that takes all of a System's Services and actions from a cluster.
pub fn clean_up(system: AppKey) -> SystemOrder {
    SystemOrder { system, revision: "clean".to_owned(), components: Vec::new(), services: Vec::new() }
}

/// For the clusters that have a component, or a guess of one.
pub fn orders(situation: &Situation<'_>, status: &SystemStatus) -> BTreeMap<ClusterName, SystemOrder> {
    let holders = |at: usize| -> BTreeSet<&ClusterName> {
        let shown = status.components.iter().filter(|shown| shown.name == *situation.label(at));
        let guesses = shown.flat_map(|shown| &shown.secondaries).filter(|it| it.is_guessed_workload());
        situation.parts[at].watched().chain(guesses.filter_map(|guess| guess.cluster.as_ref())).collect()
    };
    let holders: Vec<_> = (0..situation.parts.len()).map(holders).collect();
    let services = link_services(situation.name.as_str(), situation.spec);
    let order = |cluster: &ClusterName| {
        let here = (0..holders.len()).filter(|at| holders[*at].contains(cluster));
        let components: Vec<_> = here.filter_map(|at| component(situation, status, at, cluster)).collect();
        let services: Vec<_> = services.iter().filter_map(|it| service(situation, status, it, cluster)).collect();
        let revision = short_digest(serde_json::json!([components, services]).to_string().as_bytes());
        let system = AppKey { namespace: situation.namespace.clone(), name: situation.name.clone() };
        (cluster.clone(), SystemOrder { system, revision, components, services })
    };
    holders.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().map(order).collect()
}

fn component(
    situation: &Situation<'_>,
    status: &SystemStatus,
    at: usize,
    cluster: &ClusterName,
) -> Option<ComponentOrder> {
    let (part, wanted) = (&situation.parts[at], &situation.spec.components[at]);
    let (spec, shown) = (&part.application?.spec, status.components.iter().find(|shown| shown.name == wanted.name)?);
    let links = situation.spec.links.iter().filter(|link| link.to == wanted.name);
    let ports: BTreeSet<u16> = links.map(|link| link.target_port.unwrap_or(link.port)).collect();
    let is_home = part.home() == Some(cluster);
    let at_rest = is_home
        && !part.misplaced
        && part.ledger()?.moving().is_none_or(|moving| moving.blocked && part.arriving().is_none());
    let manifests = part.manifests.iter().filter(|_| at_rest && situation.faults.is_empty());
    Some(ComponentOrder {
        name: wanted.name.clone(),
        application: shown.application.clone(),
        members: spec.workloads.or_named(&shown.application),
        kinds: spec.kinds.clone(),
        ports: ports.into_iter().collect(),
        confirmed: wanted.confirmed.clone(),
        rejected: wanted.rejected.clone(),
        action: wanted.on_stop.clone().filter(|_| is_home && !shown.stopped_by.is_empty()),
        manifests: manifests.map(|manifest| Raw(manifest.json().clone())).collect(),
    })
}

fn service(
    situation: &Situation<'_>,
    status: &SystemStatus,
    wanted: &LinkService,
    here: &ClusterName,
) -> Option<ServiceOrder> {
    let target = &situation.parts[situation.number(&wanted.to)?];
    let links = || status.links.iter().filter(|link| link.service == wanted.name && link.to == wanted.to);
    let callers = links().filter_map(|link| situation.number(&link.from)).flat_map(|at| situation.parts[at].holders());
    let callers: BTreeSet<&ClusterName> = callers.collect();
    let (name, component, ports) = (wanted.name.clone(), wanted.to.clone(), wanted.ports.clone());
    let local = ServiceOrder { name, component, ports, remote: Vec::new(), exposed: false };
    let remote = || {
        let home = target.home().filter(|home| *home != here && callers.contains(here))?;
        let far = |near: &ServicePort| {
            Some(ServicePort { target_port: links().find(|link| link.port == near.port)?.node_port?, ..*near })
        };
        let ports = wanted.ports.iter().map(far).collect::<Option<_>>()?;
        Some(ServiceOrder { ports, remote: situation.connection(here, home)?.addresses.to_vec(), ..local.clone() })
    };
    let is_held = target.holders().any(|holder| holder == here);
    // A destination opens its node ports ahead of the cut-over, so that callers can follow at once.
    let serves = target.home() == Some(here) || target.arriving() == Some(here);
    let exposed =
        serves && callers.iter().any(|caller| *caller != here && situation.connection(caller, here).is_some());
    let remote = remote().filter(|_| !(exposed && is_held));
    remote.or_else(|| (is_held || callers.contains(here)).then_some(ServiceOrder { exposed, ..local }))
}
