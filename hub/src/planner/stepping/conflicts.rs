//! Two Applications that claim one workload.

use transship_api::{
    AppKey,
    ledger::Workload,
    resources::{Application, Workloads},
};

use super::world::Members;
use crate::cache::Stores;

/// What an Application says that it has, and what has been found for it.
struct Claim<'a> {
    wanted: Workloads,
    found: Vec<&'a Workload>,
}

impl<'a> Claim<'a> {
    /// What was found under an earlier `spec.workloads` does not count, where the name alone shows that.
    fn of(key: &AppKey, application: &'a Application, reported: Vec<&'a Workload>) -> Self {
        let wanted = application.spec.workloads.or_named(&key.name);
        let known = application.ledger().into_iter().flat_map(|ledger| &ledger.footprint);
        let found = known.chain(reported).filter(|it| it.attached || wanted.may_include(&it.name)).collect();
        Self { wanted, found }
    }

    fn names(&self, workload: &str) -> bool {
        self.wanted.names.iter().any(|name| name.as_str() == workload)
    }

    fn has(&self, workload: &Workload) -> bool {
        self.names(&workload.name) || self.found.iter().any(|it| it.name == workload.name && it.kind == workload.kind)
    }

    /// Something that both claim. Equal wishes conflict before anything is found, so neither can be deployed.
    fn shared_with(&self, other: &Self) -> Option<String> {
        let found = other.found.iter().find(|it| self.has(it)).or_else(|| self.found.iter().find(|it| other.has(it)));
        let named = || self.wanted.names.iter().find(|name| other.names(name.as_str()));
        let (ours, theirs) = (&self.wanted, &other.wanted);
        let release = ours.helm_release.as_ref().filter(|_| ours.helm_release == theirs.helm_release);
        (found.map(|workload| format!("{} {}", workload.kind, workload.name)))
            .or_else(|| named().map(|name| format!("the workload {name}")))
            .or_else(|| release.map(|release| format!("the Helm release {release}")))
            .or_else(|| (ours.whole_namespace && theirs.whole_namespace).then(|| "the whole namespace".to_owned()))
    }
}

/// Labels, releases and annotations are known only to the agents. Their reports count, since they come first.
pub(in crate::planner) fn conflict(
    stores: &Stores,
    key: &AppKey,
    ours: &Application,
    members: &Members<'_>,
) -> Option<String> {
    let reported = members.values().filter_map(|member| member.report?.seen.as_ref()).flat_map(|seen| &seen.workloads);
    let ours = Claim::of(key, ours, reported.collect());
    stores.applications_in(&key.namespace).filter(|(other, _)| *other != key).find_map(|(other, theirs)| {
        let shared = ours.shared_with(&Claim::of(other, theirs, Vec::new()))?;
        Some(format!("the Application {other} also claims {shared}; take it out of one"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn application(workloads: &Value, footprint: &[&str]) -> Application {
        let found = |id: &&str| {
            let (kind, name) = id.trim_start_matches('+').split_once('/').unwrap();
            json!({"kind": kind, "name": name, "attached": id.starts_with('+')})
        };
        let status = json!({"ledger": {"footprint": footprint.iter().map(found).collect::<Vec<_>>()}});
        serde_json::from_value(json!({"metadata": {}, "spec": {"workloads": workloads}, "status": status})).unwrap()
    }

    #[test]
    fn every_way_of_membership_conflicts_with_every_other_and_only_over_the_same_workload() {
        let (named, other) = (json!({"names": ["web"]}), json!({"names": ["db"]}));
        let (selected, released) = (json!({"selector": {}}), json!({"helmRelease": "shop"}));
        let whole = json!({"wholeNamespace": true});
        let conflicts = |(ours, our_finds): (&Value, &[&str]), (theirs, their_finds): (&Value, &[&str])| {
            let (ours, theirs) = (application(ours, our_finds), application(theirs, their_finds));
            let claim = |name: &str, application| Claim::of(&name.parse().unwrap(), application, Vec::new());
            let (ours, theirs) = (claim("shop/a", &ours), claim("shop/b", &theirs));
            assert_eq!(ours.shared_with(&theirs).is_some(), theirs.shared_with(&ours).is_some());
            ours.shared_with(&theirs).is_some()
        };
        let web: &[&str] = &["Deployment/web"];
        let ways = [(&named, web), (&selected, web), (&released, web), (&whole, web), (&other, &["+Deployment/web"])];
        for ours in ways {
            assert!(ways.iter().all(|theirs| conflicts(ours, *theirs)), "{ours:?}");
            assert!(!conflicts(ours, (&json!({"names": ["cache"]}), &["Deployment/cache"])), "{ours:?}");
        }
        assert!([&named, &released, &whole].into_iter().all(|same| conflicts((same, &[]), (same, &[]))));
        assert!(!conflicts((&selected, web), (&released, &["CronJob/web"])), "another kind");
        assert!(!conflicts((&other, web), (&named, web)), "taken out of one");
    }
}
