//! Saving and deleting what the canvas draws.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc};

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use k8s_openapi::api::core::v1;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ObjectMeta},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use transship_api::{
    AppName, Label, Labels, Namespace,
    resources::{Recipe, System},
};
use transship_runtime::now;

use super::{ATTEMPTS, Actor, as_user, keeps_changing, posting, unless_overtaken};
use crate::{
    http::{Refusal, body, console::views::lean},
    hub::Hub,
};

/// About what the API server stores of one object.
const BODY_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Edited {
    spec: Value,
    labels: Option<Labels>,
    annotations: Option<BTreeMap<String, String>>,
    /// The one that the user opened. Absent: the object is new.
    generation: Option<i64>,
}

/// Never writes over a spec that the user has not seen.
async fn save<K>(hub: &Hub, actor: &Actor, api: Api<K>, name: &str, edited: Edited) -> Result<Json<K>, Refusal>
where
    K: Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned,
{
    let kind = K::kind(&()).into_owned();
    for _ in 0..ATTEMPTS {
        let present = as_user(api.get_opt(name)).await?.map(|present| lean(present).meta().clone());
        let mut metadata = match (present, edited.generation) {
            (None, None) => ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
            (Some(present), Some(opened)) if present.generation == Some(opened) => present,
            (Some(_), None) => return Err(Refusal::conflict(format!("the {kind} {name} exists; choose another name"))),
            (_, Some(_)) => {
                let reason = format!("the {kind} {name} was changed or deleted since you opened it; open it again");
                return Err(Refusal::conflict(reason));
            }
        };
        // They are added to those that it has: a change to them alone makes no new generation, so it may be unseen.
        metadata.labels.get_or_insert_default().extend(edited.labels.clone().unwrap_or_default());
        metadata.annotations.get_or_insert_default().extend(edited.annotations.clone().unwrap_or_default());
        let wanted: K = body::parse(json!({"metadata": metadata, "spec": edited.spec}).to_string().as_bytes())?;
        let (verb, written) = match edited.generation {
            Some(_) => ("changed", as_user(api.replace(name, &posting(), &wanted)).await),
            None => ("created", as_user(api.create(&posting(), &wanted)).await),
        };
        if let Some(written) = unless_overtaken(written)? {
            let within = written.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
            let occasion = format!("{:?} {:?}", written.uid(), written.meta().generation);
            actor.audit(hub, format!("{kind} {within}{name}"), format!("{verb} the {kind}"), &occasion).await;
            return Ok(Json(lean(written)));
        }
    }
    Err(keeps_changing())
}

pub async fn put(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path((namespace, name)): Path<(Namespace, Label)>,
    body: Body,
) -> Result<Json<System>, Refusal> {
    let edited = body::json(body, BODY_BYTES).await?;
    let exists = hub.cache.read().namespaces.contains_key(&namespace);
    if !exists {
        let metadata = ObjectMeta { name: Some(namespace.to_string()), ..ObjectMeta::default() };
        let (api, wanted) = (Api::all(actor.client.clone()), v1::Namespace { metadata, ..Default::default() });
        unless_overtaken(as_user(api.create(&posting(), &wanted)).await)?;
    }
    save(&hub, &actor, Api::namespaced(actor.client.clone(), namespace.as_str()), name.as_str(), edited).await
}

pub async fn delete(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path((namespace, name)): Path<(Namespace, Label)>,
) -> Result<StatusCode, Refusal> {
    let api = Api::<System>::namespaced(actor.client.clone(), namespace.as_str());
    as_user(api.delete(name.as_str(), &DeleteParams::default())).await?;
    actor.audit(&hub, format!("System {namespace}/{name}"), "deleted the System".to_owned(), &now().to_string()).await;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn put_recipe(
    State(hub): State<Arc<Hub>>,
    actor: Actor,
    Path(name): Path<AppName>,
    body: Body,
) -> Result<Json<Recipe>, Refusal> {
    let edited = body::json(body, BODY_BYTES).await?;
    save(&hub, &actor, Api::all(actor.client.clone()), name.as_str(), edited).await
}
