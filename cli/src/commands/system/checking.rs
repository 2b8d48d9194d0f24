//! Holds a System's objects against the CRDs among the files, or else against the hub's catalogue.

use anyhow::Result;
use serde_json::Value;
use transship_api::Environment;
use transship_system::{
    Fault, Rendered,
    schema::{Schema, fault, is_built_in, type_of},
};

use super::documents::Documents;
use crate::{commands::catalogue::Shelf, hub::Hub, output::note};

pub struct Checker<'a> {
    documents: &'a Documents,
    catalogue: Option<(&'a Hub, Shelf)>,
}

fn group_of(object: &Value) -> &str {
    type_of(object).0.split_once('/').map_or("", |(group, _)| group)
}

impl<'a> Checker<'a> {
    /// Whether some object can be judged only by the hub's catalogue.
    pub fn needs_hub(documents: &Documents, components: &[Rendered]) -> bool {
        let mut objects = components.iter().flat_map(|component| &component.manifests).map(|object| object.json());
        objects.any(|object| !is_built_in(type_of(object).0) && !documents.crds.contains_key(&crd_key(object)))
    }

    pub async fn new(documents: &'a Documents, hub: Option<&'a Hub>, environment: &Environment) -> Self {
        let mut catalogue = None;
        if let Some(hub) = hub {
            match Shelf::read(hub, Some(environment)).await {
                Ok(shelf) => catalogue = Some((hub, shelf)),
                Err(error) => note(format!("the hub's catalogue cannot be read: {error:#}")),
            }
        }
        Self { documents, catalogue }
    }

    /// With `installs`, the output installs the component's operator, so its CRD need not be anywhere yet.
    pub async fn faults(&self, component: &Rendered, installs: bool) -> Vec<Fault> {
        let mut faults = Vec::new();
        for object in &component.manifests {
            match self.judge(object.json(), installs).await {
                Ok(fault) => faults.extend(fault.map(|message| Fault::new(&component.name, message))),
                Err(why) => note(format!("component {}: {} is not checked: {why:#}", component.name, object.id())),
            }
        }
        faults
    }

    /// An error: it cannot be judged.
    async fn judge(&self, object: &Value, installs: bool) -> Result<Option<String>> {
        let (api_version, kind) = type_of(object);
        if is_built_in(api_version) {
            return Ok(fault(object, []));
        }
        if let Some(versions) = self.documents.crds.get(&crd_key(object)) {
            let unserved = || Some(format!("the CRD among the files serves no namespaced {kind} in {api_version}"));
            return Ok(versions.get(api_version).map_or_else(unserved, |schema| fault(object, [Some(schema)])));
        }
        let Some((hub, shelf)) = &self.catalogue else { anyhow::bail!("give its CRD with --file") };
        let serving = shelf.0.iter().map(|(_, offered)| offered).filter(|offered| offered.serves(api_version, kind));
        let digests: Vec<_> = serving.map(|offered| offered.find(api_version, kind).map(|it| &it.schema)).collect();
        anyhow::ensure!(!installs || !digests.is_empty(), "no cluster has its operator yet");
        let stored = shelf.schemas(hub, api_version, kind).await?;
        let schemas: Vec<Schema> = stored.values().filter_map(|json| Schema::parse(json).ok()).collect();
        let all_known = digests.iter().all(|digest| digest.is_some_and(|digest| stored.contains_key(digest)));
        let found = fault(object, schemas.iter().map(Some));
        anyhow::ensure!(all_known || found.is_none(), "the schema of some cluster has not reached the hub");
        Ok(found)
    }
}

fn crd_key(object: &Value) -> (String, String) {
    (group_of(object).to_owned(), type_of(object).1.to_owned())
}
