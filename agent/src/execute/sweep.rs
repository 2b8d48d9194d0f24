//! When an application's whole namespace has to be read. Between such sweeps a step reads the kinds that have members,
//! and those of which a watch has shown one.

use std::time::Duration;

use tokio::time::Instant;
use transship_api::{
    ledger::{Event, Stance, TaskKind},
    wire::Standing,
};

/// The orders of one move follow each other this closely, unless they wait for pods.
const SERVES_FOR: Duration = Duration::from_secs(10);

/// A read of every kind that can hold a member.
pub struct Sweep {
    pub began: Instant,
    /// The event of the order that it was made for.
    pub event: Option<Event>,
    /// A probe had shown the guard to be on before it began.
    pub under_guard: bool,
}

impl Sweep {
    /// Whether it will do for a further order. A confirmation always rests on a sweep for its own event, made under the
    /// guard, and a copy's contents on one of their own.
    pub fn serves(&self, standing: &Standing, guarded: bool, now: Instant) -> bool {
        let task = standing.want.task.as_ref().map(|task| task.kind);
        now < self.began + SERVES_FOR
            && self.event == standing.event
            && (self.under_guard || !guarded)
            && standing.want.stance != Stance::Survey
            && matches!(task, None | Some(TaskKind::Check | TaskKind::Verify))
    }
}

#[cfg(test)]
mod tests {
    use transship_api::{
        Moment,
        ledger::{Task, Want},
    };

    use super::*;

    fn event(millis: i64) -> Option<Event> {
        Some(Event { classification: "classified".parse().unwrap(), sequence: None, time: Moment::from_millis(millis) })
    }

    fn order(stance: Stance, task: Option<TaskKind>) -> Standing {
        let task = task.map(|kind| Task::new(kind, "one".parse().unwrap()));
        Standing { want: Want { stance, task, ..Want::default() }, event: event(1), ..Standing::default() }
    }

    #[test]
    fn the_steps_of_an_arrival_share_one_while_it_is_fresh() {
        let sweep = Sweep { began: Instant::now(), event: event(1), under_guard: false };
        for order in [order(Stance::Keep, Some(TaskKind::Check)), order(Stance::Start, None), order(Stance::Run, None)]
        {
            assert!(sweep.serves(&order, false, sweep.began));
            assert!(!sweep.serves(&order, false, sweep.began + SERVES_FOR));
        }
    }

    #[test]
    fn a_stop_is_confirmed_only_from_one_under_the_guard_and_for_its_event() {
        let (began, remove) = (Instant::now(), order(Stance::Remove, None));
        let serves = |event, under_guard| Sweep { began, event, under_guard }.serves(&remove, true, began);
        assert!(serves(event(1), true));
        assert!(!serves(event(1), false) && !serves(event(0), true) && !serves(None, true));
    }

    #[test]
    fn a_survey_and_a_task_on_the_contents_get_their_own() {
        let sweep = Sweep { began: Instant::now(), event: event(1), under_guard: true };
        let tasks = [TaskKind::Seal, TaskKind::Compare, TaskKind::Sync, TaskKind::Send, TaskKind::Purge];
        let orders = tasks.map(|kind| order(Stance::Run, Some(kind)));
        for order in orders.iter().chain([&order(Stance::Survey, None)]) {
            assert!(!sweep.serves(order, false, sweep.began), "{order:?}");
        }
    }
}
