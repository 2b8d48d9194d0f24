//! The hub's catalogue, read from its Clusters and KindSchemas.

use std::collections::BTreeMap;

use anyhow::Result;
use kube::ResourceExt;
use transship_api::{
    ClusterName, Environment,
    resources::{Cluster, KindSchema},
};
use transship_system::schema::{Listing, Offered, unpack};

use crate::hub::{Hub, get, list};

pub struct Shelf(pub Vec<(ClusterName, Offered)>);

impl Shelf {
    pub async fn read(hub: &Hub, environment: Option<&Environment>) -> Result<Self> {
        let mut clusters = list::<Cluster>(&hub.all()).await?;
        clusters.retain(|it| !it.spec.forgotten && environment.is_none_or(|asked| *asked == it.environment()));
        Ok(Self(clusters.iter().filter_map(|it| Some((it.name_any().parse().ok()?, Offered::of(it)))).collect()))
    }

    pub fn listing(&self) -> Listing<'_> {
        Listing(self.0.iter().map(|(name, offered)| (name, offered)).collect())
    }

    /// The JSON of those schemas of a kind that have reached the hub, by digest.
    pub async fn schemas(&self, hub: &Hub, api_version: &str, kind: &str) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut all = BTreeMap::new();
        for digest in self.listing().digests(api_version, kind) {
            let stored = get::<KindSchema>(&hub.all(), digest).await?;
            all.extend(stored.as_ref().and_then(unpack).map(|json| (digest.to_owned(), json)));
        }
        Ok(all)
    }
}
