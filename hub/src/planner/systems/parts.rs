//! Gathers each component's Application and manifests, and finds what is wrong with them.

use kube::ResourceExt;
use transship_api::{
    AppKey,
    ledger::{Ledger, Reason, Why},
    resources::{Application, Component, Copies, SYSTEM_LABEL, Site, System},
};
use transship_protocol::hub::{Latitude, latitude};
use transship_snapshot::Object;
use transship_system::{Fault, Part, Rendered, render};

use super::desk::names;
use crate::{
    cache::Stores,
    catalogue,
    planner::{Planner, memory::Memory},
};

/// No component at all if the spec cannot be rendered.
pub fn rendered(stores: &Stores, key: &AppKey, system: &System, site: &Site) -> (Vec<Rendered>, Vec<Fault>) {
    let all = match render(key.name.as_str(), &system.spec, |name| stores.recipes.get(name).map(|recipe| &recipe.spec))
    {
        Ok(all) => all,
        Err(faults) => return (Vec::new(), faults),
    };
    let mut faults = Vec::new();
    for (rendered, component) in all.iter().zip(&system.spec.components) {
        let refused = rendered.manifests.iter().filter_map(|it| catalogue::fault(stores, &site.environment, it.json()));
        let unknown = component.classification.as_ref().and_then(|word| stores.resolve_class(word).err());
        faults.extend(refused.chain(unknown.map(|it| it.to_string())).map(|why| Fault::new(&rendered.name, why)));
    }
    (all, faults)
}

/// The Application that a component stands for. One that the System is still to create is no fault.
fn application<'a>(
    stores: &'a Stores,
    key: &AppKey,
    system: &System,
    component: &Component,
) -> Result<Option<&'a Application>, String> {
    let Some(name) = component.application_in(key.name.as_str()) else { return Ok(None) };
    let found = stores.applications.get(&AppKey { namespace: key.namespace.clone(), name: name.clone() });
    let age = |system: &System| (system.creation_timestamp(), system.name_any());
    let has_it = |other: &System| {
        let shown = other.status.iter().flat_map(|status| &status.components);
        other.metadata.deletion_timestamp.is_none() && names(other, &name) && shown.count() > 0
    };
    if let Some((other, _)) =
        stores.systems_in(&key.namespace).find(|(_, other)| age(other) < age(system) && has_it(other))
    {
        return Err(format!("the Application {name} is a component of the System {} already", other.name));
    }
    match (found, &component.application) {
        (None, Some(_)) => {
            Err(format!("there is no Application {name} in this namespace; create it, or classify its workload"))
        }
        (None, None) => Ok(None),
        (Some(found), None) if found.labels().get(SYSTEM_LABEL).map(String::as_str) != Some(key.name.as_str()) => {
            Err(format!("another Application is named {name}; give it as `application`, or rename the component"))
        }
        (Some(found), _)
            if found.spec.copies.map_or(1, Copies::count) > 1
                || found.ledger().is_some_and(|it| it.homes.len() > 1) =>
        {
            Err(format!("the Application {name} has several copies, and a component runs in one cluster"))
        }
        (Some(found), _) => Ok(Some(found)),
    }
}

impl Planner {
    pub(super) fn parts<'a>(
        &self,
        (stores, memory): (&'a Stores, &Memory),
        (key, system, site): (&AppKey, &System, &Site),
        rendered: &'a [Rendered],
        faults: &mut Vec<Fault>,
    ) -> Vec<Part<'a>> {
        let part = |(at, component): (usize, &Component)| {
            let manifests = rendered.get(at).map_or(&[][..], |rendered| &rendered.manifests);
            let found = application(stores, key, system, component).unwrap_or_else(|why| {
                faults.push(Fault::new(&component.name, why));
                None
            });
            let mut part = Part { application: found, manifests, ..Part::default() };
            let member = component.application_in(key.name.as_str()).map(|name| AppKey { name, ..key.clone() });
            let Some((application, (member, ledger))) = found.zip(member.zip(found.and_then(Application::ledger)))
            else {
                return part;
            };
            let subject = (&member, application, site);
            ((part.latitude, part.misplaced), _) = self.with_world((stores, memory), subject, |world| {
                (latitude(ledger, world), ledger.homes.iter().any(|home| world.forbids(ledger.governing(), home)))
            });
            let kinds = needed_kinds(stores, ledger, manifests);
            part.latitude.iter_mut().for_each(|latitude| need_operators(stores, &kinds, latitude));
            part
        };
        system.spec.components.iter().enumerate().map(part).collect()
    }
}

pub fn demands(parts: &[Part<'_>]) -> Vec<Vec<transship_api::wire::PodGroup>> {
    parts.iter().map(|part| part.latitude.as_ref().map(|it| it.demand.clone()).unwrap_or_default()).collect()
}

/// The versions and kinds of its manifests, and of the custom resources that it has in its home.
pub fn needed_kinds<'a>(stores: &'a Stores, ledger: &Ledger, manifests: &'a [Object]) -> Vec<(&'a str, &'a str)> {
    let offered =
        ledger.homes.iter().filter_map(|home| stores.clusters.get(home)).flat_map(|home| home.offered.kinds());
    let used = offered.filter(|it| {
        let written = format!("{}.{}", it.kind, it.api_version.split('/').next().unwrap_or_default());
        ledger.footprint.iter().any(|found| found.kind == written)
    });
    let written = manifests.iter().map(|object| (object.text("/apiVersion"), object.text("/kind")));
    written.chain(used.map(|it| (it.api_version.as_str(), it.kind.as_str()))).collect()
}

/// A cluster without the operator is no candidate. One version of each kind is enough.
pub fn need_operators(stores: &Stores, kinds: &[(&str, &str)], latitude: &mut Latitude) {
    let Latitude { admitted, refused, .. } = latitude;
    admitted.retain(|(cluster, _)| {
        let serves =
            |(version, kind): &(&str, &str)| stores.clusters.get(cluster).is_some_and(|it| it.serves(version, kind));
        let lacked = kinds.iter().find(|(_, kind)| !kinds.iter().any(|other| other.1 == *kind && serves(other)));
        let reason = lacked
            .map(|(version, kind)| Reason::new(Why::NoOperator, format!("it has no operator for {kind} of {version}")));
        refused.extend(reason.map(|reason| (cluster.clone(), reason)));
        lacked.is_none()
    });
}
