//! The backup file. Objects stay raw JSON in it, so fields that this version does not know survive.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1 as core;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use transship_api::{Moment, Namespace, resources::definitions};

use crate::{files::read_text, hub::Hub};

pub const NAMESPACE: &str = "Namespace";
pub const CLASSIFICATION: &str = "Classification";
pub const APPLICATION: &str = "Application";
pub const MIGRATION: &str = "Migration";
pub const SYSTEM: &str = "System";
pub const AUDIT_SEGMENT: &str = "AuditSegment";
pub const CONFIG_MAP: &str = "ConfigMap";
const KIND_SCHEMA: &str = "KindSchema";

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Archive {
    /// The version of the format.
    transship_backup: u64,
    pub created: Moment,
    pub hub_namespace: Namespace,
    /// By kind.
    pub objects: BTreeMap<String, Vec<DynamicObject>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    transship_backup: u64,
}

/// Every kind in a backup, each after those that it refers to.
pub fn kinds() -> Vec<ApiResource> {
    let own = definitions().into_iter().filter_map(|definition| {
        let spec = definition.spec;
        let kind = GroupVersionKind::gvk(&spec.group, &spec.versions.first()?.name, &spec.names.kind);
        Some(ApiResource::from_gvk_with_plural(&kind, &spec.names.plural))
    });
    let mut kinds = vec![ApiResource::erase::<core::Namespace>(&())];
    kinds.extend(own.chain([ApiResource::erase::<core::ConfigMap>(&())]));
    // Agents send these again.
    kinds.retain(|it| it.kind != KIND_SCHEMA);
    kinds.sort_by_key(|it| {
        [CLASSIFICATION, APPLICATION, MIGRATION, CONFIG_MAP].iter().position(|kind| *kind == it.kind)
    });
    kinds
}

pub fn api(hub: &Hub, kind: &ApiResource, namespace: Option<&Namespace>) -> Api<DynamicObject> {
    match namespace {
        Some(namespace) => Api::namespaced_with(hub.client.clone(), namespace.as_str(), kind),
        None => Api::all_with(hub.client.clone(), kind),
    }
}

impl Archive {
    pub fn new(created: Moment, hub_namespace: Namespace) -> Self {
        Self { transship_backup: VERSION, created, hub_namespace, objects: BTreeMap::new() }
    }

    pub fn of_kind(&self, kind: &str) -> &[DynamicObject] {
        self.objects.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let parse = |text: String| {
            let version = serde_json::from_str::<Header>(&text)?.transship_backup;
            ensure!(version == VERSION, "it has format version {version}; use a newer transship");
            let (archive, kinds) = (serde_json::from_str::<Self>(&text)?, kinds());
            if let Some(unknown) = archive.objects.keys().find(|name| kinds.iter().all(|it| it.kind != **name)) {
                bail!("it holds objects of the kind {unknown}; use a newer transship");
            }
            Ok(archive)
        };
        parse(read_text(path)?).with_context(|| format!("{} cannot be read as a backup", path.display()))
    }

    /// Replaces the file whole or not at all. Only its owner can read it.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || {
            ensure!(path.symlink_metadata().ok().is_none_or(|found| found.is_file()), "it is not a regular file");
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let mut draft = NamedTempFile::new_in(folder)?;
            let mut writer = BufWriter::new(&mut draft);
            serde_json::to_writer(&mut writer, self)?;
            writer.flush()?;
            drop(writer);
            draft.as_file().sync_all()?;
            draft.persist(path)?;
            Ok(File::open(folder)?.sync_all()?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;

    #[test]
    fn what_users_wrote_is_saved_and_secrets_and_schemas_are_not() {
        let saved = ["DataRelease", "Webhook", SYSTEM, "Recipe", "Secret", KIND_SCHEMA]
            .map(|name| kinds().iter().any(|it| it.kind == name));
        assert_eq!(saved, [true, true, true, true, false, false]);
    }

    #[test]
    fn a_backup_is_private_and_is_read_only_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("backup");
        fs::write(&path, "older").unwrap();
        Archive::new(Moment::default(), "hub".parse().unwrap()).write(&path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(Archive::read(&path).unwrap().hub_namespace.as_str(), "hub");
        let whole = fs::read_to_string(&path).unwrap();
        let cut = whole[..whole.len() - 1].to_owned();
        for bad in [cut, whole.replace(":1,", ":2,"), whole.replace("{}", r#"{"Secret":[]}"#), "{}".into()] {
            fs::write(&path, &bad).unwrap();
            assert!(Archive::read(&path).is_err(), "{bad}");
        }
    }
}
