//! The real hub and agents, running as plain processes against the fleet.
//!
//! Each runs in its own cluster's network, as the ServiceAccount of its chart, with that chart's RBAC, CRDs and guard.
//! An agent opens all namespaces and reaches the hub only through its own [`Tap`].
//!
//! | Cluster | `location` | Environment |
//! |---|---|---|
//! | `onprem` | `onpremise` | `default` |
//! | `cloud-a`, `cloud-b` | `cloud` | `default` |
//! | `staging` | `cloud` | `staging` |
//!
//! Tests get the rig from [`shared`] or [`exclusive`]; other programs call [`Rig::start`].

mod baseline;
mod connect_proxy;
mod install;
mod lease;
mod namespace;
mod service;
mod tap;
mod turns;

pub use connect_proxy::ConnectProxy;
pub use install::{join, reported};
pub use lease::{exclusive, exclusive_fleet, shared, shared_fleet};
pub use namespace::{TEST_LABEL, TestNamespace};
pub use service::{Launch, Service};
pub use tap::{Exchange, Fault, Tap, Trap};

use crate::{
    fleet::{Cluster, Fleet},
    hub_api::HubApi,
    pki::ServerIdentity,
    process::log_tails,
    wait::eventually,
};
use anyhow::{Context, Result, ensure};
use baseline::Baseline;
use futures::future::try_join_all;
use k8s_openapi::api::coordination::v1::Lease;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};
use transship_api::{resources, wire};

/// Transship on the fleet. Dropping it kills the hub and the agents.
pub struct Rig {
    fleet: Fleet,
    folder: PathBuf,
    replicas: Vec<Replica>,
    agents: Vec<Agent>,
    api: HubApi,
    baseline: Baseline,
    _only_rig: File,
}

/// One of the hub's two replicas.
#[derive(Clone)]
pub struct Replica {
    pub process: Arc<Service>,
    pub url: String,
}

/// A member cluster's agent.
pub struct Agent {
    pub cluster: Cluster,
    pub process: Service,
    pub tap: Tap,
}

impl Rig {
    /// Clears away what an earlier rig left, starts one hub replica, and joins every member.
    pub async fn start(fleet: &Fleet) -> Result<Self> {
        let only_rig = File::create(fleet.folder().join("rig.lock"))?;
        if only_rig.try_lock().is_err() {
            eprintln!("Waiting for another rig in this fleet to end.");
            only_rig.lock()?;
        }
        let folder = fleet.folder().join("rig");
        if folder.exists() {
            fleet.restore().await?;
            install::clear(fleet).await?;
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        let started = Self::assemble(fleet, &folder, only_rig).await;
        started.with_context(|| format!("the rig did not start\n{}", log_tails(&folder, 15)))
    }

    async fn assemble(fleet: &Fleet, folder: &Path, only_rig: File) -> Result<Self> {
        let identity =
            ServerIdentity::generate(&[fleet.address(), fleet.hub().fabric_address()].map(|ip| ip.to_string()))?;
        identity.write(folder)?;
        let replicas = install::hub(fleet.hub(), folder).await?;
        let api = HubApi::new(&replicas[0].url, &identity.ca, fleet.hub().admin_token())?;
        replicas[0].process.start()?;
        let agents = try_join_all(fleet.members().iter().map(async |cluster| {
            let tap = Tap::start(fleet.address(), &identity, running_urls(replicas.clone())).await?;
            let process = install::agent(cluster, folder, tap.url()).await?;
            anyhow::Ok(Agent { cluster: cluster.clone(), process, tap })
        }))
        .await?;
        let (fleet, folder, baseline) = (fleet.clone(), folder.to_owned(), Baseline::default());
        let mut rig = Self { fleet, folder, replicas, agents, api, baseline, _only_rig: only_rig };
        rig.connect_agents().await?;
        rig.baseline = Baseline::take(rig.fleet.hub()).await?;
        Ok(rig)
    }

    pub fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    pub fn cluster(&self, name: &str) -> Result<&Cluster> {
        self.fleet.cluster(name)
    }

    /// The replica that runs from the start.
    pub fn hub(&self) -> &Replica {
        &self.replicas[0]
    }

    /// A replica that runs only when a test starts it. The taps then use both.
    pub fn second_hub(&self) -> &Replica {
        &self.replicas[1]
    }

    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    pub fn agent(&self, cluster: &str) -> Result<&Agent> {
        let agent = self.agents.iter().find(|agent| agent.cluster.name() == cluster);
        agent.with_context(|| format!("no agent runs in {cluster}"))
    }

    /// The HTTP API of the first replica that runs, called as the administrator of the hub's cluster.
    pub fn api(&self) -> HubApi {
        let running = self.replicas.iter().find(|replica| replica.process.is_running());
        self.api.at(&running.unwrap_or(self.hub()).url)
    }

    /// Holds the logs, the kubeconfigs (`NAME.kubeconfig`), and `ca.crt`, `tls.crt` and `tls.key`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs the command line against the hub's cluster and returns what it printed. A failure carries its error text.
    pub async fn transship(&self, arguments: &[&str]) -> Result<String> {
        self.fleet.hub().tool("transship", arguments, "").await
    }

    /// A new namespace in every member. Dropping it deletes it, along with what the hub holds for it.
    pub async fn namespace(&self, prefix: &str) -> Result<TestNamespace> {
        TestNamespace::create(&self.fleet, prefix).await
    }

    /// Waits until the hub has heard of a workload, which an event for it needs.
    pub async fn reported(&self, cluster: &str, namespace: &str, workload: &str) -> Result<()> {
        install::reported(&self.api(), cluster, namespace, workload).await
    }

    /// Waits until a replica answers its readiness probe.
    pub async fn hub_ready(&self, replica: &Replica) -> Result<()> {
        let api = self.api.at(&replica.url);
        replica.process.until("be ready", async || api.get("/readyz").await?.with_status(200).map(drop)).await
    }

    /// Whether the hub's Lease names this replica.
    pub async fn leads(&self, replica: &Replica) -> Result<bool> {
        let leases = kube::Api::<Lease>::namespaced(self.fleet.hub().client(), crate::charts::NAMESPACE);
        let holder = leases.get(crate::charts::HUB).await?.spec.and_then(|spec| spec.holder_identity);
        Ok(holder.is_some_and(|holder| holder.contains(replica.url.trim_start_matches("https:/"))))
    }

    /// Undoes faults, changed flags, and changes to the hub's cluster-scoped resources.
    pub async fn restore(&self) -> Result<()> {
        self.fleet.restore().await?;
        self.agents.iter().for_each(|agent| agent.process.kill());
        try_join_all(self.fleet.members().iter().map(install::drop_holdings)).await?;
        self.second_hub().process.stop().await?;
        self.second_hub().process.reset().await?;
        self.hub().process.reset().await?;
        self.baseline.restore(self.fleet.hub()).await?;
        self.hub().process.start()?;
        self.fleet.hub().kubectl(&["delete", "namespaces", "--selector", TEST_LABEL]).await?;
        self.connect_agents().await
    }

    async fn connect_agents(&self) -> Result<()> {
        self.hub_ready(self.hub()).await?;
        try_join_all(self.agents.iter().map(|agent| self.connect(agent))).await.map(drop)
    }

    /// Starts an agent that is not running, with a new join token if the hub does not know it.
    async fn connect(&self, agent: &Agent) -> Result<()> {
        let name = agent.cluster.name();
        agent.tap.reset();
        agent.process.reset().await?;
        let clusters = kube::Api::<resources::Cluster>::all(self.fleet.hub().client());
        if clusters.get_opt(name).await?.is_none_or(|cluster| cluster.identity().is_none()) {
            agent.process.set_usual("--join-token", &join(self.fleet.hub(), name).await?);
        }
        agent.process.start()?;
        let polled = |exchange: &Arc<Exchange>| exchange.path.starts_with(wire::ORDERS) && exchange.succeeded();
        let fetched = async || agent.tap.exchanges().into_iter().find(polled).map(drop).context("it has got none");
        agent.process.until("fetch its orders", fetched).await?;
        eventually(&format!("{name} to be ready and to have reported"), async || {
            let cluster = self.api().get(&format!("/clusters/{name}")).await?.with_status(200)?;
            ensure!(cluster["ready"] == true && !cluster["dynamicFacts"]["nodes"].is_null(), "it is {cluster}");
            Ok(())
        })
        .await
    }
}

fn running_urls(replicas: Vec<Replica>) -> impl Fn() -> Vec<String> {
    move || replicas.iter().filter(|replica| replica.process.is_running()).map(|replica| replica.url.clone()).collect()
}
