//! Turns components and clusters into the numbers that the search works on.

use std::collections::HashMap;

use transship_api::{
    ClusterName, Money,
    ledger::{Quote, Reason, Step, Why},
    resources::DEFAULT_CURRENCY,
};

use super::{TooEarly, bytes};
use crate::{
    Situation,
    search::{Choice, Flow, Problem, Route},
};

/// The best clusters for each component, and for all of them together, are the ones that the search is given.
const SHORTLISTED: usize = 6;
/// With the clusters that those are connected to.
const MOST_CLUSTERS: usize = 40;

/// The components that take part, and the clusters that they can have.
pub(super) struct Table<'a> {
    pub situation: &'a Situation<'a>,
    pub components: Vec<usize>,
    pub clusters: Vec<ClusterName>,
    pub currency: String,
}

fn millionths(money: Money) -> u64 {
    u64::try_from(money.times(1_000_000).amount().round()).unwrap_or(u64::MAX)
}

impl<'a> Table<'a> {
    pub fn new(situation: &'a Situation<'a>, components: Vec<usize>) -> Self {
        let mut table = Self { situation, components, clusters: Vec::new(), currency: DEFAULT_CURRENCY.to_owned() };
        for (at, part) in situation.parts.iter().enumerate() {
            let planned = situation.before(at).and_then(|before| before.planned.as_ref()?.cluster.as_ref());
            [part.home(), part.arriving(), planned].into_iter().flatten().for_each(|cluster| table.add(cluster));
        }
        table
    }

    fn add(&mut self, cluster: &ClusterName) {
        if !self.clusters.contains(cluster) {
            self.clusters.push(cluster.clone());
        }
    }

    fn admitted(&self, component: usize) -> &'a [(ClusterName, bool)] {
        let latitude = self.situation.parts[component].latitude.as_ref().filter(|it| it.held.is_none());
        latitude.map_or(&[], |latitude| &latitude.admitted)
    }

    pub fn shortlist(&mut self) -> Result<(), TooEarly> {
        let movable: Vec<usize> = self.components.iter().copied().filter(|at| !self.admitted(*at).is_empty()).collect();
        let ask = |components: &[usize], first: usize| {
            let admits = |at: &usize, cluster| self.admitted(*at).binary_search_by(|(it, _)| it.cmp(cluster)).is_ok();
            let common = self.admitted(first).iter().filter(|(it, _)| components.iter().all(|at| admits(at, it)));
            let common: Vec<_> = common.map(|(cluster, preferred)| (cluster, *preferred)).collect();
            self.situation.fleet.offers(components, &common, SHORTLISTED)
        };
        let together = movable.first().map(|first| ask(&movable, *first));
        let offers: Vec<_> = together.into_iter().chain(movable.iter().map(|at| ask(&[*at], *at))).collect();
        if offers.iter().flat_map(|offers| &offers.refused).any(|(_, reason)| reason.code == Why::Asked) {
            return Err(TooEarly);
        }
        let mut quotes = offers.iter().flat_map(|offers| &offers.quotes);
        if let Some(priced) = quotes.find(|quote| quote.hourly > Some(Money::ZERO)) {
            self.currency.clone_from(&priced.currency);
        }
        let most = self.clusters.len() + MOST_CLUSTERS;
        for rank in 0..SHORTLISTED {
            offers.iter().filter_map(|offers| offers.quotes.get(rank)).for_each(|quote| self.add(&quote.cluster));
        }
        for cluster in self.clusters.clone() {
            self.situation.fleet.connections(&cluster).iter().for_each(|connection| self.add(connection.to));
        }
        self.clusters.truncate(most);
        Ok(())
    }

    pub fn choices(&self, component: usize) -> Vec<Choice> {
        let part = &self.situation.parts[component];
        let (Some(latitude), admitted) = (&part.latitude, self.admitted(component)) else { return Vec::new() };
        let moving = part.ledger().and_then(|ledger| ledger.handing_over());
        let committed = moving.is_some_and(|moving| moving.step() > Step::Check) && part.arriving().is_some();
        let has_preferred = latitude.home_is_preferred || admitted.iter().any(|(_, preferred)| *preferred);
        let choice = |(cluster, name): (usize, &ClusterName)| {
            let (plain, arrives) = (Choice { cluster, ..Choice::default() }, part.arriving() == Some(name));
            if committed {
                return arrives.then_some(plain);
            }
            if part.home() == Some(name) {
                let (forbidden, unmet) = (part.misplaced, latitude.need.is_some());
                return Some(Choice { stays: true, forbidden, unmet, unpreferred: latitude.seeks_preferred, ..plain });
            }
            let preferred = admitted[admitted.binary_search_by(|(it, _)| it.cmp(name)).ok()?].1;
            Some(Choice { needs_room: !arrives, unpreferred: has_preferred && !preferred, ..plain })
        };
        self.clusters.iter().enumerate().filter_map(choice).collect()
    }

    pub fn price(&self, price: Option<Money>, currency: &str) -> Option<u64> {
        price.filter(|price| *price == Money::ZERO || currency == self.currency).map(millionths)
    }

    pub fn problem<'b>(&self, nodes: &'b dyn Fn(usize, u64) -> Option<Option<u64>>) -> Problem<'b> {
        let row = |name: &transship_api::Label| self.components.iter().position(|at| self.situation.label(*at) == name);
        let flows = self.situation.spec.links.iter().filter_map(|link| {
            Some(Flow {
                from: row(&link.from)?,
                to: row(&link.to)?,
                sent: bytes(link.traffic),
                replies: bytes(link.replies),
            })
        });
        let mut routes = HashMap::new();
        for (from, cluster) in self.clusters.iter().enumerate() {
            for connection in self.situation.fleet.connections(cluster) {
                let prices =
                    connection.prices.map(|it| it.and_then(|(price, currency)| self.price(Some(price), currency)));
                let to = self.clusters.iter().position(|other| other == connection.to);
                routes.extend(to.map(|to| ((from, to), Route { free: connection.free, prices })));
            }
        }
        Problem {
            choices: self.components.iter().map(|at| self.choices(*at)).collect(),
            flows: flows.collect(),
            routes,
            nodes,
        }
    }

    pub fn quote(&self, cluster: usize, components: &[usize]) -> Result<Quote, Option<Reason>> {
        let offers = self.situation.fleet.offers(components, &[(&self.clusters[cluster], false)], 1);
        offers.quotes.into_iter().next().ok_or(offers.refused.into_iter().next().map(|(_, reason)| reason))
    }
}
