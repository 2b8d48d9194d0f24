//! This replica's copy of the hub's resources, kept by watches and by its own writes.
//!
//! It may lag. Every write that is based on it is conditional, and "cleared" is only ever said from a fresh read.

mod kinds;
mod lookup;
mod ranges;
mod reach;

use std::{collections::BTreeMap, fmt::Debug, sync::Arc};

use k8s_openapi::api::core::v1;
pub use kinds::{Cached, Changed, KnownCluster, Stores};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams, PostParams},
    core::DeserializeGuard,
    runtime::watcher,
};
use parking_lot::{RwLock, RwLockReadGuard};
use serde::de::DeserializeOwned;
use tokio::sync::{broadcast, watch};
use transship_api::resources::{
    Application, Classification, Cluster, DataRelease, Fleet, KindSchema, Migration, PlacementPolicy, PriceList,
    Recipe, System, Webhook,
};
use transship_runtime::{CallError, Change, call, follow};

use crate::hub::MANAGER;

/// A listener that falls further behind than this looks at everything again.
const BACKLOG: usize = 4_096;
/// More than are deleted while one call is under way.
const DELETIONS_REMEMBERED: usize = 512;
const KINDS: usize = 13;

pub struct Cache {
    stores: RwLock<Stores>,
    changes: broadcast::Sender<Changed>,
    /// How many kinds have been listed.
    listed: watch::Sender<usize>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { stores: RwLock::default(), changes: broadcast::Sender::new(BACKLOG), listed: watch::Sender::new(0) }
    }
}

/// The parameters of a write that the hub makes.
pub fn as_hub() -> PostParams {
    PostParams { field_manager: Some(MANAGER.to_owned()), ..PostParams::default() }
}

pub async fn merge_as_hub<K>(api: &Api<K>, name: &str, patch: &serde_json::Value) -> Result<K, CallError>
where
    K: Clone + DeserializeOwned + Debug,
{
    let as_hub = PatchParams { field_manager: as_hub().field_manager, ..PatchParams::default() };
    call(api.patch(name, &as_hub, &Patch::Merge(patch))).await
}

impl Cache {
    pub fn read(&self) -> RwLockReadGuard<'_, Stores> {
        self.stores.read()
    }

    pub fn changes(&self) -> broadcast::Receiver<Changed> {
        self.changes.subscribe()
    }

    pub fn is_synced(&self) -> bool {
        *self.listed.borrow() == KINDS
    }

    pub async fn synced(&self) {
        let _ = self.listed.subscribe().wait_for(|listed| *listed == KINDS).await;
    }

    /// Takes in an object that this replica has just read or written, ahead of the watch.
    pub fn remember<K: Cached>(&self, object: K) -> Option<K::Key> {
        let key = object.key()?;
        let mut stores = self.stores.write();
        let version = |object: &K| object.resource_version().and_then(|version| version.parse::<u64>().ok());
        let known = K::store(&mut stores).get(&key).and_then(|known| version(K::object(known)));
        let deleted = object.uid().is_some_and(|uid| stores.deleted.contains(&uid));
        if !deleted && (known.is_none() || known < version(&object)) {
            self.replace::<K>(&mut stores, key.clone(), Some(entry(object)));
        }
        Some(key)
    }

    /// Drops an object that turned out to be gone.
    pub fn forget<K: Cached>(&self, key: K::Key) {
        self.replace::<K>(&mut self.stores.write(), key, None);
    }

    fn replace<K: Cached>(&self, stores: &mut Stores, key: K::Key, new: Option<Arc<K::Entry>>) {
        let old = match new.clone() {
            Some(new) => K::store(stores).insert(key.clone(), new),
            None => K::store(stores).remove(&key),
        };
        if K::changes_catalogue(&old, &new) {
            let _ = self.changes.send(Changed::Catalogue);
        }
        if let Some(changed) = K::changed(stores, key, old, new) {
            let _ = self.changes.send(changed);
        }
    }

    /// Keeps the cache current, for ever.
    pub async fn follow(&self, client: &Client) {
        transship_runtime::side_by_side!(
            self.follow_kind::<v1::Namespace>(client),
            self.follow_kind::<Cluster>(client),
            self.follow_kind::<PlacementPolicy>(client),
            self.follow_kind::<PriceList>(client),
            self.follow_kind::<Application>(client),
            self.follow_kind::<Classification>(client),
            self.follow_kind::<Migration>(client),
            self.follow_kind::<Fleet>(client),
            self.follow_kind::<DataRelease>(client),
            self.follow_kind::<Webhook>(client),
            self.follow_kind::<System>(client),
            self.follow_kind::<Recipe>(client),
            self.follow_kind::<KindSchema>(client),
        );
    }

    async fn follow_kind<K>(&self, client: &Client)
    where
        K: Cached + Clone + DeserializeOwned + Debug + Send + 'static,
    {
        let (mut list, mut ever_listed, mut failing) = (None::<List<K>>, false, false);
        let kind = K::kind(&());
        follow(Api::<DeserializeGuard<K>>::all(client.clone()), watcher::Config::default(), |change| match change {
            Change::Listing => list = Some(BTreeMap::new()),
            Change::Applied(DeserializeGuard(Ok(object))) => match &mut list {
                Some(list) => list.extend(object.key().map(|key| (key.clone(), self.listed_entry(&key, object)))),
                None => drop(self.remember(object)),
            },
            Change::Deleted(DeserializeGuard(Ok(object))) => self.remove_if_same(&object),
            Change::Applied(DeserializeGuard(Err(invalid))) | Change::Deleted(DeserializeGuard(Err(invalid))) => {
                let name = invalid.metadata.name.unwrap_or_default();
                tracing::warn!(%kind, name, error = invalid.error, "an object cannot be read; correct or delete it");
            }
            Change::Listed => {
                self.take_list::<K>(list.take().unwrap_or_default());
                self.listed.send_modify(|listed| *listed += usize::from(!ever_listed));
                (ever_listed, failing) = (true, false);
            }
            Change::Failed(error) if !std::mem::replace(&mut failing, true) => {
                tracing::warn!(%kind, error, "the watch failed and is tried again");
            }
            Change::Failed(_) => {}
        })
        .await;
    }

    fn remove_if_same<K: Cached>(&self, deleted: &K) {
        let Some(key) = deleted.key() else { return };
        let mut stores = self.stores.write();
        if stores.deleted.len() >= DELETIONS_REMEMBERED {
            stores.deleted.pop_front();
        }
        stores.deleted.extend(deleted.uid());
        if K::store(&mut stores).get(&key).is_some_and(|known| K::object(known).uid() == deleted.uid()) {
            self.replace::<K>(&mut stores, key, None);
        }
    }

    /// The entry that is known already, if it has this version, so that listing again takes no more memory.
    fn listed_entry<K: Cached>(&self, key: &K::Key, object: K) -> Arc<K::Entry> {
        let known = K::store(&mut self.stores.write()).get(key).cloned();
        let is_same = |known: &K| {
            known.meta().resource_version == object.meta().resource_version && known.meta().uid == object.meta().uid
        };
        known.filter(|known| is_same(K::object(known))).unwrap_or_else(|| entry(object))
    }

    /// A list outranks whatever is known, even a higher resourceVersion: the API server may have been restored.
    fn take_list<K: Cached>(&self, list: List<K>) {
        let mut stores = self.stores.write();
        let gone: Vec<K::Key> = K::store(&mut stores).keys().filter(|key| !list.contains_key(key)).cloned().collect();
        for key in gone {
            self.replace::<K>(&mut stores, key, None);
        }
        for (key, listed) in list {
            let object = K::object(&listed);
            stores.deleted.retain(|uid| Some(uid) != object.meta().uid.as_ref());
            let known = K::store(&mut stores).get(&key).and_then(|known| K::object(known).resource_version());
            if known != object.resource_version() {
                self.replace::<K>(&mut stores, key, Some(listed));
            }
        }
    }
}

type List<K> = BTreeMap<<K as Cached>::Key, Arc<<K as Cached>::Entry>>;

fn entry<K: Cached>(mut object: K) -> Arc<K::Entry> {
    // Who wrote last is worth keeping; which fields each wrote is large.
    object.managed_fields_mut().iter_mut().for_each(|entry| entry.fields_v1 = None);
    Arc::new(object.into_entry())
}

/// A copy of a cached object that can be written back, on condition that it has not changed.
pub fn writable<K: Resource + Clone>(cached: &K) -> K {
    let mut object = cached.clone();
    object.meta_mut().managed_fields = None;
    object
}
