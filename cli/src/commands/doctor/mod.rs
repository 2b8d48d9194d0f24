//! `transship doctor`. Each check goes as far as the user's rights let it, and none changes anything.

mod fleet;
mod installation;
mod prices;
mod troubles;

use std::path::PathBuf;

use anyhow::{Context, Result};
use transship_api::resources::{Cluster, FleetStatus, PlacementPolicy, PriceList};
use transship_doctor::{Check, Finding, Link, Settings, conclude, lines, reach_kubernetes};

use crate::{
    files::read_bytes,
    hub::{Connection, Hub, list},
    output::Format,
};

const CA_BYTES: usize = 1 << 20;
const PROXY: &str = "HTTPS_PROXY";
const GIVEN: Settings = Settings { address: "--hub", ca: "--ca-file", proxy: PROXY };
const PUBLISHED: Settings = Settings { address: "the hub's --public-url", ca: "the hub's --ca-file", proxy: PROXY };

#[derive(clap::Args)]
pub struct Doctor {
    /// Try this address of the hub. The default is the one that agents are given.
    #[arg(long, env = "TRANSSHIP_HUB", value_name = "URL")]
    hub: Option<String>,
    /// Trust this CA. The default is the one that agents are given, or else the public roots.
    #[arg(long, env = "TRANSSHIP_CA_FILE", value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Try only the way from here to --hub. That needs no Kubernetes.
    #[arg(long, env = "TRANSSHIP_LINK_ONLY", requires = "hub")]
    link_only: bool,
}

impl Doctor {
    pub async fn run(self, connection: &Connection, output: Format) -> Result<()> {
        // Not decoded, so that a file which an agent would refuse is refused here too.
        let ca = self.ca_file.as_deref().map(|file| read_bytes(file, CA_BYTES)).transpose()?;
        let (mut findings, mut installed) = (Vec::new(), None);
        if !self.link_only {
            let advice = "name the hub's cluster with KUBECONFIG or --context, and check that it is up";
            let (reached, client) = reach_kubernetes(connection.config().await, advice).await;
            findings.push(reached);
            if let Some(hub) = client.map(|client| Hub { client }) {
                installed = installation::examine(&hub, &mut findings).await.map(|status| (hub, status));
            }
        }
        findings.extend(self.link(ca.as_deref(), installed.as_ref().map(|(_, status)| status)).await);
        if let Some((hub, status)) = &installed {
            findings.extend(resources(hub, status).await.unwrap_or_else(|error| {
                vec![
                    Check::Clusters
                        .warning(format!("{error:#}"), "the role transship-viewer has the rights for these checks"),
                ]
            }));
        }
        output.show(&findings, |page| lines(&findings).into_iter().for_each(|line| page.line(line)))?;
        conclude(&findings)
    }

    async fn link(&self, ca: Option<&[u8]>, stated: Option<&FleetStatus>) -> Vec<Finding> {
        let Some(url) = self.hub.as_deref().or_else(|| stated?.url.as_deref()) else {
            let advice = "give the hub --public-url, so that `transship join` can name it; try one with --hub";
            return stated.map(|_| Check::Address.warning("the hub publishes none", advice)).into_iter().collect();
        };
        let settings = Settings {
            address: if self.hub.is_some() { GIVEN.address } else { PUBLISHED.address },
            ..if ca.is_some() || stated.is_none() { GIVEN } else { PUBLISHED }
        };
        Link { url, ca: ca.or_else(|| stated?.ca.as_deref().map(str::as_bytes)), settings }.examine().await
    }
}

async fn resources(hub: &Hub, status: &FleetStatus) -> Result<Vec<Finding>> {
    let unread = "the clusters, the policies and the prices were not checked";
    let clusters: Vec<Cluster> = list(&hub.all()).await.context(unread)?;
    let policies: Vec<PlacementPolicy> = list(&hub.all()).await.context(unread)?;
    let lists: Vec<PriceList> = list(&hub.all()).await.context(unread)?;
    let of_clusters = fleet::clusters(&clusters, &status.version, transship_runtime::now());
    Ok([of_clusters, fleet::policies(&policies, &clusters), prices::examine(&clusters, &lists)].concat())
}
