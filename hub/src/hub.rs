//! One replica: what its parts share, and its life from start to shutdown.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use kube::{Api, Client, api::ListParams};
use tokio::{net::TcpListener, sync::watch, task::JoinSet};
use tokio_util::sync::CancellationToken;
use transship_api::resources::Application;
use transship_runtime::call;

use crate::{
    audit::Trail,
    cache::Cache,
    http::{self, Console, FactBudget, Gate, Load, Peer, Tls},
    lease::{Candidate, Election},
    metrics,
    options::Options,
    planner::Planner,
    relay::Lanes,
    snapshots::Snapshots,
};

/// Requests under way get this long to end. Long polls and waits end at once.
const DRAIN: Duration = Duration::from_secs(5);
/// The field manager of everything that the hub writes.
pub const MANAGER: &str = "transship-hub";

pub struct Hub {
    pub options: Options,
    pub client: Client,
    pub cache: Cache,
    pub trail: Trail,
    pub snapshots: Snapshots,
    pub gate: Gate,
    pub console: Console,
    pub load: Load,
    pub facts: FactBudget,
    pub lanes: Lanes,
    pub tallies: metrics::Tallies,
    pub leader: watch::Sender<Leader>,
    pub stopping: CancellationToken,
}

/// The replica that plans, as this one knows it.
#[derive(Clone)]
pub enum Leader {
    Unknown,
    Here(Arc<Planner>),
    Elsewhere(Arc<Peer>),
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    transship_runtime::start(options.log_format, options.log_level);
    let tls = options.tls_cert.clone().zip(options.tls_key.clone()).map(|(cert, key)| Tls::from_files(cert, key));
    let tls = tls.transpose()?;
    anyhow::ensure!(tls.is_some() != options.plain_http, "give either --tls-cert and --tls-key, or --plain-http");
    let console = Console::new(&options)?;
    let client = transship_runtime::connect().await?;
    check_definitions(&client).await?;
    let hub = Arc::new(Hub {
        cache: Cache::default(),
        trail: Trail::start(client.clone()),
        snapshots: Snapshots::new(client.clone(), &options.namespace),
        gate: Gate::new(options.rate_limit),
        console,
        load: Load::default(),
        facts: FactBudget::new(options.fact_writes),
        lanes: Lanes::default(),
        tallies: metrics::Tallies::default(),
        leader: watch::Sender::new(Leader::Unknown),
        stopping: CancellationToken::new(),
        client,
        options,
    });

    let mut servers = JoinSet::new();
    let main = bind(hub.options.listen, "--listen")?;
    servers.spawn(http::serve(main, tls.clone(), http::all_routes(&hub), hub.stopping.clone()));
    if let Some(address) = hub.options.agent_listen {
        let listener = bind(address, "--agent-listen")?;
        servers.spawn(http::serve(listener, tls, http::agent_routes(&hub), hub.stopping.clone()));
    }
    if let Some(address) = hub.options.metrics_listen {
        let listener = bind(address, "--metrics-listen")?;
        servers.spawn(http::serve(listener, None, metrics::routes(&hub), hub.stopping.clone()));
    }
    let peers = bind(peer_address(&hub.options), "--peer-listen")?;
    let (peer_tls, certificate) = Tls::for_peers()?;
    let candidate = Candidate::new(hub.options.listen, peers.local_addr()?, certificate)?;
    servers.spawn(http::serve(peers, Some(peer_tls), http::peer_routes(&hub), hub.stopping.clone()));
    tracing::info!(listen = %hub.options.listen, "the hub is listening");

    let election = Election::new(hub.clone(), candidate);
    tokio::select! {
        () = hub.cache.follow(&hub.client) => {}
        () = hub.facts.write_behind(&hub) => {}
        () = election.run() => {}
        signal = transship_runtime::shutdown_signal() => signal.context("signals cannot be received")?,
    }
    tracing::info!("the hub is shutting down");
    hub.stopping.cancel();
    let _ = tokio::time::timeout(DRAIN, async { tokio::join!(election.resign(), servers.join_all()) }).await;
    Ok(())
}

fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    http::listen(address).with_context(|| format!("{address} cannot be listened on; change {flag}"))
}

fn peer_address(options: &Options) -> SocketAddr {
    let own = Some(options.listen.ip()).filter(|ip| !ip.is_unspecified());
    options.peer_listen.unwrap_or(SocketAddr::new(own.unwrap_or(Ipv4Addr::LOCALHOST.into()), 0))
}

/// Missing CRDs are a mistake worth a clear end. An API server that is away is waited for.
async fn check_definitions(client: &Client) -> anyhow::Result<()> {
    let applications = Api::<Application>::all(client.clone());
    // Definitions that were applied a moment ago take up to a few seconds to be served.
    for _ in 0..20 {
        match call(applications.list_metadata(&ListParams::default().limit(1))).await {
            Err(error) if error.is_not_found() => tokio::time::sleep(Duration::from_millis(250)).await,
            _ => return Ok(()),
        }
    }
    anyhow::bail!("Transship's CRDs are not installed; run `transship-hub crds | kubectl apply --server-side -f -`")
}
