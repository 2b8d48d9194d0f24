//! One manifest, in the form in which an agent creates it.

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};
use transship_api::{AppName, shorten};
use transship_snapshot::{APPLICATION, Kind, Object};

use transship_manifests::{Manifest, check_texts};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Half of what Kubernetes allows for all annotations of an object.
const LAST_APPLIED_BYTES: usize = 128 << 10;

pub fn as_written(manifest: &Manifest) -> Result<Object> {
    ensure!(
        !Kind::new(manifest.kind(), manifest.group()).is_ok_and(Kind::is_cluster_wide),
        "it belongs to a whole cluster; take it out of the files, and have the clusters' owners apply it"
    );
    let mut fields = manifest.json.as_object().cloned().unwrap_or_default();
    if (manifest.group(), manifest.kind()) == ("", "Secret") {
        encode_secret(&mut fields)?;
    }
    let mut object = Object::try_from(fields).map_err(|cause| anyhow!("{cause}"))?;
    if object.kind() == Kind::ConfigMap {
        check_texts(object.at("/data")).context("data")?;
    }
    // What `kubectl get` printed is cleaned as the live object would be.
    if !object.uid().is_empty() {
        object = object.cleaned();
    }
    object.forget_origin();
    Ok(object)
}

/// Does what the API server would with `stringData`, here where a mistake can be named without being sent.
fn encode_secret(secret: &mut Map<String, Value>) -> Result<()> {
    let mut data = Map::new();
    for field in ["data", "stringData"] {
        let values = secret.remove(field).unwrap_or_default();
        check_texts(&values).context(field)?;
        for (key, value) in values.as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            let encoded = if field == "data" { text.replace(['\r', '\n'], "") } else { BASE64_STANDARD.encode(text) };
            let key_shown = shorten(key, 80);
            ensure!(
                BASE64_STANDARD.decode(&encoded).is_ok(),
                "data: {key_shown} is not base64; put it under stringData"
            );
            data.insert(key.clone(), encoded.into());
        }
    }
    secret.extend((!data.is_empty()).then(|| ("data".to_owned(), data.into())));
    Ok(())
}

/// With the record that `kubectl apply` leaves, so that a later one knows which fields to remove. `owner` is no part
/// of that record, so it stays.
pub fn as_applied(written: &Object, owner: Option<&AppName>) -> Object {
    let mut object = written.clone();
    let record = written.json().to_string() + "\n";
    let record =
        (record.len() <= LAST_APPLIED_BYTES && written.at("/metadata/managedFields").is_null()).then_some(record);
    for (key, value) in [(LAST_APPLIED, record), (APPLICATION, owner.map(AppName::to_string))] {
        if let Some(value) = value {
            object.merge(&json!({"metadata": {"annotations": {key: value}}}));
        }
    }
    object
}

pub fn without_secrets(object: &Object) -> Value {
    let keys = || object.at("/data").as_object().map(|data| data.keys().collect::<Vec<_>>());
    if object.kind() == Kind::Secret { json!([object.id().to_string(), keys()]) } else { object.json().clone() }
}
