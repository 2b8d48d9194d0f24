//! Inviting a cluster, as `transship join` and the console both do.

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use transship_api::{
    Environment, Labels, Moment, Namespace, Span,
    identity::JoinToken,
    resources::{Cluster, Invitation},
};

/// Where helm finds the agent's chart, unless the user says otherwise.
pub const CHART: &str = "charts/transship-agent";
/// How long a token can be used, unless the user says otherwise.
pub const LASTS: Span = Span::from_secs(24 * 3_600);
/// Stands in the command of a hub that publishes no address.
pub const UNKNOWN_URL: &str = "https://HUB";

pub struct Invite {
    pub token: JoinToken,
    pub expires: Moment,
    pub labels: Labels,
    pub environment: Option<Environment>,
    /// Those to open to the agent.
    pub namespaces: Vec<Namespace>,
    pub all_namespaces: bool,
}

impl Invite {
    /// What to merge into the Cluster, or to create it from.
    pub fn patch(&self, present: Option<&Cluster>) -> Result<Value> {
        let invitation = Invitation { token_hash: self.token.hash(), expires: self.expires };
        let mut patch = json!({"metadata": {"labels": self.labels}, "spec": {"join": invitation}});
        let Some(present) = present else {
            patch["spec"]["environment"] = json!(self.environment);
            return Ok(patch);
        };
        let (name, environment) = (present.metadata.name.as_deref().unwrap_or_default(), present.environment());
        ensure!(
            self.environment.as_ref().is_none_or(|asked| *asked == environment),
            "Cluster {name} is in the environment {environment}, which cannot change; join it under another name"
        );
        patch["spec"]["forgotten"] = Value::Null;
        // Otherwise the keys of a cluster that was given up would count again, without the new token.
        if let Some(identity) = present.registered().filter(|_| present.spec.forgotten) {
            patch["spec"]["revoked"] = json!(identity.token_hash);
        }
        Ok(patch)
    }

    /// The command that installs the agent, in pieces that each make a line. `ca` is PEM.
    pub fn helm_command(&self, chart: &str, url: Option<&str>, ca: Option<&str>) -> Vec<String> {
        let url = url.unwrap_or(UNKNOWN_URL);
        let set = |key: &str, value: &str| format!("--set-string {}", shell_word(&format!("{key}={value}")));
        let mut command = vec![
            format!("helm upgrade --install transship-agent {}", shell_word(chart)),
            "--namespace transship-system --create-namespace".to_owned(),
            set("hub.url", &url.replace('\\', r"\\").replace(',', r"\,")),
        ];
        if url.starts_with("http://") {
            command.push("--set hub.plainHttp=true".to_owned());
        } else {
            command.extend(ca.map(|ca| set("hub.caBase64", &BASE64_STANDARD.encode(ca))));
        }
        command.push(set("joinToken", &self.token.reveal()));
        if self.all_namespaces {
            command.push("--set allNamespaces=true".to_owned());
        } else if !self.namespaces.is_empty() {
            let names: Vec<&str> = self.namespaces.iter().map(Namespace::as_str).collect();
            command.push(set("namespaces", &format!("{{{}}}", names.join(","))));
        }
        command
    }
}

fn shell_word(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_./:=+@".contains(it));
    if plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_each_word_back() {
        for text in ["plain=a.b", "", "a b", "it's", "$(echo x)", "`echo x`", "n={a,b}", "a;b&c", "*", "~", "\\\""] {
            let script = format!("printf %s. {}", shell_word(text));
            let echoed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(echoed.stdout).unwrap(), format!("{text}."));
        }
    }
}
