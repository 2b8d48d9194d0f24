//! Sending the schemas that the hub lacks. Only those of the published fact leave, and none of a private cluster.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use kube::Client;
use reqwest::Method;
use transship_api::wire::{CustomKind, Digests, SCHEMAS};

use super::{Kinds, definition};
use crate::{
    facts::Inventory,
    link::{Call, Hub, Retry, Session, established},
};

/// Replaces what the hub has lost, or had no room for.
const ASK_AGAIN: Duration = Duration::from_secs(180);
/// Enough for the largest schema at about 0.5 Mbit/s.
const UPLOAD_DEADLINE: Duration = Duration::from_secs(40);

impl Inventory {
    /// Sends for ever.
    pub async fn push_schemas(&self, client: &Client, hub: &Hub, mut session: Session) {
        let (mut retry, mut published) = (Retry::new("send schemas"), self.kinds.published.subscribe());
        loop {
            established(&mut session).await;
            let fact = published.borrow_and_update().clone().filter(|_| !self.private);
            let outcome = tokio::select! {
                outcome = Box::pin(self.kinds.send_lacking(client, hub, fact.as_deref().unwrap_or("[]"))) => outcome,
                Ok(()) = published.changed() => continue,
            };
            if let Err(error) = outcome {
                retry.failed(error).await;
                continue;
            }
            retry.succeeded();
            tokio::select! {
                Ok(()) = published.changed() => {}
                Ok(()) = session.changed() => {}
                () = tokio::time::sleep(ASK_AGAIN) => {}
            }
        }
    }
}

impl Kinds {
    async fn send_lacking(&self, client: &Client, hub: &Hub, fact: &str) -> Result<()> {
        let kinds: Vec<CustomKind> = serde_json::from_str(fact)?;
        let own = Digests { digests: kinds.into_iter().map(|kind| kind.schema).collect() };
        if own.digests.is_empty() {
            return Ok(());
        }
        let lacking = match hub.send(&Call::json(Method::POST, SCHEMAS, &own)).await {
            // An older hub keeps no schemas.
            Err(error) if error.status() == Some(404) => return Ok(()),
            answer => {
                serde_json::from_slice::<Digests>(&answer?).context("the hub's reply is not a list of digests")?
            }
        };
        for digest in own.digests.intersection(&lacking.digests) {
            // If the CRD has changed meanwhile, a new fact is on its way.
            let Some(name) = self.crd_with(digest) else { continue };
            let crd = definition::fetch(client, &name).await.map_err(|error| anyhow!(error))?;
            let Some(body) = definition::schema_in(&crd, digest).map(Vec::from) else { continue };
            drop(crd);
            let call =
                Call { body, deadline: UPLOAD_DEADLINE, ..Call::new(Method::PUT, format!("{SCHEMAS}/{digest}")) };
            match hub.send(&call).await {
                Err(error) if error.is_refusal() => tracing::warn!("cannot send the schema of {name}: {error}"),
                sent => drop(sent?),
            }
        }
        Ok(())
    }

    fn crd_with(&self, digest: &str) -> Option<String> {
        let read = self.read.lock();
        let found = read.iter().find(|(_, (_, definition))| definition.kinds.iter().any(|kind| kind.schema == digest));
        found.map(|(name, _)| name.clone())
    }
}
