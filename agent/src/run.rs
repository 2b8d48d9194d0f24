//! The running agent: its parts, wired together.

use std::sync::Arc;

use anyhow::Context;
use futures::future::OptionFuture;
use tokio::{
    net::TcpListener,
    sync::{mpsc, watch},
};
use transship_api::{Namespace, Span};
use transship_runtime::side_by_side;

use crate::{
    execute::Executor,
    facts::{Inventory, PrivatePrices},
    health::Health,
    identity::{Identity, Keyring, Peers},
    link::{self, Enrolment, Hub, Snapshots},
    metrics,
    options::Run,
    systems::Systems,
    watches::watch_cluster,
};

/// Batches of the hub's questions that may wait for their answers.
const QUESTIONS: usize = 16;

/// Runs until a signal comes or the first join is refused. Any step may be cut short, so nothing is waited for.
pub async fn run(options: Run, own: Namespace) -> anyhow::Result<()> {
    let opened = options.scope.opened(&own)?;
    let token = options.join_token.as_deref().filter(|token| !token.trim().is_empty()).map(str::parse).transpose()?;
    anyhow::ensure!(options.rotate_after > Span::ZERO, "--rotate-after must be more than 0s");
    anyhow::ensure!(options.refresh_facts >= Span::from_secs(1), "--refresh-facts must be at least 1s");
    Peers::read(options.peer_keys.as_deref(), &Keyring::default())?;
    let prices = options.private_pricing.as_deref().map(PrivatePrices::read).transpose()?;
    let mover_image = options.movers.image()?;
    let client = transship_runtime::connect().await?;
    let hub = Arc::new(Hub::new(&options, Arc::new(Identity::new(client.clone(), &own)))?);

    let snapshots = Snapshots { hub: hub.clone(), peer_keys: options.peer_keys };
    let executor = Executor::new(client.clone(), &own, opened.clone(), snapshots, mover_image, prices.is_some());
    let systems = Systems::new(client.clone(), opened.clone(), executor.holdings.api());
    let (mut inventory, health) = (Inventory::new(opened), Arc::new(Health::new()));
    inventory.private = prices.is_some();
    let (ask, asked) = mpsc::channel(QUESTIONS);
    let enrolment = Enrolment::new(&hub, client.clone(), token);
    let [session, facts_sent, room_sent] = [(); 3].map(|()| watch::Sender::new(None));
    let introductions = [facts_sent.subscribe(), room_sent.subscribe()];

    let orders = async {
        enrolment.establish(&health).await?;
        let poll = link::poll(&hub, &enrolment, &session, &health, &ask, |orders, for_systems, moves| {
            systems.on_orders(for_systems, &orders);
            executor.on_orders(orders, moves);
        });
        tokio::select! {
            result = poll => result,
            () = enrolment.rotate_after(options.rotate_after) => Ok(()),
        }
    };
    let probes = async {
        let Some(address) = options.probe_listen else { return std::future::pending().await };
        let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let routes = health.clone().routes().merge(metrics::routes(hub.clone(), executor.outbox.clone()));
        axum::serve(listener, routes).await.context("cannot serve the probes")
    };
    let meter_every = options.meter_every.into();
    let work = async {
        side_by_side!(
            watch_cluster(&client, &own, &inventory, &executor, &health),
            executor.run(),
            executor.outbox.deliver(&hub, session.subscribe(), introductions),
            systems.run(),
            systems.outbox.deliver(&hub, session.subscribe()),
            inventory.collect(&client, options.refresh_facts.into()),
            inventory.push_facts(&hub, session.subscribe(), facts_sent),
            OptionFuture::from(prices.as_ref().map(|prices| inventory.bid(&hub, prices, asked))),
            inventory.push_schemas(&client, &hub, session.subscribe()),
            inventory.push_room(&hub, session.subscribe(), room_sent),
            inventory.push_metering(&client, &hub, session.subscribe(), meter_every, options.prometheus.as_ref()),
        )
    };
    tokio::select! {
        result = orders => result,
        result = probes => result,
        () = work => Ok(()),
        signal = transship_runtime::shutdown_signal() => signal.context("cannot wait for signals"),
    }
}
