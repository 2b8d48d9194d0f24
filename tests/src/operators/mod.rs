//! Two small operators: controllers in this process that watch a real API server, and whose pods are [tiers].
//!
//! [tiers]: crate::tiers

mod cache;
mod keycloak;

use crate::{fleet::Cluster, tiers};
use anyhow::{Context, Result};
use futures::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
    runtime::{Controller, controller::Action, watcher},
};
use serde_json::{Value, json};
use std::{io, sync::Arc, time::Duration};
use tokio::task::JoinHandle;

/// The rig's agents have rights on this group.
pub const GROUP: &str = "example.com";

/// How soon an operator puts back what somebody has changed, or tries again what was refused.
const RESYNC: Duration = Duration::from_secs(2);

/// The kind that an operator serves. The spec of either has `replicas`, `version`, and the Service that it calls, `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// Owns its Deployment `NAME-store`, and reports `Ready` with the generation that it has seen.
    Cache,
    /// Makes the Deployment `NAME-keycloak` with no owner, reports nothing, and cleans nothing up.
    Keycloak,
}

/// An operator at work. Dropping it ends the controller, and leaves the CRD.
pub struct Running(JoinHandle<()>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Operator {
    /// Defines its kind in one cluster, and starts its controller there.
    pub async fn install(self, cluster: &Cluster) -> Result<Running> {
        cluster.apply("default", &self.definition().to_string()).await?;
        cluster.established(&format!("{}.{GROUP}", self.resource().plural)).await?;
        Ok(Running(tokio::spawn(self.control(cluster.client()))))
    }

    /// One of its custom resources.
    pub fn manifest(self, name: &str, spec: Value) -> Value {
        let ApiResource { api_version, kind, .. } = self.resource();
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    }

    pub fn resource(self) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, "v1", &format!("{self:?}")))
    }

    fn definition(self) -> Value {
        let ApiResource { kind, plural, .. } = self.resource();
        let spec = json!({"type": "object", "required": ["version"], "properties": {
            "replicas": {"type": "integer", "minimum": 0, "maximum": 5, "default": 1},
            "version": {"type": "string", "pattern": "^[0-9]+$"},
            "next": {"type": "string", "description": "The Service that it calls."},
        }});
        let schema = json!({"type": "object", "required": ["spec"], "properties": {"spec": spec}});
        let mut version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
        if self == Self::Cache {
            version["subresources"] = json!({"status": {}});
            version["schema"]["openAPIV3Schema"]["properties"]["status"] =
                json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        }
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{GROUP}")},
            "spec": {"group": GROUP, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
        })
    }

    async fn control(self, client: Client) {
        let resources = Api::<DynamicObject>::all_with(client.clone(), &self.resource());
        let mut controller = Controller::new_with(resources, watcher::Config::default(), self.resource());
        if self == Self::Cache {
            let owned = watcher::Config::default().labels(cache::LABEL);
            controller = controller.owns(Api::<Deployment>::all(client.clone()), owned);
        }
        let reconcile = move |object: Arc<DynamicObject>, client: Arc<Client>| async move {
            let outcome = match self {
                _ if object.metadata.deletion_timestamp.is_some() => Ok(()),
                Self::Cache => cache::reconcile(&client, &object).await,
                Self::Keycloak => keycloak::reconcile(&client, &object).await,
            };
            outcome.map(|()| Action::requeue(RESYNC)).map_err(io::Error::other)
        };
        controller.run(reconcile, |_, _, _| Action::requeue(RESYNC), Arc::new(client)).for_each(async |_| {}).await;
    }
}

/// The Deployment that a custom resource's spec asks for.
fn wanted(resource: &DynamicObject, name: &str, labels: &Value) -> Result<Value> {
    let spec = &resource.data["spec"];
    let mut deployment = tiers::deployment(name, labels, spec["next"].as_str())?;
    deployment["spec"]["replicas"] = spec["replicas"].clone();
    tiers::set_variable(&mut deployment, "VERSION", spec["version"].as_str().unwrap_or_default())?;
    Ok(deployment)
}

/// Applies a Deployment beside a custom resource, over whatever others have set.
async fn apply(client: &Client, resource: &DynamicObject, deployment: &Value) -> Result<Deployment> {
    let name = deployment["metadata"]["name"].as_str().context("the Deployment has no name")?;
    let deployments = Api::namespaced(client.clone(), &resource.namespace().unwrap_or_default());
    Ok(deployments.patch(name, &PatchParams::apply("operator").force(), &Patch::Apply(deployment)).await?)
}
