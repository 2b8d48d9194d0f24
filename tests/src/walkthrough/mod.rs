//! `docs/install.md`, followed with Helm and real pods, and judged after each section.
//!
//! The hub's cluster and `cloud-a` run the oldest supported Kubernetes and `onprem` the newest, so the application
//! moves to a newer version and back to an older one.

mod reader;
mod upgrade;

use crate::{
    charts,
    fleet::{Cluster, Fleet},
    manual::Page,
    wait::eventually,
    web,
};
use anyhow::{Result, ensure};
use clap::Parser;
use kube::{Api, api::ListParams};
use reader::Reader;
use std::path::PathBuf;
use transship_api::resources::{Migration, Phase};
use xtask::workspace;

const NAMESPACE: &str = "shop";

#[derive(Parser)]
struct Arguments {
    /// The `transship` to use. The nodes hold the images of the hub and the agent.
    command_line: PathBuf,
}

pub async fn main() -> Result<()> {
    let Arguments { command_line } = Arguments::parse();
    let fleet = Fleet::current().await?;
    if fleet.lacks_real_nodes() {
        return Ok(());
    }
    let followed = follow(&fleet, Reader::new(&fleet, &command_line)?).await;
    if followed.is_err() {
        for cluster in fleet.clusters() {
            let logs = ["logs", "-n", charts::NAMESPACE, "--selector=app.kubernetes.io/part-of=transship", "--tail=30"];
            for question in [&["get", "pods", "--all-namespaces"][..], &logs] {
                eprintln!("--- {}\n{}", cluster.name(), cluster.kubectl(question).await.unwrap_or_default());
            }
        }
    }
    followed
}

async fn follow(fleet: &Fleet, mut reader: Reader<'_>) -> Result<()> {
    let (hub, cloud, onprem) = (fleet.hub(), fleet.cluster("cloud-a")?, fleet.cluster("onprem")?);
    spans_the_supported_versions(cloud, onprem).await?;
    reader.push_images(env!("CARGO_PKG_VERSION"))?;
    reader.follow("The hub", workspace()).await?;
    reader.follow("Joining a cluster", workspace()).await?;

    reader.follow("Observing", workspace()).await?;
    migrations_until(hub, "the move to be blocked", |phases| phases == [Phase::Blocked]).await?;
    runs_only_in(cloud, onprem).await?;

    reader.follow("The first move", workspace()).await?;
    runs_only_in(onprem, cloud).await?;
    let refusal = cloud.kubectl(&["create", "deployment", web::NAME, "--image=busybox:1", "-n", NAMESPACE]).await.err();
    let guarded = refusal.as_ref().is_some_and(|refusal| format!("{refusal:#}").contains("Transship keeps"));
    ensure!(guarded, "the guard did not refuse a new copy in the cloud: {refusal:?}");

    reader.follow("And back", workspace()).await?;
    runs_only_in(cloud, onprem).await?;

    reader.follow("Rights for people and services", workspace()).await?;
    let classifier = "--as=system:serviceaccount:scanner:classifier";
    let may_classify = ["auth", "can-i", "create", "classifications.transship.dev", "-n", NAMESPACE, classifier];
    eventually("the classifier's role to take effect", async || hub.kubectl(&may_classify).await).await?;

    upgrade::in_the_middle_of_a_move(fleet, &mut reader).await?;

    reader.follow("Removing", workspace()).await?;
    runs_only_in(onprem, cloud).await?;
    hub.kubectl(&["get", "applications.transship.dev", web::NAME, "-n", NAMESPACE]).await?;
    reader.finish()
}

async fn spans_the_supported_versions(oldest: &Cluster, newest: &Cluster) -> Result<()> {
    let minor = async |cluster: &Cluster| anyhow::Ok(cluster.client().apiserver_version().await?.minor);
    let tested = format!("Kubernetes 1.{} to 1.{}", minor(oldest).await?, minor(newest).await?);
    ensure!(Page::read("docs/support.md")?.prose.contains(&tested), "docs/support.md does not say \"{tested}\"");
    println!("{tested}");
    Ok(())
}

async fn runs_only_in(home: &Cluster, other: &Cluster) -> Result<()> {
    let answer = web::answer(home, NAMESPACE).await?;
    ensure!(answer.ends_with(home.name()), "in {} it answers {answer:?}", home.name());
    eventually(&format!("{} to have no copy", other.name()), async || {
        let left = other.kubectl(&["get", "deployments,pods", "-n", NAMESPACE, "--output=name"]).await?;
        ensure!(left.trim().is_empty() && other.containers(NAMESPACE)?.is_empty(), "it has containers, or {left}");
        Ok(())
    })
    .await
}

async fn migrations_until(hub: &Cluster, what: &str, holds: impl Fn(&[Phase]) -> bool) -> Result<()> {
    eventually(what, async || {
        let all = Api::<Migration>::namespaced(hub.client(), NAMESPACE).list(&ListParams::default()).await?;
        let statuses: Vec<_> = all.into_iter().filter_map(|migration| migration.status).collect();
        let phases: Vec<_> = statuses.iter().map(|status| status.phase).collect();
        ensure!(holds(&phases), "the Migrations are {}", serde_json::json!(statuses));
        Ok(())
    })
    .await
}
