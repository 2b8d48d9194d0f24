//! Workloads: what their pods are like, when they are ready, and how they are halted.

mod custom;
mod demand;
mod halt;
mod needs;
mod readiness;
mod switch;

pub(crate) use custom::compile;
pub use halt::Halting;
pub(crate) use halt::without_halt;
pub use needs::PodNeeds;
pub use readiness::Readiness;
use serde_json::Value;
pub use switch::SAVED;
use transship_api::{Labels, Selector, ledger::Workload, limits, resources::Deploy};

use crate::{
    Kind, Object, ObjectId,
    object::{items, parsed, text},
};

/// The grace period of a pod that states none.
pub const DEFAULT_GRACE_SECONDS: u64 = 30;

/// Labels that the API server adds to the pods of a Job, in both generations.
pub(crate) const JOB_LABELS: [&str; 4] =
    ["controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"];

/// Whether a workload stands for itself. The Jobs of a CronJob are part of that CronJob.
pub fn is_top_level(kind: Kind, controller_kind: Option<&str>) -> bool {
    Kind::WORKLOADS.contains(&kind) && !(kind == Kind::Job && controller_kind == Some("CronJob"))
}

/// What the hub is told in the clear of manifests that are to be deployed.
pub fn summary<'a>(objects: impl IntoIterator<Item = &'a Object, IntoIter: Clone>) -> Deploy {
    let mut objects = objects.into_iter();
    let workloads = objects.clone().filter(|object| object.kind().is_workload());
    Deploy { demand: workloads.map(Object::demand).collect(), stateful: objects.any(Object::is_stateful) }
}

impl Object {
    /// Where the pod's `metadata` and `spec` are.
    pub(crate) fn template_pointer(&self) -> Option<&'static str> {
        match self.kind() {
            Kind::Pod => Some(""),
            Kind::CronJob => Some("/spec/jobTemplate/spec/template"),
            Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet | Kind::Job | Kind::ReplicaSet => {
                Some("/spec/template")
            }
            Kind::Custom(_) if self.at("/spec/template/spec/containers").is_array() => Some("/spec/template"),
            _ => None,
        }
    }

    /// The template of its pods, or null for a kind that has none.
    pub fn template(&self) -> &Value {
        self.template_pointer().map_or(&Value::Null, |pointer| self.at(pointer))
    }

    pub fn pod_labels(&self) -> Labels {
        parsed(&self.template()["metadata"]["labels"])
    }

    /// What the guard knows this workload by.
    pub fn footprint(&self) -> Workload {
        let selector: Selector = parsed(self.at("/spec/selector"));
        let exact = selector.match_expressions.is_empty() && !matches!(self.kind(), Kind::Job | Kind::CronJob);
        let mut labels = match self.kind() {
            // Other pods may well have a bare pod's labels.
            Kind::Pod => Labels::new(),
            _ if exact && !self.kind().is_custom() => selector.match_labels,
            _ => self.pod_labels(),
        };
        labels.retain(|key, _| !JOB_LABELS.contains(&key.as_str()));
        Workload { kind: self.kind().to_string(), name: self.name().to_owned(), labels, attached: false }
    }

    /// Whether its pods mount claims.
    pub(crate) fn has_claims(&self) -> bool {
        items(&self.template()["spec"]["volumes"]).any(|volume| volume["persistentVolumeClaim"].is_object())
            || items(self.at("/spec/volumeClaimTemplates")).next().is_some()
    }

    /// Whether it is a Job, or a bare pod that is meant to end.
    pub fn runs_once(&self) -> bool {
        let ends = matches!(self.text("/spec/restartPolicy"), "Never" | "OnFailure");
        self.kind() == Kind::Job || (self.kind() == Kind::Pod && ends)
    }

    /// Whether it is a StatefulSet whose claims Kubernetes deletes when it is scaled down.
    pub fn sheds_claims(&self) -> bool {
        self.kind() == Kind::StatefulSet
            && self.at("/spec/persistentVolumeClaimRetentionPolicy/whenScaled") == "Delete"
            && items(self.at("/spec/volumeClaimTemplates")).next().is_some()
    }

    /// Whether two copies at once could do harm. Of an operator's resource, that has to be presumed.
    pub fn is_stateful(&self) -> bool {
        let on_node = items(&self.template()["spec"]["volumes"]).any(|volume| volume["hostPath"].is_object());
        let operated = self.kind().is_custom() && self.template_pointer().is_none() && !self.uid().is_empty();
        matches!(self.kind(), Kind::StatefulSet | Kind::CronJob)
            || self.has_claims()
            || on_node
            || self.runs_once()
            || operated
    }

    /// The claims that a StatefulSet makes for its pods when it is not halted.
    pub(crate) fn template_claims(&self) -> Vec<ObjectId> {
        let first = self.number("/spec/ordinals/start");
        let end = first.saturating_add(self.running_form().number("/spec/replicas").max(1));
        let templates = items(self.at("/spec/volumeClaimTemplates")).map(|it| text(&it["metadata"]["name"]));
        let names =
            templates.flat_map(|template| (first..end).map(move |at| format!("{template}-{}-{at}", self.name())));
        names.take(limits::SNAPSHOT_OBJECTS).map(|name| ObjectId { kind: Kind::PersistentVolumeClaim, name }).collect()
    }

    /// The ordinal of the pod that a claim was made for, if this StatefulSet made it.
    pub(crate) fn ordinal_of(&self, claim: &Object) -> Option<u64> {
        items(self.at("/spec/volumeClaimTemplates")).find_map(|template| {
            let prefix = format!("{}-{}-", template["metadata"]["name"].as_str()?, self.name());
            claim.name().strip_prefix(&prefix)?.parse().ok()
        })
    }
}
