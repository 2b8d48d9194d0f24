//! The example application in a namespace of its own, and the questions that tests ask about it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{Value, json};
use transship_api::{
    ledger::{Ledger, Why},
    resources::{Application, ApplicationStatus, Condition, Migration, MigrationStatus, Phase, Truth},
};
use transship_tests::{
    hub_api::Answer,
    rig::{Rig, TestNamespace},
    wait::eventually,
    web,
};

pub const CLOUDS: [&str; 2] = ["cloud-a", "cloud-b"];
pub const PRODUCTION: [&str; 3] = ["cloud-a", "cloud-b", "onprem"];

pub struct Subject<'a> {
    pub rig: &'a Rig,
    pub namespace: TestNamespace,
}

impl<'a> Subject<'a> {
    /// The example, ready in these clusters and known to the hub's facts.
    pub async fn deploy(rig: &'a Rig, prefix: &str, clusters: &[&str]) -> Result<Self> {
        Self::deploy_as(rig, prefix, clusters, web::MANIFESTS).await
    }

    pub async fn deploy_as(rig: &'a Rig, prefix: &str, clusters: &[&str], manifests: &str) -> Result<Self> {
        let subject = Self { rig, namespace: rig.namespace(prefix).await? };
        try_join_all(clusters.iter().map(|cluster| subject.add_copy(cluster, manifests))).await?;
        Ok(subject)
    }

    pub async fn add_copy(&self, cluster: &str, manifests: &str) -> Result<()> {
        self.rig.cluster(cluster)?.apply(&self.namespace, manifests).await?;
        web::ready(self.rig.cluster(cluster)?, &self.namespace).await?;
        self.rig.reported(cluster, &self.namespace, web::NAME).await
    }

    /// `NAMESPACE/web`, as the command line takes it.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, web::NAME)
    }

    /// Applies a resource of `transship.dev` in its hub namespace.
    pub async fn apply(&self, kind: &str, name: &str, spec: Value) -> Result<()> {
        let hub = self.rig.fleet().hub();
        hub.create_namespace(&self.namespace).await?;
        let object =
            json!({"apiVersion": "transship.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        hub.apply(&self.namespace, &object.to_string()).await
    }

    /// Declares its Application, and waits until the hub has found it.
    pub async fn declare(&self, spec: Value) -> Result<()> {
        self.apply("Application", web::NAME, spec).await?;
        self.until("to be found", |status| !status.clusters.is_empty() && status.ledger.survey.is_none())
            .await
            .map(drop)
    }

    pub fn event(&self, class: &str) -> Value {
        json!({"namespace": &*self.namespace, "application": web::NAME, "classification": class})
    }

    /// Sends an event, and returns once it is stored.
    pub async fn send(&self, class: &str) -> Result<Value> {
        self.rig.api().post("/classifications", &self.event(class)).await?.with_status(202)
    }

    pub async fn send_and_wait(&self, event: &Value, wait: &str) -> Result<Answer> {
        self.rig.api().post(&format!("/classifications?wait={wait}"), event).await
    }

    /// Sends an event, and returns once the application is cleared and ready.
    pub async fn classify(&self, class: &str) -> Result<Value> {
        self.rig.api().classify(&self.namespace, web::NAME, class).await
    }

    pub async fn application(&self) -> Result<Application> {
        Ok(Api::namespaced(self.rig.fleet().hub().client(), &self.namespace).get(web::NAME).await?)
    }

    pub async fn status(&self) -> Result<ApplicationStatus> {
        self.application().await?.status.context("it has no status yet")
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&ApplicationStatus) -> bool) -> Result<ApplicationStatus> {
        eventually(&format!("{} {what}", self.key()), async || {
            let status = self.status().await?;
            ensure!(holds(&status), "its status is {}", json!(status));
            Ok(status)
        })
        .await
    }

    pub async fn condition(&self, kind: &str, truth: Truth, why: Why) -> Result<Condition> {
        let matching = |status: &ApplicationStatus| {
            status.conditions.get(kind).filter(|it| (it.status, it.reason) == (truth, why)).cloned()
        };
        let status =
            self.until(&format!("to be {kind}={truth:?} ({why:?})"), |status| matching(status).is_some()).await?;
        matching(&status).context("the condition has gone")
    }

    /// Waits until it is ready in these clusters with no move under way, and checks that no other has a copy.
    pub async fn settles_in(&self, clusters: &[&str]) -> Result<()> {
        let at_rest = |ledger: &Ledger| ledger.moving().is_none() && ledger.survey.is_none();
        self.until(&format!("to settle in {clusters:?}"), |status| {
            sorted(&status.clusters) == clusters && status.conditions.holds("Ready") && at_rest(&status.ledger)
        })
        .await?;
        eventually(&format!("{} to be only in {clusters:?}", self.key()), async || {
            let copies = self.copies().await?;
            ensure!(copies == clusters, "it is in {copies:?}");
            Ok(())
        })
        .await
    }

    /// Waits until it has its place, and not in this cluster.
    pub async fn leaves(&self, cluster: &str) -> Result<()> {
        let elsewhere = |status: &ApplicationStatus| {
            !status.clusters.is_empty() && status.clusters.iter().all(|it| it.as_str() != cluster)
        };
        self.until(&format!("to leave {cluster}"), elsewhere).await.map(drop)
    }

    pub async fn deployment(&self, cluster: &str) -> Result<Option<Deployment>> {
        Ok(Api::namespaced(self.rig.cluster(cluster)?.client(), &self.namespace).get_opt(web::NAME).await?)
    }

    /// What would change if a copy were touched: its pods, and its Deployment less what a status update writes.
    pub async fn likeness(&self, cluster: &str) -> Result<(Deployment, BTreeSet<String>)> {
        let mut deployment = self.deployment(cluster).await?.with_context(|| format!("it is not in {cluster}"))?;
        (deployment.status, deployment.metadata.resource_version) = (None, None);
        deployment.managed_fields_mut().retain(|fields| fields.subresource.as_deref() != Some("status"));
        Ok((deployment, self.pods(cluster).await?))
    }

    /// The production clusters that have its Deployment.
    pub async fn copies(&self) -> Result<Vec<&'static str>> {
        let found = try_join_all(PRODUCTION.map(|cluster| self.deployment(cluster))).await?;
        Ok(PRODUCTION.into_iter().zip(found).filter_map(|(cluster, copy)| copy.map(|_| cluster)).collect())
    }

    /// How many of its containers run in a cluster, by the process table. On simulated nodes: its unfinished pods.
    pub async fn running_in(&self, cluster: &str) -> Result<usize> {
        let cluster = self.rig.cluster(cluster)?;
        match cluster.nodes() {
            transship_tests::fleet::Nodes::Real => Ok(cluster.containers(&self.namespace)?.len()),
            _ => web::unfinished_pods(cluster, &self.namespace).await,
        }
    }

    /// The UIDs of its pods. That of a pod that has ended is listed a little longer, also after the end of a move.
    pub async fn pods(&self, cluster: &str) -> Result<BTreeSet<String>> {
        web::pods(self.rig.cluster(cluster)?, &self.namespace).await
    }

    pub async fn migrations(&self) -> Result<Vec<Migration>> {
        let api = Api::<Migration>::namespaced(self.rig.fleet().hub().client(), &self.namespace);
        Ok(api.list(&ListParams::default()).await?.items)
    }

    /// Waits for a Migration in this phase that also meets a condition.
    pub async fn migration(&self, phase: Phase, holds: impl Fn(&MigrationStatus) -> bool) -> Result<MigrationStatus> {
        eventually(&format!("a Migration of {} to be {phase:?}", self.key()), async || {
            let all: Vec<_> = self.migrations().await?.into_iter().map(|it| (it.name_any(), it.status)).collect();
            let found = all.iter().filter_map(|(_, status)| status.clone()).find(|it| it.phase == phase && holds(it));
            found.with_context(|| format!("there are {}", json!(all)))
        })
        .await
    }
}

pub fn sorted<T: ToString>(names: &[T]) -> Vec<String> {
    let mut names: Vec<String> = names.iter().map(ToString::to_string).collect();
    names.sort();
    names
}

/// The `clusters` of an HTTP answer, in alphabetical order.
pub fn clusters_of(answer: &Value) -> Vec<String> {
    sorted(&answer["clusters"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>())
}

/// The example, changed so that its pods never become ready in one cluster.
pub fn never_ready_in(cluster: &str) -> String {
    let only_elsewhere = format!(r#"[ "$NODE" = {cluster} ] && exec sleep 1000; echo "$GREETING"#);
    web::MANIFESTS.replace(r#"echo "$GREETING"#, &only_elsewhere)
}
