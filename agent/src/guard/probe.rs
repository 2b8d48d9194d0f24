//! Asking the API server what the guard does, by a dry run.

use std::time::Duration;

use serde_json::{Map, json};
use transship_api::AppKey;
use transship_snapshot::{Kind, Object};

use super::{Rule, probe_name, refused};
use crate::cluster::{ApiError, Objects, Write};

/// The API server learns of a changed rule within about this time. Asking again is far cheaper than taking the step again.
const LAGS: [Duration; 3] = [Duration::from_millis(5), Duration::from_millis(15), Duration::from_millis(45)];

/// Whether the guard is on. With a `wanted` rule, only that very rule counts. With none, any of this application does.
pub async fn probe(objects: &Objects, application: &AppKey, wanted: Option<&Rule>) -> Result<bool, ApiError> {
    let (trial, mut lags) = (deployment(&probe_name(application)), LAGS.into_iter());
    let (error, message) = loop {
        let Err(error) = objects.create(&trial, Write::DryRun).await else { return Ok(false) };
        let message = error.cause.to_string();
        if !refused(application, &message) {
            break (error, message);
        }
        let is_wanted = wanted.is_none_or(|rule| message.contains(&rule.message));
        match lags.next().filter(|_| !is_wanted) {
            Some(lag) => tokio::time::sleep(lag).await,
            None => return Ok(is_wanted),
        }
    };
    if error.cause.is_passing() {
        return Err(error);
    }
    // Nothing can be created in a namespace that is missing or on its way out, so the stored state counts.
    if message.contains("because it is being terminated") || !objects.namespace_exists().await? {
        return Ok(wanted.is_some());
    }
    if wanted.is_some() { Err(error) } else { Ok(false) }
}

/// A Deployment that asks for nothing and meets the restricted pod security standard.
fn deployment(name: &str) -> Object {
    let labels = json!({"agent.transship.dev/probe": name});
    let security = json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let pod = json!({"containers": [{"name": "probe", "image": "probe.invalid/none:0", "securityContext": security}]});
    let mut deployment = Object::new(Kind::Deployment, Map::new());
    deployment.merge(&json!({
        "metadata": {"name": name},
        "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    }));
    deployment
}
