//! Fresh reads and conditional writes of users' objects in one namespace, as raw JSON.

use std::{fmt::Display, sync::Arc, time::Duration};

use http::{Method, header};
use kube::{
    Client,
    api::{ListParams, ObjectList},
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};
use transship_api::Namespace;
use transship_runtime::{CallError, call};
use transship_snapshot::{Kind, Object, ObjectId};

use super::catalog::{Catalog, Served, ago};
use crate::failure::Failure;

/// Small pages keep a large list from being in memory all at once.
const PAGE: u32 = 250;
/// How long a kind is taken to be served as it was, and how long to be missing.
const SERVED_FOR: Duration = Duration::from_secs(10);
const MISSING_FOR: Duration = Duration::from_millis(500);
const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const MANAGER: &str = "fieldManager=transship";

#[derive(Debug, thiserror::Error)]
#[error("cannot {what}: {cause}")]
pub struct ApiError {
    what: String,
    pub cause: CallError,
}

impl ApiError {
    pub fn new(what: impl Display, cause: CallError) -> Self {
        Self { what: what.to_string(), cause }
    }

    /// The API server's message about a Secret may quote its values, so only the kind of refusal is kept.
    fn about(verb: &str, id: &ObjectId, mut cause: CallError) -> Self {
        if let (Kind::Secret, CallError::Refused { code, reason, message }) = (id.kind, &mut cause) {
            *message = format!("{code} {reason}; the API server's message is withheld, so try it with kubectl");
        }
        Self::new(format_args!("{verb} {id}"), cause)
    }

    /// Whether a pod was refused only because its namespace is so new.
    pub fn lacks_default_account(&self) -> bool {
        self.cause.to_string().contains(r#"serviceaccount "default" not found"#)
    }

    pub fn is_forbidden(&self) -> bool {
        self.cause.code() == Some(403)
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        if error.cause.is_passing() { Self::Passing(error.to_string()) } else { Self::Refused(error.to_string()) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Real,
    DryRun,
}

impl Write {
    pub(super) fn query(self) -> String {
        format!("{MANAGER}&fieldValidation=Strict{}", if self == Self::DryRun { "&dryRun=All" } else { "" })
    }
}

#[derive(Clone)]
pub struct Objects {
    pub client: Client,
    pub namespace: Namespace,
    pub catalog: Arc<Catalog>,
}

/// Names come from users' objects, so anything but letters, digits, `-` and inner dots is escaped.
fn escaped(name: &str) -> String {
    let plain = |at: usize, byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || (byte == b'.' && at > 0);
    let escape = |(at, byte)| if plain(at, byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    name.bytes().enumerate().map(escape).collect()
}

impl Objects {
    /// `None` if this cluster does not serve the kind.
    pub async fn served(&self, kind: Kind) -> Result<Option<Served>, ApiError> {
        if !kind.is_custom() {
            let (plural, api_versions) = (kind.plural().to_owned(), vec![kind.api_version().to_owned()]);
            return Ok(Some(Served { plural, api_versions, namespaced: true, stored: true, scalable: false }));
        }
        let mut kinds = self.catalog.kinds(&self.client, ago(SERVED_FOR)).await?;
        if !kinds.served.contains_key(&kind) {
            kinds = self.catalog.kinds(&self.client, ago(MISSING_FOR)).await?;
        }
        match kinds.served.get(&kind) {
            None if kinds.stale.contains(kind.group()) => {
                Err(ApiError::new(format_args!("find {kind}"), CallError::NoAnswer("its group is down".to_owned())))
            }
            served => Ok(served.cloned()),
        }
    }

    /// Where objects of a kind are, in the given version or else the preferred one.
    async fn collection(&self, kind: Kind, api_version: Option<&str>) -> Result<Option<String>, ApiError> {
        let Some(served) = self.served(kind).await?.filter(|served| served.namespaced) else { return Ok(None) };
        let root = if kind.group().is_empty() { "api" } else { "apis" };
        let version = served.api_versions.iter().find(|served| api_version.is_none_or(|wanted| wanted == *served));
        Ok(version.map(|version| format!("/{root}/{version}/namespaces/{}/{}", self.namespace, served.plural)))
    }

    /// The collection that takes this object as it is written.
    async fn home(&self, verb: &str, object: &Object) -> Result<String, ApiError> {
        let version = Some(object.text("/apiVersion")).filter(|version| !version.is_empty());
        self.collection(object.kind(), version).await?.ok_or_else(|| {
            let (name, version) = (object.kind().name(), version.unwrap_or_default());
            let message = format!("this cluster serves no namespaced {name} in {version}; install its definition");
            let cause = CallError::Refused { code: 400, reason: "NotServed".to_owned(), message };
            ApiError::new(format_args!("{verb} {}", object.id()), cause)
        })
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: String,
        body: Option<&Value>,
    ) -> Result<T, CallError> {
        let content = if method == Method::PATCH { "application/merge-patch+json" } else { JSON };
        let request = http::Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, content);
        let request = request.body(body.map(|body| body.to_string().into_bytes()).unwrap_or_default());
        call(async { self.client.request(request.map_err(kube::Error::HttpError)?).await }).await
    }

    /// Lists page by page, and keeps what `keep` returns. A kind that is not served has no objects.
    async fn pages<T: Clone + DeserializeOwned, U>(
        &self,
        kind: Kind,
        (accept, labels): (&'static str, &str),
        keep: impl Fn(T) -> Option<U>,
    ) -> Result<Vec<U>, ApiError> {
        let (mut kept, mut params) = (Vec::new(), ListParams::default().limit(PAGE));
        params.label_selector = Some(labels.to_owned()).filter(|labels| !labels.is_empty());
        let Some(collection) = self.collection(kind, None).await? else { return Ok(kept) };
        loop {
            let page = call(async {
                let request = kube::core::Request::new(&collection).list(&params);
                let mut request = request.map_err(kube::Error::BuildRequest)?;
                request.headers_mut().insert(header::ACCEPT, header::HeaderValue::from_static(accept));
                self.client.request::<ObjectList<T>>(request).await
            });
            let page = page.await.map_err(|cause| ApiError::new(format_args!("list {}", kind.plural()), cause))?;
            kept.extend(page.items.into_iter().filter_map(&keep));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(kept);
            }
        }
    }

    pub(super) async fn has_any(&self, kind: Kind) -> Result<bool, ApiError> {
        let Some(collection) = self.collection(kind, None).await? else { return Ok(false) };
        let page = self.send::<ObjectList<IgnoredAny>>(Method::GET, format!("{collection}?limit=1"), None).await;
        Ok(!page.map_err(|cause| ApiError::new(format_args!("list {kind}"), cause))?.items.is_empty())
    }

    pub async fn list_as<T: Clone + DeserializeOwned>(
        &self,
        kind: Kind,
        keep: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, ApiError> {
        self.pages(kind, (JSON, ""), |item| Some(item).filter(&keep)).await
    }

    /// Of Secrets and ConfigMaps, it returns only the metadata.
    pub async fn list(&self, kind: Kind, keep: impl Fn(&Object) -> bool) -> Result<Vec<Object>, ApiError> {
        let accept = if matches!(kind, Kind::Secret | Kind::ConfigMap) { METADATA_ONLY } else { JSON };
        self.pages(kind, (accept, ""), |fields| Some(Object::new(kind, fields)).filter(&keep)).await
    }

    /// Whole objects, by a label selector.
    pub async fn list_labelled(&self, kind: Kind, labels: &str) -> Result<Vec<Object>, ApiError> {
        self.pages(kind, (JSON, labels), |fields| Some(Object::new(kind, fields))).await
    }

    /// In the version that this cluster prefers.
    pub async fn get(&self, id: &ObjectId) -> Result<Option<Object>, ApiError> {
        self.get_in(id, None).await
    }

    /// `None` also if the kind or the version is not served.
    pub async fn get_in(&self, id: &ObjectId, api_version: Option<&str>) -> Result<Option<Object>, ApiError> {
        let Some(collection) = self.collection(id.kind, api_version).await? else { return Ok(None) };
        match self.send::<Map<String, Value>>(Method::GET, format!("{collection}/{}", escaped(&id.name)), None).await {
            Ok(fields) => Ok(Some(Object::new(id.kind, fields))),
            Err(cause) if cause.is_not_found() => Ok(None),
            Err(cause) => Err(ApiError::about("read", id, cause)),
        }
    }

    async fn write(&self, method: Method, object: &Object, body: &Value, write: Write) -> Result<Object, ApiError> {
        let (verb, name) = match method {
            Method::POST => ("create", String::new()),
            _ => ("update", format!("/{}", escaped(object.name()))),
        };
        let path = format!("{}{name}?{}", self.home(verb, object).await?, write.query());
        let written = self.send(method, path, Some(body)).await;
        written
            .map(|fields| Object::new(object.kind(), fields))
            .map_err(|cause| ApiError::about(verb, &object.id(), cause))
    }

    /// Returns the object as the API server made it. Its `managedFields` are not sent: see [`Self::restore_managers`].
    pub async fn create(&self, object: &Object, write: Write) -> Result<Object, ApiError> {
        self.write(Method::POST, object, object.unmanaged().json(), write).await
    }

    /// Applies a merge patch, if the object is still as it was read.
    pub async fn patch(&self, object: &Object, patch: Value) -> Result<Object, ApiError> {
        self.patch_as(object, patch, Write::Real).await
    }

    pub async fn patch_as(&self, object: &Object, mut patch: Value, write: Write) -> Result<Object, ApiError> {
        patch["metadata"]["resourceVersion"] = object.resource_version().into();
        self.write(Method::PATCH, object, &patch, write).await
    }

    /// As [`Self::patch`], under the name of a field manager that the object has.
    pub(super) async fn patch_for(&self, manager: &str, object: &Object, mut patch: Value) -> Result<(), ApiError> {
        patch["metadata"]["resourceVersion"] = object.resource_version().into();
        let (home, name, manager) = (self.home("update", object).await?, escaped(object.name()), escaped(manager));
        let path = format!("{home}/{name}?fieldManager={manager}&fieldValidation=Strict");
        let patched = self.send::<IgnoredAny>(Method::PATCH, path, Some(&patch)).await;
        patched.map(drop).map_err(|cause| ApiError::about("update", &object.id(), cause))
    }

    /// Gives the fields of an object that was just written back to `managers`, so that their next apply neither
    /// conflicts nor leaves a removed field behind. It does not race with status updates: only the UID must match.
    pub async fn restore_managers(&self, written: &Object, mut managers: Vec<Value>) -> Result<(), ApiError> {
        if managers.is_empty() || managers == written.managers() {
            return Ok(());
        }
        let entries = written.at("/metadata/managedFields").as_array().into_iter().flatten();
        managers.extend(entries.filter(|entry| entry["subresource"] == "status").cloned());
        let patch = json!({"metadata": {"uid": written.uid(), "managedFields": managers}});
        match self.write(Method::PATCH, written, &patch, Write::Real).await {
            Err(error) if !error.cause.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Deletes the object, or the Secret that it is saved in, if it is still as it was read.
    pub async fn delete(&self, object: &Object) -> Result<(), ApiError> {
        let object = &object.stored();
        let options = json!({
            "preconditions": {"uid": object.uid(), "resourceVersion": object.resource_version()},
            "propagationPolicy": "Background",
        });
        let path = format!("{}/{}", self.home("delete", object).await?, escaped(object.name()));
        match self.send::<IgnoredAny>(Method::DELETE, path, Some(&options)).await {
            Err(cause) if !cause.is_not_found() => Err(ApiError::about("delete", &object.id(), cause)),
            _ => Ok(()),
        }
    }

    /// Deletes this very pod, with its own grace period.
    pub async fn end_pod(&self, name: &str, uid: &str) -> Result<(), ApiError> {
        let (id, options) = (ObjectId::new(Kind::Pod, name), json!({"preconditions": {"uid": uid}}));
        let path = format!("/api/v1/namespaces/{}/pods/{}", self.namespace, escaped(name));
        match self.send::<IgnoredAny>(Method::DELETE, path, Some(&options)).await {
            Err(cause) if !cause.is_not_found() && !cause.is_conflict() => Err(ApiError::about("delete", &id, cause)),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment_of_a_path() {
        for (name, segment) in [("web.v1-a", "web.v1-a"), ("../x", "%2E.%2Fx"), ("a?b=é", "a%3Fb%3D%C3%A9")] {
            assert_eq!(escaped(name), segment);
        }
    }

    #[test]
    fn a_message_about_a_secret_is_withheld() {
        let told = |kind| {
            let cause = CallError::Refused { code: 422, reason: "Invalid".into(), message: "bad value hunter2".into() };
            ApiError::about("create", &ObjectId::new(kind, "db"), cause).to_string()
        };
        assert!(told(Kind::Secret).contains("Secret/db: 422 Invalid") && !told(Kind::Secret).contains("hunter2"));
        assert!(told(Kind::Service).contains("hunter2"));
    }
}
