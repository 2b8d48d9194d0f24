//! What lies around an application's workloads: what would move with them, and the data that outlasts them.

use std::collections::BTreeSet;

use transship_api::{
    ledger::{Endpoint, Storage},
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
    /// Of the contents and of their sizes. Present once a snapshot of them is sealed, if every kind could be read.
    pub digests: Option<(Digest, Digest)>,
    pub storage: Storage,
    /// Absent if some kind could not be read.
    pub endpoints: Option<Vec<Endpoint>>,
    /// The objects that offer the endpoints, and their versions.
    entrances: Vec<(ObjectId, String)>,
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
        let cleaned = (spec.standing_seal().is_some() && contents.complete).then(|| contents.cleaned());
        let endpoints = contents.complete.then(|| endpoints(&contents.objects));
        let entrances = contents.objects.iter().filter(|it| endpoints.iter().flatten().any(|end| it.offers(end)));
        let around = Self {
            blockers: contents.blockers.clone(),
            warnings: contents.warnings.clone(),
            gitops: contents.gitops.clone(),
            terms: want.terms.clone(),
            digests: cleaned.map(|cleaned| (Digest::of_all(&cleaned), Digest::of_sizes(&cleaned))),
            storage: volumes::storage(&contents.claims, &contents.objects),
            entrances: entrances.map(|object| (object.id(), object.resource_version().to_owned())).collect(),
            endpoints,
            data: contents.data.iter().chain(earlier).take(limits::SNAPSHOT_OBJECTS).cloned().collect(),
            unread_data: contents.unread_data.clone(),
        };
        Ok((around, contents))
    }

    /// Whether every endpoint is as it was read. No watch tells when one gets its address.
    pub async fn has_current_endpoints(&self, objects: &Objects) -> bool {
        let reads = self.entrances.iter().map(async |(id, version)| {
            objects.get(id).await.is_ok_and(|live| live.is_some_and(|live| live.resource_version() == version))
        });
        !Objects::each(reads).await.contains(&false)
    }

    /// The kinds of data that may remain unseen, as a report lists them.
    pub fn unread(&self) -> impl Iterator<Item = String> {
        self.unread_data.iter().map(|kind| format!("{} that the agent may not read", kind.plural()))
    }
}
