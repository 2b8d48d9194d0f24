//! Joining with a token, and rotating keys.

use std::sync::Arc;

use axum::{Extension, body::Body, extract::State, http::StatusCode};
use kube::{Api, ResourceExt};
use transship_api::{
    ClusterName, Moment,
    audit::detail,
    identity::{JoinToken, PublicKeys},
    limits,
    resources::{AuditKind, Cluster, Identity},
    wire::JoinRequest,
};
use transship_runtime::{call, now};

use crate::{
    cache::as_hub,
    http::{
        Refusal, body,
        caller::{Agent, Remote},
    },
    hub::Hub,
    planner::entry,
};

/// Conflicts come from the same agent's facts and from the planner, so a few attempts always do.
const ATTEMPTS: usize = 10;

pub async fn join(
    State(hub): State<Arc<Hub>>,
    Extension(remote): Extension<Remote>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    remote.admit(&hub)?;
    let request: JoinRequest = body::json(body, limits::EVENT_BYTES).await?;
    let token: JoinToken = request.token.parse().map_err(|invalid| Refusal::unauthorized(format!("{invalid}")))?;
    let name = &token.cluster;
    register(&hub, name, AuditKind::Joined, |cluster| {
        let identity = admit(cluster.ok_or_else(unknown_token)?, &token, &request, now())?;
        let stores = hub.cache.read();
        let is_twin = |other: &Cluster| other.registered().is_some_and(|it| it.cluster_uid == request.cluster_uid);
        let mut others = stores.clusters.iter().filter(|(other, known)| *other != name && !known.object.spec.forgotten);
        // A move between two names of one cluster would delete the only copy.
        match others.find(|(_, known)| is_twin(&known.object)) {
            Some((twin, _)) => Err(Refusal::conflict(format!(
                "this Kubernetes cluster has joined as {twin}; use that name, or `transship forget {twin}` first"
            ))),
            None => Ok(identity),
        }
    })
    .await
}

fn unknown_token() -> Refusal {
    Refusal::unauthorized("the join token is not known, or a newer one replaced it; make one with `transship join`")
}

/// The identity that a join leads to.
fn admit(cluster: &Cluster, token: &JoinToken, request: &JoinRequest, now: Moment) -> Result<Identity, Refusal> {
    let again = format!("make a new one with `transship join {}`", token.cluster);
    if let Some(used) = cluster.registered().filter(|identity| token.has_hash(&identity.token_hash)) {
        // The agent that used it may ask again, since it may have missed the answer.
        let repeated = used.keys.anchor == request.keys.anchor && cluster.identity().is_some();
        let refusal = Refusal::unauthorized(format!("the join token was used already; {again}"));
        return if repeated { Ok(used.clone()) } else { Err(refusal) };
    }
    let invitation = cluster.spec.join.as_ref().filter(|it| token.has_hash(&it.token_hash) && !cluster.spec.forgotten);
    let invitation = invitation.ok_or_else(unknown_token)?;
    if invitation.expires <= now {
        return Err(Refusal::unauthorized(format!("the join token expired at {}; {again}", invitation.expires)));
    }
    check(&request.keys, &token.cluster)?;
    if !(1..=64).contains(&request.cluster_uid.len()) {
        return Err(Refusal::bad_request("clusterUid must be the UID of the namespace kube-system"));
    }
    // Another cluster's word that nothing runs there would clear what still runs in the first.
    if cluster.registered().is_some_and(|identity| identity.cluster_uid != request.cluster_uid) {
        let name = cluster.name_any();
        return Err(Refusal::conflict(format!(
            "{name} is another Kubernetes cluster; use a new name, or forget {name} and delete its Cluster first"
        )));
    }
    Ok(Identity {
        cluster_uid: request.cluster_uid.clone(),
        token_hash: invitation.token_hash.clone(),
        joined_at: now,
        keys: request.keys.clone(),
        previous_keys: None,
        rotated_at: None,
    })
}

fn check(keys: &PublicKeys, cluster: &ClusterName) -> Result<(), Refusal> {
    keys.check(cluster)
        .map_err(|error| Refusal::bad_request(format!("the anchor does not vouch for the keys: {error}")))
}

pub async fn rotate(State(hub): State<Arc<Hub>>, agent: Agent, body: Body) -> Result<StatusCode, Refusal> {
    let keys: PublicKeys = body::json(body, limits::EVENT_BYTES).await?;
    check(&keys, &agent.cluster)?;
    register(&hub, &agent.cluster, AuditKind::KeysRotated, |cluster| {
        let identity = cluster.and_then(Cluster::identity).filter(|identity| identity.keys.anchor == keys.anchor);
        let old = identity.cloned().ok_or_else(|| Refusal::forbidden("a new anchor key needs a new join"))?;
        if old.keys == keys {
            return Ok(old);
        }
        Ok(Identity { keys: keys.clone(), previous_keys: Some(old.keys.clone()), rotated_at: Some(now()), ..old })
    })
    .await
}

/// Stores the identity that `decide` makes of the Cluster as it is now, and audits it.
async fn register(
    hub: &Hub,
    name: &ClusterName,
    kind: AuditKind,
    decide: impl Fn(Option<&Cluster>) -> Result<Identity, Refusal>,
) -> Result<StatusCode, Refusal> {
    let (clusters, _turn) = (Api::<Cluster>::all(hub.client.clone()), hub.load.turn().await?);
    for _ in 0..ATTEMPTS {
        let found = call(clusters.get_opt(name.as_str())).await?;
        let identity = decide(found.as_ref())?;
        let Some(mut cluster) = found else { break };
        if cluster.registered() != Some(&identity) {
            cluster.status.get_or_insert_default().identity = Some(identity.clone());
            match call(clusters.replace_status(name.as_str(), &as_hub(), &cluster)).await {
                Err(error) if error.is_conflict() => continue,
                written => drop(hub.cache.remember(written?)),
            }
        }
        // If this fails the agent asks again, and the entry is offered again under the same id.
        let (keys, actor) = (&identity.keys, format!("agent of {name}"));
        let message = format!("its keys are vouched for by the anchor {}", keys.anchor.fingerprint());
        let mut entry = entry(kind, format!("Cluster {name}"), actor, message, &keys.endorsement);
        entry.details.insert(detail::CLUSTER.to_owned(), name.to_string());
        entry.details.insert(detail::KEYS.to_owned(), serde_json::to_string(keys).unwrap_or_default());
        hub.trail.record(vec![entry]).await.map_err(|error| Refusal::unavailable(format!("{error:#}")))?;
        tracing::info!(cluster = %name, ?kind, "an agent has registered its keys");
        return Ok(StatusCode::NO_CONTENT);
    }
    Err(Refusal::unavailable("the Cluster keeps changing"))
}
