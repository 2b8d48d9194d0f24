//! Telling whether objects have the same content.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use transship_api::identity::sha256_hex;

use crate::{DigestKey, Object};

/// A hash of content. It may cover a Secret, so it never goes to the hub unsealed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Digest(String);

impl Digest {
    /// Of cleaned objects, in any order.
    pub fn of_all(objects: &[Object]) -> Self {
        let mut each: Vec<String> = objects.iter().map(|object| Self::of(object).0).collect();
        each.sort();
        Self(sha256_hex(each.concat().as_bytes()))
    }

    /// Of the replicas of cleaned objects, apart from those that an autoscaler among them sets.
    pub fn of_sizes(objects: &[Object]) -> Self {
        let scaled: BTreeSet<&str> = objects.iter().map(|object| object.text("/spec/scaleTargetRef/name")).collect();
        let sized = objects.iter().filter(|it| it.at("/spec/replicas").is_number() && !scaled.contains(it.name()));
        let sizes: BTreeSet<String> = sized.map(|it| format!("{}={};", it.id(), it.at("/spec/replicas"))).collect();
        Self(sha256_hex(String::from_iter(sizes).as_bytes()))
    }

    /// The form in which a digest that may cover a Secret is stored.
    #[must_use]
    pub fn keyed(&self, key: &DigestKey) -> Self {
        Self(key.tag(&self.0))
    }

    /// Of a live object's UID and resource version. It changes with every write, and tells nothing of the content.
    pub fn of_version(live: &Object) -> Self {
        Self(sha256_hex(format!("{}/{}", live.uid(), live.resource_version()).as_bytes()))
    }

    /// Of a cleaned object. Its size, its API version, its field managers, and the traces of `kubectl apply` and
    /// `kubectl rollout restart` are no content.
    pub fn of(cleaned: &Object) -> Self {
        let mut object = cleaned.unmanaged();
        object.retain("", |field| !matches!(field, "apiVersion" | "transship.dev/source"));
        object.retain("/spec", |field| field != "replicas");
        object.retain("/metadata/annotations", |key| key != "kubectl.kubernetes.io/last-applied-configuration");
        object.retain("/spec/template/metadata/annotations", |key| key != "kubectl.kubernetes.io/restartedAt");
        object.at_mut("").into_iter().for_each(Value::sort_all_objects);
        Self(sha256_hex(format!("{}{}", cleaned.kind(), object.json()).as_bytes()))
    }
}
