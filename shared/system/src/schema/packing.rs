//! A schema as the hub stores it: compressed, and named by its digest.

use std::io::Read;

use flate2::{
    Compression,
    read::{GzDecoder, GzEncoder},
};
use k8s_openapi::ByteString;
use transship_api::{
    limits,
    resources::{KindSchema, KindSchemaSpec},
    wire::schema_digest,
};

use super::Schema;

/// In base64 it stays well below what the API server stores. Real schemas shrink to about a tenth.
const PACKED_BYTES: usize = 512 << 10;

/// Refuses what is not the schema that the digest stands for.
pub fn pack(digest: &str, first_for: String, json: &[u8]) -> Result<KindSchema, String> {
    if schema_digest(json) != digest {
        return Err("the schema does not have this digest".to_owned());
    }
    Schema::parse(json).map_err(|error| format!("the schema cannot be read: {error}"))?;
    let mut gzip = Vec::new();
    GzEncoder::new(json, Compression::default()).read_to_end(&mut gzip).map_err(|error| error.to_string())?;
    if json.len() > limits::SCHEMA_BYTES || gzip.len() > PACKED_BYTES {
        return Err(format!("the schema is over the limit of {} KiB when compressed", PACKED_BYTES >> 10));
    }
    Ok(KindSchema::new(digest, KindSchemaSpec { first_for, gzip: ByteString(gzip) }))
}

/// The JSON, unless the object holds something else than its name says.
pub fn unpack(stored: &KindSchema) -> Option<Vec<u8>> {
    let mut json = Vec::new();
    GzDecoder::new(stored.spec.gzip.0.as_slice()).take(limits::SCHEMA_BYTES as u64).read_to_end(&mut json).ok()?;
    (stored.metadata.name == Some(schema_digest(&json))).then_some(json)
}
