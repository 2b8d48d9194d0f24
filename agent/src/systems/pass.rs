//! One pass over a System's order: look at the mirror, decide, act and report.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use tokio::time::Instant;
use transship_api::{
    Label,
    resources::Health,
    wire::{ComponentOrder, ComponentReport, SystemOrder, SystemReport},
};
use transship_runtime::now;
use transship_system::{
    local::{Baseline, Binding, Parts, Signals},
    recognition::{Adoption, Outcome, Record, Scene},
};

use super::{
    bare_report, is_empty,
    manifests::Applied,
    mirror::Sight,
    recognition::{Records, inherited_record},
    site::{RETRY_AFTER, Site},
};
use crate::{cluster::SCAN_LASTS, link::SystemOutbox};

/// The pace of passes while recognition waits for time to go by.
const WHILE_OPEN: Duration = Duration::from_millis(250);

/// What is kept of a System from pass to pass.
#[derive(Default)]
pub(super) struct Tended {
    baselines: BTreeMap<Label, Baseline>,
    records: Option<Records>,
    /// When an owner reference was last written to an object, by its UID.
    adopted: BTreeMap<String, Instant>,
    applied: Applied,
    last: Option<SystemReport>,
}

/// What one look at the mirror has decided.
#[derive(Default)]
struct Look {
    components: Vec<ComponentReport>,
    signals: Signals,
    /// One for each of the order's Services.
    bindings: Vec<Binding>,
    adoptions: Vec<Adoption>,
    is_open: bool,
}

fn examine(component: &ComponentOrder, sight: &Sight, record: &mut Record) -> (Parts, Outcome) {
    let held = sight.held.get(&component.application).cloned().unwrap_or_default();
    if held.stops {
        record.recall(&held.workloads, &sight.objects);
    }
    let mut parts = Parts::find(component, held.workloads, &sight.objects, &sight.scales);
    if record.is_empty() && !parts.family.has_custom_member() {
        return (parts, Outcome::default());
    }
    let others = sight.held.iter().filter(|(application, _)| **application != component.application);
    let taken: BTreeSet<_> = others.flat_map(|(_, held)| held.workloads.iter().cloned()).collect();
    let scene = Scene {
        order: component,
        objects: &sight.objects,
        taken: &taken,
        awaited: &held.made,
        stops: held.stops,
        answers: &sight.answers,
        delay: sight.delay.unwrap_or_default(),
        now: now(),
    };
    let outcome = record.recognise(&scene, &mut parts);
    (parts, outcome)
}

impl Site {
    /// Returns how soon it has to be repeated if nothing changes.
    pub(super) async fn pass(&self, order: &SystemOrder, tended: &mut Tended, outbox: &SystemOutbox) -> Duration {
        let legibility = self.mirror.sight.lock().legibility(order);
        match legibility {
            None => return RETRY_AFTER,
            Some(Ok(())) => {}
            Some(Err(why)) => {
                outbox.publish(self.blind_report(order, tended.last.as_ref(), why).await);
                return RETRY_AFTER;
            }
        }
        let records = tended.records.get_or_insert_with(|| self.stored_records(&order.system.name));
        let Look { components, signals, bindings, adoptions, is_open } =
            self.look(order, &mut tended.baselines, records);
        // Health does not wait for the writes.
        if let Some(last) = &tended.last {
            outbox.publish(SystemReport { components: components.clone(), ..last.clone() });
        }
        let (mut troubles, (services, unwired), unapplied, settled) = tokio::join!(
            self.act(order, signals),
            self.wire(order, bindings),
            self.apply(order, &mut tended.applied),
            self.settle(&order.system.name, records, &adoptions, &mut tended.adopted),
        );
        troubles.extend(unwired.into_iter().chain(unapplied).chain(settled.err().map(|failure| failure.to_string())));
        let trouble = (!troubles.is_empty()).then(|| troubles.join("; "));
        if let Some(new) = trouble.as_ref().filter(|_| tended.last.as_ref().is_none_or(|last| last.trouble != trouble))
        {
            tracing::warn!(system = %order.system, "{new}");
        }
        let report = SystemReport { components, services, ..bare_report(order, trouble) };
        outbox.publish(tended.last.insert(report).clone());
        match is_open {
            true => WHILE_OPEN,
            false if troubles.is_empty() && adoptions.is_empty() => tended.applied.due_in().min(SCAN_LASTS),
            false => RETRY_AFTER,
        }
    }

    /// The agent's rights in a namespace go with it, so a refusal may only mean that there is nothing to read.
    async fn blind_report(&self, order: &SystemOrder, last: Option<&SystemReport>, why: String) -> SystemReport {
        let absent = matches!(self.cluster.namespace_exists().await, Ok(false));
        let components = order.components.iter().map(|component| {
            let last = last.iter().flat_map(|last| &last.components).find(|it| it.name == component.name);
            ComponentReport {
                name: component.name.clone(),
                health: if absent { Health::Pending } else { Health::Unknown },
                detail: if absent { String::new() } else { why.clone() },
                secondaries: last.filter(|_| !absent).map(|it| it.secondaries.clone()).unwrap_or_default(),
            }
        });
        let components = components.collect();
        SystemReport { components, ..bare_report(order, (!absent || !is_empty(order)).then_some(why)) }
    }

    fn look(&self, order: &SystemOrder, baselines: &mut BTreeMap<Label, Baseline>, records: &mut Records) -> Look {
        let (sight, system) = (self.mirror.sight.lock(), &order.system.name);
        let (mut look, mut all, mut probes) = (Look::default(), BTreeMap::new(), Vec::new());
        baselines.retain(|name, _| order.components.iter().any(|component| component.name == *name));
        for component in &order.components {
            let (name, record) = (component.name.clone(), records.entry(component.application.clone()));
            let record = record.or_insert_with(|| inherited_record(&sight.objects, &component.application));
            let (parts, outcome) = examine(component, &sight, record);
            let baseline = baselines.entry(name.clone()).or_default();
            let (health, detail) = match baseline.assess(&parts, &sight.objects, !component.ports.is_empty()) {
                // The hub takes these two for the word that nothing but the guesses is left.
                (Health::Paused | Health::Pending, _) if outcome.is_early => {
                    (Health::Unknown, "it is stopped, and its operator may still be at work".to_owned())
                }
                assessed => assessed,
            };
            if let Some(action) = &component.action {
                look.signals.add((system, &name), action, (&parts, &sight.objects), &sight.scales);
            }
            look.components.push(ComponentReport { name, health, detail, secondaries: outcome.secondaries });
            look.adoptions.extend(outcome.adoptions);
            look.is_open |= outcome.is_open;
            probes.extend(outcome.probes);
            all.insert(&component.name, parts);
        }
        records.retain(|name, record| match order.components.iter().any(|it| it.application == *name) {
            true => !record.is_empty(),
            false => record.has_open_guess(&sight.objects),
        });
        self.probes.send_if_modified(|all| all.insert(system.clone(), probes.clone()) != Some(probes));
        look.bindings.extend(order.services.iter().map(|service| match all.get(&service.component) {
            Some(parts) if service.remote.is_empty() => Binding::to(service, parts, &sight.objects),
            _ => Binding { selector: None, detail: format!("{} is not in this cluster", service.component) },
        }));
        look
    }
}
