//! `transship system status`.

use anyhow::Result;
use kube::ResourceExt;
use transship_api::{
    AppKey, Environment, listed,
    resources::{ComponentStatus, LinkStatus, System, SystemStatus},
};

use super::stored;
use crate::{
    hub::Hub,
    output::{Format, Page, or_blank, or_none},
};

#[derive(clap::Args)]
pub struct Status {
    /// A namespace of the hub, and a System.
    #[arg(value_name = "NS/NAME")]
    system: AppKey,
    /// Read NS as the workloads' namespace in this environment.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
}

impl Status {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        let system = stored(hub, &self.system, self.environment).await?;
        let status = system.status.clone().unwrap_or_default();
        output.show(&status, |page| describe(page, &system, &status))
    }
}

fn describe(page: &mut Page, system: &System, status: &SystemStatus) {
    let (namespace, name) = (system.namespace().unwrap_or_default(), system.name_any());
    page.line(format!("{namespace}/{name} runs in {}.", or_none(&status.clusters)));
    if system.metadata.deletion_timestamp.is_some() {
        page.line("It is being deleted.");
    } else if status.observed_generation != system.metadata.generation {
        page.line("The hub has not looked at its latest spec yet.");
    }
    if let Some(refusal) = &status.refusal {
        page.line(format!("There is no plan: {}", refusal.message));
    }
    if let Some(quote) = &status.quote {
        let (nodes, traffic, currency) = (&quote.nodes, &quote.traffic, &quote.currency);
        let unpriced =
            or_blank((!quote.unpriced.is_empty()).then(|| format!(" Not priced: {}.", listed(&quote.unpriced))));
        page.line(format!(
            "Its last plan added {nodes} {currency} an hour for nodes, and {traffic} for traffic.{unpriced}"
        ));
    }
    let conditions =
        status.conditions.iter().map(|it| [it.kind.clone(), format!("{:?}", it.status), it.message.clone()]);
    page.table(["CONDITION", "STATUS", "MESSAGE"], conditions);
    page.table(
        ["COMPONENT", "APPLICATION", "CLUSTER", "HEALTH", "SIGNAL", "DETAIL"],
        status.components.iter().map(component),
    );
    page.table(["FROM", "TO", "SERVICE", "STATE", "DETAIL"], status.links.iter().map(link));
    let secondaries = status.components.iter().flat_map(|component| {
        component.secondaries.iter().map(|it| {
            let (cluster, certainty) = (or_blank(it.cluster.as_ref()), format!("{:?}", it.certainty));
            [it.object.clone(), component.name.to_string(), cluster, certainty, it.evidence.clone()]
        })
    });
    page.table(["SECONDARY", "OF", "CLUSTER", "CERTAINTY", "EVIDENCE"], secondaries);
}

fn component(it: &ComponentStatus) -> [String; 6] {
    let planned = it.planned.as_ref().and_then(|planned| planned.cluster.as_ref());
    let cluster = match planned.filter(|planned| it.cluster.as_ref() != Some(planned)) {
        Some(planned) => format!("{} -> {planned}", or_blank(it.cluster.as_ref())).trim_start().to_owned(),
        None => or_blank(it.cluster.as_ref()),
    };
    let signal = match it.stopped_by.as_slice() {
        [] => or_blank(it.recovering_since.map(|_| "recovering")),
        causes => format!("stop, for {}", listed(causes)),
    };
    [it.name.to_string(), it.application.to_string(), cluster, format!("{:?}", it.health), signal, it.detail.clone()]
}

fn link(it: &LinkStatus) -> [String; 5] {
    let state =
        [if it.bound { "bound" } else { "not bound" }].into_iter().chain(it.parted.then_some("across clusters"));
    [it.from.to_string(), it.to.to_string(), format!("{}:{}", it.service, it.port), listed(state), it.detail.clone()]
}
