//! Who is calling: an agent, by its signed token, or a person or service, by Kubernetes' word. And what they may do.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::{
    authentication::v1::{TokenReview, TokenReviewSpec, UserInfo},
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use kube::{Api, api::PostParams};
use transship_api::{
    ClusterName, Namespace, Span,
    identity::{Bearer, PublicKeys, Statement, claimed_signer, sha256_hex},
    resources::{Cluster, GROUP},
};
use transship_runtime::{call, now};

use super::{
    Refusal,
    gate::{REGULAR_FOR, TRUSTED_FOR},
};
use crate::hub::Hub;

/// Agents date their tokens by the hub's clock, so this only covers replicas' clocks and the way here.
const LEEWAY_SECONDS: i64 = 60;
/// Requests and reports that were signed just before a rotation may still be on their way.
const PREVIOUS_KEYS_FOR: Span = Span::from_secs(300);
/// One agent speaks for every application in its cluster.
const AGENT_SHARE: u32 = 4;
/// Many callers may stand behind one proxy, and each is checked every few seconds.
const ADDRESS_SHARE: u32 = 4;
const LONGEST_TOKEN: usize = 16 << 10;

pub enum Caller {
    Agent(Agent),
    User(User),
}

pub struct Agent {
    pub cluster: ClusterName,
    /// The keys that count now, newest first.
    pub keys: Vec<PublicKeys>,
}

pub struct User(UserInfo);

/// The address that a request came from, which the listener puts into it.
#[derive(Clone, Copy)]
pub struct Remote(pub SocketAddr);

impl Remote {
    /// Counts a request that costs a call to Kubernetes before it is known who sent it.
    pub fn admit(self, hub: &Hub) -> Result<(), Refusal> {
        hub.gate.admit(&format!("the address {}", self.0.ip()), ADDRESS_SHARE)
    }
}

pub fn token(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    let token = match scheme.to_ascii_lowercase().as_str() {
        "bearer" => value.trim().to_owned(),
        "basic" => String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?.split_once(':')?.1.to_owned(),
        _ => return None,
    };
    (1..=LONGEST_TOKEN).contains(&token.len()).then_some(token)
}

/// As the browser says. Other callers send no such header.
pub fn is_from_another_site(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_some_and(|site| site == "cross-site" || site == "same-site")
}

impl FromRequestParts<Arc<Hub>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        // A browser that remembers a Basic password would send it with another site's form.
        if is_from_another_site(&parts.headers) {
            return Err(Refusal::forbidden("requests that another site's page makes are refused"));
        }
        let token = token(&parts.headers).ok_or_else(|| {
            Refusal::unauthorized("send a Kubernetes token, as `Authorization: Bearer TOKEN` or as the Basic password")
        })?;
        let remote = parts.extensions.get::<Remote>().copied();
        let admit_lookup = || remote.map_or(Ok(()), |remote| remote.admit(hub));
        if let Some(cluster) = claimed_signer::<Bearer>(&token) {
            let agent = authenticate_agent(hub, cluster, &token, admit_lookup).await?;
            hub.gate.admit(&format!("the agent of {}", agent.cluster), AGENT_SHARE)?;
            return Ok(Self::Agent(agent));
        }
        // What calls Kubernetes is boxed, so that no waiting poll holds room for it.
        let user = Box::pin(authenticate_user(hub, token, admit_lookup)).await?;
        hub.gate.admit(&format!("the user {}", user.name()), 1)?;
        Ok(Self::User(user))
    }
}

impl FromRequestParts<Arc<Hub>> for Agent {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        match Caller::from_request_parts(parts, hub).await? {
            Caller::Agent(agent) => Ok(agent),
            Caller::User(_) => Err(Refusal::forbidden("this route is for agents only")),
        }
    }
}

impl FromRequestParts<Arc<Hub>> for User {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        match Caller::from_request_parts(parts, hub).await? {
            Caller::User(user) => Ok(user),
            Caller::Agent(_) => {
                Err(Refusal::forbidden("an agent may only write its own facts and results, and read its orders"))
            }
        }
    }
}

async fn authenticate_agent(
    hub: &Hub,
    name: ClusterName,
    token: &str,
    admit_lookup: impl Fn() -> Result<(), Refusal>,
) -> Result<Agent, Refusal> {
    let (known, digest) = (hub.cache.read().clusters.get(&name).cloned(), sha256_hex(token.as_bytes()));
    let (bearer, keys) = match known.as_ref().and_then(|known| Some((known.recall(&digest)?, known))) {
        Some((bearer, known)) => (bearer, accepted_keys(&known.object)),
        None => {
            let signed: Signed<Bearer> = Box::pin(authenticate_signer(hub, &name, token, admit_lookup)).await?;
            known.iter().for_each(|known| known.note_token(digest.clone(), signed.statement, &signed.by));
            (signed.statement, signed.keys)
        }
    };
    let seconds = now().millis() / 1_000;
    let lifetime = bearer.exp.saturating_sub(bearer.iat);
    if bearer.exp < seconds - LEEWAY_SECONDS
        || bearer.iat > seconds + LEEWAY_SECONDS
        || lifetime > Bearer::LIFETIME_SECONDS
    {
        return Err(Refusal::unauthorized("the token is not valid at this time; date it by the header transship-time"));
    }
    Ok(Agent { cluster: name, keys })
}

/// A statement whose signature has been checked.
pub struct Signed<T> {
    pub statement: T,
    pub by: PublicKeys,
    /// All that count now.
    keys: Vec<PublicKeys>,
}

pub async fn authenticate_signer<T: Statement>(
    hub: &Hub,
    name: &ClusterName,
    token: &str,
    admit_lookup: impl Fn() -> Result<(), Refusal>,
) -> Result<Signed<T>, Refusal> {
    let known = hub.cache.read().clusters.get(name).cloned();
    if let Some(signed) = known.and_then(|known| verify(&known.object, name, token)) {
        return Ok(signed);
    }
    // It may have joined or rotated a moment ago, through another replica.
    admit_lookup()?;
    let fresh = call(Api::<Cluster>::all(hub.client.clone()).get_opt(name.as_str())).await?;
    fresh.clone().map(|fresh| hub.cache.remember(fresh));
    fresh.and_then(|fresh| verify(&fresh, name, token)).ok_or_else(|| not_registered(name))
}

fn verify<T: Statement>(cluster: &Cluster, name: &ClusterName, token: &str) -> Option<Signed<T>> {
    let keys = accepted_keys(cluster);
    let (statement, by) = keys.iter().find_map(|keys| Some((keys.signing.verify(name, token).ok()?, keys.clone())))?;
    Some(Signed { statement, by, keys })
}

/// Newest first.
pub fn accepted_keys(cluster: &Cluster) -> Vec<PublicKeys> {
    let Some(identity) = cluster.identity() else { return Vec::new() };
    let recent = identity.rotated_at.is_some_and(|rotated| now() - rotated < PREVIOUS_KEYS_FOR);
    [identity.keys.clone()].into_iter().chain(identity.previous_keys.clone().filter(|_| recent)).collect()
}

pub fn not_registered(name: &ClusterName) -> Refusal {
    Refusal::unauthorized(format!("these keys are not registered for {name}; see `transship join`"))
}

pub async fn authenticate_user(
    hub: &Hub,
    token: String,
    admit_lookup: impl Fn() -> Result<(), Refusal>,
) -> Result<User, Refusal> {
    let hash = sha256_hex(token.as_bytes());
    if let Some(user) = hub.gate.users.lock().get(&hash) {
        return Ok(User(user));
    }
    let is_regular = hub.gate.regulars.lock().get(&hash).is_some();
    if is_regular {
        hub.gate.admit(&format!("the token {hash:.12}"), 1)?
    } else {
        admit_lookup()?
    }
    let review =
        TokenReview { spec: TokenReviewSpec { token: Some(token), audiences: None }, ..TokenReview::default() };
    let reviewed = call(Api::<TokenReview>::all(hub.client.clone()).create(&PostParams::default(), &review)).await?;
    let user = reviewed.status.filter(|status| status.authenticated == Some(true)).and_then(|status| status.user);
    let user = user.ok_or_else(|| Refusal::unauthorized("the hub's Kubernetes cluster does not accept this token"))?;
    hub.gate.regulars.lock().insert(hash.clone(), (), REGULAR_FOR);
    hub.gate.users.lock().insert(hash, user.clone(), TRUSTED_FOR);
    Ok(User(user))
}

/// A resource of `transship.dev`, such as `clusters/status`, that a route touches.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub resource: &'a str,
    pub namespace: Option<&'a Namespace>,
    pub name: Option<&'a str>,
}

impl User {
    pub fn name(&self) -> &str {
        self.0.username.as_deref().unwrap_or_default()
    }

    /// Passes if Kubernetes grants any of the verbs.
    pub async fn require(&self, hub: &Hub, verbs: &[&str], target: Target<'_>) -> Result<(), Refusal> {
        for verb in verbs {
            if self.may(hub, verb, target).await? {
                return Ok(());
            }
        }
        let place = target.namespace.map(|namespace| format!(" in the hub namespace {namespace}")).unwrap_or_default();
        let (verbs, resource) = (verbs.join(" or "), target.resource);
        Err(Refusal::forbidden(format!("{} may not {verbs} {resource}{place}; grant that with RBAC", self.name())))
    }

    pub async fn may(&self, hub: &Hub, verb: &str, target: Target<'_>) -> Result<bool, Refusal> {
        let (resource, subresource) = target.resource.split_once('/').unzip();
        let spec = SubjectAccessReviewSpec {
            user: self.0.username.clone(),
            uid: self.0.uid.clone(),
            groups: self.0.groups.clone(),
            extra: self.0.extra.clone(),
            resource_attributes: Some(ResourceAttributes {
                group: Some(GROUP.to_owned()),
                verb: Some(verb.to_owned()),
                resource: Some(resource.unwrap_or(target.resource).to_owned()),
                subresource: subresource.map(str::to_owned),
                namespace: target.namespace.map(Namespace::to_string),
                name: target.name.map(str::to_owned),
                ..ResourceAttributes::default()
            }),
            non_resource_attributes: None,
        };
        let question = sha256_hex(format!("{spec:?}").as_bytes());
        if hub.gate.grants.lock().get(&question).is_some() {
            return Ok(true);
        }
        let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let reviews = Api::<SubjectAccessReview>::all(hub.client.clone());
        let allowed = call(reviews.create(&PostParams::default(), &review)).await?.status.is_some_and(|it| it.allowed);
        if allowed {
            hub.gate.grants.lock().insert(question, (), TRUSTED_FOR);
        }
        Ok(allowed)
    }
}
