//! The System, the Recipes and the CRDs among a user's files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use transship_api::{
    AppName, listed,
    resources::{GROUP, Recipe, RecipeSpec, System},
};
use transship_manifests::{Manifest, served, typed};
use transship_system::schema::Schema;

use crate::output::note;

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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use transship_manifests::parse;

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
