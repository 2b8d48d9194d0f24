//! The files of the charts and the manual that are made from the programs, or from other files.

use crate::{AGENT, CLI, HUB, cargo::Built, reference};
use anyhow::{Context, Result, ensure};
use std::{fs, process::Command};
use xtask::{shell, workspace};

const HEADER: &str = "# Written by `cargo xtask generate`. Do not edit.\n";

const ALERTS: &str = "charts/transship-hub/files/alerts.yaml";

/// The agent's chart puts its release's namespace in place of this one.
const PLACEHOLDER: &str = "release-namespace";

fn files(built: &Built) -> Result<[(&'static str, String); 7]> {
    let crds = shell::read(Command::new(built.path(HUB)?).env_clear().arg("crds"))?;
    let mut agent = Command::new(built.path(AGENT)?);
    let manifests = shell::read(agent.env_clear().args(["manifests", "--all-namespaces", "--namespace", PLACEHOLDER]))?;
    let alerts = fs::read_to_string(workspace().join(ALERTS)).with_context(|| format!("cannot read {ALERTS}"))?;
    Ok([
        ("charts/transship-hub/generated/crds.yaml", of_kind(&crds, "CustomResourceDefinition")?),
        ("charts/transship-agent/generated/crds.yaml", of_kind(&manifests, "CustomResourceDefinition")?),
        ("charts/transship-agent/generated/guard.yaml", of_kind(&manifests, "ValidatingAdmissionPolicy")?),
        ("charts/transship-agent/generated/alerts.yaml", agent_alerts(&alerts)?),
        ("docs/reference/resources.md", reference::resources::page(&crds)?),
        (
            "docs/reference/commands.md",
            reference::commands::page(&[built.path(CLI)?, built.path(HUB)?, built.path(AGENT)?])?,
        ),
        ("docs/reference/charts.md", reference::charts::page(&[HUB, AGENT])?),
    ])
}

/// A chart cannot read another's files, so the agent's gets a copy of its group.
fn agent_alerts(rules: &str) -> Result<String> {
    const GROUP: &str = "\n  - name: ";
    let group = rules.split(GROUP).find(|group| group.lines().next() == Some(AGENT));
    Ok(format!(
        "{HEADER}groups:{GROUP}{}\n",
        group.with_context(|| format!("{ALERTS} has no group {AGENT}"))?.trim_end()
    ))
}

fn of_kind(stream: &str, kind: &str) -> Result<String> {
    let (stream, line) = (format!("\n{stream}"), format!("kind: {kind}"));
    let documents = stream.split("\n---\n").filter(|document| document.lines().any(|each| each == line));
    let documents: Vec<_> = documents.map(str::trim).collect();
    ensure!(!documents.is_empty(), "no {kind} was printed");
    Ok(format!("{HEADER}{}\n", documents.join("\n---\n")))
}

pub fn write(built: &Built) -> Result<()> {
    for (name, content) in files(built)? {
        let file = workspace().join(name);
        fs::create_dir_all(file.parent().unwrap_or(workspace()))?;
        fs::write(file, content).with_context(|| format!("cannot write {name}"))?;
        eprintln!("Wrote {name}");
    }
    Ok(())
}

pub fn check(built: &Built) -> Result<()> {
    for (name, content) in files(built)? {
        let current = fs::read_to_string(workspace().join(name)).is_ok_and(|stored| stored == content);
        ensure!(current, "{name} is out of date: run `cargo xtask generate` and commit the result");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_documents_of_exactly_that_kind_are_kept() {
        let stream = "---\nkind: A\nn: 1\n---\nkind: AB\nref:\n  kind: A\n---\nkind: A\nn: 2\n";
        assert_eq!(of_kind(stream, "A").unwrap(), format!("{HEADER}kind: A\nn: 1\n---\nkind: A\nn: 2\n"));
        assert!(of_kind(stream, "B").is_err());
    }
}
