//! Halting a copy and resuming it.

use futures::future::try_join_all;
use serde_json::{Value, json};
use transship_snapshot::{Kind, LEFT_BEHIND, Object, Stop, workload::Halting};

use super::{LocalCopy, Objects, SCAN_BEFORE_DELETING, Write, ago};
use crate::failure::Failure;

/// A controller's status updates race with a patch, but never for long.
const PATCH_ATTEMPTS: usize = 5;

impl LocalCopy {
    fn all_parts(&self) -> impl Iterator<Item = &Object> {
        self.workloads().iter().flat_map(|workload| self.parts(workload))
    }

    /// Takes each workload a step towards being halted. One that fails does not hold up the others.
    pub async fn halt(&self, objects: &Objects) -> Result<(), Failure> {
        let halts = self.all_parts().filter(|part| !part.is_halted()).map(|part| async move {
            match self.family.stop_of(part, &self.membership) {
                Stop::BuiltIn => halt_built_in(objects, part).await,
                Stop::Patch(stop) => {
                    objects.change(part, |it| Ok((!it.is_halted()).then(|| it.halting_by(&stop)))).await
                }
                Stop::Delete => self.put_away(objects, part).await,
                Stop::Impossible(why) => Err(Failure::Passing(why)),
            }
        });
        Objects::each(halts).await.into_iter().collect()
    }

    /// Saves a workload in a Secret, and deletes it if it is still as it was saved.
    async fn put_away(&self, objects: &Objects, workload: &Object) -> Result<(), Failure> {
        let secret = workload.saved_form();
        match objects.get(&secret.id()).await? {
            Some(earlier) => objects.patch(&earlier, json!({"data": secret.at("/data")})).await?,
            None => objects.create(&secret, Write::Real).await?,
        };
        // The garbage collector would take these along, and a stop loses nothing.
        let is_precious = |it: &Object| match workload.kind() {
            Kind::Pod => it.owner() == Some(workload.id()) && it.is_tied_by_hand(self.workloads()),
            _ => self.family.owns(it) && !it.is_tied_by_hand(self.workloads()),
        };
        let custom = match &self.scan {
            Some(scan) => scan.occupied.clone(),
            None => objects.scan(ago(SCAN_BEFORE_DELETING)).await?.occupied.clone(),
        };
        let kinds = Kind::movable().chain(custom).filter(|kind| match workload.kind() {
            Kind::Pod => !kind.is_workload(),
            _ => matches!(kind, Kind::PersistentVolumeClaim | Kind::Secret),
        });
        let owned = try_join_all(kinds.map(|kind| objects.list(kind, is_precious))).await?.concat();
        objects.disown(&owned, self.workloads()).await?;
        Ok(objects.delete(workload).await?)
    }

    pub async fn resume(&self, objects: &Objects) -> Result<(), Failure> {
        let resumes = self.all_parts().map(|part| async move {
            if !part.is_saved() {
                return objects.change(part, |part| Ok(part.resuming())).await;
            }
            let created = objects.create(&part.unassigned(), Write::Real).await?;
            objects.restore_managers(&created, part.managers()).await?;
            Ok(objects.delete(part).await?)
        });
        Objects::each(resumes).await.into_iter().collect::<Result<(), _>>()?;
        Ok(Objects::each(self.outdated.iter().map(|saved| objects.delete(saved)))
            .await
            .into_iter()
            .collect::<Result<(), _>>()?)
    }

    /// Lets go of the finished Jobs and pods. No destination has them, so they are not deleted.
    pub async fn leave_finished(&self, objects: &Objects) -> Result<(), Failure> {
        let leave = |it: &Object| {
            let mut patch = it.resuming().unwrap_or_default();
            patch["metadata"]["annotations"][LEFT_BEHIND] = "true".into();
            Ok(Some(patch))
        };
        let finished = self.workloads().iter().filter(|workload| workload.is_finished());
        Objects::each(finished.map(|workload| objects.change(workload, leave))).await.into_iter().collect()
    }

    /// Why the API server would refuse to stop a custom resource, as when its schema wants at least one replica.
    pub async fn refused_stops(&self, objects: &Objects) -> Result<Vec<String>, Failure> {
        let custom = self.workloads().iter().filter(|workload| workload.kind().is_custom() && !workload.is_halted());
        let trials = custom.map(|workload| async move {
            let Stop::Patch(stop) = self.family.stop_of(workload, &self.membership) else { return Ok(None) };
            match objects.patch_as(workload, workload.halting_by(&stop), Write::DryRun).await {
                Ok(stopped) if stopped.is_halted() => Ok(None),
                Ok(_) => Ok(Some("the API server would change or drop what its `stop` sets".to_owned())),
                Err(error) if error.cause.is_passing() => Err(Failure::from(error)),
                Err(error) => Ok(Some(error.cause.to_string())),
            }
            .map(|why| {
                why.map(|why| {
                    format!("{} cannot be stopped; give its kind another `stop` in spec.kinds: {why}", workload.id())
                })
            })
        });
        Objects::each(trials).await.into_iter().filter_map(Result::transpose).collect()
    }
}

async fn halt_built_in(objects: &Objects, part: &Object) -> Result<(), Failure> {
    // That saves the second write, which would hand the replicas back.
    if let (Some(manager), Halting::Patch(patch)) = (part.halts_as(), part.halting(&[])) {
        match objects.patch_for(manager, part, patch).await {
            Err(error) if error.cause.is_conflict() || error.cause.is_not_found() => {}
            patched => return Ok(patched?),
        }
    }
    let claims = match part.kind() {
        Kind::StatefulSet => objects.list(Kind::PersistentVolumeClaim, |_| true).await?,
        _ => Vec::new(),
    };
    let decide = |part: &Object| match part.halting(&claims) {
        Halting::Done => Ok(None),
        Halting::Patch(patch) => Ok(Some(patch)),
        Halting::AwaitClaims => {
            Err(Failure::Passing(format!("{} is stopped once its controller lets go of its claims", part.id())))
        }
    };
    objects.change(part, decide).await
}

impl Objects {
    /// Takes objects from their owners, so that deleting those leaves them. What a controller had made is marked, lest
    /// it be taken for a user's object.
    pub async fn disown(&self, owned: &[Object], members: &[Object]) -> Result<(), Failure> {
        let patch = |object: &Object| {
            let mut patch = json!({"metadata": {"ownerReferences": null}});
            if !object.is_tied_by_hand(members) {
                patch["metadata"]["annotations"][LEFT_BEHIND] = "true".into();
            }
            Ok(object.has_owner().then_some(patch))
        };
        Self::each(owned.iter().map(|object| self.change(object, patch))).await.into_iter().collect()
    }

    /// Patches an object as `decide` says, from a fresh read if it has changed meanwhile. Its fields keep their managers.
    pub async fn change(
        &self,
        object: &Object,
        decide: impl Fn(&Object) -> Result<Option<Value>, Failure>,
    ) -> Result<(), Failure> {
        let mut current = object.clone();
        for _ in 0..PATCH_ATTEMPTS {
            let Some(patch) = decide(&current)? else { return Ok(()) };
            match self.patch(&current, patch).await {
                Ok(written) => return Ok(self.restore_managers(&written, current.managers()).await?),
                Err(error) if error.cause.is_conflict() => match self.get(&object.id()).await? {
                    Some(fresh) if fresh.uid() == object.uid() => current = fresh,
                    _ => return Ok(()),
                },
                Err(error) if error.cause.is_not_found() => return Ok(()),
                Err(error) => return Err(error.into()),
            }
        }
        Err(Failure::Passing(format!("{} keeps changing", object.id())))
    }
}
