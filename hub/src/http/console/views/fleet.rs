//! The clusters, by location, and one cluster.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use axum::{
    Json,
    extract::{Path, Query, State},
};
use serde::Serialize;
use serde_json::{Value, json};
use transship_api::{ClusterName, Money, wire::ClusterAnswer};
use transship_runtime::now;

use super::{
    cluster_row::{ClusterRow, Cost, Health},
    costs::may_read_costs,
    search::Search,
};
use crate::{
    cache::KnownCluster,
    http::{
        Refusal,
        caller::{Target, User},
        forward::Planning,
        public::clusters::{ALL, unknown},
    },
    hub::Hub,
    planner::Load,
};

/// The largest are summed up. The others are found by searching.
const MOST_LOCATIONS: usize = 12;

/// Without a planner, as during a handover, the clusters are shown without load and cost.
type MaybePlanning = Result<Planning, Refusal>;
type Clusters = Vec<(ClusterName, Arc<KnownCluster>)>;

#[derive(Default, Serialize)]
struct Sum {
    clusters: usize,
    health: BTreeMap<Health, usize>,
    nodes: u64,
    load: Load,
    /// By currency.
    monthly: BTreeMap<String, Money>,
    incomplete: bool,
}

impl Sum {
    fn add(&mut self, row: &ClusterRow) {
        self.clusters += 1;
        *self.health.entry(row.health).or_default() += 1;
        self.nodes += row.nodes.unwrap_or_default();
        self.load = self.load + row.load.unwrap_or_default();
        self.incomplete |= row.cost.as_ref().map_or(row.nodes > Some(0), |cost| cost.incomplete);
        if let Some(cost) = &row.cost {
            let total = self.monthly.entry(cost.currency.clone()).or_default();
            *total = *total + cost.monthly;
        }
    }
}

async fn rows(
    hub: &Hub,
    user: &User,
    planning: MaybePlanning,
    clusters: &Clusters,
) -> Result<Vec<ClusterRow>, Refusal> {
    let planner = planning.ok().map(|Planning(planner)| planner);
    let bill = match &planner {
        Some(planner) if may_read_costs(hub, user).await? => Some(hub.console.bill.get(hub, planner).await),
        _ => None,
    };
    let bills: HashMap<_, _> = bill.iter().flat_map(|bill| &bill.clusters).map(|own| (&own.cluster, own)).collect();
    let may_count = user.may(hub, "list", Target { resource: "applications", ..ALL }).await?;
    let mut counts = HashMap::<ClusterName, usize>::new();
    for status in hub.cache.read().applications.values().filter_map(|application| application.status.as_ref()) {
        status.clusters.iter().for_each(|cluster| *counts.entry(cluster.clone()).or_default() += 1);
    }
    let row = |(name, known): &(ClusterName, Arc<KnownCluster>)| {
        let mut row = ClusterRow::new(&known.object);
        row.load = planner.as_ref().and_then(|planner| planner.load(name));
        row.cost = bills.get(name).and_then(|bill| Cost::of(bill));
        row.applications = may_count.then(|| counts.get(name).copied().unwrap_or_default());
        row
    };
    Ok(clusters.iter().map(row).collect())
}

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    planning: MaybePlanning,
    Query(search): Query<Search>,
) -> Result<Json<Value>, Refusal> {
    user.require(&hub, &["list"], ALL).await?;
    let clusters = Vec::from_iter(hub.cache.read().clusters.clone());
    let (mut whole, mut locations, mut found) = (Sum::default(), BTreeMap::<String, Sum>::new(), Vec::new());
    for (row, (_, known)) in rows(&hub, &user, planning, &clusters).await?.into_iter().zip(&clusters) {
        whole.add(&row);
        locations.entry(row.location.clone()).or_default().add(&row);
        let is_asked = search.location.as_ref().is_none_or(|asked| *asked == row.location)
            && (search.state != "attention" || row.health < Health::FactsOnly);
        if is_asked && search.finds(|| row.words(&known.object)) {
            found.push(row);
        }
    }
    match search.sort.as_str() {
        "name" => {}
        "health" => found.sort_by_key(|row| row.health),
        "load" => found.sort_by_key(|row| Reverse(row.load.map(Load::fullest_permille))),
        "cost" => found.sort_by_key(|row| Reverse(row.cost.as_ref().map(|cost| cost.monthly))),
        _ => found.sort_by_cached_key(|row| (row.location.is_empty(), row.location.clone())),
    }
    let mut locations = Vec::from_iter(locations);
    locations.sort_by_key(|(_, sum)| Reverse(sum.clusters));
    locations.truncate(MOST_LOCATIONS);
    let mut answer = json!(search.page(found));
    (answer["whole"], answer["locations"], answer["brakes"]) = (json!(whole), json!(locations), brakes(&hub));
    Ok(Json(answer))
}

/// What holds every move back.
fn brakes(hub: &Hub) -> Value {
    let fleet = hub.cache.read().fleet().cloned();
    let pause = fleet.as_ref().and_then(|fleet| fleet.spec.pause.as_ref()).filter(|pause| pause.until > now());
    json!({"observing": hub.options.observe, "pausedUntil": pause.map(|pause| pause.until)})
}

pub async fn one(
    State(hub): State<Arc<Hub>>,
    user: User,
    planning: MaybePlanning,
    Path(name): Path<ClusterName>,
) -> Result<Json<Value>, Refusal> {
    user.require(&hub, &["get"], Target { name: Some(name.as_str()), ..ALL }).await?;
    let known = hub.cache.read().clusters.get(&name).cloned().ok_or_else(|| unknown(name.as_str()))?;
    let row = rows(&hub, &user, planning, &vec![(name, known.clone())]).await?.pop();
    let (cluster, mut answer) = (&known.object, json!(row));
    answer["about"] = json!(ClusterAnswer::with_claims(cluster));
    answer["taints"] = json!(cluster.spec.taints);
    answer["joinedAt"] = json!(cluster.registered().map(|identity| identity.joined_at));
    Ok(Json(answer))
}
