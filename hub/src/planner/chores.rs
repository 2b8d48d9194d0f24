//! What the planner looks after now and then: the default policies, the Fleet's status, and old snapshots.

use std::{collections::BTreeSet, time::Duration};

use kube::{Api, ResourceExt};
use transship_api::{
    SnapshotId,
    resources::{FLEET_NAME, Fleet, FleetSpec, FleetStatus, PlacementPolicy, SavingTotal, default_policies},
};
use transship_runtime::{CallError, call};

use super::Planner;
use crate::{
    cache::{Stores, as_hub, writable},
    hub::MANAGER,
};

/// These look only at the cache and one small file, unless something is amiss.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A snapshot is deleted one to two passes after its last use.
const COLLECT_EVERY: Duration = Duration::from_secs(30);
/// Each pass lists them all, so there are fewer passes where there are many.
const COLLECT_PER_SNAPSHOT: Duration = Duration::from_millis(20);

impl Planner {
    pub(super) async fn do_chores(&self) {
        let settings = async {
            // Only at the start: while an administrator replaces every policy, the defaults must not slip in between.
            let mut lacks_policies = lacks_default_policies(&self.hub.cache.read());
            loop {
                if lacks_policies {
                    lacks_policies = warn("the default policies", self.create_default_policies().await).is_none();
                }
                if !lacks_policies {
                    warn("the Fleet", self.describe_fleet().await);
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let snapshots = async {
            let (mut unneeded, mut pause) = (BTreeSet::new(), COLLECT_EVERY);
            loop {
                tokio::time::sleep(pause).await;
                let needed = self.needed_snapshots();
                pause = COLLECT_EVERY.max(COLLECT_PER_SNAPSHOT * u32::try_from(needed.len()).unwrap_or(u32::MAX));
                let collected = self.hub.snapshots.collect(|id| needed.contains(id), &unneeded).await;
                unneeded = warn("old snapshots", collected).unwrap_or_default();
            }
        };
        tokio::join!(settings, snapshots);
    }

    fn needed_snapshots(&self) -> BTreeSet<String> {
        let stores = self.hub.cache.read();
        let ledgers = stores.applications.values().filter_map(|application| application.ledger());
        ledgers.flat_map(|ledger| ledger.snapshots()).map(SnapshotId::to_string).collect()
    }

    async fn create_default_policies(&self) -> Result<(), CallError> {
        for policy in default_policies() {
            match call(Api::<PlacementPolicy>::all(self.hub.client.clone()).create(&as_hub(), &policy)).await {
                Err(error) if error.is_conflict() => {}
                created => drop(self.hub.cache.remember(created?)),
            }
        }
        Ok(())
    }

    async fn describe_fleet(&self) -> Result<(), CallError> {
        let (fleets, options) = (Api::<Fleet>::all(self.hub.client.clone()), &self.hub.options);
        let known = self.hub.cache.read().fleet().map(|fleet| writable(fleet.as_ref()));
        let fleet = match known {
            Some(fleet) => fleet,
            None => call(fleets.create(&as_hub(), &Fleet::new(FLEET_NAME, FleetSpec::default()))).await?,
        };
        let suspects_itself = self.memory.lock().suspect && !self.is_warming_up();
        let savings = SavingTotal::of(&self.memory.lock().savings);
        let ca = options.ca_file.as_ref().and_then(|file| std::fs::read_to_string(file).ok());
        let status = Some(FleetStatus {
            url: options.public_url.clone(),
            // A file that also holds a key is a mistake, and must not be published.
            ca: ca.filter(|pem| !pem.contains("PRIVATE KEY")),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            namespace: options.namespace.to_string(),
            planner: self.replica.clone(),
            observing: options.observe,
            suspects_itself,
            savings,
        });
        if fleet.status != status {
            let described = call(fleets.replace_status(FLEET_NAME, &as_hub(), &Fleet { status, ..fleet })).await?;
            self.hub.cache.remember(described);
        }
        Ok(())
    }
}

/// The Fleet is created after the policies, so without it the hub's own policies may be only half made.
fn lacks_default_policies(stores: &Stores) -> bool {
    let is_ours =
        |policy: &PlacementPolicy| policy.managed_fields().iter().all(|it| it.manager.as_deref() == Some(MANAGER));
    stores.policies.is_empty() || (stores.fleet().is_none() && stores.policies.values().all(|policy| is_ours(policy)))
}

fn warn<T>(what: &str, outcome: Result<T, CallError>) -> Option<T> {
    outcome.inspect_err(|error| tracing::warn!(%error, "{what} could not be looked after, and will be again")).ok()
}
