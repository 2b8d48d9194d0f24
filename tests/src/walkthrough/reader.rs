//! Types the commands of the install page into a shell, a section at a time.

use crate::{
    charts::{AGENT, HUB},
    fleet::Fleet,
    manual::{Block, Page},
    process::output,
};
use anyhow::{Context, Result, ensure};
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Their commands are the reader's own choices, and need Docker and a registry. The fleet stands in for them.
const PREPARATIONS: [&str; 2] = ["Before you begin", "Build the programs"];

/// No such host exists: the nodes hold the images already.
const REGISTRY: &str = "registry.invalid";
const NODE_PORT: u16 = 30443;

pub(super) struct Reader<'a> {
    fleet: &'a Fleet,
    programs: PathBuf,
    unread: Vec<Block>,
}

impl<'a> Reader<'a> {
    pub fn new(fleet: &'a Fleet, command_line: &Path) -> Result<Self> {
        let mut unread = Page::read("docs/install.md")?.blocks;
        unread.retain(|block| block.info == "sh" && !PREPARATIONS.contains(&block.heading.as_str()));
        let programs = command_line.parent().context("name the command line by its whole path")?.to_owned();
        Ok(Self { fleet, programs, unread })
    }

    /// Makes the built images those of a release in the registry.
    pub fn push_images(&self, release: &str) -> Result<()> {
        for cluster in self.fleet.clusters() {
            for name in [HUB, AGENT] {
                let built = format!("docker.io/library/{name}:{}", env!("CARGO_PKG_VERSION"));
                cluster.tag_image(&built, &format!("{REGISTRY}/{name}:{release}"))?;
            }
        }
        Ok(())
    }

    /// Runs the commands under the next heading, which must be this one, in a checkout.
    pub async fn follow(&mut self, heading: &str, checkout: &Path) -> Result<()> {
        let count = self.unread.iter().take_while(|block| block.heading == heading).count();
        ensure!(count > 0, "the next commands of the install page are not under \"{heading}\"");
        let script: String = self.unread.drain(..count).map(|block| block.code).collect();
        println!("\n== {heading}\n");
        println!("{}", self.run(&script, checkout).await.with_context(|| format!("under \"{heading}\""))?);
        Ok(())
    }

    pub async fn run(&self, script: &str, checkout: &Path) -> Result<String> {
        let path = env::var_os("PATH").unwrap_or_default();
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", script]).current_dir(checkout);
        shell.env("PATH", env::join_paths([self.programs.clone()].into_iter().chain(env::split_paths(&path)))?);
        shell.env("KUBECONFIG", env::join_paths(self.fleet.clusters().map(|cluster| cluster.kubeconfig()))?);
        shell.env("HUB_URL", format!("https://{}:{NODE_PORT}", self.fleet.hub().fabric_address()));
        shell.envs([("REGISTRY", REGISTRY), ("ONPREM", "onprem"), ("CLOUD", "cloud-a")]);
        output(shell, "").await
    }

    pub fn finish(self) -> Result<()> {
        let left: Vec<_> = self.unread.into_iter().map(|block| block.heading).collect();
        ensure!(left.is_empty(), "the commands under {left:?} were not run");
        Ok(())
    }
}
