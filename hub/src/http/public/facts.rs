//! `PATCH /clusters/{id}`: facts, from the cluster's own agent or from anyone whom RBAC lets write its Cluster.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
};
use kube::Api;
use transship_api::{
    ClusterName, limits,
    resources::Cluster,
    wire::{ClusterAnswer, GitRepo, PatchedCluster},
};
use transship_runtime::{Backoff, call, now};

use super::{clusters::unknown, fact_changes::Changes};
use crate::{
    cache::as_hub,
    http::{
        Refusal, body,
        caller::{Caller, Target},
    },
    hub::Hub,
};

/// Each attempt that conflicts means that another writer got through.
const ATTEMPTS: usize = 40;

pub async fn patch(
    State(hub): State<Arc<Hub>>,
    caller: Caller,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<PatchedCluster>, Refusal> {
    let name: ClusterName = id.parse().map_err(|_| unknown(&id))?;
    let from_agent = matches!(caller, Caller::Agent(_));
    authorize(&hub, caller, &name).await?;
    let mut changes = Changes::parse(body::json(body, limits::FACTS_BYTES).await?)?;
    let known = hub.cache.read().clusters.get(&name).filter(|_| from_agent).cloned();
    if let Some(known) = known
        && let Some(cluster) = hub.facts.defer(&name, &known.object, &changes)?
    {
        return Ok(answer(&cluster));
    }
    let _turn = hub.load.turn().await?;
    if from_agent {
        changes = hub.facts.take(&name).then(changes);
    }
    let clusters = Api::<Cluster>::all(hub.client.clone());
    let mut backoff = Backoff::new(Duration::from_millis(5), Duration::from_millis(300));
    for _ in 0..ATTEMPTS {
        let mut cluster = call(clusters.get_opt(name.as_str())).await?.ok_or_else(|| unknown(&id))?;
        if !from_agent {
            changes.leave_the_agents_facts_alone(cluster.registered().is_some())?;
        }
        if changes.apply(cluster.status.get_or_insert_default(), now())? {
            match call(clusters.replace_status(name.as_str(), &as_hub(), &cluster)).await {
                Err(error) if error.is_conflict() => {
                    backoff.pause().await;
                    continue;
                }
                written => hub.cache.remember(written?),
            };
        }
        return Ok(answer(&cluster));
    }
    Err(Refusal::unavailable("too many writers change this cluster at once"))
}

fn answer(cluster: &Cluster) -> Json<PatchedCluster> {
    Json(PatchedCluster { cluster: ClusterAnswer::with_claims(cluster), git_repo: GitRepo {} })
}

/// Kubernetes is asked as if Clusters lay in the hub's own namespace. A cluster-wide grant passes, and so does a Role
/// there, which opens this route without letting its holder change labels or keys through the Kubernetes API.
async fn authorize(hub: &Hub, caller: Caller, name: &ClusterName) -> Result<(), Refusal> {
    let namespace = &hub.options.namespace;
    let user = match caller {
        Caller::Agent(agent) if agent.cluster == *name => return Ok(()),
        Caller::Agent(agent) => {
            return Err(Refusal::forbidden(format!(
                "the agent of {} may not write the facts of {name}",
                agent.cluster
            )));
        }
        Caller::User(user) => user,
    };
    for verb in ["patch", "update"] {
        for resource in ["clusters/status", "clusters"] {
            if user.may(hub, verb, Target { resource, namespace: Some(namespace), name: Some(name.as_str()) }).await? {
                return Ok(());
            }
        }
    }
    Err(Refusal::forbidden(format!(
        "{} may not write the facts of {name}; grant patch on clusters/status for that name with a Role in {namespace}",
        user.name()
    )))
}
