//! What the hub can truthfully say of a System.

use transship_api::{
    ledger::{Reason, Why},
    listed,
    resources::{ACCEPTED, Health, PLACED, READY, SystemStatus, Truth},
    shorten,
};

use crate::Situation;

const TROUBLE_CHARACTERS: usize = 500;

pub fn judge(situation: &Situation<'_>, status: &mut SystemStatus) {
    let faults: Vec<String> = situation.faults.iter().map(ToString::to_string).collect();
    let refused = (!faults.is_empty()).then(|| Reason::new(Why::Invalid, faults.join("; ")));
    let unplaced = status
        .refusal
        .clone()
        .or_else(|| unplaced(status))
        .or_else(|| refused.clone().filter(|_| status.components.is_empty()));
    let unready = refused.clone().or_else(|| unplaced.clone()).or_else(|| unready(situation, status));
    let clusters = listed(&status.clusters);
    let found = [
        (ACCEPTED, refused, Reason::new(Why::NoBlocker, "its components and links are sound")),
        (PLACED, unplaced, Reason::new(Why::Confirmed, format!("it is in {clusters}"))),
        (READY, unready, Reason::new(Why::Running, format!("it is ready in {clusters}"))),
    ];
    for (kind, doubt, otherwise) in found {
        let truth = if doubt.is_some() { Truth::False } else { Truth::True };
        status.conditions.set(kind, truth, doubt.unwrap_or(otherwise), situation.now);
    }
}

fn unplaced(status: &SystemStatus) -> Option<Reason> {
    let told = status.components.iter().filter_map(|component| {
        match (component.planned.as_ref().and_then(|planned| planned.cluster.as_ref()), &component.cluster) {
            (Some(planned), Some(home)) if planned == home => None,
            (Some(planned), _) => Some(format!("{} is on its way to {planned}", component.name)),
            (None, _) => Some(format!("{} has no place yet", component.name)),
        }
    });
    let told: Vec<String> = told.collect();
    (!told.is_empty()).then(|| Reason::new(Why::Linked, told.join("; ")))
}

fn unready(situation: &Situation<'_>, status: &SystemStatus) -> Option<Reason> {
    let unhealthy = status.components.iter().filter(|component| component.health != Health::Healthy);
    let unhealthy = unhealthy.map(|it| format!("{} is {:?}: {}", it.name, it.health, it.detail));
    let unbound = status.links.iter().filter(|link| !link.bound);
    let unbound =
        unbound.map(|link| format!("the link from {} to {} is not bound: {}", link.from, link.to, link.detail));
    let stopped = status.components.iter().filter(|component| !component.stopped_by.is_empty());
    let stopped = stopped.map(|it| format!("{} has a stop signal", it.name));
    let troubles = status.clusters.iter().filter_map(|cluster| {
        let trouble = situation.fleet.report(cluster)?.trouble.as_ref()?;
        Some(format!("{cluster} says: {}", shorten(trouble, TROUBLE_CHARACTERS)))
    });
    let told: Vec<String> = troubles.chain(unhealthy).chain(unbound).chain(stopped).collect();
    (!told.is_empty()).then(|| Reason::new(Why::NotReady, told.join("; ")))
}
