//! Calls to a Kubernetes API server, each with a deadline.

use std::{fmt::Debug, time::Duration};

use anyhow::Context;
use kube::{Api, Client, Config, Resource, api::ListParams};
use serde::de::DeserializeOwned;

/// Far above a healthy call, and below the 30 s at which proxies and callers give up.
const DEADLINE: Duration = Duration::from_secs(15);
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// Even a page of the largest objects arrives within the deadline.
const PAGE: u32 = 100;

/// Finds Kubernetes as kubectl does. Callers retry for themselves, from fresh state.
pub async fn connect() -> anyhow::Result<Client> {
    connect_with(Config::infer().await.context("no Kubernetes cluster was found; set KUBECONFIG")?)
}

/// As [`connect`], for a configuration that the caller chose.
pub fn connect_with(mut config: Config) -> anyhow::Result<Client> {
    config.default_retry = false;
    config.connect_timeout = Some(CONNECT_DEADLINE);
    Client::try_from(config).context("the Kubernetes configuration cannot be used")
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The API server said no.
    #[error("{message}")]
    Refused { code: u16, reason: String, message: String },
    /// Nothing is known: the call may or may not have taken effect.
    #[error("the Kubernetes API server did not answer: {0}")]
    NoAnswer(String),
}

impl CallError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::NoAnswer(_) => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// The object exists already, or has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// Whether the same call may succeed later with nothing else changed.
    pub fn is_passing(&self) -> bool {
        self.code().is_none_or(|code| matches!(code, 401 | 408 | 409 | 429 | 500..))
    }
}

/// Runs one call of the `kube` client under the deadline.
pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, CallError> {
    let outcome = match tokio::time::timeout(DEADLINE, request).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(kube::Error::Api(status))) => {
            Err(CallError::Refused { code: status.code, reason: status.reason, message: status.message })
        }
        // The decoder's message may quote a value, and the value may be a Secret's.
        Ok(Err(kube::Error::SerdeError(_))) => Err(CallError::NoAnswer("its reply could not be read".to_owned())),
        Ok(Err(error)) => Err(CallError::NoAnswer(error.to_string())),
        Err(_) => Err(CallError::NoAnswer(format!("timed out after {} s", DEADLINE.as_secs()))),
    };
    crate::metrics::count_call(outcome.as_ref().err());
    outcome
}

/// Passes every object to `visit`, holding one page at a time. The pages show one moment.
pub async fn visit_all<K: Resource + Clone + DeserializeOwned + Debug>(
    api: &Api<K>,
    params: ListParams,
    mut visit: impl FnMut(K),
) -> Result<(), CallError> {
    let mut params = params.limit(PAGE);
    loop {
        let page = call(api.list(&params)).await?;
        page.items.into_iter().for_each(&mut visit);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(());
        }
    }
}
