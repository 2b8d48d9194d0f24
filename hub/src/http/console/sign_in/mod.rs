//! Sessions. One is the user's own Kubernetes token in a cookie, so the hub stores none and grants nothing itself.

mod cookies;
mod issuer;
pub mod oidc;

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
use cookies::{RENEWAL, TOKEN};
pub use issuer::{Issuer, OidcOptions};
use serde::Deserialize;
use serde_json::{Value, json};
use transship_api::limits;

use super::views::costs::may_read_costs;
use crate::{
    http::{
        Refusal, body,
        caller::{Remote, Target, User, authenticate_user, is_from_another_site},
        public::clusters::ALL,
    },
    hub::Hub,
};

/// A page of another origin can send it only after a preflight, which the hub never allows.
const OWN_HEADER: &str = "transship-console";

/// The cookies to set, and the session.
type Answer = Result<(HeaderMap, Json<Value>), Refusal>;

fn is_own(headers: &HeaderMap) -> bool {
    headers.contains_key(OWN_HEADER) && !is_from_another_site(headers)
}

pub async fn from_own_pages(request: Request, next: Next) -> Result<Response, Refusal> {
    if !is_own(request.headers()) {
        return Err(Refusal::forbidden("only the console's own pages may sign in and out"));
    }
    Ok(next.run(request).await)
}

/// Makes the session of a request from the console its bearer token. On any other request the cookie counts for nothing.
pub async fn present_session(mut request: Request) -> Request {
    let token = TOKEN.read(request.headers()).filter(|_| is_own(request.headers()));
    if let Some(mut bearer) = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok()) {
        bearer.set_sensitive(true);
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
    }
    request
}

async fn review(hub: &Hub, remote: Remote, token: &str) -> Result<User, Refusal> {
    let user = authenticate_user(hub, token.to_owned(), || remote.admit(hub)).await?;
    hub.gate.admit(&format!("the user {}", user.name()), 1)?;
    Ok(user)
}

/// `may` only tells the pages what to offer. Every route checks for itself.
async fn describe(hub: &Hub, user: &User) -> Result<Json<Value>, Refusal> {
    let may = |verb, resource| user.may(hub, verb, Target { resource, ..ALL });
    let (list_clusters, edit_clusters, read_audit, save_recipes, read_costs) = tokio::try_join!(
        may("list", "clusters"),
        may("patch", "clusters"),
        may("list", "auditsegments"),
        may("create", "recipes"),
        may_read_costs(hub, user),
    )?;
    let may = json!({
        "listClusters": list_clusters, "editClusters": edit_clusters, "readAudit": read_audit,
        "saveRecipes": save_recipes, "readCosts": read_costs,
    });
    Ok(Json(json!({"user": user.name(), "may": may})))
}

async fn begin(hub: &Hub, remote: Remote, request: &HeaderMap, token: &str, renewal: &str) -> Answer {
    let mut cookies = HeaderMap::new();
    TOKEN.write(request, token, &mut cookies)?;
    // Without one the session ends with its token.
    RENEWAL.write(request, renewal, &mut cookies).or_else(|_| RENEWAL.write(request, "", &mut cookies))?;
    let user = review(hub, remote, token).await?;
    Ok((cookies, describe(hub, &user).await?))
}

/// Who is signed in. A token that has run out is renewed here, if its provider allows that.
pub async fn show(State(hub): State<Arc<Hub>>, Extension(remote): Extension<Remote>, request: HeaderMap) -> Answer {
    let has_ended = |refusal: &Refusal| refusal.status == StatusCode::UNAUTHORIZED;
    if let Some(token) = TOKEN.read(&request) {
        match review(&hub, remote, &token).await {
            Err(refusal) if has_ended(&refusal) => {}
            user => return Ok((HeaderMap::new(), describe(&hub, &user?).await?)),
        }
    }
    if let Some(renewal) = RENEWAL.read(&request) {
        match oidc::renew(&hub, remote, &request, &renewal).await {
            Err(refusal) if has_ended(&refusal) => {}
            renewed => return renewed,
        }
    }
    Ok((HeaderMap::new(), nobody(&hub)))
}

fn nobody(hub: &Hub) -> Json<Value> {
    Json(json!({"user": null, "provider": hub.console.issuer.as_ref().map(Issuer::host)}))
}

pub async fn with_token(
    State(hub): State<Arc<Hub>>,
    Extension(remote): Extension<Remote>,
    request: HeaderMap,
    body: Body,
) -> Answer {
    #[derive(Deserialize)]
    struct Given {
        token: String,
    }
    let Given { token } = body::json(body, limits::EVENT_BYTES).await?;
    if token.trim().is_empty() {
        return Err(Refusal::bad_request("give a token; `kubectl create token ACCOUNT` makes one"));
    }
    begin(&hub, remote, &request, token.trim(), "").await
}

pub async fn leave(State(hub): State<Arc<Hub>>, request: HeaderMap) -> Answer {
    let mut cookies = HeaderMap::new();
    [TOKEN, RENEWAL].into_iter().try_for_each(|cookie| cookie.write(&request, "", &mut cookies))?;
    Ok((cookies, nobody(&hub)))
}
