//! The tasks on a copy's contents: sealing them, and comparing them with a snapshot.

use futures::future::{OptionFuture, join};
use transship_api::{SnapshotId, wire::Findings};
use transship_snapshot::{Contents, Digest, DigestKey, seal::Subject};

use super::{arrival, delete, observe::Observation, step::Step};
use crate::{failure::Failure, holding::SealedNote};

impl Step<'_> {
    pub(super) async fn contents(&self, observation: &mut Observation) -> Result<Contents, Failure> {
        if !observation.seen.has_copy() {
            return Err(Failure::Refused(format!("this cluster has no copy of {}", self.spec.application)));
        }
        match observation.contents.take() {
            Some(contents) => Ok(contents),
            None => Ok(observation.copy.contents(&self.objects).await?),
        }
    }

    pub(super) async fn seal(&mut self, snapshot: &SnapshotId, observation: &mut Observation) -> Result<(), Failure> {
        let (key, sealed) = (self.digest_key()?, self.spec.digest_of(snapshot).is_some());
        if sealed && self.memory.attempts.findings.is_some() {
            return Ok(());
        }
        // The recipients are not stored: the upload needs the hub anyway.
        let received = self.received.clone().filter(|received| received.order.standing == self.spec.record.standing);
        let received = received.ok_or_else(|| Failure::Passing("sealing waits for the hub's order".to_owned()))?;
        let mut contents = self.contents(observation).await?;
        contents.blockers.extend(observation.copy.refused_stops(&self.objects).await?);
        let (executor, mut objects, application) = (self.executor, contents.cleaned(), self.spec.application.clone());
        arrival::describe_source(&self.objects, &mut objects).await?;
        contents.blockers.extend(self.consign(snapshot, &mut objects).await?);
        let upload = async {
            let subject = Subject { application: &application, snapshot };
            match contents.blockers.first() {
                _ if sealed => Ok(None),
                Some(blocker) => Err(Failure::Refused(blocker.clone())),
                None => executor.snapshots.upload(subject, &objects, &received.order.recipients).await.map(Some),
            }
        };
        let (cluster, spec) = (self.objects.clone(), self.spec.clone());
        let shared = received.order.explains.then(|| delete::shared(&cluster, &spec, &contents.objects));
        let both = async { Ok(join(upload, OptionFuture::from(shared)).await) };
        let (uploaded, shared) = self.unless_overtaken(both).await?;
        let shared = shared.and_then(Result::ok).into_iter().flatten();
        let shared = shared.map(|(id, user)| format!("{id}: it is copied, and kept for {user}"));
        self.memory.attempts.findings = Some(Findings {
            moves: objects.iter().map(|object| object.id().to_string()).collect(),
            stays: shared.chain(contents.stays).collect(),
            blockers: contents.blockers,
            warnings: contents.warnings,
            ..Findings::default()
        });
        if let Some(earlier) = uploaded? {
            let (present, sizes) = (Digest::of_all(&objects), Digest::of_sizes(&objects));
            let stored = earlier.unwrap_or_else(|| present.clone());
            self.note_digest(snapshot, stored.keyed(&key), Some(sizes.clone()));
            if let Some(seen) = &mut self.seen {
                seen.changed = stored != present;
            }
            if let Some(around) = &mut self.memory.sight.around {
                around.digests = Some((present, sizes));
            }
        }
        Ok(())
    }

    pub(super) fn digest_key(&self) -> Result<DigestKey, Failure> {
        self.digest_key.clone().ok_or_else(|| Failure::Passing("the agent has not read its keys yet".to_owned()))
    }

    fn note_digest(&mut self, snapshot: &SnapshotId, digest: Digest, sizes: Option<Digest>) {
        self.memory.sealed = Some(SealedNote { snapshot: snapshot.clone(), digest, sizes });
        self.spec.sealed.clone_from(&self.memory.sealed);
    }

    /// The copy's contents, if they are those of the snapshot. Copies may differ in size, but the one that sealed a
    /// snapshot has changed if it was scaled since.
    pub(super) async fn equal_contents(
        &mut self,
        snapshot: &SnapshotId,
        observation: &mut Observation,
    ) -> Result<Contents, Failure> {
        let (executor, application) = (self.executor, self.spec.application.clone());
        let key = self.digest_key()?;
        if self.spec.digest_of(snapshot).is_none() {
            let digest = self
                .unless_overtaken(executor.snapshots.digest(Subject { application: &application, snapshot }))
                .await?;
            self.note_digest(snapshot, digest.keyed(&key), None);
        }
        let contents = self.contents(observation).await?;
        if !contents.complete {
            return Err(Failure::Refused(contents.blockers.join("; ")));
        }
        let sizes = self.spec.sealed.as_ref().and_then(|sealed| sealed.sizes.as_ref());
        let cleaned = contents.cleaned();
        let scaled = sizes.is_some_and(|sizes| *sizes != Digest::of_sizes(&cleaned));
        if scaled || self.spec.digest_of(snapshot) != Some(&Digest::of_all(&cleaned).keyed(&key)) {
            return Err(self.differs(snapshot));
        }
        Ok(contents)
    }

    fn differs(&self, snapshot: &SnapshotId) -> Failure {
        Failure::Refused(format!(
            "the copy of {} here differs from snapshot {snapshot}; compare the copies, and delete the one that is not wanted",
            self.spec.application
        ))
    }
}
