//! The schemas of Kubernetes' own kinds, made from the types of `k8s-openapi`.

use std::sync::{LazyLock, OnceLock};

use k8s_openapi::{
    Resource,
    api::{apps::v1 as apps, autoscaling, batch::v1 as batch, core::v1 as core, networking, policy, rbac},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Schema;

/// The `format` of a quantity.
pub const QUANTITY: &str = "quantity";
const QUANTITY_PATTERN: &str = r"^\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$";

/// Kubernetes' groups with namespaced kinds, besides those whose names have no dot.
const DOTTED_GROUPS: [&str; 7] = [
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "networking.k8s.io",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "storage.k8s.io",
];

pub struct BuiltIn {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub json: fn() -> Value,
    schema: OnceLock<Schema>,
}

const fn of<K: Resource + JsonSchema>() -> BuiltIn {
    BuiltIn { api_version: K::API_VERSION, kind: K::KIND, json: json_of::<K>, schema: OnceLock::new() }
}

pub static WORKLOADS: [BuiltIn; 5] = [
    of::<apps::Deployment>(),
    of::<apps::StatefulSet>(),
    of::<apps::DaemonSet>(),
    of::<batch::CronJob>(),
    of::<batch::Job>(),
];

static OTHERS: [BuiltIn; 19] = [
    of::<apps::ReplicaSet>(),
    of::<autoscaling::v1::HorizontalPodAutoscaler>(),
    of::<autoscaling::v2::HorizontalPodAutoscaler>(),
    of::<core::ConfigMap>(),
    of::<core::Endpoints>(),
    of::<core::LimitRange>(),
    of::<core::PersistentVolumeClaim>(),
    of::<core::Pod>(),
    of::<core::PodTemplate>(),
    of::<core::ReplicationController>(),
    of::<core::ResourceQuota>(),
    of::<core::Secret>(),
    of::<core::Service>(),
    of::<core::ServiceAccount>(),
    of::<networking::v1::Ingress>(),
    of::<networking::v1::NetworkPolicy>(),
    of::<policy::v1::PodDisruptionBudget>(),
    of::<rbac::v1::Role>(),
    of::<rbac::v1::RoleBinding>(),
];

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether its kinds need no CRD.
pub fn is_built_in(api_version: &str) -> bool {
    are_all_known(api_version) || DOTTED_GROUPS.contains(&group_of(api_version))
}

/// Whether a kind with no schema here is a mistake. The group of a CRD must have a dot.
pub fn are_all_known(api_version: &str) -> bool {
    !group_of(api_version).contains('.')
}

pub fn schema(api_version: &str, kind: &str) -> Option<&'static Schema> {
    let found = WORKLOADS.iter().chain(&OTHERS).find(|it| it.api_version == api_version && it.kind == kind)?;
    Some(found.schema.get_or_init(|| serde_json::from_value((found.json)()).unwrap_or_default()))
}

pub fn metadata() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> =
        LazyLock::new(|| serde_json::from_value(json_of::<ObjectMeta>()).unwrap_or_default());
    &SCHEMA
}

fn json_of<K: JsonSchema>() -> Value {
    let mut generator = SchemaGenerator::default();
    let root = K::json_schema(&mut generator).to_value();
    resolved(root, generator.definitions())
}

/// Puts each definition where it is referred to. None of these types contains itself.
fn resolved(value: Value, definitions: &Map<String, Value>) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let Some(Value::String(reference)) = fields.remove("$ref") else {
        return fields.into_iter().map(|(name, inner)| (name, resolved(inner, definitions))).collect();
    };
    let name = reference.rsplit('/').next().unwrap_or_default();
    let mut definition = match name.rsplit('.').next() {
        // Unlike in a custom resource, it may be a fraction.
        Some("Quantity") => {
            json!({"anyOf": [{"type": "number"}, {"type": "string"}], "format": QUANTITY, "pattern": QUANTITY_PATTERN})
        }
        Some("FieldsV1") | None => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        Some(_) => resolved(definitions.get(name).cloned().unwrap_or_default(), definitions),
    };
    fields.into_iter().for_each(|(name, own)| definition[name] = own);
    definition
}
