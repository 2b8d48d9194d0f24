//! The programs that the tests need: which versions, where they lie and how they are installed.

use crate::{servers, shell};
use anyhow::{Context, Result, ensure};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const CONDA_PACKAGES: [&str; 5] = [
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "kubernetes-helm=4.2.0",
    "etcd=3.4.16",
    "shellcheck=0.11.0",
];

/// The oldest Kubernetes that `docs/support.md` names.
const OLDEST_KUBERNETES: &str = "kubernetes-server=1.30.3";

/// Checks the workflows. It has a folder of its own, because only `cargo xtask test` needs it.
const ACTIONLINT: &str = "actionlint=1.7.12";

/// The cluster DNS of real nodes.
const COREDNS: &str = "coredns=1.8.4";

/// A program from PyPI, in a virtual environment of its own.
pub struct PythonTool {
    program: &'static str,
    requirement: &'static str,
}

/// Tests the hub against its OpenAPI document.
pub const SCHEMATHESIS: PythonTool = PythonTool { program: "schemathesis", requirement: "schemathesis==4.32.5" };
/// Project Syn's command line, as a client of the hub.
pub const COMMODORE: PythonTool = PythonTool { program: "commodore", requirement: "syn-commodore==1.35.1" };

/// Where Debian puts the container network plugins.
pub const CNI_PLUGINS: &str = "/usr/lib/cni";

/// The Debian packages that real nodes and fault tests need, each with a program that shows it is there.
const DEBIAN_PACKAGES: [(&str, &str); 9] = [
    ("containerd", "containerd"),
    ("runc", "runc"),
    ("containernetworking-plugins", "/usr/lib/cni/bridge"),
    ("busybox-static", "busybox"),
    ("iptables", "iptables"),
    ("nftables", "nft"),
    ("iproute2", "ip"),
    ("faketime", "faketime"),
    ("rsync", "rsync"),
];

/// The same for the console's tests.
const BROWSER_PACKAGES: [(&str, &str); 3] = [
    ("chromium", "chromium"),
    ("chromium-driver", "chromedriver"),
    ("fonts-inter", "/usr/share/fonts/opentype/inter/Inter-Regular.otf"),
];

pub(crate) fn cache() -> PathBuf {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("transship")
}

/// Where CoreDNS lies once it is installed.
pub fn coredns() -> PathBuf {
    cache().join("dns/bin/coredns")
}

/// Where a server or a node's program of the oldest supported Kubernetes lies once it is installed.
pub fn oldest_kubernetes(program: &str) -> PathBuf {
    cache().join("oldest/bin").join(program)
}

pub fn install_oldest_kubernetes() -> Result<()> {
    let _lock = lock()?;
    install_conda_packages(&cache().join("oldest"), &[OLDEST_KUBERNETES])
}

/// Where actionlint lies once it is installed.
pub fn actionlint() -> PathBuf {
    cache().join("actionlint/bin/actionlint")
}

/// `PATH` with the pinned tools first and the system's administrative folders and the unpacked servers last.
pub fn path() -> OsString {
    let mut path = cache().join("tools/bin").into_os_string();
    if let Some(inherited) = env::var_os("PATH") {
        path.push(":");
        path.push(inherited);
    }
    path.push(":/usr/sbin:/sbin:");
    path.push(servers::unpacked_programs());
    path
}

/// A command that finds the pinned tools.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", path());
    command
}

/// Where a program lies, if it is installed.
pub fn find(program: &str) -> Option<PathBuf> {
    env::split_paths(&path()).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// The Debian packages that are not installed.
pub fn missing_packages() -> Vec<&'static str> {
    missing_of(&DEBIAN_PACKAGES)
}

fn missing_of(packages: &[(&'static str, &str)]) -> Vec<&'static str> {
    packages.iter().filter(|(_, program)| find(program).is_none()).map(|(package, _)| *package).collect()
}

/// Whether this process runs as root.
pub fn is_root() -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}

/// Installs whatever is missing. Debian's packages are left out where they cannot be installed.
pub fn install(for_tests: bool) -> Result<()> {
    let _lock = lock()?;
    install_conda_packages(&cache().join("tools"), &CONDA_PACKAGES)?;
    install_conda_packages(&cache().join("dns"), &[COREDNS])?;
    if for_tests {
        install_conda_packages(&cache().join("actionlint"), &[ACTIONLINT])?;
        SCHEMATHESIS.install()?;
        COMMODORE.install()?;
    }
    let mut missing = missing_packages();
    if for_tests {
        missing.extend(missing_of(&BROWSER_PACKAGES));
    }
    if !missing.is_empty() && is_root() && find("apt-get").is_some() {
        eprintln!("Installing {}", missing.join(", "));
        shell::read(command("apt-get").args(["update", "-q"]))?;
        let mut apt = command("apt-get");
        apt.env("DEBIAN_FRONTEND", "noninteractive").args(["install", "-qy", "--no-install-recommends"]);
        shell::read(apt.args(missing))?;
    }
    Ok(())
}

/// Keeps other installations waiting until it is dropped.
pub(crate) fn lock() -> Result<fs::File> {
    fs::create_dir_all(cache()).with_context(|| format!("cannot create {}", cache().display()))?;
    let lock = fs::File::create(cache().join("install.lock"))?;
    lock.lock()?;
    Ok(lock)
}

pub(crate) fn install_conda_packages(prefix: &Path, packages: &[&str]) -> Result<()> {
    let (stamp, wanted) = (prefix.join("pinned"), packages.join(" "));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    ensure!(
        find("micromamba").is_some(),
        "micromamba is not on PATH. It fetches {wanted} from conda-forge: install micromamba and run this again"
    );
    eprintln!("Installing {wanted} into {}", prefix.display());
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    let mut create = command("micromamba");
    create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]).arg(prefix);
    shell::read(create.args(packages))?;
    Ok(fs::write(stamp, wanted)?)
}

impl PythonTool {
    /// Where it lies once it is installed.
    pub fn path(&self) -> PathBuf {
        cache().join(self.program).join("bin").join(self.program)
    }

    fn install(&self) -> Result<()> {
        let Self { program, requirement } = *self;
        let venv = cache().join(program);
        let stamp = venv.join("pinned");
        if fs::read_to_string(&stamp).is_ok_and(|installed| installed == requirement)
            && venv.join("bin/python").exists()
        {
            return Ok(());
        }
        eprintln!("Installing {requirement} into {}", venv.display());
        shell::read(command("python3").args(["-m", "venv", "--clear"]).arg(&venv)).with_context(|| {
            format!("{program} needs Python 3.10 or later with its venv module (Debian: python3-venv)")
        })?;
        shell::read(Command::new(venv.join("bin/pip")).args(["install", "--quiet", requirement]))?;
        Ok(fs::write(stamp, requirement)?)
    }
}
