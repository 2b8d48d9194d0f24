//! Objects that come from a user's manifests, and not from a cluster.

use serde_json::json;

use crate::{Kind, Object};

/// Those that applications often come with. A destination's check finds any other.
const CLUSTER_WIDE: [(&str, &str); 7] = [
    ("", "PersistentVolume"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("networking.k8s.io", "IngressClass"),
    ("rbac.authorization.k8s.io", "ClusterRole"),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    ("scheduling.k8s.io", "PriorityClass"),
    ("storage.k8s.io", "StorageClass"),
];

impl Kind {
    /// Whether it is known to belong to a whole cluster.
    pub fn is_cluster_wide(self) -> bool {
        CLUSTER_WIDE.contains(&(self.group(), self.name())) || self.group() == "admissionregistration.k8s.io"
    }
}

impl Object {
    /// Drops what would tie a manifest to one namespace or one moment.
    pub fn forget_origin(&mut self) {
        let unwanted = json!({"namespace": null, "creationTimestamp": null, "resourceVersion": null});
        self.merge(&json!({"metadata": unwanted, "status": null}));
    }
}
