//! The hub namespaces in which a user may list a resource. Kubernetes answers that for one namespace at a time.

use std::{collections::BTreeSet, time::Duration};

use futures::future::try_join_all;
use transship_api::Namespace;

use crate::{
    cache::Stores,
    http::{
        Refusal,
        caller::{Target, User},
        public::clusters::ALL,
    },
    hub::Hub,
};

const MOST_NAMESPACES: usize = 1_000;
const AT_ONCE: usize = 16;
/// A new right takes this long to show in a list. Otherwise every refresh would ask about every namespace.
const DENIED_FOR: Duration = Duration::from_secs(30);

/// The namespaces to show: the one that was asked for, or else those of `candidates` that the user may see.
pub async fn visible(
    hub: &Hub,
    user: &User,
    resource: &str,
    asked: Option<&Namespace>,
    candidates: impl FnOnce(&Stores) -> BTreeSet<Namespace>,
) -> Result<BTreeSet<Namespace>, Refusal> {
    if let Some(asked) = asked {
        user.require(hub, &["list"], Target { resource, namespace: Some(asked), name: None }).await?;
        return Ok([asked.clone()].into());
    }
    let candidates = candidates(&hub.cache.read());
    if user.may(hub, "list", Target { resource, ..ALL }).await? {
        return Ok(candidates);
    }
    if candidates.len() > MOST_NAMESPACES {
        let reason = format!("{} may not list {resource} everywhere; add ?namespace=NAME to the address", user.name());
        return Err(Refusal::forbidden(reason));
    }
    let (candidates, mut seen) = (Vec::from_iter(candidates), BTreeSet::new());
    for some in candidates.chunks(AT_ONCE) {
        let checks: Vec<_> = some.iter().map(|namespace| if_allowed(hub, user, resource, namespace.clone())).collect();
        seen.extend(try_join_all(checks).await?.into_iter().flatten());
    }
    Ok(seen)
}

async fn if_allowed(hub: &Hub, user: &User, resource: &str, name: Namespace) -> Result<Option<Namespace>, Refusal> {
    let question = format!("{resource} {name} {}", user.name());
    if hub.gate.denials.lock().get(&question).is_some() {
        return Ok(None);
    }
    if user.may(hub, "list", Target { resource, namespace: Some(&name), name: None }).await? {
        return Ok(Some(name));
    }
    hub.gate.denials.lock().insert(question, (), DENIED_FOR);
    Ok(None)
}
