//! The latest report on each System, and the one task that sends them.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use reqwest::Method;
use tokio::sync::Notify;
use transship_api::{
    AppKey, limits,
    resources::Certainty,
    shorten,
    wire::{SYSTEM_REPORTS, SystemReport, SystemReports},
};

use super::{Call, Hub, Retry, Session, established};

/// With these bounds, a report on the largest System stays within the limit of a message.
const SENTENCE_CHARACTERS: usize = 500;
const REPORTS_AT_ONCE: usize = 2;

#[derive(Default)]
pub struct SystemOutbox {
    reports: Mutex<Latest>,
    changed: Notify,
}

#[derive(Default)]
struct Latest {
    all: BTreeMap<AppKey, SystemReport>,
    unsent: BTreeSet<AppKey>,
}

impl SystemOutbox {
    /// Has the report sent, unless it says nothing new.
    pub fn publish(&self, report: SystemReport) {
        let (report, mut latest) = (bounded(report), self.reports.lock());
        if latest.all.get(&report.system) != Some(&report) {
            latest.unsent.insert(report.system.clone());
            latest.all.insert(report.system.clone(), report);
            self.changed.notify_one();
        }
    }

    pub fn retain(&self, keep: impl Fn(&AppKey) -> bool) {
        self.reports.lock().all.retain(|system, _| keep(system));
    }

    /// Sends for ever.
    pub async fn deliver(&self, hub: &Hub, mut session: Session) {
        let (mut retry, mut known, mut serial) = (Retry::new("report on Systems"), String::new(), 0);
        loop {
            let present = established(&mut session).await;
            if present != known {
                self.repeat_all();
                known = present;
            }
            let reports = self.take_unsent();
            if reports.is_empty() {
                tokio::select! {
                    () = self.changed.notified() => continue,
                    Ok(()) = session.changed() => continue,
                }
            }
            serial += 1;
            let batch = SystemReports { session: known.clone(), serial, reports };
            match hub.send(&Call::json(Method::POST, SYSTEM_REPORTS, &batch)).await {
                Ok(_) => retry.succeeded(),
                // A hub that knows no Systems. Its successor begins a new session.
                Err(error) if error.status() == Some(404) => {}
                Err(error) => {
                    self.repeat_all();
                    tokio::select! {
                        () = retry.failed(error) => {}
                        Ok(()) = session.changed() => {}
                    }
                }
            }
        }
    }

    fn repeat_all(&self) {
        let mut latest = self.reports.lock();
        latest.unsent = latest.all.keys().cloned().collect();
    }

    fn take_unsent(&self) -> Vec<SystemReport> {
        let Latest { all, unsent } = &mut *self.reports.lock();
        let unsent = std::iter::from_fn(|| unsent.pop_first());
        unsent.filter_map(|system| all.get(&system).cloned()).take(REPORTS_AT_ONCE).collect()
    }
}

fn bounded(mut report: SystemReport) -> SystemReport {
    let mut sentences: Vec<&mut String> = report.trouble.iter_mut().collect();
    sentences.extend(report.services.iter_mut().map(|service| &mut service.detail));
    for component in &mut report.components {
        // A guessed workload holds back `Cleared`, so it is never the one that is left off.
        component.secondaries.sort_by_key(|it| (!it.workload, it.certainty != Certainty::Guessed));
        component.secondaries.truncate(limits::LISTED);
        sentences.extend(component.secondaries.iter_mut().map(|it| &mut it.evidence).chain([&mut component.detail]));
    }
    for sentence in sentences {
        *sentence = shorten(sentence, SENTENCE_CHARACTERS);
    }
    report
}
