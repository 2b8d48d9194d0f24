//! Keeps each PriceList's `status.warnings`. They hold no count and no age, so they are written only when their cause changes.

use std::collections::{BTreeMap, BTreeSet};

use kube::{Api, api::Patch};
use serde_json::json;
use transship_api::{
    ClusterName, limits, listed,
    resources::PriceList,
    wire::{MONTH, Showback},
};
use transship_oracle::bill::{statement, unpriced_pools};
use transship_runtime::{call, now};

use super::{Costs, bills::Account, patching, refresh::access};
use crate::hub::Hub;

const CLUSTERS_NAMED: usize = 5;

impl Costs {
    pub(super) async fn write_warnings(&self, hub: &Hub) {
        if hub.cache.read().prices.is_empty() {
            return;
        }
        let mut lacking = BTreeMap::<String, BTreeMap<String, BTreeSet<ClusterName>>>::new();
        for account in self.accounts(hub, |_, known| known.object.spec.pricing.price_list.is_some()) {
            let Some(list) = account.list.as_ref().and_then(|list| list.metadata.name.clone()) else { continue };
            let causes = lacking.entry(list).or_default();
            for cause in lacks(&account) {
                causes.entry(cause).or_default().insert(account.name.clone());
            }
            tokio::task::yield_now().await;
        }
        let lists = hub.cache.read().prices.clone();
        for (name, list) in lists {
            // What is sure to fail shows at once, and not only when the refresh is due.
            let foreseen = list.spec.refresh.as_ref().and_then(|source| access(hub, source).err());
            let failed = self.failures.lock().get(&name).map(|failure| failure.why.clone());
            let failure =
                foreseen.map(|why| format!("{why:#}")).or(failed).map(|why| format!("the refresh fails: {why}"));
            let lacks = lacking.remove(&name).unwrap_or_default().into_iter().map(|(cause, clusters)| {
                let more = if clusters.len() > CLUSTERS_NAMED { " and others" } else { "" };
                format!("{}{more}: {cause}", listed(clusters.iter().take(CLUSTERS_NAMED)))
            });
            let all = list.spec.staleness(now()).into_iter().chain(failure).chain(lacks);
            let warnings: Vec<String> = all.take(limits::LISTED).collect();
            if list.status.as_ref().map_or(&[][..], |status| &status.warnings) == warnings {
                continue;
            }
            let patch = Patch::Merge(json!({"status": {"warnings": (!warnings.is_empty()).then_some(&warnings)}}));
            match call(Api::<PriceList>::all(hub.client.clone()).patch_status(&name, &patching(), &patch)).await {
                Ok(_) => warnings
                    .iter()
                    .for_each(|warning| tracing::warn!(list = name, "{}", warning.replace(char::is_control, " "))),
                Err(error) => tracing::warn!(list = name, %error, "a price list's warnings could not be written"),
            }
        }
    }
}

fn lacks(account: &Account) -> Vec<String> {
    if let Some(cause) = account.other_currency() {
        return vec![cause];
    }
    let (cluster, list) = (&account.known.object, account.list.as_deref());
    let running = statement(cluster, list, &account.metering, MONTH, Showback::Normalised).unpriced;
    let pools = unpriced_pools(cluster, list).map(|pool| format!("the pool {pool}"));
    account.lacks(pools.chain(running))
}
