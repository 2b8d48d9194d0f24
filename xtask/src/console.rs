//! The checks of the console's JavaScript and CSS. Building the hub takes none of these programs.

use crate::{shell::run, tools, workspace};
use anyhow::Result;
use std::{env, iter, path::PathBuf, process::Command};

const CONDA_PACKAGES: [&str; 3] = ["biome=2.4.10", "typescript=5.9.3", "nodejs=24.16.0"];

fn prefix() -> PathBuf {
    tools::cache().join("console")
}

/// Installs whatever is missing, and checks the format, the lints, the types in JSDoc, and the unit tests.
pub fn check() -> Result<()> {
    let lock = tools::lock()?;
    tools::install_conda_packages(&prefix(), &CONDA_PACKAGES)?;
    drop(lock);
    run(command("biome")?.args(["ci", "--error-on-warnings", "."]))?;
    run(command("tsc")?.args(["--project", "jsconfig.json"]))?;
    run(command("node")?.args(["--test", "--test-reporter=dot", "**/*.test.mjs"]))
}

/// tsc is a script, which finds node on `PATH` and itself below `CONDA_PREFIX`.
fn command(program: &str) -> Result<Command> {
    let path = env::join_paths(iter::once(prefix().join("bin")).chain(env::split_paths(&tools::path())))?;
    let mut command = Command::new(program);
    command.env("PATH", path).env("CONDA_PREFIX", prefix()).current_dir(workspace().join("hub/console"));
    Ok(command)
}
