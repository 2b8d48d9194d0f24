//! `cargo xtask test`: every check that a change must pass, cheapest first.

use crate::{
    cargo::{build, cargo},
    end_to_end, generate, packages, walkthrough,
};
use anyhow::Result;
use std::time::Instant;
use xtask::{console, shell::run, tools, workspace};

pub fn everything(fleets: usize) -> Result<()> {
    step("rustfmt", || run(&mut cargo(&["fmt", "--all", "--check"])))?;
    step("shellcheck", || run(tools::command("shellcheck").arg(workspace().join(".ci/run"))))?;
    step("console", console::check)?;
    step("actionlint", lint_workflows)?;
    step("packages", packages::check)?;
    step("clippy", || {
        // `--all-targets` leaves out the end-to-end binary, which has `test = false`.
        let lint = |targets| run(&mut cargo(&["clippy", "--workspace", targets, "--locked", "--", "-D", "warnings"]));
        lint("--all-targets").and_then(|()| lint("--test=e2e"))
    })?;
    step("generated files", || generate::check(&build(&["--bins", "--test", "e2e"])?))?;
    step("helm lint", lint_charts)?;
    // The end-to-end binary has `test = false`, so this runs all the others.
    step("unit tests", || run(&mut cargo(&["test", "--workspace"])))?;
    step("the install page", walkthrough::of_checkout)?;
    step("end-to-end tests", || end_to_end::run(&[], fleets))
}

/// The files are named, because actionlint finds them by itself only in a git checkout.
fn lint_workflows() -> Result<()> {
    let files = std::fs::read_dir(workspace().join(".github/workflows"))?.map(|entry| Ok(entry?.path()));
    run(tools::command(&tools::actionlint().to_string_lossy()).args(files.collect::<Result<Vec<_>>>()?))
}

fn lint_charts() -> Result<()> {
    let agent = "hub.url=https://hub.example,joinToken=token,namespaces={shop}";
    for (chart, values) in [("transship-hub", "tls.certManager.enabled=true"), ("transship-agent", agent)] {
        let mut lint = tools::command("helm");
        run(lint.args(["lint", "--strict", "--quiet", "--set", values]).arg(workspace().join("charts").join(chart)))?;
    }
    Ok(())
}

pub fn step(name: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
    eprintln!("==> {name}");
    let started = Instant::now();
    work()?;
    eprintln!("    {name}: passed in {:.0?}", started.elapsed());
    Ok(())
}
