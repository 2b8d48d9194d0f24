//! The HTTP API: which routes each listener serves.

mod admission;
mod agents;
mod body;
mod caller;
mod console;
mod error;
mod forward;
mod gate;
mod listener;
mod load;
mod mover;
mod openapi;
mod public;
mod tls;
mod unread;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, patch, post, put},
};
pub use console::{Console, OidcOptions};
pub use error::Refusal;
pub use forward::Peer;
pub use gate::Gate;
pub use listener::{listen, serve};
pub use load::Load;
pub use public::fact_budget::FactBudget;
pub use tls::Tls;
use transship_api::wire;

use crate::hub::Hub;

type Routes = Router<Arc<Hub>>;

/// Everything, for `--listen`.
pub fn all_routes(hub: &Arc<Hub>) -> Router {
    let for_people = Router::new()
        .route("/clusters", get(public::clusters::list))
        .route("/clusters/", get(public::clusters::list))
        .route("/clusters/{id}", get(public::clusters::get))
        .route("/classifications", post(public::classifications::post))
        .route("/applications/{namespace}/{name}", get(public::applications::get))
        .route(wire::CATALOGUE, get(public::catalogue::list))
        .route(&format!("{}/{{kind}}", wire::CATALOGUE), get(public::catalogue::get))
        .route(wire::GENERATOR, post(public::generator::post))
        .merge(console::routes())
        .merge(to_planner(hub, quotes().merge(console::planner_routes())))
        .route_layer(middleware::map_request(console::present_session));
    let open =
        console::open_routes().route("/openapi.json", get(openapi::get)).route(admission::PATH, post(admission::post));
    finish(hub, when_synced(hub, for_people.merge(for_agents(hub))).merge(open))
}

/// What agents need and nothing else, for `--agent-listen`.
pub fn agent_routes(hub: &Arc<Hub>) -> Router {
    finish(hub, when_synced(hub, for_agents(hub)))
}

/// What other replicas pass on to the planner. Callers are checked here as anywhere, and nothing is passed on again.
pub fn peer_routes(hub: &Arc<Hub>) -> Router {
    finish(hub, when_synced(hub, sessions().merge(quotes()).merge(console::planner_routes()).merge(relay())))
}

fn for_agents(hub: &Arc<Hub>) -> Routes {
    Router::new()
        .route("/clusters/{id}", patch(public::facts::patch))
        .route(wire::JOIN, post(agents::join::join))
        .route(wire::KEYS, put(agents::join::rotate))
        .route(wire::SCHEMAS, post(agents::schemas::lacking))
        .route(&format!("{}/{{digest}}", wire::SCHEMAS), put(agents::schemas::put))
        .merge(to_planner(hub, sessions()))
        .merge(relay().route_layer(middleware::from_fn_with_state(hub.clone(), forward::stream_unless_planning)))
}

fn relay() -> Routes {
    Router::new()
        .route(wire::RELAY_PARTS, get(agents::relay::get).put(agents::relay::put))
        .route(wire::RELAY_COURSE, get(agents::relay::course))
}

fn sessions() -> Routes {
    let snapshot = format!("{}/{{namespace}}/{{name}}/{{id}}", wire::SNAPSHOTS);
    Router::new()
        .route(wire::ORDERS, get(agents::session::orders))
        .route(wire::REPORTS, post(agents::session::reports))
        .route(wire::ROOM, post(agents::session::room))
        .route(wire::METERING, put(public::cost::metering))
        .route(wire::SYSTEM_REPORTS, post(agents::session::systems))
        .route(wire::BIDS, post(agents::session::bids))
        .route(&snapshot, get(agents::snapshots::get).put(agents::snapshots::put))
}

fn quotes() -> Routes {
    Router::new()
        .route("/quotes", post(public::quotes::post))
        .route(public::system_preview::PATH, post(public::system_preview::post))
        .route(wire::FLEET_STATE, get(public::quotes::fleet))
        .route(wire::COST, get(public::cost::bill))
        .route(wire::MAKE_OR_BUY, get(public::cost::make_or_buy))
        .route(wire::SAVINGS, get(public::cost::savings))
}

fn to_planner(hub: &Arc<Hub>, routes: Routes) -> Routes {
    routes.route_layer(middleware::from_fn_with_state(hub.clone(), forward::unless_planning))
}

/// An empty cache would pass for an empty fleet, so requests wait for the first lists.
fn when_synced(hub: &Arc<Hub>, routes: Routes) -> Routes {
    async fn check(State(hub): State<Arc<Hub>>, request: Request, next: Next) -> Result<Response, Refusal> {
        // A poll is there to wait, and a large fleet that asks again and again would slow the lists down.
        let is_poll = request.uri().path() == wire::ORDERS;
        let patience = if is_poll { hub.options.poll_hold() } else { std::time::Duration::from_secs(2) };
        let synced = tokio::time::timeout(patience, hub.cache.synced()).await;
        synced.map_err(|_| Refusal::unavailable("this replica has not read the hub's resources yet"))?;
        Ok(next.run(request).await)
    }
    routes.route_layer(middleware::from_fn_with_state(hub.clone(), check))
}

fn finish(hub: &Arc<Hub>, routes: Routes) -> Router {
    routes
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(public::ready))
        .fallback(no_route)
        .layer(middleware::map_response(dress))
        .layer(middleware::from_fn(unread::discard))
        .layer(middleware::from_fn_with_state(hub.clone(), crate::metrics::count_request))
        .with_state(hub.clone())
}

async fn no_route(uri: Uri) -> Refusal {
    if uri.path().starts_with("/agent/") {
        let version = env!("CARGO_PKG_VERSION");
        return Refusal::not_found(format!(
            "this hub is Transship {version}, with version 1 of the agent protocol, and has no such route; \
             upgrade the hub before its agents"
        ));
    }
    Refusal::not_found("there is no such route here; see /openapi.json")
}

async fn dress(response: Response) -> impl IntoResponse {
    let mut response = error::as_problem(response).await;
    let headers = response.headers_mut();
    headers.insert(wire::TIME_HEADER, HeaderValue::from(transship_runtime::now().millis() / 1_000));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
