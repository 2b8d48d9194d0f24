//! `POST /classifications`: finds the application, and stores the event before it answers.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::Body,
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
};
use kube::Api;
use serde::Deserialize;
use transship_api::{
    AppKey, events, limits, listed,
    resources::{AuditKind, CHANGED_BY, Classification, ClassificationSpec, Site},
    wire::{ApplicationAnswer, ClassificationEvent},
};
use transship_runtime::{Backoff, call, now};

use super::{
    applications,
    event_forms::{self, Received},
    waiting,
};
use crate::{
    adoption,
    cache::{Stores, as_hub},
    http::{
        Refusal, body,
        caller::{Target, User},
    },
    hub::Hub,
    planner::entry,
};

/// A workload that was created a moment ago takes a few hundred milliseconds to show in its cluster's facts.
const FACTS_LAG: Duration = Duration::from_secs(1);
/// Each attempt that conflicts means that another event got through.
const ATTEMPTS: usize = 40;

#[derive(Deserialize)]
pub struct Options {
    wait: Option<String>,
}

type Answer = (StatusCode, Json<ApplicationAnswer>);

pub async fn post(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(options): Query<Options>,
    headers: HeaderMap,
    body: Body,
) -> Result<Answer, Refusal> {
    let patience = options.wait.as_deref().map(waiting::patience).transpose()?;
    let Received { event, source } = event_forms::read(&headers, &body::bytes(body, limits::EVENT_BYTES).await?)?;
    let (site, key) = locate(&hub, &user, &event).await?;
    let admitted = if restricts(&hub.cache.read(), &event) { None } else { Some(hub.load.admit()?) };
    let stored = match store(&hub, &user, &site, &key, &event).await? {
        Ok(stored) => stored,
        Err(overtaken) => return Ok((StatusCode::CONFLICT, Json(overtaken))),
    };
    let ClassificationSpec { classification, sequence, .. } = &stored.spec;
    let message = format!("sent the classification {classification}");
    let mut entry = entry(
        AuditKind::EventReceived,
        format!("Application {key}"),
        user.name().to_owned(),
        message,
        &stored.revision(),
    );
    entry.details.extend(source.map(|source| ("source".to_owned(), source)));
    entry.details.extend(sequence.map(|sequence| ("sequence".to_owned(), sequence.to_string())));
    // The event is stored, so neither failure may turn the answer into an error: the planner makes up for both.
    let is_adopted = hub.cache.read().applications.contains_key(&key);
    let adopt = async { if is_adopted { Ok(()) } else { adoption::application(&hub, &key).await } };
    let (adopted, audited) = tokio::join!(adopt, hub.trail.record(vec![entry]));
    if let Err(error) = audited.and(adopted.map_err(Into::into)) {
        tracing::warn!(application = %key, error = format!("{error:#}"), "an event is stored, but not all that goes with it");
    }
    drop(admitted);
    let (status, answer) = waiting::until_settled(&hub, &key, &stored, patience).await;
    Ok((status, Json(answer)))
}

/// Such an event is taken however busy the hub is.
fn restricts(stores: &Stores, event: &ClassificationEvent) -> bool {
    let class = stores.resolve_class(&event.classification).ok();
    class.and_then(|class| stores.rules.get(&class)).is_some_and(|policy| policy.restricted)
}

fn key_in(stores: &Stores, site: &Site, event: &ClassificationEvent) -> Result<AppKey, Refusal> {
    let namespace = stores.hub_namespace(site).cloned().map_or_else(|| site.hub_namespace(), Ok)?;
    Ok(stores
        .application_for(&namespace, &event.application)
        .unwrap_or(AppKey { namespace, name: event.application.clone() }))
}

fn target(key: &AppKey) -> Target<'_> {
    Target { resource: "classifications", namespace: Some(&key.namespace), name: Some(key.name.as_str()) }
}

/// The one site and Application that an event is about. Only who may classify there learns what exists.
async fn locate(hub: &Hub, user: &User, event: &ClassificationEvent) -> Result<(Site, AppKey), Refusal> {
    let found = || {
        let mut sites = hub.cache.read().sites_with(&event.namespace, &event.application);
        sites.retain(|site| event.environment.as_ref().is_none_or(|asked| site.environment == *asked));
        sites
    };
    let mut changes = hub.cache.changes();
    let appears = async {
        while found().is_empty() {
            let _ = changes.recv().await;
        }
    };
    let _ = tokio::time::timeout(FACTS_LAG, appears).await;
    let (sites, name) = (found(), format!("{}/{}", event.namespace, event.application));
    if let [site] = sites.as_slice() {
        return Ok((site.clone(), key_in(&hub.cache.read(), site, event)?));
    }
    let named = Site { environment: event.environment.clone().unwrap_or_default(), namespace: event.namespace.clone() };
    let mut permitted = Ok(());
    for site in sites.iter().chain([&named]) {
        let key = key_in(&hub.cache.read(), site, event)?;
        permitted = user.require(hub, &["create", "update", "patch"], target(&key)).await;
        if permitted.is_ok() {
            break;
        }
    }
    permitted?;
    Err(if sites.is_empty() {
        let within = event.environment.as_ref().map(|it| format!(" in the environment {it}")).unwrap_or_default();
        Refusal::not_found(format!(
            "no Application or workload is named {name}{within}; is its namespace opened to an agent?"
        ))
    } else {
        let environments = listed(sites.iter().map(|site| &site.environment));
        Refusal::conflict(format!("{name} exists in the environments {environments}; name one as `environment`"))
    })
}

/// Stores the event, or says which later one stands in its way.
async fn store(
    hub: &Hub,
    user: &User,
    site: &Site,
    key: &AppKey,
    event: &ClassificationEvent,
) -> Result<Result<Classification, ApplicationAnswer>, Refusal> {
    let api = Api::<Classification>::namespaced(hub.client.clone(), key.namespace.as_str());
    let mut backoff = Backoff::new(Duration::from_millis(5), Duration::from_millis(300));
    for _ in 0..ATTEMPTS {
        let (application, stored) = applications::read(hub, key).await?;
        let verbs: &[&str] = if stored.is_some() { &["update", "patch"] } else { &["create"] };
        user.require(hub, verbs, target(key)).await?;
        let class = hub.cache.read().resolve_class(&event.classification);
        let class = class.map_err(|unknown| Refusal::bad_request(unknown.to_string()))?;
        let is_class = |word: &str| hub.cache.read().resolve_class(word).is_ok_and(|it| it == class);
        let spec =
            ClassificationSpec { classification: class.to_string(), sequence: event.sequence, time: Some(now()) };
        let spec = match (events::next(spec, is_class, application.as_ref(), stored.as_ref()), &stored) {
            (Ok(Some(spec)), _) => spec,
            (Ok(None), Some(stored)) => return Ok(Ok(stored.clone())),
            (refused, _) => {
                let answer = ApplicationAnswer::new(application.as_ref(), stored.as_ref());
                return Ok(Err(ApplicationAnswer {
                    reason: refused.err().unwrap_or_default(),
                    cleared: false,
                    ..answer
                }));
            }
        };
        claim_namespace(hub, key, site).await?;
        let mut next = Classification::new(key.name.as_str(), spec);
        next.metadata = stored.map_or(next.metadata, |stored| stored.metadata);
        next.metadata.annotations.get_or_insert_default().insert(CHANGED_BY.to_owned(), user.name().to_owned());
        let written = match next.metadata.resource_version {
            Some(_) => call(api.replace(key.name.as_str(), &as_hub(), &next)).await,
            None => call(api.create(&as_hub(), &next)).await,
        };
        match written {
            Err(error) if error.is_conflict() || error.is_not_found() => backoff.pause().await,
            written => return Ok(Ok(written.inspect(|written| drop(hub.cache.remember(written.clone())))?)),
        }
    }
    Err(Refusal::unavailable("too many events for this application come at once"))
}

async fn claim_namespace(hub: &Hub, key: &AppKey, site: &Site) -> Result<(), Refusal> {
    if !hub.cache.read().namespaces.contains_key(&key.namespace) {
        adoption::namespace(hub, &key.namespace, site.labels()).await?;
    }
    if hub.cache.read().site(&key.namespace).as_ref() == Ok(site) {
        return Ok(());
    }
    let labels = listed(site.labels().iter().map(|(key, value)| format!("{key}={value}")));
    let reason =
        format!("the hub namespace {} stands for other workloads; create one labelled {labels}", key.namespace);
    Err(Refusal::conflict(reason))
}
