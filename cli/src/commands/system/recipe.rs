//! `transship recipe`.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use kube::{ResourceExt, api::PostParams};
use transship_api::{
    AppKey, AppName, Environment, Label,
    resources::{Raw, Recipe, RecipeSpec, SystemSpec},
};
use transship_runtime::call;
use transship_system::render;

use super::{render::refuse, stored};
use crate::{
    hub::{Hub, create, explain, get},
    output::{Format, note},
};

#[derive(clap::Subcommand)]
pub enum RecipeCommand {
    /// Keep a component's manifest as a Recipe, which any System may begin from.
    Save(Save),
    /// Print a Recipe as a file to share.
    Export { name: AppName },
}

#[derive(clap::Args)]
pub struct Save {
    name: AppName,
    /// A component of a System of the hub.
    #[arg(long, env = "TRANSSHIP_FROM", value_name = "NS/SYSTEM/COMPONENT")]
    from: Source,
    /// Read NS as the workloads' namespace in this environment.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// What the catalogue says of it.
    #[arg(long, env = "TRANSSHIP_DESCRIPTION", value_name = "TEXT")]
    description: Option<String>,
    /// Overwrite a Recipe of this name. Every System that uses it changes with it.
    #[arg(long, env = "TRANSSHIP_REPLACE")]
    replace: bool,
}

#[derive(Clone)]
struct Source {
    system: AppKey,
    component: Label,
}

impl FromStr for Source {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.rsplit_once('/').filter(|(system, _)| system.contains('/'));
        let (system, component) = parts.context("write it as NS/SYSTEM/COMPONENT")?;
        Ok(Self { system: system.parse()?, component: component.parse()? })
    }
}

impl RecipeCommand {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        match self {
            Self::Save(command) => command.run(hub, output).await,
            Self::Export { name } => {
                let found = get::<Recipe>(&hub.all(), name.as_str()).await?;
                let found =
                    found.with_context(|| format!("there is no Recipe {name}; `transship catalogue` lists them"))?;
                let format = if output == Format::Json { output } else { Format::Yaml };
                format.show(&Recipe::new(name.as_str(), found.spec), |_| {})
            }
        }
    }
}

impl Save {
    async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        let (mut recipe, api) = (Recipe::new(self.name.as_str(), self.spec(hub).await?), hub.all::<Recipe>());
        match get(&api, self.name.as_str()).await? {
            None => drop(create(&api, &recipe).await?),
            Some(present) if present.spec == recipe.spec => {}
            Some(present) if self.replace => {
                recipe.spec.operator = recipe.spec.operator.or(present.spec.operator);
                if self.description.is_none() {
                    recipe.spec.description = present.spec.description;
                }
                let replacement = Recipe { metadata: present.metadata, spec: recipe.spec.clone() };
                call(api.replace(self.name.as_str(), &PostParams::default(), &replacement)).await.map_err(explain)?;
            }
            Some(_) => bail!("another Recipe is called {}; choose a new name, or give --replace", self.name),
        }
        output.show(&recipe, |page| page.line(format!("Saved. A component uses it with `recipe: {}`.", self.name)))
    }

    /// The component as it is rendered, with the port of the first link to it and the operator of its own recipe.
    async fn spec(&self, hub: &Hub) -> Result<RecipeSpec> {
        let Source { system: key, component: name } = &self.from;
        let system = stored(hub, key, self.environment.clone()).await?;
        let component = system.spec.components.iter().find(|component| component.name == *name);
        let component = component.with_context(|| format!("the System {key} has no component {name}"))?;
        let base = match &component.recipe {
            Some(recipe) => get::<Recipe>(&hub.all(), recipe.as_str()).await?.map(|recipe| recipe.spec),
            None => None,
        };
        let alone = SystemSpec { components: vec![component.clone()], links: Vec::new() };
        let rendered = render(&system.name_any(), &alone, |_| base.as_ref()).or_else(refuse)?;
        let lead = rendered.first().and_then(|component| component.manifests.first());
        let mut manifest =
            lead.with_context(|| format!("component {name} is an Application, and has no manifest"))?.json().clone();
        manifest["metadata"].as_object_mut().map(|metadata| metadata.remove("name"));
        if !component.extras.is_empty() {
            note(format!("A Recipe holds one manifest, so the extras of {name} are not saved."));
        }
        let (base, link) = (base.unwrap_or_default(), system.spec.links.iter().find(|link| link.to == *name));
        Ok(RecipeSpec {
            description: self.description.clone().unwrap_or(base.description),
            manifest: Raw(manifest),
            port: link.map(|link| link.target_port.unwrap_or(link.port)).or(base.port),
            operator: base.operator,
        })
    }
}
