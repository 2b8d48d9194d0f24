//! Gathers from the cache and the planner's memory what the step function may look at.

use std::{collections::BTreeMap, sync::Arc};

use kube::ResourceExt;
use transship_api::{
    AppKey, ClusterName, Environment, Money, Span,
    identity::sha256_hex,
    ledger::{Guess, Ledger},
    resources::{ASSUME_STOPPED, AUTOMATIC, Application, Migration, PINNED_UNTIL, RETRY, Site, Tariffs, UPLOADED},
    wire::PodGroup,
};
use transship_protocol::hub::{Controls, Member, Release, Request, Slots, StoredEvent, World};
use transship_runtime::now;

use super::{concerned::concerned, conflicts::conflict};
use crate::{
    cache::{KnownCluster, Stores},
    planner::{
        Planner,
        market::{
            quotes::{Market, Tendered},
            tenders::Asker,
        },
        memory::Memory,
    },
};

/// Long enough for the move that often follows an adoption to begin first.
const REHEARSE_AFTER: Span = Span::from_secs(3);

pub(in crate::planner) type Members<'a> = BTreeMap<ClusterName, Member<'a>>;

pub(in crate::planner) fn stored_event(stores: &Stores, key: &AppKey) -> Option<StoredEvent> {
    let stored = stores.classifications.get(key)?;
    Some(StoredEvent {
        revision: stored.revision(),
        classification: stores.resolve_class(&stored.spec.classification).map_err(|unknown| unknown.to_string()),
        sequence: stored.spec.sequence,
        time: stored.spec.time,
    })
}

/// The Migrations that users have made and that have not ended, oldest first.
pub(in crate::planner) fn open_requests<'a>(stores: &'a Stores, key: &'a AppKey) -> Vec<&'a Migration> {
    let open = stores.migrations_of(key).filter(|it| !it.phase().has_ended() && !it.labels().contains_key(AUTOMATIC));
    let mut open: Vec<&Migration> = open.map(AsRef::as_ref).collect();
    open.sort_by_key(|migration| migration.creation_timestamp());
    open
}

pub(in crate::planner) fn request(migration: &Migration) -> Request {
    let mut to: Vec<ClusterName> = Vec::new();
    for cluster in &migration.spec.to {
        if !to.contains(cluster) {
            to.push(cluster.clone());
        }
    }
    Request {
        name: migration.name_any(),
        uid: migration.uid().unwrap_or_default(),
        to,
        dry_run: migration.spec.dry_run,
        deploy: migration.spec.deploy.clone(),
        uploaded: migration.annotations().get(UPLOADED).and_then(|snapshot| snapshot.parse().ok()),
    }
}

/// An application's pods, as the source of its move says, or else a home, its manifests or its standby snapshot.
pub(in crate::planner) fn demand<'a>(ledger: &'a Ledger, world: &'a World<'_>) -> &'a [PodGroup] {
    let mut sources = ledger.moving().and_then(|moving| moving.source.as_ref()).into_iter().chain(&ledger.homes);
    let seen = sources.find_map(|source| world.clusters.get(source)?.report?.seen.as_ref().filter(|it| it.has_copy()));
    let asked = ledger.moving().and_then(|moving| world.requests.iter().find(|request| request.uid == moving.uid));
    let deployed = asked.and_then(|request| request.deploy.as_ref()).map(|deploy| &deploy.demand);
    seen.map(|seen| &seen.demand)
        .or(deployed)
        .or(ledger.standby.sealed.as_ref().map(|sealed| &sealed.demand))
        .map_or(&[], Vec::as_slice)
}

/// Facts list no bare Pod, so they cannot say that one is gone.
fn gone_guesses(stores: &Stores, application: &Application) -> Vec<Guess> {
    let Some((status, site)) = application.status.as_ref().and_then(|it| Some((it, it.site.as_ref()?))) else {
        return Vec::new();
    };
    let is_gone = |guess: &&Guess| {
        let Some(known) = stores.clusters.get(&guess.cluster).filter(|it| !it.object.spec.forgotten) else {
            return true;
        };
        let (kind, name) = guess.object.split_once('/').unwrap_or_default();
        let is_complete = !known.workloads_unknown && !known.cuts_off(site) && known.open.contains(&site.namespace);
        kind != "Pod" && is_complete && !known.lists(site, |workload| workload == name)
    };
    status.ledger.guesses.iter().filter(is_gone).cloned().collect()
}

/// What a cluster pays for one GiB to the internet, and in which currency.
pub(in crate::planner) fn egress<'a>(stores: &'a Stores, known: &'a KnownCluster) -> (Option<Money>, &'a str) {
    let tariffs = Tariffs::new(&known.object, stores.prices_of(known).map(AsRef::as_ref));
    (tariffs.rates().traffic.internet, tariffs.currency)
}

impl Planner {
    /// The clusters of an environment, as they are to any application.
    pub(in crate::planner) fn members_of<'a>(
        &self,
        stores: &'a Stores,
        memory: &'a Memory,
        environment: &Environment,
    ) -> impl Iterator<Item = (&'a ClusterName, &'a KnownCluster, Member<'a>)> {
        self.members_among(memory, environment, stores.clusters.iter())
    }

    fn members_among<'a>(
        &self,
        memory: &'a Memory,
        environment: &Environment,
        clusters: impl Iterator<Item = (&'a ClusterName, &'a Arc<KnownCluster>)>,
    ) -> impl Iterator<Item = (&'a ClusterName, &'a KnownCluster, Member<'a>)> {
        clusters.filter(move |(_, known)| known.environment == *environment).map(|(name, known)| {
            let cluster = &known.object;
            let member = Member {
                labels: cluster.labels(),
                taints: &cluster.spec.taints,
                mappings: &cluster.spec.mappings,
                keys: cluster.identity().map(|identity| &identity.keys),
                contact: self.contact(cluster, memory.agents.get(name)),
                forgotten: cluster.spec.forgotten,
                opened: false,
                listed: false,
                occupied: false,
                unlisted: false,
                facts_changed_at: cluster.status.as_ref().and_then(|status| status.facts_changed_at),
                verdicts: memory.judged.get(name).map(|judged| &judged.verdicts),
                report: None,
                egress: None,
            };
            (name, known.as_ref(), member)
        })
    }

    /// Shows `look` the world of an application. It also gives the part that private clusters had in its offers.
    pub(in crate::planner) fn with_world<T>(
        &self,
        (stores, memory): (&Stores, &Memory),
        (key, application, site): (&AppKey, &Application, &Site),
        look: impl FnOnce(&World<'_>) -> T,
    ) -> (T, Option<Tendered>) {
        let names = concerned(stores, memory, (key, application, site));
        let clusters = names.into_iter().filter_map(|name| stores.clusters.get_key_value(name));
        self.with_world_of((stores, memory), (key, application, site), clusters, look)
    }

    pub(in crate::planner) fn with_world_of<'a, T>(
        &self,
        (stores, memory): (&'a Stores, &'a Memory),
        (key, application, site): (&AppKey, &Application, &Site),
        clusters: impl Iterator<Item = (&'a ClusterName, &'a Arc<KnownCluster>)>,
        look: impl FnOnce(&World<'_>) -> T,
    ) -> (T, Option<Tendered>) {
        let in_clusters = AppKey { namespace: site.namespace.clone(), name: key.name.clone() };
        let issuer = sha256_hex(format!("{}/{}", self.term, application.uid().unwrap_or_default()).as_bytes());
        let requests: Vec<Request> = open_requests(stores, key).into_iter().map(request).collect();
        let estimating = requests.iter().any(|request| request.dry_run);
        let members = self.members_among(memory, &site.environment, clusters).map(|(name, known, member)| {
            let member = Member {
                opened: known.open.contains(&site.namespace),
                listed: known.lists(site, |workload| application.covers(workload)),
                occupied: known.lists(site, |_| true),
                unlisted: known.workloads_unknown || known.cuts_off(site),
                report: memory.agents.get(name).and_then(|it| it.reports.get(&in_clusters)).map(|filed| &filed.report),
                egress: estimating
                    .then(|| egress(stores, known))
                    .and_then(|(price, currency)| Some((price?, currency))),
                ..member
            };
            (name.clone(), member)
        });
        let (clusters, market) = (members.collect(), Market::new(stores, memory, Asker::Application(key.clone())));
        let world = World {
            now: now(),
            issuer: issuer.get(..16).unwrap_or_default(),
            application: &in_clusters,
            known_as: key,
            spec: &application.spec,
            event: stored_event(stores, key),
            requests,
            controls: self.controls(stores, memory, key, application, &clusters),
            clusters,
            policies: &stores.rules,
            oracle: &market,
        };
        (look(&world), market.tendered())
    }

    /// Looks at an application as it is stored, and decides nothing.
    pub(in crate::planner) fn in_world<T>(
        &self,
        key: &AppKey,
        look: impl FnOnce(&Ledger, &World<'_>) -> T,
    ) -> Option<T> {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let application = stores.applications.get(key)?;
        let status = application.status.as_ref()?;
        let subject = (key, application.as_ref(), status.site.as_ref()?);
        Some(self.with_world((&stores, &memory), subject, |world| look(&status.ledger, world)).0)
    }

    fn controls(
        &self,
        stores: &Stores,
        memory: &Memory,
        key: &AppKey,
        application: &Application,
        members: &Members<'_>,
    ) -> Controls {
        let annotation = |name: &str| application.annotations().get(name).cloned();
        let bond = memory.systems.bond(stores, key);
        Controls {
            observing: self.hub.options.observe,
            paused_until: stores.fleet().and_then(|fleet| fleet.spec.pause.as_ref()).map(|pause| pause.until),
            pinned_until: annotation(PINNED_UNTIL).and_then(|until| until.parse().ok()),
            suspect: memory.suspect || self.is_warming_up(),
            warming_up: self.is_warming_up(),
            // The components that have set out wait for this one, so it must not wait for their slots.
            slots: if bond.as_ref().is_some_and(|bond| bond.is_under_way) {
                Slots::Any
            } else {
                memory.queued.slots(key, self.free_slots(memory, key))
            },
            bond,
            gone_guesses: gone_guesses(stores, application),
            rehearse_after: Some(REHEARSE_AFTER),
            aborts: stores.migrations_of(key).filter(|it| it.spec.abort).map(|it| it.name_any()).collect(),
            retry: annotation(RETRY),
            assume_stopped: annotation(ASSUME_STOPPED),
            conflict: conflict(stores, key, application, members),
            advice: memory.advice.get(key).cloned(),
            release: stores
                .releases
                .get(key)
                .map(|it| Release { until: it.spec.until, reason: it.spec.reason.clone() }),
            delivery: memory.deliveries.get(key).and_then(|delivery| delivery.outcome(application)),
        }
    }

    /// The slots that other applications leave.
    pub(in crate::planner) fn free_slots(&self, memory: &Memory, key: &AppKey) -> usize {
        let others = memory.moving.len() - usize::from(memory.moving.contains(key));
        (self.hub.options.max_moves.get() as usize).saturating_sub(others)
    }
}
