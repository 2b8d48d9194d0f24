//! Joining and draining. The planner records both in the trail, under the name in the annotation.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use kube::{Api, api::Patch};
use serde::Deserialize;
use serde_json::{Value, json};
use transship_api::{
    ClusterName, Effect, Environment, Labels, Namespace, Taint,
    identity::JoinToken,
    limits,
    resources::{CHANGED_BY, CORDONED, Cluster, DRAINING},
    shorten,
};
use transship_joining::{CHART, Invite, LASTS};
use transship_runtime::now;

use super::{ATTEMPTS, Actor, as_user, keeps_changing, patching, posting, unless_overtaken};
use crate::{
    http::{Refusal, body, public::clusters::unknown},
    hub::Hub,
};

const REASON_CHARACTERS: usize = 200;

/// Merges what `decide` returns into the Cluster as it was read, or creates it from that.
async fn edit(
    hub: &Hub,
    actor: &Actor,
    name: &ClusterName,
    reason: &str,
    decide: impl Fn(Option<&Cluster>) -> Result<Value, Refusal>,
) -> Result<(), Refusal> {
    let (api, user) = (Api::<Cluster>::all(actor.client.clone()), actor.user.name());
    let by =
        if reason.is_empty() { user.to_owned() } else { format!("{user}: {}", shorten(reason, REASON_CHARACTERS)) };
    for _ in 0..ATTEMPTS {
        let present = as_user(api.get_opt(name.as_str())).await?;
        let mut patch = decide(present.as_ref())?;
        (patch["metadata"]["name"], patch["metadata"]["annotations"]) = (json!(name), json!({CHANGED_BY: by}));
        let written = if let Some(present) = present {
            patch["metadata"]["resourceVersion"] = json!(present.metadata.resource_version);
            as_user(api.patch(name.as_str(), &patching(), &Patch::Merge(patch))).await
        } else {
            as_user(api.create(&posting(), &body::parse::<Cluster>(patch.to_string().as_bytes())?)).await
        };
        if let Some(written) = unless_overtaken(written)? {
            hub.cache.remember(written);
            return Ok(());
        }
    }
    Err(keeps_changing())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Joining {
    name: ClusterName,
    #[serde(default)]
    labels: Labels,
    environment: Option<Environment>,
    #[serde(default)]
    namespaces: Vec<Namespace>,
    #[serde(default)]
    all_namespaces: bool,
}

pub async fn join(State(hub): State<Arc<Hub>>, actor: Actor, body: Body) -> Result<Json<Value>, Refusal> {
    let Joining { name, labels, environment, namespaces, all_namespaces } =
        body::json(body, limits::EVENT_BYTES).await?;
    let token = JoinToken::generate(name.clone()).map_err(|error| Refusal::unavailable(error.to_string()))?;
    let invite = Invite { token, expires: now() + LASTS, labels, environment, namespaces, all_namespaces };
    let decide = |present: Option<&Cluster>| {
        // New labels would move its applications, which nobody means by a name that they thought was free.
        if present.is_some_and(|present| present.identity().is_some()) {
            return Err(Refusal::conflict(format!("{name} has joined already; choose another name")));
        }
        if present.is_some_and(|present| present.registered().is_some()) {
            let advice = "choose another name, or let it back in with `transship join`";
            return Err(Refusal::conflict(format!("{name} has been revoked or forgotten; {advice}")));
        }
        invite.patch(present).map_err(|error| Refusal::conflict(error.to_string()))
    };
    edit(&hub, &actor, &name, "", decide).await?;
    let fleet = hub.cache.read().fleet().and_then(|fleet| fleet.status.clone()).unwrap_or_default();
    let command = invite.helm_command(CHART, fleet.url.as_deref(), fleet.ca.as_deref()).join(" \\\n  ");
    Ok(Json(json!({"command": command, "expires": invite.expires, "hub": fleet.url})))
}

fn retaint(
    name: &ClusterName,
    present: Option<&Cluster>,
    remove: &[&str],
    add: Option<Taint>,
) -> Result<Value, Refusal> {
    let taints = present.ok_or_else(|| unknown(name.as_str()))?.spec.taints.iter();
    let others = taints.filter(|taint| !remove.contains(&taint.key.as_str())).cloned();
    Ok(json!({"spec": {"taints": others.chain(add).collect::<Vec<_>>()}}))
}

pub async fn drain(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path(name): Path<ClusterName>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    #[derive(Deserialize)]
    struct Why {
        #[serde(default)]
        reason: String,
    }
    let Why { reason } = body::json(body, limits::EVENT_BYTES).await?;
    let taint = Taint { key: DRAINING.to_owned(), value: String::new(), effect: Effect::NoExecute };
    edit(&hub, &actor, &name, reason.trim(), |it| retaint(&name, it, &[DRAINING], Some(taint.clone()))).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn uncordon(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path(name): Path<ClusterName>,
) -> Result<StatusCode, Refusal> {
    edit(&hub, &actor, &name, "", |it| retaint(&name, it, &[CORDONED, DRAINING], None)).await?;
    Ok(StatusCode::NO_CONTENT)
}
