//! `transship-agent doctor`: why this agent does not work, seen from where it runs. It changes nothing.

use std::{io::Write, os::unix::process::CommandExt, path::Path, process::Command, sync::Arc};

use anyhow::{Context, Result, ensure};
use kube::{Client, Config};
use reqwest::Method;
use transship_api::{
    Namespace,
    wire::{Digests, OpenNamespaces, SCHEMAS},
};
use transship_doctor::{
    Account, Check, Finding, Link, Right, Settings, Verdict, conclude, denied, lines, reach_kubernetes, some_of,
};

use crate::{
    identity::Identity,
    link::{Call, Hub, HubError},
    options::Run,
};

const SETTINGS: Settings = Settings {
    address: "--hub (the chart's hub.url)",
    ca: "--ca-file (the chart's hub.caBase64)",
    proxy: "HTTPS_PROXY (the chart's proxy.url)",
};
const INVITE: &str = "give the agent a new token, from `transship join`";

pub async fn run(options: &Run, own: &Namespace, process: u32) -> Result<()> {
    let Some(url) = &options.hub else { return start_again_like(process) };
    let findings = examine(options, url.as_str(), own).await?;
    writeln!(std::io::stdout(), "{}", lines(&findings).join("\n"))?;
    conclude(&findings)
}

/// `kubectl exec` passes on a container's variables and not its flags, so this starts again with those of its agent.
fn start_again_like(process: u32) -> Result<()> {
    let advice = || {
        format!(
            "process {process} is no agent with --hub; run this in the agent's pod, or put its flags before `doctor`"
        )
    };
    let line = std::fs::read_to_string(format!("/proc/{process}/cmdline")).with_context(advice)?;
    let words: Vec<&str> = line.split_terminator('\0').collect();
    let (program, flags) = words.split_first().with_context(advice)?;
    ensure!(
        Path::new(program).ends_with("transship-agent") && flags.iter().any(|it| it.starts_with("--hub")),
        advice()
    );
    Err(Command::new(std::env::current_exe()?).args(flags).arg("doctor").exec()).context("cannot start again")
}

async fn examine(options: &Run, url: &str, own: &Namespace) -> Result<Vec<Finding>> {
    let opened = options.scope.opened(own)?;
    let read = |file: &Path| std::fs::read(file).with_context(|| format!("cannot read --ca-file {}", file.display()));
    let ca = options.ca_file.as_deref().map(read).transpose()?;
    let config = Config::infer().await.context("no Kubernetes cluster was found");
    let (reached, client) = reach_kubernetes(config, "run this in the agent's pod, or set KUBECONFIG").await;

    let mut findings = vec![reached];
    if let Some(client) = &client {
        findings.push(rights(client, own, &opened).await);
    }
    let link = Link { url, ca: ca.as_deref(), settings: SETTINGS }.examine().await;
    let is_reached = link.iter().all(|finding| finding.verdict != Verdict::Fault);
    findings.extend(link);
    if let Some(client) = client.filter(|_| is_reached) {
        let known = identity(options, Identity::new(client, own)).await;
        findings.push(known.unwrap_or_else(|error| Check::Identity.fault(format!("{error:#}"), "")));
    }
    Ok(findings)
}

/// Those without which nothing moves.
async fn rights(client: &Client, own: &Namespace, opened: &OpenNamespaces) -> Finding {
    let mut needed = [
        Right::each(&["list", "watch"], &["nodes", "pods", "namespaces"], None),
        Right::each(&["get"], &["leases.coordination.k8s.io"], Some("kube-node-lease")),
        Right::each(&["create"], &["secrets"], Some(own.as_str())),
        Right::each(&["watch", "create", "update"], &["holdings.agent.transship.dev"], Some(own.as_str())),
    ]
    .concat();
    for namespace in opened.all.then_some(None).into_iter().chain(opened.names.iter().map(|it| Some(it.as_str()))) {
        needed.extend(Right::each(&["list", "create", "delete"], &["deployments.apps", "secrets"], namespace));
    }
    match denied(client, Account::Own, needed).await {
        Ok(lacking) if lacking.is_empty() => Check::Rights.ok("the agent has those that a move needs"),
        Ok(lacking) => Check::Rights.fault(
            format!("the agent may not {}", some_of(&lacking)),
            "apply the agent's chart again, with each opened namespace in its value namespaces",
        ),
        Err(error) => Check::Rights.warning("they were not checked", error),
    }
}

/// A poll would end the running agent's session, so this asks which of no schemas the hub lacks.
async fn identity(options: &Run, identity: Identity) -> Result<Finding> {
    let Some(keys) = identity.load().await?.current else {
        return Ok(match options.join_token.as_ref().filter(|token| !token.trim().is_empty()) {
            Some(_) => Check::Identity.fault(
                "this cluster has not joined; the agent's log has the hub's answer",
                format!("if that refuses the token, {INVITE}"),
            ),
            None => Check::Identity.fault("this cluster has not joined, and there is no join token", INVITE),
        });
    };
    let hub = Hub::new(options, Arc::new(identity))?;
    match hub.send(&Call::json(Method::POST, SCHEMAS, &Digests { digests: Default::default() })).await {
        Ok(_) => Ok(Check::Identity.ok(format!("the hub knows this cluster as {}", keys.cluster))),
        Err(error @ HubError::Answered { status: 401, .. }) => Ok(Check::Identity
            .fault(error, format!("unless something before the hub drops the Authorization header, {INVITE}"))),
        Err(error) => Err(error).context("the hub's probe answers, and its routes for agents do not"),
    }
}
