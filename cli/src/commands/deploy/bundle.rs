//! Turns manifests into an application: its name, its Application, and the objects that are sealed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, from_value, json};
use transship_api::{
    AppKey, AppName, Namespace,
    identity::sha256_hex,
    limits, listed,
    resources::{ApplicationSpec, ClassificationSpec, Deploy, GROUP, Workloads},
};
use transship_snapshot::{Contents, Kind, Object, ObjectId};

use super::object;
use transship_manifests::Manifest;

/// The files' objects, by what becomes of them.
#[derive(Default)]
pub struct Bundle {
    /// In the order of creation, each with its place in the files.
    objects: BTreeMap<ObjectId, (String, Object)>,
    pub application: Option<Manifest>,
    classification: Option<Manifest>,
    /// The namespaces that the files name, each with an object that does.
    namespaces: BTreeMap<String, String>,
    /// Namespace objects. An agent creates a namespace by itself, if its owner allows that.
    pub skipped: Vec<String>,
}

impl Bundle {
    pub fn new(manifests: Vec<Manifest>) -> Result<Self> {
        let mut bundle = Self::default();
        for manifest in manifests {
            let shown = manifest.to_string();
            bundle.add(manifest, &shown).context(shown)?;
        }
        let (count, most) = (bundle.objects.len(), limits::SNAPSHOT_OBJECTS);
        ensure!(count <= most, "the files hold {count} objects, above the limit of {most}; split the application");
        ensure!(bundle.leaders().next().is_some(), "the files hold no workload and no custom resource");
        bundle.spec()?;
        bundle.event()?;
        Ok(bundle)
    }

    fn add(&mut self, manifest: Manifest, shown: &str) -> Result<()> {
        let only = |slot: &mut Option<Manifest>, manifest| match slot.replace(manifest) {
            Some(first) => bail!("there is one already, at {}; deploy one application at a time", first.place),
            None => Ok(()),
        };
        match (manifest.group(), manifest.kind()) {
            (GROUP, "Application") => only(&mut self.application, manifest),
            (GROUP, "Classification") => only(&mut self.classification, manifest),
            (GROUP, _) => bail!("this kind is no part of an application; apply it to the hub with kubectl"),
            ("", "Namespace") => {
                self.skipped.push(shown.to_owned());
                Ok(())
            }
            _ => {
                if !manifest.namespace().is_empty() {
                    self.namespaces.entry(manifest.namespace().to_owned()).or_insert_with(|| shown.to_owned());
                }
                let object = object::as_written(&manifest)?;
                match self.objects.insert(object.id(), (manifest.place, object.clone())) {
                    Some((place, other)) if other != object => bail!("it stands at {place} too, with other content"),
                    _ => Ok(()),
                }
            }
        }
    }

    fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().map(|(_, object)| object)
    }

    /// What the Application names: the workloads or, without any, the custom resources.
    fn leaders(&self) -> impl Iterator<Item = &Object> {
        let has_workloads = self.objects().any(|object| object.kind().is_workload());
        let leads = if has_workloads { Kind::is_workload } else { Kind::is_custom };
        self.objects().filter(move |object| leads(object.kind()))
    }

    /// The application that the files stand for, where the user names none.
    pub fn key(&self, namespace: Option<&Namespace>, usual_namespace: &str) -> Result<AppKey> {
        let own = self.application.iter().chain(&self.classification);
        let written = own.clone().map(Manifest::namespace).chain(self.namespaces.keys().map(String::as_str));
        let namespace = match (namespace, written.clone().find(|written| !written.is_empty())) {
            (Some(given), _) => given.clone(),
            (None, written) => written.unwrap_or(usual_namespace).parse()?,
        };
        let leaders: BTreeSet<&str> = self.leaders().map(Object::name).collect();
        let only = leaders.first().copied().filter(|_| leaders.len() == 1);
        let name = own.map(Manifest::name).next().or(only).unwrap_or(namespace.as_str()).parse()?;
        Ok(AppKey { namespace, name })
    }

    /// Refuses files that speak of another application, or of another namespace than that of its workloads.
    pub fn check_place(&self, key: &AppKey, workloads: &Namespace) -> Result<()> {
        if let Some((other, object)) = self.namespaces.iter().find(|(other, _)| *other != workloads.as_str()) {
            bail!("{object}: it is in the namespace {other}, and {key} is in {workloads}; an application has one");
        }
        for own in self.application.iter().chain(&self.classification) {
            let here = ["", key.namespace.as_str(), workloads.as_str()].contains(&own.namespace());
            ensure!(here && own.name() == key.name.as_str(), "{own}: it is not for {key}");
        }
        for (id, (place, object)) in self.objects.iter().filter(|(id, _)| id.kind.is_workload() || id.kind.is_custom())
        {
            ensure!(
                !object.is_kept_from(key.name.as_str()),
                "{place}, {id}: its annotation keeps it from {key}, so nothing would stop it; remove that, or the object"
            );
        }
        Ok(())
    }

    /// The spec of the Application in the files, as it was written.
    pub fn written_spec(&self) -> Value {
        let written = self.application.as_ref().map(|manifest| manifest.json["spec"].clone());
        written.filter(|spec| !spec.is_null()).unwrap_or_else(|| json!({}))
    }

    pub fn spec(&self) -> Result<ApplicationSpec> {
        let mut spec = self.written_spec();
        spec.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
        from_value(spec).with_context(|| listed(&self.application))
    }

    pub fn event(&self) -> Result<Option<ClassificationSpec>> {
        let read = |event: &Manifest| from_value(event.json["spec"].clone()).with_context(|| event.to_string());
        self.classification.as_ref().map(read).transpose()
    }

    /// Members that select every workload in the files.
    pub fn members(&self) -> Result<Workloads> {
        let name = |object: &Object| object.name().parse().with_context(|| object.id().to_string());
        let names: BTreeSet<AppName> = self.leaders().map(name).collect::<Result<_>>()?;
        Ok(Workloads { names: names.into_iter().collect(), ..Workloads::default() })
    }

    /// A workload that these members leave out. Nothing could stop it.
    pub fn stray(&self, name: &AppName, members: &Workloads) -> Option<ObjectId> {
        self.leaders().find(|object| !object.is_member_of(name, members)).map(Object::id)
    }

    /// The objects to seal. Those that nothing ties to a workload are marked as the application's, so that they move.
    /// So is every custom resource, since it may turn out to run pods, which have to stop with the rest.
    pub fn contents(&self, name: &AppName) -> Result<Vec<Object>> {
        let reached = self.reached();
        let needs_mark = |it: &Object| it.kind().is_custom() || !reached.contains(&it.id());
        let objects = self.objects().map(|it| object::as_applied(it, needs_mark(it).then_some(name)));
        let objects: Vec<Object> = objects.collect();
        let sizes = objects.iter().map(|object| (object.json().to_string().len() + 1, object.id()));
        if sizes.clone().map(|(size, _)| size).sum::<usize>() >= limits::SNAPSHOT_BYTES {
            let (largest, most) = (listed(sizes.max().map(|(_, id)| id)), limits::SNAPSHOT_BYTES >> 20);
            bail!("the objects are above the limit of {most} MiB, and {largest} is the largest; split the application");
        }
        Ok(objects)
    }

    fn reached(&self) -> BTreeSet<ObjectId> {
        let leaders: Vec<Object> = self.leaders().cloned().collect();
        let contents = Contents::among(leaders, self.objects().cloned().collect());
        contents.objects.iter().map(Object::id).chain(contents.data).collect()
    }

    /// What the hub is told in the clear.
    pub fn summary(&self) -> Deploy {
        transship_snapshot::workload::summary(self.objects.values().map(|(_, object)| object))
    }

    /// Tells a repeated command from another one. The hub sees it, so it covers no value of a Secret.
    pub fn fingerprint(&self, options: &Value) -> String {
        let objects: Vec<Value> = self.objects().map(object::without_secrets).collect();
        let mut all = json!([objects, self.written_spec(), options]);
        all.sort_all_objects();
        sha256_hex(all.to_string().as_bytes())
    }
}
