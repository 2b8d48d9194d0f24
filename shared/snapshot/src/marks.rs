//! The annotations by which users and Transship say whose an object is.

use serde_json::json;

use crate::{Kind, Object, ObjectId, clean::MADE_FROM, object::text, volumes::MOVER};

/// Adds an object to the application of this name, and keeps every other from selecting it.
pub const APPLICATION: &str = "transship.dev/application";
/// With the value `true`, the object belongs to no application.
pub const EXCLUDE: &str = "transship.dev/exclude";
/// Transship has kept this object when what it belonged to went: a finished Job, or an operator's claim or Secret.
pub const LEFT_BEHIND: &str = "transship.dev/left-behind";
/// The label of a verification Job and its pods.
pub(crate) const VERIFIES: &str = "transship.dev/verifies";

impl ObjectId {
    /// Whether the cluster or its mesh puts an object of this name into every namespace.
    pub fn is_built_in(&self) -> bool {
        match self.kind {
            Kind::ServiceAccount => self.name == "default",
            Kind::ConfigMap => ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "istio-ca-crl"]
                .contains(&self.name.as_str()),
            Kind::Role | Kind::RoleBinding => self.name.starts_with("system:"),
            _ => false,
        }
    }
}

impl Object {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.at("/metadata/labels")[key].as_str()
    }

    /// Whether it neither moves nor stops with any application.
    pub fn is_excluded(&self) -> bool {
        self.annotation(EXCLUDE) == Some("true")
            || self.annotation(LEFT_BEHIND).is_some()
            || self.verifies()
            || self.is_mover()
    }

    /// Whether an annotation excludes it, or gives it to another application than this.
    pub fn is_kept_from(&self, application: &str) -> bool {
        self.is_excluded() || self.annotation(APPLICATION).is_some_and(|name| name != application)
    }

    /// Whether it is a pod that copies volumes, or such a pod's Secret.
    pub fn is_mover(&self) -> bool {
        self.label(MOVER).is_some()
    }

    pub fn verifies(&self) -> bool {
        self.label(VERIFIES).is_some()
    }

    /// Marked as made from a snapshot, which is written `APPLICATION/SNAPSHOT`.
    #[must_use]
    pub fn marked(&self, snapshot: &str) -> Self {
        let mut marked = self.clone();
        marked.merge(&json!({"metadata": {"annotations": {MADE_FROM: format!("{snapshot}/{}", self.name())}}}));
        marked
    }

    /// What it was [marked](Self::marked) with. A clone under another name has the annotation, and no mark.
    pub fn made_from(&self) -> Option<&str> {
        self.annotation(MADE_FROM)?.strip_suffix(self.name())?.strip_suffix('/')
    }

    /// Whether somebody has written values into a ConfigMap or a Secret since Transship created it. The metadata is
    /// enough: the field managers that came along from the source have no time.
    pub fn has_edited_values(&self) -> bool {
        let created = self.text("/metadata/creationTimestamp");
        matches!(self.kind(), Kind::ConfigMap | Kind::Secret)
            && self.managers().iter().any(|entry| {
                entry["manager"] != "transship"
                    && text(&entry["time"]) >= created
                    && ["f:data", "f:binaryData", "f:stringData"].iter().any(|it| entry["fieldsV1"][it].is_object())
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{object, with_metadata};

    #[test]
    fn a_clone_does_not_inherit_the_mark() {
        let made = object(Kind::Deployment, "old-web", json!({})).marked("shop/1");
        assert_eq!(made.made_from(), Some("shop/1"));
        for name in ["web", "old-web-2"] {
            assert_eq!(with_metadata(made.clone(), json!({"name": name})).made_from(), None, "{name}");
        }
    }

    #[test]
    fn values_are_edited_only_by_a_later_write_of_somebody_else() {
        let (created, before) = (Some("2027-01-01T10:00:00Z"), Some("2026-01-01T10:00:00Z"));
        let table = [
            ("kubectl-edit", created, "f:data", true),
            ("kubectl-edit", created, "f:metadata", false),
            ("transship", created, "f:data", false),
            ("helm", None, "f:data", false),
            ("helm", before, "f:data", false),
        ];
        for (manager, time, field, edited) in table {
            let entry = json!({"manager": manager, "time": time, "fieldsV1": {field: {}}});
            let metadata = json!({"creationTimestamp": created, "managedFields": [entry]});
            assert_eq!(
                object(Kind::Secret, "db", json!({"metadata": metadata})).has_edited_values(),
                edited,
                "{entry}"
            );
        }
    }
}
