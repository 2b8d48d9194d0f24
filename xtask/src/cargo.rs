//! Building through cargo, and finding what it built wherever the target folder is.

use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    env,
    path::PathBuf,
    process::{Command, Stdio},
};
use xtask::{shell, tools, workspace};

/// A cargo command at the root of the workspace.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = tools::command(&env::var("CARGO").unwrap_or_else(|_| "cargo".into()));
    // `cargo run` describes xtask in these. Build scripts that watch them would run again each time.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command.current_dir(workspace()).args(arguments);
    command
}

/// The executables of one build, by target name.
pub struct Built(BTreeMap<String, PathBuf>);

impl Built {
    pub fn path(&self, name: &str) -> Result<&PathBuf> {
        self.0.get(name).with_context(|| format!("the workspace has no program named `{name}`"))
    }
}

/// Builds the selected targets. The whole workspace is always named, so every build has the same features.
pub fn build(selection: &[&str]) -> Result<Built> {
    let mut build = cargo(&["build", "--workspace", "--message-format=json-render-diagnostics"]);
    let messages = shell::read(build.args(selection).stderr(Stdio::inherit()))?;
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        Some((message["target"]["name"].as_str()?.to_owned(), PathBuf::from(message["executable"].as_str()?)))
    };
    Ok(Built(messages.lines().filter_map(executable).collect()))
}

/// What cargo says of the workspace's own crates.
pub fn metadata() -> Result<Value> {
    Ok(serde_json::from_str(&shell::read(&mut cargo(&["metadata", "--no-deps", "--format-version=1"]))?)?)
}

pub fn target_folder() -> Result<PathBuf> {
    metadata()?["target_directory"].as_str().map(PathBuf::from).context("cargo names no target folder")
}
