//! What else in the namespace a deletion would affect, from one list of each kind.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde::Deserialize;
use transship_snapshot::{Kind, Object, ObjectId};

use crate::{
    cluster::{ApiError, Objects, SCAN_BEFORE_DELETING, ago},
    holding::HoldingSpec,
    pods::{Owners, Pod},
};

/// Beside workloads and custom resources.
const USERS: [Kind; 6] =
    [Kind::ReplicaSet, Kind::Pod, Kind::ServiceAccount, Kind::RoleBinding, Kind::Service, Kind::Ingress];

#[derive(Default)]
pub struct Affected {
    /// Everything that could need one of the dependencies, apart from what leaves with them and the copy's own pods.
    pub users: Vec<Object>,
    /// The claims, Secrets and ConfigMaps that would go along, and of other kinds what no controller makes again.
    pub owned: Vec<Object>,
    /// Those of the workloads themselves that were seen, and have been written to since they were read.
    pub rewritten: Vec<Object>,
}

struct Leaving<'a> {
    spec: &'a HoldingSpec,
    workloads: &'a [Object],
    ids: BTreeSet<ObjectId>,
    owners: Owners,
    user_kinds: BTreeSet<Kind>,
    owned_kinds: BTreeSet<Kind>,
}

/// Only [`Affected::users`], for which fewer kinds have to be readable.
pub async fn users(
    cluster: &Objects,
    spec: &HoldingSpec,
    workloads: &[Object],
    dependencies: &[Object],
) -> Result<Vec<Object>, ApiError> {
    let leaving = Leaving::new(cluster, spec, workloads, dependencies).await?;
    let lists = leaving.user_kinds.iter().map(|kind| cluster.list(*kind, |it| leaving.has_user(it)));
    Ok(try_join_all(lists).await?.concat())
}

pub async fn all(
    cluster: &Objects,
    spec: &HoldingSpec,
    workloads: &[Object],
    dependencies: &[Object],
) -> Result<Affected, ApiError> {
    if workloads.is_empty() && dependencies.is_empty() {
        return Ok(Affected::default());
    }
    let leaving = Leaving::new(cluster, spec, workloads, dependencies).await?;
    let matters = |it: &Object| leaving.has_user(it) || leaving.endangers(it) || leaving.is_outdated_by(it);
    let lists = leaving.user_kinds.union(&leaving.owned_kinds).map(|kind| cluster.list(*kind, matters));
    let found = try_join_all(lists).await?.concat();
    let those = |holds: &dyn Fn(&Object) -> bool| found.iter().filter(|it| holds(it)).cloned().collect();
    Ok(Affected {
        users: those(&|it| leaving.has_user(it)),
        owned: those(&|it| leaving.endangers(it)),
        rewritten: those(&|it| leaving.is_outdated_by(it)),
    })
}

impl<'a> Leaving<'a> {
    async fn new(
        cluster: &Objects,
        spec: &'a HoldingSpec,
        workloads: &'a [Object],
        dependencies: &[Object],
    ) -> Result<Self, ApiError> {
        let scan = cluster.scan(ago(SCAN_BEFORE_DELETING)).await?;
        let (custom, mut user_kinds) = (scan.occupied.iter().copied(), BTreeSet::new());
        if !dependencies.is_empty() || workloads.iter().any(|workload| workload.kind().is_custom()) {
            let tokens = dependencies.iter().any(|it| it.kind() == Kind::ServiceAccount).then_some(Kind::Secret);
            user_kinds.extend(Kind::WORKLOADS.into_iter().chain(USERS).chain(tokens).chain(custom.clone()));
        }
        let owned_kinds = Kind::movable().filter(|kind| !kind.is_workload()).chain(custom).collect();
        let ids = workloads.iter().chain(dependencies).map(Object::id).collect();
        Ok(Self { spec, workloads, ids, owners: Owners::of(spec), user_kinds, owned_kinds })
    }

    /// Whether it is owned by what leaves, or by something that an operator made for the application.
    fn takes_along(&self, object: &Object) -> bool {
        object.owner().is_some_and(|owner| self.ids.contains(&owner) || self.spec.made.contains(&owner.name))
    }

    fn endangers(&self, object: &Object) -> bool {
        let kind = object.kind();
        let holds_data = matches!(kind, Kind::PersistentVolumeClaim | Kind::Secret | Kind::ConfigMap);
        self.owned_kinds.contains(&kind)
            && self.takes_along(object)
            && (holds_data || object.is_tied_by_hand(self.workloads))
    }

    fn has_user(&self, object: &Object) -> bool {
        match object.kind() {
            kind if !self.user_kinds.contains(&kind) => false,
            _ if self.ids.contains(&object.id()) || self.takes_along(object) => false,
            _ if object.verifies() || object.is_mover() => false,
            Kind::Job | Kind::Pod if object.is_finished() => false,
            Kind::Pod => !Pod::deserialize(object.json()).is_ok_and(|pod| self.owners.own(&pod.origin())),
            Kind::ReplicaSet => object.controller().is_none_or(|(_, name)| !self.owners.names.contains(name)),
            Kind::Secret => object.token_of().is_some(),
            _ => true,
        }
    }

    fn is_outdated_by(&self, live: &Object) -> bool {
        let is_older = |read: &Object| read.uid() == live.uid() && read.resource_version() != live.resource_version();
        Kind::WORKLOADS.contains(&live.kind()) && self.workloads.iter().any(is_older)
    }
}
