//! A cargo is the claims that one pod must be able to mount together, so one mover copies them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use transship_api::{AppKey, Quantity, SnapshotId, Span, ledger::Storage, limits};

use super::RESTRICTED_BY;
use crate::{
    DigestKey, Kind, Object,
    fit::Source,
    object::{items, parsed},
    workload::DEFAULT_GRACE_SECONDS,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Cargo(#[schemars(with = "Vec<String>")] pub BTreeSet<String>);

/// What a claim in a snapshot says of its data: the number of its cargo, and the key of that cargo's two movers.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Consignment {
    pub number: u32,
    pub key: String,
}

impl fmt::Debug for Consignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Consignment({})", self.number)
    }
}

impl Consignment {
    /// The source derives the key again after a restart, so it stores none.
    pub fn new(secret: &DigestKey, application: &AppKey, snapshot: &SnapshotId, number: u32) -> Self {
        Self { number, key: secret.tag(&format!("volumes/{application}/{snapshot}/{number}")) }
    }
}

impl Object {
    /// The claims that its pods name, and whether they may write to each.
    pub fn mounted_claims(&self) -> impl Iterator<Item = (&str, bool)> {
        let pod = &self.template()["spec"];
        items(&pod["volumes"]).filter_map(move |volume| {
            let claim = &volume["persistentVolumeClaim"];
            let containers = ["containers", "initContainers"].into_iter().flat_map(|list| items(&pod[list]));
            let mut mounts = containers.flat_map(|container| items(&container["volumeMounts"]));
            let writes = mounts.any(|mount| mount["name"] == volume["name"] && mount["readOnly"] != true);
            Some((claim["claimName"].as_str()?, writes && claim["readOnly"] != true))
        })
    }

    fn has_access(&self, mode: &str) -> bool {
        items(self.at("/spec/accessModes")).any(|listed| listed == mode)
    }

    /// Whether any node can mount the claim.
    fn is_shared(&self) -> bool {
        self.has_access("ReadWriteMany") || self.has_access("ReadOnlyMany")
    }

    pub fn requested_storage(&self) -> Quantity {
        parsed(self.at("/spec/resources/requests/storage"))
    }
}

fn claims(objects: &[Object]) -> impl Iterator<Item = &Object> {
    objects.iter().filter(|object| object.kind() == Kind::PersistentVolumeClaim)
}

/// In an order that depends only on the objects' content.
pub fn cargoes(objects: &[Object]) -> Vec<Cargo> {
    let mut cargoes: Vec<BTreeSet<&str>> = claims(objects).map(|claim| [claim.name()].into()).collect();
    let tied: Vec<&Object> = claims(objects).filter(|claim| !claim.is_shared()).collect();
    for workload in objects.iter().filter(|object| object.template().is_object()) {
        let is_named = |claim: &&&Object| workload.mounted_claims().any(|(name, _)| name == claim.name());
        let named: BTreeSet<&str> = tied.iter().filter(is_named).map(|claim| claim.name()).collect();
        let mut pods = BTreeMap::from([(None, named.clone())]);
        for (ordinal, claim) in tied.iter().filter_map(|claim| Some((workload.ordinal_of(claim)?, claim.name()))) {
            pods.entry(Some(ordinal)).or_insert_with(|| named.clone()).insert(claim);
        }
        for together in pods.into_values().filter(|together| together.len() > 1) {
            let joined = cargoes.extract_if(.., |cargo| !cargo.is_disjoint(&together)).flatten().collect();
            cargoes.push(joined);
        }
    }
    cargoes.sort();
    cargoes.into_iter().map(|claims| Cargo(claims.into_iter().map(str::to_owned).collect())).collect()
}

/// Tells each claim of a snapshot its consignment.
pub fn consign(objects: &mut [Object], consignment: impl Fn(u32) -> Consignment) {
    for (number, cargo) in (0..).zip(cargoes(objects)) {
        for claim in objects.iter_mut().filter(|object| cargo.has(object)) {
            Source { consignment: Some(consignment(number)), ..Source::default() }.attach(claim);
        }
    }
}

/// The cargoes of a snapshot.
pub fn consigned(objects: &[Object]) -> BTreeMap<Consignment, Cargo> {
    let mut cargoes = BTreeMap::<Consignment, Cargo>::new();
    for (consignment, claim) in claims(objects).filter_map(|claim| Some((Source::of(claim).consignment?, claim))) {
        cargoes.entry(consignment).or_default().0.insert(claim.name().to_owned());
    }
    cargoes
}

impl Cargo {
    pub fn has(&self, object: &Object) -> bool {
        object.kind() == Kind::PersistentVolumeClaim && self.0.contains(object.name())
    }

    /// A workload among `objects` whose pods mount it.
    pub fn user<'a>(&self, objects: &'a [Object]) -> Option<&'a Object> {
        objects.iter().find(|workload| {
            workload.mounted_claims().any(|(name, _)| self.0.contains(name))
                || objects.iter().any(|claim| self.has(claim) && workload.ordinal_of(claim).is_some())
        })
    }

    /// Whether one pod of `user` will have to run where these claims are made.
    pub fn places_a_pod(&self, user: &Object, objects: &[Object]) -> bool {
        let wanted = user.template_claims();
        objects
            .iter()
            .filter(|claim| self.has(claim) && !claim.is_shared())
            .any(|claim| wanted.contains(&claim.id()) || user.mounted_claims().any(|(name, _)| name == claim.name()))
    }

    /// Whether no mover can mount it while the application does, so that all of it is copied after the stop.
    pub fn is_exclusive(&self, objects: &[Object]) -> bool {
        objects.iter().any(|claim| self.has(claim) && claim.has_access("ReadWriteOncePod"))
    }
}

/// `claims` are all that a copy uses, and `objects` what of it travels.
pub fn storage(claims: &[Object], objects: &[Object]) -> Storage {
    let size = |claim: &Object| parsed::<Quantity>(claim.at("/status/capacity/storage")).max(claim.requested_storage());
    let grace = |pod: &Object| pod.template()["spec"]["terminationGracePeriodSeconds"].as_u64();
    let pods = objects.iter().filter(|object| object.template().is_object());
    Storage {
        claims: u32::try_from(claims.len()).unwrap_or(u32::MAX),
        cargoes: u32::try_from(cargoes(objects).len()).unwrap_or(u32::MAX),
        capacity_bytes: claims.iter().map(size).fold(Quantity::ZERO, Quantity::saturating_add).millis() / 1_000,
        grace: Span::from_secs(pods.map(|pod| grace(pod).unwrap_or(DEFAULT_GRACE_SECONDS)).max().unwrap_or(0)),
    }
}

/// Why the claims among these objects cannot be copied.
pub(crate) fn obstacles(objects: &[Object], application: &str) -> Vec<String> {
    let block = claims(objects).filter(|claim| claim.at("/spec/volumeMode") == "Block");
    let advice = "move its data yourself, and set spec.volumes to Empty";
    let mut reasons: Vec<String> =
        block.map(|claim| format!("{} is a block volume, and only files are copied; {advice}", claim.id())).collect();
    for claim in claims(objects) {
        reasons.extend(claim.annotation(RESTRICTED_BY).filter(|by| *by != application).map(|by| {
            format!("{} holds data that is restricted for the application {by}; release that one's data", claim.id())
        }));
    }
    let (cargoes, most, widest) = (cargoes(objects), limits::CARGOES as usize, limits::CARGO_CLAIMS);
    if cargoes.len() > most || cargoes.iter().any(|cargo| cargo.0.len() > widest) {
        reasons.push(format!("a move copies at most {most} sets of {widest} claims each; split the application"));
    }
    reasons
}
