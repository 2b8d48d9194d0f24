//! Developer commands, run as `cargo xtask`.

mod cargo;
mod check;
mod end_to_end;
mod generate;
mod installed;
mod packages;
mod reference;
mod walkthrough;

use anyhow::{Context, Result};
use cargo::{Built, build};
use clap::Parser;
use std::{
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};
use xtask::{image, servers, shell, tools};

/// The name under which `demo --keep` leaves its fleet.
const DEMO_FLEET: &str = "demo";
/// The one benchmark that needs no fleet.
const PLANNER_BENCH: &str = "planner";

const CLI: &str = "transship";
const HUB: &str = "transship-hub";
const AGENT: &str = "transship-agent";
const MOVER: &str = "transship-mover";

/// Developer commands of Transship.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check and test, or only the end-to-end tests whose names contain a filter.
    Test {
        filters: Vec<String>,
        /// The most fleets that run side by side. Each takes about 3 GiB.
        #[arg(long, default_value_t = 2)]
        fleets: usize,
    },
    /// Write the charts' generated files and the manual's reference.
    Generate,
    /// Follow docs/install.md on clusters of the oldest and the newest supported Kubernetes.
    Walkthrough,
    /// Install the programs from their packages and from git, and follow docs/install.md with each set.
    Installed {
        /// Install unoptimised binaries, which build faster.
        #[arg(long)]
        debug: bool,
    },
    /// Build container image archives, without Docker.
    Images {
        /// Pack unoptimised binaries, which build faster.
        #[arg(long)]
        debug: bool,
    },
    /// Move an application between local clusters, and show each step.
    Demo {
        /// Leave the clusters running afterwards.
        #[arg(long)]
        keep: bool,
    },
    /// Run a benchmark with release binaries.
    Bench {
        name: String,
        /// Print one JSON object.
        #[arg(long)]
        json: bool,
    },
    /// Inject faults into a fresh fleet while checking the promises.
    #[command(disable_help_flag = true)]
    Chaos {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Start, enter or stop a local fleet.
    #[command(disable_help_flag = true)]
    Fleet {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let is_pure = matches!(&task, Task::Bench { name, .. } if name == PLANNER_BENCH);
    if !(is_pure || matches!(task, Task::Generate | Task::Images { .. })) {
        tools::install(matches!(task, Task::Test { .. }))?;
        if matches!(task, Task::Test { .. } | Task::Bench { .. } | Task::Fleet { .. }) {
            servers::install()?;
        }
    }
    match task {
        Task::Test { filters, fleets } if filters.is_empty() => check::everything(fleets),
        Task::Test { filters, fleets } => end_to_end::run(&filters, fleets),
        Task::Generate => generate::write(&build(&["--bins", "--test", "e2e"])?),
        Task::Walkthrough => walkthrough::of_checkout(),
        Task::Installed { debug } => installed::run(debug),
        Task::Images { debug } => {
            let mut selection = vec!["--bin", HUB, "--bin", AGENT, "--bin", MOVER];
            selection.extend((!debug).then_some("--release"));
            images(&build(&selection)?, &[HUB, AGENT, MOVER])?
                .iter()
                .for_each(|archive| println!("{}", archive.display()));
            Ok(())
        }
        Task::Demo { keep } => demo(keep),
        Task::Bench { json, .. } if is_pure => {
            let built = build(&["--bin", "bench-planner", "--release"])?;
            become_program(Command::new(built.path("bench-planner")?).args(json.then_some("--json")))
        }
        Task::Bench { name, json } => {
            let built = build(&["--bins", "--release"])?;
            let mut bench = in_fresh_fleet(&built, "bench")?;
            bench.envs(matches!(name.as_str(), "boutique" | "fleet").then_some(("FLEET_SIMULATED", "true")));
            become_program(bench.arg(name).args(json.then_some("--json")))
        }
        Task::Chaos { arguments } => {
            become_program(in_fresh_fleet(&build(&["--bins", "--release"])?, "chaos")?.args(arguments))
        }
        Task::Fleet { arguments } => {
            become_program(Command::new(build(&["--bin", "fleet"])?.path("fleet")?).args(arguments))
        }
    }
}

/// Writes the archives into `images/` beside the binaries.
fn images(built: &Built, programs: &[&str]) -> Result<Vec<PathBuf>> {
    let pack = |name: &str| {
        let binary = built.path(name)?;
        let folder = binary.parent().unwrap_or(Path::new(".")).join("images");
        fs::create_dir_all(&folder)?;
        let archive = folder.join(format!("{name}.tar"));
        let of = if name == MOVER { image::of_mover } else { image::of_program };
        of(binary, &format!("{name}:{}", env!("CARGO_PKG_VERSION")), &archive)?;
        Ok(archive)
    };
    programs.iter().copied().map(pack).collect()
}

fn demo(keep: bool) -> Result<()> {
    let built = build(&["--bins"])?;
    let (fleet, demo) = (built.path("fleet")?, built.path("demo")?);
    let mut start = Command::new(fleet);
    start.args(["--name", DEMO_FLEET, if keep { "up" } else { "run" }, "--layout", "demo"]);
    for archive in images(&built, &[HUB, AGENT])? {
        start.arg("--image").arg(archive);
    }
    if !keep {
        return become_program(start.arg("--").arg(demo));
    }
    shell::run(&mut start)?;
    let shown = shell::run(Command::new(fleet).args(["--name", DEMO_FLEET, "exec", "--"]).arg(demo).arg("--keep"));
    println!("\nStop the clusters with: cargo xtask fleet --name {DEMO_FLEET} down");
    shown
}

fn in_fresh_fleet(built: &Built, program: &str) -> Result<Command> {
    let mut command = Command::new(built.path("fleet")?);
    command.args(["run", "--"]).arg(built.path(program)?);
    Ok(command)
}

/// Replaces this process, so that a signal meant for it reaches the fleet's owner.
fn become_program(command: &mut Command) -> Result<()> {
    Err(command.exec()).with_context(|| format!("cannot start {}", command.get_program().display()))
}
