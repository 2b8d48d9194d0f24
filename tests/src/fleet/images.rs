//! Images that few tests need, so a real node gets them only when one asks.

use super::{Cluster, Fleet, layout::Site};
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};
use xtask::{image, servers, shell, tools};

#[derive(Clone, Copy, Debug)]
pub enum Image {
    /// The product's mover, as it was last built.
    Mover,
    /// `initdb`, `postgres` and busybox, run as a user other than root.
    Postgres,
}

impl Image {
    pub fn tag(self) -> &'static str {
        match self {
            Self::Mover => concat!("transship-mover:", env!("CARGO_PKG_VERSION")),
            Self::Postgres => "postgres:1",
        }
    }

    fn program(self) -> Result<PathBuf> {
        match self {
            Self::Mover => tools::find("transship-mover").context("transship-mover is not built"),
            Self::Postgres => Ok(servers::program("postgres")),
        }
    }
}

impl Fleet {
    /// Gives the real nodes of these clusters an image, unless they have it already.
    pub async fn load(&self, image: Image, clusters: &[&str]) -> Result<()> {
        let sites = clusters.iter().map(|name| Ok(self.cluster(name)?.site.clone())).collect::<Result<Vec<_>>>()?;
        let folder = self.folder.clone();
        let loaded = tokio::task::spawn_blocking(move || load(image, &folder, sites)).await?;
        loaded.with_context(|| format!("cannot load the image {}", image.tag()))
    }
}

/// A node's stamp holds the age of its program, so that a long-lived fleet follows a new build.
fn load(image: Image, fleet: &Path, mut sites: Vec<Site>) -> Result<()> {
    let lock = File::create(fleet.join(format!("{image:?}.lock")))?;
    lock.lock()?;
    let program = image.program()?;
    let built = format!("{:?}", fs::metadata(&program).and_then(|file| file.modified())?);
    let stamp = |site: &Site| site.file(&format!("{image:?}.image"));
    sites.retain(|site| !fs::read_to_string(stamp(site)).is_ok_and(|loaded| loaded == built));
    if sites.is_empty() {
        return Ok(());
    }
    let archive = tempfile::NamedTempFile::new_in(fleet)?;
    match image {
        Image::Mover => image::of_mover(&program, image.tag(), archive.path())?,
        Image::Postgres => image::of_postgres(image.tag(), archive.path())?,
    }
    for site in sites {
        shell::read(site.ctr().args(["images", "import"]).arg(archive.path()))?;
        fs::write(stamp(&site), &built)?;
    }
    Ok(())
}

impl Cluster {
    /// Gives an image that its real node holds a second name. Both are written in full, with their registry.
    pub fn tag_image(&self, name: &str, second: &str) -> Result<()> {
        shell::read(self.site.ctr().args(["images", "tag", name, second])).map(drop)
    }
}
