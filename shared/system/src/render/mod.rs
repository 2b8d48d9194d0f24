//! From a System's spec to plain objects, or to what is wrong with it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use transship_api::{
    AppName, Label,
    resources::{Action, Component, Deploy, FROM_MANIFEST, GROUP, RecipeSpec, SYSTEM_LABEL, SystemSpec},
    wire::ServicePort,
};
use transship_snapshot::{APPLICATION, EXCLUDE, Kind, Object};

use crate::{
    Graph,
    local::{having_run, hazards, marked},
};

/// An object is stored with its manifest in an annotation, and Kubernetes allows 256 KiB for all of those.
const MANIFEST_BYTES: usize = 100 << 10;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize, schemars::JsonSchema)]
#[error("component {component}: {message}")]
pub struct Fault {
    pub component: Label,
    pub message: String,
}

impl Fault {
    pub fn new(component: &Label, message: impl Into<String>) -> Self {
        Self { component: component.clone(), message: message.into() }
    }
}

#[derive(Debug, Clone)]
pub struct Rendered {
    pub name: Label,
    pub application: AppName,
    /// Its manifest and then its extras. Empty for an existing Application.
    pub manifests: Vec<Object>,
}

/// The Service of all links that use one name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkService {
    pub name: Label,
    pub to: Label,
    pub ports: Vec<ServicePort>,
}

/// The components, in the order of the spec.
pub fn render<'a>(
    system: &str,
    spec: &SystemSpec,
    recipe: impl Fn(&AppName) -> Option<&'a RecipeSpec>,
) -> Result<Vec<Rendered>, Vec<Fault>> {
    let (mut all, mut faults) = (Vec::new(), link_faults(system, spec));
    let mut taken: BTreeMap<String, &Label> = BTreeMap::new();
    for component in &spec.components {
        let rendered = one(system, component, &recipe).and_then(|rendered| {
            let names = [format!("the name {}", rendered.name), format!("the Application {}", rendered.application)];
            for what in names.into_iter().chain(rendered.manifests.iter().map(|object| object.id().to_string())) {
                if let Some(other) = taken.insert(what.clone(), &component.name) {
                    return Err(format!("{what} belongs to the component {other} already"));
                }
            }
            Ok(rendered)
        });
        match rendered {
            Ok(rendered) => all.push(rendered),
            Err(message) => faults.push(Fault::new(&component.name, message)),
        }
    }
    if faults.is_empty() { Ok(all) } else { Err(faults) }
}

fn one<'a>(
    system: &str,
    component: &Component,
    recipe: impl Fn(&AppName) -> Option<&'a RecipeSpec>,
) -> Result<Rendered, String> {
    let application = component.application_in(system).ok_or("its name is too long")?;
    let mut manifest = match &component.recipe {
        Some(name) => {
            let missing = || format!("there is no Recipe {name}; see `transship catalogue`");
            let mut manifest = recipe(name).ok_or_else(missing)?.manifest.0.clone();
            // Two components of one recipe need two names.
            json_patch::merge(&mut manifest, &json!({"metadata": {"name": null, "namespace": null}}));
            component.manifest.iter().for_each(|patch| json_patch::merge(&mut manifest, &patch.0));
            Some(manifest)
        }
        None => component.manifest.as_ref().map(|manifest| manifest.0.clone()),
    };
    let manifests = match (&component.application, &mut manifest) {
        (Some(_), None) if component.extras.is_empty() && component.classification.is_none() => Vec::new(),
        (Some(_), _) => return Err("with `application`, give no manifest, recipe, extras or classification".into()),
        (None, None) => return Err("give an `application`, a `manifest` or a `recipe`".into()),
        (None, Some(manifest)) => {
            if manifest["metadata"]["name"].is_null() {
                json_patch::merge(manifest, &json!({"metadata": {"name": component.name}}));
            }
            let lead = object(manifest)?;
            if !lead.kind().is_workload() && !lead.kind().is_custom() {
                return Err(format!("{} is neither a workload nor a custom resource; put it in `extras`", lead.id()));
            }
            [Ok(lead)].into_iter().chain(component.extras.iter().map(|it| object(&it.0))).collect::<Result<_, _>>()?
        }
    };
    if let Some(hazard) = component.on_stop.as_ref().and_then(|action| hazard(action, &manifests)) {
        return Err(hazard);
    }
    Ok(Rendered { name: component.name.clone(), application, manifests })
}

fn object(manifest: &Value) -> Result<Object, String> {
    let fields = manifest.as_object().filter(|_| manifest["apiVersion"].is_string());
    let mut object = Object::try_from(fields.cloned().unwrap_or_default())?;
    let id = object.id();
    object.name().parse::<AppName>().map_err(|invalid| format!("{}: {invalid}", id.kind))?;
    if id.kind == Kind::Secret {
        return Err(format!("{id}: the hub can read a System, so it holds no Secret; deploy that apart"));
    }
    if id.kind.group() == GROUP || id.kind.is_cluster_wide() {
        return Err(format!("{id} cannot be part of an application; apply it apart"));
    }
    if object.annotation(EXCLUDE).or(object.annotation(APPLICATION)).is_some() {
        return Err(format!("{id}: nothing would stop it; remove the annotations {EXCLUDE} and {APPLICATION}"));
    }
    if !object.uid().is_empty() {
        object = object.cleaned();
    }
    object.forget_origin();
    if object.annotation(FROM_MANIFEST).is_some() {
        object.merge(&json!({"metadata": {"annotations": {FROM_MANIFEST: null}}}));
    }
    if object.json().to_string().len() > MANIFEST_BYTES {
        return Err(format!("{id} is above the limit of {} KiB; use `transship deploy`", MANIFEST_BYTES >> 10));
    }
    Ok(object)
}

/// Of what is not among the manifests, only the agent can tell.
fn hazard(action: &Action, manifests: &[Object]) -> Option<String> {
    let scale = action.scale.map(|replicas| json!({"spec": {"replicas": replicas}}));
    let patches: Vec<&Value> = scale.iter().chain(action.patch.as_ref().map(|patch| &patch.0)).collect();
    let mut workloads = manifests.iter().filter(|object| object.kind().is_workload());
    hazards::of_action(action)
        .or_else(|| workloads.find_map(|workload| patches.iter().find_map(|patch| hazards::of_patch(workload, patch))))
}

fn link_faults(system: &str, spec: &SystemSpec) -> Vec<Fault> {
    let is_component = |name: &Label| spec.components.iter().any(|component| component.name == *name);
    let (mut targets, mut ports) = (BTreeMap::new(), BTreeMap::new());
    let faults = spec.links.iter().filter_map(|link| {
        let (from, to, target_port) = (&link.from, &link.to, link.target_port.unwrap_or(link.port));
        let message = match link.service_in(system) {
            _ if !is_component(from) => {
                return Some(Fault::new(to, format!("a link comes from {from}, which is no component")));
            }
            _ if !is_component(to) => format!("its link leads to {to}, which is no component"),
            _ if link.port == 0 || target_port == 0 => format!("its link to {to} needs a port from 1 to 65535"),
            Some(name) if !name.as_str().starts_with(|first: char| first.is_ascii_lowercase()) => {
                format!("the Service {name} of its link to {to} must begin with a letter; set `service`")
            }
            None => format!("the Service of its link to {to} would have too long a name; set `service`"),
            Some(name) if *targets.entry(name.clone()).or_insert(to) != to => {
                format!("the Service {name} of its link to {to} leads to {} already", targets[&name])
            }
            Some(name) if *ports.entry((name.clone(), link.port)).or_insert(target_port) != target_port => {
                format!("port {} of the Service {name} has another targetPort in an earlier link", link.port)
            }
            Some(_) => return None,
        };
        Some(Fault::new(from, message))
    });
    faults.collect()
}

/// Where links disagree about a name or a port, the first counts.
pub fn link_services(system: &str, spec: &SystemSpec) -> Vec<LinkService> {
    let mut services: BTreeMap<Label, LinkService> = BTreeMap::new();
    for (link, name) in spec.links.iter().filter_map(|link| Some((link, link.service_in(system)?))) {
        let service =
            services.entry(name.clone()).or_insert(LinkService { name, to: link.to.clone(), ports: Vec::new() });
        if service.to == link.to && service.ports.iter().all(|known| known.port != link.port) {
            service.ports.push(ServicePort { port: link.port, target_port: link.target_port.unwrap_or(link.port) });
        }
    }
    services.into_values().collect()
}

/// Dependencies first: each component's objects, with what is referred to first, and then the Services that lead to it.
/// It also names the Services that lack a selector.
pub fn plain_manifests(system: &str, spec: &SystemSpec, components: &[Rendered]) -> (Vec<Value>, Vec<String>) {
    let (services, mut objects, mut notes) = (link_services(system, spec), Vec::new(), Vec::new());
    for component in Graph::of(spec).in_order().into_iter().filter_map(|number| components.get(number)) {
        let mut own = component.manifests.clone();
        own.sort_by_key(Object::id);
        objects.extend(own.iter().map(|object| object.json().clone()));
        for service @ LinkService { name, to, .. } in services.iter().filter(|service| service.to == component.name) {
            let manifest = service.manifest(system, component);
            if manifest["spec"]["selector"].is_null() {
                let advice = format!("give the Service {name} a selector, or apply the System");
                notes.push(format!("component {to}: its pods are not known yet; {advice}"));
            }
            objects.push(manifest);
        }
    }
    (objects, notes)
}

impl LinkService {
    /// As a manifest. Only a workload's manifest says which pods are its own; any other gets no selector.
    fn manifest(&self, system: &str, target: &Rendered) -> Value {
        let port = |it: &ServicePort| json!({"name": format!("tcp-{}", it.port), "port": it.port, "targetPort": it.target_port});
        let mut service = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": self.name, "labels": {SYSTEM_LABEL: system}, "annotations": {EXCLUDE: "true"}},
            "spec": {"ports": self.ports.iter().map(port).collect::<Vec<_>>()},
        });
        let labels = target.manifests.first().map(|lead| &lead.template()["metadata"]["labels"]);
        if let Some(labels) = labels.filter(|labels| labels.is_object()) {
            service["spec"]["selector"] = labels.clone();
        }
        service
    }
}

impl Rendered {
    /// The objects as they are deployed: each is marked as the application's, and remembers its manifest.
    pub fn objects(&self) -> Vec<Object> {
        let mut objects: Vec<Object> = self.manifests.iter().map(|it| marked(it, &self.application)).collect();
        if let Some(lead) = objects.first_mut() {
            *lead = having_run(lead, &self.manifests[1..]);
        }
        objects.sort_by_key(Object::id);
        objects
    }

    pub fn summary(&self) -> Deploy {
        transship_snapshot::workload::summary(&self.manifests)
    }

    /// The names that its Application lists as its workloads.
    pub fn members(&self) -> Vec<AppName> {
        let leads = self.manifests.iter().enumerate().filter(|(at, it)| *at == 0 || it.kind().is_workload());
        leads.filter_map(|(_, it)| it.name().parse().ok()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

#[cfg(test)]
mod tests;
