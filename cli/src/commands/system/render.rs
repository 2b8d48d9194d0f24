//! `transship system render`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::Namespace;
use kube::ResourceExt;
use serde_json::json;
use transship_api::{
    AppKey, Environment,
    resources::{Recipe, Site, System},
};
use transship_system::{Fault, Graph, Rendered, plain_manifests, render};

use super::{checking::Checker, documents::Documents, operators::install_command, stored};
use crate::{
    hub::{Connection, Hub, get},
    manifests::Files,
    output::{Format, note, print},
};

const FOR_THE_OWNER: &str = "The cluster's owner installs these operators first";

#[derive(clap::Args)]
pub struct Render {
    /// A System of the hub.
    #[arg(value_name = "NS/NAME", required_unless_present = "file", conflicts_with_all = ["file", "offline"])]
    system: Option<AppKey>,
    #[command(flatten)]
    files: Files,
    /// Check against this environment's clusters, and read NS as the workloads' namespace in it.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// Ask no cluster for Recipes or schemas.
    #[arg(long, env = "TRANSSHIP_OFFLINE")]
    offline: bool,
    /// Print only a shell script that installs the operators which its recipes name.
    #[arg(long, env = "TRANSSHIP_OPERATORS")]
    operators: bool,
}

impl Render {
    pub async fn run(self, connection: &Connection, output: Format) -> Result<()> {
        let mut documents = match &self.system {
            Some(key) => Documents::only(stored(&connection.open().await?, key, self.environment.clone()).await?),
            None => Documents::sort(&self.files.read()?)?,
        };
        if !self.offline {
            fetch_recipes(&mut documents, connection).await?;
        }
        let system = &documents.system;
        let components =
            render(&system.name_any(), &system.spec, |name| documents.recipes.get(name)).or_else(refuse)?;
        let commands = install_commands(&documents).or_else(refuse)?;
        let faults = self.check(&documents, &components, connection).await;
        if !faults.is_empty() {
            return refuse(faults);
        }
        let lines = |prefix: &str| commands.iter().map(|command| format!("{prefix}{command}\n")).collect::<String>();
        if self.operators {
            return print(&format!("#!/bin/sh\nset -eu\n{}", lines("")));
        }
        let (objects, notes) = plain_manifests(&system.name_any(), &system.spec, &components);
        notes.into_iter().for_each(note);
        if output == Format::Json {
            if !commands.is_empty() {
                note(format!("{FOR_THE_OWNER}: see --operators."));
            }
            return output.show(&json!({"apiVersion": "v1", "kind": "List", "items": objects}), |_| {});
        }
        let mut text =
            if commands.is_empty() { String::new() } else { format!("# {FOR_THE_OWNER}:\n{}", lines("#   ")) };
        for object in &objects {
            text += &format!("---\n{}", Format::Yaml.text(object, |_| {})?);
        }
        print(&text)
    }

    async fn check(&self, documents: &Documents, components: &[Rendered], connection: &Connection) -> Vec<Fault> {
        let mut hub = None;
        if !self.offline && Checker::needs_hub(documents, components) {
            hub = connection.open().await.inspect_err(|error| note(format!("there is no hub to ask: {error}"))).ok();
        }
        let environment = match (&self.environment, &hub) {
            (None, Some(hub)) => environment_of(&documents.system, hub).await,
            (given, _) => given.clone(),
        };
        let (checker, mut faults) =
            (Checker::new(documents, hub.as_ref(), &environment.unwrap_or_default()).await, vec![]);
        for (component, written) in components.iter().zip(&documents.system.spec.components) {
            let recipe = written.recipe.as_ref().and_then(|name| documents.recipes.get(name));
            faults.extend(checker.faults(component, recipe.is_some_and(|recipe| recipe.operator.is_some())).await);
        }
        faults
    }
}

pub fn refuse<T>(faults: Vec<Fault>) -> Result<T> {
    bail!(faults.iter().map(Fault::to_string).collect::<Vec<_>>().join(". "))
}

/// Adds the hub's Recipes where the files have none of that name.
async fn fetch_recipes(documents: &mut Documents, connection: &Connection) -> Result<()> {
    let mut hub = None;
    for component in &documents.system.spec.components {
        let Some(name) = component.recipe.as_ref().filter(|name| !documents.recipes.contains_key(name)) else {
            continue;
        };
        let fetch = async {
            let hub = match &hub {
                Some(hub) => hub,
                None => &*hub.insert(connection.open().await?),
            };
            get::<Recipe>(&hub.all(), name.as_str()).await
        };
        let found =
            fetch.await.with_context(|| format!("component {}: cannot read the Recipe {name}", component.name))?;
        documents.recipes.extend(found.map(|recipe| (name.clone(), recipe.spec)));
    }
    Ok(())
}

async fn environment_of(system: &System, hub: &Hub) -> Option<Environment> {
    if let Some(site) = system.status.as_ref().and_then(|status| status.site.as_ref()) {
        return Some(site.environment.clone());
    }
    let name: transship_api::Namespace = system.namespace()?.parse().ok()?;
    let namespace = get::<Namespace>(&hub.all(), name.as_str()).await.ok()??;
    Some(Site::of(&name, namespace.labels()).ok()?.environment)
}

/// Each once, those of dependencies first.
fn install_commands(documents: &Documents) -> Result<Vec<String>, Vec<Fault>> {
    let (spec, mut seen, mut commands) = (&documents.system.spec, BTreeSet::new(), Vec::new());
    for component in Graph::of(spec).in_order().into_iter().filter_map(|number| spec.components.get(number)) {
        let Some(name) = &component.recipe else { continue };
        let Some(operator) = documents.recipes.get(name).and_then(|recipe| recipe.operator.as_ref()) else { continue };
        let command =
            install_command(name, operator).map_err(|why| vec![Fault::new(&component.name, why.to_string())])?;
        commands.extend(seen.insert(command.clone()).then_some(command));
    }
    Ok(commands)
}
