//! Which kinds an order needs, and whether the mirror shows them. An unreadable kind is never taken for an empty one.

use std::collections::BTreeSet;

use transship_api::wire::SystemOrder;
use transship_snapshot::Kind;

use super::{is_empty, links::slice_kind, mirror::Sight};

impl Sight {
    /// The kinds without which nothing can be said of the order.
    pub fn needed_kinds(&self, order: &SystemOrder) -> BTreeSet<Kind> {
        let mut kinds: BTreeSet<Kind> = [Kind::Pod, Kind::Service, Kind::ConfigMap].into();
        kinds.extend(Kind::WORKLOADS);
        let held = order.components.iter().filter_map(|it| self.held.get(&it.application));
        kinds.extend(held.flat_map(|held| &held.workloads).map(|id| id.kind));
        kinds.extend(slice_kind().filter(|_| !order.services.is_empty()));
        // An order to clean up names no component, and an action may stand on a member of any application.
        if is_empty(order) {
            let may_be_here =
                |kind: &Kind| self.failing.contains(kind) || self.occupied.iter().any(|it| it.contains(kind));
            kinds.extend(self.held.values().flat_map(|held| &held.workloads).map(|id| id.kind).filter(may_be_here));
        }
        kinds
    }

    /// `None` while a kind is still being listed.
    pub fn legibility(&self, order: &SystemOrder) -> Option<Result<(), String>> {
        let each: Option<Vec<_>> = self.needed_kinds(order).iter().map(|kind| self.listed.get(kind).cloned()).collect();
        let has_custom =
            self.occupied.as_ref().is_some_and(|kinds| kinds.iter().all(|it| self.listed.contains_key(it)));
        each.filter(|_| self.holdings_listed && has_custom).map(|each| each.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use transship_api::AppKey;
    use transship_snapshot::ObjectId;

    use super::*;
    use crate::systems::mirror::Held;

    #[test]
    fn a_clean_up_waits_for_every_custom_kind_that_an_action_may_stand_on() {
        let name = "shop".parse::<transship_api::AppName>().unwrap();
        let order = transship_system::clean_up(AppKey { namespace: "shop".parse().unwrap(), name: name.clone() });
        let (cache, mut sight) = (Kind::new("Cache", "example.com").unwrap(), Sight::default());
        sight.listed = sight.needed_kinds(&order).into_iter().map(|kind| (kind, Ok(()))).collect();
        sight.held.insert(name, Held { workloads: [ObjectId::new(cache, "db")].into(), ..Held::default() });
        sight.holdings_listed = true;
        assert_eq!(sight.legibility(&order), None);
        (sight.occupied, sight.failing) = (Some(BTreeSet::new()), [cache].into());
        assert_eq!(sight.legibility(&order), None);
        for listing in [Err("its webhook is down".to_owned()), Ok(())] {
            sight.listed.insert(cache, listing.clone());
            assert_eq!(sight.legibility(&order), Some(listing));
        }
    }
}
