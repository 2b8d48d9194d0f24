//! The hub: it keeps the clusters' facts, takes in classification events, and decides where each application runs.

mod adoption;
mod audit;
mod cache;
mod catalogue;
mod costs;
mod http;
mod hub;
mod lease;
mod metrics;
mod options;
mod packed;
mod parcels;
mod planner;
mod profiles;
mod relay;
mod snapshots;
mod traffic;

use std::{io::Write, process::ExitCode};

use options::{Command, Invocation};

#[tokio::main]
async fn main() -> ExitCode {
    transship_runtime::finish(match transship_runtime::arguments() {
        Invocation { command: Some(Command::Crds), .. } => print_definitions(),
        Invocation { options, .. } => hub::run(options).await,
    })
}

fn print_definitions() -> anyhow::Result<()> {
    for definition in transship_api::resources::definitions() {
        write!(std::io::stdout(), "---\n{}", serde_saphyr::to_string(&definition)?)?;
    }
    Ok(())
}
