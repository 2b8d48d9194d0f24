//! The actions that would lose data, or that the agent would do and undo for ever.

use serde_json::Value;
use transship_api::resources::Action;
use transship_snapshot::{Kind, Object, ObjectId, is_reversible};

use super::{Objects, Parts, items, pods_of};

/// The name of the ConfigMap in which the agent keeps what it has recognised, less the name of the System.
pub const RECORDS: &str = "transship-recognised-";

fn reserved_key(value: &Value) -> Option<&str> {
    let is_reserved =
        |key: &str| key.split_once('/').is_some_and(|(domain, _)| format!(".{domain}").ends_with(".transship.dev"));
    value
        .as_object()?
        .iter()
        .find_map(|(key, inner)| if is_reserved(key) { Some(key.as_str()) } else { reserved_key(inner) })
}

/// What is wrong with an action, whatever it is done to.
pub(crate) fn of_action(action: &Action) -> Option<String> {
    if action.config_map.as_ref().is_some_and(|map| map.name.as_str().starts_with(RECORDS)) {
        return Some("onStop.configMap names a ConfigMap of Transship's own; name another".to_owned());
    }
    let patch = &action.patch.as_ref()?.0;
    if !is_reversible(patch) {
        return Some("onStop.patch must set fields of spec, labels or annotations".to_owned());
    }
    let fixed = ["selector", "persistentVolumeClaimRetentionPolicy"].into_iter();
    let fixed = fixed.filter(|field| patch["spec"].get(field).is_some()).map(|field| format!("spec.{field}"));
    let key = fixed.chain(reserved_key(patch).map(str::to_owned)).next()?;
    Some(format!("onStop.patch may not set {key}; remove that"))
}

/// The patch's harm to one workload, as far as that itself shows it.
pub(crate) fn of_patch(workload: &Object, patch: &Value) -> Option<String> {
    let (id, mut patched) = (workload.id(), workload.clone());
    patched.merge(patch);
    let (before, after) = (workload.pod_labels(), patched.pod_labels());
    if let Some(key) = workload.footprint().labels.keys().find(|key| before.get(*key) != after.get(*key)) {
        return Some(format!("onStop.patch may not set the label {key}, by which the pods of {id} are selected"));
    }
    (workload.sheds_claims() && patch["spec"].get("replicas").is_some())
        .then(|| format!("onStop would scale {id}, which deletes its claims; set its whenScaled to Retain"))
}

/// The harm that only the namespace shows. `replicas` points to the workload's number of pods.
pub(super) fn in_place(
    workload: &Object,
    patch: &Value,
    replicas: &str,
    (parts, objects): (&Parts, &Objects),
) -> Option<String> {
    let (id, mut patched) = (workload.id(), workload.clone());
    patched.merge(patch);
    if parts.membership.claims(workload) && !parts.membership.claims(&patched) {
        return Some(format!("onStop.patch would take {id} out of its application; set other labels or annotations"));
    }
    let scales = id.kind.is_custom() && patch.pointer(replicas).is_some();
    (scales && may_lose_claims(parts, objects))
        .then(|| format!("onStop would scale {id}, which could delete its claims; give it another action"))
}

/// An operator that owns its claims may delete them with the replicas. A claim that is not read yet may be such a one.
fn may_lose_claims(parts: &Parts, objects: &Objects) -> bool {
    let workloads = || parts.recognised().chain(&parts.guesses);
    let pods = workloads().flat_map(|workload| pods_of(&workload.id(), objects));
    let volumes = pods.flat_map(|pod| items(pod.at("/spec/volumes")));
    let mut mounted = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    workloads().any(Object::sheds_claims)
        || objects.values().any(|it| it.kind() == Kind::PersistentVolumeClaim && parts.family.owns(it))
        || mounted.any(|name| !objects.contains_key(&ObjectId::new(Kind::PersistentVolumeClaim, name)))
}
