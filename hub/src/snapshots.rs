//! Sealed snapshots, stored as immutable ConfigMaps in the hub's namespace. The hub cannot read them.
//!
//! Later chunks are named after the upload's hash and written first. The first chunk is written last under the
//! snapshot's own name, so a snapshot is whole or absent, and two uploads never mix.

use std::{collections::BTreeSet, fmt::Debug};

use k8s_openapi::{ByteString, NamespaceResourceScope, api::core::v1::ConfigMap};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, PostParams},
};
use serde::de::DeserializeOwned;
use tokio::sync::broadcast;
use transship_api::{
    Namespace, SnapshotId,
    identity::sha256_hex,
    resources::{Parcel, SNAPSHOT_LABEL},
};
use transship_runtime::{CallError, call};

/// On the first chunk: the names of the others.
const FURTHER_CHUNKS: &str = "transship.dev/further-chunks";
const KEY: &str = "sealed";
/// Below a ConfigMap's 1 MiB.
const CHUNK_BYTES: usize = 900 << 10;
/// Whoever falls this far behind in hearing of uploads looks for its snapshot at once.
const UPLOADS_TOLD: usize = 256;

pub struct Snapshots {
    client: Client,
    chunks: Api<ConfigMap>,
    uploads: broadcast::Sender<SnapshotId>,
}

impl Snapshots {
    pub fn new(client: Client, namespace: &Namespace) -> Self {
        let chunks = Api::namespaced(client.clone(), namespace.as_str());
        Self { chunks, client, uploads: broadcast::Sender::new(UPLOADS_TOLD) }
    }

    /// Ends when this replica may have stored the snapshot since the call.
    pub fn upload_of(&self, id: &SnapshotId) -> impl Future<Output = ()> {
        let mut uploads = self.uploads.subscribe();
        async move { while uploads.recv().await.is_ok_and(|stored| stored != *id) {} }
    }

    /// Fails with a conflict if the snapshot exists.
    pub async fn put(&self, id: &SnapshotId, sealed: &[u8]) -> Result<(), CallError> {
        let (first, rest) = sealed.split_at(sealed.len().min(CHUNK_BYTES));
        // A repeated upload is to meet its conflict before it has left more chunks behind.
        let name = format!("snapshot-{id}");
        if !rest.is_empty() && call(self.chunks.get_metadata_opt(&name)).await?.is_some() {
            return Err(CallError::Refused {
                code: 409,
                reason: "AlreadyExists".into(),
                message: format!("{name} exists"),
            });
        }
        let (upload, mut further) = (sha256_hex(sealed), Vec::new());
        for (index, bytes) in rest.chunks(CHUNK_BYTES).enumerate() {
            let name = format!("snapshot-{id}-{upload:.16}-{index}");
            match self.create(id, name.clone(), bytes, String::new()).await {
                Err(error) if !error.is_conflict() => return Err(error),
                _ => further.push(name),
            }
        }
        self.create(id, name, first, further.join(" ")).await?;
        drop(self.uploads.send(id.clone()));
        Ok(())
    }

    async fn create(&self, id: &SnapshotId, name: String, bytes: &[u8], further: String) -> Result<(), CallError> {
        let chunk = ConfigMap {
            metadata: ObjectMeta {
                name: Some(name),
                labels: Some([(SNAPSHOT_LABEL.to_owned(), id.to_string())].into()),
                annotations: Some([(FURTHER_CHUNKS.to_owned(), further)].into()),
                ..ObjectMeta::default()
            },
            immutable: Some(true),
            binary_data: Some([(KEY.to_owned(), ByteString(bytes.to_vec()))].into()),
            ..ConfigMap::default()
        };
        call(self.chunks.create(&PostParams::default(), &chunk)).await.map(drop)
    }

    pub async fn get(&self, id: &SnapshotId) -> Result<Vec<u8>, CallError> {
        let bytes = |chunk: ConfigMap| chunk.binary_data.and_then(|mut data| data.remove(KEY)).unwrap_or_default().0;
        let first = call(self.chunks.get(&format!("snapshot-{id}"))).await?;
        let further = first.annotations().get(FURTHER_CHUNKS).cloned().unwrap_or_default();
        let mut sealed = bytes(first);
        for name in further.split_whitespace() {
            sealed.extend(bytes(call(self.chunks.get(name)).await?));
        }
        Ok(sealed)
    }

    /// Deletes the chunks and Parcels that were `unneeded` at the last pass and still are, and returns those that are now.
    /// Waiting one pass keeps a cache that lags from costing a snapshot.
    pub async fn collect(
        &self,
        is_needed: impl Fn(&str) -> bool,
        unneeded: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>, CallError> {
        let mut spare = self.collect_from(&self.chunks, &is_needed, unneeded).await?;
        spare.extend(self.collect_from(&Api::<Parcel>::all(self.client.clone()), &is_needed, unneeded).await?);
        Ok(spare)
    }

    async fn collect_from<K>(
        &self,
        api: &Api<K>,
        is_needed: &impl Fn(&str) -> bool,
        unneeded: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>, CallError>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        let mut spare = BTreeSet::new();
        for piece in call(api.list_metadata(&ListParams::default().labels(SNAPSHOT_LABEL))).await? {
            let Some(uid) = piece.uid().filter(|_| piece.labels().get(SNAPSHOT_LABEL).is_some_and(|id| !is_needed(id)))
            else {
                continue;
            };
            if unneeded.contains(&uid) {
                let within = Api::<K>::namespaced(self.client.clone(), &piece.namespace().unwrap_or_default());
                match call(within.delete(&piece.name_any(), &DeleteParams::default())).await {
                    Err(error) if !error.is_not_found() => return Err(error),
                    _ => {}
                }
            }
            spare.insert(uid);
        }
        Ok(spare)
    }
}
