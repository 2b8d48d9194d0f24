//! Epochs. A number alone cannot tell a restored hub from the one that it replaces, since both count on from the same
//! backup. So each epoch also names its issuer, and an order carries the lineage of all epochs before it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Epoch {
    pub number: u64,
    /// Differs for each hub process and each Application object.
    pub issuer: String,
}

/// The epochs of one history, as runs of numbers by issuer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Lineage(Vec<Run>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
struct Run {
    issuer: String,
    from: u64,
    to: u64,
}

/// An epoch from an older run looks foreign, which costs one survey and no safety.
const RUNS_KEPT: usize = 64;

impl Lineage {
    /// The highest number so far, or 0.
    pub fn last(&self) -> u64 {
        self.0.last().map_or(0, |run| run.to)
    }

    pub fn contains(&self, epoch: &Epoch) -> bool {
        self.epoch(epoch.number).as_ref() == Some(epoch)
    }

    pub fn epoch(&self, number: u64) -> Option<Epoch> {
        let run = self.0.iter().find(|run| (run.from..=run.to).contains(&number))?;
        Some(Epoch { number, issuer: run.issuer.clone() })
    }

    /// As it was when `number` was the highest.
    pub fn up_to(&self, number: u64) -> Self {
        let begun = self.0.iter().filter(|run| run.from <= number);
        Self(begun.map(|run| Run { to: run.to.min(number), ..run.clone() }).collect())
    }

    /// Records `number`, which is above every number so far.
    pub fn issue(&mut self, number: u64, issuer: &str) {
        match self.0.last_mut() {
            Some(run) if run.issuer == issuer && run.to.saturating_add(1) == number => run.to = number,
            _ => self.0.push(Run { issuer: issuer.to_owned(), from: number, to: number }),
        }
        if self.0.len() > RUNS_KEPT {
            self.0.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_epochs_leave_the_earlier_ones_as_they_were() {
        let (mut lineage, mut stages) = (Lineage::default(), Vec::new());
        for (number, issuer) in [(1, "a"), (2, "a"), (3, "b"), (7, "b"), (8, "b")] {
            lineage.issue(number, issuer);
            stages.push(lineage.clone());
        }
        assert!(stages.iter().all(|stage| lineage.up_to(stage.last()) == *stage));
    }

    #[test]
    fn a_restored_history_does_not_contain_what_followed_its_backup() {
        let mut original = Lineage::default();
        original.issue(1, "old");
        let mut restored = original.clone();
        original.issue(2, "old");
        original.issue(3, "old");
        restored.issue(2, "new");
        restored.issue(9, "new");
        let known: Vec<bool> = (1..=3).map(|number| restored.contains(&original.epoch(number).unwrap())).collect();
        assert_eq!(known, [true, false, false]);
    }
}
