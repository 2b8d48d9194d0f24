//! etcd, the API server, the controller manager and the scheduler of one cluster.

use super::{Programs, network};
use crate::{
    fleet::{Cluster, layout::Site},
    pki::ServerIdentity,
    ports,
};
use anyhow::Result;
use std::fs;

pub(super) async fn start(site: &Site, index: u8, programs: &Programs) -> Result<Cluster> {
    let services = network::services(index);
    write_credentials(site, &services)?;
    let cluster = Cluster::connect(site.clone()).await?;
    fs::write(cluster.kubeconfig(), cluster.kubeconfig_for(site.api, &site.admin_token)?)?;

    let store = format!("http://127.0.0.1:{}", ports::reserve()?);
    let etcd = [
        format!("--data-dir={}", site.file("etcd")),
        format!("--listen-client-urls={store}"),
        format!("--advertise-client-urls={store}"),
        format!("--listen-peer-urls=http://127.0.0.1:{}", ports::reserve()?),
        "--unsafe-no-fsync".into(),
        "--logger=zap".into(),
        "--log-level=warn".into(),
    ];
    programs.launch(site, "etcd", &etcd)?;
    programs.launch(site, "kube-apiserver", &api_server(site, &store, &services))?;
    cluster.api_ready().await?;

    // The default rates of 20 and 50 requests a second would make parallel tests queue.
    let client = [
        format!("--kubeconfig={}", site.file("kubeconfig")),
        "--leader-elect=false".into(),
        "--secure-port=0".into(),
        "--kube-api-qps=500".into(),
        "--kube-api-burst=1000".into(),
    ];
    let controllers = [
        format!("--service-account-private-key-file={}", site.file("accounts.key")),
        format!("--root-ca-file={}", site.file("ca.crt")),
        format!("--flex-volume-plugin-dir={}", site.file("volume-plugins")),
    ];
    programs.launch(site, "kube-controller-manager", &[&client[..], &controllers].concat())?;
    programs.launch(site, "kube-scheduler", &client)?;
    Ok(cluster)
}

fn write_credentials(site: &Site, services: &str) -> Result<()> {
    let hosts = [site.fabric.to_string(), site.api.ip().to_string(), format!("{services}.1"), "127.0.0.1".into()];
    ServerIdentity::generate(&hosts)?.write(&site.folder)?;
    let accounts = rcgen::KeyPair::generate()?;
    fs::write(site.file("accounts.key"), accounts.serialize_pem())?;
    fs::write(site.file("accounts.pub"), accounts.public_key_pem())?;
    // The API server reads it again when a test adds an OpenID Connect provider.
    let providers = r#"{"apiVersion": "apiserver.config.k8s.io/v1beta1", "kind": "AuthenticationConfiguration"}"#;
    fs::write(site.file("authentication.json"), providers)?;
    Ok(fs::write(site.file("tokens.csv"), format!("{},admin,admin,system:masters\n", site.admin_token))?)
}

fn api_server(site: &Site, store: &str, services: &str) -> Vec<String> {
    let mut arguments = vec![
        format!("--etcd-servers={store}"),
        format!("--advertise-address={}", site.fabric),
        format!("--secure-port={}", site.api.port()),
        format!("--service-cluster-ip-range={services}.0/16"),
        format!("--tls-cert-file={}", site.file("tls.crt")),
        format!("--tls-private-key-file={}", site.file("tls.key")),
        format!("--client-ca-file={}", site.file("ca.crt")),
        format!("--token-auth-file={}", site.file("tokens.csv")),
        format!("--authentication-config={}", site.file("authentication.json")),
        format!("--service-account-key-file={}", site.file("accounts.pub")),
        format!("--service-account-signing-key-file={}", site.file("accounts.key")),
        "--service-account-issuer=https://kubernetes.default.svc".into(),
        "--authorization-mode=RBAC".into(),
        "--kubelet-preferred-address-types=InternalIP".into(),
        "--profiling=false".into(),
        // Streamed lists need etcd 3.4.31. With an older one, leaving them on breaks every watch from version 0.
        "--feature-gates=WatchList=false".into(),
    ];
    if site.holder.is_none() {
        // Endpoints may not hold a loopback address.
        arguments.extend(["--bind-address=127.0.0.1".into(), "--endpoint-reconciler-type=none".into()]);
    }
    arguments
}
