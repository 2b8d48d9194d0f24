//! Whether Kubernetes answers, and what it permits.

use std::fmt;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec, SubjectAccessReview,
    SubjectAccessReviewSpec,
};
use kube::{Api, Client, Config, api::PostParams};
use transship_runtime::{CallError, call, connect_with};

use crate::{Check, Finding};

const REVIEWS_AT_ONCE: usize = 8;

/// A client, if the API server answers it. `advice` says how to name the right cluster.
pub async fn reach_kubernetes(config: anyhow::Result<Config>, advice: &str) -> (Finding, Option<Client>) {
    let made = config.and_then(|config| {
        let host = config.cluster_url.host().unwrap_or_default().to_owned();
        Ok((host, config.proxy_url.is_some(), connect_with(config)?))
    });
    let (host, is_proxied, client) = match made {
        Ok(made) => made,
        Err(error) => return (Check::Kubernetes.fault(format!("{error:#}"), advice), None),
    };
    let fault = match call(client.apiserver_version()).await {
        Ok(version) => return (Check::Kubernetes.ok(format!("{host} runs {}", version.git_version)), Some(client)),
        Err(error) if error.code() == Some(401) => {
            Check::Rights.fault(format!("Kubernetes at {host} does not accept the credentials"), "log in again")
        }
        Err(error) if is_proxied => Check::Proxy.fault(
            format!("Kubernetes at {host} is called through a proxy, and {error}"),
            format!("if it should be called directly, add {host} to NO_PROXY"),
        ),
        Err(error) => Check::Kubernetes.fault(format!("{host}: {error}"), advice),
    };
    (fault, None)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Right {
    verb: &'static str,
    /// As kubectl writes it: `pods`, `deployments.apps` or `clusters.transship.dev/status`.
    resource: &'static str,
    namespace: Option<String>,
}

impl Right {
    /// Each of the verbs on each of the resources, in a namespace or in all.
    pub fn each(verbs: &[&'static str], resources: &[&'static str], namespace: Option<&str>) -> Vec<Self> {
        let right = |verb, resource| Self { verb, resource, namespace: namespace.map(str::to_owned) };
        resources.iter().flat_map(|&resource| verbs.iter().map(move |&verb| right(verb, resource))).collect()
    }

    fn attributes(&self) -> ResourceAttributes {
        let (kind, subresource) = self.resource.split_once('/').unwrap_or((self.resource, ""));
        let (resource, group) = kind.split_once('.').unwrap_or((kind, ""));
        let [verb, resource, group, subresource] =
            [self.verb, resource, group, subresource].map(|text| Some(text.to_owned()));
        ResourceAttributes {
            verb,
            resource,
            group,
            subresource,
            namespace: self.namespace.clone(),
            ..Default::default()
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.verb, self.resource)?;
        self.namespace.iter().try_for_each(|namespace| write!(formatter, " in {namespace}"))
    }
}

#[derive(Clone, Copy)]
pub enum Account<'a> {
    Own,
    /// Asking about it takes the right to create SubjectAccessReviews.
    Service {
        namespace: &'a str,
        name: &'a str,
    },
}

/// Those of the rights that the account lacks.
pub async fn denied(client: &Client, account: Account<'_>, rights: Vec<Right>) -> Result<Vec<Right>, CallError> {
    let review = |right: Right| async move {
        Ok::<_, CallError>((!is_allowed(client.clone(), account, &right).await?).then_some(right))
    };
    let answers: Vec<Option<Right>> = stream::iter(rights).map(review).buffered(REVIEWS_AT_ONCE).try_collect().await?;
    Ok(answers.into_iter().flatten().collect())
}

async fn is_allowed(client: Client, account: Account<'_>, right: &Right) -> Result<bool, CallError> {
    let (resource_attributes, params) = (Some(right.attributes()), PostParams::default());
    let status = match account {
        Account::Own => {
            let spec = SelfSubjectAccessReviewSpec { resource_attributes, ..Default::default() };
            let review = SelfSubjectAccessReview { spec, ..Default::default() };
            call(Api::<SelfSubjectAccessReview>::all(client).create(&params, &review)).await?.status
        }
        Account::Service { namespace, name } => {
            let user = Some(format!("system:serviceaccount:{namespace}:{name}"));
            let neighbours = format!("serviceaccounts:{namespace}");
            let groups = ["authenticated", "serviceaccounts", neighbours.as_str()];
            let groups = Some(groups.iter().map(|group| format!("system:{group}")).collect());
            let spec = SubjectAccessReviewSpec { resource_attributes, user, groups, ..Default::default() };
            let review = SubjectAccessReview { spec, ..Default::default() };
            call(Api::<SubjectAccessReview>::all(client).create(&params, &review)).await?.status
        }
    };
    Ok(status.is_some_and(|status| status.allowed))
}
