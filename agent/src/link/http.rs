//! Single calls to the hub: HTTP/1.1, a signed token, a deadline and a bound on the answer.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use parking_lot::Mutex;
use reqwest::{Certificate, Client, Method, Response, header};
use serde::Serialize;
use transship_api::{
    identity::Bearer,
    limits, shorten,
    wire::{Problem, TIME_HEADER},
};
use transship_runtime::{
    metrics::{Counters, counters, label},
    now,
};

use crate::{
    identity::{Identity, KeySet},
    options::Run,
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
/// Far above a healthy call, and short enough to get away from a hub that hangs.
const DEADLINE: Duration = Duration::from_secs(10);
/// A connection beside the poll costs the hub about 30 KiB, so it is kept only for the calls that follow closely.
const IDLE_CONNECTION: Duration = Duration::from_secs(5);
const CA_CHECK: Duration = Duration::from_secs(1);
/// Smaller differences between the clocks are rounding and travel time.
const CLOCK_STEP_SECONDS: u64 = 2;
/// The largest snapshot and its header.
const ANSWER_BYTES: usize = limits::SNAPSHOT_BYTES + limits::AGENT_MESSAGE_BYTES;
const REASON_CHARACTERS: usize = 400;

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("the hub did not answer: {0}")]
    NoAnswer(String),
    #[error("the hub answered {status}: {reason}")]
    Answered { status: u16, reason: String, retry_after: Duration },
    #[error("this cluster has not joined yet")]
    NotJoined,
}

impl HubError {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Answered { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether the hub has said no, as opposed to not now.
    pub fn is_refusal(&self) -> bool {
        self.status().is_some_and(|status| (400..500).contains(&status) && !matches!(status, 407 | 408 | 429))
    }
}

impl From<reqwest::Error> for HubError {
    fn from(error: reqwest::Error) -> Self {
        Self::NoAnswer(format!("{:#}", anyhow::Error::from(error.without_url())))
    }
}

pub struct Call {
    pub method: Method,
    pub path: String,
    pub content_type: &'static str,
    pub body: Vec<u8>,
    pub deadline: Duration,
}

impl Call {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), content_type: "application/json", body: Vec::new(), deadline: DEADLINE }
    }

    pub fn json(method: Method, path: impl Into<String>, body: &impl Serialize) -> Self {
        // The wire types have only strings as keys, so they always serialize.
        Self { body: serde_json::to_vec(body).unwrap_or_default(), ..Self::new(method, path) }
    }
}

pub struct Hub {
    pub identity: Arc<Identity>,
    address: String,
    ca_file: Option<PathBuf>,
    connection: Mutex<Connection>,
    /// The hub's clock less this one, in seconds.
    clock_offset: AtomicI64,
    connected: AtomicBool,
    pub calls: Counters,
}

struct Connection {
    client: Client,
    /// What the CA file held when the client was made, and when it was last looked at.
    ca: Option<Vec<u8>>,
    checked: Instant,
}

fn client(address: &str, ca: Option<&[u8]>) -> anyhow::Result<Client> {
    let builder = Client::builder()
        .http1_only()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_DEADLINE)
        .pool_idle_timeout(IDLE_CONNECTION)
        .user_agent(concat!("transship-agent/", env!("CARGO_PKG_VERSION")));
    let builder = match ca {
        Some(ca) => {
            let certificates = Certificate::from_pem_bundle(ca).unwrap_or_default();
            ensure!(!certificates.is_empty(), "--ca-file holds no PEM certificate");
            builder.tls_certs_only(certificates)
        }
        None if address.starts_with("http:") => builder.tls_certs_only([]),
        None => builder,
    };
    builder.build().context("cannot set up TLS for the hub; give its CA with --ca-file")
}

impl Hub {
    pub fn new(options: &Run, identity: Arc<Identity>) -> anyhow::Result<Self> {
        let url = options.hub.as_ref().context("give the hub's address with --hub")?;
        ensure!(!(options.plain_http && options.ca_file.is_some()), "give either --ca-file or --plain-http");
        match (url.scheme(), options.plain_http) {
            ("https", false) | ("http", true) => {}
            ("https", true) => bail!("--hub begins with https://, so leave out --plain-http"),
            _ => bail!("--hub must begin with https://, or with http:// if --plain-http is given"),
        }
        let read =
            |file: &PathBuf| std::fs::read(file).with_context(|| format!("cannot read --ca-file {}", file.display()));
        let (address, ca) =
            (url.as_str().trim_end_matches('/').to_owned(), options.ca_file.as_ref().map(read).transpose()?);
        let connection =
            Mutex::new(Connection { client: client(&address, ca.as_deref())?, ca, checked: Instant::now() });
        Ok(Self {
            identity,
            address,
            ca_file: options.ca_file.clone(),
            connection,
            clock_offset: AtomicI64::new(0),
            connected: AtomicBool::new(false),
            calls: counters(["ok", "refused", "failed"].map(|it| label("outcome", it))),
        })
    }

    /// Whether the last poll was answered.
    pub fn is_connected(&self) -> bool {
        self.connected.load(Ordering::Relaxed)
    }

    pub fn set_connected(&self, connected: bool) {
        self.connected.store(connected, Ordering::Relaxed);
    }

    pub fn clock_offset(&self) -> i64 {
        self.clock_offset.load(Ordering::Relaxed)
    }

    /// The client for the CA file as it is now. A file that cannot be used leaves the last good one in force.
    fn client(&self) -> Client {
        let mut connection = self.connection.lock();
        if let Some(file) = self.ca_file.as_ref().filter(|_| connection.checked.elapsed() > CA_CHECK) {
            connection.checked = Instant::now();
            if let Some(ca) = std::fs::read(file).ok().filter(|ca| connection.ca.as_ref() != Some(ca)) {
                match client(&self.address, Some(&ca)) {
                    Ok(client) => connection.client = client,
                    Err(error) => tracing::warn!("the old CA stays in use: {error:#}"),
                }
                connection.ca = Some(ca);
            }
        }
        connection.client.clone()
    }

    /// The address and the CA, for a mover.
    pub fn whereabouts(&self) -> (String, Option<String>) {
        let ca = self.connection.lock().ca.clone();
        (self.address.clone(), ca.map(|ca| String::from_utf8_lossy(&ca).into_owned()))
    }

    /// Calls as this cluster.
    pub async fn send(&self, call: &Call) -> Result<Vec<u8>, HubError> {
        let keys = self.identity.current().ok_or(HubError::NotJoined)?;
        self.send_as(Some(&keys), call).await
    }

    /// Calls with a token from these keys, or with none. A token that was refused for its date is made again.
    pub async fn send_as(&self, keys: Option<&KeySet>, call: &Call) -> Result<Vec<u8>, HubError> {
        let offset = self.clock_offset.load(Ordering::Relaxed);
        let answer = match self.attempt(keys, call).await {
            Err(error) if error.status() == Some(401) && self.clock_offset.load(Ordering::Relaxed) != offset => {
                self.attempt(keys, call).await
            }
            answer => answer,
        };
        let outcome = answer.as_ref().err().map_or("ok", |error| if error.is_refusal() { "refused" } else { "failed" });
        self.calls.get_or_create(&label("outcome", outcome)).inc();
        answer
    }

    async fn attempt(&self, keys: Option<&KeySet>, call: &Call) -> Result<Vec<u8>, HubError> {
        let mut request = self.client().request(call.method.clone(), format!("{}{}", self.address, call.path));
        if let Some(keys) = keys {
            let at_the_hub = (now().millis() / 1_000).saturating_add(self.clock_offset.load(Ordering::Relaxed));
            let token = keys.signing.sign(&keys.cluster, &Bearer::current(at_the_hub));
            request = request.bearer_auth(token.map_err(|error| HubError::NoAnswer(error.to_string()))?);
        }
        if !call.body.is_empty() {
            request = request.header(header::CONTENT_TYPE, call.content_type).body(call.body.clone());
        }
        let response = request.timeout(call.deadline).send().await?;
        let number = |name: &str| response.headers().get(name)?.to_str().ok()?.parse::<i64>().ok();
        if let Some(offset) = number(TIME_HEADER).map(|theirs| theirs.saturating_sub(now().millis() / 1_000))
            && offset.abs_diff(self.clock_offset.load(Ordering::Relaxed)) > CLOCK_STEP_SECONDS
        {
            self.clock_offset.store(offset, Ordering::Relaxed);
        }
        let retry_after = Duration::from_secs(number("retry-after").unwrap_or(0).max(0).unsigned_abs());
        let (status, from_hub) = (response.status(), number(TIME_HEADER).is_some());
        let body = bounded_body(response).await?;
        if status.is_success() {
            return Ok(body);
        }
        let reason = match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) => shorten(&problem.reason, REASON_CHARACTERS),
            // A proxy's 404 must not pass as the hub's word that a snapshot is gone.
            Err(_) if !from_hub && retry_after.is_zero() => {
                return Err(HubError::NoAnswer(format!("something else at its address answered {status}")));
            }
            Err(_) => status.canonical_reason().unwrap_or_default().to_owned(),
        };
        Err(HubError::Answered { status: status.as_u16(), reason, retry_after })
    }
}

async fn bounded_body(mut response: Response) -> Result<Vec<u8>, HubError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > ANSWER_BYTES {
            return Err(HubError::NoAnswer(format!("its answer is above {} MiB", ANSWER_BYTES >> 20)));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
