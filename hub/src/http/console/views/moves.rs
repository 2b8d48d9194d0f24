//! Migrations: those under way first, then the newest.

use std::{cmp::Reverse, sync::Arc};

use axum::{
    Json,
    extract::{Path, Query, State},
};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use transship_api::{
    Namespace, listed,
    resources::{CHANGED_BY, Migration, MigrationStatus},
};
use transship_runtime::call;

use super::{
    search::{Page, Search},
    sight::visible,
};
use crate::{
    cache::Stores,
    http::{
        Refusal,
        caller::{Target, User},
    },
    hub::Hub,
};

/// The name of a Migration, which may be longer than an application's.
#[derive(serde::Deserialize)]
#[serde(try_from = "String")]
pub struct MoveName(pub String);

impl TryFrom<String> for MoveName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        let fits = name.len() <= 253 && name.starts_with(char::is_alphanumeric) && name.bytes().all(is_plain);
        fits.then_some(Self(name)).ok_or("this is not the name of a Migration")
    }
}

fn shown(migration: &Migration, status: MigrationStatus) -> Value {
    let mut shown = json!(status);
    (shown["namespace"], shown["name"]) = (json!(migration.namespace()), json!(migration.name_any()));
    (shown["spec"], shown["created"]) = (json!(migration.spec), json!(migration.creation_timestamp()));
    shown["by"] = json!(migration.annotations().get(CHANGED_BY));
    shown
}

fn words(migration: &Migration) -> String {
    let about = migration.status.as_ref().map(|it| {
        let cause = it.cause.map(|cause| format!("{cause:?}")).unwrap_or_default();
        format!("{:?} {cause} {}", it.phase, listed(it.from.iter().chain(&it.to)))
    });
    format!(
        "{}/{} {}",
        migration.namespace().unwrap_or_default(),
        migration.spec.application,
        about.unwrap_or_default()
    )
}

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(search): Query<Search>,
) -> Result<Json<Page<Value>>, Refusal> {
    let used = |stores: &Stores| stores.migrations.keys().map(|(key, _)| key.namespace.clone()).collect();
    let mut found = Vec::new();
    for namespace in visible(&hub, &user, "migrations", search.namespace.as_ref(), used).await? {
        found.extend(hub.cache.read().migrations_in(&namespace).filter(|it| !it.spec.dry_run).cloned());
    }
    found.retain(|it| {
        search.application.as_ref().is_none_or(|asked| asked == it.spec.application.as_str())
            && (search.state != "open" || !it.phase().has_ended())
            && search.finds(|| words(it))
    });
    found.sort_by_cached_key(|it| (it.phase().has_ended(), Reverse(it.creation_timestamp())));
    Ok(Json(search.page(found).map(|migration| {
        let whole = migration.status.clone().unwrap_or_default();
        shown(&migration, MigrationStatus { quotes: vec![], refusals: vec![], findings: Default::default(), ..whole })
    })))
}

pub async fn one(
    State(hub): State<Arc<Hub>>,
    user: User,
    Path((namespace, MoveName(name))): Path<(Namespace, MoveName)>,
) -> Result<Json<Value>, Refusal> {
    let target = Target { resource: "migrations", namespace: Some(&namespace), name: Some(&name) };
    user.require(&hub, &["get"], target).await?;
    let found = call(Api::<Migration>::namespaced(hub.client.clone(), namespace.as_str()).get_opt(&name)).await?;
    let gone = || format!("there is no Migration {namespace}/{name}; the audit trail has the moves that are gone");
    let migration = found.ok_or_else(|| Refusal::not_found(gone()))?;
    let mut answer = shown(&migration, migration.status.clone().unwrap_or_default());
    answer["mayAbort"] = json!(!migration.phase().has_ended() && user.may(&hub, "patch", target).await?);
    Ok(Json(answer))
}
