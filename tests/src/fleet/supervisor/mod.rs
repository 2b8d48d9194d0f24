//! The process that starts a fleet's clusters, owns their programs, and kills or restarts them on request.

mod control_plane;
mod dns;
mod network;
mod node;
mod provisioner;

use super::{
    BUSYBOX, Cluster, Component, MEMORY_CLASS, Nodes, SimulatedNode,
    control::{self, Request},
    layout::{Manifest, Site},
    sandbox::Plan,
    simulated,
};
use crate::process::{Daemon, log_tails};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};
use tokio::net::{TcpStream, UnixListener, UnixStream};

/// Every program of the fleet, by cluster and name.
#[derive(Default)]
struct Programs(Mutex<BTreeMap<(String, String), Program>>);

struct Program {
    command: Command,
    log: PathBuf,
    running: Option<Daemon>,
}

impl Programs {
    fn launch(&self, site: &Site, name: &str, arguments: &[String]) -> Result<()> {
        let is_old = site.oldest_kubernetes && name.starts_with("kube");
        let program = if is_old { xtask::tools::oldest_kubernetes(name) } else { name.into() };
        self.launch_from(site, name, &program, arguments)
    }

    fn launch_from(&self, site: &Site, name: &str, program: &Path, arguments: &[String]) -> Result<()> {
        let mut command = site.command(program);
        // Memory is plentiful and processor time is not, so Go collects garbage less often.
        command.args(arguments).env("GOGC", "200");
        let log = site.folder.join(format!("{name}.log"));
        let running = Some(Daemon::start(&command, &log)?);
        self.0.lock().insert((site.name.clone(), name.to_owned()), Program { command, log, running });
        Ok(())
    }

    fn set_running(&self, cluster: String, component: Component, wanted: bool) -> Result<()> {
        let name = match component {
            Component::ApiServer => "kube-apiserver",
            Component::ControllerManager => "kube-controller-manager",
            Component::Scheduler => "kube-scheduler",
            Component::Kubelet => "kubelet",
        };
        let (mut programs, key) = (self.0.lock(), (cluster, name.to_owned()));
        let program = programs.get_mut(&key).with_context(|| format!("{} has no {name}", key.0))?;
        if !wanted {
            program.running = None;
        } else if program.running.as_mut().is_none_or(|daemon| daemon.exit_status().is_some()) {
            program.running = Some(Daemon::start(&program.command, &program.log)?);
        }
        Ok(())
    }
}

/// Starts the fleet, prints its folder, and serves until standard input closes.
pub(super) async fn supervise(plan: Plan) -> Result<()> {
    crate::pki::install_provider();
    let (gone, owner_gone) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || gone.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())));
    let (folder, _removed_on_exit) = if plan.simulated {
        let builder = tempfile::Builder::new().prefix("fleet-").clone();
        let temporary = builder.tempdir_in("/dev/shm").or_else(|_| builder.tempdir())?;
        (temporary.path().to_owned(), Some(temporary))
    } else {
        (network::enclose().await?, None)
    };
    let programs = Arc::new(Programs::default());
    let outcome = tokio::select! {
        outcome = run(&plan, &folder, &programs) => outcome,
        _ = owner_gone => Ok(()),
    };
    programs.0.lock().clear();
    outcome
}

async fn run(plan: &Plan, folder: &Path, programs: &Arc<Programs>) -> Result<()> {
    fs::create_dir_all(folder.join("tmp"))?;
    let mut images = plan.images.clone();
    if !plan.simulated {
        images.push(folder.join("busybox.tar"));
        xtask::image::of_busybox(BUSYBOX, &folder.join("busybox.tar"))?;
    }
    let (mut sites, mut holders) = (Vec::new(), Vec::new());
    for (index, (name, nodes)) in (1..).zip(plan.layout.clusters(!plan.simulated)) {
        let mut site = network::on_loopback(folder, name, nodes)?;
        site.oldest_kubernetes = plan.layout.runs_oldest_kubernetes(name);
        if !plan.simulated {
            holders.push(network::isolate(&mut site, index).await?);
        }
        sites.push(site);
    }
    let starts = (1..).zip(&sites).map(async |(index, site)| {
        let started = start(site, index, &images, programs).await;
        started.with_context(|| format!("{} did not start\n{}", site.name, log_tails(&site.folder, 8)))
    });
    futures::future::try_join_all(starts).await?;
    Manifest { address: network::own_address(plan.simulated), sites }.write(folder)?;
    let listener = UnixListener::bind(folder.join(control::SOCKET))?;
    println!("{}", folder.display());
    loop {
        tokio::spawn(serve(listener.accept().await?.0, programs.clone()));
    }
}

async fn start(site: &Site, index: u8, images: &[PathBuf], programs: &Programs) -> Result<()> {
    let cluster = control_plane::start(site, index, programs).await?;
    match site.nodes {
        Nodes::None => {}
        Nodes::Real => {
            tokio::try_join!(node::start(site, &cluster, index, images, programs), dns::start(site, programs))?;
            cluster.add_class(MEMORY_CLASS, None).await?;
            tokio::spawn(provisioner::provide(cluster.clone()));
        }
        Nodes::Simulated => start_simulation(&cluster).await?,
    }
    cluster.create_namespace("default").await
}

async fn start_simulation(cluster: &Cluster) -> Result<()> {
    tokio::spawn(simulated::simulate(cluster.client(), "spec.nodeName!=".to_owned()));
    for number in 1..=2 {
        cluster.add_node(&SimulatedNode::new(&format!("{}-{number}", cluster.name()), "8", "32Gi")).await?;
    }
    Ok(())
}

async fn serve(mut stream: UnixStream, programs: Arc<Programs>) -> Result<()> {
    let outcome = match control::receive(&mut stream).await? {
        Request::Kill(cluster, component) => programs.set_running(cluster, component, false),
        Request::Start(cluster, component) => programs.set_running(cluster, component, true),
        Request::Dial(address) => {
            let mut target = TcpStream::connect(address).await?;
            control::answer(&mut stream, Ok(())).await?;
            return Ok(tokio::io::copy_bidirectional(&mut stream, &mut target).await.map(drop)?);
        }
    };
    control::answer(&mut stream, outcome).await
}
