//! What the watches have shown of one namespace.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use kube::{
    Api,
    api::{ApiResource, DynamicObject},
    runtime::watcher::Config,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use transship_api::{AppName, Namespace, Span, resources::SYSTEM_LABEL};
use transship_runtime::{Change, follow};
use transship_snapshot::{Kind, Object, ObjectId};
use transship_system::local;

use crate::{
    cluster::{Objects, resource},
    holding::Holding,
};

/// A kind that may be listed and not watched is then read at this pace.
const AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Far above the time that a watch takes to show a write.
const ECHO_DEADLINE: Duration = Duration::from_secs(1);

/// What an application's Holding names.
#[derive(Clone, Default, PartialEq)]
pub struct Held {
    pub workloads: BTreeSet<ObjectId>,
    /// The controllers of its operators' pods.
    pub made: BTreeSet<String>,
    /// It is ordered to be stopped or removed.
    pub stops: bool,
}

#[derive(Default)]
pub struct Sight {
    pub objects: local::Objects,
    pub held: BTreeMap<AppName, Held>,
    pub holdings_listed: bool,
    /// The kinds that have been listed, or why they have not.
    pub listed: BTreeMap<Kind, Result<(), String>>,
    /// The custom kinds that the namespace has had objects of, once that has been asked.
    pub occupied: Option<BTreeSet<Kind>>,
    /// The custom kinds of which that could not be found out.
    pub failing: BTreeSet<Kind>,
    /// Where the scalable custom kinds have their replicas.
    pub scales: BTreeMap<Kind, String>,
    /// By a guessed workload's UID: the port at which one of its pods has answered.
    pub answers: BTreeMap<String, u16>,
    /// How long the cluster takes to create an object, once that is measured.
    pub delay: Option<Span>,
}

#[derive(Default)]
pub struct Mirror {
    pub sight: Mutex<Sight>,
    pub changed: watch::Sender<()>,
    /// An object has come or gone, so kinds that are not watched may have changed too.
    pub stirred: Notify,
}

/// Without what takes memory and is never looked at. Whatever is written is read afresh first.
fn lean(kind: Kind, object: DynamicObject) -> Object {
    let mut object = match serde_json::to_value(object) {
        Ok(Value::Object(fields)) => Object::new(kind, fields),
        _ => Object::new(kind, serde_json::Map::new()),
    };
    if kind == Kind::ConfigMap && object.label(SYSTEM_LABEL).is_none() {
        object.merge(&json!({"data": null, "binaryData": null}));
    }
    let managers = object.at("/metadata/managedFields").as_array().into_iter().flatten();
    let managers =
        managers.map(|it| json!({"manager": it["manager"], "subresource": it["subresource"], "time": it["time"]}));
    object.merge(&json!({"metadata": {"managedFields": Value::from_iter(managers)}}));
    object
}

impl Mirror {
    pub fn get(&self, id: &ObjectId) -> Option<Object> {
        self.sight.lock().objects.get(id).cloned()
    }

    pub fn all(&self, keep: impl Fn(&Object) -> bool) -> Vec<Object> {
        self.sight.lock().objects.values().filter(|object| keep(object)).cloned().collect()
    }

    /// Takes these as all the objects of a kind.
    pub fn replace(&self, kind: Kind, objects: Vec<Object>) {
        let mut sight = self.sight.lock();
        sight.objects.retain(|id, _| id.kind != kind);
        sight.objects.extend(objects.into_iter().map(|object| (object.id(), object)));
        sight.listed.insert(kind, Ok(()));
        self.changed.send_replace(());
    }

    /// Waits until it shows a write of the agent's own, so that the next pass does not decide on what was before.
    pub async fn echo(&self, id: &ObjectId, shows: impl Fn(Option<&Object>) -> bool) {
        let mut changed = self.changed.subscribe();
        let shown = async { while !shows(self.get(id).as_ref()) && changed.changed().await.is_ok() {} };
        let _ = tokio::time::timeout(ECHO_DEADLINE, shown).await;
    }

    /// Follows one kind for ever.
    pub async fn follow(&self, cluster: &Objects, kind: Kind) {
        loop {
            let why = match cluster.served(kind).await {
                Ok(Some(served)) => {
                    let api_version = served.api_versions.first().cloned().unwrap_or_default();
                    let version = api_version.rsplit('/').next().unwrap_or_default().to_owned();
                    let resource = ApiResource { version, api_version, plural: served.plural, ..resource(kind) };
                    let api = Api::namespaced_with(cluster.client.clone(), cluster.namespace.as_str(), &resource);
                    self.follow_until_failure(api, kind).await
                }
                Ok(None) => {
                    self.replace(kind, Vec::new());
                    let mut changed = self.changed.subscribe();
                    let is_found = || self.sight.lock().occupied.iter().any(|kinds| kinds.contains(&kind));
                    let found = async { while !is_found() && changed.changed().await.is_ok() {} };
                    let _ = tokio::time::timeout(30 * AFTER_FAILURE, found).await;
                    tokio::time::sleep(AFTER_FAILURE).await;
                    continue;
                }
                Err(error) => Some(error.to_string()),
            };
            if let Some(why) = why {
                self.sight.lock().listed.insert(kind, Err(format!("cannot watch {}: {why}", kind.plural())));
                self.changed.send_replace(());
            }
            tokio::time::sleep(AFTER_FAILURE).await;
        }
    }

    /// Returns the cause if not even a list succeeded.
    async fn follow_until_failure(&self, api: Api<DynamicObject>, kind: Kind) -> Option<String> {
        let (mut listing, mut has_listed) = (None, false);
        let (fail, mut failed) = watch::channel(None);
        let following = follow(api, Config::default(), |change| match (change, &mut listing) {
            (Change::Listing, _) => listing = Some(Vec::new()),
            (Change::Applied(object), Some(listing)) => listing.push(lean(kind, object)),
            (Change::Listed, _) => {
                has_listed = true;
                self.replace(kind, listing.take().unwrap_or_default());
            }
            (Change::Applied(object), None) => self.on_object(lean(kind, object), true),
            (Change::Deleted(object), _) => self.on_object(lean(kind, object), false),
            (Change::Failed(why), _) => drop(fail.send_replace((!has_listed).then_some(why))),
        });
        tokio::select! {
            () = following => {}
            _ = failed.changed() => {}
        }
        failed.borrow().clone()
    }

    fn on_object(&self, object: Object, exists: bool) {
        let (id, objects) = (object.id(), &mut self.sight.lock().objects);
        let stirs = id.kind != Kind::Pod && !object.is_made_by_built_in();
        let existed = if exists { objects.insert(id, object) } else { objects.remove(&id) }.is_some();
        if stirs && existed != exists {
            self.stirred.notify_one();
        }
        self.changed.send_replace(());
    }

    /// Follows the Holdings of the namespace's applications for ever.
    pub async fn follow_holdings(&self, api: Api<Holding>, namespace: &Namespace) {
        follow(api, Config::default(), |change| {
            let mut sight = self.sight.lock();
            match change {
                Change::Listed => sight.holdings_listed = true,
                Change::Applied(Holding { spec, .. }) if spec.application.namespace == *namespace => {
                    let held = Held {
                        workloads: spec.known(),
                        made: spec.made.clone(),
                        stops: spec.record.standing.want.stance.stops(),
                    };
                    if sight.held.insert(spec.application.name, held.clone()) == Some(held) {
                        return;
                    }
                    self.stirred.notify_one();
                }
                Change::Deleted(Holding { spec, .. }) if spec.application.namespace == *namespace => {
                    sight.held.remove(&spec.application.name);
                }
                _ => return,
            }
            self.changed.send_replace(());
        })
        .await;
    }
}
