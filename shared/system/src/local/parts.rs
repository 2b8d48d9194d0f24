//! What one component consists of in a namespace.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use transship_api::wire::{ComponentOrder, Rules};
use transship_snapshot::{Family, Kind, Membership, Object, ObjectId};

/// The objects of a namespace, as far as they are watched.
pub type Objects = BTreeMap<ObjectId, Object>;

pub struct Parts {
    pub membership: Membership,
    pub family: Family,
    /// The workloads that its operator may have made. They count for its health, and for nothing else.
    pub guesses: Vec<Object>,
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A workload's pods. A bare pod is its own.
pub(crate) fn pods_of<'a>(workload: &ObjectId, objects: &'a Objects) -> Vec<&'a Object> {
    let pods = objects.range(ObjectId::new(Kind::Pod, "")..).take_while(|(id, _)| id.kind == Kind::Pod);
    let is_its = |id: &ObjectId, pod: &Object| {
        let maker = pod.maker();
        let above = maker.as_ref().filter(|maker| maker.kind == Kind::Job).and_then(|job| objects.get(job)?.owner());
        id == workload || maker.as_ref() == Some(workload) || above.as_ref() == Some(workload)
    };
    pods.filter(|(id, pod)| is_its(id, pod)).map(|(_, pod)| pod).collect()
}

/// The TCP ports that a workload's containers name.
pub(crate) fn declared_ports(workload: &Object) -> Vec<u16> {
    let ports = items(&workload.template()["spec"]["containers"]).flat_map(|container| items(&container["ports"]));
    let tcp = ports.filter(|port| port["protocol"].as_str().is_none_or(|protocol| protocol == "TCP"));
    tcp.filter_map(|port| port["containerPort"].as_u64()?.try_into().ok()).collect()
}

impl Parts {
    /// `known` are the workloads that the application's record names. `scales` says where custom kinds have their replicas.
    pub fn find(
        order: &ComponentOrder,
        known: BTreeSet<ObjectId>,
        objects: &Objects,
        scales: &BTreeMap<Kind, String>,
    ) -> Self {
        let membership = Membership {
            application: order.application.to_string(),
            workloads: order.members.clone(),
            rules: Rules { kinds: order.kinds.clone(), ..Rules::default() },
            known,
            ..Membership::default()
        };
        let matters = |object: &&Object| match object.kind() {
            Kind::Custom(_) => true,
            kind if !kind.is_workload() => false,
            _ if object.is_made_by_built_in() => object.kind() == Kind::Job,
            _ => object.owner().is_some_and(|owner| owner.kind.is_custom()) || membership.claims(object),
        };
        let family = Family::find(&membership, objects.values().filter(matters).cloned().collect(), scales.clone());
        Self { membership, family, guesses: Vec::new() }
    }

    /// The built-in workloads that are known to be the component's.
    pub fn recognised(&self) -> impl Iterator<Item = &Object> {
        let all = self.family.workloads.iter().chain(self.family.operated());
        all.filter(|it| it.kind().is_workload() && !it.is_made_by_built_in() && !it.is_finished())
    }
}
