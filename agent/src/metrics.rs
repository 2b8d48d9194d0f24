//! `/metrics`: the link to the hub, and how the orders stand. No label names an application.

use std::{fmt, sync::Arc};

use axum::{
    Router,
    http::{StatusCode, header},
    routing::get,
};
use transship_runtime::metrics::{CONTENT_TYPE, gauge, gauges, label, registry, text};

use crate::link::{Hub, Outbox};

pub fn routes(hub: Arc<Hub>, outbox: Arc<Outbox>) -> Router {
    let scrape = move || {
        let answer = render(&hub, &outbox).map(|text| ([(header::CONTENT_TYPE, CONTENT_TYPE)], text));
        std::future::ready(answer.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR))
    };
    Router::new().route("/metrics", get(scrape))
}

fn render(hub: &Hub, outbox: &Outbox) -> Result<String, fmt::Error> {
    let mut all = registry("agent");
    let own = all.sub_registry_with_prefix("agent");
    own.register("hub_calls", "Calls to the hub", hub.calls.clone());
    gauge(own, "connected", "Whether the last poll for orders was answered", hub.is_connected());
    gauge(own, "clock_offset_seconds", "The hub's clock less this one", hub.clock_offset() as f64);
    let (mut stances, mut failing, mut overridden) = (Vec::new(), 0_u32, 0_u32);
    outbox.visit(|report| {
        stances.push((label("stance", format!("{:?}", report.standing.want.stance)), 1.0));
        failing += u32::from(report.trouble.is_some());
        overridden += u32::from(report.overridden.is_some());
    });
    gauges(own, "orders", "Applications, by what the agent is to do with them", stances);
    gauge(own, "orders_failing", "Orders whose last step failed and is tried again", failing);
    gauge(own, "orders_overridden", "Orders that the cluster's owner overrides", overridden);
    text(&all)
}
