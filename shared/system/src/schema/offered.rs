//! The custom kinds of one cluster, as its facts state them.

use std::collections::BTreeSet;

use serde_json::Value;
use transship_api::{
    resources::Cluster,
    wire::{APIS_FACT, CUSTOM_KINDS_FACT, CustomKind, TRUNCATED_FACTS},
};

use super::is_built_in;

/// More than fit in an agent's fact. Others may write facts too.
const MOST_KINDS: usize = 1_000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Offered {
    /// By version and kind.
    kinds: Vec<CustomKind>,
    /// Where that list is withheld or cut: the served group versions, any kind of which may be there.
    unlisted: BTreeSet<String>,
}

fn key(kind: &CustomKind) -> (&str, &str) {
    (&kind.api_version, &kind.kind)
}

impl Offered {
    pub fn of(cluster: &Cluster) -> Self {
        if cluster.spec.forgotten {
            return Self::default();
        }
        let listed = cluster.fact::<Vec<CustomKind>>(CUSTOM_KINDS_FACT);
        let cut = cluster.fact::<Value>(TRUNCATED_FACTS).is_some_and(|cut| cut.get(CUSTOM_KINDS_FACT).is_some());
        let unlisted = if cut || listed.is_none() { cluster.fact(APIS_FACT) } else { None };
        let is_sound = |kind: &CustomKind| {
            let is_digest = kind.schema.len() == 32 && kind.schema.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_digest && !is_built_in(&kind.api_version) && kind.kind.len() <= 63 && kind.api_version.len() <= 320
        };
        let mut kinds: Vec<CustomKind> = listed.into_iter().flatten().filter(is_sound).take(MOST_KINDS).collect();
        kinds.sort_by(|one, other| key(one).cmp(&key(other)));
        kinds.dedup_by(|one, other| key(one) == key(other));
        Self { kinds, unlisted: unlisted.unwrap_or_default() }
    }

    pub fn kinds(&self) -> &[CustomKind] {
        &self.kinds
    }

    pub fn find(&self, api_version: &str, kind: &str) -> Option<&CustomKind> {
        self.kinds.get(self.kinds.binary_search_by(|listed| key(listed).cmp(&(api_version, kind))).ok()?)
    }

    pub fn serves(&self, api_version: &str, kind: &str) -> bool {
        is_built_in(api_version) || self.find(api_version, kind).is_some() || self.unlisted.contains(api_version)
    }
}
