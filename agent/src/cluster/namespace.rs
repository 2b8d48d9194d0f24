//! The namespace itself.

use http::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{ApiError, Objects, Write};

impl Objects {
    pub async fn namespace_exists(&self) -> Result<bool, ApiError> {
        match self.send::<IgnoredAny>(Method::GET, format!("/api/v1/namespaces/{}", self.namespace), None).await {
            Err(cause) if cause.is_not_found() => Ok(false),
            found => found
                .map(|_| true)
                .map_err(|cause| ApiError::new(format_args!("read namespace {}", self.namespace), cause)),
        }
    }

    /// The agent's rights in a namespace go with it, so a refusal may only mean that there is nothing to read.
    pub async fn or_absent<T: Default>(&self, read: Result<T, ApiError>) -> Result<T, ApiError> {
        match read {
            Err(error) if error.is_forbidden() && !self.namespace_exists().await? => Ok(T::default()),
            read => read,
        }
    }

    pub async fn create_namespace(&self, write: Write) -> Result<(), ApiError> {
        let (path, name) = (format!("/api/v1/namespaces?{}", write.query()), &self.namespace);
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match self.send::<IgnoredAny>(Method::POST, path, Some(&namespace)).await {
            Err(cause) if !cause.is_conflict() => Err(ApiError::new(
                format_args!("create the missing namespace {name}; create it, or let the agent"),
                cause,
            )),
            _ => Ok(()),
        }
    }
}
