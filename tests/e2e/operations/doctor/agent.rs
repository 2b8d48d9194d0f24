//! `transship-agent doctor`, run behind a member's firewall as `kubectl exec` would run it.

use anyhow::{Context, Result};
use transship_api::ledger::Why;
use transship_tests::{charts, pki::ServerIdentity, rig};

use super::{Diagnosis, deaf_address, fleet::examine};
use crate::watching::{cluster_is, notice_silence_soon};

#[test]
fn an_agent_that_cannot_reach_the_hub_says_why() -> Result<()> {
    rig::exclusive(async |rig| {
        let (agent, folder) = (rig.agent("cloud-a")?, tempfile::tempdir_in(rig.folder())?);
        let own = rig.folder().join("cloud-a.kubeconfig");
        let doctor = || {
            let process = agent.process.id().context("the agent does not run")?.to_string();
            let mut command = agent.cluster.command(charts::AGENT);
            command.args(["doctor", "--process", &process]).env("KUBECONFIG", &own);
            anyhow::Ok(command)
        };
        let sound = Diagnosis::of(&mut doctor()?).await?;
        println!("{}", sound.0);
        sound.is_sound()?.has("ok identity", "as cloud-a")?.has("ok rights", "the agent has")?;

        let (powerless, token) = (folder.path().join("kubeconfig"), agent.cluster.token("default", "default").await?);
        std::fs::write(&powerless, agent.cluster.kubeconfig_for(agent.cluster.api_address(), &token)?)?;
        Diagnosis::of(doctor()?.env("KUBECONFIG", &powerless)).await?.has("FAULT rights", "may not list nodes")?;
        let ((_bound, deaf), kubernetes) = (deaf_address()?, agent.cluster.api_address().ip().to_string());
        let mut proxied = doctor()?;
        proxied.env("HTTPS_PROXY", format!("http://{deaf}")).env("NO_PROXY", kubernetes);
        Diagnosis::of(&mut proxied).await?.has("FAULT proxy", "the chart's proxy.url")?;
        rig.transship(&["revoke", "cloud-b"]).await?;
        cluster_is(rig, "cloud-b", Why::Revoked).await?;
        let mut revoked = rig.cluster("cloud-b")?.command(charts::AGENT);
        revoked.args(["--hub", rig.agent("cloud-b")?.tap.url(), "--all-namespaces", "--ca-file"]);
        revoked
            .arg(rig.folder().join("ca.crt"))
            .arg("doctor")
            .env("KUBECONFIG", rig.folder().join("cloud-b.kubeconfig"));
        Diagnosis::of(&mut revoked).await?.has_only("identity", "a new token")?;

        ServerIdentity::generate(&["other.example".to_owned()])?.write(folder.path())?;
        agent.process.restart_with(|launch| launch.set("--ca-file", folder.path().join("ca.crt").display())).await?;
        notice_silence_soon(rig).await?;
        cluster_is(rig, "cloud-a", Why::Silent).await?;

        examine(rig).await?.has("FAULT clusters", "cloud-a")?.has("FAULT clusters", "transship-agent doctor")?;
        Diagnosis::of(&mut doctor()?).await?.has_only("certificate", "the chart's hub.caBase64")
    })
}
