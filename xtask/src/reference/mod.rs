//! The pages of `docs/reference/`, made from the CRDs, the programs' help and the charts' values.

pub mod charts;
pub mod commands;
pub mod resources;

const NOTICE: &str = "<!-- Written by `cargo xtask generate`. Do not edit. -->";

fn page(title: &str, introduction: &str, sections: &str) -> String {
    format!("{NOTICE}\n\n# {title}\n\n{introduction}\n{sections}")
}

/// Nothing, if there are no rows.
fn table<const N: usize>(heads: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let rows = rows.iter().map(|row| format!("| {} |\n", row.each_ref().map(|text| cell(text)).join(" | ")));
    format!("\n| {} |\n{}|\n{}", heads.join(" | "), "|---".repeat(N), rows.collect::<String>())
}

fn cell(text: &str) -> String {
    prose(text).replace('|', r"\|")
}

/// One line, in which Markdown takes nothing outside code for a tag.
fn prose(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let escape = |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('<', "&lt;") } else { part.into() };
    line.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{text}`") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_breaks_out_of_its_cell() {
        let shown = table(["A", "B"], &[["a | b\nc".into(), "<x> `<y>`".into()]]);
        assert_eq!(shown, "\n| A | B |\n|---|---|\n| a \\| b c | &lt;x> `<y>` |\n");
    }
}
