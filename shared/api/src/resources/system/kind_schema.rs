//! `KindSchema`: the schema of a custom kind, as an agent found it.

use k8s_openapi::ByteString;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "KindSchema",
    category = "transship",
    doc = "The schema of a custom kind, named by its digest. The hub deletes it when no cluster lists it",
    printcolumn = r#"{"name":"For","type":"string","jsonPath":".spec.firstFor"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct KindSchemaSpec {
    /// The kind that it first came for. Others may have the same schema.
    pub first_for: String,
    /// The CRD's `openAPIV3Schema`, as compressed JSON.
    #[schemars(with = "String", extend("format" = "byte"))]
    pub gzip: ByteString,
}
