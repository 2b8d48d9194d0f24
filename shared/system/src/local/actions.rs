//! Which objects a System's actions change, and how.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use transship_api::{AppName, Label, resources::Action};
use transship_snapshot::{Kind, Object, ObjectId, Signal};

use super::{Objects, Parts, hazards};

/// What one System wants done to each object.
#[derive(Default)]
pub struct Signals {
    pub wanted: BTreeMap<ObjectId, Vec<Signal>>,
    /// The actions that cannot be done.
    pub troubles: Vec<String>,
}

fn scaling(workload: &Object, replicas: u32, scales: &BTreeMap<Kind, String>) -> Option<Value> {
    let usual = workload.at("/spec/replicas").is_number().then_some("/spec/replicas");
    let path = scales.get(&workload.kind()).map(String::as_str).or(usual)?;
    Some(path.rsplit('/').filter(|key| !key.is_empty()).fold(json!(replicas), |value, key| json!({key: value})))
}

impl Signals {
    pub fn add(
        &mut self,
        (system, component): (&AppName, &Label),
        action: &Action,
        (parts, objects): (&Parts, &Objects),
        scales: &BTreeMap<Kind, String>,
    ) {
        let members: Vec<&Object> = parts.family.workloads.iter().filter(|it| !it.is_finished()).collect();
        // A cluster that only expects the component, or has seen it leave, has nothing to stop.
        if members.is_empty() {
            return;
        }
        if let Some(hazard) = hazards::of_action(action) {
            return self.troubles.push(format!("component {component}: {hazard}"));
        }
        let mut patches: Vec<(ObjectId, Value)> = Vec::new();
        if let Some(replicas) = action.scale {
            patches.extend(members.iter().filter_map(|it| Some((it.id(), scaling(it, replicas, scales)?))));
            if patches.is_empty() {
                self.troubles.push(format!("{component} has nothing with replicas to scale; give its onStop a patch"));
            }
        }
        if action.suspend {
            let scheduled = parts.family.made.iter().filter(|(root, _)| root.kind == Kind::CronJob).map(|(_, job)| job);
            let jobs = members.iter().copied().chain(scheduled.filter(|job| !job.is_finished()));
            let jobs = jobs.filter(|it| matches!(it.kind(), Kind::CronJob | Kind::Job));
            patches.extend(jobs.map(|job| (job.id(), json!({"spec": {"suspend": true}}))));
        }
        if let Some(patch) = &action.patch {
            patches.extend(members.iter().map(|it| (it.id(), patch.0.clone())));
        }
        if let Some(map) = &action.config_map {
            patches.push((ObjectId::new(Kind::ConfigMap, map.name.as_str()), json!({"data": {&map.key: map.value}})));
        }
        for (id, patch) in patches {
            let signal = Signal { by: format!("{system}/{component}"), patch };
            // What stands was judged when it was done.
            let member = members.iter().find(|it| it.id() == id && !it.signals().contains(&signal));
            let replicas = scales.get(&id.kind).map_or("/spec/replicas", String::as_str);
            let hazard = member.and_then(|it| {
                hazards::of_patch(it, &signal.patch)
                    .or_else(|| hazards::in_place(it, &signal.patch, replicas, (parts, objects)))
            });
            match hazard {
                Some(hazard) => self.troubles.push(format!("component {component}: {hazard}")),
                None => self.wanted.entry(id).or_default().push(signal),
            }
        }
    }
}

/// The object with `wanted` as the signals of this System, or `None` if it is to stay as it is. A halted workload
/// takes no new signal, and stays halted when it loses one.
pub fn with_signals(object: &Object, system: &AppName, wanted: &[Signal]) -> Option<Object> {
    let standing = object.signals();
    let mut signals: Vec<Signal> =
        standing.iter().filter(|it| !it.is_of(system) || wanted.contains(it)).cloned().collect();
    // Any mark counts, since a halt may take several steps.
    let halting = object.resuming().is_some();
    signals.extend(wanted.iter().filter(|signal| !halting && !standing.contains(signal)).cloned());
    match signals {
        _ if signals == standing || object.is_being_deleted() => None,
        signals if object.is_halted() => object.resignalled_in_halt(signals),
        signals => Some(object.clone().signalled(signals)),
    }
}
