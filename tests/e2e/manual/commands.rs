//! The programs understand every command line in the manual.
//!
//! Each is run with `--help` at its end. So its commands, flags and values are parsed, and nothing is done.
//! That cannot show that a required argument is missing.

use anyhow::Result;
use std::process::Command;
use transship_tests::{
    manual::{self, Page},
    process::output,
    rig::shared_fleet,
};

const PROGRAMS: [&str; 3] = ["transship", "transship-hub", "transship-agent"];

/// Prose has placeholders for values, so there only these are mistakes.
const UNKNOWN: [&str; 2] = ["unexpected argument '-", "unrecognized subcommand"];

/// The simple commands of a line of shell, each as its words.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), String::new(), None);
    for letter in line.replace("\"$(", "(").chars().chain(['#']) {
        match (quote, letter) {
            (Some(open), _) if letter == open => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, ' ' | '|' | '&' | ';' | '(' | ')' | '<' | '>' | '#') => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if letter != ' ' {
                    commands.push(std::mem::take(&mut words));
                }
                if letter == '#' {
                    break;
                }
            }
            _ => word.push(letter),
        }
    }
    commands
}

/// The calls of Transship's programs in a line, each from the program's name on.
fn calls(line: &str) -> Vec<Vec<String>> {
    let leads = |word: &String| ["$", "until", "kubectl"].contains(&word.as_str()) || word.contains('=');
    let bare = simple_commands(line).into_iter().map(|words| words.into_iter().skip_while(leads).collect::<Vec<_>>());
    bare.filter(|words| words.first().is_some_and(|first| PROGRAMS.contains(&first.as_str()))).collect()
}

fn calls_in_blocks(page: &Page) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for block in &page.blocks {
        let code = block.code.replace("\\\n", " ");
        let typed = code.lines().filter(|line| block.info == "sh" || block.info == "console" && line.starts_with('$'));
        found.extend(typed.flat_map(calls));
    }
    found
}

async fn complaint(words: &[String]) -> Option<String> {
    let mut command = Command::new(&words[0]);
    command.args(words[1..].iter().take_while(|word| *word != "--")).arg("--help");
    output(command, "").await.err().map(|error| error.to_string())
}

#[test]
fn every_command_line_parses() -> Result<()> {
    shared_fleet(async |_| {
        let wrong = calls("a=$(transship where 'a b' --to-aply) && echo # transship");
        assert_eq!(wrong, [["transship", "where", "a b", "--to-aply"]]);
        assert!(complaint(&wrong[0]).await.is_some());

        let (mut count, mut mistakes) = (0, Vec::new());
        for page in manual::pages()? {
            let in_prose = page.prose.split('`').skip(1).step_by(2).flat_map(calls).map(|words| (words, false));
            for (words, exact) in calls_in_blocks(&page).into_iter().map(|words| (words, true)).chain(in_prose) {
                let complaint = complaint(&words).await.filter(|it| exact || UNKNOWN.iter().any(|w| it.contains(w)));
                mistakes.extend(complaint.map(|complaint| format!("{}: {complaint}", page.path.display())));
                count += 1;
            }
        }
        assert!(count > 100, "only {count} command lines were found");
        assert!(mistakes.is_empty(), "{}", mistakes.join("\n\n"));
        Ok(())
    })
}
