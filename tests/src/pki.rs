//! A private certificate authority with one server certificate.

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use std::{fs, path::Path};

/// Everything in PEM.
pub struct ServerIdentity {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

/// Of the kind that the hub's chart makes.
fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

impl ServerIdentity {
    /// Makes a new authority, and a certificate from it for these host names and addresses.
    pub fn generate(hosts: &[String]) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        authority.distinguished_name.push(DnType::CommonName, "Transship test authority");
        let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;
        let key = new_key()?;
        let certificate = CertificateParams::new(hosts)?.signed_by(&key, &authority)?;
        Ok(Self { ca: authority.pem(), certificate: certificate.pem(), key: key.serialize_pem() })
    }

    /// Writes `ca.crt`, `tls.crt` and `tls.key`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (name, pem) in [("ca.crt", &self.ca), ("tls.crt", &self.certificate), ("tls.key", &self.key)] {
            fs::write(folder.join(name), pem)?;
        }
        Ok(())
    }

    /// Settings for a TLS server that presents this certificate.
    pub fn server_config(&self) -> Result<rustls::ServerConfig> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes())?];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())?;
        let builder = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        Ok(builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?)
    }
}

/// Chooses the process's TLS implementation. Calling it again changes nothing.
pub fn install_provider() {
    drop(rustls::crypto::aws_lc_rs::default_provider().install_default());
}
