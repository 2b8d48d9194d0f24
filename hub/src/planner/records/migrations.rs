//! The records that follow a ledger: its Migrations, its Classification's status and its audit entries. No decision
//! waits for them.

use std::{sync::Arc, time::Duration};

use kube::{Api, ResourceExt, api::DeleteParams};
use transship_api::{
    AppKey, Span,
    ledger::{Move, Why},
    resources::{AUTOMATIC, Migration, MigrationSpec, MigrationStatus, Phase},
};
use transship_runtime::{CallError, call, now};

use crate::{
    cache::{Cached, as_hub, writable},
    planner::{Planner, stepping::reconcile::RETRY},
};

/// The hub's own ended Migrations that are kept for each application. The audit trail has the rest.
const KEPT: usize = 20;
/// A move that ended longer ago and has no Migration had it deleted, so it is not made again.
const CREATED_WITHIN: Span = Span::from_secs(60);

impl Planner {
    pub(in crate::planner) async fn record(&self, key: AppKey) -> Option<Duration> {
        let application = self.hub.cache.read().applications.get(&key).cloned()?;
        let status = application.status.as_ref()?;
        let migrations = async {
            if let Some(latest) = &status.ledger.latest {
                self.show(&key, latest).await?;
            }
            self.answer_event(&key, &status.ledger.consumed, Ok(())).await?;
            self.tidy(&key).await
        };
        let (migrations, audited) = tokio::join!(migrations, self.audit(&key, &status.journal));
        let error = match migrations {
            Err(error) if error.is_conflict() => return Some(RETRY),
            other => other.map_err(anyhow::Error::from).and(audited).err()?,
        };
        tracing::warn!(application = %key, error = format!("{error:#}"), "a record could not be written yet");
        Some(RETRY * 4)
    }

    fn migrations(&self, key: &AppKey) -> Api<Migration> {
        Api::namespaced(self.hub.client.clone(), key.namespace.as_str())
    }

    /// Makes a move's Migration show it, and creates that if the hub began the move itself.
    pub(in crate::planner) async fn show(&self, key: &AppKey, shown: &Move) -> Result<(), CallError> {
        let known = self.hub.cache.read().migrations.get(&(key.clone(), shown.name.clone())).cloned();
        let ended_at = shown.ending.and(shown.steps.last()).and_then(|step| step.finished);
        let creatable = shown.uid.is_empty() && !self.hub.cache.read().is_closing(&key.namespace);
        let migration = match known {
            Some(known) if shown.uid.is_empty() || known.uid().as_ref() == Some(&shown.uid) => known,
            None if creatable && ended_at.is_none_or(|ended| now() - ended < CREATED_WITHIN) => {
                let spec = MigrationSpec {
                    application: key.name.clone(),
                    to: Vec::new(),
                    dry_run: false,
                    abort: false,
                    deploy: None,
                };
                let mut record = Migration::new(&shown.name, spec);
                record.labels_mut().insert(AUTOMATIC.to_owned(), "true".to_owned());
                let created = match call(self.migrations(key).create(&as_hub(), &record)).await {
                    Err(error) if error.is_conflict() => call(self.migrations(key).get(&shown.name)).await?,
                    created => created?,
                };
                self.hub.cache.remember(created.clone());
                if created.spec.application != key.name {
                    return Ok(());
                }
                Arc::new(created)
            }
            _ => return Ok(()),
        };
        self.write_migration(&migration, shown.into()).await
    }

    /// An ending is final: a write that was under way cannot take it back.
    pub(in crate::planner) async fn write_migration(
        &self,
        migration: &Migration,
        status: MigrationStatus,
    ) -> Result<(), CallError> {
        let unchanged = migration.phase().has_ended() || migration.status.as_ref() == Some(&status);
        let Some(cached_as) = migration.key().filter(|_| !unchanged) else { return Ok(()) };
        let changed = Migration { status: Some(status), ..writable(migration) };
        match call(self.migrations(&cached_as.0).replace_status(&cached_as.1, &as_hub(), &changed)).await {
            Err(error) if error.is_not_found() => self.hub.cache.forget::<Migration>(cached_as),
            written => drop(self.hub.cache.remember(written?)),
        }
        Ok(())
    }

    /// Closes the hub's Migrations whose moves the ledger no longer knows, and deletes the oldest.
    async fn tidy(&self, key: &AppKey) -> Result<(), CallError> {
        let mut past: Vec<Arc<Migration>> = {
            let stores = self.hub.cache.read();
            let latest = stores.applications.get(key).and_then(|application| application.ledger()?.latest.as_ref());
            let ours = stores.migrations_of(key).filter(|migration| migration.labels().contains_key(AUTOMATIC));
            ours.filter(|migration| latest.is_none_or(|latest| latest.name != migration.name_any())).cloned().collect()
        };
        past.sort_by_key(|migration| std::cmp::Reverse(migration.creation_timestamp()));
        for migration in past.iter().take(KEPT - 1) {
            let reason = "the hub has no record of how it ended; see `transship status`".to_owned();
            let before = migration.status.clone().unwrap_or_default();
            let closed =
                MigrationStatus { phase: Phase::RolledBack, step: None, code: Some(Why::Superseded), reason, ..before };
            self.write_migration(migration, closed).await?;
        }
        for migration in past.iter().skip(KEPT - 1) {
            match call(self.migrations(key).delete(&migration.name_any(), &DeleteParams::default())).await {
                Err(error) if !error.is_not_found() => return Err(error),
                _ => self.hub.cache.forget::<Migration>((key.clone(), migration.name_any())),
            }
        }
        Ok(())
    }
}
