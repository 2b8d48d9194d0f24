//! An operator that is a black box: only names, labels and times tell what it has made.

use anyhow::Result;
use kube::{Client, ResourceExt, api::DynamicObject};
use serde_json::json;

pub(super) async fn reconcile(client: &Client, keycloak: &DynamicObject) -> Result<()> {
    let name = format!("{}-keycloak", keycloak.name_any());
    let wanted = super::wanted(keycloak, &name, &json!({"instance": name}))?;
    super::apply(client, keycloak, &wanted).await.map(drop)
}
