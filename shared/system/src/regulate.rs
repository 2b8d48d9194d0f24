//! Who has a stop signal. It is derived from the components' health in each step, so no signal can be lost or doubled.

use transship_api::{Moment, Span, resources::Health};

use crate::Graph;

/// A component whose action was undone may still look healthy for a moment, before its pods are made anew.
const RECOVERY_BEGINS_WITHIN: Span = Span::from_secs(5);
/// One that is not healthy after this long has a fault of its own.
const RECOVERY_ENDS_WITHIN: Span = Span::from_secs(300);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Signal {
    pub stopped_by: Vec<usize>,
    pub recovering_since: Option<Moment>,
}

pub struct Observed {
    pub health: Health,
    pub has_action: bool,
    pub before: Signal,
}

/// `severed` are the links whose ends cannot reach each other. It also says when to look again.
pub fn regulate(
    graph: &Graph,
    all: &[Observed],
    severed: &[(usize, usize)],
    now: Moment,
) -> (Vec<Signal>, Option<Moment>) {
    let recovering = |one: &Observed| {
        let lasts = if one.health == Health::Healthy { RECOVERY_BEGINS_WITHIN } else { RECOVERY_ENDS_WITHIN };
        one.before.recovering_since.map(|since| (since, since + lasts)).filter(|(_, until)| now < *until)
    };
    let is_acted_on = |one: &Observed| one.has_action && !one.before.stopped_by.is_empty();
    let stops = |cause: usize, caller: usize| {
        let one = &all[cause];
        // Round a circle, an action would come back as the cause of its own signal.
        let is_echo = graph.is_upstream(cause, caller) && (is_acted_on(one) || recovering(one).is_some());
        let is_down = match one.health {
            Health::Healthy | Health::Pending => false,
            Health::Unknown => all[caller].before.stopped_by.contains(&cause),
            Health::Paused => true,
            Health::Unhealthy | Health::Upgrading => !is_echo,
        };
        let is_cut_off =
            |&(from, to): &(usize, usize)| to == cause && (from == caller || graph.is_upstream(caller, from));
        graph.is_upstream(caller, cause) && (is_down || severed.iter().any(is_cut_off))
    };
    let signal = |(caller, one): (usize, &Observed)| {
        let causes = (0..all.len()).filter(|cause| one.health != Health::Pending && stops(*cause, caller));
        let stopped_by: Vec<usize> = causes.collect();
        let since = if is_acted_on(one) { Some(now) } else { recovering(one).map(|(since, _)| since) };
        Signal { recovering_since: since.filter(|_| stopped_by.is_empty()), stopped_by }
    };
    let signals: Vec<Signal> = all.iter().enumerate().map(signal).collect();
    let since = signals.iter().filter_map(|signal| signal.recovering_since);
    let ends = since.flat_map(|since| [since + RECOVERY_BEGINS_WITHIN, since + RECOVERY_ENDS_WITHIN]);
    let wake_at = ends.filter(|end| *end > now).min();
    (signals, wake_at)
}

#[cfg(test)]
mod tests {
    use Health::*;

    use super::*;

    /// Components that are unhealthy while their action is in force, and for two steps after.
    struct Fleet {
        graph: Graph,
        signals: Vec<Signal>,
        starting: Vec<u32>,
        now: Moment,
    }

    impl Fleet {
        fn new(components: usize, links: &[(usize, usize)]) -> Self {
            let graph = Graph::new(components, links.iter().copied());
            Self {
                graph,
                signals: vec![Signal::default(); components],
                starting: vec![0; components],
                now: Moment::default(),
            }
        }

        fn step(&mut self, own: &[Health], severed: &[(usize, usize)]) -> Vec<Vec<usize>> {
            let observe = |(at, before): (usize, &Signal)| {
                self.starting[at] = if before.stopped_by.is_empty() { self.starting[at].saturating_sub(1) } else { 3 };
                let health = if own[at] == Healthy && self.starting[at] > 0 { Unhealthy } else { own[at] };
                Observed { health, has_action: true, before: before.clone() }
            };
            let all: Vec<Observed> = self.signals.clone().iter().enumerate().map(observe).collect();
            self.now = self.now + Span::from_secs(1);
            self.signals = regulate(&self.graph, &all, severed, self.now).0;
            self.signals.iter().map(|signal| signal.stopped_by.clone()).collect()
        }
    }

    #[test]
    fn everything_upstream_stops_until_its_last_cause_has_ended() {
        let mut fleet = Fleet::new(4, &[(0, 1), (1, 2), (1, 3)]);
        assert_eq!(fleet.step(&[Healthy, Healthy, Upgrading, Paused], &[]), [vec![2, 3], vec![2, 3], vec![], vec![]]);
        assert_eq!(fleet.step(&[Healthy, Healthy, Healthy, Paused], &[])[1], [3]);
        assert_eq!(fleet.step(&[Healthy, Healthy, Unknown, Unknown], &[])[1], [3], "silence changes nothing");
        assert_eq!(
            fleet.step(&[Healthy; 4], &[])[..2],
            [vec![1], vec![]],
            "a caller waits until its dependency is back"
        );
    }

    #[test]
    fn a_severed_link_stops_only_those_who_call_through_it() {
        let mut fleet = Fleet::new(4, &[(0, 1), (1, 2), (3, 2)]);
        assert_eq!(fleet.step(&[Healthy; 4], &[(1, 2)]), [vec![2], vec![2], vec![], vec![]]);
    }

    #[test]
    fn once_the_faults_are_over_every_signal_ends_in_any_graph() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let links: Vec<_> = (0..random.usize(1..10)).map(|_| (random.usize(..5), random.usize(..5))).collect();
            let mut fleet = Fleet::new(5, &links);
            for _ in 0..10 {
                fleet.step(&[(); 5].map(|()| [Healthy, Healthy, Unhealthy, Upgrading, Paused][random.usize(..5)]), &[]);
            }
            let steps: Vec<_> = (0..60).map(|_| fleet.step(&[Healthy; 5], &[]).concat()).collect();
            assert_eq!(steps[40..].concat(), [0_usize; 0], "seed {seed}: {links:?}");
        }
    }
}
