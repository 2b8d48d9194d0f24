//! Which kinds of a namespace are watched, and reading those that are not.

use std::{collections::BTreeSet, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use transship_snapshot::{Kind, Object};

use super::{links::slice_kind, site::Site};
use crate::cluster::{SCAN_LASTS, ago};

/// They matter only beside a custom resource. Of a Secret, only the metadata is read.
const UNWATCHED: [Kind; 3] = [Kind::Secret, Kind::ServiceAccount, Kind::PersistentVolumeClaim];
/// An operator makes its objects in a burst, and one reading serves for all.
const BURST: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

impl Site {
    /// The kinds without which nothing can be said.
    pub(super) fn needed_kinds(&self) -> BTreeSet<Kind> {
        let (sight, orders) = (self.mirror.sight.lock(), self.orders.borrow());
        orders.iter().flat_map(|order| sight.needed_kinds(order)).collect()
    }

    /// Whether an earlier scan may have missed a kind: that of a member, or of a workload's owner.
    fn may_lack_kinds(&self, needed: &[Kind]) -> bool {
        let sight = self.mirror.sight.lock();
        let workloads = sight.objects.values().filter(|it| it.kind().is_workload());
        let owners =
            workloads.filter_map(Object::owner).map(|it| it.kind).filter(|it| it.is_custom() && !needed.is_empty());
        let mut kinds = needed.iter().copied().chain(owners);
        sight.occupied.as_ref().is_none_or(|occupied| kinds.any(|kind| !occupied.contains(&kind)))
    }

    fn occupied_kinds(&self) -> BTreeSet<Kind> {
        self.mirror.sight.lock().occupied.clone().unwrap_or_default()
    }

    /// Runs for ever. A kind that was once wanted stays watched.
    pub(super) async fn survey(&self) {
        let watching = async {
            let (mut watched, mut watches) = (BTreeSet::new(), FuturesUnordered::new());
            let (mut orders, mut changed) = (self.orders.clone(), self.mirror.changed.subscribe());
            loop {
                let wanted = self.needed_kinds().into_iter().chain(self.occupied_kinds());
                watches.extend(wanted.filter(|it| watched.insert(*it)).map(|it| self.mirror.follow(&self.cluster, it)));
                tokio::select! {
                    Ok(()) = orders.changed() => {}
                    _ = changed.changed() => {}
                    Some(()) = watches.next() => {}
                }
            }
        };
        let reading = async {
            loop {
                let pause = if self.read_unwatched().await { SCAN_LASTS } else { AFTER_FAILURE };
                let _ = tokio::time::timeout(pause, self.mirror.stirred.notified()).await;
                tokio::time::sleep(BURST).await;
            }
        };
        tokio::join!(watching, reading);
    }

    async fn read_unwatched(&self) -> bool {
        let needed: Vec<Kind> =
            self.needed_kinds().into_iter().filter(|it| it.is_custom() && Some(*it) != slice_kind()).collect();
        let scan = self.cluster.scan(ago(if self.may_lack_kinds(&needed) { BURST } else { SCAN_LASTS })).await;
        let mut complete = scan.is_ok();
        if let Ok(scan) = scan {
            let mut sight = self.mirror.sight.lock();
            sight.scales.extend(scan.scales.clone());
            sight.failing.clone_from(&scan.failing);
            sight.occupied.get_or_insert_default().extend(&scan.occupied);
            self.mirror.changed.send_replace(());
        }
        if !needed.is_empty() && self.mirror.sight.lock().delay.is_none() {
            let delay = self.measure_delay().await;
            self.mirror.sight.lock().delay = delay;
        }
        for kind in UNWATCHED.into_iter().filter(|_| !needed.is_empty()) {
            match self.cluster.list(kind, |it: &Object| it.label("owner") != Some("helm")).await {
                Ok(objects) => self.mirror.replace(kind, objects),
                Err(error) => complete &= !error.cause.is_passing(),
            }
        }
        complete
    }
}
