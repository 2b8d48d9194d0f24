//! A System in a namespace of its own, and the questions that tests ask about where it runs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Pod, Service},
};
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{Value, json};
use transship_api::resources::{
    ACCEPTED, Application, ApplicationStatus, ComponentStatus, Health, PLACED, READY, SYSTEM_LABEL, System,
    SystemStatus, Truth,
};
use transship_tests::{
    fleet::Cluster,
    rig::Rig,
    tiers::{self, NAME},
    wait::eventually,
};

use crate::{
    subject::{PRODUCTION, Subject},
    watching::comes,
};

pub struct Graph<'a> {
    /// The namespace, in which a test may also deploy the example application.
    pub app: Subject<'a>,
}

impl<'a> Graph<'a> {
    pub async fn new(rig: &'a Rig, prefix: &str) -> Result<Self> {
        let app = Subject { rig, namespace: rig.namespace(prefix).await? };
        rig.fleet().hub().create_namespace(&app.namespace).await?;
        Ok(Self { app })
    }

    pub fn namespace(&self) -> &str {
        &self.app.namespace
    }

    pub fn cluster(&self, name: &str) -> Result<&'a Cluster> {
        self.app.rig.cluster(name)
    }

    pub async fn kubectl(&self, cluster: &str, arguments: &[&str]) -> Result<String> {
        crate::arrival::kubectl(&self.app, cluster, arguments).await
    }

    /// An object like `configmap/web`, or null.
    pub async fn get(&self, cluster: &str, object: &str) -> Result<Value> {
        crate::arrival::get(&self.app, cluster, object).await
    }

    pub async fn apply(&self, spec: &Value) -> Result<()> {
        self.app.apply("System", NAME, spec.clone()).await
    }

    /// The status that answers the present spec.
    pub async fn status(&self) -> Result<SystemStatus> {
        let system: System = Api::namespaced(self.cluster("hub")?.client(), self.namespace()).get(NAME).await?;
        let status = system.status.context("it has no status yet")?;
        ensure!(status.observed_generation == system.metadata.generation, "its status is of an older spec");
        Ok(status)
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&SystemStatus) -> bool) -> Result<SystemStatus> {
        eventually(&format!("the System {what}"), async || {
            let status = self.status().await?;
            ensure!(holds(&status), "its status is {}", json!(status));
            Ok(status)
        })
        .await
    }

    /// Applies a spec, and waits until it is not accepted, with a message that has all these words.
    pub async fn is_refused(&self, spec: &Value, words: &[&str]) -> Result<()> {
        self.apply(spec).await?;
        self.until(&format!("to be refused with {words:?}"), |status| {
            let accepted = status.conditions.get(ACCEPTED);
            accepted.is_some_and(|it| it.status == Truth::False && words.iter().all(|word| it.message.contains(word)))
        })
        .await
        .map(drop)
    }

    pub async fn application(&self, name: &str) -> Result<ApplicationStatus> {
        let found: Application = Api::namespaced(self.cluster("hub")?.client(), self.namespace()).get(name).await?;
        found.status.context("it has no status yet")
    }

    /// Waits until every component is at rest, healthy and bound, and the map from each to its cluster meets a condition.
    pub async fn settles(&self, what: &str, holds: impl Fn(&BTreeMap<&str, &str>) -> bool) -> Result<SystemStatus> {
        let is_calm = |it: &ComponentStatus| it.health == Health::Healthy && it.stopped_by.is_empty();
        eventually(&format!("the System to settle {what}"), async || {
            let status = self.status().await?;
            let places =
                status.components.iter().filter_map(|it| Some((it.name.as_str(), it.cluster.as_ref()?.as_str())));
            let settled = [ACCEPTED, PLACED, READY].iter().all(|kind| status.conditions.holds(kind))
                && status.components.iter().all(is_calm)
                && status.links.iter().all(|link| link.bound)
                && holds(&places.collect());
            ensure!(settled, "its status is {}", json!(status));
            for component in &status.components {
                let moving = self.application(component.application.as_str()).await?.ledger.moving().cloned();
                ensure!(moving.is_none(), "{} is in the move {}", component.name, json!(moving));
            }
            Ok(status)
        })
        .await
    }

    /// Waits until all components have settled in one of these clusters, and returns its name.
    pub async fn settles_together(&self, clusters: &[&'static str]) -> Result<&'static str> {
        let together = |places: &BTreeMap<&str, &str>| clusters.iter().any(|one| places.values().all(|it| it == one));
        let status = self.settles(&format!("in one of {clusters:?}"), together).await?;
        let home = clusters.iter().find(|it| json!(status.clusters) == json!([it]));
        home.copied().with_context(|| format!("status.clusters is {:?}", status.clusters))
    }

    /// Sends an event for a component, and returns once it is stored.
    pub async fn send(&self, component: &str, class: &str) -> Result<()> {
        let application = format!("{NAME}-{component}");
        let event = json!({"namespace": self.namespace(), "application": application, "classification": class});
        self.app.rig.api().post("/classifications", &event).await?.with_status(202).map(drop)
    }

    /// Sends an event for a component, and returns once it is cleared and ready.
    pub async fn classify(&self, component: &str, class: &str) -> Result<Value> {
        self.app.rig.api().classify(self.namespace(), &format!("{NAME}-{component}"), class).await
    }

    pub async fn passes(&self, route: &[(&str, &str)]) -> Result<()> {
        let (_, entrance) = route.first().context("the route is empty")?;
        tiers::passes(self.cluster(entrance)?, self.namespace(), route).await
    }

    /// The pods that run in a cluster, by the process table.
    pub fn running(&self, cluster: &str) -> Result<BTreeSet<String>> {
        Ok(self.cluster(cluster)?.containers(self.namespace())?.into_iter().map(|it| it.pod).collect())
    }

    pub async fn link_services(&self, cluster: &str) -> Result<Vec<String>> {
        let services = Api::<Service>::namespaced(self.cluster(cluster)?.client(), self.namespace());
        Ok(services
            .list(&ListParams::default().labels(SYSTEM_LABEL))
            .await?
            .iter()
            .map(ResourceExt::name_any)
            .collect())
    }

    pub async fn has_no_deployment_in(&self, clusters: &[&str]) -> Result<bool> {
        for cluster in clusters {
            let deployments = Api::<Deployment>::namespaced(self.cluster(cluster)?.client(), self.namespace());
            if !deployments.list_metadata(&ListParams::default()).await?.items.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Checks that no other cluster runs anything of it, and waits until none has a Service of its links.
    pub async fn is_only_in(&self, home: &str) -> Result<()> {
        for other in PRODUCTION.into_iter().filter(|it| *it != home) {
            let running = self.running(other)?;
            ensure!(running.is_empty() && self.has_no_deployment_in(&[other]).await?, "{other} still has {running:?}");
            comes("the links' Services to go", async || Ok(self.link_services(other).await?.is_empty())).await?;
        }
        Ok(())
    }

    /// Checks, by the cluster's own clock, that each caller's Deployment was made after a pod that it calls was ready.
    pub async fn began_in_order(&self, cluster: &str, links: &[(&str, &str)]) -> Result<()> {
        let client = self.cluster(cluster)?.client();
        let deployments = Api::<Deployment>::namespaced(client.clone(), self.namespace());
        for (from, to) in links {
            let of_callee = ListParams::default().labels(&format!("app={to}"));
            let pods = Api::<Pod>::namespaced(client.clone(), self.namespace()).list(&of_callee).await?;
            let conditions = pods.into_iter().filter_map(|pod| pod.status?.conditions).flatten();
            let ready = conditions.filter(|it| it.type_ == "Ready").filter_map(|it| it.last_transition_time).min();
            let made = deployments.get(from).await?.metadata.creation_timestamp;
            ensure!(ready.is_some() && ready <= made, "{from} was made at {made:?}, and {to} was ready at {ready:?}");
        }
        Ok(())
    }
}

pub fn component<'s>(status: &'s SystemStatus, name: &str) -> Option<&'s ComponentStatus> {
    status.components.iter().find(|component| component.name.as_str() == name)
}
