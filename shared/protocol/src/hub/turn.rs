//! One step in the making, and the questions that all its parts ask.

use std::collections::BTreeSet;

use transship_api::{
    ClusterName, Moment, SnapshotId, Span,
    ledger::{Holder, Ledger, Move, Role, Task},
    resources::{AuditKind, Copies, PlacementPolicySpec, Strategy},
    wire::{Report, Seen},
};

use super::{Contact, Member, Note, World, moving::late_edit, terms, world::Permission};

/// Long enough for an image pull and a slow start; the same as the default `stopAfter`.
const READY_TIMEOUT: Span = Span::from_secs(300);

pub(super) struct Turn<'a> {
    pub stored: &'a Ledger,
    pub world: &'a World<'a>,
    pub ledger: Ledger,
    /// Every cluster must answer afresh: the question has changed.
    pub new_round: bool,
    /// Holders that get a new epoch even if their order is the same.
    pub ask_again: BTreeSet<ClusterName>,
    /// The number of the epoch that this step issues, if it issues one.
    pub next_epoch: u64,
    pub notes: Vec<Note>,
    pub answers: Vec<Move>,
    pub wake_at: Option<Moment>,
}

impl<'a> Turn<'a> {
    pub fn new(stored: &'a Ledger, world: &'a World<'a>) -> Self {
        Self {
            stored,
            world,
            ledger: stored.clone(),
            new_round: false,
            ask_again: BTreeSet::new(),
            next_epoch: stored.lineage.last().saturating_add(1),
            notes: Vec::new(),
            answers: Vec::new(),
            wake_at: None,
        }
    }

    pub fn note(&mut self, kind: AuditKind, message: impl Into<String>) {
        self.notes.push(Note { kind, message: message.into(), witness: None, took: None });
    }

    pub fn note_witnessed(&mut self, kind: AuditKind, witness: &ClusterName, message: String) {
        self.notes.push(Note { kind, message, witness: Some(witness.clone()), took: None });
    }

    /// Whether a moment has come. If not, the step is repeated when it does.
    pub fn has_come(&mut self, moment: Moment) -> bool {
        if moment > self.world.now {
            self.wake(moment);
        }
        moment <= self.world.now
    }

    pub fn wake(&mut self, moment: Moment) {
        self.wake_at = Some(self.wake_at.map_or(moment, |sooner| sooner.min(moment)));
    }

    pub fn member(&self, cluster: &ClusterName) -> Option<&'a Member<'a>> {
        self.world.clusters.get(cluster)
    }

    pub fn is_live(&self, cluster: &ClusterName) -> bool {
        self.member(cluster).is_some_and(|member| member.contact == Contact::Live)
    }

    /// Known to be out of reach, which is more than not having been heard yet.
    pub fn is_silent(&self, cluster: &ClusterName) -> bool {
        self.member(cluster).is_none_or(|member| matches!(member.contact, Contact::Silent(_)))
    }

    pub fn is_forgotten(&self, cluster: &ClusterName) -> bool {
        self.member(cluster).is_some_and(|member| member.forgotten)
    }

    pub fn policy(&self) -> Option<&'a PlacementPolicySpec> {
        self.world.policies.get(self.ledger.governing()?)
    }

    pub fn permission(&self, cluster: &ClusterName) -> Permission {
        self.world.permission(self.ledger.governing(), cluster)
    }

    pub fn is_forbidden(&self, cluster: &ClusterName) -> bool {
        self.world.forbids(self.ledger.governing(), cluster)
    }

    pub fn is_misplaced(&self) -> bool {
        self.ledger.homes.iter().any(|home| self.is_forbidden(home))
    }

    pub fn is_restricted(&self) -> bool {
        self.world.restricts(self.ledger.governing())
    }

    pub fn class_changed(&self) -> bool {
        self.ledger.governing() != self.stored.governing()
    }

    /// A live cluster's report on any order of this history.
    pub fn recent(&self, cluster: &ClusterName) -> Option<&'a Report> {
        let report = self.member(cluster)?.report?;
        (self.is_live(cluster) && self.stored.lineage.contains(&report.epoch)).then_some(report)
    }

    pub fn recently_seen(&self, cluster: &ClusterName) -> Option<&'a Seen> {
        self.recent(cluster)?.seen.as_ref()
    }

    pub fn is_serving(&self, cluster: &ClusterName) -> bool {
        self.recently_seen(cluster).is_some_and(|seen| seen.ready)
    }

    /// Every home is known not to be ready, so no copy that is leaving may be deleted.
    pub fn is_down(&self) -> bool {
        self.ledger.homes.iter().all(|home| self.recently_seen(home).is_some_and(|seen| !seen.ready))
    }

    /// A live cluster's report on the order that it has now. Nothing else confirms anything.
    pub fn current(&self, cluster: &ClusterName) -> Option<&'a Report> {
        let ordered = self.stored.holders.get(cluster).map_or(self.stored.bystander_epoch, |holder| holder.epoch);
        let outdated = self.new_round || self.ask_again.contains(cluster);
        self.recent(cluster).filter(|report| report.epoch.number == ordered && !outdated)
    }

    pub fn currently_seen(&self, cluster: &ClusterName) -> Option<&'a Seen> {
        self.current(cluster)?.seen.as_ref()
    }

    /// A live cluster's report on this task, under the terms that it has now.
    pub fn answer(&self, cluster: &ClusterName, task: &Task) -> Option<&'a Report> {
        self.recent(cluster).filter(|report| {
            let want = &report.standing.want;
            want.task.as_ref() == Some(task) && want.terms == terms::digest(&self.ledger, self.world, cluster)
        })
    }

    /// Whether a move has tasks for the clusters, so that nothing else may give them any.
    pub fn is_busy(&self) -> bool {
        self.ledger.handing_over().is_some() || self.ledger.moving().and_then(late_edit::duty).is_some()
    }

    /// Asks a question as if no cluster had failed before.
    pub fn without_setbacks<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> T {
        let setbacks = std::mem::take(&mut self.ledger.setbacks);
        let answer = ask(self);
        self.ledger.setbacks = setbacks;
        answer
    }

    pub fn role(&self, cluster: &ClusterName) -> Option<Role> {
        self.ledger.holders.get(cluster).map(|holder| holder.role)
    }

    pub fn with_role(&self, role: Role) -> Vec<ClusterName> {
        let holders = self.ledger.holders.iter().filter(|(_, holder)| holder.role == role);
        holders.map(|(cluster, _)| cluster.clone()).collect()
    }

    /// Gives a cluster a role, and keeps the placement in step with it.
    pub fn assign(&mut self, cluster: &ClusterName, role: Role, snapshot: Option<SnapshotId>) -> &mut Holder {
        if role != Role::Home {
            self.ledger.homes.retain(|home| home != cluster);
        } else if !self.ledger.homes.contains(cluster) {
            self.ledger.homes.push(cluster.clone());
        }
        let holder = self.ledger.holders.entry(cluster.clone()).or_default();
        (holder.role, holder.snapshot) = (role, snapshot);
        holder
    }

    pub fn release(&mut self, cluster: &ClusterName) {
        self.ledger.homes.retain(|home| home != cluster);
        self.ledger.holders.remove(cluster);
    }

    pub fn is_stop_first(&self) -> bool {
        let copies = self.world.spec.copies.map_or(self.ledger.copies, Copies::count);
        self.world.spec.strategy.map_or(self.ledger.stateful && copies <= 1, |chosen| chosen == Strategy::StopFirst)
    }

    pub fn copies(&self) -> usize {
        if self.is_stop_first() { 1 } else { self.ledger.copies.max(1) as usize }
    }

    /// The clusters, other than this one, where a copy may be running for all the hub knows.
    pub fn rivals(&self, of: &ClusterName) -> Vec<ClusterName> {
        let could_run = |holder: &Holder| !matches!(holder.role, Role::Arriving | Role::Standby | Role::Visitor);
        let holders = self.ledger.holders.iter();
        let rivals =
            holders.filter(|(name, holder)| *name != of && could_run(holder) && !holder.quiet && !holder.waived);
        rivals.map(|(name, _)| name.clone()).collect()
    }

    pub fn ready_timeout(&self) -> Span {
        self.world.spec.ready_timeout.unwrap_or(READY_TIMEOUT)
    }

    /// How long a copy may take to end. A short `readyTimeout` says nothing of its grace period.
    pub fn stop_timeout(&self) -> Span {
        self.ready_timeout().max(READY_TIMEOUT)
    }

    /// A name for a snapshot that is asked for in this step.
    pub fn new_snapshot(&self) -> Option<SnapshotId> {
        format!("{}-{}", self.world.issuer, self.next_epoch).parse().ok()
    }

    /// Whether a value differs from the one that was last acted on under this name. It counts as acted on from now.
    pub fn is_news(&mut self, name: &str, value: Option<&str>) -> bool {
        value
            .is_some_and(|value| self.ledger.obeyed.insert(name.to_owned(), value.to_owned()).as_deref() != Some(value))
    }
}
