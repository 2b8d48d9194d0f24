//! What lies around an application's workloads: what would move with them, and the data that outlasts them.

use std::collections::BTreeSet;

use transship_api::{
    ledger::{Endpoint, Storage, TaskKind},
    limits,
};
use transship_snapshot::{Contents, Digest, Kind, ObjectId, endpoints, volumes};

use crate::{
    cluster::{ApiError, LocalCopy, Objects},
    holding::HoldingSpec,
};

/// What is kept from one step to the next, since finding it costs many reads.
pub struct Around {
    pub blockers: Vec<String>,
    pub warnings: Vec<String>,
    pub gitops: Vec<String>,
    /// Those of the order under which it was read.
    pub terms: String,
    /// Of the contents and of their sizes. Present under the task `Seal`, if every kind could be read.
    pub digests: Option<(Digest, Digest)>,
    pub storage: Storage,
    /// Absent if some kind could not be read.
    pub endpoints: Option<Vec<Endpoint>>,
    /// The claims and Secrets that the application has or had, unless they are known to be gone.
    pub data: BTreeSet<ObjectId>,
    unread_data: Vec<Kind>,
}

impl Around {
    /// With `prune`, it also asks whether the data that the workloads no longer use is still there.
    pub async fn read(
        objects: &Objects,
        copy: &LocalCopy,
        spec: &HoldingSpec,
        prune: bool,
    ) -> Result<(Self, Contents), ApiError> {
        let contents = copy.contents(objects).await?;
        let earlier = spec.data.difference(&contents.data).map(|id| async move {
            // One that cannot be read is not known to be gone.
            let gone = prune && matches!(objects.or_absent(objects.get(id).await).await, Ok(None));
            (!gone).then_some(id)
        });
        let earlier = Objects::each(earlier).await.into_iter().flatten();
        let want = &spec.record.standing.want;
        let is_sealing = want.task.as_ref().is_some_and(|task| task.kind == TaskKind::Seal);
        let cleaned = (is_sealing && contents.complete).then(|| contents.cleaned());
        let around = Self {
            blockers: contents.blockers.clone(),
            warnings: contents.warnings.clone(),
            gitops: contents.gitops.clone(),
            terms: want.terms.clone(),
            digests: cleaned.map(|cleaned| (Digest::of_all(&cleaned), Digest::of_sizes(&cleaned))),
            storage: volumes::storage(&contents.claims, &contents.objects),
            endpoints: contents.complete.then(|| endpoints(&contents.objects)),
            data: contents.data.iter().chain(earlier).take(limits::SNAPSHOT_OBJECTS).cloned().collect(),
            unread_data: contents.unread_data.clone(),
        };
        Ok((around, contents))
    }

    /// The kinds of data that may remain unseen, as a report lists them.
    pub fn unread(&self) -> impl Iterator<Item = String> {
        self.unread_data.iter().map(|kind| format!("{} that the agent may not read", kind.plural()))
    }
}
