//! Every value of the charts, with the comment above it in `values.yaml`.

use super::{code, table};
use anyhow::{Context, Result};
use std::fs;
use xtask::workspace;

const INTRODUCTION: &str = "[Installing](../install.md) and [the charts in production](../charts.md) show them in use. \
    Helm refuses a value that is not listed here.";

pub fn page(charts: &[&str]) -> Result<String> {
    let section = |chart: &&str| {
        let file = workspace().join("charts").join(chart).join("values.yaml");
        let values = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok(format!("\n## {chart}\n{}", table(["Value", "Default", "Meaning"], &rows(&values))))
    };
    Ok(super::page("Values of the charts", INTRODUCTION, &charts.iter().map(section).collect::<Result<String>>()?))
}

/// It reads the charts' own style: a key a line, two spaces a level, and lists in brackets.
fn rows(values: &str) -> Vec<[String; 3]> {
    let (mut rows, mut path, mut comment) = (Vec::new(), Vec::new(), Vec::new());
    for line in values.lines() {
        if let Some(text) = line.trim().strip_prefix('#') {
            comment.push(text.trim());
        } else if let Some((key, default)) = line.split_once(':') {
            path.truncate((key.len() - key.trim_start().len()) / 2);
            path.push(key.trim());
            if !(default.is_empty() && comment.is_empty()) {
                rows.push([code(&path.join(".")), code(default.trim()), comment.join(" ")]);
            }
            comment.clear();
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_has_its_whole_path_and_only_its_own_comment() {
        let rows = rows("a:\n  # One: two\n  # three.\n  b: {c: 1}\n  d: 2\n\n# Four.\ne:\n  f: []\n");
        let expected = [
            ["`a.b`", "`{c: 1}`", "One: two three."],
            ["`a.d`", "`2`", ""],
            ["`e`", "", "Four."],
            ["`e.f`", "`[]`", ""],
        ];
        assert_eq!(rows, expected);
    }
}
