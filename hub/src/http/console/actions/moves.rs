//! Asking for a move or its dry run, and aborting one.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Patch},
};
use serde::Deserialize;
use serde_json::{Value, json};
use transship_api::{
    AppKey, ClusterName, Namespace, limits, listed,
    resources::{CHANGED_BY, Migration, MigrationSpec},
};

use super::{Actor, as_user, patching, posting};
use crate::{
    http::{Refusal, body, console::views::moves::MoveName},
    hub::Hub,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Asked {
    to: Vec<ClusterName>,
    dry_run: bool,
}

fn migrations(actor: &Actor, namespace: &Namespace) -> Api<Migration> {
    Api::namespaced(actor.client.clone(), namespace.as_str())
}

pub async fn request(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path(key): Path<AppKey>,
    body: Body,
) -> Result<Json<Value>, Refusal> {
    let Asked { to, dry_run } = body::json(body, limits::EVENT_BYTES).await?;
    let whither = if to.is_empty() { "the best cluster".to_owned() } else { listed(&to) };
    let spec = MigrationSpec { application: key.name.clone(), to, dry_run, abort: false, deploy: None };
    let mut migration = Migration::new("", spec);
    (migration.metadata.name, migration.metadata.generate_name) = (None, Some(format!("{}-", key.name)));
    migration.annotations_mut().insert(CHANGED_BY.to_owned(), actor.user.name().to_owned());
    let created = as_user(migrations(&actor, &key.namespace).create(&posting(), &migration)).await?;
    let name = created.name_any();
    if !dry_run {
        let message = format!("asked for a move to {whither}, as the Migration {name}");
        actor.audit(&hub, format!("Application {key}"), message, &created.uid().unwrap_or_default()).await;
    }
    Ok(Json(json!({"name": name})))
}

/// The planner records it, under the name in the annotation.
pub async fn abort(
    actor: Actor,
    Path((namespace, MoveName(name))): Path<(Namespace, MoveName)>,
) -> Result<StatusCode, Refusal> {
    let patch = json!({"metadata": {"annotations": {CHANGED_BY: actor.user.name()}}, "spec": {"abort": true}});
    as_user(migrations(&actor, &namespace).patch(&name, &patching(), &Patch::Merge(patch))).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Tidies a preview away. Where the user may not, it stays, as the command line's dry runs do.
pub async fn drop_dry_run(
    actor: Actor,
    Path((namespace, MoveName(name))): Path<(Namespace, MoveName)>,
) -> Result<StatusCode, Refusal> {
    let api = migrations(&actor, &namespace);
    if !as_user(api.get(&name)).await?.spec.dry_run {
        return Err(Refusal::conflict(format!("the Migration {name} is no dry run; abort it instead")));
    }
    match as_user(api.delete(&name, &DeleteParams::default())).await {
        Err(refusal) if refusal.status != StatusCode::FORBIDDEN => Err(refusal),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}
