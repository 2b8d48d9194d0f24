//! The catalogue, as the hub and the command line both make it from the clusters' facts.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use kube::{ResourceExt, core::Version};
use serde_json::Value;
use transship_api::{
    ClusterName, listed,
    resources::{Raw, Recipe},
    shorten,
    wire::{Catalogue, CatalogueKind, CatalogueRecipe, KindDescription},
};

use super::{
    Offered,
    built_in::{WORKLOADS, group_of},
    form::trimmed,
    type_of,
};

/// The clusters that are asked about, by name.
pub struct Listing<'a>(pub Vec<(&'a ClusterName, &'a Offered)>);

fn entry(api_version: &str, kind: &str, built_in: bool, clusters: Vec<ClusterName>) -> CatalogueKind {
    let name = format!("{kind}.{}", group_of(api_version));
    CatalogueKind { name, api_version: api_version.into(), kind: kind.into(), built_in, clusters, unmanaged: vec![] }
}

fn version_of(kind: &CatalogueKind) -> &str {
    kind.api_version.rsplit('/').next().unwrap_or_default()
}

impl Listing<'_> {
    pub fn catalogue<'r>(&self, recipes: impl IntoIterator<Item = &'r Recipe>) -> Catalogue {
        let recipe = |recipe: &Recipe| {
            let (api_version, kind) = type_of(&recipe.spec.manifest.0);
            let clusters = self.serving(api_version, kind);
            CatalogueRecipe { name: recipe.name_any(), spec: recipe.spec.clone(), clusters }
        };
        Catalogue { kinds: self.kinds(), recipes: recipes.into_iter().map(recipe).collect() }
    }

    fn serving(&self, api_version: &str, kind: &str) -> Vec<ClusterName> {
        self.0
            .iter()
            .filter(|(_, offered)| offered.serves(api_version, kind))
            .map(|(name, _)| (*name).clone())
            .collect()
    }

    fn kinds(&self) -> Vec<CatalogueKind> {
        let mut found = BTreeMap::new();
        for (cluster, offered) in &self.0 {
            for kind in offered.kinds() {
                let first = || entry(&kind.api_version, &kind.kind, false, Vec::new());
                let entry = found.entry((&kind.api_version, &kind.kind)).or_insert_with(first);
                entry.clusters.push((*cluster).clone());
                entry.unmanaged.extend((!kind.managed).then(|| (*cluster).clone()));
            }
        }
        let mut custom: Vec<CatalogueKind> = found.into_values().collect();
        custom.sort_by_cached_key(|kind| (kind.name.clone(), Reverse(Version::parse(version_of(kind)).priority())));
        let built_in =
            WORKLOADS.iter().map(|it| entry(it.api_version, it.kind, true, self.serving(it.api_version, it.kind)));
        built_in.chain(custom).collect()
    }

    /// By `Kind.group` in any letter case, or by the kind alone if only one group has it.
    pub fn find(&self, name: &str, version: Option<&str>) -> Result<CatalogueKind, String> {
        let mut all = self.kinds();
        all.retain(|kind| kind.name.eq_ignore_ascii_case(name) || kind.kind.eq_ignore_ascii_case(name));
        let (name, names) = (shorten(name, 320), all.iter().map(|kind| &kind.name).collect::<BTreeSet<_>>());
        if names.len() > 1 {
            return Err(format!("several kinds are called {name}; name one of {}", listed(names)));
        }
        if all.is_empty() {
            return Err(format!("no cluster has the kind {name}; the catalogue lists those that there are"));
        }
        let wanted = all.iter().find(|kind| version.is_none_or(|version| version == version_of(kind)));
        wanted.cloned().ok_or_else(|| format!("{name} has only the versions {}", listed(all.iter().map(version_of))))
    }

    /// Those of a custom kind's schemas, the commonest first.
    pub fn digests(&self, api_version: &str, kind: &str) -> Vec<&str> {
        let mut counts = BTreeMap::<&str, usize>::new();
        for found in self.0.iter().filter_map(|(_, offered)| offered.find(api_version, kind)) {
            *counts.entry(&found.schema).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts.into_iter().map(|(digest, _)| digest).collect()
    }

    /// With the commonest schema for whose digest `stored` has the JSON.
    pub fn describe(
        &self,
        kind: CatalogueKind,
        stored: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Result<KindDescription, String> {
        if let Some(built_in) = WORKLOADS.iter().find(|it| kind.built_in && it.kind == kind.kind) {
            return Ok(KindDescription { kind, differs_in: Vec::new(), schema: Raw(trimmed((built_in.json)())) });
        }
        let read = |digest| Some((digest, serde_json::from_slice::<Value>(&stored(digest)?).ok()?));
        let Some((digest, schema)) = self.digests(&kind.api_version, &kind.kind).into_iter().find_map(read) else {
            return Err(format!("the schema of {} has not reached the hub; a private cluster sends none", kind.name));
        };
        let differs =
            |offered: &Offered| offered.find(&kind.api_version, &kind.kind).is_some_and(|it| it.schema != digest);
        let differs_in =
            self.0.iter().filter(|(_, offered)| differs(offered)).map(|(name, _)| (*name).clone()).collect();
        Ok(KindDescription { kind, differs_in, schema: Raw(schema) })
    }
}
