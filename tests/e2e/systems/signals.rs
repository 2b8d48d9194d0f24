//! The questions that tests ask about signals and their actions.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Event;
use kube::{Api, api::ListParams};
use serde_json::{Value, json};
use transship_api::resources::{Health, STOP_SIGNALLED};
use transship_tests::{tiers, wait::eventually};

use super::graph::{Graph, component};
use crate::{subject::sorted, watching::comes};

impl Graph<'_> {
    /// Makes a Deployment's one pod fail its readiness probe, or pass it again.
    pub async fn set_healthy(&self, cluster: &str, deployment: &str, healthy: bool) -> Result<()> {
        tiers::set_healthy(self.cluster(cluster)?, self.namespace(), &format!("deployment/{deployment}"), healthy).await
    }

    pub async fn has_health(&self, name: &str, health: Health) -> Result<()> {
        let shown = |status: &_| component(status, name).is_some_and(|it| it.health == health);
        self.until(&format!("to show {name} as {health:?}"), shown).await.map(drop)
    }

    /// Waits until these components, and no others, have a stop signal, each for exactly these causes.
    pub async fn signals(&self, stopped: &[&str], causes: &[&str]) -> Result<()> {
        eventually(&format!("{stopped:?} to be stopped by {causes:?}"), async || {
            let status = self.status().await?;
            for component in &status.components {
                let is_stopped = stopped.contains(&component.name.as_str());
                let expected = if is_stopped { causes } else { &[] };
                ensure!(sorted(&component.stopped_by) == expected, "the status is {}", json!(status));
                let conditions = self.application(component.application.as_str()).await?.conditions;
                ensure!(conditions.holds(STOP_SIGNALLED) == is_stopped, "{} has {}", component.name, json!(conditions));
            }
            Ok(())
        })
        .await
    }

    /// Waits until an Application has had both signals as Events, the stop for this cause.
    pub async fn was_told(&self, application: &str, cause: &str) -> Result<()> {
        let events = Api::<Event>::namespaced(self.cluster("hub")?.client(), self.namespace());
        let about = ListParams::default().fields(&format!("involvedObject.name={application}"));
        comes(&format!("the Events of {application}"), async || {
            let told = events.list(&about).await?;
            let with = |reason| told.iter().filter(move |it| it.reason.as_deref() == Some(reason));
            let names_cause = |it: &Event| it.message.as_ref().is_some_and(|message| message.contains(cause));
            Ok(with("StopSignal").any(names_cause) && with("RecoverSignal").next().is_some())
        })
        .await
    }

    /// All that an action could change of some objects.
    pub async fn settings(&self, cluster: &str, objects: &[&str]) -> Result<Value> {
        let printed = self.kubectl(cluster, &[&["get", "--output=json"], objects].concat()).await?;
        let list: Value = serde_json::from_str(&printed)?;
        let of = |it: &Value| {
            let metadata = &it["metadata"];
            json!({"labels": metadata["labels"], "annotations": metadata["annotations"], "spec": it["spec"], "data": it["data"]})
        };
        Ok(list["items"].as_array().into_iter().flatten().map(of).collect())
    }

    /// Waits until the settings of some objects meet a condition.
    pub async fn is_set(&self, cluster: &str, objects: &[&str], holds: impl Fn(&Value) -> bool) -> Result<()> {
        eventually(&format!("the settings of {objects:?}"), async || {
            let settings = self.settings(cluster, objects).await?;
            ensure!(holds(&settings), "they are {settings}");
            Ok(())
        })
        .await
    }
}
