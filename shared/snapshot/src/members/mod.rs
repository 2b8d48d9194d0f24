//! Which workloads an application has, and what their controllers and operators have made.

mod deployed;
mod stopping;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use stopping::{Stop, is_reversible};
use transship_api::{
    AppName, Labels,
    ledger::Workload,
    resources::{KindRule, Workloads},
    wire::{PodGroup, Rules},
};

use crate::{APPLICATION, Kind, Object, ObjectId, gitops, helm};

/// Longer than any real chain of owners. It also ends a circle.
const MOST_OWNERS: usize = 8;

/// What an agent knows of an application before it looks.
#[derive(Debug, Clone, Default)]
pub struct Membership {
    pub application: String,
    pub workloads: Workloads,
    pub rules: Rules,
    /// Its workloads as they were found earlier, or in another cluster.
    pub known: BTreeSet<ObjectId>,
    /// The claims and Secrets that it was found with earlier.
    pub data: BTreeSet<ObjectId>,
    /// It is starting or stopping, so what an operator makes for it may be incomplete.
    pub in_motion: bool,
}

impl Membership {
    /// Whether an object with this metadata is selected. `name` is absent for the kinds that `names` does not cover.
    pub fn selects<'a>(
        &self,
        name: Option<&str>,
        labels: &Labels,
        annotation: impl Fn(&str) -> Option<&'a str>,
    ) -> bool {
        if let Some(application) = annotation(APPLICATION) {
            return application == self.application;
        }
        let Workloads { names, selector, helm_release, whole_namespace } = &self.workloads;
        *whole_namespace
            || names.iter().any(|member| Some(member.as_str()) == name)
            || selector.as_ref().is_some_and(|selector| selector.matches(labels))
            || helm_release.as_deref().is_some_and(|release| annotation(helm::RELEASE) == Some(release))
    }

    /// Whether this object is selected as a workload.
    pub fn claims(&self, object: &Object) -> bool {
        !object.is_excluded() && self.selects(Some(object.name()), &object.labels(), |key| object.annotation(key))
    }

    /// Whether an annotation keeps the object from this application.
    pub(crate) fn is_denied(&self, object: &Object) -> bool {
        object.is_kept_from(&self.application)
    }

    pub(crate) fn rule(&self, kind: Kind) -> Option<&KindRule> {
        self.rules.kinds.iter().find(|rule| rule.kind.parse() == Ok(kind))
    }

    pub(crate) fn acknowledges(&self, what: impl ToString) -> bool {
        self.rules.acknowledged.contains(&what.to_string())
    }
}

/// An application's workloads in one cluster.
#[derive(Debug, Default)]
pub struct Family {
    /// The members. Each stands for itself: no object that the agent can read owns it.
    pub workloads: Vec<Object>,
    /// What the members own, directly or not, each with its member. Of built-in members, only the Jobs of CronJobs.
    pub made: Vec<(ObjectId, Object)>,
    /// The owners of selected pods that are no members, because the agent cannot read or stop them.
    pub strangers: BTreeSet<ObjectId>,
    /// The custom resources that run no pods.
    pub(crate) passive: Vec<Object>,
    /// The custom resources that run pods and are no members.
    pub(crate) foreign: Vec<Object>,
    /// Where the scalable custom kinds have their replicas, as JSON pointers.
    scales: BTreeMap<Kind, String>,
    /// Claims that would go with a member.
    pub owned_claims: Vec<Object>,
}

impl Family {
    pub(crate) fn of(workloads: Vec<Object>) -> Self {
        Self { workloads, ..Self::default() }
    }

    /// `objects` are the namespace's custom resources, and those of its workloads, ReplicaSets and pods that are
    /// selected or that descend from a custom resource or a CronJob.
    pub fn find(membership: &Membership, objects: Vec<Object>, scales: BTreeMap<Kind, String>) -> Self {
        let all: BTreeMap<ObjectId, Object> = objects.into_iter().map(|object| (object.id(), object)).collect();
        let climb = |id: &ObjectId| {
            let above = |id: &ObjectId| all.get(id)?.maker().filter(|maker| all.contains_key(maker));
            std::iter::successors(Some(id.clone()), above).take(MOST_OWNERS).last().unwrap_or_else(|| id.clone())
        };
        let roots: BTreeMap<ObjectId, ObjectId> = all.keys().map(|id| (id.clone(), climb(id))).collect();
        let operated: BTreeSet<&ObjectId> =
            roots.iter().filter(|(id, _)| !id.kind.is_custom()).map(|(_, root)| root).collect();
        let deployed = membership.deployed_resource(all.values()).map(Object::id);
        let runs_pods = |id: &ObjectId| {
            // The pod that answers a certificate's challenge does not make the certificate a workload.
            !id.kind.group().ends_with("cert-manager.io")
                && !gitops::steers(id.kind)
                && roots[id] == *id
                && (operated.contains(id)
                    || deployed.as_ref() == Some(id)
                    || scales.contains_key(&id.kind)
                    || membership.known.contains(id)
                    || all[id].resuming().is_some()
                    || membership.rule(id.kind).is_some_and(|rule| rule.stop.is_some()))
        };
        let (mut members, mut strangers) = (BTreeSet::new(), BTreeSet::new());
        for (id, object) in &all {
            let (root, top) = (&roots[id], &all[&roots[id]]);
            let stays_member = id.kind.is_custom()
                && membership.known.contains(id)
                && (membership.in_motion || !operated.contains(id) || object.is_halted());
            let selected = stays_member || (membership.claims(object) && !object.is_made_by_built_in());
            match top.maker() {
                _ if !selected || membership.is_denied(top) => {}
                _ if root.kind.is_custom() => members.extend(runs_pods(root).then(|| root.clone())),
                // It only has the name or the annotations of a component's resource, so it is a guess at most.
                _ if deployed.is_some() && top.manifest().is_none() && !top.has_owner() && !top.is_halted() => {}
                Some(maker) if !Kind::WORKLOADS.contains(&root.kind) => {
                    strangers.extend(
                        Some(maker).filter(|it| !top.is_finished() && !it.kind.group().ends_with("cert-manager.io")),
                    );
                }
                _ => members.extend(root.kind.is_workload().then(|| root.clone())),
            }
        }
        let wholes: Vec<&Object> = members.iter().filter(|id| id.kind.is_custom()).map(|id| &all[id]).collect();
        let parts = all.iter().filter(|(_, part)| wholes.iter().any(|whole| part.is_part_of(whole)));
        members
            .extend(parts.filter(|(id, part)| runs_pods(id) && !membership.is_denied(part)).map(|(id, _)| id.clone()));
        let foreign: BTreeSet<ObjectId> =
            all.keys().filter(|id| id.kind.is_custom() && runs_pods(id)).cloned().collect();

        let mut family = Self { strangers, scales, ..Self::default() };
        for (id, object) in all {
            match &roots[&id] {
                _ if members.contains(&id) => family.workloads.push(object),
                root if members.contains(root) => family.made.push((root.clone(), object)),
                root if foreign.contains(root) && id.kind.is_custom() => family.foreign.push(object),
                _ if id.kind.is_custom() => family.passive.push(object),
                _ => {}
            }
        }
        family
    }

    pub fn made_by<'a>(&'a self, workload: &'a Object) -> impl Iterator<Item = &'a Object> {
        let is_it = |root: &ObjectId| root.kind == workload.kind() && root.name == workload.name();
        self.made.iter().filter(move |(root, _)| is_it(root)).map(|(_, made)| made)
    }

    /// What operators have made.
    pub fn operated(&self) -> impl Iterator<Item = &Object> {
        self.made.iter().filter(|(root, _)| root.kind.is_custom()).map(|(_, made)| made)
    }

    pub fn has_custom_member(&self) -> bool {
        self.workloads.iter().any(|workload| workload.kind().is_custom())
    }

    /// Whether a member, or something that it made, owns the object.
    pub fn owns(&self, object: &Object) -> bool {
        let mut all = self.workloads.iter().chain(self.operated());
        object.owner().is_some_and(|owner| all.any(|it| it.kind() == owner.kind && it.name() == owner.name))
    }

    /// The names, other than the members' own, of the controllers of the application's pods.
    pub fn controllers(&self) -> impl Iterator<Item = &str> {
        let made = self.operated().filter(|made| made.kind() != Kind::Pod).map(Object::name);
        made.chain(self.strangers.iter().map(|id| id.name.as_str()))
    }

    pub fn footprint(&self, membership: &Membership) -> Vec<Workload> {
        let by_spec = |it: &Object| {
            membership.selects(Some(it.name()), &it.labels(), |key| it.annotation(key).filter(|_| key != APPLICATION))
        };
        self.workloads
            .iter()
            .map(|workload| Workload { attached: !by_spec(workload), ..workload.footprint() })
            .collect()
    }

    /// A custom resource with no pod template asks for what its operator has made.
    pub fn demand(&self) -> Vec<PodGroup> {
        let groups = |workload: &Object| -> Vec<PodGroup> {
            if workload.template_pointer().is_some() {
                return Vec::from_iter(
                    (workload.kind() != Kind::Pod || !workload.is_finished()).then(|| workload.demand()),
                );
            }
            let direct =
                |made: &&Object| !made.kind().is_custom() && !made.is_made_by_built_in() && !made.is_finished();
            self.made_by(workload).filter(direct).map(Object::demand).collect()
        };
        self.workloads.iter().flat_map(groups).collect()
    }
}

impl Object {
    /// Whether these members select it, or an annotation adds it to this application.
    pub fn is_member_of(&self, application: &AppName, members: &Workloads) -> bool {
        let application = application.to_string();
        !self.is_made_by_built_in()
            && Membership { application, workloads: members.clone(), ..Membership::default() }.claims(self)
    }

    /// Its owner, passing over the ReplicaSet between a Deployment and its pod.
    pub fn maker(&self) -> Option<ObjectId> {
        let owner = self.owner()?;
        let hash = self.label("pod-template-hash").filter(|_| owner.kind == Kind::ReplicaSet);
        let deployment = hash.and_then(|hash| owner.name.strip_suffix(hash)?.strip_suffix('-'));
        Some(deployment.map_or_else(|| owner.clone(), |name| ObjectId::new(Kind::Deployment, name)))
    }

    /// Whether it is a part of a built-in workload, such as a Deployment's pod or a CronJob's Job.
    pub fn is_made_by_built_in(&self) -> bool {
        self.maker().is_some_and(|maker| match self.kind() {
            Kind::Job => maker.kind == Kind::CronJob,
            Kind::Pod | Kind::ReplicaSet => Kind::WORKLOADS.contains(&maker.kind),
            _ => false,
        })
    }
}
