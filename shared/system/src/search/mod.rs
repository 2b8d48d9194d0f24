//! The cheapest way to put a graph into clusters. Components and clusters are numbers here.
//!
//! Whole groups are tried first, then improved one move at a time, and then a branch-and-bound search looks for better
//! within a budget. For a small graph that search ends by itself, and so finds the best.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

/// A set of components has one bit for each.
pub const MOST_COMPONENTS: usize = 64;
/// Placements and partial placements that are scored. The planner's lock is held meanwhile.
const MOST_SCORES: u32 = 60_000;
/// Each takes a run of the oracle. Once they are used up, only the sets that have been quoted still count.
const MOST_QUOTES: usize = 4_000;

/// Lower is better, and each field outranks all later ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// Components that stay where their policy forbids them.
    pub forbidden: u32,
    /// Components that stay although they have another reason to go, and links that stay broken.
    pub unmet: u32,
    pub unpreferred: u32,
    /// Clusters and links whose price is not known.
    pub unpriced: u32,
    /// Nodes and traffic, in millionths an hour.
    pub cost: u64,
    pub moves: u32,
    pub parted: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Choice {
    pub cluster: usize,
    /// The component runs there now.
    pub stays: bool,
    /// It has no room there yet.
    pub needs_room: bool,
    pub forbidden: bool,
    pub unmet: bool,
    pub unpreferred: bool,
}

/// A link, in bytes a second.
#[derive(Debug, Clone, Copy)]
pub struct Flow {
    pub from: usize,
    pub to: usize,
    pub sent: u64,
    pub replies: u64,
}

/// A connection from one cluster to another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Route {
    /// The bytes a second that other Systems leave.
    pub free: u64,
    /// Of one GiB in millionths, there and back. Absent: not known.
    pub prices: [Option<u64>; 2],
}

/// What a cluster's bill rises by, in millionths an hour. The inner `None`: that is not known.
pub type Nodes = Option<Option<u64>>;

pub struct Problem<'a> {
    /// For each component.
    pub choices: Vec<Vec<Choice>>,
    pub flows: Vec<Flow>,
    pub routes: HashMap<(usize, usize), Route>,
    /// For a cluster and a set of components. `None`: they do not fit.
    pub nodes: &'a dyn Fn(usize, u64) -> Nodes,
}

/// For each component, the number of its choice.
type Picks = Vec<Option<usize>>;

impl Flow {
    pub fn is_unpriced(&self, route: &Route) -> bool {
        [self.sent, self.replies].into_iter().zip(route.prices).any(|(bytes, price)| bytes > 0 && price.is_none())
    }

    /// In millionths an hour.
    pub fn cost(&self, route: &Route) -> u64 {
        let hourly = |bytes: u64, price: Option<u64>| {
            (u128::from(bytes) * 3_600).saturating_mul(price.unwrap_or(0).into()) >> 30
        };
        u64::try_from(hourly(self.sent, route.prices[0]) + hourly(self.replies, route.prices[1])).unwrap_or(u64::MAX)
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    quoted: HashMap<(usize, u64), Nodes>,
    scored: u32,
    best: Option<(Score, Picks)>,
}

impl Problem<'_> {
    /// Each component's cluster. No link is broken by it, unless both ends stay where they are.
    pub fn solve(&self) -> Option<(Score, Vec<usize>)> {
        if self.choices.len() > MOST_COMPONENTS {
            return None;
        }
        let mut search = Search { problem: self, quoted: HashMap::new(), scored: 0, best: None };
        let staying: Picks = self.choices.iter().map(|all| all.iter().position(|choice| choice.stays)).collect();
        search.consider(&staying);
        let mut clusters: Vec<usize> = self.choices.iter().flatten().map(|choice| choice.cluster).collect();
        clusters.sort_unstable();
        clusters.dedup();
        let groups = self.groups();
        for &cluster in &clusters {
            search.consider(&self.sent(&staying, 0..staying.len(), cluster));
            groups.iter().for_each(|group| _ = search.consider(&self.sent(&staying, group.iter().copied(), cluster)));
        }
        search.improve(&clusters, &groups);
        search.branch(&mut vec![None; staying.len()], &groups.concat());
        search.improve(&clusters, &groups);
        let (score, picks) = search.best?;
        Some((score, self.chosen(&picks).map(|choice| Some(choice?.cluster)).collect::<Option<_>>()?))
    }

    /// Whether these clusters keep every link whole.
    pub fn carries(&self, clusters: &[usize]) -> bool {
        let placed: Vec<_> = clusters.iter().map(|&cluster| Some(Choice { cluster, ..Choice::default() })).collect();
        self.score_links(&placed, &mut Score::default()).is_some()
    }

    fn chosen<'b>(&'b self, picks: &'b Picks) -> impl Iterator<Item = Option<Choice>> + 'b {
        picks.iter().zip(&self.choices).map(|(pick, all)| all.get((*pick)?).copied())
    }

    /// With those of these components that can go to a cluster sent there.
    fn sent(&self, picks: &Picks, components: impl Iterator<Item = usize>, cluster: usize) -> Picks {
        let mut picks = picks.clone();
        for component in components {
            let there = self.choices[component].iter().position(|choice| choice.cluster == cluster);
            picks[component] = there.or(picks[component]);
        }
        picks
    }

    /// The connected parts of the graph. Each begins with its least free component, and goes on along the links.
    fn groups(&self) -> Vec<Vec<usize>> {
        let mut left: Vec<usize> = (0..self.choices.len()).collect();
        left.sort_by_key(|component| self.choices[*component].len());
        let mut groups = Vec::new();
        while !left.is_empty() {
            let mut group = vec![left.remove(0)];
            let joins = |group: &[usize], other: usize| {
                let ends = self.flows.iter().flat_map(|flow| [(flow.from, flow.to), (flow.to, flow.from)]);
                ends.into_iter().any(|(near, far)| far == other && group.contains(&near))
            };
            while let Some(next) = left.iter().position(|other| joins(&group, *other)) {
                group.push(left.remove(next));
            }
            groups.push(group);
        }
        groups
    }

    fn score_links(&self, placed: &[Option<Choice>], score: &mut Score) -> Option<()> {
        // For each pair of clusters: the bytes a second, the links, and whether a move has a part in them.
        let mut loads: HashMap<(usize, usize), (u64, u32, bool)> = HashMap::new();
        for flow in &self.flows {
            let ends = placed[flow.from].zip(placed[flow.to]).filter(|(from, to)| from.cluster != to.cluster);
            let Some((from, to)) = ends else { continue };
            let load = loads.entry((from.cluster, to.cluster)).or_default();
            let bytes = flow.sent.saturating_add(flow.replies);
            *load = (load.0.saturating_add(bytes), load.1 + 1, load.2 || !(from.stays && to.stays));
            score.parted += 1;
            if let Some(route) = self.routes.get(&(from.cluster, to.cluster)) {
                score.cost = score.cost.saturating_add(flow.cost(route));
                score.unpriced += u32::from(flow.is_unpriced(route));
            }
        }
        for (pair, (bytes, links, is_new)) in loads {
            if self.routes.get(&pair).is_none_or(|route| route.free < bytes) {
                score.unmet += (!is_new).then_some(links)?;
            }
        }
        Some(())
    }
}

impl Search<'_> {
    /// More components never lower a score, so that of a partial placement bounds all that complete it.
    fn score(&mut self, picks: &Picks) -> Option<Score> {
        self.scored += 1;
        let (placed, mut score): (Vec<_>, _) = (self.problem.chosen(picks).collect(), Score::default());
        self.problem.score_links(&placed, &mut score)?;
        let mut sets: Vec<(usize, u64)> = Vec::new();
        for (component, choice) in placed.iter().enumerate().filter_map(|(at, choice)| Some((at, (*choice)?))) {
            score.forbidden += u32::from(choice.forbidden);
            score.unmet += u32::from(choice.unmet);
            score.unpreferred += u32::from(choice.unpreferred);
            score.moves += u32::from(!choice.stays);
            match sets.iter_mut().find(|(cluster, _)| *cluster == choice.cluster) {
                _ if !choice.needs_room => {}
                Some((_, set)) => *set |= 1 << component,
                None => sets.push((choice.cluster, 1 << component)),
            }
        }
        for key in sets {
            if self.quoted.len() >= MOST_QUOTES && !self.quoted.contains_key(&key) {
                return None;
            }
            match (*self.quoted.entry(key).or_insert_with(|| (self.problem.nodes)(key.0, key.1)))? {
                Some(cost) => score.cost = score.cost.saturating_add(cost),
                None => score.unpriced += 1,
            }
        }
        Some(score)
    }

    fn beats_best(&self, score: Score) -> bool {
        self.best.as_ref().is_none_or(|(best, _)| score < *best)
    }

    /// Keeps a whole placement if it is the best so far.
    fn consider(&mut self, picks: &Picks) -> bool {
        let score = picks.iter().all(Option::is_some).then(|| self.score(picks)).flatten();
        let better = score.filter(|score| self.beats_best(*score));
        better.map(|score| self.best = Some((score, picks.clone()))).is_some()
    }

    /// Moves one component, two that are linked, all of one cluster or a whole group, for as long as that gains.
    fn improve(&mut self, clusters: &[usize], groups: &[Vec<usize>]) {
        let (problem, limit) = (self.problem, self.scored + MOST_SCORES / 4);
        while let Some((before, picks)) = self.best.clone() {
            let placed: Vec<_> = problem.chosen(&picks).map(|choice| choice.map(|it| it.cluster)).collect();
            let in_cluster = |cluster: &usize| (0..picks.len()).filter(|at| placed[*at] == Some(*cluster)).collect();
            let sets = (groups.iter().cloned().chain(clusters.iter().map(in_cluster)))
                .chain(problem.flows.iter().map(|flow| vec![flow.from, flow.to]))
                .chain((0..picks.len()).map(|component| vec![component]));
            for set in sets.filter(|set: &Vec<usize>| !set.is_empty()) {
                for &cluster in clusters {
                    let Some((_, best)) = self.best.as_ref().filter(|_| self.scored < limit) else { return };
                    self.consider(&problem.sent(best, set.iter().copied(), cluster));
                }
            }
            if self.best.as_ref().is_some_and(|(now, _)| *now == before) {
                return;
            }
        }
    }

    fn branch(&mut self, picks: &mut Picks, open: &[usize]) {
        let Some((&component, rest)) = open.split_first() else {
            self.consider(picks);
            return;
        };
        let mut tries = Vec::new();
        for pick in 0..self.problem.choices[component].len() {
            picks[component] = Some(pick);
            tries.extend(self.score(picks).map(|score| (score, pick)));
        }
        tries.sort_unstable();
        for (score, pick) in tries {
            if self.beats_best(score) && self.scored < MOST_SCORES {
                picks[component] = Some(pick);
                self.branch(picks, rest);
            }
        }
        picks[component] = None;
    }
}
