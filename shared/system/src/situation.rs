//! Everything that a step of a System may look at.

use std::net::IpAddr;

use transship_api::{
    AppName, ClusterName, Label, Moment, Money, Namespace,
    ledger::{Ledger, Role},
    resources::{Application, ComponentStatus, SystemSpec, SystemStatus},
    wire::{ComponentReport, SystemReport},
};
use transship_protocol::hub::{Latitude, Offers};
use transship_snapshot::Object;

use crate::Fault;

pub struct Situation<'a> {
    pub now: Moment,
    pub name: &'a AppName,
    /// Of the workloads.
    pub namespace: &'a Namespace,
    pub spec: &'a SystemSpec,
    pub stored: &'a SystemStatus,
    /// One for each component of the spec.
    pub parts: Vec<Part<'a>>,
    /// While there is one, nothing is deployed or upgraded. What runs is still placed and regulated.
    pub faults: Vec<Fault>,
    pub fleet: &'a dyn Fleet,
}

#[derive(Default)]
pub struct Part<'a> {
    /// Absent if it is missing, or cannot be a component.
    pub application: Option<&'a Application>,
    /// Absent while an agent is about to say what is needed.
    pub latitude: Option<Latitude>,
    /// Its policy forbids its home.
    pub misplaced: bool,
    pub manifests: &'a [Object],
}

/// The clusters of the System's environment.
pub trait Fleet {
    /// A connected cluster's latest report on the System.
    fn report(&self, cluster: &ClusterName) -> Option<&SystemReport>;
    /// It is deleted or forgotten, so nothing is awaited of it.
    fn is_gone(&self, cluster: &ClusterName) -> bool;
    /// The clusters that this one may call.
    fn connections(&self, from: &ClusterName) -> Vec<Connection<'_>>;
    /// At least the best `most` quotes for all pods of these components together.
    fn offers(&self, components: &[usize], clusters: &[(&ClusterName, bool)], most: usize) -> Offers;
}

pub struct Connection<'a> {
    pub to: &'a ClusterName,
    pub addresses: &'a [IpAddr],
    /// The bytes a second that other Systems leave.
    pub free: u64,
    /// Of one GiB there and back, each with its currency.
    pub prices: [Option<(Money, &'a str)>; 2],
}

impl<'a> Part<'a> {
    pub(crate) fn ledger(&self) -> Option<&'a Ledger> {
        self.application?.ledger()
    }

    pub(crate) fn home(&self) -> Option<&'a ClusterName> {
        self.ledger()?.homes.first()
    }

    /// The destination of a move that has not cut over.
    pub(crate) fn arriving(&self) -> Option<&'a ClusterName> {
        self.ledger()?.holders.iter().find(|(_, holder)| holder.role == Role::Arriving).map(|(cluster, _)| cluster)
    }

    /// The clusters that have its objects, or are about to.
    pub(crate) fn holders(&self) -> impl Iterator<Item = &'a ClusterName> + use<'a> {
        let all = self.ledger().into_iter().flat_map(|ledger| &ledger.holders);
        all.filter(|(_, holder)| !matches!(holder.role, Role::Standby | Role::Visitor)).map(|(cluster, _)| cluster)
    }

    /// Its holders, and the clusters in which its operator may have left something.
    pub(crate) fn watched(&self) -> impl Iterator<Item = &'a ClusterName> + use<'a> {
        let guesses = self.ledger().into_iter().flat_map(|ledger| &ledger.guesses);
        self.holders().chain(guesses.map(|guess| &guess.cluster))
    }
}

impl<'a> Situation<'a> {
    pub(crate) fn label(&self, component: usize) -> &'a Label {
        &self.spec.components[component].name
    }

    pub(crate) fn number(&self, name: &Label) -> Option<usize> {
        self.spec.components.iter().position(|component| component.name == *name)
    }

    /// What was last stored of a component.
    pub(crate) fn before(&self, component: usize) -> Option<&'a ComponentStatus> {
        let application = self.spec.components[component].application_in(self.name.as_str());
        self.stored
            .components
            .iter()
            .find(|it| it.name == *self.label(component) && Some(&it.application) == application.as_ref())
    }

    pub(crate) fn report(&self, component: usize, cluster: &ClusterName) -> Option<&'a ComponentReport> {
        self.fleet.report(cluster)?.components.iter().find(|report| report.name == *self.label(component))
    }

    pub(crate) fn connection(&self, from: &ClusterName, to: &ClusterName) -> Option<Connection<'a>> {
        self.fleet.connections(from).into_iter().find(|connection| connection.to == to)
    }
}
