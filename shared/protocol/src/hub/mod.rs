//! What the hub decides about one application.
//!
//! The shell repeats: [`step`] from the stored ledger; store the new one in a single conditional write; and only then
//! hand out its [`orders`]. A step that changes the ledger asks for another at once, and within a few the ledger rests.
//! The shell may drop a step that only notes new confirmations, and take it again later.

mod census;
mod choice;
mod clearance;
mod conditions;
mod data;
mod entry;
mod events;
mod federation;
mod moving;
mod obstacles;
mod orders;
mod rehearsal;
mod requirements;
mod standby;
mod survey;
mod tasks;
mod terms;
mod traffic;
mod turn;
mod wants;
mod world;

pub use conditions::Finding;
pub use entry::Terms;
pub use moving::{Advice, Bond, Latitude, Leeway, UNSEARCHED, latitude, leeway};
pub use orders::orders;
pub use requirements::{Verdict, Verdicts, unmet};
use transship_api::{
    ClusterName, Moment, Span,
    ledger::{Ledger, Move, Reason},
    resources::AuditKind,
};
use turn::Turn;
pub use world::{Contact, Controls, Member, Offers, Oracle, Release, Request, Slots, StoredEvent, World};

pub struct Outcome {
    pub ledger: Ledger,
    /// The conditions that are known. One that is left out stays as it was.
    pub conditions: Vec<Finding>,
    /// Absent: they stay as they were.
    pub warnings: Option<Vec<String>>,
    /// What was decided, for the audit trail and Kubernetes Events.
    pub notes: Vec<Note>,
    /// Requests that are answered without a move: dry runs, and those aborted before their turn.
    pub answers: Vec<Move>,
    /// Why the stored event is not in force, if it is not.
    pub refused_event: Option<Reason>,
    /// When to step again, even if nothing else changes.
    pub wake_at: Option<Moment>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: AuditKind,
    pub message: String,
    /// The cluster whose present report is the evidence.
    pub witness: Option<ClusterName>,
    /// For `Cleared`: the time from the event until the last forbidden container was confirmed to have ended.
    pub took: Option<Span>,
}

pub fn step(stored: &Ledger, world: &World<'_>) -> Outcome {
    let mut turn = Turn::new(stored, world);
    let refused_event = events::take_in(&mut turn);
    // Also during a survey, lest a restriction that comes and goes meanwhile leave no trace.
    data::restriction::track(&mut turn);
    moving::linked::track_guesses(&mut turn);
    survey::conduct(&mut turn);
    let mut outlook = rehearsal::Outlook::Unchanged;
    if turn.ledger.survey.is_none() {
        census::take(&mut turn);
        requirements::track(&mut turn);
        data::restriction::track(&mut turn);
        traffic::follow(&mut turn);
        moving::advance(&mut turn);
        data::kept::review(&mut turn);
        outlook = rehearsal::conduct(&mut turn);
        standby::maintain(&mut turn);
    }
    wants::issue(&mut turn);
    let conditions = conditions::judge(&mut turn, refused_event.as_ref(), outlook);
    let warnings = obstacles::warnings(&turn);
    // Its parts run in one order, and an earlier one may have something to say to what a later one did.
    if turn.ledger != *stored {
        turn.wake(world.now);
    }
    let Turn { ledger, notes, answers, wake_at, .. } = turn;
    Outcome { ledger, conditions, warnings, notes, answers, refused_event, wake_at }
}
