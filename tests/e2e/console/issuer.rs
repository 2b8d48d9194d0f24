//! A stand-in for an OpenID Connect provider, which the hub's real API server trusts. It asks nobody for a password.

use std::{collections::HashMap, fs, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::{
    digest::{SHA256, digest},
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as URL_SAFE},
};
use http::{Request, Response, header};
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::{Value, json};
use transship_tests::{rig::Rig, wait::eventually};

use super::site::Site;

pub const CLIENT: &str = "console";
pub const SECRET: &str = "known-to-both";
pub const USER: &str = "oidc:tester";
const CODE: &str = "one-time-code";
const RENEWAL: &str = "refresh-token";

pub struct Issuer {
    pub site: Site,
    state: Arc<State>,
    /// The API server's authentication configuration, and what it held before.
    trust: (PathBuf, Vec<u8>),
}

struct State {
    key: EcdsaKeyPair,
    /// The query of the sign-in whose code is not used yet.
    asked: Mutex<Option<HashMap<String, String>>>,
    renewals: Mutex<usize>,
}

impl Issuer {
    pub async fn start(rig: &Rig) -> Result<Self> {
        let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)?;
        let state = Arc::new(State { key, asked: Mutex::default(), renewals: Mutex::default() });
        let answering = state.clone();
        let site =
            Site::start(rig.fleet().address(), Arc::new(move |own, request| answering.answer(own, &request))).await?;
        let file = rig.fleet().hub().folder().join("authentication.json");
        let before = fs::read(&file)?;
        let mut trust: Value = serde_json::from_slice(&before)?;
        trust["jwt"] = json!([{
            "issuer": {"url": site.url, "audiences": [CLIENT], "certificateAuthority": site.ca},
            "claimMappings": {"username": {"claim": "sub", "prefix": "oidc:"}},
        }]);
        fs::write(&file, trust.to_string())?;
        let api = rig.api().with_token(Some(&state.id_token(&site.url, None)?));
        let issuer = Self { site, state, trust: (file, before) };
        eventually("the API server to trust the issuer", async || api.get("/clusters").await?.with_status(403)).await?;
        Ok(issuer)
    }

    pub fn renewals(&self) -> usize {
        *self.state.renewals.lock()
    }
}

impl Drop for Issuer {
    fn drop(&mut self) {
        drop(fs::write(&self.trust.0, &self.trust.1));
    }
}

fn fields(encoded: &str) -> Result<HashMap<String, String>> {
    Ok(Url::parse(&format!("form:?{encoded}"))?.query_pairs().into_owned().collect())
}

impl State {
    fn answer(&self, own: &str, request: &Request<String>) -> Result<Response<String>> {
        let document = match request.uri().path() {
            "/authorize" => return self.authorize(fields(request.uri().query().unwrap_or_default())?),
            "/token" => self.grant(own, request)?,
            "/keys" => {
                let (x, y) = self.key.public_key().as_ref()[1..].split_at(32);
                json!({"keys": [{"kty": "EC", "crv": "P-256", "x": URL_SAFE.encode(x), "y": URL_SAFE.encode(y)}]})
            }
            _ => json!({
                "issuer": own, "authorization_endpoint": format!("{own}/authorize"),
                "token_endpoint": format!("{own}/token"), "jwks_uri": format!("{own}/keys"),
                "id_token_signing_alg_values_supported": ["ES256"],
            }),
        };
        Ok(Response::builder().header(header::CONTENT_TYPE, "application/json").body(document.to_string())?)
    }

    fn authorize(&self, asked: HashMap<String, String>) -> Result<Response<String>> {
        ensure!(asked["client_id"] == CLIENT && asked["scope"] == "openid groups", "it asks for {asked:?}");
        let back = Url::parse_with_params(&asked["redirect_uri"], [("code", CODE), ("state", &asked["state"])])?;
        *self.asked.lock() = Some(asked);
        Ok(Response::builder().status(302).header(header::LOCATION, back.as_str()).body(String::new())?)
    }

    fn grant(&self, own: &str, request: &Request<String>) -> Result<Value> {
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{CLIENT}:{SECRET}")));
        ensure!(request.headers().get(header::AUTHORIZATION).is_some_and(|given| *given == basic), "invalid_client");
        let form = fields(request.body())?;
        if form["grant_type"] == "refresh_token" {
            ensure!(form["refresh_token"] == RENEWAL, "invalid_request");
            *self.renewals.lock() += 1;
            return Ok(json!({"id_token": self.id_token(own, None)?}));
        }
        let asked = self.asked.lock().take().context("invalid_grant")?;
        let challenge = URL_SAFE.encode(digest(&SHA256, form["code_verifier"].as_bytes()));
        let is_same = challenge == asked["code_challenge"] && form["redirect_uri"] == asked["redirect_uri"];
        ensure!(form["code"] == CODE && is_same, "invalid_grant");
        Ok(json!({"id_token": self.id_token(own, Some(&asked["nonce"]))?, "refresh_token": RENEWAL}))
    }

    /// It is too long for one cookie, as those with many groups are.
    fn id_token(&self, own: &str, nonce: Option<&str>) -> Result<String> {
        let (exp, groups) = (transship_runtime::now().millis() / 1_000 + 3_600, vec!["a-group-of-many"; 250]);
        let claims = json!({"iss": own, "aud": CLIENT, "sub": "tester", "exp": exp, "nonce": nonce, "groups": groups});
        let signed = [json!({"alg": "ES256"}), claims].map(|part| URL_SAFE.encode(part.to_string())).join(".");
        Ok(format!("{signed}.{}", URL_SAFE.encode(self.key.sign(&SystemRandom::new(), signed.as_bytes())?)))
    }
}
