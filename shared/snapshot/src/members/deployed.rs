//! The members that a System has deployed from manifests.

use serde_json::Value;
use transship_api::resources::FROM_MANIFEST;

use super::Membership;
use crate::Object;

impl Object {
    /// The manifest that a System last applied to it. Operators copy annotations, so it must be this object's own.
    pub fn manifest(&self) -> Option<Value> {
        let manifest: Value = serde_json::from_str(self.annotation(FROM_MANIFEST)?).ok()?;
        (manifest["kind"] == self.kind().name() && manifest["metadata"]["name"] == self.name()).then_some(manifest)
    }
}

impl Membership {
    /// The custom resource that is a component's manifest. It is a member before any pod is known to be its own.
    pub(super) fn deployed_resource<'a>(&self, objects: impl Iterator<Item = &'a Object>) -> Option<&'a Object> {
        let is_named = |object: &Object| self.workloads.names.iter().any(|name| name.as_str() == object.name());
        let deployed: Vec<&Object> =
            objects.filter(|object| is_named(object) && self.claims(object) && object.manifest().is_some()).collect();
        // An extra may have the manifest's name. One with a selector only serves the pods.
        let serves = |object: &&Object| object.at("/spec/selector").is_object();
        deployed.into_iter().min_by_key(|it| (it.kind().is_custom(), serves(it))).filter(|it| it.kind().is_custom())
    }
}
