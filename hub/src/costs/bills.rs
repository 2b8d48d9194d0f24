//! Bills, from the cache and what the agents told. They are worked out under no lock.

use std::sync::Arc;

use transship_api::{
    ClusterName, Moment, Span, limits,
    resources::{Application, BillPart, PriceList, READY, Site, Tariffs},
    shorten,
    wire::{Bill, BillLine, BillQuery, ClusterBill, MONTH, MakeOrBuy, MakeOrBuyQuery, Metering, Showback},
};
use transship_oracle::bill::{make_or_buy, mismatch, statement};
use transship_runtime::now;

use super::Costs;
use crate::{cache::KnownCluster, http::Refusal, hub::Hub};

/// All that one cluster's bill is made from.
pub(super) struct Account {
    pub name: ClusterName,
    pub known: Arc<KnownCluster>,
    pub list: Option<Arc<PriceList>>,
    pub metering: Metering,
    /// Absent: the agent has told nothing of its nodes.
    metered_at: Option<Moment>,
}

impl Costs {
    /// Of the clusters that are `wanted`. Each is unpacked when its turn comes.
    pub(super) fn accounts<F>(&self, hub: &Hub, wanted: F) -> impl Iterator<Item = Account> + use<F>
    where
        F: Fn(&ClusterName, &KnownCluster) -> bool,
    {
        let (stores, mut meters) = (hub.cache.read(), self.meters.lock());
        let has_agent = |known: &Arc<KnownCluster>| known.object.identity().is_some();
        meters.retain(|name, _| stores.clusters.get(name).is_some_and(has_agent));
        let clusters =
            stores.clusters.iter().filter(|(name, known)| !known.object.spec.forgotten && wanted(name, known));
        let sources = clusters.map(|(name, known)| {
            (name.clone(), known.clone(), stores.prices_of(known).cloned(), meters.get(name).cloned())
        });
        Vec::from_iter(sources).into_iter().map(|(name, known, list, meter)| {
            let meter = meter.and_then(|(at, packed)| Some((at, packed.unpack()?)));
            let withheld = meter.as_ref().is_some_and(|(_, metering)| metering.withheld);
            let (metered_at, metering) = meter.filter(|_| !withheld).unzip();
            let unknown = || Metering { withheld, unread: vec![BillPart::Nodes], ..Metering::default() };
            Account { name, known, list, metering: metering.unwrap_or_else(unknown), metered_at }
        })
    }

    pub async fn bill(&self, hub: &Hub, query: &BillQuery) -> Bill {
        let mut bill = Bill { period: query.period.unwrap_or(MONTH), model: query.model, clusters: Vec::new() };
        let is_asked = |name: &ClusterName, known: &KnownCluster| {
            query.cluster.as_ref().is_none_or(|asked| asked == name)
                && query.environment.as_ref().is_none_or(|asked| *asked == known.environment)
        };
        for account in self.accounts(hub, is_asked) {
            let mut own = account.bill(bill.period, bill.model);
            name_applications(hub, &account.known, &mut own.lines);
            bill.clusters.push(own);
            tokio::task::yield_now().await;
        }
        bill
    }

    pub fn make_or_buy(&self, hub: &Hub, query: &MakeOrBuyQuery) -> Result<MakeOrBuy, Refusal> {
        let site = self.accounts(hub, |name, _| *name == query.site).next();
        let site = site.ok_or_else(|| Refusal::not_found(format!("there is no Cluster {}", query.site)))?;
        let cloud = hub.cache.read().prices.get(&query.against).cloned();
        let missing =
            || format!("there is no PriceList {}; `transship prices` lists them", shorten(&query.against, 80));
        let cloud = cloud.ok_or_else(|| Refusal::not_found(missing()))?;
        if site.metering.nodes.is_empty() {
            return Err(Refusal::conflict(format!("the nodes of {} are not known; see `transship cost`", query.site)));
        }
        let report = make_or_buy(&site.known.object, site.list.as_deref(), &site.metering, &cloud, query);
        let mut report = report.map_err(Refusal::conflict)?;
        report.warnings.extend(site.doubts());
        report.warnings.extend(cloud.spec.staleness(now()).map(|why| format!("{}: {why}", query.against)));
        Ok(report)
    }
}

impl Account {
    fn bill(&self, period: Span, model: Showback) -> ClusterBill {
        let (cluster, list) = (&self.known.object, self.list.as_deref());
        let statement = statement(cluster, list, &self.metering, period, model);
        let unpriced = self.lacks(statement.unpriced.into_iter());
        ClusterBill {
            cluster: self.name.clone(),
            currency: Tariffs::new(cluster, list).currency.to_owned(),
            metered_at: self.metered_at,
            measured_by: self.metering.measured_by.as_ref().map(|by| shorten(by, 40)),
            warnings: self.doubts().into_iter().chain(unpriced).collect(),
            lines: statement.lines,
        }
    }

    /// A warning for each thing that has no price, after one for what is likely to be the cause of them all.
    pub fn lacks(&self, unpriced: impl Iterator<Item = String>) -> Vec<String> {
        let each: Vec<_> = unpriced.take(limits::LISTED).map(|what| format!("there is no price for {what}")).collect();
        let cause = if each.is_empty() { None } else { mismatch(&self.known.object, self.list.as_deref()) };
        cause.into_iter().chain(each).collect()
    }

    /// Why its figures may be wrong.
    fn doubts(&self) -> Vec<String> {
        let cluster = &self.known.object;
        let is_ready = cluster.status.as_ref().is_some_and(|status| status.conditions.holds(READY));
        let silence = match self.metered_at {
            None if self.metering.withheld => Some("its owner keeps its nodes and their use from the hub".to_owned()),
            None => Some("its agent has not told what it runs".to_owned()),
            Some(at) => (!is_ready).then(|| format!("its agent is silent, and this is what it ran at {at}")),
        };
        let listing = cluster.spec.pricing.price_list.as_ref().and_then(|name| match &self.list {
            None => Some(format!("there is no PriceList {name}")),
            Some(list) => {
                self.other_currency().or_else(|| list.spec.staleness(now())).map(|why| format!("{name}: {why}"))
            }
        });
        let gaps = self.metering.gaps.iter().take(limits::LISTED).map(|gap| shorten(gap, 400));
        silence.into_iter().chain(listing).chain(gaps).collect()
    }

    pub fn other_currency(&self) -> Option<String> {
        let list = self.list.as_deref()?;
        let (own, listed) = (Tariffs::new(&self.known.object, Some(list)).currency, list.spec.currency());
        (own != listed).then(|| format!("the list is in {listed}, and is not used beside own prices in {own}"))
    }
}

fn name_applications(hub: &Hub, cluster: &KnownCluster, lines: &mut [BillLine]) {
    for namespace in lines.chunk_by_mut(|one, other| one.payer.namespace == other.payer.namespace) {
        let Some(name) = namespace.first().and_then(|line| line.payer.namespace.parse().ok()) else { continue };
        let applications: Vec<(String, Arc<Application>)> = {
            let stores = hub.cache.read();
            let in_hub = stores.hub_namespace(&Site { environment: cluster.environment.clone(), namespace: name });
            let all = in_hub.into_iter().flat_map(|namespace| stores.applications_in(namespace));
            all.map(|(key, application)| (key.to_string(), application.clone())).collect()
        };
        for line in namespace {
            let covering = applications.iter().find(|(_, application)| application.covers(&line.payer.workload));
            line.application = covering.map(|(key, _)| key.clone());
        }
    }
}
