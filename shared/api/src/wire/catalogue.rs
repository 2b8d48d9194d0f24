//! The custom kinds that agents find, the way of their schemas to the hub, and the catalogue that is made of them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ClusterName, Environment,
    identity::sha256_hex,
    is_default,
    resources::{Raw, RecipeSpec},
};

/// The name of the fact that holds a list of [`CustomKind`].
pub const CUSTOM_KINDS_FACT: &str = "customKinds";
/// The name of the fact that lists the served group versions.
pub const APIS_FACT: &str = "apis";
/// `POST` [`Digests`]; answers those that the hub lacks. `PUT` a schema's JSON below it, under its digest; 204, or 409
/// unless the cluster's fact lists it.
pub const SCHEMAS: &str = "/agent/v1/schemas";
/// `GET` a [`Catalogue`], and below it, by a kind's `name`, a [`KindDescription`].
pub const CATALOGUE: &str = "/catalogue";

/// One served version of a namespaced, established CRD.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CustomKind {
    pub api_version: String,
    pub kind: String,
    /// The [`schema_digest`] of its schema.
    pub schema: String,
    /// The agent may read, create, change and delete it in some opened namespace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub managed: bool,
}

/// Half a SHA-256, which keeps the fact small. Nobody can find another text for a given one.
pub fn schema_digest(json: &[u8]) -> String {
    sha256_hex(json).chars().take(32).collect()
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Digests {
    pub digests: BTreeSet<String>,
}

/// What can be a component of a System.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Catalogue {
    /// The built-in workloads, and then the custom kinds by name, each with its most stable version first.
    pub kinds: Vec<CatalogueKind>,
    pub recipes: Vec<CatalogueRecipe>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CatalogueKind {
    /// The kind and its group, such as `Deployment.apps`.
    pub name: String,
    pub api_version: String,
    pub kind: String,
    pub built_in: bool,
    /// Those that have it.
    pub clusters: Vec<ClusterName>,
    /// Those of them whose owner has not let the agent manage it.
    pub unmanaged: Vec<ClusterName>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CatalogueRecipe {
    pub name: String,
    #[serde(flatten)]
    pub spec: RecipeSpec,
    /// Those that have its kind.
    pub clusters: Vec<ClusterName>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindDescription {
    #[serde(flatten)]
    pub kind: CatalogueKind,
    /// The clusters whose schema is not this one.
    pub differs_in: Vec<ClusterName>,
    /// An OpenAPI 3.0 schema without references. That of a built-in kind has only the usual fields.
    pub schema: Raw,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct CatalogueQuery {
    /// Absent: all of them.
    pub environment: Option<Environment>,
    /// Of one kind. Absent: its most stable.
    pub version: Option<String>,
}
