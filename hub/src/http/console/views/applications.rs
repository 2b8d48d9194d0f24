//! Applications: where each runs, and whether it is cleared.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json,
    extract::{Path, Query, State},
};
use futures::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};
use transship_api::{
    AppKey,
    ledger::Why,
    listed,
    resources::{Application, CLEARED, Classification, READY, Site},
    wire::ApplicationAnswer,
};

use super::{search::Search, sight::visible};
use crate::{
    cache::Stores,
    http::{
        Refusal,
        caller::{Target, User},
        public::applications::read,
    },
    hub::Hub,
};

const READ_AT_ONCE: usize = 8;
/// `?state=`, each with whether a row is in it.
type Filter = (&'static str, fn(&Row) -> bool);
const STATES: [Filter; 4] = [
    ("", |_| true),
    ("restricted", |row| row.restricted),
    ("moving", |row| row.answer.moving),
    ("attention", |row| !row.answer.ready || row.blocked || (row.limited && !row.answer.cleared)),
];

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    key: AppKey,
    #[serde(flatten)]
    answer: ApplicationAnswer,
    site: Option<Site>,
    restricted: bool,
    /// Its classification forbids some clusters, or is in doubt, so that being cleared says something.
    limited: bool,
    blocked: bool,
    /// The Migration that has not ended.
    migration: Option<String>,
}

impl Row {
    fn new(stores: &Stores, key: &AppKey, application: &Application, stored: Option<&Classification>) -> Self {
        let mut answer = ApplicationAnswer::new(Some(application), stored);
        let condition = |kind| application.status.as_ref()?.conditions.get(kind);
        let is_in_doubt =
            condition(CLEARED).is_some_and(|it| [Why::Frozen, Why::UnknownClassification].contains(&it.reason));
        let class = answer.classification.as_ref().map(|word| stores.resolve_class(word));
        let held = application.ledger().and_then(|ledger| ledger.governing());
        let named = class.as_ref().and_then(|class| class.as_ref().ok());
        let policies: Vec<_> = named.into_iter().chain(held).filter_map(|class| stores.rules.get(class)).collect();
        let moving = application.ledger().and_then(|ledger| ledger.moving());
        let limited = is_in_doubt || matches!(class, Some(Err(_))) || policies.iter().any(|it| it.allowed.is_some());
        if let Some(ready) = condition(READY).filter(|_| !limited && !answer.ready) {
            answer.reason.clone_from(&ready.message);
        }
        Self {
            key: key.clone(),
            site: application.status.as_ref().and_then(|status| status.site.clone()),
            restricted: policies.iter().any(|policy| policy.restricted),
            limited,
            blocked: moving.is_some_and(|moving| moving.blocked),
            migration: moving.map(|moving| moving.name.clone()),
            answer,
        }
    }

    fn words(&self) -> String {
        let ApplicationAnswer { classification, clusters, .. } = &self.answer;
        format!("{} {} {}", self.key, classification.as_deref().unwrap_or_default(), listed(clusters))
    }

    /// The cache may lag, so "cleared" is only said from a fresh read.
    async fn confirm(&mut self, hub: &Hub) {
        if !(self.limited && self.answer.cleared) {
            return;
        }
        if let Ok((Some(application), stored)) = read(hub, &self.key).await {
            *self = Self::new(&hub.cache.read(), &self.key, &application, stored.as_ref());
        } else {
            (self.answer.cleared, self.answer.reason) = (false, "its present state could not be read".to_owned());
        }
    }
}

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(search): Query<Search>,
) -> Result<Json<Value>, Refusal> {
    let used = |stores: &Stores| stores.applications.keys().map(|key| key.namespace.clone()).collect();
    let mut rows = Vec::new();
    for namespace in visible(&hub, &user, "applications", search.namespace.as_ref(), used).await? {
        let stores = hub.cache.read();
        rows.extend(stores.applications_in(&namespace).map(|(key, application)| {
            Row::new(&stores, key, application, stores.classifications.get(key).map(Arc::as_ref))
        }));
    }
    rows.retain(|row| search.cluster.as_ref().is_none_or(|asked| row.answer.clusters.contains(asked)));
    let counts = BTreeMap::from(STATES.map(|(state, holds)| (state, rows.iter().filter(|row| holds(row)).count())));
    let is_asked = |row: &Row| STATES.iter().all(|(state, holds)| *state != search.state || holds(row));
    rows.retain(|row| is_asked(row) && search.finds(|| row.words()));
    let mut page = search.page(rows);
    for some in page.items.chunks_mut(READ_AT_ONCE) {
        let reads: Vec<_> = some.iter_mut().map(|row| row.confirm(&hub)).collect();
        join_all(reads).await;
    }
    let mut answer = json!(page);
    answer["counts"] = json!(counts);
    Ok(Json(answer))
}

pub async fn one(State(hub): State<Arc<Hub>>, user: User, Path(key): Path<AppKey>) -> Result<Json<Value>, Refusal> {
    let target = Target { resource: "applications", namespace: Some(&key.namespace), name: Some(key.name.as_str()) };
    user.require(&hub, &["get"], target).await?;
    let (application, stored) = read(&hub, &key).await?;
    let application = application.ok_or_else(|| Refusal::not_found(format!("there is no Application {key}")))?;
    let may = |verb, resource, name| user.may(&hub, verb, Target { resource, name, ..target });
    let (classify, migrate, list_moves) = tokio::try_join!(
        may(if stored.is_some() { "update" } else { "create" }, "classifications", target.name),
        may("create", "migrations", None),
        may("list", "migrations", None),
    )?;
    let mut answer = json!(Row::new(&hub.cache.read(), &key, &application, stored.as_ref()));
    let status = application.status.unwrap_or_default();
    answer["may"] = json!({"classify": classify, "move": migrate, "listMoves": list_moves});
    (answer["conditions"], answer["warnings"]) = (json!(status.conditions), json!(status.warnings));
    (answer["endpoints"], answer["workloads"]) = (json!(status.endpoints), json!(status.ledger.footprint));
    answer["spec"] = json!(application.spec);
    Ok(Json(answer))
}

/// Whoever may classify learns the names from a refusal too. What each allows takes the right to read it.
pub async fn classes(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(of): Query<Search>,
) -> Result<Json<Value>, Refusal> {
    let policies = Target { resource: "placementpolicies", namespace: None, name: None };
    let may_read = user.may(&hub, "list", policies).await?;
    if !may_read {
        let own =
            Target { resource: "classifications", namespace: of.namespace.as_ref(), name: of.application.as_deref() };
        user.require(&hub, &["create", "update", "patch"], own).await?;
    }
    let rules = hub.cache.read().rules.clone();
    let items = rules.into_iter().map(|(name, spec)| json!({"name": name, "spec": may_read.then_some(spec)}));
    Ok(Json(json!({"items": items.collect::<Vec<_>>()})))
}
