//! Strict server-side dry runs of objects and of their pods, and what quotas would be charged for them.

use std::mem::take;

use futures::join;
use serde_json::{Value, json};
use transship_api::resources::Volumes;
use transship_snapshot::{
    Kind, Object,
    check::{Charge, Check, pod_of},
};

use super::{Arrival, offers, refusal};
use crate::{
    cluster::{ApiError, Objects, Write},
    failure::Failure,
};

/// Lets a dry run pass the guard, which stays on in a cluster that the application has left.
const CHECK: &str = "transship.dev/check";

#[derive(Default)]
pub(super) struct Trials {
    refusals: Vec<String>,
    quotas: Vec<Object>,
    /// Each as admission would leave it, with defaults and sidecars, its resource, and how many of it there would be.
    made: Vec<(Object, String, u64)>,
}

impl Trials {
    pub fn judge(self, check: &mut Check) {
        let charges: Vec<Charge> =
            self.made.iter().map(|(object, name, count)| (object, name.as_str(), *count)).collect();
        self.quotas.iter().for_each(|quota| check.quota(quota, &charges));
        self.refusals.into_iter().for_each(|reason| check.block(reason));
    }
}

impl Arrival<'_> {
    /// No dry run works in a namespace that does not exist.
    pub(super) async fn try_out(&self, objects: &[&Object]) -> Result<Trials, Failure> {
        if !self.has_namespace {
            return Ok(Trials::default());
        }
        let own = objects.iter().map(|object| ((*object).clone(), *object, 1));
        let pods = objects.iter().filter_map(|object| Some((pod_of(object)?, *object, object.demand().count.into())));
        let pods = pods.filter(|(_, _, count)| *count > 0);
        let trials = own.chain(pods).map(|(tried, of, count)| async move {
            let outcome = match self.dry_run(&tried, of, objects).await {
                Err(error) if error.lacks_default_account() => {
                    let namespace = &self.cluster.namespace;
                    return Err(Failure::Passing(format!("namespace {namespace} has no default account yet")));
                }
                outcome => refusal(outcome)?,
            };
            Ok::<_, Failure>((outcome, tried, of, count))
        });
        let (outcomes, quotas) = join!(Objects::each(trials), self.quotas());
        let mut trials = Trials::default();
        match refusal(quotas)? {
            Ok(quotas) => trials.quotas = quotas,
            Err(reason) => trials.refusals.push(reason),
        }
        for outcome in outcomes {
            let (outcome, tried, of, count) = outcome?;
            let made = outcome.map_err(|reason| trials.refusals.push(reason)).unwrap_or(tried);
            if trials.quotas.is_empty() {
                continue;
            }
            // Claims that come with their data are among the objects, and are charged as such.
            if of.kind() == Kind::StatefulSet
                && made.kind() == Kind::Pod
                && self.order.rules.volumes != Some(Volumes::Copy)
            {
                let templates = of.at("/spec/volumeClaimTemplates").as_array().into_iter().flatten();
                let claims =
                    templates.filter_map(|it| Some(Object::new(Kind::PersistentVolumeClaim, it.as_object()?.clone())));
                trials.made.extend(claims.map(|claim| (claim, String::new(), count)));
            }
            let plural = self.cluster.served(made.kind()).await?.map(|served| served.plural).unwrap_or_default();
            let resource = format!("{plural}.{}", made.kind().group()).trim_end_matches('.').to_owned();
            trials.made.push((made, resource, count));
        }
        Ok(trials)
    }

    async fn quotas(&self) -> Result<Vec<Object>, ApiError> {
        let path = format!("/api/v1/namespaces/{}/resourcequotas", self.cluster.namespace);
        let read =
            |mut quota: Value| Some(Object::new(Kind::new("ResourceQuota", "").ok()?, take(quota.as_object_mut()?)));
        offers::list(self.cluster, &path, read).await
    }

    /// Tries `object`, which is `of` or one of its pods, as if all that is `coming` were there.
    async fn dry_run(&self, object: &Object, of: &Object, coming: &[&Object]) -> Result<Object, ApiError> {
        let is_coming = |kind, name| coming.iter().any(|other| other.kind() == kind && other.name() == name);
        let mut tried = object.unmanaged();
        tried.merge(&json!({"metadata": {"annotations": {CHECK: "true"}}}));
        if object.kind() == Kind::Pod && is_coming(Kind::ServiceAccount, object.text("/spec/serviceAccountName")) {
            tried.merge(&json!({"spec": {"serviceAccountName": null, "serviceAccount": null}}));
        }
        match self.cluster.create(&tried, Write::DryRun).await {
            // The API server weighs a binding by its Role, and the Role's own dry run has weighed that.
            Err(error) if error.cause.is_not_found() && is_coming(Kind::Role, object.text("/roleRef/name")) => {
                Ok(tried)
            }
            // The name is looked at last, so all else has passed.
            Err(error) if error.cause.is_conflict() && self.links.contains_key(&object.id()) => Ok(tried),
            Err(error) if object.kind() != of.kind() => {
                Err(ApiError::new(format_args!("create the pods of {}", of.id()), error.cause))
            }
            outcome => outcome,
        }
    }
}
