//! Everything that a step may look at, besides the ledger.

use std::collections::BTreeMap;

use transship_api::{
    AppKey, ClassName, ClusterName, Labels, Moment, Money, SnapshotId, Span, Taint,
    identity::PublicKeys,
    ledger::{Cause, Guess, Quote, Reason, Why},
    resources::{ApplicationSpec, Deploy, Mappings, PlacementPolicySpec},
    wire::{PodGroup, Report},
};

use super::{Advice, Bond, Verdicts};

pub struct World<'a> {
    pub now: Moment,
    /// Names this hub process and this Application object in epochs. A valid part of a name, at most 40 long.
    pub issuer: &'a str,
    /// The application in the member clusters.
    pub application: &'a AppKey,
    /// The Application in the hub.
    pub known_as: &'a AppKey,
    pub spec: &'a ApplicationSpec,
    pub event: Option<StoredEvent>,
    /// Users' Migrations that have not ended, oldest first.
    pub requests: Vec<Request>,
    pub controls: Controls,
    /// The clusters of the application's environment. No other cluster exists for it.
    pub clusters: BTreeMap<ClusterName, Member<'a>>,
    pub policies: &'a BTreeMap<ClassName, PlacementPolicySpec>,
    pub oracle: &'a dyn Oracle,
}

/// The application's Classification.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StoredEvent {
    pub revision: String,
    /// The policy that it names, or why there is none.
    pub classification: Result<ClassName, String>,
    pub sequence: Option<u64>,
    pub time: Option<Moment>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub name: String,
    pub uid: String,
    pub to: Vec<ClusterName>,
    pub dry_run: bool,
    pub deploy: Option<Deploy>,
    /// The snapshot that its user has uploaded for it.
    pub uploaded: Option<SnapshotId>,
}

impl Request {
    pub(super) fn cause(&self) -> Cause {
        if self.deploy.is_some() { Cause::Deploy } else { Cause::Manual }
    }
}

/// Brakes, and the state of the hub as a whole.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Controls {
    pub observing: bool,
    pub paused_until: Option<Moment>,
    pub pinned_until: Option<Moment>,
    /// Too many agents are missing for the hub to trust its own view.
    pub suspect: bool,
    /// This planner has only just begun, and agents are still finding it.
    pub warming_up: bool,
    pub slots: Slots,
    /// How long an application must have been at rest before a move is rehearsed. Absent: none is.
    pub rehearse_after: Option<Span>,
    /// The names of Migrations with `abort` set.
    pub aborts: Vec<String>,
    /// The values of the annotations of the same names.
    pub retry: Option<String>,
    pub assume_stopped: Option<String>,
    /// Another Application claims one of the workloads, as this sentence says.
    pub conflict: Option<String>,
    pub advice: Option<Advice>,
    /// Set for a component of a System.
    pub bond: Option<Bond>,
    /// The ledger's guesses that the facts of their clusters no longer list.
    pub gone_guesses: Vec<Guess>,
    /// The application's DataRelease.
    pub release: Option<Release>,
    /// How the last delivery of an announcement ended: its id, and why it failed if it did.
    pub delivery: Option<(String, Result<(), String>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Release {
    pub until: Moment,
    pub reason: String,
}

/// Which moves the cap on moves at once lets begin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Slots {
    #[default]
    Any,
    /// Only moves for residency or failover: some are waiting.
    Urgent,
    None,
}

#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub labels: &'a Labels,
    pub taints: &'a [Taint],
    pub mappings: &'a Mappings,
    pub keys: Option<&'a PublicKeys>,
    pub contact: Contact,
    pub forgotten: bool,
    /// Its owner has opened the application's namespace.
    pub opened: bool,
    /// Its last facts list one of the application's workloads.
    pub listed: bool,
    /// They list some workload in its namespace.
    pub occupied: bool,
    /// Their list of workloads is cut, stale or absent, so it may lack the application.
    pub unlisted: bool,
    pub facts_changed_at: Option<Moment>,
    /// The price of one GiB that leaves it, and the currency. Only a dry run needs it.
    pub egress: Option<(Money, &'a str)>,
    /// What the requirements that are in use say of its facts.
    pub verdicts: Option<&'a Verdicts>,
    /// The newest report on the application since this planner began.
    pub report: Option<&'a Report>,
}

/// Judged on the hub's monotonic clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contact {
    Live,
    /// Not heard by this planner yet, which has not been listening for long enough to call it silent.
    Awaited,
    /// Not heard for this long.
    Silent(Span),
}

pub trait Oracle {
    /// At least the best `most` quotes of these clusters, each given with whether it is preferred. Those come first.
    fn offers(&self, pods: &[PodGroup], clusters: &[(&ClusterName, bool)], most: usize) -> Offers;
}

#[derive(Debug, Default)]
pub struct Offers {
    /// Best first.
    pub quotes: Vec<Quote>,
    pub refused: Vec<(ClusterName, Reason)>,
}

impl Offers {
    /// Whether a private cluster was asked and still has time to answer. The step is repeated when that ends.
    pub(super) fn are_incomplete(&self) -> bool {
        self.refused.iter().any(|(_, reason)| reason.code == Why::Asked)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Permission {
    Allowed,
    Forbidden,
    /// The policy or the Cluster is missing. That lifts nothing and starts nothing.
    Unknown,
}

impl World<'_> {
    pub(super) fn permission(&self, class: Option<&ClassName>, cluster: &ClusterName) -> Permission {
        let Some(class) = class else { return Permission::Allowed };
        match (self.policies.get(class), self.clusters.get(cluster)) {
            (Some(policy), _) if policy.allowed.is_none() => Permission::Allowed,
            (Some(policy), Some(member)) if policy.allows(member.labels) => Permission::Allowed,
            (Some(_), Some(_)) => Permission::Forbidden,
            _ => Permission::Unknown,
        }
    }

    pub fn forbids(&self, class: Option<&ClassName>, cluster: &ClusterName) -> bool {
        self.permission(class, cluster) == Permission::Forbidden
    }

    pub(super) fn restricts(&self, class: Option<&ClassName>) -> bool {
        class.is_some_and(|class| self.policies.get(class).is_none_or(|policy| policy.restricted))
    }
}
