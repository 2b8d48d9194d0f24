//! The pages of the manual, for the tests that run what they show.

use anyhow::{Context, Result};
use std::{fs, path::PathBuf};
use xtask::workspace;

pub struct Page {
    /// From the root of the checkout.
    pub path: PathBuf,
    pub headings: Vec<String>,
    pub blocks: Vec<Block>,
    /// Everything outside the blocks.
    pub prose: String,
}

/// A fenced block of code.
pub struct Block {
    /// The last heading before it.
    pub heading: String,
    /// What follows the opening fence, such as `sh` or `yaml Application`.
    pub info: String,
    pub code: String,
}

/// The README and everything under `docs/`.
pub fn pages() -> Result<Vec<Page>> {
    let mut paths = files_in("docs", "md")?;
    paths.push("README.md".into());
    paths.into_iter().map(Page::read).collect()
}

/// The files with an extension in or below a folder of the checkout, from its root.
pub fn files_in(folder: impl Into<PathBuf>, extension: &str) -> Result<Vec<PathBuf>> {
    let (folder, mut files) = (folder.into(), Vec::new());
    for entry in fs::read_dir(workspace().join(&folder))? {
        let path = folder.join(entry?.file_name());
        if workspace().join(&path).is_dir() {
            files.extend(files_in(path, extension)?);
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

impl Page {
    pub fn read(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let text = fs::read_to_string(workspace().join(&path)).with_context(|| format!("cannot read {path:?}"))?;
        let mut page = Self { path, headings: Vec::new(), blocks: Vec::new(), prose: String::new() };
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(info) = line.trim_start().strip_prefix("```") {
                let code = lines.by_ref().take_while(|line| line.trim() != "```").map(|line| format!("{line}\n"));
                let heading = page.headings.last().cloned().unwrap_or_default();
                page.blocks.push(Block { heading, info: info.to_owned(), code: code.collect() });
                continue;
            }
            if line.starts_with('#') {
                page.headings.push(line.trim_start_matches('#').trim().to_owned());
            }
            page.prose.extend([line, "\n"]);
        }
        Ok(page)
    }
}
