//! How each kind is keyed and kept, and what its changes are called.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use k8s_openapi::api::core::v1;
use kube::{Resource, ResourceExt};
use parking_lot::Mutex;
use serde_json::Value;
use transship_api::{
    AppKey, AppName, ClassName, ClusterName, Environment, Namespace,
    identity::Bearer,
    resources::{
        Application, Classification, Cluster, DNS_ZONES, DataRelease, Fleet, KindSchema, Migration, PlacementPolicy,
        PlacementPolicySpec, PriceList, Recipe, Site, System, Webhook,
    },
    wire::{OPEN_NAMESPACES_FACT, OpenNamespaces, STALE_FACTS, TRUNCATED_FACTS, WORKLOADS_FACT, WorkloadFact},
};
use transship_system::schema::Offered;

use super::reach::Reach;
use crate::catalogue::KnownSchema;

#[derive(Default)]
pub struct Stores {
    pub namespaces: BTreeMap<Namespace, Arc<v1::Namespace>>,
    pub clusters: BTreeMap<ClusterName, Arc<KnownCluster>>,
    pub policies: BTreeMap<ClassName, Arc<PlacementPolicy>>,
    pub prices: BTreeMap<String, Arc<PriceList>>,
    pub applications: BTreeMap<AppKey, Arc<Application>>,
    pub classifications: BTreeMap<AppKey, Arc<Classification>>,
    /// By application and name.
    pub migrations: BTreeMap<(AppKey, String), Arc<Migration>>,
    pub fleets: BTreeMap<String, Arc<Fleet>>,
    pub releases: BTreeMap<AppKey, Arc<DataRelease>>,
    pub webhooks: BTreeMap<AppName, Arc<Webhook>>,
    pub systems: BTreeMap<AppKey, Arc<System>>,
    pub recipes: BTreeMap<AppName, Arc<Recipe>>,
    /// By digest.
    pub schemas: BTreeMap<String, Arc<KnownSchema>>,
    /// The policies as the step function reads them.
    pub rules: BTreeMap<ClassName, PlacementPolicySpec>,
    pub reach: Reach,
    /// The UIDs of the latest deletions, so that a slow read cannot bring one back.
    pub(super) deleted: VecDeque<String>,
    /// The hub namespaces that stand for each site, oldest first.
    pub(super) sites: BTreeMap<Site, BTreeSet<(i64, Namespace)>>,
}

/// A Cluster, with the facts that decisions need read once.
pub struct KnownCluster {
    pub object: Cluster,
    pub environment: Environment,
    pub open: OpenNamespaces,
    /// The names of the workloads in each namespace.
    pub workloads: BTreeMap<Namespace, BTreeSet<String>>,
    /// Their list, which is sorted, was cut. So it lacks some of its last namespace and of all later ones.
    pub workloads_cut: bool,
    /// Their list is absent or stale.
    pub workloads_unknown: bool,
    pub offered: Offered,
    /// The digest of the last bearer token that its newest key was found to have signed, and what that says. Any change
    /// of the Cluster, such as a revocation, drops it.
    pub(super) last_token: Mutex<Option<(String, Bearer)>>,
}

#[derive(Clone)]
pub enum Changed {
    Namespace(Namespace),
    Cluster {
        name: ClusterName,
        old: Option<Arc<KnownCluster>>,
        new: Option<Arc<KnownCluster>>,
    },
    Policy(ClassName, Option<Arc<PlacementPolicy>>),
    Prices,
    Application(AppKey, Option<Arc<Application>>),
    Classification(AppKey),
    Migration(AppKey, Option<Arc<Migration>>),
    Fleet(Option<Arc<Fleet>>),
    Release(AppKey),
    Webhook(AppName),
    System(AppKey),
    /// A Recipe, or a kind that agents have found.
    Catalogue,
}

type Version<K> = Option<Arc<<K as Cached>::Entry>>;

pub trait Cached: Resource<DynamicType = ()> + Sized {
    type Key: Ord + Clone;
    type Entry;

    fn key(&self) -> Option<Self::Key>;
    fn store(stores: &mut Stores) -> &mut BTreeMap<Self::Key, Arc<Self::Entry>>;
    fn into_entry(self) -> Self::Entry;
    fn object(entry: &Self::Entry) -> &Self;
    /// Brings the indexes up to date with a change, and names it.
    fn changed(stores: &mut Stores, key: Self::Key, old: Version<Self>, new: Version<Self>) -> Option<Changed>;
    /// Whether a change that has another name changes the catalogue too.
    fn changes_catalogue(_old: &Version<Self>, _new: &Version<Self>) -> bool {
        false
    }
}

/// The parts of `Cached` for a kind that is kept as it is.
macro_rules! kept_in {
    ($store:ident by $key:ty) => {
        type Key = $key;
        type Entry = Self;

        fn store(stores: &mut Stores) -> &mut BTreeMap<$key, Arc<Self>> {
            &mut stores.$store
        }

        fn into_entry(self) -> Self {
            self
        }

        fn object(entry: &Self) -> &Self {
            entry
        }
    };
}

fn app_key(object: &impl Resource) -> Option<AppKey> {
    Some(AppKey { namespace: object.namespace()?.parse().ok()?, name: object.name_any().parse().ok()? })
}

impl Cached for v1::Namespace {
    kept_in!(namespaces by Namespace);

    fn key(&self) -> Option<Namespace> {
        self.name_any().parse().ok()
    }

    fn changed(stores: &mut Stores, key: Namespace, old: Version<Self>, new: Version<Self>) -> Option<Changed> {
        let claim = |namespace: Arc<Self>| {
            let created = namespace.creation_timestamp().map_or(0, |time| time.0.as_second());
            Some((Site::of(&key, namespace.labels()).ok()?, (created, key.clone())))
        };
        let zones = |version: &Version<Self>| version.as_ref().and_then(|it| it.annotations().get(DNS_ZONES).cloned());
        let other_zones = zones(&old) != zones(&new);
        let (old, new) = (old.and_then(claim), new.and_then(claim));
        if let Some((site, claimant)) = &old {
            stores.sites.entry(site.clone()).or_default().remove(claimant);
            if stores.sites.get(site).is_some_and(BTreeSet::is_empty) {
                stores.sites.remove(site);
            }
        }
        if let Some((site, claimant)) = new.clone() {
            stores.sites.entry(site).or_default().insert(claimant);
        }
        (old != new || other_zones).then_some(Changed::Namespace(key))
    }
}

impl Cached for Cluster {
    type Key = ClusterName;
    type Entry = KnownCluster;

    fn key(&self) -> Option<ClusterName> {
        self.name_any().parse().ok()
    }

    fn store(stores: &mut Stores) -> &mut BTreeMap<ClusterName, Arc<KnownCluster>> {
        &mut stores.clusters
    }

    fn into_entry(self) -> KnownCluster {
        let mut workloads: BTreeMap<Namespace, BTreeSet<String>> = BTreeMap::new();
        let listed = self.fact::<Vec<WorkloadFact>>(WORKLOADS_FACT);
        let named_in = |fact| self.fact::<Value>(fact).is_some_and(|names| names.get(WORKLOADS_FACT).is_some());
        let (workloads_cut, workloads_unknown) = (named_in(TRUNCATED_FACTS), listed.is_none() || named_in(STALE_FACTS));
        for workload in listed.unwrap_or_default() {
            workloads.entry(workload.namespace).or_default().insert(workload.name);
        }
        let open = self.fact(OPEN_NAMESPACES_FACT).unwrap_or_default();
        KnownCluster {
            environment: self.environment(),
            open,
            workloads,
            workloads_cut,
            workloads_unknown,
            offered: Offered::of(&self),
            last_token: Mutex::default(),
            object: self,
        }
    }

    fn object(entry: &KnownCluster) -> &Self {
        &entry.object
    }

    fn changed(stores: &mut Stores, name: ClusterName, old: Version<Self>, new: Version<Self>) -> Option<Changed> {
        old.iter().for_each(|old| stores.reach.set_cluster(&name, old, &stores.rules, false));
        new.iter().for_each(|new| stores.reach.set_cluster(&name, new, &stores.rules, true));
        Some(Changed::Cluster { name, old, new })
    }

    fn changes_catalogue(old: &Version<Self>, new: &Version<Self>) -> bool {
        old.as_ref().map(|old| &old.offered) != new.as_ref().map(|new| &new.offered)
    }
}

impl Cached for PlacementPolicy {
    kept_in!(policies by ClassName);

    fn key(&self) -> Option<ClassName> {
        self.name_any().parse().ok()
    }

    fn changed(stores: &mut Stores, key: ClassName, _: Version<Self>, new: Version<Self>) -> Option<Changed> {
        stores.rules = stores.policies.iter().map(|(name, policy)| (name.clone(), policy.spec.clone())).collect();
        stores.reach.set_rules(&stores.rules, &stores.clusters);
        Some(Changed::Policy(key, new))
    }
}

impl Cached for PriceList {
    kept_in!(prices by String);

    fn key(&self) -> Option<String> {
        Some(self.name_any())
    }

    fn changed(_: &mut Stores, _: String, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Prices)
    }
}

impl Cached for Application {
    kept_in!(applications by AppKey);

    fn key(&self) -> Option<AppKey> {
        app_key(self)
    }

    fn changed(stores: &mut Stores, key: AppKey, old: Version<Self>, new: Version<Self>) -> Option<Changed> {
        old.iter().for_each(|old| stores.reach.set_application(&key, old, false));
        new.iter().for_each(|new| stores.reach.set_application(&key, new, true));
        Some(Changed::Application(key, new))
    }
}

impl Cached for Classification {
    kept_in!(classifications by AppKey);

    fn key(&self) -> Option<AppKey> {
        app_key(self)
    }

    fn changed(_: &mut Stores, key: AppKey, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Classification(key))
    }
}

impl Cached for Migration {
    kept_in!(migrations by (AppKey, String));

    fn key(&self) -> Option<(AppKey, String)> {
        Some((
            AppKey { namespace: self.namespace()?.parse().ok()?, name: self.spec.application.clone() },
            self.name_any(),
        ))
    }

    fn changed(_: &mut Stores, (key, _): (AppKey, String), _: Version<Self>, new: Version<Self>) -> Option<Changed> {
        Some(Changed::Migration(key, new))
    }
}

impl Cached for DataRelease {
    kept_in!(releases by AppKey);

    fn key(&self) -> Option<AppKey> {
        app_key(self)
    }

    fn changed(_: &mut Stores, key: AppKey, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Release(key))
    }
}

impl Cached for Webhook {
    kept_in!(webhooks by AppName);

    fn key(&self) -> Option<AppName> {
        self.name_any().parse().ok()
    }

    fn changed(_: &mut Stores, name: AppName, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Webhook(name))
    }
}

impl Cached for System {
    kept_in!(systems by AppKey);

    fn key(&self) -> Option<AppKey> {
        app_key(self)
    }

    fn changed(_: &mut Stores, key: AppKey, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::System(key))
    }
}

impl Cached for Recipe {
    kept_in!(recipes by AppName);

    fn key(&self) -> Option<AppName> {
        self.name_any().parse().ok()
    }

    fn changed(_: &mut Stores, _: AppName, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Catalogue)
    }
}

impl Cached for KindSchema {
    type Key = String;
    type Entry = KnownSchema;

    fn key(&self) -> Option<String> {
        Some(self.name_any())
    }

    fn store(stores: &mut Stores) -> &mut BTreeMap<String, Arc<KnownSchema>> {
        &mut stores.schemas
    }

    fn into_entry(self) -> KnownSchema {
        KnownSchema::new(self)
    }

    fn object(entry: &KnownSchema) -> &Self {
        &entry.object
    }

    fn changed(_: &mut Stores, _: String, _: Version<Self>, _: Version<Self>) -> Option<Changed> {
        Some(Changed::Catalogue)
    }
}

impl Cached for Fleet {
    kept_in!(fleets by String);

    fn key(&self) -> Option<String> {
        Some(self.name_any()).filter(|name| name == transship_api::resources::FLEET_NAME)
    }

    /// Its status is the hub's own word, and changes no decision.
    fn changed(_: &mut Stores, _: String, old: Version<Self>, new: Version<Self>) -> Option<Changed> {
        (old.as_ref().map(|old| &old.spec) != new.as_ref().map(|new| &new.spec)).then_some(Changed::Fleet(new))
    }
}
