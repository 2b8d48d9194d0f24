//! Systems and Recipes.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State},
};
use kube::Api;
use serde_json::{Value, json};
use transship_api::{
    AppKey, AppName, listed,
    resources::{Recipe, System},
};
use transship_runtime::call;

use super::{
    lean,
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

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(search): Query<Search>,
) -> Result<Json<Page<Value>>, Refusal> {
    let used = |stores: &Stores| stores.systems.keys().map(|key| key.namespace.clone()).collect();
    let mut found = Vec::new();
    for namespace in visible(&hub, &user, "systems", search.namespace.as_ref(), used).await? {
        found.extend(hub.cache.read().systems_in(&namespace).map(|(key, system)| (key.clone(), system.clone())));
    }
    let components = |system: &System| Vec::from_iter(system.spec.components.iter().map(|it| it.name.clone()));
    found.retain(|(key, system)| search.finds(|| format!("{key} {}", listed(components(system)))));
    Ok(Json(search.page(found).map(|(key, system)| {
        json!({
            "namespace": key.namespace, "name": key.name, "components": components(&system),
            "links": system.spec.links.len(), "status": system.status,
        })
    })))
}

pub async fn one(State(hub): State<Arc<Hub>>, user: User, Path(key): Path<AppKey>) -> Result<Json<System>, Refusal> {
    let (namespace, name) = (&key.namespace, key.name.as_str());
    user.require(&hub, &["get"], Target { resource: "systems", namespace: Some(namespace), name: Some(name) }).await?;
    let found = call(Api::<System>::namespaced(hub.client.clone(), namespace.as_str()).get_opt(name)).await?;
    found.map(lean).map(Json).ok_or_else(|| Refusal::not_found(format!("there is no System {key}")))
}

pub async fn recipe(
    State(hub): State<Arc<Hub>>,
    user: User,
    Path(name): Path<AppName>,
) -> Result<Json<Recipe>, Refusal> {
    user.require(&hub, &["get"], Target { resource: "recipes", namespace: None, name: Some(name.as_str()) }).await?;
    let found = call(Api::<Recipe>::all(hub.client.clone()).get_opt(name.as_str())).await?;
    found.map(lean).map(Json).ok_or_else(|| Refusal::not_found(format!("there is no Recipe {name}")))
}
