//! Classifications and Migrations that name no Application, and the answers in Classifications' status.

use kube::{Api, ResourceExt};
use transship_api::{
    AppKey,
    ledger::Why,
    resources::{Classification, ClassificationStatus, Migration, MigrationStatus, Phase},
};
use transship_runtime::{CallError, call};

use crate::{
    adoption,
    cache::{Stores, as_hub, writable},
    planner::{Planner, stepping::world},
};

fn why_not_adopted(stores: &Stores, key: &AppKey) -> Option<String> {
    let name = &key.name;
    match (stores.site(&key.namespace), stores.application_for(&key.namespace, name)) {
        (Err(why), _) => Some(why),
        // An event is never passed over. Adopted twice, the workload moves nowhere and is still stopped where forbidden.
        (_, Some(other)) if other != *key && !stores.classifications.contains_key(key) => {
            Some(format!("{name} belongs to the Application {other}; use that name"))
        }
        (Ok(site), _) if !stores.is_listed(&site, name) => Some(format!(
            "no cluster of the environment {} has a workload {}/{name} in a namespace that is opened to its agent",
            site.environment, site.namespace
        )),
        _ => None,
    }
}

impl Planner {
    pub(in crate::planner) async fn handle_unadopted(&self, key: &AppKey) -> Result<(), CallError> {
        let (event, requests, why_not) = {
            let stores = self.hub.cache.read();
            let requests: Vec<Migration> = world::open_requests(&stores, key).into_iter().cloned().collect();
            (world::stored_event(&stores, key), requests, why_not_adopted(&stores, key))
        };
        let unknown_class = event.as_ref().and_then(|event| event.classification.clone().err());
        if (event.is_none() && requests.is_empty()) || self.hub.cache.read().is_closing(&key.namespace) {
            return Ok(());
        }
        let Some(why_not) = why_not.or(unknown_class.filter(|_| requests.is_empty())) else {
            return adoption::application(&self.hub, key).await;
        };
        self.memory.lock().waiting.insert(key.clone());
        if let Some(event) = event {
            self.answer_event(key, &event.revision, Err(&why_not)).await?;
        }
        for request in requests {
            let phase = if request.spec.dry_run || request.spec.abort { Phase::RolledBack } else { Phase::Blocked };
            let status =
                MigrationStatus { phase, code: Some(Why::NotFound), reason: why_not.clone(), ..Default::default() };
            self.write_migration(&request, status).await?;
        }
        Ok(())
    }

    /// Says in a Classification's status whether this revision of it is in force.
    pub(in crate::planner) async fn answer_event(
        &self,
        key: &AppKey,
        revision: &str,
        verdict: Result<(), &str>,
    ) -> Result<(), CallError> {
        let stored = self.hub.cache.read().classifications.get(key).cloned();
        let Some(stored) = stored.filter(|stored| stored.revision() == revision) else { return Ok(()) };
        let status = Some(ClassificationStatus {
            observed_generation: stored.metadata.generation.unwrap_or_default(),
            accepted: verdict.is_ok(),
            reason: verdict.err().unwrap_or_default().to_owned(),
        });
        if stored.status != status {
            let api = Api::<Classification>::namespaced(self.hub.client.clone(), key.namespace.as_str());
            let answered = Classification { status, ..writable(stored.as_ref()) };
            match call(api.replace_status(&stored.name_any(), &as_hub(), &answered)).await {
                Err(error) if error.is_not_found() => self.hub.cache.forget::<Classification>(key.clone()),
                written => drop(self.hub.cache.remember(written?)),
            }
        }
        Ok(())
    }
}
