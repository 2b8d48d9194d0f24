//! Brings a System's manifests into the fleet as `transship deploy` would: an Application, its classification, a
//! Migration, and the sealed objects once that asks for them. Every step looks first at what is there.

use std::sync::Arc;

use kube::{Api, ResourceExt, api::DeleteParams};
use serde_json::json;
use transship_api::{
    AppKey, Labels,
    identity::{SigningKey, short_digest},
    ledger::Why,
    resources::{
        Application, ApplicationSpec, Classification, ClassificationSpec, Migration, MigrationSpec, Parcel, RETRY,
        SYSTEM_LABEL, System, Workloads,
    },
};
use transship_runtime::{CallError, call, now};
use transship_snapshot::seal::seal_manifests;
use transship_system::Rendered;

use crate::{
    cache::{Cached, as_hub, merge_as_hub},
    planner::Planner,
};

/// On a Migration that deploys a component: a digest of its manifests.
const DEPLOYS: &str = "transship.dev/deploys";

/// Without its digest, it cannot pass for one that a user has aborted.
fn withdrawal() -> serde_json::Value {
    json!({"spec": {"abort": true}, "metadata": {"annotations": {DEPLOYS: null}}})
}

impl Planner {
    fn api<K: kube::Resource<Scope = kube::core::NamespaceResourceScope, DynamicType = ()>>(
        &self,
        key: &AppKey,
    ) -> Api<K> {
        Api::namespaced(self.hub.client.clone(), key.namespace.as_str())
    }

    /// Deployments of other components than these are withdrawn. With `None`, all stay as they are.
    pub(super) async fn deploy_components(
        &self,
        key: &AppKey,
        system: &System,
        all: Option<&[Rendered]>,
    ) -> anyhow::Result<()> {
        let Some(all) = all else { return Ok(()) };
        let is_ours =
            |it: &&Arc<Migration>| it.labels().get(SYSTEM_LABEL).map(String::as_str) == Some(key.name.as_str());
        let mut ours: Vec<Arc<Migration>> =
            self.hub.cache.read().migrations_in(&key.namespace).filter(is_ours).cloned().collect();
        ours.sort_by_key(|migration| {
            (!migration.phase().has_ended(), migration.creation_timestamp(), migration.name_any())
        });
        let deployed =
            || all.iter().zip(&system.spec.components).filter(|(rendered, _)| !rendered.manifests.is_empty());
        for open in ours.iter().filter(|it| !it.phase().has_ended() && !it.spec.abort) {
            // It runs already, and was found only after the Migration was made.
            let is_needless = open.status.as_ref().is_some_and(|status| !status.from.is_empty());
            if is_needless || deployed().all(|(rendered, _)| rendered.application != open.spec.application) {
                self.change(key, open.as_ref(), withdrawal()).await?;
            }
        }
        for (rendered, component) in deployed() {
            let member = AppKey { namespace: key.namespace.clone(), name: rendered.application.clone() };
            let labels = Labels::from([(SYSTEM_LABEL.to_owned(), key.name.to_string())]);
            let application = self.declare(&member, rendered, &labels).await?;
            if application.ledger().is_none_or(|ledger| !ledger.homes.is_empty() || ledger.survey.is_some()) {
                continue;
            }
            if let Some(classification) = component.classification.clone() {
                self.classify_first(&member, &application, classification).await?;
            }
            let earlier: Vec<&Migration> =
                ours.iter().filter(|it| it.spec.application == member.name).map(AsRef::as_ref).collect();
            self.deploy((&member, &application), rendered, &earlier, labels).await?;
        }
        Ok(())
    }

    async fn change<K>(&self, key: &AppKey, object: &K, patch: serde_json::Value) -> Result<(), CallError>
    where
        K: Cached<Scope = kube::core::NamespaceResourceScope> + Clone + serde::de::DeserializeOwned + std::fmt::Debug,
    {
        self.hub.cache.remember(merge_as_hub(&self.api::<K>(key), &object.name_any(), &patch).await?);
        Ok(())
    }

    /// The rest of the Application's spec is its users' to set. A workload that has run stays a member.
    async fn declare(
        &self,
        member: &AppKey,
        rendered: &Rendered,
        labels: &Labels,
    ) -> Result<Arc<Application>, CallError> {
        let (known, mut names) = (self.hub.cache.read().applications.get(member).cloned(), rendered.members());
        let Some(known) = known else {
            let spec = ApplicationSpec { workloads: Workloads { names, ..Workloads::default() }, ..Default::default() };
            let mut application = Application::new(member.name.as_str(), spec);
            application.metadata.labels = Some(labels.clone());
            let created = call(self.api(member).create(&as_hub(), &application)).await?;
            self.hub.cache.remember::<Application>(created.clone());
            return Ok(Arc::new(created));
        };
        names.retain(|name| !known.spec.workloads.names.contains(name));
        if !names.is_empty() {
            names.extend(known.spec.workloads.names.iter().cloned());
            self.change(member, known.as_ref(), json!({"spec": {"workloads": {"names": names}}})).await?;
        }
        Ok(known)
    }

    /// A System never replaces an event, nor brings back one that was deleted.
    async fn classify_first(
        &self,
        member: &AppKey,
        application: &Application,
        classification: String,
    ) -> Result<(), CallError> {
        if application.ledger().is_none_or(|it| it.event.is_none())
            && !self.hub.cache.read().classifications.contains_key(member)
        {
            let spec = ClassificationSpec { classification, sequence: None, time: Some(now()) };
            let event = Classification::new(member.name.as_str(), spec);
            self.hub.cache.remember(call(self.api(member).create(&as_hub(), &event)).await?);
        }
        Ok(())
    }

    /// `earlier` are the System's Migrations for this component, the latest last.
    async fn deploy(
        &self,
        (member, application): (&AppKey, &Application),
        rendered: &Rendered,
        earlier: &[&Migration],
        labels: Labels,
    ) -> anyhow::Result<()> {
        let objects = rendered.objects();
        let digest = short_digest(json!(objects).to_string().as_bytes());
        let is_same = earlier.last().is_some_and(|last| last.annotations().get(DEPLOYS) == Some(&digest));
        match earlier.last() {
            Some(open) if !open.phase().has_ended() && is_same => {
                let Some(upload) = open.awaited_upload() else { return Ok(()) };
                let sealed = seal_manifests(upload, &objects, &SigningKey::generate()?)?;
                let (parcels, naming) = Parcel::split(&upload.snapshot, &sealed);
                for parcel in &parcels {
                    call(self.api(member).create(&as_hub(), parcel)).await?;
                }
                return Ok(self.change(member, *open, naming).await?);
            }
            Some(open) if !open.phase().has_ended() && open.spec.abort => return Ok(()),
            Some(open) if !open.phase().has_ended() => {
                return Ok(self.change(member, *open, withdrawal()).await?);
            }
            // A user's abort stands until the manifest changes or the Migration is deleted.
            Some(ended) if is_same && ended.status.as_ref().is_some_and(|it| it.code == Some(Why::Aborted)) => {
                return Ok(());
            }
            // What failed before says nothing of the new manifest.
            Some(_) if !is_same => {
                self.change(member, application, json!({"metadata": {"annotations": {RETRY: digest}}})).await?
            }
            _ => {}
        }
        let deploy = Some(rendered.summary());
        let spec =
            MigrationSpec { application: member.name.clone(), to: Vec::new(), dry_run: false, abort: false, deploy };
        // One name for each attempt, so that a cache that lags cannot make two.
        let after = earlier.last().and_then(|last| last.uid()).unwrap_or_default();
        let name = format!("{}-deploy-{:.8}", member.name, short_digest(format!("{after}{digest}").as_bytes()));
        let mut migration = Migration::new(&name, spec);
        (migration.metadata.labels, migration.metadata.annotations) =
            (Some(labels), Some([(DEPLOYS.to_owned(), digest)].into()));
        self.hub.cache.remember(call(self.api(member).create(&as_hub(), &migration)).await?);
        // The last failure stays to be read.
        for old in earlier.iter().rev().skip(1) {
            call(self.api::<Migration>(member).delete(&old.name_any(), &DeleteParams::default())).await?;
        }
        Ok(())
    }
}
