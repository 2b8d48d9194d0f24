//! Turning a live object into one that any cluster accepts.

mod chosen;
mod digest;
mod pod;
#[cfg(test)]
mod tests;

use chosen::Chosen;
pub use digest::Digest;
use serde_json::{Value, json};

use crate::{
    Kind, Object, fit, gitops,
    object::text,
    volumes::{DATA, RESTRICTED_BY},
    workload::JOB_LABELS,
};

/// Marks an object that Transship created, with the application, the snapshot and the object's own name.
pub(crate) const MADE_FROM: &str = "transship.dev/made-from";

/// By their beginnings.
const ASSIGNED_ANNOTATIONS: [&str; 14] = [
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "batch.kubernetes.io/job-tracking",
    "autoscaling.alpha.kubernetes.io/c",
    "cloud.google.com/neg-status",
    "ingress.kubernetes.io/backends",
    "ingress.kubernetes.io/forwarding-rule",
    "ingress.kubernetes.io/target-proxy",
    "ingress.kubernetes.io/url-map",
    "metallb.io/ip-allocated-from-pool",
    "metallb.universe.tf/ip-allocated-from-pool",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
];
const ASSIGNED_IN_SERVICE: [&str; 5] =
    ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"];

impl Object {
    /// The object as its owner wrote it: running, and with nothing that its cluster or Transship added. It keeps its
    /// field managers.
    pub fn cleaned(&self) -> Self {
        let mut object = self.original().unassigned();
        object.retain("/metadata/annotations", |key| {
            ![MADE_FROM, DATA, RESTRICTED_BY].contains(&key) && !gitops::is_mark(key)
        });
        object.retain("/metadata/labels", |key| !gitops::is_mark(key));
        object
    }

    /// Running, and as it was before it was fitted to this cluster.
    pub(crate) fn original(&self) -> Self {
        let mut object = self.running_form();
        if object.annotation(fit::FITTED).is_some() {
            object.at_mut("").into_iter().for_each(fit::undo);
        }
        object
    }

    /// Without what its cluster assigned, so that it can be created again.
    #[must_use]
    pub fn unassigned(&self) -> Self {
        let mut object = self.clone();
        object.retain("", |field| field != "status");
        object.retain("/metadata", |field| matches!(field, "name" | "labels" | "annotations"));
        object.retain("/metadata/annotations", |key| !ASSIGNED_ANNOTATIONS.iter().any(|it| key.starts_with(it)));
        let mut managers = self.managers();
        managers.iter_mut().filter_map(Value::as_object_mut).for_each(|entry| drop(entry.remove("time")));
        if let Some(root) = object.at_mut("").filter(|_| !managers.is_empty()) {
            root["metadata"]["managedFields"] = managers.into();
        }
        if let Some(template) = self.template_pointer() {
            object.retain(&format!("{template}/metadata"), |field| field != "creationTimestamp");
        }
        // No cluster has assigned anything to a manifest.
        if self.uid().is_empty() {
            return object;
        }
        let chosen = Chosen::in_object(self);
        match self.kind() {
            Kind::Service => clean_service(&mut object, &chosen.field("spec")),
            Kind::ServiceAccount => clean_account(&mut object),
            Kind::PersistentVolumeClaim => clean_claim(&mut object, &chosen.field("spec")),
            Kind::StatefulSet => clean_claim_templates(&mut object),
            Kind::Job => clean_job(&mut object),
            Kind::Pod => pod::clean(&mut object, &chosen),
            _ => {}
        }
        object
    }

    fn each_mut(&mut self, pointer: &str) -> impl Iterator<Item = &mut Value> {
        self.at_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
    }
}

fn clean_service(service: &mut Object, chosen: &Chosen<'_>) {
    let headless = service.at("/spec/clusterIP") == "None";
    service.retain("/spec", |field| !ASSIGNED_IN_SERVICE.contains(&field) || chosen.has(field));
    if headless {
        service.merge(&json!({"spec": {"clusterIP": "None", "clusterIPs": null}}));
    }
    for port in service.each_mut("/spec/ports") {
        if !chosen.field("ports").item(port).has("nodePort") {
            port.as_object_mut().map(|port| port.remove("nodePort"));
        }
    }
}

/// Drops the tokens and pull secrets that the cluster made for the account.
fn clean_account(account: &mut Object) {
    let generated = ["token", "dockercfg"].map(|kind| format!("{}-{kind}-", account.name()));
    for list in ["secrets", "imagePullSecrets"] {
        let Some(secrets) = account.at_mut(&format!("/{list}")).and_then(Value::as_array_mut) else { continue };
        secrets.retain(|secret| !generated.iter().any(|prefix| text(&secret["name"]).starts_with(prefix)));
        if secrets.is_empty() {
            account.retain("", |field| field != list);
        }
    }
}

/// A claim travels without its volume and its data. One that got the default class gets the next cluster's.
fn clean_claim(claim: &mut Object, chosen: &Chosen<'_>) {
    claim.retain("/spec", |field| match field {
        "volumeName" | "dataSource" | "dataSourceRef" => false,
        "storageClassName" => chosen.has(field) || !chosen.exists(),
        _ => true,
    });
}

fn clean_claim_templates(set: &mut Object) {
    for template in set.each_mut("/spec/volumeClaimTemplates").filter_map(Value::as_object_mut) {
        template.remove("status");
        template.get_mut("metadata").and_then(Value::as_object_mut).map(|it| it.remove("creationTimestamp"));
    }
}

/// The API server makes a Job's selector and labels from its UID.
fn clean_job(job: &mut Object) {
    if job.at("/spec/manualSelector") != true {
        job.retain("/spec", |field| field != "selector");
        for labels in ["/metadata/labels", "/spec/template/metadata/labels"] {
            job.retain(labels, |key| !JOB_LABELS.contains(&key));
        }
        job.retain("/spec/template/metadata", |_| true);
    }
}
