//! The crates as `cargo package` makes them, unpacked away from the checkout.

use crate::cargo::{cargo, metadata, target_folder};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use xtask::shell;

/// The folder of each published crate, by its name.
pub type Unpacked = BTreeMap<String, PathBuf>;

/// Packages every crate that may be published, without building it.
pub fn unpack(into: &Path) -> Result<Unpacked> {
    let metadata = metadata()?;
    let crates = metadata["packages"].as_array().into_iter().flatten().filter(|it| it["publish"] != json!([]));
    let names: Vec<&str> = crates.filter_map(|it| it["name"].as_str()).collect();
    let mut package = cargo(&["package", "--no-verify", "--allow-dirty", "--locked"]);
    shell::read(package.args(names.iter().map(|name| format!("--package={name}"))))?;
    let archives = target_folder()?.join("package");
    let unpack = |name: &str| {
        let stem = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        shell::read(Command::new("tar").arg("-xzf").arg(archives.join(format!("{stem}.crate"))).arg("-C").arg(into))?;
        Ok((name.to_owned(), into.join(stem)))
    };
    names.into_iter().map(unpack).collect()
}

/// Every package has its licence, and every file that its sources include.
pub fn check() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, root) in unpack(&folder.path().canonicalize()?)? {
        ensure!(root.join("LICENSE").is_file(), "{name} has no LICENSE: link the workspace's into its folder");
        check_includes(&root, &root).with_context(|| format!("the package {name} is not whole"))?;
    }
    Ok(())
}

fn check_includes(root: &Path, folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        if file.is_dir() {
            check_includes(root, &file)?;
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            for path in included(&fs::read_to_string(&file)?) {
                let inside = folder.join(path).canonicalize().is_ok_and(|found| found.starts_with(root));
                ensure!(inside, "{} includes {path}: move or link it into the crate", file.display());
            }
        }
    }
    Ok(())
}

/// The paths that are written out. One that a macro puts together is left to `cargo xtask installed`.
fn included(source: &str) -> impl Iterator<Item = &str> {
    let uses = ["include!(", "include_str!(", "include_bytes!("].into_iter().flat_map(|it| source.split(it).skip(1));
    uses.filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_beside_the_package_or_missing_from_it_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("package");
        fs::create_dir_all(root.join("src")).unwrap();
        fs::write(root.join("inside"), "").unwrap();
        fs::write(root.with_file_name("beside"), "").unwrap();
        for (path, whole) in [("../inside", true), ("../../beside", false), ("absent", false)] {
            fs::write(root.join("src/lib.rs"), format!("const A: &str = include_str!(\n    \"{path}\"\n);")).unwrap();
            let error = check_includes(&root, &root).err();
            assert_eq!(error.map(|error| error.to_string().contains(path)), (!whole).then_some(true));
        }
    }
}
