//! An application that is a component of a System. It tells the System where it could be, and goes only where that
//! System's plan says. The plan narrows its choice and can delay it; it allows nothing, and holds up no stop.

use transship_api::{
    ClusterName, Label,
    ledger::{Cause, Decision, Guess, Ledger, Move, Reason, Role, Step, Why},
    resources::Planned,
    wire::PodGroup,
};

use super::{
    draft::{self, NoPlan},
    triggers,
};
use crate::hub::{Request, World, choice, turn::Turn};

/// The object of a guess that stands for whatever an operator has made, until its cluster has looked after a stop.
pub const UNSEARCHED: &str = "*";

/// What its System says to an application.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Bond {
    /// Absent: the System has not been looked at yet.
    pub planned: Option<Planned>,
    /// Why the plan does not give it what it needs.
    pub refusal: Option<Reason>,
    /// What its move waits for, once it has passed its check.
    pub awaited: Option<Reason>,
    /// Another component's move is under way, and waits for this one's.
    pub is_under_way: bool,
    /// The components that it has a stop signal for. Absent: not known yet.
    pub stopped_by: Option<Vec<Label>>,
    /// Absent: not known yet.
    pub guesses: Option<Vec<Guess>>,
}

/// Where an application could be.
#[derive(Debug, Clone, Default)]
pub struct Latitude {
    /// Why it should leave its home, or `Deploy`.
    pub need: Option<Cause>,
    /// The UID of the user's Migration that it is to follow.
    pub request: Option<String>,
    /// It would leave a home that its policy does not prefer.
    pub seeks_preferred: bool,
    pub home_is_preferred: bool,
    /// Why it cannot set out.
    pub held: Option<Reason>,
    /// The other clusters that would admit it if they have room, each with whether it is preferred.
    pub admitted: Vec<(ClusterName, bool)>,
    pub refused: Vec<(ClusterName, Reason)>,
    pub demand: Vec<PodGroup>,
}

/// Nothing while an agent is about to say what is needed.
pub fn latitude(ledger: &Ledger, world: &World<'_>) -> Option<Latitude> {
    let turn = &mut Turn::new(ledger, world);
    if ledger.survey.is_some() || draft::is_too_early(turn) {
        return None;
    }
    let (request, home) = (request(turn), ledger.homes.first());
    let asked = request.filter(|it| home.is_none_or(|home| it.deploy.is_none() && it.to != [home.clone()]));
    let is_met =
        |it: &Request| ledger.moving().is_some_and(|moving| moving.uid == it.uid && moving.step() >= Step::CutOver);
    let asked = asked.filter(|request| !is_met(request));
    let need = triggers::need(turn)
        .filter(|cause| !matches!(cause, Cause::System | Cause::Preference))
        .or(asked.map(Request::cause));
    let origin = match request.and_then(|request| request.deploy.as_ref()).filter(|_| home.is_none()) {
        Some(deployed) => draft::from_manifests(turn, deployed),
        None => draft::origin(turn, need.unwrap_or(Cause::System)),
    };
    let (demand, readers, blocker) = match origin {
        Ok(origin) => (origin.demand, origin.standby.map(|(_, readers)| readers), origin.blocker),
        Err(NoPlan::Blocked(reason, _)) => (Vec::new(), None, Some(reason)),
        Err(NoPlan::Wait | NoPlan::Content) if ledger.handing_over().is_some() => (Vec::new(), None, None),
        Err(NoPlan::Wait | NoPlan::Content) => return None,
    };
    let pinned = world.controls.pinned_until.filter(|until| *until > world.now && need != Some(Cause::Residency));
    let pinned = pinned.map(|until| Reason::new(Why::Pinned, format!("it is pinned until {until}")));
    let aborted = ledger.aborted && request.is_none();
    let aborted = aborted.then(|| Reason::new(Why::Aborted, "its move was aborted; see `transship retry`"));
    let named = asked.map(|request| request.to.as_slice()).filter(|to| !to.is_empty() && !turn.is_misplaced());
    let (mut admitted, mut refused) = (Vec::new(), Vec::new());
    let others = world.clusters.keys().filter(|cluster| Some(*cluster) != home);
    for cluster in others.filter(|cluster| named.is_none_or(|named| named == [(*cluster).clone()])) {
        match choice::may_come(turn, cluster, readers.as_deref()) {
            Ok(()) => admitted.push((cluster.clone(), choice::is_preferred(turn, cluster))),
            Err(reason) => refused.push((cluster.clone(), reason)),
        }
    }
    Some(Latitude {
        need,
        request: request.map(|request| request.uid.clone()),
        seeks_preferred: seeks_preferred(turn),
        home_is_preferred: home.is_some_and(|home| choice::is_preferred(turn, home)),
        held: blocker.or(pinned).or(aborted),
        admitted,
        refused,
        demand,
    })
}

/// While a System watches the guesses, its word counts. Without one, each stands until its cluster has lost it.
pub(in crate::hub) fn track_guesses(turn: &mut Turn<'_>) {
    let controls = &turn.world.controls;
    match controls.bond.as_ref().map(|bond| &bond.guesses) {
        Some(Some(guesses)) => turn.ledger.guesses.clone_from(guesses),
        Some(None) => {}
        None => {
            turn.ledger.guesses.retain(|guess| guess.object != UNSEARCHED && !controls.gone_guesses.contains(guess))
        }
    }
}

fn request<'a>(turn: &Turn<'a>) -> Option<&'a Request> {
    let has_ended = |uid: &str| turn.ledger.latest.as_ref().is_some_and(|it| it.uid == uid && it.ending.is_some());
    let world = turn.world;
    world.requests.iter().find(|it| !it.dry_run && !world.controls.aborts.contains(&it.name) && !has_ended(&it.uid))
}

fn seeks_preferred(turn: &Turn<'_>) -> bool {
    turn.ledger.seeking == Some(Cause::Preference)
        && !turn.ledger.homes.iter().any(|home| choice::is_preferred(turn, home))
        && turn.world.clusters.keys().any(|cluster| choice::is_preferred(turn, cluster))
}

/// The System's plan, if it answers the question that the application has now.
fn current<'a>(turn: &Turn<'a>) -> Option<&'a Planned> {
    let planned = turn.world.controls.bond.as_ref()?.planned.as_ref()?;
    let uid = request(turn).map(|request| &request.uid);
    (planned.classification.as_ref() == turn.ledger.governing() && planned.request.as_ref() == uid).then_some(planned)
}

pub(super) fn is_sent_away(turn: &Turn<'_>) -> bool {
    let homes = &turn.ledger.homes;
    current(turn).and_then(|it| it.cluster.as_ref()).is_some_and(|to| !homes.is_empty() && !homes.contains(to))
}

/// The one cluster that a move may choose. `None`: the application is in no System.
pub(super) fn destination(turn: &Turn<'_>, cause: Cause) -> Result<Option<ClusterName>, NoPlan> {
    let Some(bond) = &turn.world.controls.bond else { return Ok(None) };
    let planned = current(turn).ok_or(NoPlan::Wait)?;
    let homes = &turn.ledger.homes;
    let blocked = |reason: &Reason| NoPlan::Blocked(reason.clone(), Decision::default());
    let is_content = match cause {
        Cause::Preference => !seeks_preferred(turn),
        Cause::Manual => request(turn).is_some_and(|request| request.to == *homes),
        Cause::Copies | Cause::Return | Cause::System => true,
        _ => false,
    };
    match &planned.cluster {
        Some(cluster) if !homes.contains(cluster) => Ok(Some(cluster.clone())),
        // The move itself has the better words for a deployment of what runs already.
        Some(cluster) if cause == Cause::Deploy => Ok(Some(cluster.clone())),
        Some(_) if is_content => Err(NoPlan::Content),
        _ if cause == Cause::Preference => Err(blocked(&Reason::new(Why::NoDestination, "its System stays together"))),
        _ => Err(bond.refusal.as_ref().map_or(NoPlan::Wait, blocked)),
    }
}

/// Whether a move that has started nothing yet goes elsewhere than the plan now says.
pub(super) fn is_outdated(turn: &Turn<'_>, moving: &Move) -> bool {
    let arriving = turn.with_role(Role::Arriving);
    matches!(moving.step(), Step::Snapshot | Step::Check)
        && current(turn).is_some_and(|planned| arriving.iter().any(|cluster| Some(cluster) != planned.cluster.as_ref()))
}

/// What a move that has passed its check still waits for.
pub(super) fn awaited(turn: &Turn<'_>) -> Option<Reason> {
    let bond = turn.world.controls.bond.as_ref()?;
    let unplanned = || Reason::new(Why::Linked, "it waits for the plan of its System");
    bond.awaited.clone().or_else(|| current(turn).is_none().then(unplanned))
}
