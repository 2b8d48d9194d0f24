//! One simulated agent's calls: its own TLS connections and tokens, with the real agent's deadlines and pauses.

use crate::rig::Rig;
use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::{Method, Request, Response, header};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustls::{
    ClientConfig, RootCertStore,
    client::Resumption,
    pki_types::{CertificateDer, pem::PemObject},
};
use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};
use tokio::{
    net::TcpStream,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsConnector;
use transship_api::{
    ClusterName,
    identity::{Bearer, SigningKey},
    wire,
};
use transship_runtime::{Backoff, now};

const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_secs(10);
const POLL_DEADLINE: Duration = Duration::from_secs(25);
const IDLE_CONNECTION: Duration = Duration::from_secs(5);
const UNANSWERED: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(2));
const OVERLOAD: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(16));
/// All agents share one process. These bounds keep its own processor time and file descriptors from failing their calls.
const HANDSHAKES_AT_ONCE: usize = 256;
const CALLS_AT_ONCE: usize = 1_000;
/// Room for the tickets of one server.
const SESSIONS: usize = 32;

type Connection = SendRequest<Full<Bytes>>;

/// The way to the hub, which all simulated agents share.
pub struct Network {
    address: SocketAddr,
    tls: ClientConfig,
    handshakes: Semaphore,
    calls: Semaphore,
    polls: AtomicU64,
    turned_away: AtomicU64,
}

impl Network {
    pub fn to(rig: &Rig) -> Result<Arc<Self>> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(rig.folder().join("ca.crt"))?)?;
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        Ok(Arc::new(Self {
            address: rig.hub().url.trim_start_matches("https://").parse()?,
            tls: builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth(),
            handshakes: Semaphore::new(HANDSHAKES_AT_ONCE),
            calls: Semaphore::new(CALLS_AT_ONCE),
            polls: AtomicU64::new(0),
            turned_away: AtomicU64::new(0),
        }))
    }

    /// The polls that were answered so far.
    pub fn polls(&self) -> u64 {
        self.polls.load(Ordering::Relaxed)
    }

    /// The calls that were answered with 429 so far.
    pub fn turned_away(&self) -> u64 {
        self.turned_away.load(Ordering::Relaxed)
    }

    async fn connect(&self, tls: &TlsConnector) -> Result<Connection> {
        let _turn = self.handshakes.acquire().await?;
        let connecting = async {
            let stream = TcpStream::connect(self.address).await?;
            stream.set_nodelay(true)?;
            // They all have one address, whose ports would run out if closed ones were kept.
            stream.set_zero_linger()?;
            let stream = tls.connect(self.address.ip().into(), stream).await?;
            let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
            tokio::spawn(connection);
            anyhow::Ok(sender)
        };
        timeout(CONNECT_DEADLINE, Box::pin(connecting)).await?
    }
}

pub struct Link {
    pub name: ClusterName,
    pub key: SigningKey,
    pub round_trip: Duration,
    network: Arc<Network>,
    /// It resumes its own sessions, as a real agent does.
    tls: TlsConnector,
    idle: Mutex<Vec<(Connection, Instant)>>,
    token: Mutex<Option<(Bearer, String)>>,
}

impl Link {
    pub fn new(network: &Arc<Network>, name: ClusterName, round_trip: Duration) -> Result<Self> {
        let (key, network) = (SigningKey::generate()?, network.clone());
        let mut tls = network.tls.clone();
        tls.resumption = Resumption::in_memory_sessions(SESSIONS);
        let tls = Arc::new(tls).into();
        Ok(Self { name, key, round_trip, network, tls, idle: Mutex::default(), token: Mutex::default() })
    }

    /// The one that a real agent would send now.
    fn token(&self) -> Result<String> {
        let (current, mut last) = (Bearer::current(now().millis() / 1_000), self.token.lock());
        match last.as_ref().filter(|(bearer, _)| *bearer == current) {
            Some((_, token)) => Ok(token.clone()),
            None => Ok(last.insert((current, self.key.sign(&self.name, &current)?)).1.clone()),
        }
    }

    /// Calls until the hub takes it. `None`: the session has ended. Any other refusal is an error.
    pub async fn call(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Option<Bytes>> {
        let (body, mut unanswered, mut overload) = (Bytes::from(body), UNANSWERED, OVERLOAD);
        loop {
            self.travel().await;
            let Ok(answer) = Box::pin(self.attempt(method.clone(), path, body.clone())).await else {
                unanswered.pause().await;
                continue;
            };
            self.travel().await;
            let asked = answer.headers().get(header::RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
            let asked = asked.map(Duration::from_secs);
            match answer.status().as_u16() {
                200 | 204 => return Ok(Some(answer.into_body())),
                409 => return Ok(None),
                429 => {
                    self.network.turned_away.fetch_add(1, Ordering::Relaxed);
                    sleep(asked.context("the hub answered 429 without Retry-After")? + overload.next_pause()).await;
                }
                503 => sleep(unanswered.next_pause().max(asked.unwrap_or_default())).await,
                status => bail!("{}: {path} was answered {status}: {:?}", self.name, answer.body()),
            }
        }
    }

    async fn travel(&self) {
        if !self.round_trip.is_zero() {
            sleep(self.round_trip / 2).await;
        }
    }

    async fn attempt(&self, method: Method, path: &str, body: Bytes) -> Result<Response<Bytes>> {
        let is_poll = path.starts_with(wire::ORDERS);
        let _turn = if is_poll { None } else { Some(self.network.calls.acquire().await?) };
        let kept = {
            let mut idle = self.idle.lock();
            idle.retain(|(connection, since)| !connection.is_closed() && since.elapsed() < IDLE_CONNECTION);
            idle.pop()
        };
        let mut connection = match kept {
            Some((connection, _)) => connection,
            None => self.network.connect(&self.tls).await?,
        };
        let request = Request::builder().method(method).uri(path).header(header::HOST, "hub");
        let request = request.header(header::AUTHORIZATION, format!("Bearer {}", self.token()?));
        let request = request.header(header::CONTENT_TYPE, "application/json").body(Full::new(body))?;
        let exchange = async {
            connection.ready().await?;
            let (head, body) = connection.send_request(request).await?.into_parts();
            anyhow::Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
        };
        let answer = timeout(if is_poll { POLL_DEADLINE } else { DEADLINE }, exchange).await??;
        ensure!(answer.headers().contains_key(wire::TIME_HEADER), "something else than the hub answered");
        self.network.polls.fetch_add(u64::from(is_poll && answer.status().is_success()), Ordering::Relaxed);
        if !answer.headers().contains_key(header::CONNECTION) {
            self.idle.lock().push((connection, Instant::now()));
        }
        Ok(answer)
    }
}
