//! The hub's flags.

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand};
use transship_api::{Namespace, Span};
use transship_runtime::LogFormat;

use crate::http::OidcOptions;

#[derive(Parser)]
#[command(name = "transship-hub", version, about)]
pub struct Invocation {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the CustomResourceDefinitions
    Crds,
}

#[derive(Args)]
pub struct Options {
    /// Where to serve the HTTP API
    #[arg(long, env = "TRANSSHIP_LISTEN", value_name = "ADDR", default_value = "0.0.0.0:8443")]
    pub listen: SocketAddr,
    /// Also serve the agents' routes, and nothing else, here
    #[arg(long, env = "TRANSSHIP_AGENT_LISTEN", value_name = "ADDR")]
    pub agent_listen: Option<SocketAddr>,
    /// Where other replicas reach this one [default: a free port at the address of --listen, or at 127.0.0.1]
    #[arg(long, env = "TRANSSHIP_PEER_LISTEN", value_name = "ADDR")]
    pub peer_listen: Option<SocketAddr>,
    /// Serve facts as Prometheus metrics here, over plain HTTP and to anyone
    #[arg(long, env = "TRANSSHIP_METRICS_LISTEN", value_name = "ADDR")]
    pub metrics_listen: Option<SocketAddr>,
    /// Keep a SIG Multicluster ClusterProfile for each cluster in this namespace
    #[arg(long, env = "TRANSSHIP_CLUSTER_PROFILES", value_name = "NAMESPACE")]
    pub cluster_profiles: Option<Namespace>,
    /// The certificate chain, as PEM. It is read again when it changes
    #[arg(long, env = "TRANSSHIP_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, env = "TRANSSHIP_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Serve without TLS, behind a proxy that ends it
    #[arg(long, env = "TRANSSHIP_PLAIN_HTTP")]
    pub plain_http: bool,
    /// The hub's own namespace, for its Lease and the sealed snapshots
    #[arg(long, env = "TRANSSHIP_NAMESPACE", default_value = "transship-system")]
    pub namespace: Namespace,
    /// Record what the hub would do, and move and stop nothing
    #[arg(long, env = "TRANSSHIP_OBSERVE")]
    pub observe: bool,
    /// The URL at which agents reach the hub, for `transship join` to print
    #[arg(long, env = "TRANSSHIP_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<String>,
    /// The private CA that agents trust the hub by, for `transship join` to print
    #[arg(long, env = "TRANSSHIP_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// The most moves at once
    #[arg(long, env = "TRANSSHIP_MAX_MOVES", value_name = "N", default_value = "20")]
    pub max_moves: NonZeroU32,
    /// How long an agent may be unheard before its cluster is not Ready
    #[arg(long, env = "TRANSSHIP_SILENT_AFTER", value_name = "DURATION", default_value = "45s")]
    #[arg(value_parser = between_3s_and_1h)]
    pub silent_after: Duration,
    /// Requests a second for each user or service. Agents get four times as many
    #[arg(long, env = "TRANSSHIP_RATE_LIMIT", value_name = "N", default_value = "50")]
    pub rate_limit: NonZeroU32,
    /// Writes a second for the routine facts of all agents. Changes beyond it wait their turn
    #[arg(long, env = "TRANSSHIP_FACT_WRITES", value_name = "N", default_value = "4")]
    pub fact_writes: NonZeroU32,
    /// Post audit records here, as NDJSON
    #[arg(long, env = "TRANSSHIP_AUDIT_COLLECTOR", value_name = "URL", hide_env_values = true)]
    pub audit_collector: Option<reqwest::Url>,
    /// How long audit records are kept
    #[arg(long, env = "TRANSSHIP_AUDIT_KEEP", value_name = "DURATION", default_value = "400d")]
    pub audit_keep: Span,
    /// The addresses at or below which a PriceList may be refreshed, with commas between them
    #[arg(long, env = "TRANSSHIP_PRICE_SOURCES", value_name = "URL", value_delimiter = ',')]
    pub price_sources: Vec<transship_download::Address>,
    /// A folder with one file for each key that a refresh may name
    #[arg(long, env = "TRANSSHIP_PRICE_KEYS", value_name = "FOLDER")]
    pub price_keys: Option<PathBuf>,
    #[command(flatten)]
    pub oidc: OidcOptions,
    /// Serve the console's files from this folder, for work on them without a build
    #[arg(long, env = "TRANSSHIP_CONSOLE_FOLDER", value_name = "FOLDER", hide = true)]
    pub console_folder: Option<PathBuf>,
    #[arg(long, env = "TRANSSHIP_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    #[arg(long, env = "TRANSSHIP_LOG_LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

impl Options {
    /// How long a poll is held. Three fit into the silence limit, and one is well within a proxy's 30 s.
    pub fn poll_hold(&self) -> Duration {
        (self.silent_after / 3).min(Duration::from_secs(20))
    }
}

fn between_3s_and_1h(text: &str) -> Result<Duration, String> {
    let duration = Duration::from(text.parse::<Span>().map_err(|error| error.to_string())?);
    if (3..=3_600).contains(&duration.as_secs()) { Ok(duration) } else { Err("give between 3s and 1h".to_owned()) }
}
