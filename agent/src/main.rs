//! The Transship agent: it reports a cluster's facts to the hub and carries out the hub's orders.

mod cluster;
mod doctor;
mod execute;
mod facts;
mod failure;
mod guard;
mod health;
mod holding;
mod identity;
mod link;
mod metrics;
mod options;
mod owner;
mod pods;
mod run;
mod systems;
mod watches;

use std::{io::Write, process::ExitCode};

use options::{Command, Options};
use owner::Owner;
use transship_api::wire::Override;

// The agent mostly waits, and one thread keeps it small.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options: Options = transship_runtime::arguments();
    transship_runtime::start(options.log_format, options.log_level);
    transship_runtime::finish(dispatch(options).await)
}

async fn dispatch(Options { command, run, namespace, .. }: Options) -> anyhow::Result<()> {
    let owner = || Owner::connect(namespace.clone());
    let output = match command {
        None => return Box::pin(run::run(run, namespace)).await,
        Some(Command::Manifests(scope)) => guard::manifests(&namespace, &scope.opened(&namespace)?)?,
        Some(Command::CheckFacts { file }) => facts::check_file(&file)?,
        Some(Command::Doctor { process }) => return Box::pin(doctor::run(&run, &namespace, process)).await,
        Some(Command::Fingerprint) => owner().await?.fingerprint().await?,
        Some(Command::Stop(target)) => owner().await?.overrule(&target.application, Some(Override::Stop)).await?,
        Some(Command::Lift(target)) => owner().await?.overrule(&target.application, Some(Override::Lift)).await?,
        Some(Command::Follow(target)) => owner().await?.overrule(&target.application, None).await?,
        Some(Command::NodeIsOff { node }) => owner().await?.node_is_off(&node).await?,
    };
    Ok(writeln!(std::io::stdout(), "{}", output.trim_end())?)
}
