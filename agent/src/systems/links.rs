//! The Services of a System's links, and the EndpointSlices of those that lead to another cluster.

use serde::Deserialize;
use transship_api::{
    AppName,
    wire::{ServiceOrder, ServiceReport, SystemOrder},
};
use transship_snapshot::{Kind, Object, ObjectId};
use transship_system::local::{Binding, endpoint_slices, is_link_of, link_service};

use super::site::Site;
use crate::{
    cluster::{Objects, Rights},
    failure::Failure,
};

const SERVICE_NAME: &str = "kubernetes.io/service-name";
const KUBERNETES: [&str; 2] = ["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

pub(super) fn slice_kind() -> Option<Kind> {
    Kind::new("EndpointSlice", "discovery.k8s.io").ok()
}

fn report(order: &ServiceOrder, service: Option<&Object>, bound: bool, detail: String) -> ServiceReport {
    let ports = service.filter(|_| order.exposed).and_then(|it| it.at("/spec/ports").as_array()).into_iter().flatten();
    let number = |value: &serde_json::Value| u16::try_from(value.as_u64()?).ok();
    let node_ports = ports.filter_map(|port| number(&port["port"]).zip(number(&port["nodePort"]))).collect();
    ServiceReport { name: order.name.clone(), bound, node_ports, detail }
}

impl Site {
    /// Returns the state of each Service, and what could not be done.
    pub(super) async fn wire(&self, order: &SystemOrder, bindings: Vec<Binding>) -> (Vec<ServiceReport>, Vec<String>) {
        let system = &order.system.name;
        let links = order.services.iter().zip(bindings).map(|(service, binding)| self.link(system, service, binding));
        let (mut reports, mut troubles) = (Vec::new(), Vec::new());
        for (service, result) in order.services.iter().zip(Objects::each(links).await) {
            reports.push(result.unwrap_or_else(|failure| {
                troubles.push(failure.to_string());
                report(service, None, false, failure.to_string())
            }));
        }
        let is_ordered = |it: &Object| order.services.iter().any(|service| service.name.as_str() == it.name());
        let stale = self.mirror.all(|it| it.kind() == Kind::Service && is_link_of(it, system) && !is_ordered(it));
        let deletions = Objects::each(stale.iter().map(|service| self.delete(service))).await;
        troubles.extend(deletions.into_iter().filter_map(Result::err).map(|failure| failure.to_string()));
        (reports, troubles)
    }

    async fn link(&self, system: &AppName, order: &ServiceOrder, binding: Binding) -> Result<ServiceReport, Failure> {
        let (id, remote) = (ObjectId::new(Kind::Service, order.name.as_str()), !order.remote.is_empty());
        let wanted = |live: Option<&Object>| link_service(system, order, binding.selector.as_ref(), live);
        let bound = remote || binding.selector.is_some();
        let live = match self.mirror.get(&id) {
            Some(live) if is_link_of(&live, system) => live,
            Some(foreign) => return Ok(Self::foreign(order, &foreign)),
            // The component may yet bring a Service of this name.
            None if !bound => return Ok(report(order, None, false, binding.detail)),
            None => self.create(&wanted(None)).await?,
        };
        let differs = wanted(Some(&live)) != live;
        // The new way is opened before the old one is closed.
        if remote {
            self.lead_away(system, order, &live).await?;
        }
        if differs {
            self.change(&id, None, |live| is_link_of(live, system).then(|| wanted(Some(live)))).await?;
        }
        self.close_old_ways(system, order, &live, differs).await?;
        let detail = if remote { String::new() } else { binding.detail.clone() };
        Ok(report(order, self.mirror.get(&id).as_ref(), bound, detail))
    }

    fn foreign(order: &ServiceOrder, service: &Object) -> ServiceReport {
        let lack = match service.at("/spec/selector").is_object() && !order.remote.is_empty() {
            true => Some("cannot lead to another cluster"),
            false if !Binding::is_served_by(order, service) => Some("lacks a port of the link"),
            false if order.exposed && service.at("/spec/ports/0/nodePort").is_null() => Some("has no node ports"),
            false => None,
        };
        let detail = match lack {
            Some(lack) => format!("{} is not the System's, and {lack}; give the link another `service`", service.id()),
            None => format!("{} is not the System's, and is used as it is", service.id()),
        };
        report(order, Some(service), lack.is_none(), detail)
    }

    async fn lead_away(&self, system: &AppName, order: &ServiceOrder, service: &Object) -> Result<(), Failure> {
        for slice in endpoint_slices(system, order, service).iter().filter_map(|it| Object::deserialize(it).ok()) {
            let renewed = |live: &Object| {
                let mut renewed = live.clone();
                renewed.merge(slice.json());
                is_link_of(live, system).then_some(renewed)
            };
            let written = match self.mirror.get(&slice.id()) {
                None => self.create(&slice).await.map(drop),
                Some(live) if renewed(&live).as_ref() == Some(&live) => Ok(()),
                Some(_) => self.change(&slice.id(), None, renewed).await.map(drop),
            };
            if matches!(written, Err(Failure::Refused(_)))
                && !self.cluster.may("create", slice.kind(), &Rights::default()).await?
            {
                return Err(Failure::Refused(format!(
                    "Service/{} cannot lead to another cluster, since the agent may not write EndpointSlices; \
                     set remoteLinks in its chart",
                    order.name
                )));
            }
            written?;
        }
        Ok(())
    }

    /// Kubernetes leaves the endpoints of a Service whose selector is removed, and makes slices of them again.
    async fn close_old_ways(
        &self,
        system: &AppName,
        order: &ServiceOrder,
        was: &Object,
        changed: bool,
    ) -> Result<(), Failure> {
        let (Some(kind), remote) = (slice_kind(), !order.remote.is_empty()) else { return Ok(()) };
        let wanted = endpoint_slices(system, order, was);
        let is_stale = |slice: &Object| match is_link_of(slice, system) {
            true => wanted.iter().all(|it| it["metadata"]["name"] != slice.name()),
            false => {
                remote
                    && slice.label("endpointslice.kubernetes.io/managed-by").is_some_and(|by| KUBERNETES.contains(&by))
            }
        };
        let stale = self
            .mirror
            .all(|it| it.kind() == kind && it.label(SERVICE_NAME) == Some(order.name.as_str()) && is_stale(it));
        if let Some(endpoints) = Kind::new("Endpoints", "").ok().filter(|_| remote && (changed || !stale.is_empty()))
            && let Some(left) = self.cluster.get(&ObjectId::new(endpoints, order.name.as_str())).await?
        {
            self.cluster.delete(&left).await?;
        }
        Objects::each(stale.iter().map(|slice| self.delete(slice))).await.into_iter().collect()
    }
}
