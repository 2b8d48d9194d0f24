//! Seals the objects on this machine, and leaves them as Parcels for the hub to pass on.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::ResourceExt;
use serde_json::json;
use transship_api::{
    identity::SigningKey,
    ledger::Upload,
    listed,
    resources::{Migration, Parcel},
    wire::Recipient,
};
use transship_snapshot::{Object, seal::seal_manifests};

use crate::{
    files::read_at_most,
    hub::{Hub, create, edit},
    output::note,
};

#[derive(clap::Args)]
pub struct Trust {
    /// Seal only for clusters with one of these keys, as `transship-agent fingerprint` prints them.
    #[arg(long, env = "TRANSSHIP_PEER", value_name = "FINGERPRINT", value_delimiter = ',')]
    peer: Vec<String>,
    /// An Ed25519 key in PEM to sign with, for agents that pin their peers. The default is a new one each time.
    #[arg(long, env = "TRANSSHIP_SIGNING_KEY", value_name = "FILE")]
    signing_key: Option<PathBuf>,
}

pub struct Sealer {
    peers: Vec<String>,
    signing: SigningKey,
}

impl Trust {
    pub fn sealer(self) -> Result<Sealer> {
        let signing = match &self.signing_key {
            Some(path) => from_pem(&read_at_most(path, 1 << 20)?).with_context(|| {
                format!("{} is no private Ed25519 key; `openssl genpkey -algorithm ed25519` makes one", path.display())
            })?,
            None => SigningKey::generate()?,
        };
        if self.signing_key.is_some() {
            note(format!("Signing as {}.", signing.public().fingerprint()));
        }
        Ok(Sealer { peers: self.peer, signing })
    }
}

fn from_pem(text: &str) -> Option<SigningKey> {
    let encoded: String = text.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect();
    SigningKey::from_pkcs8(&BASE64_STANDARD.decode(encoded).ok()?).ok()
}

impl Sealer {
    fn seal(&self, upload: &Upload, objects: &[Object]) -> Result<Vec<u8>> {
        for Recipient { cluster, keys, .. } in &upload.recipients {
            let key = keys.anchor.fingerprint();
            let trusted = self.peers.is_empty() || self.peers.iter().any(|peer| peer.trim().eq_ignore_ascii_case(&key));
            ensure!(trusted, "the hub gives {key} as the key of {cluster}, and --peer does not name that");
        }
        Ok(seal_manifests(upload, objects, &self.signing)?)
    }

    /// Uploads what a Migration waits for, if anything.
    ///
    /// The Parcels count only once the Migration names them, so an upload that broke off leaves nothing to mix with.
    pub async fn supply(&self, hub: &Hub, migration: &Migration, objects: &[Object]) -> Result<()> {
        let Some(upload @ Upload { snapshot, recipients, .. }) = migration.awaited_upload() else { return Ok(()) };
        let namespace = migration.namespace().unwrap_or_default().parse()?;
        let (parcels, naming) = Parcel::split(snapshot, &self.seal(upload, objects)?);
        for parcel in &parcels {
            create(&hub.within(&namespace), parcel).await.context("cannot upload the sealed manifests")?;
        }
        let announce = |present: Option<&Migration>| {
            let awaited = present.context("the Migration was deleted")?.awaited_upload();
            Ok(if awaited.is_some_and(|it| it.snapshot == *snapshot) { naming.clone() } else { json!({}) })
        };
        edit(&hub.within(&namespace), &migration.name_any(), announce).await?;
        note(format!("Sealed {} objects for {}.", objects.len(), listed(recipients.iter().map(|it| &it.cluster))));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use transship_api::identity::PublicKeys;
    use transship_snapshot::seal::{Sealed, SealingKey, Subject};

    use super::*;

    #[test]
    fn a_pinned_key_signs_and_only_a_named_peer_is_sealed_for() {
        let (cluster, anchor, own) = ("edge".parse().unwrap(), SigningKey::generate().unwrap(), SealingKey::generate());
        let (own, pinned) = (own.unwrap(), SigningKey::generate().unwrap());
        let keys = PublicKeys::endorse(&cluster, &anchor, anchor.public().clone(), own.public()).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        let encoded = BASE64_STANDARD.encode(pinned.pkcs8());
        std::fs::write(&file, format!("-----BEGIN PRIVATE KEY-----\r\n{encoded}\r\n-----END PRIVATE KEY-----"))
            .unwrap();
        let subject = Subject { application: &"shop/web".parse().unwrap(), snapshot: &"one".parse().unwrap() };
        let recipients = vec![Recipient { cluster: cluster.clone(), keys, reads: true }];
        let upload =
            Upload { snapshot: subject.snapshot.clone(), application: subject.application.clone(), recipients };
        let sealed = |peer: &SigningKey| {
            let trust = Trust { peer: vec![peer.public().fingerprint()], signing_key: Some(file.path().to_owned()) };
            trust.sealer().unwrap().seal(&upload, &[])
        };

        assert!(sealed(&pinned).unwrap_err().to_string().contains("--peer does not name"));
        let bytes = sealed(&anchor).unwrap();
        let opened = Sealed::verify(subject, &bytes).unwrap();
        assert_eq!((&opened.source().1.anchor, opened.objects(&cluster, &[&own])), (pinned.public(), Ok(Vec::new())));
    }
}
