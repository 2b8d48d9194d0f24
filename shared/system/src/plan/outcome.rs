//! The plan that stands, or the one that a search finds, with its order and its quote.

use std::{cell::RefCell, collections::HashMap};

use transship_api::{
    Money,
    ledger::{Reason, Step, Why},
    resources::{Planned, SystemQuote},
};

use super::{Plan, Table};
use crate::Graph;

fn money(millionths: u64) -> Money {
    Money::new(rust_decimal::Decimal::from(millionths) / rust_decimal::Decimal::from(1_000_000))
}

impl Table<'_> {
    /// The stored plan, or else the present placement, if it gives every component what it needs.
    pub fn kept(&self) -> Option<Vec<usize>> {
        let parts = &self.situation.parts;
        let before = |at: usize| self.situation.before(at).and_then(|before| before.planned.as_ref());
        let is_superseded = |at: &usize| {
            let (now, Some(old)) = (self.question(*at), before(*at)) else { return false };
            old.cluster.as_ref() != parts[*at].home()
                && (&old.classification, &old.request) != (&now.classification, &now.request)
        };
        let stands = !self.components.iter().any(is_superseded);
        let kept = self.components.iter().map(|&at| {
            let planned = before(at).and_then(|planned| planned.cluster.as_ref()).filter(|_| stands);
            let cluster = planned.or(parts[at].home())?;
            let choice = self.choices(at).into_iter().find(|choice| self.clusters[choice.cluster] == *cluster)?;
            let moving = parts[at].ledger().and_then(|ledger| ledger.moving());
            let is_stuck = choice.needs_room && moving.is_some_and(|it| it.blocked && it.step() == Step::Plan);
            let is_wanting = choice.forbidden || choice.unmet || (choice.unpreferred && choice.stays);
            (!is_stuck && !is_wanting).then_some(choice.cluster)
        });
        let kept: Vec<usize> = kept.collect::<Option<_>>()?;
        self.problem(&|_, _| None).carries(&kept).then_some(kept)
    }

    pub fn solve(&self) -> Option<Plan> {
        let quoted: RefCell<HashMap<(usize, u64), Option<u64>>> = RefCell::default();
        let nodes = |cluster, set: u64| {
            let members = self.components.iter().enumerate().filter(|(row, _)| set >> row & 1 == 1);
            let quote = self.quote(cluster, &members.map(|(_, at)| *at).collect::<Vec<_>>()).ok()?;
            Some(*quoted.borrow_mut().entry((cluster, set)).or_insert(self.price(quote.hourly, &quote.currency)))
        };
        let problem = self.problem(&nodes);
        let (score, placed) = problem.solve()?;
        let chosen = |row: usize| problem.choices[row].iter().find(|choice| choice.cluster == placed[row]);
        let mut quote = SystemQuote { currency: self.currency.clone(), ..SystemQuote::default() };
        for (cluster, name) in self.clusters.iter().enumerate() {
            let rows =
                (0..placed.len()).filter(|row| chosen(*row).is_some_and(|it| it.cluster == cluster && it.needs_room));
            match quoted.borrow().get(&(cluster, rows.map(|row| 1 << row).sum())) {
                Some(Some(cost)) => quote.nodes = quote.nodes + money(*cost),
                Some(None) => quote.unpriced.push(format!("the nodes of {name}")),
                None => {}
            }
        }
        for flow in &problem.flows {
            let (from, to) = (placed[flow.from], placed[flow.to]);
            let Some(route) = problem.routes.get(&(from, to)).filter(|_| from != to) else { continue };
            quote.traffic = quote.traffic + money(flow.cost(route));
            let traffic = format!("the traffic between {} and {}", self.clusters[from], self.clusters[to]);
            quote.unpriced.extend(Some(traffic).filter(|it| flow.is_unpriced(route) && !quote.unpriced.contains(it)));
        }
        let wanting = (0..placed.len()).filter(|row| chosen(*row).is_some_and(|it| it.forbidden || it.unmet));
        let wanting = wanting.min_by_key(|row| !self.situation.parts[self.components[*row]].misplaced);
        let broken = || {
            Reason::new(
                Why::Linked,
                "linked components are in clusters with no connection or too little bandwidth, and cannot be brought together",
            )
        };
        let refusal = wanting.map(|row| self.explain(self.components[row])).or_else(|| (score.unmet > 0).then(broken));
        // A search that changes nothing must not replace the quote of the plan in force.
        let is_news = (0..placed.len()).any(|row| chosen(row).is_some_and(|choice| choice.needs_room));
        let mut plan = self.plan(&placed);
        let clusters = |place: Option<&Planned>| place.and_then(|place| place.cluster.clone());
        let is_same = |(at, place): (usize, &Option<Planned>)| {
            clusters(place.as_ref()) == clusters(self.situation.before(at).and_then(|before| before.planned.as_ref()))
        };
        let is_news = is_news && !plan.places.iter().enumerate().all(is_same);
        (plan.refusal, plan.quote) = (refusal, if is_news { Some(quote) } else { self.situation.stored.quote.clone() });
        Some(plan)
    }

    /// A place in the plan that is still empty.
    fn question(&self, component: usize) -> Planned {
        let part = &self.situation.parts[component];
        Planned {
            classification: part.ledger().and_then(|ledger| ledger.governing()).cloned(),
            request: part.latitude.as_ref().and_then(|latitude| latitude.request.clone()),
            ..Planned::default()
        }
    }

    pub fn plan(&self, placed: &[usize]) -> Plan {
        let (parts, graph) = (&self.situation.parts, Graph::of(self.situation.spec));
        let cluster = |at| self.components.iter().position(|it| *it == at).map(|row| &self.clusters[placed[row]]);
        let moves = |at: usize| cluster(at).is_some_and(|cluster| Some(cluster) != parts[at].home());
        let place = |at: usize| {
            let after = (0..parts.len()).filter(|other| moves(at) && moves(*other) && graph.goes_before(*other, at));
            let after = after.map(|other| self.situation.label(other).clone()).collect();
            parts[at].application.map(|_| Planned { cluster: cluster(at).cloned(), after, ..self.question(at) })
        };
        Plan { places: (0..parts.len()).map(place).collect(), ..Plan::default() }
    }
}
