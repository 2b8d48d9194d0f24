//! Carrying out the orders for Systems. A namespace is watched only while it has such an order.

mod actions;
mod legibility;
mod links;
mod manifests;
mod mirror;
mod pass;
mod recognition;
mod site;
mod survey;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::{StreamExt, stream::FuturesUnordered};
use kube::{Api, Client};
use site::{Fits, Site};
use tokio::sync::watch;
use transship_api::{
    Namespace,
    wire::{OpenNamespaces, Order, SystemOrder, SystemReport},
};

use crate::{
    cluster::{Catalog, Objects},
    holding::Holding,
    link::SystemOutbox,
};

pub struct Systems {
    client: Client,
    catalog: Arc<Catalog>,
    opened: OpenNamespaces,
    holdings: Api<Holding>,
    orders: watch::Sender<Vec<SystemOrder>>,
    fits: watch::Sender<Fits>,
    pub outbox: SystemOutbox,
}

fn bare_report(order: &SystemOrder, trouble: Option<String>) -> SystemReport {
    let (system, revision) = (order.system.clone(), order.revision.clone());
    SystemReport { system, revision, components: Vec::new(), services: Vec::new(), trouble }
}

fn is_empty(order: &SystemOrder) -> bool {
    order.components.is_empty() && order.services.is_empty()
}

impl Systems {
    pub fn new(client: Client, opened: OpenNamespaces, holdings: Api<Holding>) -> Self {
        let (catalog, orders, fits, outbox) = Default::default();
        Self { client, catalog, opened, holdings, orders, fits, outbox }
    }

    /// Takes the whole set of this cluster's orders for Systems, and those for applications that came with it.
    pub fn on_orders(&self, orders: Vec<SystemOrder>, applications: &[Order]) {
        let components = orders.iter().flat_map(|order| &order.components);
        let names: BTreeSet<_> = components.map(|component| &component.application).collect();
        let named = applications.iter().filter(|order| names.contains(&order.application.name));
        self.fits.send_replace(named.map(|order| (order.application.clone(), order.fit.clone())).collect());
        self.outbox.retain(|system| orders.iter().any(|order| order.system == *system));
        let (orders, closed): (Vec<_>, _) =
            orders.into_iter().partition(|it| self.opened.contains(&it.system.namespace));
        for order in closed {
            let trouble = format!("the namespace {} is not opened to the agent", order.system.namespace);
            self.outbox.publish(bare_report(&order, (!is_empty(&order)).then_some(trouble)));
        }
        if *self.orders.borrow() != orders {
            self.orders.send_replace(orders);
        }
    }

    /// Tends each namespace for as long as it has orders.
    pub async fn run(&self) {
        let (mut orders, mut sites) = (self.orders.subscribe(), FuturesUnordered::new());
        let mut tended: BTreeMap<Namespace, watch::Sender<Vec<SystemOrder>>> = BTreeMap::new();
        loop {
            let all = orders.borrow_and_update().clone();
            let namespaces: BTreeSet<&Namespace> = all.iter().map(|order| &order.system.namespace).collect();
            tended.retain(|namespace, _| namespaces.contains(namespace));
            for namespace in namespaces {
                let own: Vec<_> = all.iter().filter(|order| order.system.namespace == *namespace).cloned().collect();
                let sender = tended.entry(namespace.clone()).or_insert_with(|| {
                    let (sender, receiver) = watch::channel(Vec::new());
                    sites.push(Box::pin(self.tend(namespace.clone(), receiver)));
                    sender
                });
                if *sender.borrow() != own {
                    sender.send_replace(own);
                }
            }
            tokio::select! {
                _ = orders.changed() => {}
                Some(()) = sites.next() => {}
            }
        }
    }

    async fn tend(&self, namespace: Namespace, orders: watch::Receiver<Vec<SystemOrder>>) {
        let cluster = Objects { client: self.client.clone(), namespace, catalog: self.catalog.clone() };
        Site::new(cluster, orders, self.fits.subscribe()).run(self.holdings.clone(), &self.outbox).await;
    }
}
