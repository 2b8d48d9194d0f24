//! The steps of `docs/install.md`, in a fleet of their own.

use crate::{
    AGENT, CLI, HUB,
    cargo::{Built, build},
};
use anyhow::{Context, Result};
use std::{path::Path, process::Command};
use xtask::{image, shell, tools};

/// Follows the page with the programs of this checkout.
pub fn of_checkout() -> Result<()> {
    let built = build(&["--bins", "--test", "e2e"])?;
    run(&built, built.path(CLI)?.parent().context("the programs are in no folder")?)
}

/// Follows the page with the three programs in a folder.
pub fn run(built: &Built, programs: &Path) -> Result<()> {
    tools::install_oldest_kubernetes()?;
    let archives = tempfile::tempdir()?;
    let mut fleet = Command::new(built.path("fleet")?);
    fleet.args(["run", "--layout", "oldest"]);
    for name in [HUB, AGENT] {
        let archive = archives.path().join(name);
        image::of_program(&programs.join(name), &format!("{name}:{}", env!("CARGO_PKG_VERSION")), &archive)?;
        fleet.arg("--image").arg(archive);
    }
    shell::run(fleet.arg("--").arg(built.path("walkthrough")?).arg(programs.join(CLI)))
}
