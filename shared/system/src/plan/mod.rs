//! Where each component should be. A plan stands for as long as it is sound, so nothing moves without a reason.

mod explain;
mod outcome;
mod table;

use table::Table;
use transship_api::{
    Quantity,
    ledger::{Cause, Reason},
    resources::{Planned, SystemQuote},
};

use crate::Situation;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// For each component. Absent for one that is not part of the plan.
    pub places: Vec<Option<Planned>>,
    pub quote: Option<SystemQuote>,
    pub refusal: Option<Reason>,
}

/// A private cluster or an agent is about to answer.
pub struct TooEarly;

pub fn plan(situation: &Situation<'_>) -> Result<Plan, TooEarly> {
    let parts = &situation.parts;
    if parts.iter().any(|part| part.application.is_some() && part.latitude.is_none()) {
        return Err(TooEarly);
    }
    let need = |at: usize| parts[at].latitude.as_ref().and_then(|latitude| latitude.need);
    let running: Vec<usize> = (0..parts.len()).filter(|at| parts[*at].home().is_some()).collect();
    let is_there = |at: &usize| running.contains(at) || need(*at) == Some(Cause::Deploy);
    let all: Vec<usize> = (0..parts.len()).filter(is_there).collect();
    // Nothing is deployed before all of it can be.
    let is_whole =
        situation.faults.is_empty() && (0..parts.len()).all(|at| is_there(&at) || parts[at].manifests.is_empty());
    let mut table = Table::new(situation, if is_whole { all } else { running.clone() });
    if let Some(kept) = table.kept() {
        return Ok(Plan { quote: situation.stored.quote.clone(), ..table.plan(&kept) });
    }
    table.shortlist()?;
    if let Some(plan) = table.solve() {
        return Ok(plan);
    }
    let newcomer = table.components.iter().copied().filter(|at| !running.contains(at));
    let refusal = newcomer.min_by_key(|at| table.choices(*at).len()).map(|at| table.explain(at));
    table.components = running;
    let plan = table.kept().map(|kept| table.plan(&kept)).or_else(|| table.solve()).unwrap_or_default();
    Ok(Plan { refusal: plan.refusal.clone().or(refusal), ..plan })
}

pub fn bytes(rate: Quantity) -> u64 {
    rate.millis() / 1_000
}
