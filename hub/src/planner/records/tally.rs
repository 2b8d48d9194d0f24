//! Counts what a stored decision has brought to an end, for the metrics.

use transship_api::{Moment, ledger::Ledger, resources::Application};

use crate::{
    metrics::{restriction, uncleared_since},
    planner::Planner,
};

impl Planner {
    pub(in crate::planner) fn tally(&self, before: &Application, after: &Ledger, at: Moment) {
        if let Some(latest) = &after.latest {
            self.hub.tallies.count_move(before.ledger().and_then(|ledger| ledger.latest.as_ref()), latest);
        }
        let is_news = after.cleared && before.ledger().is_none_or(|ledger| !ledger.cleared);
        if is_news && restriction(&self.hub.cache.read(), after).is_some() {
            let since = before.status.as_ref().and_then(uncleared_since).max(after.event.as_ref().map(|it| it.time));
            self.hub.tallies.count_clearance(at - since.unwrap_or(at));
        }
    }
}
