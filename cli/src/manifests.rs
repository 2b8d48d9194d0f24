//! Which files `--file` stands for.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use transship_manifests::{LARGEST_BYTES, MOST_OBJECTS, Manifest, parse};

use crate::{files::read_at_most, output::note};

const ENDINGS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(clap::Args)]
pub struct Files {
    /// A file of YAML or JSON, a folder of such files, or - for standard input.
    #[arg(short, long, env = "TRANSSHIP_FILE")]
    pub file: Vec<PathBuf>,
    /// Also read the folders within a folder.
    #[arg(short = 'R', long, env = "TRANSSHIP_RECURSIVE")]
    pub recursive: bool,
}

impl Files {
    pub fn read(&self) -> Result<Vec<Manifest>> {
        let (mut all, mut bytes) = (Vec::new(), 0);
        for path in self.paths()? {
            let name = if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
            let text = read_at_most(&path, LARGEST_BYTES)?;
            bytes += text.len();
            ensure!(bytes <= LARGEST_BYTES, "{name}: the files are above the limit of {} MiB", LARGEST_BYTES >> 20);
            all.extend(parse(&name, &text)?);
            ensure!(all.len() <= MOST_OBJECTS, "{name}: there are more than {MOST_OBJECTS} objects");
        }
        Ok(all)
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for given in &self.file {
            if given == Path::new("-") || !given.is_dir() {
                paths.push(given.clone());
                continue;
            }
            let found = self.within(given).with_context(|| format!("cannot read {}", given.display()))?;
            ensure!(!found.is_empty(), "{} has no file that ends in .yaml, .yml or .json", given.display());
            paths.extend(found);
        }
        Ok(paths)
    }

    /// In the order of their names. Hidden files and links to folders are left out.
    fn within(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut found = Vec::new();
        for entry in entries {
            let path = entry.path();
            match (entry.file_type()?.is_dir(), self.recursive) {
                (true, true) => found.extend(self.within(&path)?),
                (true, false) => note(format!("passed over the folder {}; --recursive reads it", path.display())),
                (false, _) => found.extend(is_manifest(&path).then_some(path)),
            }
        }
        Ok(found)
    }
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str =
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {app: web}\ndata:\n  page: |\n    é\n    2\n";
    const B: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, labels: {app: web}}\ndata: {app: web}\n";

    #[test]
    fn a_folder_gives_its_manifests_in_any_encoding() {
        let folder = tempfile::tempdir().unwrap();
        let read = |recursive| Files { file: vec![folder.path().to_owned()], recursive }.read();
        assert!(read(false).map(drop).unwrap_err().to_string().contains("has no file"));
        let wide: Vec<u8> = format!("\u{feff}{A}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::create_dir(folder.path().join("more")).unwrap();
        for (name, bytes) in
            [("a.YAML", &wide[..]), ("more/b.yml", B.as_bytes()), ("README", b"["), ("._a.yaml", b"\xff")]
        {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        let found = |recursive| read(recursive).unwrap().into_iter().map(|manifest| manifest.json).collect::<Vec<_>>();
        let both = [A, B].map(|text| parse("text", text).unwrap().remove(0).json);
        assert_eq!(found(false), both[..1]);
        assert_eq!(found(true), both);
    }
}
