//! Real Kubernetes clusters on one machine.
//!
//! The `fleet` program starts them (`command_line`, `sandbox`, `supervisor`) and runs a command beside them.
//! That command finds them with [`Fleet::current`].

mod cluster;
pub mod command_line;
mod containers;
mod control;
mod firewall;
mod images;
mod keeper;
mod layout;
mod sandbox;
mod simulated;
mod supervisor;
mod volumes;

pub use cluster::Cluster;
pub use containers::Container;
pub use control::Component;
pub use images::Image;
pub use layout::Nodes;
pub use simulated::{INERT, READY_AFTER, SimulatedNode, Simulation};
pub use volumes::{DISK_CLASS, MEMORY_CLASS};

use anyhow::{Context, Result};
use layout::{FOLDER_VARIABLE, Manifest};
use std::{
    io::Write,
    net::{IpAddr, SocketAddr},
    path::{Path, PathBuf},
};

/// The image that every real node holds.
pub const BUSYBOX: &str = "busybox:1";

/// The fleet that this process runs in.
#[derive(Clone)]
pub struct Fleet {
    folder: PathBuf,
    address: IpAddr,
    hub: Cluster,
    members: Vec<Cluster>,
}

impl Fleet {
    /// Connects to every cluster. The clients belong to the Tokio runtime that calls this.
    pub async fn current() -> Result<Self> {
        crate::pki::install_provider();
        let folder = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
        let folder = folder.context("not inside a fleet: use `cargo xtask test` or `cargo xtask fleet run -- ...`")?;
        let manifest = Manifest::read(&folder)?;
        let mut members = Vec::new();
        for site in manifest.sites {
            members.push(Cluster::connect(site).await?);
        }
        let hub = members.iter().position(|cluster| cluster.name() == layout::HUB).context("the fleet has no hub")?;
        Ok(Self { folder, address: manifest.address, hub: members.remove(hub), members })
    }

    /// The cluster that stores the hub's resources.
    pub fn hub(&self) -> &Cluster {
        &self.hub
    }

    /// Every cluster but the hub's.
    pub fn members(&self) -> &[Cluster] {
        &self.members
    }

    /// The hub's cluster and the members.
    pub fn clusters(&self) -> impl Iterator<Item = &Cluster> {
        std::iter::once(&self.hub).chain(&self.members)
    }

    pub fn cluster(&self, name: &str) -> Result<&Cluster> {
        self.clusters().find(|cluster| cluster.name() == name).with_context(|| format!("no cluster is named {name}"))
    }

    /// Whether pods really run. Without root they do not, and every member has simulated nodes.
    pub fn has_real_nodes(&self) -> bool {
        self.members.iter().any(|cluster| cluster.nodes() == Nodes::Real)
    }

    /// For a test that cannot run without real nodes: says that it is skipped if there are none.
    /// With `CI=true` such a fleet does not start.
    pub fn lacks_real_nodes(&self) -> bool {
        if !self.has_real_nodes() {
            // Written past the test harness, which would swallow the output of a test that passes.
            let thread = std::thread::current();
            drop(writeln!(std::io::stderr(), "skipped, as nodes are simulated: {}", thread.name().unwrap_or("a test")));
        }
        !self.has_real_nodes()
    }

    /// The address at which every cluster can dial a server of this process.
    pub fn address(&self) -> IpAddr {
        self.address
    }

    /// A folder that vanishes with the fleet.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts every API server and kubelet that was killed, closes the firewalls, undoes a [`Simulation`], and waits
    /// until the API servers answer.
    pub async fn restore(&self) -> Result<()> {
        for cluster in self.clusters() {
            cluster.start(Component::ApiServer).await?;
            if cluster.nodes() == Nodes::Real {
                cluster.start(Component::Kubelet).await?;
            }
            firewall::close(&cluster.site).await?;
            simulated::end_simulation(cluster).await?;
        }
        Ok(())
    }

    /// Makes an address in a long-lived fleet reachable from the machine itself, at a loopback port.
    pub async fn publish(&self, address: SocketAddr) -> Result<SocketAddr> {
        keeper::publish(&self.folder, address).await
    }

    /// The path at which the machine itself sees a file in a long-lived fleet's folder.
    pub async fn path_outside(&self, file: &Path) -> Result<PathBuf> {
        keeper::path_outside(&self.folder, file).await
    }
}
