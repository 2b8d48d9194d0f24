//! Lists the console's files for `src/http/console/assets.rs`, which embeds them.

use std::{env, fs, io, path::Path};

const FOLDER: &str = "console";
const ENDINGS: [&str; 4] = [".html", ".js", ".css", ".svg"];
const LEFT_OUT: [&str; 2] = ["tests", "node_modules"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut paths = Vec::new();
    gather("", &mut paths)?;
    paths.sort();
    let entry = |path: &String| {
        format!("({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{FOLDER}/\", {path:?}))),\n")
    };
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo has not set OUT_DIR"))?;
    fs::write(Path::new(&out).join("console.rs"), format!("&[{}]", paths.iter().map(entry).collect::<String>()))
}

fn gather(prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(Path::new(FOLDER).join(prefix))? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            if !LEFT_OUT.iter().any(|name| entry.file_name() == *name) {
                gather(&format!("{path}/"), paths)?;
            }
        } else if ENDINGS.iter().any(|ending| path.ends_with(ending)) {
            paths.push(path);
        }
    }
    Ok(())
}
