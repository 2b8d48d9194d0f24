//! What would become of a System if it were applied now. Nothing is stored, and nothing is reserved.

use std::collections::BTreeMap;

use kube::ResourceExt;
use transship_api::{
    AppKey, ClusterName, Label,
    ledger::Cause,
    resources::{Application, ApplicationStatus, Site, System, SystemQuote},
};
use transship_protocol::hub::{Latitude, Terms};
use transship_runtime::now;
use transship_system::{Fault, Part, Rendered, Situation, step};

use super::{fleet::KnownFleet, parts};
use crate::planner::Planner;

#[derive(Default)]
pub struct Outlook {
    pub rendered: Vec<Rendered>,
    pub faults: Vec<Fault>,
    pub placement: BTreeMap<Label, ClusterName>,
    pub quote: Option<SystemQuote>,
    pub refusal: Option<String>,
    /// A private cluster or an agent is about to answer.
    pub too_early: bool,
}

impl Planner {
    pub fn preview_system(&self, key: &AppKey, mut system: System) -> Outlook {
        let stores = self.hub.cache.read();
        let memory = self.memory.lock();
        let known = stores.systems.get(key);
        let created = known.and_then(|known| known.creation_timestamp());
        system.metadata.creation_timestamp =
            created.or(Some(k8s_openapi::apimachinery::pkg::apis::meta::v1::Time(now().into())));
        let site = match stores.site(&key.namespace) {
            Ok(site) => site,
            Err(why) if stores.namespaces.contains_key(&key.namespace) => {
                return Outlook { refusal: Some(why), ..Outlook::default() };
            }
            Err(_) => Site { environment: Default::default(), namespace: key.namespace.clone() },
        };
        let (rendered, mut faults) = parts::rendered(&stores, key, &system, &site);
        let unborn =
            Application { status: Some(ApplicationStatus::default()), ..Application::new("", Default::default()) };
        let mut parts = self.parts((&stores, &memory), (key, &system, &site), &rendered, &mut faults);
        for ((part, rendered), component) in parts.iter_mut().zip(&rendered).zip(&system.spec.components) {
            let ledger = part.application.and_then(Application::ledger);
            if rendered.manifests.is_empty() || ledger.is_some_and(|ledger| !ledger.homes.is_empty()) {
                continue;
            }
            let first = component.classification.as_ref().and_then(|word| stores.resolve_class(word).ok());
            let (class, spec) =
                (ledger.and_then(|it| it.governing()).or(first.as_ref()), &part.application.unwrap_or(&unborn).spec);
            let (tolerations, requires) = (&spec.tolerations, spec.requires.as_ref());
            let terms =
                Terms { class, policies: &stores.rules, namespace: Some(&site.namespace), tolerations, requires };
            let members = self.members_of(&stores, &memory, &site.environment).map(|(name, known, mut member)| {
                member.opened = known.open.contains(&site.namespace);
                (name, member)
            });
            let (admitted, others) = terms.sift(members);
            let mut latitude = Latitude {
                need: Some(Cause::Deploy),
                admitted: admitted.into_iter().map(|(cluster, preferred)| (cluster.clone(), preferred)).collect(),
                refused: others.refused,
                demand: rendered.summary().demand,
                ..Latitude::default()
            };
            parts::need_operators(
                &stores,
                &parts::needed_kinds(&stores, &Default::default(), part.manifests),
                &mut latitude,
            );
            *part = Part {
                application: Some(&unborn),
                latitude: Some(latitude),
                misplaced: false,
                manifests: part.manifests,
            };
        }
        if !faults.is_empty() {
            drop(parts);
            return Outlook { rendered, faults, ..Outlook::default() };
        }
        let fleet = KnownFleet {
            planner: self,
            stores: &stores,
            memory: &memory,
            key,
            site: &site,
            demands: parts::demands(&parts),
        };
        let stored = &known.and_then(|known| known.status.clone()).unwrap_or_default();
        let (name, namespace, spec) = (&key.name, &site.namespace, &system.spec);
        let outcome = step(&Situation { now: now(), name, namespace, spec, stored, parts, faults, fleet: &fleet });
        let placement = outcome.status.components.into_iter().filter_map(|it| Some((it.name, it.planned?.cluster?)));
        let (quote, refusal) = (outcome.status.quote, outcome.status.refusal.map(|refusal| refusal.message));
        Outlook {
            rendered,
            faults: Vec::new(),
            placement: placement.collect(),
            quote,
            refusal,
            too_early: outcome.too_early,
        }
    }
}
