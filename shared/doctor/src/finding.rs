//! What a check has found, and how that is told.

use std::fmt::Display;

use serde::Serialize;
use transship_api::{listed, shorten};

const NAMED: usize = 5;
const LONGEST_TEXT: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Kubernetes,
    Rights,
    Hub,
    Address,
    Proxy,
    Certificate,
    Clock,
    Identity,
    Clusters,
    Policies,
    Prices,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Transship works, but less well than it could; or the check could not be made.
    Warning,
    Fault,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub check: Check,
    pub verdict: Verdict,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub advice: String,
}

impl Check {
    pub fn ok(self, message: impl Display) -> Finding {
        self.found(Verdict::Ok, message, "")
    }

    pub fn warning(self, message: impl Display, advice: impl Display) -> Finding {
        self.found(Verdict::Warning, message, advice)
    }

    pub fn fault(self, message: impl Display, advice: impl Display) -> Finding {
        self.found(Verdict::Fault, message, advice)
    }

    fn found(self, verdict: Verdict, message: impl Display, advice: impl Display) -> Finding {
        // Servers and clusters have a say in these texts.
        let tame = |text: String| shorten(&text.replace(char::is_control, " "), LONGEST_TEXT);
        Finding { check: self, verdict, message: tame(message.to_string()), advice: tame(advice.to_string()) }
    }
}

/// For people: a line for each finding, and one below it for its advice.
pub fn lines(findings: &[Finding]) -> Vec<String> {
    let mut lines = Vec::new();
    for Finding { check, verdict, message, advice } in findings {
        let verdict = match verdict {
            Verdict::Ok => "ok",
            Verdict::Warning => "WARNING",
            Verdict::Fault => "FAULT",
        };
        lines.push(format!("{verdict:9}{:13}{message}", format!("{check:?}").to_lowercase()));
        lines.extend((!advice.is_empty()).then(|| format!("{:22}-> {advice}", "")));
    }
    lines
}

/// Fails if there is a fault.
pub fn conclude(findings: &[Finding]) -> anyhow::Result<()> {
    match findings.iter().filter(|finding| finding.verdict == Verdict::Fault).count() {
        0 => Ok(()),
        1 => anyhow::bail!("there is 1 fault"),
        faults => anyhow::bail!("there are {faults} faults"),
    }
}

/// The first few names, so that a finding about a thousand clusters is still one line.
pub fn some_of<T: Display>(all: &[T]) -> String {
    let first = listed(all.iter().take(NAMED));
    if all.len() > NAMED { format!("{first} and {} more", all.len() - NAMED) } else { first }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_text_adds_no_line_and_only_faults_fail() {
        let warning = [Check::Clock.warning("late\nok \u{1b}[2J", "wind it")];
        assert_eq!(lines(&warning), ["WARNING  clock        late ok  [2J", "                      -> wind it"]);
        assert!(conclude(&warning).is_ok());
        assert!(conclude(&[Check::Hub.ok("up"), Check::Proxy.fault("down", "")]).is_err());
        assert_eq!(some_of(&[1, 2, 3, 4, 5, 6, 7]), "1, 2, 3, 4, 5 and 2 more");
    }
}
