//! All that is printed. Results go to standard output; progress and errors to standard error.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
};

use anyhow::{Context, Result};
use serde::Serialize;
use transship_api::{Span, listed};

pub const NO_CSV: &str = "only `cost` and `simulate` print CSV; choose table, json or yaml";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Yaml,
    /// For `cost` and `simulate`.
    Csv,
}

/// Lines for people. Whatever goes in loses the characters that could steer a terminal.
#[derive(Default)]
pub struct Page(String);

impl Format {
    /// Prints the value for programs, or else the page for people.
    pub fn show(self, value: &impl Serialize, page: impl FnOnce(&mut Page)) -> Result<()> {
        print(&self.text(value, page)?)
    }

    /// What [`Self::show`] prints.
    pub fn text(self, value: &impl Serialize, page: impl FnOnce(&mut Page)) -> Result<String> {
        Ok(match self {
            Self::Json => serde_json::to_string_pretty(value)? + "\n",
            Self::Yaml => transship_manifests::to_yaml(value)?,
            Self::Csv => anyhow::bail!(NO_CSV),
            Self::Table => {
                let mut text = Page::default();
                page(&mut text);
                text.0
            }
        })
    }
}

impl Page {
    pub fn line(&mut self, text: impl Display) {
        self.0 += clean(&text.to_string()).trim_end();
        self.0.push('\n');
    }

    /// Adds aligned columns, set off from what came before. Without rows it adds nothing.
    pub fn table<const N: usize>(&mut self, header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        self.grid(header.map(String::from).into(), rows.into_iter().map(Vec::from).collect());
    }

    /// A [`Self::table`] whose columns the user chooses.
    pub fn grid(&mut self, header: Vec<String>, rows: Vec<Vec<String>>) {
        if rows.is_empty() {
            return;
        }
        if !self.0.is_empty() {
            self.line("");
        }
        let cell = |text: &String| if text.is_empty() { "-".to_owned() } else { clean(text) };
        let rows: Vec<Vec<String>> =
            [&header].into_iter().chain(&rows).map(|row| row.iter().map(cell).collect()).collect();
        let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<usize> = (0..header.len()).filter_map(width).collect();
        for row in &rows {
            let pad =
                |(text, width): (&String, &usize)| format!("{text}{}", " ".repeat(width + 2 - text.chars().count()));
            self.line(row.iter().zip(&widths).map(pad).collect::<String>());
        }
    }

    pub fn note(&self) {
        self.0.lines().for_each(note);
    }
}

fn clean(text: &str) -> String {
    let reorders = |character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spaced = text.chars().map(|character| if character.is_whitespace() { ' ' } else { character });
    spaced.filter(|character| !character.is_control() && !reorders(*character)).collect()
}

/// A reader that has gone away changes neither what a command does nor its exit code.
pub fn print(text: &str) -> Result<()> {
    print_if_read(text).map(drop)
}

/// False: the reader has gone away.
pub fn print_if_read(text: &str) -> Result<bool> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to standard output"),
        written => Ok(written.is_ok()),
    }
}

pub fn note(text: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "{}", clean(&text.to_string()));
}

pub fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn or_none<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Some(listed(items)).filter(|text| !text.is_empty()).unwrap_or_else(|| "no cluster".to_owned())
}

/// A span in its largest unit, rounded down.
pub fn roughly(span: Span) -> Span {
    let unit = [86_400_000, 3_600_000, 60_000].into_iter().find(|unit| span.millis() >= *unit).unwrap_or(1_000);
    Span::from_millis(span.millis() / unit * unit)
}

/// Bytes in their largest binary unit.
pub fn size(bytes: u64) -> String {
    let units =
        (1..=6_u32).zip(["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]).map(|(it, name)| (1_u64 << (10 * it), name));
    match units.take_while(|(unit, _)| bytes >= *unit).last() {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_cluster_cannot_add_rows_or_steer_the_terminal() {
        let mut page = Page::default();
        page.table(["A", "B"], [["é\u{1b}[2J\u{9b}\u{202e}".into(), "x\r\ny".into()], [String::new(), "z".into()]]);
        assert_eq!(page.0, "A     B\né[2J  x  y\n-     z\n");
    }
}
