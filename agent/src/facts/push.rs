//! Sending facts. The agent asks what the hub holds, in each new session and now and then, and sends what differs.

use std::{collections::BTreeMap, time::Duration};

use reqwest::Method;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tokio::{sync::watch, time::Instant};
use transship_runtime::now;

use super::{
    Inventory,
    changes::{Changes, Stored},
    names::{CUSTOM_KINDS, NODE_POOLS, OWNED, STALE},
};
use crate::link::{Call, Hub, HubError, Retry, Session, established};

/// Lets a burst of changes travel as one.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// Nodes may change many times a second, and each patch rewrites the whole Cluster.
const BETWEEN_WRITES: Duration = Duration::from_millis(500);
/// Repairs facts that somebody else overwrote.
const COMPARE_ALL: Duration = Duration::from_secs(180);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(borrow, default)]
    dynamic_facts: BTreeMap<String, &'a RawValue>,
}

impl Inventory {
    /// Sends for ever, and names in `introduced` the last session that has had the facts.
    pub async fn push_facts(&self, hub: &Hub, mut session: Session, introduced: watch::Sender<Option<String>>) {
        let (mut retry, mut known, mut compare_at) = (Retry::new("send facts"), None, Instant::now());
        loop {
            let present = established(&mut session).await;
            if introduced.borrow().as_ref() != Some(&present) || compare_at <= Instant::now() {
                (known, compare_at) = (None, Instant::now() + COMPARE_ALL);
            }
            // A patch that failed may have been stored, so after a failure nothing is known.
            match self.bring_up_to_date(hub, known.take()).await {
                Ok(stored) => known = Some(stored),
                Err(error) => {
                    retry.failed(error).await;
                    continue;
                }
            }
            retry.succeeded();
            introduced.send_replace(Some(present));
            if known.as_mut().is_some_and(|stored| std::mem::take(&mut stored.wrote_nodes)) {
                tokio::time::sleep(BETWEEN_WRITES).await;
            }
            tokio::select! {
                () = self.facts_changed.notified() => tokio::time::sleep(DEBOUNCE).await,
                () = tokio::time::sleep_until(compare_at) => {}
                Ok(()) = session.changed() => {}
            }
        }
    }

    async fn bring_up_to_date(&self, hub: &Hub, known: Option<Stored>) -> Result<Stored, HubError> {
        let mut stored = match known {
            Some(stored) => stored,
            None => ask(hub).await?,
        };
        let survey = self.survey();
        let (kinds, changes) = (survey.shared(CUSTOM_KINDS), stored.changes(survey, now()));
        if changes.is_empty() {
            self.kinds.publish(kinds);
            return Ok(stored);
        }
        match patch(hub, &changes).await {
            Ok(_) => {
                changes.iter().for_each(|(name, json)| stored.record(name, json));
                stored.wrote_nodes = changes.contains_key(NODE_POOLS);
            }
            Err(error) if is_about_content(&error) => {
                patch_singly(hub, changes, &mut stored).await?;
                self.facts_changed.notify_one();
            }
            Err(error) => return Err(error),
        }
        self.kinds.publish(kinds);
        Ok(stored)
    }
}

fn is_about_content(error: &HubError) -> bool {
    matches!(error.status(), Some(400 | 413))
}

/// Keeps one fact that the hub refuses from holding up the others. Removals make room first, and an owner's fact is
/// listed before it is sent.
async fn patch_singly(hub: &Hub, changes: Changes, stored: &mut Stored) -> Result<(), HubError> {
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|(name, json)| (&**json != "null" || name == OWNED, name != OWNED, json.len()));
    // Which facts are stale depends on how the others fare, so that waits for the next round.
    let alone = changes.len() == 1;
    for (name, json) in changes.into_iter().filter(|(name, _)| alone || name != STALE) {
        match patch(hub, &[(name.clone(), json.clone())].into()).await {
            Ok(_) => stored.record(&name, &json),
            Err(error) if is_about_content(&error) => {
                tracing::warn!("cannot send the fact {name}: {error}");
                stored.refuse(&name, &json, "the hub refused it; the agent's log says why".to_owned());
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// An empty patch writes nothing, and is answered with all the facts.
async fn ask(hub: &Hub) -> Result<Stored, HubError> {
    let body = patch(hub, &Changes::new()).await?;
    let answer: Answer =
        serde_json::from_slice(&body).map_err(|_| HubError::NoAnswer("its reply is not a cluster".to_owned()))?;
    let mut stored = Stored::default();
    answer.dynamic_facts.iter().for_each(|(name, json)| stored.record(name, json.get()));
    Ok(stored)
}

async fn patch(hub: &Hub, changes: &Changes) -> Result<Vec<u8>, HubError> {
    let keys = hub.identity.current().ok_or(HubError::NotJoined)?;
    let fields: Vec<_> = changes.iter().map(|(name, value)| format!("{}:{value}", json!(name))).collect();
    let body = format!(r#"{{"dynamicFacts":{{{}}}}}"#, fields.join(",")).into_bytes();
    let call = Call::new(Method::PATCH, format!("/clusters/{}", keys.cluster));
    hub.send(&Call { content_type: "application/merge-patch+json", body, ..call }).await
}
