//! The agent's own rights in a namespace.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use transship_snapshot::Kind;

use super::{ApiError, Objects, Served};

/// What one review lists. It is incomplete where a webhook has a say.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rights {
    incomplete: bool,
    resource_rules: Option<Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Rule {
    verbs: Option<Vec<String>>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
}

#[derive(Deserialize)]
struct Review {
    status: Rights,
}

impl Rights {
    fn rules_for(&self, verb: &str, kind: Kind, served: &Served) -> impl Iterator<Item = &Rule> {
        let has = |list: &[String], wanted: &str| list.iter().any(|it| it == "*" || it == wanted);
        self.resource_rules.iter().flatten().filter(move |rule| {
            has(rule.verbs.as_deref().unwrap_or_default(), verb)
                && has(&rule.api_groups, kind.group())
                && has(&rule.resources, &served.plural)
        })
    }

    pub(super) fn leave_possible(&self, verb: &str, kind: Kind, served: &Served) -> bool {
        self.incomplete || self.rules_for(verb, kind, served).next().is_some()
    }

    fn make_certain(&self, verb: &str, kind: Kind, served: &Served) -> bool {
        !self.incomplete && self.rules_for(verb, kind, served).any(|rule| rule.resource_names.is_empty())
    }
}

impl Objects {
    pub async fn rights(&self) -> Result<Rights, ApiError> {
        let path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews".to_owned();
        let asked = json!({"spec": {"namespace": self.namespace}});
        let review = self.send::<Review>(Method::POST, path, Some(&asked)).await;
        Ok(review.map_err(|cause| ApiError::new("ask for the agent's rights", cause))?.status)
    }

    /// It asks the API server only what `known` leaves open.
    pub async fn may(&self, verb: &str, kind: Kind, known: &Rights) -> Result<bool, ApiError> {
        let Some(served) = self.served(kind).await? else { return Ok(false) };
        if known.make_certain(verb, kind, &served) {
            return Ok(true);
        }
        let review = json!({"spec": {"resourceAttributes": {
            "namespace": self.namespace, "verb": verb, "group": kind.group(), "resource": served.plural,
        }}});
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".to_owned();
        let review = self.send::<Value>(Method::POST, path, Some(&review)).await;
        Ok(review.map_err(|cause| ApiError::new("ask for the agent's rights", cause))?["status"]["allowed"] == true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_is_certain_only_from_a_complete_review_and_for_every_name() {
        let served = Served { plural: "deployments".into(), ..Served::default() };
        let judge = |incomplete: bool, verb: &str, names: &[&str]| {
            let rule = json!({"verbs": [verb], "apiGroups": ["apps"], "resources": ["*"], "resourceNames": names});
            let rights = Rights::deserialize(json!({"incomplete": incomplete, "resourceRules": [rule]})).unwrap();
            let kind = Kind::Deployment;
            (rights.leave_possible("list", kind, &served), rights.make_certain("list", kind, &served))
        };
        assert_eq!(judge(false, "list", &[]), (true, true));
        assert_eq!(judge(false, "list", &["web"]), (true, false));
        assert_eq!(judge(false, "get", &[]), (false, false));
        assert_eq!([judge(true, "list", &[]), judge(true, "get", &[])], [(true, false); 2]);
    }
}
