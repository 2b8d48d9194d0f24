//! Sealing a snapshot so that the hub can store it and learn nothing from it.
//!
//! The bytes are a big-endian `u32`, a header of that length, and the body. The header is a statement signed by the
//! source. It holds one envelope for each recipient, with the content's digest and, for a reader, the body's key.

mod author;
mod body;
mod key;
#[cfg(test)]
mod tests;

pub use author::seal_manifests;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use key::Envelope;
pub use key::SealingKey;
use serde::{Deserialize, Serialize};
use transship_api::{
    AppKey, ClusterName, SnapshotId,
    identity::{PublicKeys, SigningKey, Statement, sha256_hex},
    limits,
    wire::Recipient,
};

use crate::{Digest, Kind, Object};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SealError {
    #[error("the system gave no random bytes")]
    NoRandomness,
    #[error(
        "the snapshot is above the limit of {} objects and {} MiB; split the application",
        limits::SNAPSHOT_OBJECTS, limits::SNAPSHOT_BYTES >> 20
    )]
    TooLarge,
    #[error("the keys of cluster {0} are not endorsed by its anchor; join that cluster again")]
    BadKeys(ClusterName),
    #[error("the snapshot is damaged, or is not the one that was ordered; retry the move")]
    Damaged,
    #[error("the snapshot has format {0} and this agent reads format {FORMAT}; upgrade the older agent")]
    Format(u32),
    #[error("the snapshot was not sealed for this cluster's keys; retry the move")]
    NotForUs,
    #[error("the snapshot holds {0}, which this agent cannot start; upgrade it")]
    Unmovable(String),
}

/// Which snapshot is meant. It is bound into every ciphertext, so one snapshot cannot pass as another.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub application: &'a AppKey,
    pub snapshot: &'a SnapshotId,
}

impl Subject<'_> {
    fn context(&self) -> Vec<u8> {
        format!("{FORMAT}/{}/{}", self.application, self.snapshot).into_bytes()
    }
}

/// The cluster that seals.
pub struct Source<'a> {
    pub cluster: &'a ClusterName,
    pub keys: &'a PublicKeys,
    pub signing: &'a SigningKey,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    format: u32,
    application: AppKey,
    snapshot: SnapshotId,
    source: ClusterName,
    keys: PublicKeys,
    recipients: Vec<Addressee>,
    body_hash: String,
}

impl Statement for Header {
    const AUDIENCE: &'static str = "transship.dev/snapshot";
}

#[derive(Serialize, Deserialize)]
struct Addressee {
    cluster: ClusterName,
    reads: bool,
    envelope: Envelope,
}

/// What an envelope holds.
#[derive(Serialize, Deserialize)]
struct Grant {
    digest: Digest,
    key: Option<[u8; 32]>,
}

pub(crate) fn random_key() -> Result<[u8; 32], SealError> {
    let mut key = [0; 32];
    aws_lc_rs::rand::fill(&mut key).map_err(|_| SealError::NoRandomness)?;
    Ok(key)
}

/// Seals cleaned objects for the recipients. The source is always told the digest.
pub fn seal(
    subject: Subject,
    objects: &[Object],
    source: &Source,
    recipients: &[Recipient],
) -> Result<Vec<u8>, SealError> {
    let (key, digest, context) = (random_key()?, Digest::of_all(objects), subject.context());
    let body = body::encrypt(objects, &key, &context)?;
    let itself = Recipient { cluster: source.cluster.clone(), keys: source.keys.clone(), reads: false };
    let address = |Recipient { cluster, keys, reads }: &Recipient| {
        let grant = serde_json::to_vec(&Grant { digest: digest.clone(), key: reads.then_some(key) }).ok();
        let envelope = keys.check(cluster).ok().and_then(|()| Envelope::seal(&keys.sealing, &grant?, &context));
        let envelope = envelope.ok_or_else(|| SealError::BadKeys(cluster.clone()))?;
        Ok(Addressee { cluster: cluster.clone(), reads: *reads, envelope })
    };
    let header = Header {
        format: FORMAT,
        application: subject.application.clone(),
        snapshot: subject.snapshot.clone(),
        source: source.cluster.clone(),
        keys: source.keys.clone(),
        recipients: recipients.iter().chain([&itself]).map(address).collect::<Result<_, _>>()?,
        body_hash: sha256_hex(&body),
    };
    let header =
        source.signing.sign(source.cluster, &header).map_err(|_| SealError::BadKeys(source.cluster.clone()))?;
    let length = u32::try_from(header.len()).map_err(|_| SealError::TooLarge)?;
    Ok([&length.to_be_bytes(), header.as_bytes(), &body].concat())
}

/// A snapshot whose header is signed by the keys that it names. Whether to trust those keys is for the caller.
pub struct Sealed<'a> {
    header: Header,
    context: Vec<u8>,
    body: &'a [u8],
}

impl<'a> Sealed<'a> {
    /// The body may be missing, as it is for a cluster that only compares.
    pub fn verify(subject: Subject, bytes: &'a [u8]) -> Result<Self, SealError> {
        let (signed, claims, body) = split(bytes).ok_or(SealError::Damaged)?;
        match claims["format"].as_u64().and_then(|format| u32::try_from(format).ok()) {
            Some(FORMAT) => {}
            other => return Err(other.map_or(SealError::Damaged, SealError::Format)),
        }
        let claimed = Header::deserialize(claims).map_err(|_| SealError::Damaged)?;
        claimed.keys.check(&claimed.source).map_err(|_| SealError::BadKeys(claimed.source.clone()))?;
        let header: Header = claimed.keys.signing.verify(&claimed.source, signed).map_err(|_| SealError::Damaged)?;
        if (&header.application, &header.snapshot) != (subject.application, subject.snapshot) {
            return Err(SealError::Damaged);
        }
        Ok(Self { header, context: subject.context(), body })
    }

    pub fn source(&self) -> (&ClusterName, &PublicKeys) {
        (&self.header.source, &self.header.keys)
    }

    fn grants(&self, cluster: &ClusterName, keys: &[&SealingKey]) -> impl Iterator<Item = Grant> {
        let ours = self.header.recipients.iter().filter(move |addressee| addressee.cluster == *cluster);
        ours.filter_map(|addressee| keys.iter().find_map(|key| addressee.envelope.open(key, &self.context)))
            .filter_map(|grant| serde_json::from_slice(&grant).ok())
    }

    pub fn digest(&self, cluster: &ClusterName, keys: &[&SealingKey]) -> Result<Digest, SealError> {
        self.grants(cluster, keys).next().map(|grant| grant.digest).ok_or(SealError::NotForUs)
    }

    /// The cleaned objects, in the order of creation.
    pub fn objects(&self, cluster: &ClusterName, keys: &[&SealingKey]) -> Result<Vec<Object>, SealError> {
        let key = self.grants(cluster, keys).find_map(|grant| grant.key).ok_or(SealError::NotForUs)?;
        if sha256_hex(self.body) != self.header.body_hash {
            return Err(SealError::Damaged);
        }
        let objects = body::decrypt(self.body.to_vec(), &key, &self.context)?;
        match objects.iter().find(|object| object.kind() == Kind::ReplicaSet) {
            Some(unmovable) => Err(SealError::Unmovable(unmovable.id().to_string())),
            None => Ok(objects),
        }
    }
}

/// The signed header, what it claims, and the body.
fn split(bytes: &[u8]) -> Option<(&str, serde_json::Value, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (header, body) = rest.split_at_checked(usize::try_from(u32::from_be_bytes(*length)).ok()?)?;
    let signed = str::from_utf8(header).ok()?;
    let claims = serde_json::from_slice(&BASE64.decode(signed.split('.').nth(1)?).ok()?).ok()?;
    Some((signed, claims, body))
}
