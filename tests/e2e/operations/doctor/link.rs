//! The way to the hub: its address, its certificate, a proxy, and the clock.

use std::{net::SocketAddr, path::Path, process::Command, sync::Arc};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpListener,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};
use transship_tests::{
    pki::ServerIdentity,
    rig::{self, ConnectProxy},
};

use super::{Diagnosis, deaf_address};

/// A server that is no hub, and gives every request this status.
async fn stranger(status: u16, identity: Option<&ServerIdentity>) -> Result<(DropGuard, SocketAddr)> {
    async fn answer(mut stream: impl AsyncRead + AsyncWrite + Unpin, status: u16) -> std::io::Result<u64> {
        stream.read_u8().await?;
        stream.write_all(format!("HTTP/1.1 {status} No\r\ncontent-length: 0\r\n\r\n").as_bytes()).await?;
        stream.flush().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    }
    let tls = identity.map(ServerIdentity::server_config).transpose()?.map(|it| TlsAcceptor::from(Arc::new(it)));
    let (listener, stop) = (TcpListener::bind("127.0.0.1:0").await?, CancellationToken::new());
    let address = listener.local_addr()?;
    tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
        while let Ok((stream, _)) = listener.accept().await {
            drop(match &tls {
                Some(tls) => async { answer(tls.accept(stream).await?, status).await }.await,
                None => answer(stream, status).await,
            });
        }
    }));
    Ok((stop.drop_guard(), address))
}

/// Like one from `openssl req -x509`.
fn its_own_authority() -> Result<ServerIdentity> {
    let (mut params, key) = (CertificateParams::new(["127.0.0.1".to_owned()])?, KeyPair::generate()?);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key)?.pem();
    Ok(ServerIdentity { ca: certificate.clone(), certificate, key: key.serialize_pem() })
}

fn doctor(mut command: Command, url: &str, ca: &Path) -> Command {
    command.args(["doctor", "--link-only", "--hub", url, "--ca-file"]).arg(ca).env("KUBECONFIG", "/dev/null");
    for variable in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(variable).env_remove(variable.to_lowercase());
    }
    command
}

async fn examine(url: &str, ca: &Path) -> Result<Diagnosis> {
    Diagnosis::of(&mut doctor(Command::new("transship"), url, ca)).await
}

#[test]
fn a_wrong_address_or_certificate_is_explained() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, ca, folder) = (&rig.hub().url, rig.folder().join("ca.crt"), tempfile::tempdir()?);
        examine(hub, &ca).await?.is_sound()?.has("ok certificate", "trusted")?.has("ok hub", "ready")?;

        let (_bound, deaf) = deaf_address()?;
        let ((_a, website), (_b, gateway)) = (stranger(404, None).await?, stranger(503, None).await?);
        for (url, check, text) in [
            ("hub.example:443".to_owned(), "address", "like https://"),
            // No resolver is asked about a label this long.
            (format!("https://{}.invalid", "a".repeat(64)), "address", "does not resolve"),
            (format!("https://{deaf}"), "address", "accepts no connection"),
            (format!("https://{website}"), "address", "does not speak TLS"),
            (hub.replace("https:", "http:"), "address", "with https://"),
            (format!("{hub}/console/x/y"), "address", "remove the path"),
            (format!("http://{website}"), "address", "other than the hub answers 404"),
            (format!("http://{gateway}"), "hub", "no hub behind it"),
        ] {
            examine(&url, &ca).await?.has_only(check, text)?;
        }
        if !rig.fleet().lacks_real_nodes() {
            let walled = format!("https://{}", rig.cluster("cloud-a")?.fabric_address());
            examine(&walled, &ca).await?.has_only("address", "firewall")?;
        }

        let other = ServerIdentity::generate(&["other.example".to_owned()])?;
        other.write(folder.path())?;
        let ((_c, misnamed), others_ca) = (stranger(200, Some(&other)).await?, folder.path().join("ca.crt"));
        examine(hub, &others_ca).await?.has_only("certificate", "give the hub's CA as --ca-file")?;
        examine(hub, &folder.path().join("tls.key")).await?.has_only("certificate", "no PEM certificate")?;
        examine(&format!("https://{misnamed}"), &others_ca).await?.has_only("certificate", "other.example")?;
        let marked = folder.path().join("marked.crt");
        std::fs::write(&marked, format!("\u{feff}{}", std::fs::read_to_string(&ca)?))?;
        examine(hub, &marked).await?.has_only("certificate", "byte-order mark")?;

        let lone = its_own_authority()?;
        lone.write(folder.path())?;
        let (_d, self_signed) = stranger(200, Some(&lone)).await?;
        examine(&format!("https://{self_signed}"), &others_ca).await?.has_only("certificate", "CA:FALSE")
    })
}

#[test]
fn a_proxy_in_the_way_is_explained_and_its_password_is_not_shown() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, ca, (_bound, deaf)) = (&rig.hub().url, rig.folder().join("ca.crt"), deaf_address()?);
        let target: SocketAddr = hub.trim_start_matches("https://").parse()?;
        let through = async |proxy: &str, exempt: &str| {
            let mut command = doctor(Command::new("transship"), hub, &ca);
            let proxy = proxy.replace("://", "://user:hunter2@");
            let told = Diagnosis::of(command.env("HTTPS_PROXY", proxy).env("NO_PROXY", exempt)).await?;
            assert!(!told.0.contains("hunter2"), "{}", told.0);
            anyhow::Ok(told)
        };
        let (open, closed) =
            (ConnectProxy::start(deaf.ip(), target).await?, ConnectProxy::start(deaf.ip(), deaf).await?);
        let (_running, demanding) = stranger(407, None).await?;

        through(open.url(), "").await?.is_sound()?.has("ok proxy", "accepts")?;
        assert_eq!(open.tunnels(), 1);
        through(&format!("http://{deaf}"), "").await?.has_only("proxy", "accepts no connection")?;
        through(&format!("http://{demanding}"), "").await?.has_only("proxy", "credentials")?;
        through(closed.url(), "").await?.has_only("proxy", "opens no tunnel")?;
        through(closed.url(), &target.ip().to_string()).await?.is_sound().map(drop)
    })
}

#[test]
fn a_wrong_clock_is_explained() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let at = async |time: &str| {
            let mut faked = Command::new("faketime");
            faked.args(["-m", "--exclude-monotonic", "-f", time, "transship"]);
            Diagnosis::of(&mut doctor(faked, &rig.hub().url, &rig.folder().join("ca.crt"))).await
        };
        at("+600").await?.is_sound()?.has("WARNING clock", "ahead of the hub's")?;
        at("-600").await?.is_sound()?.has("WARNING clock", "behind the hub's")?;
        // The test certificates hold from 1975 to 4096.
        at("@1971-01-01 00:00:00").await?.has_only("clock", "not valid yet")?;
        at("@4100-01-01 00:00:00").await?.has_only("certificate", "has expired")
    })
}
