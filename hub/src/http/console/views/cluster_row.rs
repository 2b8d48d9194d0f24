//! One cluster, as a line of the fleet.

use kube::ResourceExt;
use serde::Serialize;
use serde_json::Value;
use transship_api::{
    Environment, Money,
    ledger::Why,
    resources::{CORDONED, Cluster, DRAINING, READY},
    shorten,
    wire::ClusterBill,
};

use crate::planner::Load;

/// Of a fact in a line. The cluster's page has it whole.
const FACT_CHARACTERS: usize = 60;

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Health {
    Silent,
    Revoked,
    Draining,
    Cordoned,
    Invited,
    FactsOnly,
    Forgotten,
    Ready,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterRow {
    pub name: String,
    display_name: Option<String>,
    pub location: String,
    environment: Environment,
    pub health: Health,
    reason: Option<String>,
    pub nodes: Option<u64>,
    version: Option<String>,
    provider: Option<String>,
    region: Option<String>,
    pub load: Option<Load>,
    pub cost: Option<Cost>,
    pub applications: Option<usize>,
}

#[derive(Serialize)]
pub struct Cost {
    pub monthly: Money,
    pub currency: String,
    /// Some of it has no price.
    pub incomplete: bool,
}

impl Cost {
    /// Absent where nothing has a price, which is not the same as free.
    pub fn of(bill: &ClusterBill) -> Option<Self> {
        let monthly = bill.lines.iter().map(|line| line.amount).sum::<Money>();
        let incomplete = bill.metered_at.is_none() || bill.lines.iter().any(|line| line.incomplete);
        (monthly > Money::ZERO || !incomplete).then(|| Self { monthly, currency: bill.currency.clone(), incomplete })
    }
}

impl Health {
    fn of(cluster: &Cluster) -> Self {
        let has_taint = |key: &str| cluster.spec.taints.iter().any(|taint| taint.key == key);
        match cluster.status.as_ref().and_then(|status| status.conditions.get(READY)).map(|ready| ready.reason) {
            Some(Why::Connected) if has_taint(DRAINING) => Self::Draining,
            Some(Why::Connected) if has_taint(CORDONED) => Self::Cordoned,
            Some(Why::Connected) => Self::Ready,
            Some(Why::NotJoined) | None => Self::Invited,
            Some(Why::FactsOnly) => Self::FactsOnly,
            Some(Why::Revoked) => Self::Revoked,
            Some(Why::Forgotten) => Self::Forgotten,
            Some(_) => Self::Silent,
        }
    }
}

impl ClusterRow {
    /// With what the Cluster itself says.
    pub fn new(cluster: &Cluster) -> Self {
        let short = |text: String| shorten(&text, FACT_CHARACTERS);
        let stated = |name: &str| cluster.spec.facts.get(name).cloned();
        let version = cluster.fact::<Value>("kubernetesVersion");
        let found_provider = || cluster.fact::<String>("provider").filter(|it| it != "unknown");
        let found_region = || cluster.fact::<Vec<String>>("regions")?.into_iter().next();
        Self {
            name: cluster.name_any(),
            display_name: cluster.spec.display_name.clone().map(short),
            location: cluster.labels().get("location").cloned().unwrap_or_default(),
            environment: cluster.environment(),
            health: Health::of(cluster),
            reason: cluster.status.as_ref().and_then(|it| Some(it.conditions.get(READY)?.message.clone())),
            nodes: cluster.fact::<u32>("nodeCount").map(u64::from),
            version: version.and_then(|it| it["gitVersion"].as_str().map(str::to_owned)).map(short),
            provider: stated("cloud").or_else(found_provider).map(short),
            region: stated("region").or_else(found_region).map(short),
            load: None,
            cost: None,
            applications: None,
        }
    }

    /// What a search looks through.
    pub fn words(&self, cluster: &Cluster) -> String {
        let pairs = cluster.labels().iter().chain(&cluster.spec.facts).map(|(name, value)| format!("{name}={value}"));
        let shown = [&self.display_name, &self.version, &self.provider, &self.region].into_iter().flatten().cloned();
        let own = format!("{} {} {:?}", self.name, self.environment, self.health);
        pairs.chain(shown).chain([own]).collect::<Vec<_>>().join(" ")
    }
}
