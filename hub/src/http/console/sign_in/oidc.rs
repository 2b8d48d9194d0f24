//! The authorization code flow with PKCE. Kubernetes checks the ID token's signature and says whose it is.

use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use axum::{
    Extension, Json,
    body::Body,
    extract::State,
    http::{HeaderMap, header},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use transship_api::{identity::random_hex, limits};

use super::{Answer, Issuer, begin, cookies::ATTEMPT};
use crate::{
    http::{Refusal, body, caller::Remote},
    hub::Hub,
};

/// The console's page, which hands the provider's answer to [`finish`].
pub const CALLBACK: &str = "/console/callback";

/// Each use costs calls to the provider before it is known who asks.
fn issuer(hub: &Hub, remote: Remote) -> Result<&Issuer, Refusal> {
    remote.admit(hub)?;
    hub.console.issuer.as_ref().ok_or_else(|| Refusal::unauthorized("this hub has no --oidc-issuer; use a token"))
}

/// By the address that the browser has, whatever proxy stands between. The provider accepts only those it knows.
fn callback(request: &HeaderMap) -> Result<String, Refusal> {
    let origin = request.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    origin.map(|origin| format!("{origin}{CALLBACK}")).ok_or_else(|| Refusal::bad_request("send the header Origin"))
}

pub async fn start(State(hub): State<Arc<Hub>>, Extension(remote): Extension<Remote>, request: HeaderMap) -> Answer {
    let issuer = issuer(&hub, remote)?;
    let secret = || random_hex(32).map_err(|error| Refusal::unavailable(error.to_string()));
    let (state, nonce, verifier) = (secret()?, secret()?, secret()?);
    let url = Url::parse(&issuer.discover().await?.authorization_endpoint).ok().filter(|url| url.scheme() == "https");
    let mut url =
        url.ok_or_else(|| Refusal::conflict("the identity provider names no https:// address to sign in at"))?;
    url.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("client_id", issuer.client_id.as_str()),
        ("redirect_uri", callback(&request)?.as_str()),
        ("scope", issuer.scope.as_str()),
        ("state", state.as_str()),
        ("nonce", nonce.as_str()),
        ("code_challenge", BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())).as_str()),
        ("code_challenge_method", "S256"),
    ]);
    let mut cookies = HeaderMap::new();
    ATTEMPT.write(&request, &format!("{state}.{nonce}.{verifier}"), &mut cookies)?;
    Ok((cookies, Json(json!({"url": url.as_str()}))))
}

pub async fn finish(
    State(hub): State<Arc<Hub>>,
    Extension(remote): Extension<Remote>,
    request: HeaderMap,
    body: Body,
) -> Answer {
    #[derive(Deserialize)]
    struct Returned {
        code: String,
        state: String,
    }
    let issuer = issuer(&hub, remote)?;
    let returned: Returned = body::json(body, limits::EVENT_BYTES).await?;
    let attempt = ATTEMPT.read(&request).unwrap_or_default();
    let secrets = <[&str; 3]>::try_from(attempt.split('.').collect::<Vec<_>>()).ok();
    let Some([_, nonce, verifier]) = secrets.filter(|[state, ..]| *state == returned.state) else {
        return Err(Refusal::unauthorized("this browser did not begin that sign-in; sign in again"));
    };
    let callback = callback(&request)?;
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", returned.code.as_str()),
        ("redirect_uri", callback.as_str()),
        ("code_verifier", verifier),
    ];
    let tokens = issuer.grant(&grant).await?;
    check(&tokens.id_token, &issuer.url, &issuer.client_id, Some(nonce))?;
    let begun = begin(&hub, remote, &request, &tokens.id_token, &tokens.refresh_token.unwrap_or_default()).await;
    let (mut cookies, session) = begun.map_err(|Refusal { status, reason }| {
        Refusal::new(status, format!("{reason}; its API server must trust {} for {}", issuer.url, issuer.client_id))
    })?;
    ATTEMPT.write(&request, "", &mut cookies)?;
    Ok((cookies, session))
}

pub(super) async fn renew(hub: &Hub, remote: Remote, request: &HeaderMap, renewal: &str) -> Answer {
    let issuer = issuer(hub, remote)?;
    let tokens = issuer.grant(&[("grant_type", "refresh_token"), ("refresh_token", renewal)]).await?;
    check(&tokens.id_token, &issuer.url, &issuer.client_id, None)?;
    begin(hub, remote, request, &tokens.id_token, tokens.refresh_token.as_deref().unwrap_or(renewal)).await
}

/// That an ID token was made for this sign-in, which Kubernetes cannot know.
fn check(token: &str, issuer: &str, client: &str, nonce: Option<&str>) -> Result<(), Refusal> {
    let payload = token.split('.').nth(1).and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok());
    let claims: Value = payload.and_then(|payload| serde_json::from_slice(&payload).ok()).unwrap_or_default();
    let audience = &claims["aud"];
    let is_ours = *audience == client || audience.as_array().is_some_and(|all| all.iter().any(|one| *one == client));
    if claims["iss"] == issuer && is_ours && nonce.is_none_or(|nonce| claims["nonce"] == nonce) {
        return Ok(());
    }
    Err(Refusal::unauthorized("the identity provider gave no ID token for this sign-in; sign in again"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_token_must_name_the_issuer_the_client_and_the_nonce() {
        let table = [
            (json!({"iss": "i", "aud": "c", "nonce": "n"}), true),
            (json!({"iss": "i", "aud": ["x", "c"], "nonce": "n"}), true),
            (json!({"iss": "x", "aud": "c", "nonce": "n"}), false),
            (json!({"iss": "i", "aud": ["x"], "nonce": "n"}), false),
            (json!({"iss": "i", "aud": "c", "nonce": "x"}), false),
            (json!({"iss": "i", "aud": "c"}), false),
            (json!([]), false),
        ];
        for (claims, passes) in table {
            let token = format!("h.{}.s", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
            assert_eq!(check(&token, "i", "c", Some("n")).is_ok(), passes, "{claims}");
        }
        assert!(check("", "i", "c", None).is_err());
    }
}
