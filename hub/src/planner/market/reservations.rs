//! The room that moves were promised. The oracle takes from each reservation the pods that its cluster shows already.

use std::collections::{BTreeMap, HashMap};

use transship_api::{
    AppKey, ClusterName, Moment, Span,
    ledger::{Ledger, Role},
    wire::PodGroup,
};

/// An agent may say that a copy is ready before it has sent the room that its pods took. This is far longer.
const OUTLASTS_ARRIVAL: Span = Span::from_secs(30);

pub struct Reservation {
    /// Rises with every new one.
    pub serial: u64,
    pub pods: Vec<PodGroup>,
    clusters: Vec<ClusterName>,
    /// Set once the application has arrived.
    ends: Option<Moment>,
}

#[derive(Default)]
pub struct Reservations {
    by_application: BTreeMap<AppKey, Reservation>,
    serial: u64,
}

impl Reservations {
    /// Keeps an application's reservation true to its ledger. Without `pods` it keeps those that it has.
    pub fn book(&mut self, key: &AppKey, ledger: &Ledger, pods: &[PodGroup], now: Moment) {
        let holders = ledger.holders.iter().filter(|(_, holder)| holder.role == Role::Arriving);
        let arriving: Vec<ClusterName> = holders.map(|(cluster, _)| cluster.clone()).collect();
        match self.by_application.get_mut(key) {
            Some(known) if arriving.is_empty() => {
                known.clusters.retain(|cluster| ledger.homes.contains(cluster));
                known.ends.get_or_insert(now + OUTLASTS_ARRIVAL);
            }
            Some(known) if known.clusters == arriving && (known.pods == pods || pods.is_empty()) => known.ends = None,
            _ if arriving.is_empty() => {}
            _ => {
                self.serial += 1;
                let new = Reservation { serial: self.serial, pods: pods.to_vec(), clusters: arriving, ends: None };
                self.by_application.insert(key.clone(), new);
            }
        }
    }

    pub fn sweep(&mut self, now: Moment) {
        self.by_application.retain(|_, it| !it.clusters.is_empty() && it.ends.is_none_or(|ends| ends > now));
    }

    /// The serial of the newest one that was ever made.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// Each cluster's, oldest first. An application's own does not count against it.
    pub fn by_cluster(&self, asker: Option<&AppKey>) -> HashMap<&ClusterName, Vec<&Reservation>> {
        let mut all: Vec<_> = self.by_application.iter().filter(|(key, _)| Some(*key) != asker).collect();
        all.sort_by_key(|(_, reservation)| reservation.serial);
        let mut by_cluster = HashMap::<_, Vec<_>>::new();
        for (_, reservation) in all {
            reservation.clusters.iter().for_each(|cluster| by_cluster.entry(cluster).or_default().push(reservation));
        }
        by_cluster
    }
}

#[cfg(test)]
mod tests {
    use transship_api::ledger::Holder;

    use super::*;

    #[test]
    fn a_reservation_outlasts_the_arrival_and_ends_with_a_rollback() {
        let (key, cluster): (AppKey, ClusterName) = ("shop/web".parse().unwrap(), "a".parse().unwrap());
        let stories =
            [(Role::Arriving, 9_000, true), (Role::Home, 29, true), (Role::Home, 30, false), (Role::Undoing, 0, false)];
        for (then, seconds, held) in stories {
            let mut reservations = Reservations::default();
            for role in [Role::Arriving, then] {
                let holders = [(cluster.clone(), Holder { role, ..Holder::default() })].into();
                let homes = (role == Role::Home).then(|| cluster.clone()).into_iter().collect();
                let ledger = Ledger { holders, homes, ..Ledger::default() };
                reservations.book(&key, &ledger, &[PodGroup::default()], Moment::default());
            }
            reservations.sweep(Moment::default() + Span::from_secs(seconds));
            assert_eq!(reservations.by_cluster(None).contains_key(&cluster), held, "{then:?} after {seconds} s");
            assert!(reservations.by_cluster(Some(&key)).is_empty() && reservations.serial() == 1);
        }
    }
}
