//! The commands, and the flags that all of them share.

mod apps;
mod audit;
mod backup;
mod brakes;
mod catalogue;
mod classifier;
mod classify;
mod clusters;
mod completions;
mod cost;
mod deploy;
mod doctor;
mod explain;
mod facts;
mod following;
mod join;
mod locate;
mod migrate;
mod preview;
mod prices;
mod release;
mod savings;
mod simulate;
mod status;
mod system;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::brakes::{abort, assume_stopped, cordon, drain, forget, pause, pin, retry, revoke};
pub use self::completions::answer_kubectl;
use crate::{
    hub::Connection,
    output::{Format, NO_CSV},
};

/// Keeps each application in a Kubernetes cluster where it may run, at the lowest cost.
#[derive(Parser)]
#[command(name = "transship", version)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
    /// How results are printed.
    #[arg(short, long, global = true, env = "TRANSSHIP_OUTPUT", default_value = "table", value_name = "FORMAT")]
    output: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Invite a cluster, and print the command that installs its agent.
    Join(join::Join),
    /// Stop accepting a cluster's keys and its open invitation.
    Revoke(brakes::OnCluster),
    /// List the clusters.
    Clusters(clusters::Clusters),
    /// Show the facts of a cluster, filter the fleet by them, or compare two clusters.
    Facts(facts::Facts),
    /// List the applications.
    Apps(apps::Apps),
    /// Print the clusters that an application runs in, the primary first.
    Where(locate::Where),
    /// Show the fleet, or one application in full.
    Status(status::Status),
    /// Show why an application is where it is, and what the other clusters would charge.
    Explain(explain::Explain),
    /// Show the moves that would lower the bill, and what holds each back.
    Savings(crate::api::HubApi),
    /// Send a classification event.
    Classify(classify::Classify),
    /// Stand in for a classification service in a trial: flip applications on a timer.
    Classifier(classifier::Classifier),
    /// Let volumes whose restriction has ended go where the present classification allows.
    Release(release::Release),
    /// Place a new application from manifests, which are sealed before they leave this machine.
    Deploy(deploy::Deploy),
    /// List what can be a component of a System, or show the schema of a kind.
    Catalogue(catalogue::Catalogue),
    /// Render a System, or show how it stands.
    #[command(subcommand)]
    System(system::SystemCommand),
    /// Save a component as a Recipe, or export one.
    #[command(subcommand)]
    Recipe(system::RecipeCommand),
    /// Move an application, and follow the move.
    Move(migrate::Move),
    /// Roll back an application's move, unless it has cut over.
    Abort(brakes::OnApplication),
    /// Try failed destinations again at once, and go on after an abort.
    Retry(brakes::OnApplication),
    /// Begin no move for a while. Running moves finish, and stop deadlines run on.
    Pause(pause::Pause),
    /// End a pause.
    Resume(brakes::Attribution),
    /// Keep an application where it is for a while, unless its policy forbids that cluster.
    Pin(pin::Pin),
    /// End a pin.
    Unpin(brakes::OnApplication),
    /// Keep new applications out of a cluster.
    Cordon(brakes::OnCluster),
    /// End a cordon or a drain.
    Uncordon(brakes::OnCluster),
    /// Move every application out of a cluster.
    Drain(drain::Drain),
    /// Declare a cluster gone for good, so that nothing waits for its word.
    Forget(forget::Forget),
    /// Vouch that an application's copy in a silent cluster is stopped.
    AssumeStopped(assume_stopped::AssumeStopped),
    /// Show what a change of policies or cluster labels would move or stop.
    Preview(preview::Preview),
    /// List the price lists and their warnings, or import prices.
    Prices(prices::Prices),
    /// Show the bill by cluster, part, namespace or application, or hold a site against a cloud.
    Cost(cost::Cost),
    /// Place applications on paper: those of a scenario, or those of the live fleet after a change.
    Simulate(simulate::Simulate),
    /// Show, export or verify the audit trail.
    Audit(audit::Audit),
    /// Save the hub's state to a file.
    Backup(backup::Backup),
    /// Create what a stopped hub lacks from a backup.
    Restore(backup::Restore),
    /// Find and explain faults in the set-up: address, CA, proxy, clock, rights, prices.
    Doctor(doctor::Doctor),
    /// Print the completion script for a shell.
    Completions(completions::Completions),
}

impl Arguments {
    pub async fn run(self) -> Result<()> {
        let Self { command, connection, output } = self;
        anyhow::ensure!(output != Format::Csv || matches!(command, Command::Cost(_) | Command::Simulate(_)), NO_CSV);
        let hub = connection.open();
        match command {
            Command::Join(command) => command.run(&hub.await?, output).await,
            Command::Revoke(on) => revoke::run(on, &hub.await?, output).await,
            Command::Clusters(command) => command.run(&hub.await?, output).await,
            Command::Facts(command) => command.run(&hub.await?, output).await,
            Command::Apps(command) => command.run(&hub.await?, output).await,
            Command::Where(command) => command.run(&hub.await?, output).await,
            Command::Status(command) => command.run(&hub.await?, output).await,
            Command::Explain(command) => command.run(&hub.await?, output).await,
            Command::Savings(api) => savings::run(api, &connection, output).await,
            Command::Classify(command) => command.run(&hub.await?, output).await,
            Command::Classifier(command) => command.run(&hub.await?, output).await,
            Command::Release(command) => command.run(&hub.await?, output).await,
            Command::Deploy(command) => command.run(&hub.await?, output).await,
            Command::Catalogue(command) => command.run(&hub.await?, output).await,
            Command::System(command) => command.run(&connection, output).await,
            Command::Recipe(command) => command.run(&hub.await?, output).await,
            Command::Move(command) => command.run(&hub.await?, output).await,
            Command::Abort(on) => abort::run(on, &hub.await?, output).await,
            Command::Retry(on) => retry::run(on, &hub.await?, output).await,
            Command::Pause(command) => command.run(&hub.await?, output).await,
            Command::Resume(by) => pause::resume(by, &hub.await?, output).await,
            Command::Pin(command) => command.run(&hub.await?, output).await,
            Command::Unpin(on) => pin::unpin(on, &hub.await?, output).await,
            Command::Cordon(on) => cordon::run(on, &hub.await?, output).await,
            Command::Uncordon(on) => cordon::uncordon(on, &hub.await?, output).await,
            Command::Drain(command) => command.run(&hub.await?, output).await,
            Command::Forget(command) => command.run(&hub.await?, output).await,
            Command::AssumeStopped(command) => command.run(&hub.await?, output).await,
            Command::Preview(command) => command.run(&connection, output).await,
            Command::Prices(command) => command.run(&connection, output).await,
            Command::Cost(command) => command.run(&connection, output).await,
            Command::Simulate(command) => command.run(&connection, output).await,
            Command::Audit(command) => command.run(&connection, output).await,
            Command::Backup(command) => command.run(&hub.await?, output).await,
            Command::Restore(command) => command.run(&connection, output).await,
            Command::Doctor(command) => command.run(&connection, output).await,
            Command::Completions(command) => command.run(),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn check(command: &clap::Command) {
        for flag in command.get_arguments().filter(|flag| !flag.is_positional()) {
            let variable = format!("TRANSSHIP_{}", flag.get_long().unwrap().to_uppercase().replace('-', "_"));
            assert_eq!(flag.get_env(), Some(variable.as_ref()), "{command} {flag:?}");
        }
        command.get_subcommands().for_each(check);
    }

    #[test]
    fn every_flag_has_its_variable() {
        Arguments::command().debug_assert();
        check(&Arguments::command());
    }
}
