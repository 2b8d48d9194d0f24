//! The certificates that the listeners show.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use parking_lot::Mutex;
use rustls::{
    ConfigBuilder, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert, WantsServerCert},
    sign::CertifiedKey,
};
use tokio_rustls::TlsAcceptor;

/// The name in the certificate that replicas show each other.
pub const PEER_NAME: &str = "transship-peer";
/// Renewal is never urgent, and this keeps file reads out of most handshakes.
const RELOAD_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Tls(pub(super) TlsAcceptor);

impl Tls {
    /// Serves a certificate from files, and its successor once they change.
    pub fn from_files(certificate: PathBuf, key: PathBuf) -> anyhow::Result<Self> {
        let loaded = Mutex::new((Instant::now(), load(&certificate, &key)?));
        let resolver = Arc::new(Reloading { certificate, key, loaded });
        let mut config = builder()?.with_cert_resolver(resolver);
        // Agents come again and again, and are too many to remember. With a ticket they need no new signature.
        config.ticketer = rustls::crypto::aws_lc_rs::Ticketer::new()?;
        Ok(Self(Arc::new(config).into()))
    }

    /// A certificate that lives as long as this process, and its PEM for the Lease.
    pub fn for_peers() -> anyhow::Result<(Self, String)> {
        let made = rcgen::generate_simple_self_signed([PEER_NAME.to_owned()])?;
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        let config = builder()?.with_single_cert(vec![made.cert.der().clone()], key)?;
        Ok((Self(Arc::new(config).into()), made.cert.pem()))
    }
}

fn builder() -> Result<ConfigBuilder<ServerConfig, WantsServerCert>, rustls::Error> {
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    Ok(builder.with_safe_default_protocol_versions()?.with_no_client_auth())
}

#[derive(Debug)]
struct Reloading {
    certificate: PathBuf,
    key: PathBuf,
    loaded: Mutex<(Instant, Arc<CertifiedKey>)>,
}

impl ResolvesServerCert for Reloading {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let mut loaded = self.loaded.lock();
        if loaded.0.elapsed() > RELOAD_EVERY {
            loaded.0 = Instant::now();
            match load(&self.certificate, &self.key) {
                Ok(fresh) => loaded.1 = fresh,
                Err(error) => tracing::warn!(error = format!("{error:#}"), "the earlier certificate stays in use"),
            }
        }
        Some(loaded.1.clone())
    }
}

fn load(certificate: &Path, key: &Path) -> anyhow::Result<Arc<CertifiedKey>> {
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.with_context(|| format!("--tls-cert {} is not a readable PEM file", certificate.display()))?;
    let private = PrivateKeyDer::from_pem_file(key).ok();
    let private = private.with_context(|| format!("--tls-key {} is not a readable PEM private key", key.display()))?;
    let certified = CertifiedKey::from_der(chain, private, &rustls::crypto::aws_lc_rs::default_provider());
    Ok(Arc::new(certified.context("--tls-cert and --tls-key do not make a pair")?))
}
