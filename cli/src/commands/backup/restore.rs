//! `transship restore`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Context, Result};
use kube::{
    ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject, PostParams},
};
use serde::Serialize;
use transship_api::{Namespace, resources::AuditSegment};
use transship_runtime::call;

use super::{
    archive::{AUDIT_SEGMENT, Archive, CONFIG_MAP, MIGRATION, NAMESPACE, SYSTEM, api, kinds},
    lease::ensure_stopped,
    revise::{Renaming, has_ended},
};
use crate::{
    hub::{Connection, Hub, create, explain, get, is_conflict, list},
    output::{Format, note},
};

/// Holds the backup's time. It tells an object whose restore was cut short from one that somebody else made.
const RESTORED_FROM: &str = "transship.dev/restored-from";

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `transship backup` wrote, or - for standard input.
    file: PathBuf,
    /// The hub's own namespace. The default is the one that it had.
    #[arg(long, env = "TRANSSHIP_NAMESPACE")]
    namespace: Option<Namespace>,
}

#[derive(Default, Serialize)]
struct Counts {
    created: usize,
    kept: usize,
    skipped: usize,
}

struct Restorer<'a> {
    hub: &'a Hub,
    archive: &'a Archive,
    hub_namespace: Namespace,
    renaming: Renaming,
}

impl Restore {
    pub async fn run(self, connection: &Connection, output: Format) -> Result<()> {
        let archive = Archive::read(&self.file)?;
        let hub = connection.open().await?;
        let hub_namespace = self.namespace.unwrap_or_else(|| archive.hub_namespace.clone());
        let published = hub.fleet().await?.and_then(|fleet| fleet.status?.namespace.parse().ok());
        for namespace in published.iter().chain([&hub_namespace]).collect::<BTreeSet<_>>() {
            ensure_stopped(&hub, namespace).await?;
        }
        let mut restorer = Restorer { hub: &hub, archive: &archive, hub_namespace, renaming: Renaming::default() };
        let mut counts = BTreeMap::new();
        for kind in kinds() {
            let restored = restorer.restore_kind(&kind).await;
            counts.insert(
                kind.kind,
                restored.context("the restore is not complete; run it again before the hub starts")?,
            );
        }
        output.show(&counts, |page| {
            page.line(format!("The backup of {} is restored. Start the hub.", archive.created));
            let rows = counts.iter().map(|(kind, Counts { created, kept, skipped })| {
                [kind.clone(), created.to_string(), kept.to_string(), skipped.to_string()]
            });
            page.table(["KIND", "CREATED", "KEPT", "SKIPPED"], rows);
        })
    }
}

impl Restorer<'_> {
    async fn restore_kind(&mut self, kind: &ApiResource) -> Result<Counts> {
        let (all, mut counts) = (self.archive.of_kind(&kind.kind), Counts::default());
        if kind.kind == AUDIT_SEGMENT && self.has_other_trail(kind).await? {
            note("The audit trail here is not the backup's. It is kept, and the backup's is not restored.");
            return Ok(Counts { skipped: all.len(), ..counts });
        }
        for saved in all {
            // Restored, it would be a new request, long after whoever made it stopped waiting.
            if kind.kind == MIGRATION && !has_ended(saved) {
                counts.skipped += 1;
                continue;
            }
            let folder = saved.namespace().map(|namespace| namespace + "/").unwrap_or_default();
            let name = format!("{} {folder}{}", kind.kind, saved.name_any());
            let created = self.restore(kind, saved, &name).await.context(name)?;
            *(if created { &mut counts.created } else { &mut counts.kept }) += 1;
        }
        Ok(counts)
    }

    /// Segments of two chains would make one that never verifies.
    async fn has_other_trail(&self, kind: &ApiResource) -> Result<bool> {
        let saved: BTreeMap<_, _> = self.archive.of_kind(AUDIT_SEGMENT).iter().map(|it| (it.name_any(), it)).collect();
        let live = list(&api(self.hub, kind, None)).await?;
        let mut live = live.iter().filter(|segment| AuditSegment::number_of(&segment.name_any()).is_some());
        Ok(live.any(|live| saved.get(&live.name_any()).is_none_or(|saved| saved.data["spec"] != live.data["spec"])))
    }

    /// Returns whether the object was missing.
    async fn restore(&mut self, kind: &ApiResource, saved: &DynamicObject, name: &str) -> Result<bool> {
        let namespace = match saved.namespace() {
            _ if kind.kind == CONFIG_MAP => Some(self.hub_namespace.clone()),
            namespace => namespace.map(|namespace| namespace.parse()).transpose()?,
        };
        let (api, stamp) = (api(self.hub, kind, namespace.as_ref()), self.archive.created.to_string());
        let mut fresh = self.renaming.fresh(kind, saved);
        fresh.annotations_mut().insert(RESTORED_FROM.to_owned(), stamp.clone());
        let (mut live, created) = match create(&api, &fresh).await {
            Err(error) if is_conflict(&error) => (get(&api, &saved.name_any()).await?.ok_or(error)?, false),
            other => (other?, true),
        };
        self.renaming.learn(saved, &live);
        let labelled = saved.labels().iter().all(|(key, value)| live.labels().get(key) == Some(value));
        if !labelled || (kind.kind != NAMESPACE && live.data["spec"] != saved.data["spec"]) {
            note(format!("{name} differs from the backup, and is kept as it is."));
        }
        if live.data["status"].is_null()
            && let Some(status) = self.renaming.status(&kind.kind, saved, &live)
        {
            if live.annotations().get(RESTORED_FROM) != Some(&stamp) {
                note(format!("{name} was there without a status, and stays so. To restore it, delete it first."));
                return Ok(false);
            }
            live.data["status"] = status;
            call(api.replace_status(&live.name_any(), &PostParams::default(), &live)).await.map_err(explain)?;
        }
        let is_restored = live.annotations().get(RESTORED_FROM) == Some(&stamp);
        if kind.kind == SYSTEM && saved.metadata.deletion_timestamp.is_some() && is_restored {
            call(api.delete(&live.name_any(), &DeleteParams::default())).await.map_err(explain)?;
        }
        Ok(created)
    }
}
