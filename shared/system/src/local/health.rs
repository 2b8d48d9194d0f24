//! A component's health. Workloads are compared with how they last were when well, which tells an upgrade and a fault
//! from mere growth.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use transship_api::resources::Health;
use transship_snapshot::{Family, Kind, Membership, Object, workload::Readiness};

use super::{Objects, Parts, items, pods_of};

type Ailment = (Health, String);

/// What one component's workloads were like when they were last well, by UID.
#[derive(Default)]
pub struct Baseline(BTreeMap<String, Well>);

struct Well {
    revision: Value,
    pods: u64,
}

/// What changes with an upgrade, and neither with scaling nor with an action.
fn revision(workload: &Object) -> Value {
    let plain = workload.clone().unsignalled();
    let mut revision = if plain.kind().is_custom() { plain.at("/spec") } else { plain.template() }.clone();
    revision.as_object_mut().map(|fields| fields.remove("replicas"));
    revision
}

fn wanted_pods(workload: &Object) -> u64 {
    workload.number(if workload.kind() == Kind::DaemonSet {
        "/status/desiredNumberScheduled"
    } else {
        "/spec/replicas"
    })
}

/// Why a pod that is not ready is more than slow to start.
fn fault(pod: &Object) -> Option<String> {
    let mut containers =
        items(pod.at("/status/initContainerStatuses")).chain(items(pod.at("/status/containerStatuses")));
    containers.find_map(|container| {
        let reason = container["state"]["waiting"]["reason"].as_str()?;
        (!matches!(reason, "ContainerCreating" | "PodInitializing")).then(|| format!("{}: {reason}", pod.id()))
    })
}

/// What its `ready` rule or its conditions say, whatever its pods do.
fn own_word(workload: &Object, membership: &Membership) -> Readiness {
    let alone = Membership { known: [workload.id()].into(), ..membership.clone() };
    let family = Family::find(&alone, vec![workload.clone()], BTreeMap::new());
    family.readiness(&alone).pop().unwrap_or(Readiness::Ready)
}

fn has_rule(workload: &Object, membership: &Membership) -> bool {
    membership.rules.kinds.iter().any(|rule| rule.ready.is_some() && rule.kind.parse() == Ok(workload.kind()))
}

impl Baseline {
    /// `called` says whether links lead to the component, so that having no pods is a fault.
    pub fn assess(&mut self, parts: &Parts, objects: &Objects, called: bool) -> (Health, String) {
        let members = &parts.family.workloads;
        let running: Vec<&Object> = parts.recognised().chain(&parts.guesses).collect();
        self.0.retain(|uid, _| members.iter().chain(running.iter().copied()).any(|it| it.uid() == uid));
        if members.is_empty() {
            return (Health::Pending, String::new());
        }
        if let Some(halted) = members.iter().find(|member| member.is_halted()) {
            return (Health::Paused, format!("{} is halted", halted.id()));
        }
        let mut ailments = Vec::new();
        for workload in &running {
            ailments.extend(self.of_built_in(workload, objects));
            if has_rule(workload, &parts.membership)
                && let Readiness::Waiting(why) | Readiness::Failed(why) = own_word(workload, &parts.membership)
            {
                ailments.push((Health::Unhealthy, why));
            }
        }
        let signalled = members.iter().any(|member| !member.signals().is_empty());
        for resource in members.iter().filter(|member| member.kind().is_custom()) {
            let has_pods = signalled || !running.is_empty();
            ailments.extend(self.of_custom(resource, &parts.membership, has_pods, ailments.is_empty()));
        }
        let is_idle = |workload: &&Object| workload.at("/spec/replicas") == 0;
        if called && !signalled && running.iter().all(is_idle) {
            let idle = running.first().map(|idle| format!("{} is scaled to zero", idle.id()));
            ailments.push((Health::Unhealthy, idle.unwrap_or_else(|| "no pods are known to be its own".to_owned())));
        }
        let worst = ailments.into_iter().min_by_key(|(health, _)| *health != Health::Upgrading);
        worst.unwrap_or((Health::Healthy, String::new()))
    }

    fn of_built_in(&mut self, workload: &Object, objects: &Objects) -> Option<Ailment> {
        let (id, readiness) = (workload.id(), workload.readiness());
        let scales = matches!(id.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet);
        let unready = match readiness {
            Readiness::Ready => None,
            Readiness::Waiting(why) if scales && !workload.is_being_deleted() => Some(why),
            Readiness::Waiting(why) | Readiness::Failed(why) => return Some((Health::Unhealthy, why)),
        };
        if !scales {
            return None;
        }
        let (wanted, revision) = (wanted_pods(workload), revision(workload));
        let least = match (self.0.get(workload.uid()), unready) {
            (Some(well), _) if well.revision == revision => well.pods.max(1).min(wanted),
            (_, None) => wanted,
            (well, Some(why)) => {
                let updated = workload.number("/status/updatedReplicas");
                let rolling = well.is_some() || (0 < updated && updated < workload.number("/status/replicas"));
                return Some((if rolling { Health::Upgrading } else { Health::Unhealthy }, why));
            }
        };
        // The pods tell of a fault sooner than their controller does.
        let pods = pods_of(&id, objects).into_iter().filter(|pod| !pod.is_being_deleted() && !pod.is_finished());
        let (ready, others): (Vec<_>, Vec<_>) = pods.partition(|pod| pod.condition("Ready", "True").is_some());
        let ready = u64::try_from(ready.len()).unwrap_or(u64::MAX);
        let short = (ready < least).then(|| format!("{id} has {ready} of {wanted} pods ready"));
        if let Some(why) = others.into_iter().find_map(fault).or(short) {
            let upgrading = self.0.get(workload.uid()).is_some_and(|well| well.revision != revision);
            return Some((if upgrading { Health::Upgrading } else { Health::Unhealthy }, why));
        }
        self.0.insert(workload.uid().to_owned(), Well { revision, pods: ready.min(wanted) });
        None
    }

    fn of_custom(&mut self, resource: &Object, membership: &Membership, has_pods: bool, well: bool) -> Option<Ailment> {
        let (id, revision) = (resource.id(), revision(resource));
        if resource.is_being_deleted() {
            return Some((Health::Unhealthy, format!("{id} is being deleted")));
        }
        let changed = self.0.get(resource.uid()).map(|well| well.revision != revision);
        // Scaling and actions raise the generation too, and the operator's lag after them is no upgrade.
        let mut judged = resource.clone();
        if changed == Some(false) {
            judged.merge(&json!({"metadata": {"generation": 0}}));
        }
        // Its pods were judged already, and a resource that wants none is not asked for them.
        if has_pods && !has_rule(resource, membership) {
            judged.merge(&json!({"spec": {"replicas": 0}}));
        }
        let otherwise = if changed == Some(true) { Health::Upgrading } else { Health::Unhealthy };
        match own_word(&judged, membership) {
            Readiness::Failed(why) => Some((Health::Unhealthy, why)),
            Readiness::Waiting(why) => Some((otherwise, why)),
            Readiness::Ready if !well => {
                (changed == Some(true)).then(|| (otherwise, format!("{id} has changed, and its pods are not ready")))
            }
            Readiness::Ready => {
                self.0.insert(resource.uid().to_owned(), Well { revision, pods: 0 });
                None
            }
        }
    }
}
