//! The fact `customKinds`. Only the CRDs' metadata is watched; a CRD is read when it changes, one at a time.

mod definition;
mod rights;
mod schemas;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use definition::Definition;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, PartialObjectMeta},
    runtime::watcher::Config,
};
use parking_lot::Mutex;
use rights::Rights;
use tokio::sync::{Notify, watch};
use transship_api::{resources::GROUP, wire::CustomKind};
use transship_runtime::{Change, follow};

use super::{Inventory, collectors::Collected, names, reading::Text, watched::Attempts};

/// Each may carry its whole self in an annotation of up to 256 KiB.
const PAGE: u32 = 8;
/// Lets a CRD become established, and the others of its chart arrive.
const DEBOUNCE: Duration = Duration::from_millis(300);
/// An operator's roles come with its CRDs, and take a moment to count. Failures are tried again as soon.
const SOON: Duration = Duration::from_secs(3);

pub struct Kinds {
    listed: Mutex<Listed>,
    changed: Notify,
    /// By the CRD's name, with the resourceVersion that caused it to be read.
    read: Mutex<BTreeMap<String, (String, Definition)>>,
    /// The fact as the hub has it, unless it is withheld.
    published: watch::Sender<Option<Arc<str>>>,
}

/// The resourceVersions of the CRDs, by name.
#[derive(Default)]
struct Listed {
    complete: Option<BTreeMap<String, String>>,
    under_way: Option<BTreeMap<String, String>>,
    attempts: Attempts,
}

impl Default for Kinds {
    fn default() -> Self {
        Self {
            listed: Mutex::default(),
            changed: Notify::new(),
            read: Mutex::default(),
            published: watch::Sender::new(None),
        }
    }
}

impl Kinds {
    pub fn publish(&self, fact: Option<Arc<str>>) {
        self.published.send_if_modified(|known| std::mem::replace(known, fact) != *known);
    }

    fn on_change(&self, change: &Change<PartialObjectMeta<DynamicObject>>) {
        let listed = &mut *self.listed.lock();
        let news = listed.attempts.note(change);
        match (change, listed.under_way.as_mut().or(listed.complete.as_mut())) {
            (Change::Listing, _) => listed.under_way = Some(BTreeMap::new()),
            (Change::Listed, _) => listed.complete = listed.under_way.take(),
            (Change::Applied(crd), Some(all)) if !crd.name_any().ends_with(&format!(".{GROUP}")) => {
                all.insert(crd.name_any(), crd.resource_version().unwrap_or_default());
            }
            (Change::Deleted(crd), Some(all)) => drop(all.remove(&crd.name_any())),
            _ => {}
        }
        if news || listed.under_way.is_none() {
            self.changed.notify_one();
        }
    }

    /// Reads the CRDs that have changed. What was read before a failure is kept.
    async fn catch_up(&self, client: &Client, listed: BTreeMap<String, String>) -> Result<(), String> {
        self.read.lock().retain(|name, _| listed.contains_key(name));
        for (name, version) in listed {
            if self.read.lock().get(&name).is_none_or(|(read, _)| *read != version) {
                let definition = Definition::parse(&definition::fetch(client, &name).await?);
                self.read.lock().insert(name, (version, definition));
            }
        }
        Ok(())
    }
}

impl Inventory {
    /// Keeps the fact up to date, for ever. Rights cannot be watched, so they are asked for at the interval.
    pub(super) async fn follow_kinds(&self, client: &Client, interval: Duration) {
        let kind = GroupVersionKind::gvk("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
        let crds = Api::all_with(client.clone(), &ApiResource::from_gvk(&kind));
        let collect = async {
            let mut changed = false;
            loop {
                let outcome = Box::pin(self.custom_kinds(client)).await;
                let pause = if changed || matches!(outcome, Some(Err(_))) { interval.min(SOON) } else { interval };
                outcome.into_iter().for_each(|outcome| self.post(names::CUSTOM_KINDS, outcome));
                changed = tokio::time::timeout(pause, self.kinds.changed.notified()).await.is_ok();
                tokio::time::sleep(DEBOUNCE).await;
            }
        };
        tokio::join!(follow(crds, Config::default().page_size(PAGE), |change| self.kinds.on_change(&change)), collect);
    }

    /// `None` until the CRDs have been listed.
    async fn custom_kinds(&self, client: &Client) -> Option<Collected> {
        let listed = {
            let listed = self.kinds.listed.lock();
            listed.attempts.error().map(Err).or_else(|| listed.complete.clone().map(Ok))?
        };
        let collect = async {
            self.kinds.catch_up(client, listed?).await?;
            let any = self.kinds.read.lock().values().any(|(_, definition)| !definition.kinds.is_empty());
            let rights = if any { Rights::ask(client, &self.opened).await? } else { Rights::default() };
            let mut kinds = Vec::new();
            for (name, (_, definition)) in self.kinds.read.lock().iter() {
                let managed = rights.cover(name);
                kinds.extend(definition.kinds.iter().map(|kind| CustomKind { managed, ..kind.clone() }));
            }
            // A cut then falls on those that could not be deployed anyway.
            kinds.sort_by_key(|kind| !kind.managed);
            Ok(Text::list(kinds, names::CUSTOM_KINDS_BYTES))
        };
        Some(collect.await)
    }
}
