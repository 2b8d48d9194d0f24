//! The console's files, which are part of the program.

use std::{borrow::Cow, sync::Arc};

use axum::{
    extract::{Path, State},
    response::{IntoResponse, Response},
};

use crate::{http::Refusal, hub::Hub};

/// By their paths below `console/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/console.rs"));
const TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".svg", "image/svg+xml"),
];
/// With Trusted Types and no policy for them, no string can become markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub async fn page(hub: State<Arc<Hub>>) -> Result<Response, Refusal> {
    file(hub, Path("index.html".to_owned())).await
}

pub async fn file(State(hub): State<Arc<Hub>>, Path(path): Path<String>) -> Result<Response, Refusal> {
    let kind = TYPES.iter().find(|(ending, _)| path.ends_with(ending));
    let text = match &hub.options.console_folder {
        None => FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| Cow::Borrowed(*text)),
        Some(_) if path.split('/').any(|part| part.is_empty() || part.starts_with('.')) => None,
        Some(folder) => tokio::fs::read_to_string(folder.join(&path)).await.ok().map(Cow::Owned),
    };
    let ((_, kind), text) = kind.zip(text).ok_or_else(|| Refusal::not_found("the console has no such file"))?;
    let headers = [
        ("content-type", *kind),
        ("content-security-policy", POLICY),
        ("referrer-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
    ];
    Ok((headers, text).into_response())
}
