//! The bill and the savings, summed up for charts. Currencies are never added, so a view shows one.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    extract::{Query, State},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use transship_api::{
    Money,
    resources::{BillPart, DEFAULT_CURRENCY, Saving},
    wire::{Bill, BillLine, BillQuery},
};

use super::cluster_row::Cost;
use crate::{
    http::{Refusal, caller::User, forward::Planning, public::cost::may_see_bills},
    hub::Hub,
    planner::Planner,
};

/// Every open page asks again and again, and a bill goes over the whole fleet.
const FRESH_FOR: Duration = Duration::from_secs(5);
const BARS: usize = 10;
const WARNINGS: usize = 20;

#[derive(Default)]
pub struct RecentBill(Mutex<Option<(Instant, Arc<Bill>)>>);

impl RecentBill {
    pub async fn get(&self, hub: &Hub, planner: &Planner) -> Arc<Bill> {
        let mut recent = self.0.lock().await;
        if let Some((_, bill)) = recent.as_ref().filter(|(made, _)| made.elapsed() < FRESH_FOR) {
            return bill.clone();
        }
        let bill = Arc::new(planner.costs.bill(hub, &BillQuery::default()).await);
        *recent = Some((Instant::now(), bill.clone()));
        bill
    }
}

pub async fn may_read_costs(hub: &Hub, user: &User) -> Result<bool, Refusal> {
    match may_see_bills(hub, user).await {
        Err(refusal) if refusal.status == StatusCode::FORBIDDEN => Ok(false),
        checked => checked.map(|()| true),
    }
}

#[derive(Default, Serialize)]
struct Bar {
    monthly: Money,
    parts: BTreeMap<&'static str, Money>,
    incomplete: bool,
}

impl Bar {
    fn add(&mut self, line: &BillLine) {
        let part = match line.part {
            BillPart::Nodes | BillPart::SpotNodes if line.payer.namespace.is_empty() => "idle",
            BillPart::Nodes | BillPart::SpotNodes => "workloads",
            BillPart::ControlPlane => "controlPlane",
            BillPart::Volumes => "volumes",
            BillPart::Traffic | BillPart::LoadBalancers | BillPart::Addresses => "network",
        };
        let sum = self.parts.entry(part).or_default();
        (*sum, self.monthly) = (*sum + line.amount, self.monthly + line.amount);
        self.incomplete |= line.incomplete;
    }
}

fn dearest(bars: BTreeMap<&str, Bar>) -> Value {
    let mut bars: Vec<_> = bars.into_iter().filter(|(_, bar)| bar.monthly > Money::ZERO).collect();
    bars.sort_by_key(|(_, bar)| Reverse(bar.monthly));
    json!({"total": bars.len(), "items": &bars[..bars.len().min(BARS)]})
}

fn summary(bill: &Bill, mut savings: Vec<Saving>, asked: Option<&str>) -> Value {
    let mut priced = BTreeMap::<String, usize>::new();
    bill.clusters.iter().filter_map(Cost::of).for_each(|cost| *priced.entry(cost.currency).or_default() += 1);
    let commonest = priced.iter().max_by_key(|(_, clusters)| **clusters).map(|(currency, _)| currency.as_str());
    let currency = asked.filter(|asked| priced.contains_key(*asked)).or(commonest).unwrap_or(DEFAULT_CURRENCY);
    let mut whole = Bar::default();
    let [mut clusters, mut applications, mut namespaces] = [(); 3].map(|()| BTreeMap::<&str, Bar>::new());
    for own in bill.clusters.iter().filter(|own| own.currency == currency) {
        for line in &own.lines {
            whole.add(line);
            clusters.entry(own.cluster.as_str()).or_default().add(line);
            if let Some(application) = &line.application {
                applications.entry(application).or_default().add(line);
            }
            if !line.payer.namespace.is_empty() {
                namespaces.entry(&line.payer.namespace).or_default().add(line);
            }
        }
    }
    savings.retain(|saving| saving.currency == currency);
    savings.sort_by_key(|saving| Reverse(saving.hourly));
    let warned: Vec<_> = bill.clusters.iter().filter(|own| !own.warnings.is_empty()).collect();
    let warnings: Vec<_> = warned.iter().take(WARNINGS).map(|own| (&own.cluster, &own.warnings)).collect();
    json!({
        "currency": currency, "currencies": Vec::from_iter(priced.keys()), "whole": whole,
        "clusters": dearest(clusters), "applications": dearest(applications), "namespaces": dearest(namespaces),
        "savings": {
            "total": savings.len(), "hourly": savings.iter().map(|saving| saving.hourly).sum::<Money>(),
            "items": &savings[..savings.len().min(BARS)],
        },
        "warnings": {"total": warned.len(), "items": warnings},
    })
}

#[derive(Deserialize)]
pub struct Asked {
    currency: Option<String>,
}

pub async fn get(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    Query(asked): Query<Asked>,
) -> Result<Json<Value>, Refusal> {
    may_see_bills(&hub, &user).await?;
    let bill = hub.console.bill.get(&hub, &planner).await;
    Ok(Json(summary(&bill, planner.found_savings(), asked.currency.as_deref())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn currencies_stay_apart_and_idle_room_is_its_own_part() {
        let own = |cluster: &str, currency: &str| {
            let lines = json!([{"part": "Nodes", "amount": 7}, {"part": "Nodes", "namespace": "shop", "amount": 3}]);
            json!({"cluster": cluster, "currency": currency, "lines": lines, "warnings": []})
        };
        let clusters = [own("a", "USD"), own("b", "EUR"), own("c", "USD")];
        let bill = serde_json::from_value(json!({"period": "730h", "model": "normalised", "clusters": clusters}));
        let bill: Bill = bill.unwrap();
        let parts = |asked| summary(&bill, Vec::new(), asked)["whole"]["parts"].take();
        assert_eq!(parts(None), json!({"idle": 14.0, "workloads": 6.0}));
        assert_eq!(parts(Some("EUR")), json!({"idle": 7.0, "workloads": 3.0}));
    }
}
