//! The rules and the fit that go with an order.

use transship_api::{
    ClusterName,
    identity::short_digest,
    is_default,
    ledger::Ledger,
    resources::Replicas,
    wire::{Fit, Rules, Share},
};

use super::World;

pub(super) fn rules(world: &World<'_>) -> Rules {
    let spec = world.spec;
    Rules {
        volumes: spec.volumes,
        kinds: spec.kinds.clone(),
        acknowledged: spec.acknowledged.clone(),
        verify: spec.verify.clone(),
    }
}

pub(super) fn fit(ledger: &Ledger, world: &World<'_>, cluster: &ClusterName) -> Fit {
    let Some(member) = world.clusters.get(cluster) else { return Fit::default() };
    let overrides = world.spec.overrides.iter().filter(|it| it.clusters.matches(member.labels));
    Fit {
        mappings: member.mappings.clone(),
        overrides: overrides.cloned().collect(),
        share: share(ledger, cluster).filter(|_| world.spec.replicas == Some(Replicas::Divided)),
    }
}

/// While the number of copies changes, each runs the larger of its two shares, so that the total never falls short.
fn share(ledger: &Ledger, cluster: &ClusterName) -> Option<Share> {
    let place = |placement: &[ClusterName]| {
        let index = placement.iter().position(|it| it == cluster)?;
        Some(Share { index: index.try_into().ok()?, of: placement.len().try_into().ok()? })
    };
    let planned = ledger.handing_over().and_then(|moving| place(&moving.to));
    let tried = || place(&ledger.dry_run.as_ref()?.to);
    let largest = [place(&ledger.homes), planned].into_iter().flatten().min_by_key(|share| (share.of, share.index));
    largest.or_else(tried).filter(|share| share.of > 1)
}

/// Empty where there are no terms.
pub(super) fn digest(ledger: &Ledger, world: &World<'_>, cluster: &ClusterName) -> String {
    let terms = (rules(world), fit(ledger, world, cluster));
    if is_default(&terms) {
        return String::new();
    }
    short_digest(&serde_json::to_vec(&terms).unwrap_or_default())
}
