//! A queue of keys to look at. A key waits at most once and is worked on by one task at a time, so the queue is
//! bounded by the number of keys.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    hash::Hash,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

/// A bound on timers, so that a far deadline cannot overflow the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

pub struct Queue<K> {
    waiting: Mutex<Waiting<K>>,
    changed: Notify,
}

struct Waiting<K> {
    by_time: BTreeSet<(Instant, K)>,
    by_key: HashMap<K, Instant>,
    /// The place of the last key that was put first. It lies before the queue took any other.
    front: Instant,
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        let waiting = Waiting { by_time: BTreeSet::new(), by_key: HashMap::new(), front: Instant::now() };
        Self { waiting: Mutex::new(waiting), changed: Notify::new() }
    }
}

impl<K: Clone + Ord + Hash> Queue<K> {
    pub fn add(&self, key: K) {
        self.add_after(key, Duration::ZERO);
    }

    /// Queues a key for later, unless it is queued for sooner.
    pub fn add_after(&self, key: K, delay: Duration) {
        self.add_at(&mut self.waiting.lock(), key, Instant::now() + delay.min(LONGEST_WAIT));
    }

    /// Queues a key ahead of all that were not queued this way.
    pub fn add_first(&self, key: K) {
        let mut waiting = self.waiting.lock();
        waiting.front += Duration::from_nanos(1);
        let due = waiting.front;
        self.add_at(&mut waiting, key, due);
    }

    fn add_at(&self, waiting: &mut Waiting<K>, key: K, due: Instant) {
        match waiting.by_key.get(&key).copied() {
            Some(sooner) if sooner <= due => return,
            Some(later) => drop(waiting.by_time.remove(&(later, key.clone()))),
            None => {}
        }
        waiting.by_key.insert(key.clone(), due);
        waiting.by_time.insert((due, key));
        self.changed.notify_one();
    }

    /// The first key that is due and not busy, or else when to look again.
    fn take(&self, busy: &HashSet<K>) -> Result<K, Instant> {
        let (now, mut waiting) = (Instant::now(), self.waiting.lock());
        let first = waiting.by_time.iter().find(|(_, key)| !busy.contains(key)).cloned();
        let (due, key) = first.ok_or(now + LONGEST_WAIT)?;
        if due > now {
            return Err(due);
        }
        waiting.by_time.remove(&(due, key.clone()));
        waiting.by_key.remove(&key);
        Ok(key)
    }

    /// Works on keys for ever, on at most `workers` at once. The work says when its key is next due, if at all.
    pub async fn run<F>(&self, workers: usize, work: impl Fn(K) -> F)
    where
        F: Future<Output = Option<Duration>>,
    {
        let (mut busy, mut running) = (HashSet::new(), FuturesUnordered::new());
        loop {
            let mut look_again = Instant::now() + LONGEST_WAIT;
            while busy.len() < workers {
                let Ok(key) = self.take(&busy).map_err(|due| look_again = due) else { break };
                busy.insert(key.clone());
                let task = work(key.clone());
                running.push(async move { (key, task.await) });
            }
            tokio::select! {
                Some((key, again)) = running.next() => {
                    busy.remove(&key);
                    if let Some(delay) = again {
                        self.add_after(key, delay);
                    }
                    // Work that never waits must not starve the program's other tasks, such as renewing a Lease.
                    tokio::task::yield_now().await;
                }
                () = self.changed.notified() => {}
                () = tokio::time::sleep_until(look_again) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_are_put_first_overtake_the_others_and_keep_their_own_order() {
        let queue = Queue::default();
        std::thread::sleep(Duration::from_millis(1));
        ["a", "b", "c"].into_iter().for_each(|key| queue.add(key));
        ["z", "c", "z"].into_iter().for_each(|key| queue.add_first(key));
        assert!(std::iter::from_fn(|| queue.take(&HashSet::new()).ok()).eq(["z", "c", "a", "b"]));
    }

    #[test]
    fn a_key_waits_once_and_not_while_it_is_busy() {
        let queue = Queue::default();
        queue.add_after("a", Duration::MAX);
        assert!(queue.take(&HashSet::new()).is_err());
        for key in ["a", "b", "a"] {
            queue.add(key);
        }
        assert_eq!(queue.take(&HashSet::from(["a"])), Ok("b"));
        assert_eq!(queue.take(&HashSet::new()), Ok("a"));
        assert!(queue.take(&HashSet::new()).is_err());
    }
}
