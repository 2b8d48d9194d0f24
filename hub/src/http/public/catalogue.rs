//! `GET /catalogue` and `GET /catalogue/{kind}`: what can be a component of a System.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State},
};
use transship_api::{
    ClusterName,
    wire::{Catalogue, CatalogueQuery, KindDescription},
};
use transship_system::schema::{Listing, unpack};

use super::clusters::ALL;
use crate::{
    cache::KnownCluster,
    http::{
        Refusal,
        caller::{Target, User},
    },
    hub::Hub,
};

type Clusters = Vec<(ClusterName, Arc<KnownCluster>)>;

fn clusters(hub: &Hub, query: &CatalogueQuery) -> Clusters {
    let is_asked = |it: &KnownCluster| query.environment.as_ref().is_none_or(|asked| *asked == it.environment);
    let mut all = Vec::from_iter(hub.cache.read().clusters.clone());
    all.retain(|(_, known)| is_asked(known) && !known.object.spec.forgotten);
    all
}

fn listing(clusters: &Clusters) -> Listing<'_> {
    Listing(clusters.iter().map(|(name, known)| (name, &known.offered)).collect())
}

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(query): Query<CatalogueQuery>,
) -> Result<Json<Catalogue>, Refusal> {
    user.require(&hub, &["list"], ALL).await?;
    user.require(&hub, &["list"], Target { resource: "recipes", ..ALL }).await?;
    let recipes = hub.cache.read().recipes.clone();
    Ok(Json(listing(&clusters(&hub, &query)).catalogue(recipes.values().map(Arc::as_ref))))
}

pub async fn get(
    State(hub): State<Arc<Hub>>,
    user: User,
    Path(name): Path<String>,
    Query(query): Query<CatalogueQuery>,
) -> Result<Json<KindDescription>, Refusal> {
    user.require(&hub, &["list"], ALL).await?;
    user.require(&hub, &["get"], Target { resource: "kindschemas", ..ALL }).await?;
    let clusters = clusters(&hub, &query);
    let listing = listing(&clusters);
    let stored = |digest: &str| {
        let known = hub.cache.read().schemas.get(digest).cloned()?;
        unpack(&known.object)
    };
    let described = listing.find(&name, query.version.as_deref()).and_then(|kind| listing.describe(kind, stored));
    described.map(Json).map_err(Refusal::not_found)
}
