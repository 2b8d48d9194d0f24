//! `transship catalogue`.

mod fields;
mod shelf;

use anyhow::{Result, anyhow};
pub use shelf::Shelf;
use transship_api::{Environment, listed, resources::Recipe, shorten, wire::CatalogueKind};
use transship_system::schema::type_of;

use crate::{
    hub::{Hub, list},
    output::{Format, or_blank},
};

#[derive(clap::Args)]
pub struct Catalogue {
    /// A kind whose schema to show, like Kafka or Cluster.postgresql.cnpg.io.
    kind: Option<String>,
    /// Only the clusters of this environment.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// The kind's version, like v1beta1. The default is its most stable.
    #[arg(long, env = "TRANSSHIP_KIND_VERSION", value_name = "VERSION", requires = "kind")]
    kind_version: Option<String>,
    /// The field whose own fields to list, like spec.storage. The default is spec.
    #[arg(long, env = "TRANSSHIP_FIELD", value_name = "PATH", requires = "kind")]
    field: Option<String>,
}

impl Catalogue {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        let shelf = Shelf::read(hub, self.environment.as_ref()).await?;
        let Some(name) = &self.kind else { return show_all(&shelf, &list(&hub.all()).await?, output) };
        let listing = shelf.listing();
        let kind = listing.find(name, self.kind_version.as_deref()).map_err(|why| anyhow!(why))?;
        let schemas = shelf.schemas(hub, &kind.api_version, &kind.kind).await?;
        let described = listing.describe(kind, |digest| schemas.get(digest).cloned()).map_err(|why| anyhow!(why))?;
        let rows = fields::rows(&described.schema.0, self.field.as_deref())?;
        output.show(&described, |page| {
            page.line(format!("{} {}: {}", described.kind.kind, described.kind.api_version, clusters(&described.kind)));
            if !described.differs_in.is_empty() {
                page.line(format!("Its schema differs in {}.", listed(&described.differs_in)));
            }
            page.table(["FIELD", "TYPE", "REQUIRED", "DEFAULT", "DESCRIPTION"], rows);
        })
    }
}

fn clusters(kind: &CatalogueKind) -> String {
    if kind.built_in { "every cluster".to_owned() } else { shorten(&listed(&kind.clusters), 80) }
}

fn show_all(shelf: &Shelf, recipes: &[Recipe], output: Format) -> Result<()> {
    let catalogue = shelf.listing().catalogue(recipes);
    output.show(&catalogue, |page| {
        let kinds = catalogue.kinds.iter().map(|kind| {
            [kind.kind.clone(), kind.api_version.clone(), clusters(kind), shorten(&listed(&kind.unmanaged), 80)]
        });
        page.table(["KIND", "API VERSION", "CLUSTERS", "NO RIGHTS IN"], kinds);
        let recipes = catalogue.recipes.iter().map(|recipe| {
            [
                recipe.name.clone(),
                type_of(&recipe.spec.manifest.0).1.to_owned(),
                recipe.clusters.len().to_string(),
                or_blank(recipe.spec.operator.as_ref().map(|operator| &operator.chart)),
                shorten(&recipe.spec.description, 80),
            ]
        });
        page.table(["RECIPE", "KIND", "CLUSTERS", "OPERATOR", "DESCRIPTION"], recipes);
    })
}
