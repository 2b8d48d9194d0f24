//! The System, the Recipes and the CRDs among a user's files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use transship_api::{
    AppName, listed,
    resources::{GROUP, Recipe, RecipeSpec, System, definitions},
    shorten,
};
use transship_system::schema::{Schema, Violation};

use crate::{manifests::Manifest, output::note};

/// The fields that hold the user's own JSON, in which a null means something.
const VERBATIM: [&str; 4] = ["manifest", "extras", "patch", "values"];

pub struct Documents {
    pub system: System,
    pub recipes: BTreeMap<AppName, RecipeSpec>,
    /// By group and kind, the schema of each served version.
    pub crds: BTreeMap<(String, String), BTreeMap<String, Schema>>,
}

impl Documents {
    pub fn only(system: System) -> Self {
        Self { system, recipes: BTreeMap::new(), crds: BTreeMap::new() }
    }

    pub fn sort(manifests: &[Manifest]) -> Result<Self> {
        let is_system = |manifest: &&Manifest| (manifest.group(), manifest.kind()) == (GROUP, "System");
        let mut all = match manifests.iter().filter(is_system).collect::<Vec<_>>().as_slice() {
            [] => bail!("the files hold no System of {GROUP}"),
            [system] => Self::only(typed(system).with_context(|| system.to_string())?),
            several => bail!("the files hold several Systems; give one of {}", listed(several)),
        };
        for manifest in manifests.iter().filter(|manifest| !is_system(manifest)) {
            all.add(manifest).with_context(|| manifest.to_string())?;
        }
        Ok(all)
    }

    fn add(&mut self, manifest: &Manifest) -> Result<()> {
        match (manifest.group(), manifest.kind()) {
            (GROUP, "Recipe") => {
                let Recipe { spec, .. } = typed(manifest)?;
                let earlier = self.recipes.insert(manifest.name().parse()?, spec.clone());
                ensure!(
                    earlier.is_none_or(|earlier| earlier == spec),
                    "an earlier Recipe of this name differs; remove one"
                );
            }
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                let spec = &manifest.json["spec"];
                let (group, kind) =
                    spec["group"].as_str().zip(spec["names"]["kind"].as_str()).context("it names no kind")?;
                self.crds.insert((group.to_owned(), kind.to_owned()), served(spec)?);
            }
            _ => note(format!("passed over {manifest}")),
        }
        Ok(())
    }
}

/// The schemas of a CRD's spec, by `apiVersion`. A kind that is not namespaced can be no component, and has none.
fn served(spec: &Value) -> Result<BTreeMap<String, Schema>> {
    let versions = spec["versions"].as_array().into_iter().flatten();
    let schema = |version: &Value| {
        let [group, name] = [&spec["group"], &version["name"]].map(|text| text.as_str().unwrap_or_default());
        let schema = serde_json::from_value(version["schema"]["openAPIV3Schema"].clone());
        Ok((format!("{group}/{name}"), schema.with_context(|| format!("the schema of {name} cannot be read"))?))
    };
    versions.filter(|version| version["served"] == true && spec["scope"] == "Namespaced").map(schema).collect()
}

/// Reads one of Transship's own resources as strictly as the hub's API server would.
fn typed<K: DeserializeOwned>(manifest: &Manifest) -> Result<K> {
    let own = definitions().into_iter().find(|crd| crd.spec.names.kind == manifest.kind()).unwrap_or_default();
    let mut spec = json!(own.spec);
    spec["scope"] = "Namespaced".into();
    let (schemas, mut json) = (served(&spec)?, manifest.json.clone());
    let schema = json["apiVersion"].as_str().and_then(|version| schemas.get(version));
    let schema = schema.with_context(|| format!("its apiVersion must be {}", listed(schemas.keys())))?;
    schema
        .check(&json)
        .map_err(|violation| anyhow!("{}{violation}", component_of(&json, &violation).unwrap_or_default()))?;
    drop_nulls(&mut json);
    Ok(serde_json::from_value(json)?)
}

/// The beginning of a message about a component or one of its links.
fn component_of(system: &Value, violation: &Violation) -> Option<String> {
    let (list, rest) = violation.path().strip_prefix("spec.")?.split_once('[')?;
    let item = &system["spec"][list][rest.split_once(']')?.0.parse::<usize>().ok()?];
    Some(format!("component {}: ", shorten(item["name"].as_str().or(item["from"].as_str())?, 63)))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            let own = fields.iter_mut().filter(|(name, _)| !VERBATIM.contains(&name.as_str()));
            own.for_each(|(_, field)| drop_nulls(field));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifests::parse;

    fn read(spec: &str) -> Result<Documents> {
        let head = "apiVersion: transship.dev/v1alpha1\nkind: System\nmetadata: {name: shop}";
        Documents::sort(&parse("shop.yaml", &format!("{head}\nspec: {spec}"))?)
    }

    #[test]
    fn a_mistake_in_the_system_itself_names_its_component() {
        let sound = read("{components: [{name: a, extras: null, manifest: {spec: null}}], links: null}").unwrap();
        assert_eq!(json!(sound.system.spec.components[0].manifest), json!({"spec": null}));
        for (spec, expected) in [
            ("{components: [{name: a}, {name: b, recipie: x}]}", "component b: spec.components[1].recipie is not"),
            ("{components: [{name: a}, {name: a}]}", "component a: spec.components[1] repeats"),
            ("{components: [{name: a}], links: [{from: a, to: a, port: 70000}]}", "component a: spec.links[0].port"),
        ] {
            let told = format!("{:#}", read(spec).err().unwrap());
            assert!(told.starts_with("shop.yaml:1") && told.contains(expected), "{told}");
        }
    }
}
