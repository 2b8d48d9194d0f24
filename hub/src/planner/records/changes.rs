//! Audits what people change: clusters' labels and taints, policies, and brakes.
//!
//! Each subject's state is compared with the last one in the trail, so a change made while no replica planned is
//! recorded too.

use std::{collections::BTreeMap, time::Duration};

use kube::{Resource, ResourceExt};
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use transship_api::resources::{ASSUME_STOPPED, AuditEntry, AuditKind, PINNED_UNTIL, RETRY};
use transship_runtime::{Backoff, now};

use super::journal;
use crate::{
    cache::{Changed, Stores},
    planner::Planner,
};

const KINDS: [AuditKind; 3] = [AuditKind::ClusterChanged, AuditKind::PolicyChanged, AuditKind::Brake];
const DELETED: &str = "deleted";
const NO_BRAKE: &str = "no brake is set";

fn describe<K: Resource>(
    kind: AuditKind,
    subject: String,
    object: Option<&K>,
    state: impl Fn(&K) -> String,
) -> AuditEntry {
    let Some(object) = object else {
        let message = if kind == AuditKind::Brake { NO_BRAKE } else { DELETED };
        return journal::entry(kind, subject, "unknown".to_owned(), message.to_owned(), &now().to_string());
    };
    let occasion = format!("{:?} {:?}", object.uid(), object.resource_version());
    journal::entry(kind, subject, journal::last_writer(object), state(object), &occasion)
}

fn brakes(set: Value) -> String {
    let set = set.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let set: Vec<String> = set.map(|(name, value)| format!("{name}: {value}")).collect();
    if set.is_empty() { NO_BRAKE.to_owned() } else { set.join(", ") }
}

fn state(changed: &Changed) -> Option<AuditEntry> {
    Some(match changed {
        Changed::Cluster { name, new, .. } => describe(
            AuditKind::ClusterChanged,
            format!("Cluster {name}"),
            new.as_ref().map(|it| &it.object),
            |cluster| {
                let spec = &cluster.spec;
                let state = json!({
                    "labels": cluster.labels(),
                    "environment": cluster.environment(),
                    "taints": spec.taints,
                    "invitedUntil": spec.join.as_ref().map(|invitation| invitation.expires),
                    "revoked": spec.revoked.as_ref().map(|hash| format!("the join {hash:.8}")),
                    "forgotten": spec.forgotten,
                });
                state.to_string()
            },
        ),
        Changed::Policy(name, new) => {
            describe(AuditKind::PolicyChanged, format!("PlacementPolicy {name}"), new.as_deref(), |it| {
                json!(it.spec).to_string()
            })
        }
        Changed::Fleet(new) => {
            describe(AuditKind::Brake, "Fleet".to_owned(), new.as_deref(), |it| brakes(json!({"pause": it.spec.pause})))
        }
        Changed::Application(key, new) => {
            describe(AuditKind::Brake, format!("Application {key}"), new.as_deref(), |it| {
                let set = |name| it.annotations().get(name);
                brakes(
                    json!({"pinned until": set(PINNED_UNTIL), "retry": set(RETRY), "assume stopped": set(ASSUME_STOPPED)}),
                )
            })
        }
        Changed::Migration(key, Some(new)) if new.spec.abort => {
            let subject = format!("Migration {}/{}", key.namespace, new.name_any());
            describe(AuditKind::Brake, subject, Some(new.as_ref()), |_| format!("abort the move of {key}"))
        }
        _ => return None,
    })
}

/// The state of everything, and of every recorded Cluster and policy that is gone.
fn all_states(stores: &Stores, recorded: &BTreeMap<String, String>) -> Vec<AuditEntry> {
    let names = |kind: &'static str| recorded.keys().filter_map(move |subject| subject.strip_prefix(kind));
    let clusters = stores.clusters.keys().cloned().chain(names("Cluster ").filter_map(|name| name.parse().ok()));
    let policies =
        stores.policies.keys().cloned().chain(names("PlacementPolicy ").filter_map(|name| name.parse().ok()));
    let changes = (clusters.map(|name| Changed::Cluster { old: None, new: stores.clusters.get(&name).cloned(), name }))
        .chain(policies.map(|name| Changed::Policy(name.clone(), stores.policies.get(&name).cloned())))
        .chain(stores.applications.iter().map(|(key, it)| Changed::Application(key.clone(), Some(it.clone()))))
        .chain([Changed::Fleet(stores.fleet().cloned())]);
    changes.filter_map(|changed| state(&changed)).collect()
}

impl Planner {
    pub(in crate::planner) async fn audit_changes(&self) {
        let mut backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(30));
        loop {
            if let Err(error) = self.audit_changes_until_error().await {
                tracing::warn!(error = format!("{error:#}"), "changes could not be audited yet");
            }
            backoff.pause().await;
        }
    }

    async fn audit_changes_until_error(&self) -> anyhow::Result<()> {
        let last = self.hub.trail.last(&KINDS).await?;
        let mut recorded: BTreeMap<String, String> =
            last.into_iter().map(|(subject, it)| (subject, it.message)).collect();
        let (mut changes, mut states) = {
            let stores = self.hub.cache.read();
            (self.hub.cache.changes(), all_states(&stores, &recorded))
        };
        loop {
            states.retain(|AuditEntry { subject, message, .. }| {
                let is_news = recorded.get(subject).map_or(NO_BRAKE, String::as_str) != message;
                is_news && { recorded.insert(subject.clone(), message.clone()).as_ref() != Some(message) }
            });
            self.hub.trail.record(states).await?;
            states = match changes.recv().await {
                Ok(changed) => {
                    let more = std::iter::from_fn(|| changes.try_recv().ok()).take(1_000);
                    [changed].into_iter().chain(more).filter_map(|changed| state(&changed)).collect()
                }
                Err(RecvError::Lagged(_)) => all_states(&self.hub.cache.read(), &recorded),
                Err(RecvError::Closed) => return Ok(()),
            };
        }
    }
}
