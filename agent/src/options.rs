//! The command line.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Context;
use clap::{Args, Parser, Subcommand};
use transship_api::{AppKey, Namespace, Span, wire::OpenNamespaces};
use transship_runtime::LogFormat;
use transship_snapshot::volumes::MoverImage;

const SYSTEM_NAMESPACES: [&str; 3] = ["kube-system", "kube-public", "kube-node-lease"];
const PROXY_VARIABLES: [&str; 6] = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"];
const MOVER_RESOURCES: &str = r#"{"requests":{"cpu":"50m","memory":"64Mi"},"limits":{"memory":"2Gi"}}"#;

/// Reports this cluster's facts to a Transship hub and carries out its orders. It only dials out.
#[derive(Parser)]
#[command(name = "transship-agent", version)]
pub struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Run,
    /// The agent's own namespace, which holds its keys and records.
    #[arg(long, global = true, env = "TRANSSHIP_NAMESPACE", default_value = "transship-system")]
    pub namespace: Namespace,
    /// How to write the log.
    #[arg(long, env = "TRANSSHIP_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// One of error, warn, info, debug and trace.
    #[arg(long, env = "TRANSSHIP_LOG_LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

#[derive(Args)]
pub struct Run {
    /// The hub's address, such as https://hub.example.com.
    #[arg(long, env = "TRANSSHIP_HUB", value_name = "URL")]
    pub hub: Option<reqwest::Url>,
    /// The token from `transship join`. It is not needed once the cluster has joined.
    #[arg(long, env = "TRANSSHIP_JOIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    pub join_token: Option<String>,
    #[command(flatten)]
    pub scope: Scope,
    /// Trust only these PEM certificates for the hub. The file is read again when it changes.
    #[arg(long, env = "TRANSSHIP_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// Allow a hub address that begins with http://.
    #[arg(long, env = "TRANSSHIP_PLAIN_HTTP")]
    pub plain_http: bool,
    /// Serve /healthz, /readyz and /metrics on this address.
    #[arg(long, env = "TRANSSHIP_PROBE_LISTEN", value_name = "ADDR")]
    pub probe_listen: Option<SocketAddr>,
    /// Exchange snapshots only with the clusters whose fingerprints this file lists.
    #[arg(long, env = "TRANSSHIP_PEER_KEYS", value_name = "FILE")]
    pub peer_keys: Option<PathBuf>,
    /// Keep nodes and prices from the hub, and quote here with the prices in this YAML file.
    #[arg(long, env = "TRANSSHIP_PRIVATE_PRICING", value_name = "FILE")]
    pub private_pricing: Option<PathBuf>,
    /// Replace the signing and sealing keys when they are this old.
    #[arg(long, env = "TRANSSHIP_ROTATE_AFTER", default_value = "30d", value_name = "DURATION")]
    pub rotate_after: Span,
    /// How often the facts that no watch gives are read again.
    #[arg(long, env = "TRANSSHIP_REFRESH_FACTS", default_value = "30s", value_name = "DURATION")]
    pub refresh_facts: Span,
    /// How often the hub is told what runs here, for the bill. 0s tells it nothing.
    #[arg(long, env = "TRANSSHIP_METER_EVERY", default_value = "5m", value_name = "DURATION")]
    pub meter_every: Span,
    /// Take the pods' use from this Prometheus, and not from the metrics API.
    #[arg(long, env = "TRANSSHIP_PROMETHEUS", hide_env_values = true, value_name = "URL")]
    pub prometheus: Option<reqwest::Url>,
    #[command(flatten)]
    pub movers: Movers,
}

#[derive(Args)]
pub struct Movers {
    /// The image of the pods that copy volumes. Without one, none are copied.
    #[arg(long, env = "TRANSSHIP_MOVER_IMAGE", value_name = "IMAGE")]
    mover_image: Option<String>,
    /// The Secrets, in each opened namespace, with which that image is pulled.
    #[arg(long, env = "TRANSSHIP_MOVER_PULL_SECRETS", value_delimiter = ',', value_name = "NAMES")]
    mover_pull_secrets: Vec<String>,
    /// The requests and limits of those pods.
    #[arg(long, env = "TRANSSHIP_MOVER_RESOURCES", default_value = MOVER_RESOURCES, value_name = "JSON")]
    mover_resources: String,
}

impl Movers {
    /// Movers reach the hub through the agent's own proxy.
    pub fn image(&self) -> anyhow::Result<Option<MoverImage>> {
        let resources: k8s_openapi::api::core::v1::ResourceRequirements =
            serde_json::from_str(&self.mover_resources)
                .with_context(|| format!("--mover-resources must be like {MOVER_RESOURCES}"))?;
        let proxy = PROXY_VARIABLES.into_iter().filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        Ok(self.mover_image.clone().filter(|name| !name.is_empty()).map(|name| MoverImage {
            name,
            pull_secrets: self.mover_pull_secrets.clone(),
            resources: serde_json::json!(resources),
            environment: proxy.collect(),
        }))
    }
}

#[derive(Args)]
pub struct Scope {
    /// The namespaces that are opened to the agent, with commas between them.
    #[arg(long, env = "TRANSSHIP_NAMESPACES", value_delimiter = ',')]
    namespaces: Vec<Namespace>,
    /// Open every namespace but kube-system, kube-public, kube-node-lease and the agent's own.
    #[arg(long, env = "TRANSSHIP_ALL_NAMESPACES")]
    all_namespaces: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print what the agent needs besides RBAC: its own CRD, and the guard.
    Manifests(Scope),
    /// Check settings for facts, without a cluster.
    CheckFacts {
        /// YAML with `expressions`, `withhold` and `latencyTargets`.
        file: PathBuf,
    },
    /// Find out why this agent does not reach the hub, or cannot work.
    Doctor {
        /// Unless --hub is given, take the flags of the agent that runs as this process.
        #[arg(long, env = "TRANSSHIP_PROCESS", default_value = "1", value_name = "PID")]
        process: u32,
    },
    /// Print the fingerprint by which other clusters pin this one.
    Fingerprint,
    /// Guard against an application and stop it, whatever the hub orders.
    Stop(Target),
    /// Lift an application's guard and resume it, whatever the hub orders.
    Lift(Target),
    /// End a `stop` or a `lift`, and follow the hub's orders again.
    Follow(Target),
    /// Vouch that a node is powered off, so that the pods that vanished from it count as stopped.
    NodeIsOff {
        /// The node's name.
        node: String,
    },
}

#[derive(Args)]
pub struct Target {
    /// The application, as it is named in this cluster.
    #[arg(value_name = "NAMESPACE/APPLICATION")]
    pub application: AppKey,
}

impl Scope {
    pub fn opened(&self, own: &Namespace) -> anyhow::Result<OpenNamespaces> {
        anyhow::ensure!(
            self.all_namespaces == self.namespaces.is_empty(),
            "give either --namespaces a,b or --all-namespaces"
        );
        anyhow::ensure!(
            !self.namespaces.contains(own),
            "--namespaces lists {own}, which holds the agent's keys; run the agent in a namespace of its own"
        );
        let system = SYSTEM_NAMESPACES.iter().filter_map(|name| name.parse().ok());
        Ok(OpenNamespaces {
            names: self.namespaces.iter().cloned().collect(),
            all: self.all_namespaces,
            except: system.chain([own.clone()]).filter(|_| self.all_namespaces).collect(),
        })
    }
}
