//! The CustomResourceDefinitions, with the rules that the derived schemas cannot state.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps,
};
use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde_json::json;

use super::*;
use crate::{AppName, ClassName, ClusterName, Label};

pub fn definitions() -> Vec<CustomResourceDefinition> {
    let mut all = vec![
        named_like::<ClusterName>(Cluster::crd()),
        named_like::<ClassName>(PlacementPolicy::crd()),
        PriceList::crd(),
        named_like::<AppName>(Application::crd()),
        named_like::<AppName>(Classification::crd()),
        Migration::crd(),
        named_like::<AppName>(DataRelease::crd()),
        named_like::<AppName>(Webhook::crd()),
        named_like::<Label>(System::crd()),
        named_like::<AppName>(Recipe::crd()),
        KindSchema::crd(),
        Parcel::crd(),
        Fleet::crd(),
        AuditSegment::crd(),
    ];
    all.iter_mut().flat_map(roots).for_each(let_spec_be_left_out);
    all
}

fn roots(definition: &mut CustomResourceDefinition) -> impl Iterator<Item = &mut JSONSchemaProps> {
    definition.spec.versions.iter_mut().filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut())
}

/// Has the API server refuse an object whose name the hub could not read.
fn named_like<Name: JsonSchema>(mut definition: CustomResourceDefinition) -> CustomResourceDefinition {
    let name = Name::json_schema(&mut schemars::SchemaGenerator::default());
    let metadata = serde_json::from_value(json!({"type": "object", "properties": {"name": name}})).unwrap_or_default();
    for root in roots(&mut definition) {
        root.properties.get_or_insert_default().insert("metadata".to_owned(), Clone::clone(&metadata));
    }
    definition
}

fn let_spec_be_left_out(root: &mut JSONSchemaProps) {
    let spec = root.properties.as_mut().and_then(|properties| properties.get_mut("spec"));
    if let Some(spec) = spec.filter(|spec| spec.required.is_none()) {
        spec.default = Some(JSON(json!({})));
    }
}
