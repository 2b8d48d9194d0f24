//! Every command and flag, from what `--help` prints.

use super::{code, prose, table};
use anyhow::Result;
use std::{path::Path, process::Command};
use xtask::shell;

const INTRODUCTION: &str = "[The command line](../commands.md) explains them. Each flag has a variable: `--dry-run` is \
    `TRANSSHIP_DRY_RUN`. A flag that holds for the subcommands too is listed once, with their parent.";

/// Help indents a command or a flag by less than this, and the lines that explain it by at least this.
const EXPLANATION: usize = 8;

#[derive(Debug, Default)]
struct Help {
    about: String,
    usage: Vec<String>,
    commands: Vec<Entry>,
    arguments: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    name: String,
    text: String,
}

pub fn page(programs: &[&Path]) -> Result<String> {
    let sections = programs.iter().map(|program| sections(program, &[], &[])).collect::<Result<String>>()?;
    Ok(super::page("Commands and flags", INTRODUCTION, &sections))
}

fn sections(program: &Path, words: &[&str], inherited: &[Entry]) -> Result<String> {
    let help = parse(&shell::read(Command::new(program).env_clear().args(words).arg("--help"))?);
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let title = [&[name.as_ref()], words].concat().join(" ");
    let level = if words.is_empty() { "##" } else { "###" };
    let rows: Vec<_> = help.arguments.iter().filter(|entry| !inherited.contains(entry)).map(row).collect();
    let mut text = format!("\n{level} {title}\n\n{}\n\n```text\n{}\n```\n", prose(&help.about), help.usage.join("\n"));
    text += &table(["Argument", "Default", "Meaning"], &rows);
    for command in help.commands.iter().filter(|command| command.name != "help") {
        text += &sections(program, &[words, &[&command.name]].concat(), &help.arguments)?;
    }
    Ok(text)
}

fn parse(printed: &str) -> Help {
    let (about, rest) = printed.split_once("Usage:").unwrap_or((printed, ""));
    let (usage, lists) = rest.split_once("\n\n").unwrap_or((rest, ""));
    let usage = usage.lines().map(|line| line.trim().to_owned()).collect();
    let mut help = Help { about: about.to_owned(), usage, ..Help::default() };
    let mut heading = "";
    for line in lists.lines().filter(|line| !line.trim().is_empty()) {
        let entries = if heading == "Commands:" { &mut help.commands } else { &mut help.arguments };
        match (line.len() - line.trim_start().len(), entries.last_mut()) {
            (0, _) => heading = line,
            (EXPLANATION.., Some(entry)) => entry.text = continued(&entry.text, line.trim()),
            _ => {
                let (name, text) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push(Entry { name: name.to_owned(), text: text.to_owned() });
            }
        }
    }
    help.arguments.retain(|entry| entry.name != "-h, --help");
    help.arguments.iter_mut().for_each(|entry| entry.text = entry.text.trim().to_owned());
    help
}

/// Help lists possible values a line each, which a cell has no room for.
fn continued(text: &str, line: &str) -> String {
    match line.strip_prefix("- ") {
        Some(value) if text.ends_with(':') => format!("{text} {value}"),
        Some(value) => format!("{text}; {value}"),
        None if line == "Possible values:" && !text.is_empty() => format!("{}. {line}", text.trim_end_matches('.')),
        None => format!("{text} {line}"),
    }
}

fn row(entry: &Entry) -> [String; 3] {
    let (text, _) = without_note(&entry.text, "[env: ");
    let (text, default) = without_note(&text, "[default: ");
    [code(&entry.name), code(&default), text]
}

/// The text around a note in brackets, and what the note says.
fn without_note(text: &str, opening: &str) -> (String, String) {
    let parts = text.split_once(opening).and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
    let (before, (note, after)) = parts.unwrap_or((text, ("", "")));
    (format!("{before}{after}").trim().to_owned(), note.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_from_both_layouts_of_help() {
        let beside =
            "  -n, --name <N>  Who it\n                  is [env: NAME=] [default: a]\n  -h, --help      Help\n";
        let below = "  -n, --name <N>\n          Who it is\n\n          [env: NAME=]\n          [default: a]\n";
        for flags in [beside, below] {
            let help = parse(&format!("Greets\n\nUsage: greet\n\nCommands:\n  loud  Shouts\n\nOptions:\n{flags}"));
            assert_eq!(help.commands, [Entry { name: "loud".into(), text: "Shouts".into() }]);
            assert_eq!(help.arguments.iter().map(row).collect::<Vec<_>>(), [["`-n, --name <N>`", "`a`", "Who it is"]]);
        }
    }
}
