//! What one review looks at. The planner's lock is taken for one cluster or application at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use transship_api::{
    AppKey, ClusterName, Moment, Money,
    ledger::{Away, Cause, Step},
    resources::{Application, Burst, Rebalancing, Tariffs},
    wire::PodGroup,
};
use transship_oracle::{Capacity, savings::Tenant};
use transship_protocol::hub::Contact;
use transship_runtime::now;

use crate::planner::Planner;

#[derive(Default)]
pub struct Survey {
    pub now: Moment,
    pub advice_taken: u64,
    pub limits: Rebalancing,
    /// The live clusters that are not private.
    pub clusters: BTreeMap<ClusterName, View>,
    pub private: BTreeSet<ClusterName>,
    /// The copies that are ready, at rest and not away, which a saving may move.
    pub tenants: Vec<Tenant>,
    /// The copies at rest that may burst.
    pub bursters: Vec<(Tenant, Burst, Option<Away>)>,
    pub savings_begun: Vec<Moment>,
    /// A move for a saving is under way.
    pub saving: bool,
    /// The clusters that some move is leaving.
    pub being_left: BTreeSet<ClusterName>,
}

pub struct View {
    pub bare: Arc<Capacity>,
    /// Less pending pods and reservations.
    pub capacity: Arc<Capacity>,
    pub pending: Vec<(PodGroup, Moment)>,
    pub egress: Option<Money>,
}

impl Planner {
    pub(super) fn survey(&self) -> Survey {
        let mut survey = Survey { now: now(), advice_taken: self.memory.lock().advice_taken, ..Survey::default() };
        let (clusters, applications) = {
            let stores = self.hub.cache.read();
            survey.limits = stores.fleet().map(|fleet| fleet.spec.rebalancing.clone()).unwrap_or_default();
            (Vec::from_iter(stores.clusters.keys().cloned()), stores.applications.clone())
        };
        for (key, application) in &applications {
            self.survey_application(&mut survey, key, application);
        }
        if !(survey.tenants.is_empty() && survey.bursters.is_empty()) {
            clusters.into_iter().for_each(|name| self.survey_cluster(&mut survey, name));
        }
        survey
    }

    fn survey_cluster(&self, survey: &mut Survey, name: ClusterName) {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let Some((known, room)) = stores.clusters.get(&name).zip(memory.room(&name).ok()) else { return };
        if self.contact(&known.object, memory.agents.get(&name)) != Contact::Live {
            return;
        }
        if room.private {
            survey.private.insert(name);
            return;
        }
        let reserved = memory.reservations.by_cluster(None).remove(&name).unwrap_or_default();
        let view = View {
            bare: room.bare(&stores, known),
            capacity: room.capacity(&stores, known, &reserved),
            pending: room.pending().map(|(group, since)| (group.clone(), since)).collect(),
            egress: Tariffs::new(&known.object, stores.prices_of(known).map(AsRef::as_ref)).rates().traffic.internet,
        };
        survey.clusters.insert(name, view);
    }

    fn survey_application(&self, survey: &mut Survey, key: &AppKey, application: &Application) {
        let Some((site, ledger)) = application.status.as_ref().and_then(|it| Some((it.site.as_ref()?, &it.ledger)))
        else {
            return;
        };
        survey.savings_begun.extend(&ledger.economy.savings);
        if let Some(moving) = ledger.moving().filter(|moving| moving.step() != Step::Plan || !moving.cause.is_advised())
        {
            survey.saving |= moving.cause == Cause::Saving && moving.step() != Step::Plan;
            survey.being_left.extend(moving.from.iter().filter(|_| moving.is_active()).cloned());
            return;
        }
        let (in_clusters, memory) =
            (AppKey { namespace: site.namespace.clone(), name: key.name.clone() }, self.memory.lock());
        for home in &ledger.homes {
            let report = memory.agents.get(home).and_then(|agent| agent.reports.get(&in_clusters));
            let Some(seen) = report.and_then(|filed| filed.report.seen.as_ref()) else { continue };
            let (moved_at, away) = (ledger.economy.moved_at, &ledger.economy.away);
            let tenant =
                || Tenant { application: key.clone(), home: home.clone(), pods: seen.demand.clone(), moved_at };
            survey.tenants.extend((seen.ready && away.is_none()).then(tenant));
            survey.bursters.extend(application.spec.burst.map(|burst| (tenant(), burst, away.clone())));
        }
    }
}
