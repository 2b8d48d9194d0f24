//! `POST /systems/preview`: a System's manifests, faults, placement and quote, before it is applied.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Context;
use axum::{
    Json,
    body::Body,
    extract::{Query, State},
};
use kube::ResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use transship_api::{
    AppKey, ClusterName, Label, Namespace,
    resources::{GROUP, System, SystemQuote},
};
use transship_manifests::{Manifest, parse_within, to_yaml, typed};
use transship_system::{Fault, plain_manifests};

use super::{clusters::ALL, quotes::in_turn};
use crate::{
    http::{
        Refusal, body,
        caller::{Target, User},
        forward::Planning,
    },
    hub::Hub,
};

pub const PATH: &str = "/systems/preview";
/// About what the API server stores of one object.
pub const BODY_BYTES: usize = 1 << 20;
/// With its aliases written out.
const VALUE_BYTES: usize = 8 << 20;
/// Private clusters are waited for this often and this long.
const WAITS: (u32, Duration) = (8, Duration::from_millis(250));

#[derive(Deserialize)]
pub struct Within {
    namespace: Namespace,
}

#[derive(Serialize, JsonSchema)]
pub struct SystemPreview {
    /// As it was read, with only its name, namespace, labels, annotations and spec.
    system: Value,
    yaml: String,
    /// The one that the text names, if any. The preview is for that of the query.
    namespace: Option<String>,
    /// What else the text holds. It has no part in the preview.
    others: Vec<OtherObject>,
    /// The plain manifests. Empty while it cannot be rendered.
    manifests: String,
    faults: Vec<Fault>,
    #[schemars(with = "BTreeMap<String, ClusterName>")]
    placement: BTreeMap<Label, ClusterName>,
    quote: Option<SystemQuote>,
    refusal: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct OtherObject {
    /// Such as `Recipe/postgres`.
    object: String,
    yaml: String,
}

fn read(text: &[u8]) -> anyhow::Result<(System, Vec<OtherObject>)> {
    let text = str::from_utf8(body::without_preamble(text)).context("it is not text in UTF-8")?;
    // A client that sends only JSON gives a file as one string.
    let quoted = serde_json::from_str::<String>(text).ok();
    let text = quoted.as_deref().unwrap_or(text);
    let (mut systems, others): (Vec<_>, Vec<_>) = parse_within("the System", text, VALUE_BYTES)?
        .into_iter()
        .partition(|manifest| (manifest.group(), manifest.kind()) == (GROUP, "System"));
    let [only] = systems.as_mut_slice() else {
        anyhow::bail!("give one System of {GROUP}; this has {}", systems.len())
    };
    only.json.as_object_mut().map(|fields| fields.remove("status"));
    let other =
        |it: &Manifest| Ok(OtherObject { object: format!("{}/{}", it.kind(), it.name()), yaml: to_yaml(&it.json)? });
    Ok((typed(only)?, others.iter().map(other).collect::<anyhow::Result<_>>()?))
}

pub async fn post(
    State(hub): State<Arc<Hub>>,
    user: User,
    Planning(planner): Planning,
    Query(Within { namespace }): Query<Within>,
    body: Body,
) -> Result<Json<SystemPreview>, Refusal> {
    user.require(&hub, &["list"], Target { resource: "applications", namespace: Some(&namespace), name: None }).await?;
    let text = body::bytes(body, BODY_BYTES).await?;
    let bad = |error: anyhow::Error| Refusal::bad_request(format!("{error:#}"));
    let (written, others) = in_turn(&hub, move || read(&text)).await?.map_err(bad)?;
    let name: Label = written.name_any().parse().map_err(anyhow::Error::from).map_err(bad)?;
    let key = AppKey { namespace, name: name.as_str().parse().map_err(anyhow::Error::from).map_err(bad)? };
    if written.spec.components.iter().any(|component| component.recipe.is_some()) {
        user.require(&hub, &["get"], Target { resource: "recipes", ..ALL }).await?;
    }
    // Quotes show prices and clusters.
    let may_quote = user.may(&hub, "list", ALL).await?;
    let mut system = System::new(name.as_str(), written.spec);
    system.metadata.namespace = Some(key.namespace.to_string());
    (system.metadata.labels, system.metadata.annotations) = (written.metadata.labels, written.metadata.annotations);
    let look = async || {
        let (planner, key, system) = (planner.clone(), key.clone(), system.clone());
        in_turn(&hub, move || planner.preview_system(&key, system)).await
    };
    let mut outlook = look().await?;
    for _ in 0..WAITS.0 {
        if outlook.too_early && may_quote {
            tokio::time::sleep(WAITS.1).await;
            outlook = look().await?;
        }
    }
    let withheld = match (may_quote, outlook.too_early) {
        (false, _) => Some("a quote takes the right to list clusters"),
        (true, true) => Some("some cluster has not answered yet; ask again"),
        (true, false) => None,
    };
    if let Some(why) = withheld {
        (outlook.placement, outlook.quote, outlook.refusal) = (BTreeMap::new(), None, Some(why.to_owned()));
    }
    let objects = if outlook.rendered.is_empty() {
        Vec::new()
    } else {
        plain_manifests(name.as_str(), &system.spec, &outlook.rendered).0
    };
    let manifests =
        objects.iter().map(|object| Ok(format!("---\n{}", to_yaml(object)?))).collect::<anyhow::Result<_>>();
    Ok(Json(SystemPreview {
        yaml: to_yaml(&system).map_err(bad)?,
        system: json!(system),
        namespace: written.metadata.namespace,
        others,
        manifests: manifests.map_err(bad)?,
        faults: outlook.faults,
        placement: outlook.placement,
        quote: outlook.quote,
        refusal: outlook.refusal,
    }))
}
