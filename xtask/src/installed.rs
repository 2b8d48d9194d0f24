//! `cargo xtask installed`: the programs work when they are installed as users install them.

use crate::{
    AGENT, CLI, HUB,
    cargo::{build, cargo, target_folder},
    check::step,
    packages, walkthrough,
};
use anyhow::{Context, Result, ensure};
use std::{path::Path, process::Command};
use xtask::{shell, tools, workspace};

const PROGRAMS: [&str; 3] = [CLI, HUB, AGENT];

pub fn run(debug: bool) -> Result<()> {
    ensure!(tools::is_root(), "the installed programs run on real nodes, which need root");
    let outside = tempfile::tempdir()?;
    let (packaged, cloned) = (outside.path().join("from-packages"), outside.path().join("from-git"));
    step("install from packages", || from_packages(outside.path(), &packaged, debug))?;
    step("install from git", || from_git(outside.path(), &cloned, debug))?;
    let built = build(&["--bin", "fleet", "--bin", "walkthrough"])?;
    step("a move with the programs from packages", || walkthrough::run(&built, &packaged.join("bin")))?;
    step("a move with the programs from git", || walkthrough::run(&built, &cloned.join("bin")))
}

/// The library crates are in no registry yet, so their packages stand in for it.
fn from_packages(outside: &Path, root: &Path, debug: bool) -> Result<()> {
    let crates = packages::unpack(outside)?;
    for program in PROGRAMS {
        let mut install = install(outside, root, debug)?;
        install.arg("--path").arg(crates.get(program).with_context(|| format!("{program} was not packaged"))?);
        for (name, folder) in crates.iter().filter(|(name, _)| !PROGRAMS.contains(&name.as_str())) {
            install.arg("--config").arg(format!("patch.crates-io.{name}.path='{}'", folder.display()));
        }
        shell::run(&mut install)?;
    }
    Ok(())
}

/// It takes the last commit, and so none of the changes since.
fn from_git(outside: &Path, root: &Path, debug: bool) -> Result<()> {
    let commit = shell::read(Command::new("git").current_dir(workspace()).args(["rev-parse", "HEAD"]))?;
    let url = format!("file://{}", workspace().display());
    shell::run(install(outside, root, debug)?.args(["--git", &url, "--rev", commit.trim()]).args(PROGRAMS))
}

fn install(outside: &Path, root: &Path, debug: bool) -> Result<Command> {
    let mut install = cargo(&["install", "--locked"]);
    install.current_dir(outside).arg("--root").arg(root).arg("--target-dir").arg(target_folder()?);
    if debug {
        // A package lacks the workspace's profile. With the same one, dependencies are built once.
        install.arg("--debug").env("CARGO_PROFILE_DEV_DEBUG", "false");
    }
    Ok(install)
}
