//! What users change. Each write goes to Kubernetes with the user's own token, and never with the hub's rights.

pub mod clusters;
pub mod moves;
pub mod systems;

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use kube::{
    Client, Config,
    api::{PatchParams, PostParams},
    config::AuthInfo,
};
use transship_api::resources::AuditKind;
use transship_runtime::{CallError, call, connect_with};

use crate::{
    http::{
        Refusal,
        caller::{User, token},
    },
    hub::Hub,
    planner::entry,
};

/// The trail believes the annotation that names the user only from a manager whose name begins like this.
const MANAGER: &str = "transship-console";
/// The hub writes the same objects' status all the time.
const ATTEMPTS: usize = 8;

pub struct Actor {
    user: User,
    client: Client,
}

impl FromRequestParts<Arc<Hub>> for Actor {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        let user = User::from_request_parts(parts, hub).await?;
        let unusable = || Refusal::unavailable("the hub's Kubernetes configuration cannot be read");
        let mut config = Config::infer().await.map_err(|_| unusable())?;
        config.auth_info = AuthInfo { token: token(&parts.headers).map(Into::into), ..AuthInfo::default() };
        Ok(Self { user, client: connect_with(config).map_err(|_| unusable())? })
    }
}

impl Actor {
    /// For what the planner does not record by itself. The change is made, so a failure here cannot refuse it.
    async fn audit(&self, hub: &Hub, subject: String, message: String, occasion: &str) {
        let entry = entry(AuditKind::Decided, subject.clone(), self.user.name().to_owned(), message, occasion);
        if let Err(error) = hub.trail.record(vec![entry]).await {
            let (user, error) = (self.user.name(), format!("{error:#}"));
            tracing::error!(subject, user, error, "a change from the console is made, and only logged");
        }
    }
}

fn posting() -> PostParams {
    PostParams { field_manager: Some(MANAGER.to_owned()), ..PostParams::default() }
}

fn patching() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.to_owned()), ..PatchParams::default() }
}

/// A call in the user's name, whose refusals are the user's to read.
async fn as_user<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Refusal> {
    call(request).await.map_err(|error: CallError| match error.code().map(StatusCode::from_u16) {
        Some(Ok(status)) if matches!(status.as_u16(), 401 | 403 | 404 | 409) => Refusal::new(status, error.to_string()),
        _ => error.into(),
    })
}

/// Absent: the object changed since it was read, so the write is to be tried again.
fn unless_overtaken<T>(written: Result<T, Refusal>) -> Result<Option<T>, Refusal> {
    match written {
        Err(refusal) if refusal.status == StatusCode::CONFLICT => Ok(None),
        written => written.map(Some),
    }
}

fn keeps_changing() -> Refusal {
    Refusal::unavailable("the object keeps changing")
}
