//! `transship join`.

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use transship_api::{ClusterName, Environment, Namespace, Span, identity::JoinToken};
use transship_joining::{CHART, Invite, UNKNOWN_URL};
use transship_runtime::now;

use crate::{
    hub::{Hub, edit, if_permitted},
    output::{Format, note},
};

#[derive(clap::Args)]
pub struct Join {
    /// The cluster's name in the fleet.
    name: ClusterName,
    /// A label that policies select by, such as location=cloud.
    #[arg(long, env = "TRANSSHIP_LABEL", value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
    label: Vec<(String, String)>,
    /// The environment that the cluster belongs to for good.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// How long the token can be used.
    #[arg(long, env = "TRANSSHIP_EXPIRES", default_value = "24h", value_name = "DURATION")]
    expires: Span,
    /// The namespaces to open to the agent.
    #[arg(long, env = "TRANSSHIP_NAMESPACES", value_name = "A,B", value_delimiter = ',')]
    namespaces: Vec<Namespace>,
    /// Open all namespaces but the system's.
    #[arg(long, env = "TRANSSHIP_ALL_NAMESPACES", conflicts_with = "namespaces")]
    all_namespaces: bool,
    /// Where the agent reaches the hub. The default is what the hub publishes.
    #[arg(long, env = "TRANSSHIP_HUB", value_name = "URL", value_parser = url)]
    hub: Option<String>,
    /// Where helm finds the agent's chart.
    #[arg(long, env = "TRANSSHIP_CHART", default_value = CHART)]
    chart: String,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn url(text: &str) -> Result<String, &'static str> {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://"));
    rest.filter(|rest| !rest.is_empty()).map(|_| text.to_owned()).ok_or("write it like https://hub.example.com")
}

impl Join {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        ensure!(self.expires > Span::ZERO, "--expires must be longer than 0s");
        let fleet = if_permitted(hub.fleet().await)?.flatten().and_then(|fleet| fleet.status).unwrap_or_default();
        let invite = Invite {
            token: JoinToken::generate(self.name.clone())?,
            expires: now() + self.expires,
            labels: self.label.into_iter().collect(),
            environment: self.environment,
            namespaces: self.namespaces,
            all_namespaces: self.all_namespaces,
        };
        edit(&hub.all(), self.name.as_str(), |present| invite.patch(present)).await?;

        let url = self.hub.or(fleet.url);
        let command = invite.helm_command(&self.chart, url.as_deref(), fleet.ca.as_deref());
        let (name, expires, ca) = (&self.name, invite.expires, fleet.ca.map(|ca| BASE64_STANDARD.encode(ca)));
        if output == Format::Table {
            note(format!("Run this against the cluster {name}. The token works once, until {expires}."));
            if url.is_none() {
                note(format!("The hub publishes no address: replace {UNKNOWN_URL}, or pass --hub."));
            }
            if invite.namespaces.is_empty() && !invite.all_namespaces {
                note("Add --set 'namespaces={a,b}' or --set allNamespaces=true, to say what the agent may touch.");
            }
        }
        let answer = json!({
            "cluster": name, "token": invite.token.reveal(), "expires": expires,
            "hub": url, "caBase64": ca, "command": command.join(" "),
        });
        output.show(&answer, |page| command.join(" \\\n  ").lines().for_each(|line| page.line(line)))
    }
}
