//! How an agent proves who it is: join tokens, its public keys, and statements signed as JWTs (Ed25519).

use std::{fmt, str::FromStr};

use aws_lc_rs::{
    constant_time, digest, rand,
    signature::{Ed25519KeyPair, KeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{ClusterName, Invalid};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("the system gave no random bytes")]
    NoRandomness,
    #[error("the key is not a valid Ed25519 key")]
    BadKey,
    #[error("the signature does not match the key, or the statement is malformed")]
    BadSignature,
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

/// The first 64 bits of [`sha256_hex`]: enough to tell things apart, and no defence against a forger.
pub fn short_digest(bytes: &[u8]) -> String {
    format!("{:.16}", sha256_hex(bytes))
}

pub fn random_hex(bytes: usize) -> Result<String, KeyError> {
    let mut random = vec![0; bytes];
    rand::fill(&mut random).map_err(|_| KeyError::NoRandomness)?;
    Ok(hex::encode(random))
}

/// `CLUSTER.SECRET`. The hub stores only its hash. It has no `Display`, so it cannot be logged by mistake.
#[derive(Clone, PartialEq, Eq)]
pub struct JoinToken {
    pub cluster: ClusterName,
    secret: String,
}

impl JoinToken {
    pub fn generate(cluster: ClusterName) -> Result<Self, KeyError> {
        Ok(Self { cluster, secret: random_hex(32)? })
    }

    pub fn reveal(&self) -> String {
        format!("{}.{}", self.cluster, self.secret)
    }

    pub fn hash(&self) -> String {
        sha256_hex(self.reveal().as_bytes())
    }

    pub fn has_hash(&self, hash: &str) -> bool {
        constant_time::verify_slices_are_equal(self.hash().as_bytes(), hash.as_bytes()).is_ok()
    }
}

impl FromStr for JoinToken {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parts = text.trim().split_once('.').filter(|(_, secret)| secret.len() == 64);
        parts
            .and_then(|(cluster, secret)| Some(Self { cluster: cluster.parse().ok()?, secret: secret.to_owned() }))
            .ok_or_else(|| Invalid::new("join token", "(hidden)", "copy it whole from `transship join`"))
    }
}

impl fmt::Debug for JoinToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "JoinToken({})", self.cluster)
    }
}

/// Something that an agent signs. The audience keeps one kind of statement from passing as another.
pub trait Statement: Serialize + DeserializeOwned {
    const AUDIENCE: &'static str;
}

#[derive(Serialize, Deserialize)]
struct Claims<T> {
    iss: ClusterName,
    sub: ClusterName,
    aud: String,
    #[serde(flatten)]
    statement: T,
}

/// A private Ed25519 key.
pub struct SigningKey {
    pkcs8: Vec<u8>,
    public: VerifyingKey,
}

/// A public Ed25519 key, in base64url.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct VerifyingKey(String);

impl SigningKey {
    pub fn generate() -> Result<Self, KeyError> {
        let pkcs8 = Ed25519KeyPair::generate_pkcs8(&rand::SystemRandom::new()).map_err(|_| KeyError::NoRandomness)?;
        Self::from_pkcs8(pkcs8.as_ref())
    }

    pub fn from_pkcs8(pkcs8: &[u8]) -> Result<Self, KeyError> {
        let pair = Ed25519KeyPair::from_pkcs8(pkcs8).map_err(|_| KeyError::BadKey)?;
        Ok(Self { pkcs8: pkcs8.to_vec(), public: VerifyingKey(BASE64_URL_SAFE_NO_PAD.encode(pair.public_key())) })
    }

    pub fn pkcs8(&self) -> &[u8] {
        &self.pkcs8
    }

    pub fn public(&self) -> &VerifyingKey {
        &self.public
    }

    pub fn sign<T: Statement>(&self, cluster: &ClusterName, statement: &T) -> Result<String, KeyError> {
        let claims = Claims { iss: cluster.clone(), sub: cluster.clone(), aud: T::AUDIENCE.to_owned(), statement };
        jsonwebtoken::encode(&Header::new(Algorithm::EdDSA), &claims, &EncodingKey::from_ed_der(&self.pkcs8))
            .map_err(|_| KeyError::BadKey)
    }
}

impl VerifyingKey {
    /// Checks the signature, the signer and the kind of statement. Times are for the caller to check.
    pub fn verify<T: Statement>(&self, cluster: &ClusterName, signed: &str) -> Result<T, KeyError> {
        let key = DecodingKey::from_ed_components(&self.0).map_err(|_| KeyError::BadKey)?;
        let mut validation = Validation::new(Algorithm::EdDSA);
        validation.validate_exp = false;
        validation.set_required_spec_claims(&["iss", "aud", "sub"]);
        validation.set_audience(&[T::AUDIENCE]);
        validation.set_issuer(&[cluster]);
        validation.sub = Some(cluster.to_string());
        let decoded = jsonwebtoken::decode::<Claims<T>>(signed, &key, &validation);
        decoded.map(|token| token.claims.statement).map_err(|_| KeyError::BadSignature)
    }

    pub fn fingerprint(&self) -> String {
        format!("sha256:{}", sha256_hex(self.0.as_bytes()))
    }
}

/// Who claims to have signed a statement of this kind. It only says which key to check it with.
pub fn claimed_signer<T: Statement>(signed: &str) -> Option<ClusterName> {
    let claims: Claims<serde_json::Value> = jsonwebtoken::dangerous::insecure_decode_claims(signed).ok()?;
    (claims.aud == T::AUDIENCE).then_some(claims.iss)
}

/// An agent's bearer token: issued at and expires, in seconds by the hub's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bearer {
    pub iat: i64,
    pub exp: i64,
}

impl Bearer {
    /// Long enough to outlast a long poll and a slow upload, short enough to be of little use when leaked.
    pub const LIFETIME_SECONDS: i64 = 120;

    /// The one to send at this time. It stays the same for half its life, so the hub seldom has a signature to check.
    pub fn current(seconds: i64) -> Self {
        let iat = seconds.saturating_sub(seconds.rem_euclid(Self::LIFETIME_SECONDS / 2));
        Self { iat, exp: iat.saturating_add(Self::LIFETIME_SECONDS) }
    }
}

impl Statement for Bearer {
    const AUDIENCE: &'static str = "transship.dev/hub";
}

/// An agent's public keys. The anchor lasts as long as the join and vouches for the other two, which rotate.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct PublicKeys {
    /// Its fingerprint is what peers pin.
    pub anchor: VerifyingKey,
    /// Signs bearer tokens, reports and snapshots.
    pub signing: VerifyingKey,
    /// The X25519 key, in base64url, that snapshots are sealed to.
    pub sealing: String,
    /// The anchor's signature over the other two.
    pub endorsement: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Endorsement {
    signing: VerifyingKey,
    sealing: String,
}

impl Statement for Endorsement {
    const AUDIENCE: &'static str = "transship.dev/keys";
}

impl PublicKeys {
    pub fn endorse(
        cluster: &ClusterName,
        anchor: &SigningKey,
        signing: VerifyingKey,
        sealing: String,
    ) -> Result<Self, KeyError> {
        let keys = Endorsement { signing, sealing };
        let endorsement = anchor.sign(cluster, &keys)?;
        Ok(Self { anchor: anchor.public().clone(), signing: keys.signing, sealing: keys.sealing, endorsement })
    }

    /// Checks that the anchor vouches for these keys, as this cluster's.
    pub fn check(&self, cluster: &ClusterName) -> Result<(), KeyError> {
        let endorsed: Endorsement = self.anchor.verify(cluster, &self.endorsement)?;
        let same = endorsed.signing == self.signing && endorsed.sealing == self.sealing;
        if same { Ok(()) } else { Err(KeyError::BadSignature) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_holds_only_for_its_key_signer_and_kind() {
        let (key, other) = (SigningKey::generate().unwrap(), SigningKey::generate().unwrap());
        let (a, b): (ClusterName, ClusterName) = ("a".parse().unwrap(), "b".parse().unwrap());
        let signed = key.sign(&a, &Bearer { iat: 1, exp: 2 }).unwrap();
        assert_eq!(key.public().verify::<Bearer>(&a, &signed).unwrap().exp, 2);
        assert_eq!(claimed_signer::<Bearer>(&signed), Some(a.clone()));
        assert!(other.public().verify::<Bearer>(&a, &signed).is_err());
        assert!(key.public().verify::<Bearer>(&b, &signed).is_err());
        assert!(claimed_signer::<Endorsement>(&signed).is_none());
    }

    #[test]
    fn a_bearer_token_is_the_same_for_a_minute_and_has_more_than_one_left() {
        let (key, cluster) = (SigningKey::generate().unwrap(), "a".parse().unwrap());
        let mut tokens = Vec::from_iter((600..720).map(|at| key.sign(&cluster, &Bearer::current(at)).unwrap()));
        tokens.dedup();
        assert_eq!(tokens.len(), 2);
        assert!((600..720).all(|at| Bearer::current(at).iat <= at && Bearer::current(at).exp > at + 60));
    }

    #[test]
    fn a_swapped_sealing_key_is_not_endorsed() {
        let (anchor, cluster) = (SigningKey::generate().unwrap(), "a".parse().unwrap());
        let keys = PublicKeys::endorse(&cluster, &anchor, anchor.public().clone(), "ours".into()).unwrap();
        assert_eq!(keys.check(&cluster), Ok(()));
        assert!(PublicKeys { sealing: "theirs".into(), ..keys }.check(&cluster).is_err());
    }

    #[test]
    fn a_join_token_shows_only_on_request() {
        let token = JoinToken::generate("edge".parse().unwrap()).unwrap();
        assert!(format!("{}\n", token.reveal()).parse::<JoinToken>().unwrap().has_hash(&token.hash()));
        let cut = &token.reveal()[..40];
        assert!(!format!("{token:?} {}", cut.parse::<JoinToken>().unwrap_err()).contains(&token.secret[..8]));
    }
}
