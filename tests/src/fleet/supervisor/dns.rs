//! Cluster DNS: CoreDNS at the node's address, as a plain process, so that the cluster has no pod or Service of its own.

use super::{Programs, network::run};
use crate::{fleet::layout::Site, wait::eventually};
use anyhow::{Result, ensure};
use std::fs;

pub(super) const DOMAIN: &str = "cluster.local";

pub(super) async fn start(site: &Site, programs: &Programs) -> Result<()> {
    let program = xtask::tools::coredns();
    ensure!(program.is_file(), "{} is missing; `cargo xtask fleet` installs it", program.display());
    let (address, kubeconfig, context) = (site.fabric.to_string(), site.file("kubeconfig"), &site.name);
    // It has no other zone and no `forward`, so it refuses every other name.
    let zone = format!("{DOMAIN} {{\nbind {address}\nkubernetes {{\nkubeconfig {kubeconfig} {context}\n}}\n}}\n");
    fs::write(site.file("Corefile"), zone)?;
    programs.launch_from(site, "coredns", &program, &[format!("-conf={}", site.file("Corefile"))])?;
    let question = ["nslookup", "-type=a", &format!("kubernetes.default.svc.{DOMAIN}"), &address];
    eventually("cluster DNS", async || run(site.command("busybox"), &question, "").await).await
}
