//! The fleet's networks. Cluster `i`, counted from 1, has a network namespace with two links.
//!
//! | Link | Far end | The cluster | Carries |
//! |---|---|---|---|
//! | `eth0` | the fabric, a bridge at 10.200.0.1 | 10.200.0.(10+i) | traffic between clusters; a member only dials out |
//! | `door` | the tests, at 10.201.i.1 | 10.201.i.2 | management; nothing is routed to it from another cluster |
//!
//! Its Services are in 10.(100+i).0.0/16 and its pods in 10.(210+i).0.0/24. No namespace has a default route.

use crate::{
    fleet::{Nodes, firewall, layout::Site},
    ports,
    process::{Daemon, output},
    wait::eventually,
};
use anyhow::{Result, ensure};
use std::{
    fs,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    process::Command,
};

const FABRIC: Ipv4Addr = Ipv4Addr::new(10, 200, 0, 1);

pub(super) fn own_address(simulated: bool) -> IpAddr {
    if simulated { Ipv4Addr::LOCALHOST.into() } else { FABRIC.into() }
}

pub(super) fn services(index: u8) -> String {
    format!("10.{}.0", 100 + index)
}

pub(super) fn pods(index: u8) -> String {
    format!("10.{}.0.0/24", 210 + index)
}

/// Sets up the sandbox's own mounts and the fabric, and returns the fleet's folder.
pub(super) async fn enclose() -> Result<PathBuf> {
    ensure!(rustix::process::getppid().is_some_and(|parent| parent.is_init()), "use `fleet run` or `fleet up`");
    run(Command::new("mount"), &["-t", "tmpfs", "fleet", "/run"], "").await?;
    // Otherwise runc makes a control group for each container, which would outlast a killed fleet.
    for mount in fs::read_to_string("/proc/self/mounts")?.lines() {
        if let [_, path, "cgroup" | "cgroup2", ..] = mount.split(' ').collect::<Vec<_>>()[..] {
            run(Command::new("mount"), &["-o", "remount,bind,ro", path], "").await?;
        }
    }
    let links = format!("link set lo up\nlink add fabric up type bridge\naddress add {FABRIC}/24 dev fabric\n");
    run(Command::new("ip"), &["-batch", "-"], &links).await?;
    fs::write("/proc/sys/net/ipv4/ip_forward", "0")?;
    Ok("/run/fleet".into())
}

/// A cluster with no network of its own.
pub(super) fn on_loopback(fleet: &Path, name: &str, nodes: Nodes) -> Result<Site> {
    let (folder, fabric) = (fleet.join(name), IpAddr::from(Ipv4Addr::LOCALHOST));
    fs::create_dir_all(&folder)?;
    let admin_token = fs::read_to_string("/proc/sys/kernel/random/uuid")?.trim().to_owned();
    let api = SocketAddr::new(fabric, ports::reserve()?);
    Ok(Site { name: name.to_owned(), nodes, oldest_kubernetes: false, folder, fabric, api, admin_token, holder: None })
}

/// Gives a cluster its namespaces and links. They last as long as the returned process.
pub(super) async fn isolate(site: &mut Site, index: u8) -> Result<Daemon> {
    let mut hold = Command::new("unshare");
    hold.args(["--net", "--mount", "--uts", "sleep", "infinity"]);
    let holder = Daemon::start(&hold, &site.folder.join("namespaces.log"))?;
    let id = holder.id();
    eventually("a cluster's namespaces", async || {
        ensure!(fs::read_to_string(format!("/proc/{id}/comm"))? == "sleep\n", "unshare has not finished");
        Ok(())
    })
    .await?;
    site.holder = Some(id);
    site.fabric = Ipv4Addr::new(10, 200, 0, 10 + index).into();
    site.api = (Ipv4Addr::new(10, 201, index, 2), 6443).into();
    let outside = format!(
        "link add fabric{index} up master fabric type veth peer name eth0 netns {id}
         link add door{index} up type veth peer name door netns {id}
         address add 10.201.{index}.1/30 dev door{index}\n"
    );
    let inside = format!(
        "link set lo up\nlink set eth0 up\nlink set door up
         address add {}/24 dev eth0\naddress add {}/30 dev door\nroute add {}.0/16 dev eth0\n",
        site.fabric,
        site.api.ip(),
        services(index)
    );
    run(Command::new("ip"), &["-batch", "-"], &outside).await?;
    run(site.command("ip"), &["-batch", "-"], &inside).await?;
    firewall::close(site).await?;
    Ok(holder)
}

pub(super) async fn run(mut command: Command, arguments: &[&str], input: &str) -> Result<()> {
    command.args(arguments);
    output(command, input).await.map(drop)
}
