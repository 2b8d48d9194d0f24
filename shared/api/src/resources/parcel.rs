//! `Parcel`: a piece of the sealed manifests that `transship deploy` hands to the hub.

use k8s_openapi::ByteString;
use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::UPLOADED;
use crate::{SnapshotId, identity::sha256_hex};

/// On a Parcel and on a chunk in the hub's namespace: the snapshot that it is part of.
pub const SNAPSHOT_LABEL: &str = "transship.dev/snapshot";
/// On a Migration that deploys: the names of the Parcels that make its uploaded snapshot, in order and with spaces between.
pub const PARCELS: &str = "transship.dev/parcels";
/// In base64 it stays well below the 1.5 MiB that the API server stores.
pub const PARCEL_BYTES: usize = 768 << 10;

#[derive(CustomResource, Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "transship.dev",
    version = "v1alpha1",
    kind = "Parcel",
    namespaced,
    category = "transship",
    doc = "A piece of sealed manifests on their way to a cluster. The hub cannot read it, and deletes it after use"
)]
pub struct ParcelSpec {
    #[schemars(with = "String", extend("format" = "byte"))]
    pub sealed: ByteString,
}

impl Parcel {
    /// The pieces of a sealed snapshot, and the patch by which their Migration names them.
    pub fn split(snapshot: &SnapshotId, sealed: &[u8]) -> (Vec<Self>, Value) {
        let upload = sha256_hex(sealed);
        let pieces = sealed.chunks(PARCEL_BYTES).enumerate().map(|(index, piece)| {
            let spec = ParcelSpec { sealed: ByteString(piece.to_vec()) };
            let mut parcel = Self::new(&format!("{snapshot}-{upload:.12}-{index}"), spec);
            parcel.labels_mut().insert(SNAPSHOT_LABEL.to_owned(), snapshot.to_string());
            parcel
        });
        let parcels: Vec<Self> = pieces.collect();
        let names = parcels.iter().map(Self::name_any).collect::<Vec<_>>().join(" ");
        (parcels, json!({"metadata": {"annotations": {UPLOADED: snapshot, PARCELS: names}}}))
    }
}
