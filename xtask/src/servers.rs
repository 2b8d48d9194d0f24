//! The servers that tests and benchmarks start: PostgreSQL, OpenSSH, HAProxy and Prometheus.
//!
//! They are kept in the cache, because installing Debian's packages would start them as services of this machine.

use crate::{shell, tools};
use anyhow::Result;
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

const CONDA_PACKAGES: [&str; 2] = ["postgresql=18.6", "openssh=10.5p1"];

/// That of Debian 12; other releases get their own. conda-forge's package has no `promtool`.
const PROMETHEUS: &str = "prometheus=2.42.*";

/// `$0` is `bin/haproxy`, beside the unpacked `root`.
const HAPROXY: &str = r#"#!/bin/sh
root=${0%/*}/../root
for folder in "$root"/usr/lib "$root"/usr/lib/*-linux-*; do libraries=$folder${libraries:+:$libraries}; done
LD_LIBRARY_PATH=$libraries exec "$root/usr/sbin/haproxy" "$@"
"#;

/// Where PostgreSQL and OpenSSH lie. It is not on `PATH`.
pub fn prefix() -> PathBuf {
    tools::cache().join("servers")
}

/// A program of PostgreSQL or OpenSSH.
pub fn program(name: &str) -> PathBuf {
    prefix().join("bin").join(name)
}

/// `prometheus` or `promtool`.
pub fn prometheus(name: &str) -> PathBuf {
    tools::cache().join("prometheus/root/usr/bin").join(name)
}

fn unpacked() -> PathBuf {
    tools::cache().join("haproxy")
}

pub(crate) fn unpacked_programs() -> PathBuf {
    unpacked().join("bin")
}

/// Installs whatever is missing. Without root it does nothing, and their tests are skipped.
pub fn install() -> Result<()> {
    if !tools::is_root() {
        return Ok(());
    }
    let _lock = tools::lock()?;
    tools::install_conda_packages(&prefix(), &CONDA_PACKAGES)?;
    if tools::find("haproxy").is_none() && tools::find("apt-get").is_some() {
        unpack_haproxy()?;
    }
    if !prometheus("promtool").exists() && tools::find("apt-get").is_some() {
        let folder = tools::cache().join("prometheus");
        unpack(PROMETHEUS, &folder).or_else(|_| unpack("prometheus", &folder))?;
    }
    Ok(())
}

/// Unpacks Debian's package and the libraries that this machine lacks for it, and runs none of their scripts.
fn unpack(package: &str, folder: &Path) -> Result<()> {
    eprintln!("Unpacking {package} into {}", folder.display());
    let downloads = tempfile::tempdir()?;
    shell::read(tools::command("apt-get").args(["update", "-q"]))?;
    let mut download = tools::command("apt-get");
    download.args(["install", "-qy", "--no-install-recommends", "--download-only", "--reinstall", package, "-o"]);
    shell::read(download.arg(format!("Dir::Cache::archives={}", downloads.path().display())))?;
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(downloads.path())? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "deb") {
            shell::read(tools::command("dpkg-deb").arg("--extract").arg(file).arg(folder.join("root")))?;
        }
    }
    Ok(())
}

fn unpack_haproxy() -> Result<()> {
    unpack("haproxy", &unpacked())?;
    fs::create_dir_all(unpacked_programs())?;
    let program = unpacked_programs().join("haproxy");
    fs::write(&program, HAPROXY)?;
    Ok(fs::set_permissions(program, fs::Permissions::from_mode(0o755))?)
}
