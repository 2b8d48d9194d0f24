//! Who calls whom. Components are numbered, and links may form circles.

use transship_api::{Label, resources::SystemSpec};

#[derive(Debug, Clone)]
pub struct Graph {
    /// `reaches[a][b]`: a chain of one or more links leads from `a` to `b`.
    reaches: Vec<Vec<bool>>,
}

impl Graph {
    pub fn new(components: usize, links: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut reaches = vec![vec![false; components]; components];
        for (from, to) in links.into_iter().filter(|(from, to)| *from.max(to) < components) {
            reaches[from][to] = true;
        }
        for via in 0..components {
            let beyond = reaches[via].clone();
            for row in reaches.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&beyond).for_each(|(reached, further)| *reached |= further);
            }
        }
        Self { reaches }
    }

    /// Numbered as in the spec. A link to nothing is left out.
    pub fn of(spec: &SystemSpec) -> Self {
        let number = |name: &Label| spec.components.iter().position(|component| component.name == *name);
        Self::new(spec.components.len(), spec.links.iter().filter_map(|link| number(&link.from).zip(number(&link.to))))
    }

    /// Whether `caller` calls another component, directly or through others.
    pub fn is_upstream(&self, caller: usize, of: usize) -> bool {
        caller != of && self.reaches[caller][of]
    }

    /// Whether `dependency` must be there before `caller`. In a circle none goes first.
    pub fn goes_before(&self, dependency: usize, caller: usize) -> bool {
        self.is_upstream(caller, dependency) && !self.is_upstream(dependency, caller)
    }

    /// All components, dependencies first, and otherwise as numbered.
    pub fn in_order(&self) -> Vec<usize> {
        let mut all: Vec<usize> = (0..self.reaches.len()).collect();
        all.sort_by_cached_key(|&one| (0..self.reaches.len()).filter(|&other| self.goes_before(other, one)).count());
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_come_first_whatever_circles_there_are() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let links: Vec<_> = (0..random.usize(..12)).map(|_| (random.usize(..7), random.usize(..7))).collect();
            let graph = Graph::new(7, links.clone());
            let order = graph.in_order();
            let place = |component| order.iter().position(|it| *it == component).unwrap();
            for (from, to) in links.into_iter().filter(|(from, to)| from != to) {
                assert!(place(to) < place(from) || graph.is_upstream(to, from), "{from} -> {to} in {order:?}");
            }
        }
    }
}
