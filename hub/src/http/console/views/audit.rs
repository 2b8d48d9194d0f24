//! The audit trail, newest first.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Query, State},
};
use serde::Deserialize;
use serde_json::{Value, json};
use transship_api::{
    audit::{Record, detail},
    resources::AuditEntry,
};

use super::search::Search;
use crate::{
    audit::Place,
    http::{
        Refusal,
        caller::{Target, User},
        public::clusters::ALL,
    },
    hub::Hub,
};

const ROWS: usize = 40;

#[derive(Deserialize)]
pub struct Within {
    subject: Option<String>,
    segment: Option<u64>,
    before: Option<u64>,
}

pub async fn list(
    State(hub): State<Arc<Hub>>,
    user: User,
    Query(search): Query<Search>,
    Query(within): Query<Within>,
) -> Result<Json<Value>, Refusal> {
    user.require(&hub, &["list"], Target { resource: "auditsegments", ..ALL }).await?;
    let is_asked = |AuditEntry { kind, subject, actor, message, .. }: &AuditEntry| {
        within.subject.as_ref().is_none_or(|asked| asked == subject)
            && search.finds(|| format!("{kind:?} {subject} {actor} {message}"))
    };
    let from = within.segment.zip(within.before).map(|(segment, before)| Place { segment, before });
    let (records, older) = hub.trail.search(from, ROWS, is_asked).await?;
    let row = |Record { index, hash, mut entry, .. }: Record| {
        entry.details.remove(detail::KEYS);
        let signed = entry.details.remove(detail::STATEMENT).is_some();
        json!({"index": index, "hash": hash, "signed": signed, "entry": entry})
    };
    Ok(Json(json!({"items": records.into_iter().map(row).collect::<Vec<_>>(), "older": older})))
}
