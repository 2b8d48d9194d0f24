//! The command that installs a recipe's operator. Recipes are shared, so nothing in one may become a command of its own.

use anyhow::{Result, ensure};
use transship_api::{AppName, resources::OperatorChart};

/// One line for a POSIX shell, with no character that ends a line there or in YAML.
pub fn install_command(recipe: &AppName, operator: &OperatorChart) -> Result<String> {
    let OperatorChart { chart, repository, version, release, namespace, values } = operator;
    for (field, text) in [("chart", Some(chart)), ("repository", repository.as_ref()), ("version", version.as_ref())] {
        let is_plain = |text: &String| !text.is_empty() && text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        ensure!(text.is_none_or(is_plain), "operator.{field} of the Recipe {recipe} must be one line of plain ASCII");
    }
    ensure!(!chart.starts_with('-'), "operator.chart of the Recipe {recipe} must not begin with '-'");
    let release = release.as_ref().map_or(recipe.as_str(), |release| release.as_str());
    let mut line = format!("helm upgrade --install {release} {}", quoted(chart));
    line.extend(repository.iter().map(|repository| format!(" --repo={}", quoted(repository))));
    line.extend(version.iter().map(|version| format!(" --version={}", quoted(version))));
    line.extend(namespace.iter().map(|namespace| format!(" --namespace={namespace} --create-namespace")));
    Ok(match values {
        Some(values) => {
            format!("printf '%s\\n' {} | {line} --wait --values=-", quoted(&escaped(&values.0.to_string())))
        }
        None => format!("{line} --wait"),
    })
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The same JSON, without the characters that YAML ends a line at or a terminal obeys. Helm reads no surrogate pairs.
fn escaped(json: &str) -> String {
    let escape = |character: char| match u32::from(character) {
        code @ 0x7f..=0xffff => format!("\\u{code:04x}"),
        _ => character.to_string(),
    };
    json.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, from_value, json};

    use super::*;
    use transship_manifests::parse;

    fn command(operator: Value) -> Result<String> {
        install_command(&"cache".parse()?, &from_value(operator)?)
    }

    #[test]
    fn a_chart_is_neither_a_flag_nor_two_lines() {
        for chart in ["--debug", "a\nb", "a\u{2028}b", ""] {
            assert!(command(json!({"chart": chart})).is_err(), "{chart}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 40, ..Default::default() })]

        #[test]
        fn helm_gets_the_very_text_and_yaml_sees_only_a_comment(
            version in r#"[-'"$`\\;&#() %q]{1,12}"#,
            value in "[-'\"$`\\\\%:q \n\r\u{85}\u{2028}é🚢]{0,12}",
        ) {
            let line = command(json!({"chart": "c", "version": version, "values": {"v": value}})).unwrap();
            prop_assert!(!line.contains(['\n', '\r', '\u{85}', '\u{2028}']), "{}", line);
            let comment = format!("# {line}\n");
            prop_assert!(parse("rendered", &comment).unwrap().is_empty());
            let script = format!("helm() {{ printf '%s\\n' \"$5\"; cat; }}; {line}");
            let heard = String::from_utf8(Command::new("sh").args(["-c", &script]).output().unwrap().stdout).unwrap();
            let (flag, values) = heard.split_once('\n').unwrap();
            prop_assert_eq!(flag.strip_prefix("--version="), Some(version.as_str()));
            prop_assert_eq!(serde_json::from_str::<Value>(values).unwrap(), json!({"v": value}));
        }
    }
}
