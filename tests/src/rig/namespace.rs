//! A namespace that belongs to one test.

use crate::fleet::Fleet;
use anyhow::Result;
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api,
    api::{DeleteParams, Patch, PatchParams},
};
use serde_json::json;
use std::{fmt, ops::Deref};

/// On the namespaces that tests make. Restoring the rig deletes those in the hub.
pub const TEST_LABEL: &str = "fleet.transship.dev/test";

/// A name that exists in every member. It is deleted on drop, so that finished tests leave no pods behind.
pub struct TestNamespace {
    name: String,
    fleet: Fleet,
    runtime: tokio::runtime::Handle,
}

impl TestNamespace {
    /// The name is `prefix` with a random ending.
    pub async fn create(fleet: &Fleet, prefix: &str) -> Result<Self> {
        let name = format!("{prefix}-{:06x}", fastrand::u32(..1 << 24));
        let label = Patch::Merge(json!({"metadata": {"labels": {TEST_LABEL: "true"}}}));
        let each = fleet.members().iter().map(async |cluster| {
            cluster.create_namespace(&name).await?;
            anyhow::Ok(Api::<Namespace>::all(cluster.client()).patch(&name, &PatchParams::default(), &label).await?)
        });
        futures::future::try_join_all(each).await?;
        Ok(Self { name, fleet: fleet.clone(), runtime: tokio::runtime::Handle::current() })
    }
}

impl Deref for TestNamespace {
    type Target = str;

    fn deref(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for TestNamespace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

impl Drop for TestNamespace {
    fn drop(&mut self) {
        let (name, fleet) = (self.name.clone(), self.fleet.clone());
        self.runtime.spawn(async move {
            let staging = format!("{name}--staging");
            for (cluster, name) in fleet.clusters().map(|cluster| (cluster, &name)).chain([(fleet.hub(), &staging)]) {
                // It may not exist there, and what a fault keeps from being deleted harms no other test.
                drop(Api::<Namespace>::all(cluster.client()).delete(name, &DeleteParams::default()).await);
            }
        });
    }
}
