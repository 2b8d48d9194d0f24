//! The console: its files, and the routes that only its pages call. They change with it, and are no public interface.

mod actions;
mod assets;
mod sign_in;
mod views;

use axum::{
    Router, middleware,
    routing::{get, post},
};
pub use sign_in::{Issuer, OidcOptions, present_session};
use views::{applications, audit, costs, fleet, moves, namespaces, systems};

use super::Routes;
use crate::options::Options;

/// What one replica keeps for the console. Sessions are in the browser, so any replica serves any of them.
pub struct Console {
    issuer: Option<Issuer>,
    bill: costs::RecentBill,
}

impl Console {
    pub fn new(options: &Options) -> anyhow::Result<Self> {
        Ok(Self { issuer: Issuer::new(&options.oidc)?, bill: costs::RecentBill::default() })
    }
}

/// They need neither a token nor the cache.
pub fn open_routes() -> Routes {
    let session = Router::new()
        .route("/console/api/session", get(sign_in::show).post(sign_in::with_token).delete(sign_in::leave))
        .route("/console/api/oidc/start", post(sign_in::oidc::start))
        .route("/console/api/oidc/finish", post(sign_in::oidc::finish))
        .route_layer(middleware::from_fn(sign_in::from_own_pages));
    Router::new()
        .route("/", get(assets::page))
        .route(sign_in::oidc::CALLBACK, get(assets::page))
        .route("/console/{*path}", get(assets::file))
        .merge(session)
}

pub fn routes() -> Routes {
    let system = get(systems::one).put(actions::systems::put).delete(actions::systems::delete);
    Router::new()
        .route("/console/api/clusters", post(actions::clusters::join))
        .route("/console/api/clusters/{name}/drain", post(actions::clusters::drain).delete(actions::clusters::uncordon))
        .route("/console/api/namespaces", get(namespaces::list))
        .route("/console/api/workloads", get(namespaces::workloads))
        .route("/console/api/classes", get(applications::classes))
        .route("/console/api/applications", get(applications::list))
        .route("/console/api/applications/{namespace}/{name}", get(applications::one))
        .route("/console/api/applications/{namespace}/{name}/moves", post(actions::moves::request))
        .route("/console/api/moves", get(moves::list))
        .route("/console/api/moves/{namespace}/{name}", get(moves::one).delete(actions::moves::drop_dry_run))
        .route("/console/api/moves/{namespace}/{name}/abort", post(actions::moves::abort))
        .route("/console/api/systems", get(systems::list))
        .route("/console/api/systems/{namespace}/{name}", system)
        .route("/console/api/recipes/{name}", get(systems::recipe).put(actions::systems::put_recipe))
        .route("/console/api/audit", get(audit::list))
}

/// Load and costs are in the planner's memory.
pub fn planner_routes() -> Routes {
    Router::new()
        .route("/console/api/fleet", get(fleet::list))
        .route("/console/api/fleet/{name}", get(fleet::one))
        .route("/console/api/costs", get(costs::get))
}
