//! The cap on moves at once, and the line of moves that wait for it.

use std::collections::BTreeSet;

use transship_api::AppKey;
use transship_protocol::hub::Slots;

#[derive(Default)]
pub struct Line {
    /// Those for residency and failover.
    urgent: BTreeSet<AppKey>,
    others: BTreeSet<AppKey>,
}

impl Line {
    pub fn join(&mut self, key: &AppKey, urgent: bool) {
        self.leave(key);
        let part = if urgent { &mut self.urgent } else { &mut self.others };
        part.insert(key.clone());
    }

    /// Whether it was in the line.
    pub fn leave(&mut self, key: &AppKey) -> bool {
        self.urgent.remove(key) | self.others.remove(key)
    }

    pub fn contains(&self, key: &AppKey) -> bool {
        self.urgent.contains(key) || self.others.contains(key)
    }

    /// In the order in which they get a slot.
    pub fn iter(&self) -> impl Iterator<Item = &AppKey> {
        self.urgent.iter().chain(&self.others)
    }

    /// Which moves of an application may take one of the free slots.
    pub fn slots(&self, key: &AppKey, free: usize) -> Slots {
        match free {
            0 => Slots::None,
            _ if free <= self.urgent.len() - usize::from(self.urgent.contains(key)) => Slots::Urgent,
            _ => Slots::Any,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_slots_are_kept_for_restricted_moves_and_offered_to_them_first() {
        let [drained, restricted]: [AppKey; 2] = ["a/drained", "z/restricted"].map(|key| key.parse().unwrap());
        let mut line = Line::default();
        line.join(&drained, false);
        line.join(&restricted, true);
        assert!(line.iter().eq([&restricted, &drained]));
        assert_eq!([0, 1, 2].map(|free| line.slots(&drained, free)), [Slots::None, Slots::Urgent, Slots::Any]);
        assert!(line.leave(&restricted) && !line.leave(&restricted));
        assert_eq!(line.slots(&drained, 1), Slots::Any);
    }
}
