//! How long a new planner waits for the agents to find it. Meanwhile it calls none of them silent.

use std::time::Duration;

/// An agent pauses for at most 2 s between attempts, so by now every live one has tried.
const SHORTEST: Duration = Duration::from_secs(3);
/// In a crowd, attempts fail and are made again.
const PER_CLUSTER: Duration = Duration::from_millis(2);
/// So that a trickle of agents cannot put failovers off for ever.
const LONGEST: Duration = Duration::from_secs(300);

/// Times count from when the planner began.
#[derive(Default)]
pub struct WarmUp {
    awaited: Option<usize>,
    last_arrival: Duration,
}

impl WarmUp {
    /// It goes on while some agents are awaited and others keep arriving.
    pub fn is_over(&mut self, now: Duration, awaited: usize, clusters: usize) -> bool {
        if self.awaited.replace(awaited).is_some_and(|before| awaited < before) {
            self.last_arrival = now;
        }
        let lull = SHORTEST + PER_CLUSTER * u32::try_from(clusters).unwrap_or(u32::MAX);
        now >= SHORTEST && (awaited == 0 || now >= LONGEST.min(self.last_arrival + lull))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends_at(clusters: usize, awaited_at: impl Fn(usize) -> usize) -> Option<usize> {
        let mut warm_up = WarmUp::default();
        (0..1_000).find(|second| warm_up.is_over(Duration::from_secs(*second as u64), awaited_at(*second), clusters))
    }

    #[test]
    fn it_lasts_as_long_as_agents_keep_arriving() {
        assert_eq!(ends_at(4, |_| 0), Some(3));
        assert_eq!(ends_at(4, |_| 1), Some(4));
        assert_eq!(ends_at(10_000, |second| 10_000_usize.saturating_sub(second * 100)), Some(100));
        assert_eq!(ends_at(10_000, |second| 10_000_usize.saturating_sub(second * 1_000).max(7)), Some(33));
        assert_eq!(ends_at(10_000, |second| 10_000 - second), Some(300));
    }
}
