//! Whoever seals manifests, in the place of a source cluster.

use transship_api::{
    identity::{PublicKeys, SigningKey},
    ledger::Upload,
};

use super::{SealError, SealingKey, Source, Subject, seal};
use crate::Object;

/// Stands in a snapshot where the name of its source cluster would.
const SIGNER: &str = "transship-deploy";

/// Seals what a deployment waits for.
pub fn seal_manifests(upload: &Upload, objects: &[Object], signing: &SigningKey) -> Result<Vec<u8>, SealError> {
    let cluster = SIGNER.parse().map_err(|_| SealError::Damaged)?;
    let keys = PublicKeys::endorse(&cluster, signing, signing.public().clone(), SealingKey::generate()?.public());
    let keys = keys.map_err(|_| SealError::BadKeys(cluster.clone()))?;
    let subject = Subject { application: &upload.application, snapshot: &upload.snapshot };
    seal(subject, objects, &Source { cluster: &cluster, keys: &keys, signing }, &upload.recipients)
}
