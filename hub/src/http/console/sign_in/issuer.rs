//! The OpenID Connect provider: its flags, and the two calls that the hub makes to it.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use axum::{body::Body, http::StatusCode};
use reqwest::{Certificate, Client, RequestBuilder, Url, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use transship_api::shorten;

use crate::http::{Refusal, body};

/// Two calls fit into the 30 s after which proxies give up.
const DEADLINE: Duration = Duration::from_secs(10);
const ANSWER_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
pub struct OidcOptions {
    /// Offer sign-in to the console at this OpenID Connect provider. The hub's Kubernetes API server must trust it
    #[arg(long, env = "TRANSSHIP_OIDC_ISSUER", value_name = "URL", requires = "oidc_client_id")]
    oidc_issuer: Option<String>,
    /// The console's client there, which is the audience of its ID tokens
    #[arg(long, env = "TRANSSHIP_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// The client's secret, unless it is a public client. It is read again at each use
    #[arg(long, env = "TRANSSHIP_OIDC_CLIENT_SECRET_FILE", value_name = "FILE", requires = "oidc_issuer")]
    oidc_client_secret_file: Option<PathBuf>,
    /// The private CA that the provider is trusted by, as PEM
    #[arg(long, env = "TRANSSHIP_OIDC_CA_FILE", value_name = "FILE", requires = "oidc_issuer")]
    oidc_ca_file: Option<PathBuf>,
    /// The scopes to ask for, with commas between them. `openid` is always among them
    #[arg(long, env = "TRANSSHIP_OIDC_SCOPES", value_name = "SCOPE", value_delimiter = ',')]
    #[arg(default_value = "openid,email,profile")]
    oidc_scopes: Vec<String>,
}

pub struct Issuer {
    pub(super) url: String,
    pub(super) client_id: String,
    pub(super) scope: String,
    secret_file: Option<PathBuf>,
    client: Client,
}

#[derive(Deserialize)]
pub(super) struct Endpoints {
    issuer: String,
    pub authorization_endpoint: String,
    token_endpoint: String,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    /// A provider may leave it out of a renewal.
    #[serde(default)]
    pub id_token: String,
    pub refresh_token: Option<String>,
}

fn failed(cause: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        StatusCode::BAD_GATEWAY,
        format!("the identity provider failed: {cause}; check the hub's --oidc flags"),
    )
}

impl Issuer {
    pub fn new(options: &OidcOptions) -> anyhow::Result<Option<Self>> {
        let Some((url, client_id)) = options.oidc_issuer.clone().zip(options.oidc_client_id.clone()) else {
            return Ok(None);
        };
        ensure!(Url::parse(&url).is_ok_and(|url| url.scheme() == "https"), "--oidc-issuer must be an https:// URL");
        let mut client = Client::builder().https_only(true).redirect(Policy::none()).timeout(DEADLINE);
        if let Some(file) = &options.oidc_ca_file {
            let bundle = fs::read(file).ok().and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
            let unreadable = || format!("--oidc-ca-file {} is not a readable PEM file", file.display());
            client = client.tls_certs_only(bundle.filter(|all| !all.is_empty()).with_context(unreadable)?);
        }
        let secret_file = options.oidc_client_secret_file.clone();
        if let Some(file) = &secret_file {
            fs::read(file).with_context(|| format!("--oidc-client-secret-file {} cannot be read", file.display()))?;
        }
        let others = options.oidc_scopes.iter().flat_map(|it| it.split_whitespace()).filter(|it| *it != "openid");
        let scope = ["openid"].into_iter().chain(others).collect::<Vec<_>>().join(" ");
        Ok(Some(Self { url, client_id, scope, secret_file, client: client.build()? }))
    }

    pub(super) fn host(&self) -> String {
        Url::parse(&self.url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
    }

    pub(super) async fn discover(&self) -> Result<Endpoints, Refusal> {
        let url = format!("{}/.well-known/openid-configuration", self.url.trim_end_matches('/'));
        let found: Endpoints = ask(self.client.get(url)).await?;
        if found.issuer != self.url {
            return Err(failed(format!("it calls itself {}", shorten(&found.issuer, 200))));
        }
        Ok(found)
    }

    /// Trades a code or a refresh token for tokens.
    pub(super) async fn grant(&self, grant: &[(&str, &str)]) -> Result<Tokens, Refusal> {
        let endpoints = self.discover().await?;
        let (mut request, mut form) = (self.client.post(&endpoints.token_endpoint), grant.to_vec());
        let secret = match &self.secret_file {
            Some(file) => Some(tokio::fs::read_to_string(file).await.map_err(|_| failed("its secret cannot be read"))?),
            None => None,
        };
        let methods = &endpoints.token_endpoint_auth_methods_supported;
        match secret.as_deref().map(str::trim) {
            Some(secret) if methods.is_empty() || methods.iter().any(|it| it == "client_secret_basic") => {
                request = request.basic_auth(form_encoded(&self.client_id), Some(form_encoded(secret)));
            }
            Some(secret) => form.extend([("client_id", self.client_id.as_str()), ("client_secret", secret)]),
            None => form.push(("client_id", self.client_id.as_str())),
        }
        ask(request.form(&form)).await
    }
}

fn form_encoded(text: &str) -> String {
    serde_urlencoded::to_string([("", text)]).unwrap_or_default().trim_start_matches('=').to_owned()
}

async fn ask<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Refusal> {
    let answer = request.send().await.map_err(|error| failed(format!("{:#}", anyhow::Error::from(error))))?;
    let status = answer.status();
    let json = body::json::<Value>(Body::new(reqwest::Body::from(answer)), ANSWER_BYTES).await.unwrap_or_default();
    match json["error"].as_str().map(str::to_owned) {
        // The decoder's message may quote a token.
        None if status.is_success() => serde_json::from_value(json).map_err(|_| failed("its answer cannot be read")),
        // Providers differ in the error that they give for a grant that has run out.
        Some(error) if matches!(status.as_u16(), 400 | 401) => Err(Refusal::unauthorized(format!(
            "the identity provider refused this sign-in with {}; sign in again, or check the hub's client there",
            shorten(&error, 100)
        ))),
        error => Err(failed(format!("it answered {status} {}", shorten(&error.unwrap_or_default(), 100)))),
    }
}
