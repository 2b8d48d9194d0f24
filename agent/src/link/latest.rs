//! The latest report under each key, and which of them the hub has not had yet.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use tokio::sync::Notify;
use transship_api::AppKey;

use super::{Retry, Session};

pub(super) struct Latest<R> {
    reports: Mutex<Reports<R>>,
    changed: Notify,
}

struct Reports<R> {
    all: BTreeMap<AppKey, R>,
    unsent: BTreeSet<AppKey>,
}

impl<R> Default for Latest<R> {
    fn default() -> Self {
        Self { reports: Mutex::new(Reports { all: BTreeMap::new(), unsent: BTreeSet::new() }), changed: Notify::new() }
    }
}

impl<R: Clone + PartialEq> Latest<R> {
    /// Has the report sent, unless it says nothing new.
    pub fn publish(&self, key: AppKey, report: R) {
        let mut reports = self.reports.lock();
        if reports.all.get(&key) != Some(&report) {
            reports.unsent.insert(key.clone());
            reports.all.insert(key, report);
            self.changed.notify_one();
        }
    }

    pub fn repeat(&self, key: &AppKey) {
        self.reports.lock().unsent.insert(key.clone());
        self.changed.notify_one();
    }

    pub fn repeat_all(&self) {
        let mut reports = self.reports.lock();
        reports.unsent = reports.all.keys().cloned().collect();
    }

    pub fn visit(&self, look: impl FnMut(&R)) {
        self.reports.lock().all.values().for_each(look);
    }

    pub fn retain(&self, keep: impl Fn(&AppKey) -> bool) {
        let Reports { all, unsent } = &mut *self.reports.lock();
        all.retain(|key, _| keep(key));
        unsent.retain(keep);
    }

    pub fn take_unsent(&self) -> Option<R> {
        let Reports { all, unsent } = &mut *self.reports.lock();
        std::iter::from_fn(|| unsent.pop_first()).find_map(|key| all.get(&key).cloned())
    }

    /// True if there is something to send. Otherwise it waits for a report or a session, and gives false.
    pub async fn is_due(&self, session: &mut Session) -> bool {
        if !self.reports.lock().unsent.is_empty() {
            return true;
        }
        tokio::select! {
            () = self.changed.notified() => false,
            Ok(()) = session.changed() => false,
        }
    }

    /// After a failure all are sent again: following a pause, or at once in a new session.
    pub async fn failed(&self, error: impl Into<anyhow::Error>, retry: &mut Retry, session: &mut Session) {
        self.repeat_all();
        tokio::select! {
            () = retry.failed(error.into()) => {}
            Ok(()) = session.changed() => {}
        }
    }
}
