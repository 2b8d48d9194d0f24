//! Snapshots on their way to and from the hub, sealed and opened with this cluster's keys.

use std::{path::PathBuf, sync::Arc, time::Duration};

use reqwest::Method;
use transship_api::{
    ClusterName,
    wire::{Recipient, snapshot_path},
};
use transship_snapshot::{
    Digest, Object,
    seal::{SealError, Sealed, SealingKey, Source, Subject, seal},
};

use super::{Call, Hub, HubError};
use crate::{failure::Failure, identity::Peers};

/// Time for the largest snapshot at about 3 Mbit/s.
const TRANSFER_DEADLINE: Duration = Duration::from_secs(100);

pub struct Snapshots {
    pub hub: Arc<Hub>,
    pub peer_keys: Option<PathBuf>,
}

fn transfer(method: Method, subject: Subject, body: Vec<u8>) -> Call {
    let path = snapshot_path(subject.application, subject.snapshot);
    Call { method, path, content_type: "application/octet-stream", body, deadline: TRANSFER_DEADLINE }
}

fn failure(subject: Subject, error: &HubError) -> Failure {
    let message = format!("cannot transfer snapshot {}: {error}", subject.snapshot);
    // A 401 passes with the next keys, and a 403 with the next order.
    if error.is_refusal() && !matches!(error.status(), Some(401 | 403 | 409)) {
        Failure::Refused(message)
    } else {
        Failure::Passing(message)
    }
}

impl Snapshots {
    fn peers(&self) -> Result<Peers, Failure> {
        Peers::read(self.peer_keys.as_deref(), &self.hub.identity.keyring())
    }

    /// Seals and uploads cleaned objects. Returns the digest of an earlier upload, if the hub holds that instead.
    pub async fn upload(
        &self,
        subject: Subject<'_>,
        objects: &[Object],
        recipients: &[Recipient],
    ) -> Result<Option<Digest>, Failure> {
        let keys = self.hub.identity.current().ok_or_else(|| failure(subject, &HubError::NotJoined))?;
        let peers = self.peers()?;
        recipients.iter().try_for_each(|recipient| peers.admit(&recipient.cluster, &recipient.keys))?;
        let source = Source { cluster: &keys.cluster, keys: &keys.public, signing: &keys.signing };
        match self.hub.send(&transfer(Method::PUT, subject, seal(subject, objects, &source, recipients)?)).await {
            Ok(_) => Ok(None),
            Err(error) if error.status() == Some(409) => self.digest(subject).await.map(Some),
            Err(error) => Err(failure(subject, &error)),
        }
    }

    pub async fn digest(&self, subject: Subject<'_>) -> Result<Digest, Failure> {
        self.download(subject, |sealed, cluster, keys| sealed.digest(cluster, keys)).await
    }

    pub async fn objects(&self, subject: Subject<'_>) -> Result<Vec<Object>, Failure> {
        self.download(subject, |sealed, cluster, keys| sealed.objects(cluster, keys)).await
    }

    async fn download<T>(
        &self,
        subject: Subject<'_>,
        open: impl Fn(&Sealed, &ClusterName, &[&SealingKey]) -> Result<T, SealError>,
    ) -> Result<T, Failure> {
        let bytes = self.hub.send(&transfer(Method::GET, subject, Vec::new())).await;
        let bytes = bytes
            .map_err(|error| if error.status() == Some(409) { Failure::Early } else { failure(subject, &error) })?;
        let sealed = Sealed::verify(subject, &bytes)?;
        let (source, source_keys) = sealed.source();
        self.peers()?.admit(source, source_keys)?;
        let keyring = self.hub.identity.keyring();
        let current = keyring.current.as_ref().ok_or_else(|| failure(subject, &HubError::NotJoined))?;
        Ok(open(&sealed, &current.cluster, &keyring.all().map(|keys| &keys.sealing).collect::<Vec<_>>())?)
    }
}
