//! Which clusters a fleet has, and the manifest in which a running fleet describes itself.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    net::{IpAddr, SocketAddr},
    path::{Path, PathBuf},
    process::Command,
};

/// Tells a command inside a fleet where the fleet's folder is.
pub(super) const FOLDER_VARIABLE: &str = "FLEET";
pub(super) const HUB: &str = "hub";

/// What runs a cluster's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nodes {
    /// Nothing: a control plane alone.
    None,
    /// Node objects, and a loop that reports their pods as running.
    Simulated,
    /// One node with a kubelet, containerd and kube-proxy, named after the cluster.
    Real,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum, Serialize, Deserialize)]
pub(super) enum Layout {
    /// hub without nodes; onprem, cloud-a and cloud-b with real nodes; staging with simulated ones.
    #[default]
    Standard,
    /// hub, onprem, cloud-a and cloud-b, all with real nodes.
    Demo,
    /// hub and cloud-a with the oldest supported Kubernetes, and onprem with the usual one; all with real nodes.
    Oldest,
}

impl Layout {
    pub fn clusters(self, real_nodes: bool) -> Vec<(&'static str, Nodes)> {
        let best = if real_nodes { Nodes::Real } else { Nodes::Simulated };
        let members = [("onprem", best), ("cloud-a", best), ("cloud-b", best)];
        match self {
            Self::Standard => [&[(HUB, Nodes::None)][..], &members, &[("staging", Nodes::Simulated)]].concat(),
            Self::Demo => [&[(HUB, best)][..], &members].concat(),
            Self::Oldest => vec![(HUB, best), ("onprem", best), ("cloud-a", best)],
        }
    }

    pub fn runs_oldest_kubernetes(self, cluster: &str) -> bool {
        matches!(self, Self::Oldest) && cluster != "onprem"
    }
}

/// Where one cluster is.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Site {
    pub name: String,
    pub nodes: Nodes,
    pub oldest_kubernetes: bool,
    pub folder: PathBuf,
    /// Its address on the fabric, the network that joins the clusters.
    pub fabric: IpAddr,
    /// Its API server, at the far end of the management link.
    pub api: SocketAddr,
    pub admin_token: String,
    /// The process that holds its namespaces open, unless it has none.
    pub holder: Option<u32>,
}

impl Site {
    /// A command in the cluster's network, with the cluster's own mounts and host name.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let Some(holder) = self.holder else { return Command::new(program) };
        let mut command = Command::new("nsenter");
        command.arg(format!("--target={holder}")).args(["--net", "--mount", "--uts", "--"]).arg(program);
        command
    }

    /// The client of its real node's containerd.
    pub fn ctr(&self) -> Command {
        let mut command = self.command("ctr");
        command.args(["--address", &self.file("containerd.sock"), "--namespace", "k8s.io"]);
        command
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub address: IpAddr,
    pub sites: Vec<Site>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let text = fs::read(folder.join("fleet.json")).with_context(|| format!("no fleet in {}", folder.display()))?;
        Ok(serde_json::from_slice(&text)?)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join("fleet.json"), serde_json::to_vec(self)?)?)
    }
}
