//! Completion: scripts for shells, and answers for kubectl, which asks its plugins.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::Arguments;
use crate::output::print;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell whose script is printed.
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "transship", &mut script);
        print(&String::from_utf8(script)?)
    }
}

/// Prints what the last of the words may become, and a directive: 4 keeps the shell from offering files.
pub fn answer_kubectl(words: &[String]) -> Result<()> {
    let mut root = Arguments::command();
    root.build();
    let found = candidates(&root, words);
    let directive = if found.is_empty() { ":0\n" } else { ":4\n" };
    print(&(found.into_iter().map(|word| word + "\n").collect::<String>() + directive))
}

fn candidates(root: &Command, words: &[String]) -> Vec<String> {
    let (begun, before) = words.split_last().map_or(("", words), |(begun, before)| (begun.as_str(), before));
    let (mut command, mut awaited) = (root, None);
    for word in before {
        if awaited.take().is_none() {
            let is_named = |flag: &&clap::Arg| {
                flag.get_long().is_some_and(|long| *word == format!("--{long}"))
                    || flag.get_short().is_some_and(|short| *word == format!("-{short}"))
            };
            let flag = command.get_arguments().find(is_named);
            awaited = flag.filter(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set());
            command = command.find_subcommand(word).unwrap_or(command);
        }
    }
    let values = |flag: &clap::Arg| flag.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
    let mut all: Vec<String> = match awaited {
        Some(flag) => values(flag),
        None if begun.starts_with('-') => {
            command.get_arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect()
        }
        None => {
            let commands = command.get_subcommands().map(|it| it.get_name().to_owned());
            commands.chain(command.get_positionals().flat_map::<Vec<String>, _>(values)).collect()
        }
    };
    all.retain(|word| word.starts_with(begun));
    all
}
