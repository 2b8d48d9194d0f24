//! `transship system` and `transship recipe`.

mod checking;
mod documents;
mod operators;
mod recipe;
mod render;
mod status;

use anyhow::{Context, Result};
pub use recipe::RecipeCommand;
use transship_api::{AppKey, Environment, resources::System};

use crate::{
    hub::{Connection, Hub, get},
    output::Format,
    target::Target,
};

#[derive(clap::Subcommand)]
pub enum SystemCommand {
    /// Print its plain manifests, dependencies first.
    Render(render::Render),
    /// Show its components, signals and links, and what operators have made for it.
    Status(status::Status),
}

impl SystemCommand {
    pub async fn run(self, connection: &Connection, output: Format) -> Result<()> {
        match self {
            Self::Render(command) => command.run(connection, output).await,
            Self::Status(command) => command.run(&connection.open().await?, output).await,
        }
    }
}

/// With an environment, the key's namespace is that of the workloads.
async fn stored(hub: &Hub, key: &AppKey, environment: Option<Environment>) -> Result<System> {
    let namespace = match environment {
        Some(_) => Target { application: key.clone(), environment }.locate(hub).await?.key.namespace,
        None => key.namespace.clone(),
    };
    let found = get(&hub.within(&namespace), key.name.as_str()).await?;
    found.with_context(|| format!("there is no System {namespace}/{}; `kubectl get systems -A` lists them", key.name))
}
