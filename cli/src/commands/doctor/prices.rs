//! Which clusters cannot be compared by price.

use kube::ResourceExt;
use transship_api::resources::{Cluster, PriceList};
use transship_doctor::{Check, Finding, some_of};
use transship_oracle::bill::{mismatch, unpriced_pools};

use super::troubles::Troubles;

const IMPORT: &str = "`transship prices import` makes a PriceList; name it in the Cluster's spec.pricing.priceList";

pub fn examine(clusters: &[Cluster], lists: &[PriceList]) -> Vec<Finding> {
    let mut troubles = Troubles::default();
    for cluster in clusters.iter().filter(|cluster| cluster.identity().is_some()) {
        lack(cluster, lists).into_iter().for_each(|finding| troubles.add(cluster.name_any(), finding));
    }
    for list in lists {
        for warning in list.status.iter().flat_map(|status| &status.warnings) {
            troubles.add(
                format!("PriceList {}", list.name_any()),
                Check::Prices.warning(warning, "see `transship prices`"),
            );
        }
    }
    troubles.or(Check::Prices.ok("none is missing"))
}

fn lack(cluster: &Cluster, lists: &[PriceList]) -> Option<Finding> {
    let named = cluster.spec.pricing.price_list.as_ref();
    let list = lists.iter().find(|list| named.is_some() && list.metadata.name.as_ref() == named);
    if let (Some(name), None) = (named, list) {
        return Some(Check::Prices.fault(format!("there is no PriceList {name}"), IMPORT));
    }
    if let Some(why) = list.and_then(|list| mismatch(cluster, Some(list))) {
        return Some(Check::Prices.warning(why, "correct the region, or import its prices"));
    }
    let pools: Vec<&str> = unpriced_pools(cluster, list).collect();
    if !pools.is_empty() {
        let advice = format!("give the pool an hourlyPrice, or a price by its instanceType: {IMPORT}");
        return Some(Check::Prices.warning(format!("there is no price for the pool {}", some_of(&pools)), advice));
    }
    // An own site's nodes are paid for, and a private cluster, which tells of no nodes, keeps its prices to itself.
    let is_own_site = cluster.labels().get("location").is_some_and(|location| location == "onpremise");
    let needs_prices = !is_own_site && cluster.fact::<u64>("nodeCount").is_some();
    let has_prices = list.is_some() || cluster.spec.node_pools.iter().any(|pool| pool.hourly_price.is_some());
    (needs_prices && !has_prices)
        .then(|| Check::Prices.warning("there are no prices, so there is no bill and no saving is found", IMPORT))
}
