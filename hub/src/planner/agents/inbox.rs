//! What one agent has sent, kept within a budget so that no agent can exhaust the planner.

use std::{collections::BTreeMap, ops::Deref};

/// A map whose values' sizes add up to at most `BUDGET` bytes.
pub struct Inbox<K, V, const BUDGET: usize> {
    items: BTreeMap<K, V>,
    bytes: usize,
}

/// About how much memory something takes.
pub trait Size {
    fn size(&self) -> usize;
}

impl<T: Size> Size for Box<T> {
    fn size(&self) -> usize {
        T::size(self)
    }
}

pub struct OverBudget {
    pub mib: usize,
}

impl<K, V, const BUDGET: usize> Default for Inbox<K, V, BUDGET> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), bytes: 0 }
    }
}

impl<K, V, const BUDGET: usize> Deref for Inbox<K, V, BUDGET> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.items
    }
}

impl<K: Ord, V: Size, const BUDGET: usize> Inbox<K, V, BUDGET> {
    /// Sets or removes a value. If the new one does not fit, the old one is gone all the same: it is outdated.
    pub fn set(&mut self, key: K, value: Option<V>) -> Result<(), OverBudget> {
        self.bytes -= self.items.remove(&key).map_or(0, |old| old.size());
        let Some(value) = value else { return Ok(()) };
        if self.bytes + value.size() > BUDGET {
            return Err(OverBudget { mib: BUDGET >> 20 });
        }
        self.bytes += value.size();
        self.items.insert(key, value);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Size for usize {
        fn size(&self) -> usize {
            *self
        }
    }

    #[test]
    fn replaced_and_removed_values_give_their_room_back() {
        let mut inbox = Inbox::<&str, usize, 10>::default();
        let sets = [("a", Some(6)), ("b", Some(5)), ("a", Some(9)), ("a", None), ("b", Some(10)), ("b", Some(11))];
        assert_eq!(sets.map(|(key, value)| inbox.set(key, value).is_ok()), [true, false, true, true, true, false]);
        assert!(inbox.is_empty());
    }
}
