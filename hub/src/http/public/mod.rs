//! The routes for people and services.

pub mod applications;
pub mod catalogue;
pub mod classifications;
mod cluster_pages;
pub mod clusters;
pub mod cost;
mod event_forms;
pub mod fact_budget;
mod fact_changes;
pub mod facts;
pub mod generator;
pub mod quotes;
pub mod system_preview;
mod waiting;

use std::sync::Arc;

use axum::extract::State;

use super::Refusal;
use crate::hub::Hub;

pub async fn ready(State(hub): State<Arc<Hub>>) -> Result<&'static str, Refusal> {
    // The planner creates the Fleet after the default policies.
    match (hub.cache.is_synced() && hub.cache.read().fleet().is_some(), hub.stopping.is_cancelled()) {
        (true, false) => Ok("ok"),
        (_, true) => Err(Refusal::unavailable("this replica is shutting down")),
        (false, _) => Err(Refusal::unavailable(
            "this replica has not read the hub's resources yet, or no replica has made the defaults",
        )),
    }
}
