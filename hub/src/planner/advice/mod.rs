//! The review of the whole fleet: which application should move for a saving, leave a full cluster, or return.
//!
//! It works on shared capacities outside the planner's lock, and only advises. Each application's step decides.

mod bursts;
mod survey;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bursts::Bursts;
use survey::Survey;
use transship_api::{AppKey, ClusterName, resources::Saving};
use transship_oracle::{
    Capacity,
    savings::{Freedom, Pace, Rebalancer, Site, Tenant},
};
use transship_protocol::hub::{Advice, Leeway, leeway};

use super::Planner;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// A large fleet is reviewed less often, so that reviews take no more than this part of one processor.
const ONE_PART_IN: u32 = 50;

#[derive(Default)]
struct Adviser {
    rebalancer: Rebalancer,
    bursts: Bursts,
}

impl Planner {
    /// What the last review found.
    pub fn found_savings(&self) -> Vec<Saving> {
        self.memory.lock().savings.clone()
    }

    pub(super) async fn advise(self: &Arc<Self>) {
        let (mut adviser, mut pause) = (Adviser::default(), SHORTEST_PAUSE);
        loop {
            tokio::time::sleep(pause).await;
            let (planner, began) = (self.clone(), Instant::now());
            let reviewed = tokio::task::spawn_blocking(move || {
                planner.review(&mut adviser);
                adviser
            });
            adviser = reviewed.await.unwrap_or_default();
            pause = SHORTEST_PAUSE.max(began.elapsed() * ONE_PART_IN);
        }
    }

    fn review(&self, adviser: &mut Adviser) {
        if self.is_warming_up() {
            return;
        }
        let survey = self.survey();
        let savings = self.savings(&mut adviser.rebalancer, &survey);
        let due = savings.iter().filter(|saving| saving.held.is_none());
        let mut advice: BTreeMap<AppKey, Advice> =
            due.map(|it| (it.application.clone(), Advice::Save { from: it.from.clone(), to: it.to.clone() })).collect();
        advice.extend(adviser.bursts.review(&survey, |tenant| self.leeway(tenant)));

        let mut memory = self.memory.lock();
        // What was found before an advised move set out does not take that move into account.
        if memory.advice_taken != survey.advice_taken {
            return;
        }
        let concerned = advice.keys().chain(memory.advice.keys());
        concerned.for_each(|key| self.to_step.add(key.clone()));
        (memory.advice, memory.savings) = (advice, savings);
    }

    fn savings(&self, rebalancer: &mut Rebalancer, survey: &Survey) -> Vec<Saving> {
        let site = |(name, view): (&ClusterName, &survey::View)| {
            (name.clone(), Site { capacity: Capacity::clone(&view.capacity), egress: view.egress })
        };
        let pace =
            Pace { limits: &survey.limits, now: survey.now, begun: &survey.savings_begun, under_way: survey.saving };
        rebalancer.review(survey.clusters.iter().map(site).collect(), &survey.tenants, &pace, |tenant| {
            let Leeway { as_good, rebalances, held, .. } = self.leeway(tenant)?;
            let held = match held {
                _ if !rebalances => Some("it has not opted in; set `rebalance: true`".to_owned()),
                held => held.map(|reason| reason.message),
            };
            Some(Freedom { to: as_good, held })
        })
    }

    fn leeway(&self, tenant: &Tenant) -> Option<Leeway> {
        self.in_world(&tenant.application, |ledger, world| leeway(ledger, world, &tenant.home))
    }
}
