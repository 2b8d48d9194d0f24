//! Which kinds the agent may manage. One question for a namespace answers it for every kind.

use k8s_openapi::api::authorization::v1::{ResourceRule, SelfSubjectRulesReview, SelfSubjectRulesReviewSpec};
use kube::{Api, Client, api::PostParams};
use transship_api::{Namespace, wire::OpenNamespaces};
use transship_runtime::call;

use crate::facts::collectors::api::stable;

const VERBS: [&str; 6] = ["get", "list", "create", "update", "patch", "delete"];
/// The chart grants the same in each opened namespace, so a few stand for all.
const NAMESPACES: usize = 4;

/// The rules in each namespace that was asked about.
#[derive(Default)]
pub struct Rights(Vec<Vec<ResourceRule>>);

impl Rights {
    pub async fn ask(client: &Client, opened: &OpenNamespaces) -> Result<Self, String> {
        let (reviews, mut rights) = (Api::<SelfSubjectRulesReview>::all(client.clone()), Self::default());
        let namespaces = opened.all.then_some("default").into_iter().chain(opened.names.iter().map(Namespace::as_str));
        for namespace in namespaces.take(NAMESPACES) {
            let spec = SelfSubjectRulesReviewSpec { namespace: Some(namespace.to_owned()) };
            let review = SelfSubjectRulesReview { spec, ..Default::default() };
            let answer = call(reviews.create(&PostParams::default(), &review)).await.map_err(stable)?;
            rights.0.extend(answer.status.map(|status| status.resource_rules));
        }
        Ok(rights)
    }

    /// By a CRD's name, which is its plural and its group.
    pub fn cover(&self, crd: &str) -> bool {
        let (plural, group) = crd.split_once('.').unwrap_or_default();
        let has = |names: &[String], name: &str| names.iter().any(|listed| listed == name || listed == "*");
        let grants = |rule: &ResourceRule, verb| {
            has(&rule.verbs, verb)
                && has(rule.api_groups.as_deref().unwrap_or_default(), group)
                && has(rule.resources.as_deref().unwrap_or_default(), plural)
                && rule.resource_names.as_ref().is_none_or(Vec::is_empty)
        };
        self.0.iter().any(|rules| VERBS.iter().all(|verb| rules.iter().any(|rule| grants(rule, verb))))
    }
}
