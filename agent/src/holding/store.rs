//! Reading and writing Holdings. Every write is conditional on the version that was read.

use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, PostParams},
};
use transship_api::{AppKey, Moment, Namespace};
use transship_runtime::{CallError, call};

use super::{GUARDED, Holding, HoldingSpec};
use crate::guard::Rule;

#[derive(Clone)]
pub struct Holdings(Api<Holding>);

fn name(application: &AppKey) -> String {
    format!("{}.{}", application.namespace, application.name)
}

impl Holdings {
    pub fn new(client: Client, namespace: &Namespace) -> Self {
        Self(Api::namespaced(client, namespace.as_str()))
    }

    pub fn api(&self) -> Api<Holding> {
        self.0.clone()
    }

    pub async fn get(&self, application: &AppKey) -> Result<Option<Holding>, CallError> {
        call(self.0.get_opt(&name(application))).await
    }

    pub async fn list(&self) -> Result<Vec<Holding>, CallError> {
        Ok(call(self.0.list(&ListParams::default())).await?.items)
    }

    /// Stores `spec` in place of `stored`, with the guard switched as it says. It writes only what differs.
    pub async fn store(&self, stored: Option<&Holding>, spec: &HoldingSpec, now: Moment) -> Result<Holding, CallError> {
        let name = name(&spec.application);
        let mut holding = Holding::new(&name, HoldingSpec { guard: Rule::of(spec, now), ..spec.clone() });
        if let Some(stored) = stored {
            holding.metadata = stored.metadata.clone();
        }
        match holding.spec.guard {
            Some(_) => holding.labels_mut().insert(GUARDED.to_owned(), "true".to_owned()),
            None => holding.labels_mut().remove(GUARDED),
        };
        match stored {
            Some(stored) if stored.spec == holding.spec && stored.labels() == holding.labels() => Ok(holding),
            Some(_) => {
                // One empty entry clears them, and the API server then stops working out who wrote which field.
                holding.metadata.managed_fields = Some(vec![Default::default()]);
                call(self.0.replace(&name, &PostParams::default(), &holding)).await
            }
            None => call(self.0.create(&PostParams::default(), &holding)).await,
        }
    }
}
