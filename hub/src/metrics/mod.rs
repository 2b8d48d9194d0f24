//! `--metrics-listen`: metrics for Prometheus. Each scrape reads the cache afresh, and adds what this replica has counted.

mod exposition;
mod readings;
mod standing;
mod tallies;

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use exposition::Exposition;
pub use standing::{restriction, uncleared_since};
pub use tallies::{Tallies, count_request};
use tokio::sync::Mutex;
use transship_runtime::{
    metrics::{CONTENT_TYPE, gauge, registry},
    now,
};

use crate::hub::{Hub, Leader};

pub fn routes(hub: &Arc<Hub>) -> Router {
    let exposition = Arc::new(Mutex::new(Exposition::new(hub.lanes.relayed.clone())));
    Router::new().route("/metrics", get(scrape)).with_state((hub.clone(), exposition))
}

async fn scrape(
    State((hub, exposition)): State<(Arc<Hub>, Arc<Mutex<Exposition>>)>,
) -> Result<impl IntoResponse, (StatusCode, &'static str)> {
    if !hub.cache.is_synced() {
        return Err((StatusCode::SERVICE_UNAVAILABLE, "this replica has not read the hub's resources yet"));
    }
    // Scrapes take turns, so that they occupy one thread at most.
    let mut exposition = exposition.lock_owned().await;
    let render = move || {
        let mut all = registry("hub");
        let leads = matches!(*hub.leader.borrow(), Leader::Here(_));
        gauge(&mut all, "hub_leader", "Whether this replica plans", leads);
        hub.tallies.register(&mut all);
        standing::register(&mut all, &hub.cache.read(), now());
        let clusters: Vec<_> = hub.cache.read().clusters.values().cloned().collect();
        exposition.render(all, clusters.iter().map(|known| &known.object))
    };
    let text = tokio::task::spawn_blocking(render).await.ok().and_then(Result::ok);
    let text = text.ok_or((StatusCode::INTERNAL_SERVER_ERROR, "the metrics could not be encoded"))?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}
