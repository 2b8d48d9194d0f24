//! `Recipe`: a component that users save and share.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Label, Namespace, resources::Raw};

#[derive(CustomResource, Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "Recipe",
    category = "transship",
    doc = "A manifest that components of Systems can begin from",
    printcolumn = r#"{"name":"Kind","type":"string","jsonPath":".spec.manifest.kind"}"#,
    printcolumn = r#"{"name":"Description","type":"string","jsonPath":".spec.description"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct RecipeSpec {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 1_000))]
    pub description: String,
    /// A workload or an operator's custom resource.
    pub manifest: Raw,
    /// The port that links to it usually have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 65535))]
    pub port: Option<u16>,
    /// How a cluster's owner installs its operator. Transship never does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operator: Option<OperatorChart>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorChart {
    /// A chart's name in `repository`, or an `oci://` reference.
    pub chart: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The name of the Helm release. The default is the Recipe's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Label>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Namespace>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Raw>,
}
