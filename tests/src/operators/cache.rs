//! An operator that keeps Kubernetes' conventions.

use super::Operator;
use anyhow::Result;
use k8s_openapi::{api::apps::v1::Deployment, jiff::Timestamp};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
};
use serde_json::json;

/// On its Deployments and pods: the name of the Cache.
pub(super) const LABEL: &str = "example.com/store";

pub(super) async fn reconcile(client: &Client, cache: &DynamicObject) -> Result<()> {
    let (name, kind) = (cache.name_any(), Operator::Cache.resource());
    // Nothing in this name or label resembles the kind, so only the owner reference tells whose it is.
    let mut wanted = super::wanted(cache, &format!("{name}-store"), &json!({LABEL: name}))?;
    wanted["metadata"]["ownerReferences"] = json!([cache.controller_owner_ref(&kind)]);
    let deployment = super::apply(client, cache, &wanted).await?;

    let (truth, reason) = if has_rolled_out(&deployment) { ("True", "Serving") } else { ("False", "Waiting") };
    let (generation, shown) = (cache.metadata.generation, &cache.data["status"]["conditions"][0]);
    let since = if shown["status"] == truth { shown["lastTransitionTime"].clone() } else { json!(Timestamp::now()) };
    let status = json!({"observedGeneration": generation, "conditions": [{
        "type": "Ready", "status": truth, "reason": reason, "message": "",
        "observedGeneration": generation, "lastTransitionTime": since,
    }]});
    if status != cache.data["status"] {
        let caches =
            Api::<DynamicObject>::namespaced_with(client.clone(), &cache.namespace().unwrap_or_default(), &kind);
        caches.patch_status(&name, &PatchParams::default(), &Patch::Merge(json!({"status": status}))).await?;
    }
    Ok(())
}

fn has_rolled_out(deployment: &Deployment) -> bool {
    let wanted = deployment.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1);
    deployment.status.as_ref().is_some_and(|status| {
        let counts = [status.replicas, status.updated_replicas, status.ready_replicas];
        status.observed_generation == deployment.metadata.generation
            && counts.iter().all(|count| count.unwrap_or(0) == wanted)
    })
}
