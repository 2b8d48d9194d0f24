//! When each application is next read and probed afresh. That finds what no watch shows: an edited ConfigMap or Secret,
//! a guard that was removed, an API server that is gone.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use transship_api::ledger::{Stance, Want};

const PERIOD: Duration = Duration::from_secs(15);
/// One look takes some 25 calls. So however many applications rest here, they cost the API server about 25 a second.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const LONGEST_PERIOD: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Rounds {
    last_turn: Mutex<Option<Instant>>,
}

/// Neither a move nor `Cleared` depends on such an application's next look.
fn can_wait(want: Option<&Want>) -> bool {
    want.is_some_and(|want| !want.forbidden && matches!(want.stance, Stance::Run | Stance::Idle))
}

fn soonest(now: Instant) -> Instant {
    now + PERIOD.mul_f64(0.8 + 0.2 * fastrand::f64())
}

impl Rounds {
    /// The time of an application's next look. Those that can wait take turns.
    pub fn next(&self, want: Option<&Want>, now: Instant) -> Instant {
        let soonest = soonest(now);
        if !can_wait(want) {
            return soonest;
        }
        let mut last_turn = self.last_turn.lock();
        let turn = last_turn.map_or(soonest, |last| soonest.max(last + BETWEEN_LOOKS)).min(now + LONGEST_PERIOD);
        *last_turn.insert(turn)
    }

    /// Puts a look off because everything is being read for an order.
    pub fn postpone(due: Instant, now: Instant) -> Instant {
        due.max(soonest(now))
    }

    /// Brings a look forward once the application cannot wait for its turn any more.
    pub fn hasten(due: Instant, want: &Want, now: Instant) -> Instant {
        if can_wait(Some(want)) { due } else { due.min(now + PERIOD) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resting_applications_take_turns_and_no_other_waits_behind_them() {
        let (rounds, now) = (Rounds::default(), Instant::now());
        let want = |stance, forbidden| Want { stance, forbidden, ..Want::default() };
        let resting = want(Stance::Run, false);
        let turns: Vec<Instant> = (0..1_000).map(|_| rounds.next(Some(&resting), now)).collect();
        assert!(turns[0] <= now + PERIOD && turns[999] == now + LONGEST_PERIOD);
        assert!(turns[..200].windows(2).all(|pair| pair[1] - pair[0] >= BETWEEN_LOOKS));
        assert_eq!(Rounds::hasten(turns[100], &resting, now), turns[100]);

        for pressing in [want(Stance::Idle, true), want(Stance::Stop, false), want(Stance::Start, false)] {
            assert!(rounds.next(Some(&pressing), now) <= now + PERIOD);
            assert_eq!(Rounds::hasten(turns[100], &pressing, now), now + PERIOD);
        }
        assert_eq!(Rounds::postpone(turns[100], now), turns[100]);
        assert!((now + PERIOD / 2..=now + PERIOD).contains(&Rounds::postpone(now, now)));
        assert!(rounds.next(None, now) <= now + PERIOD);
    }
}
