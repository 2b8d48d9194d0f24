//! The latest report on each System, and the one task that sends them.

use reqwest::Method;
use transship_api::{
    AppKey, limits,
    resources::Certainty,
    shorten,
    wire::{SYSTEM_REPORTS, SystemReport, SystemReports},
};

use super::{Call, Hub, Retry, Session, established, latest::Latest};

/// With these bounds, a report on the largest System stays within the limit of a message.
const SENTENCE_CHARACTERS: usize = 500;
const REPORTS_AT_ONCE: usize = 2;

#[derive(Default)]
pub struct SystemOutbox(Latest<SystemReport>);

impl SystemOutbox {
    /// Has the report sent, unless it says nothing new.
    pub fn publish(&self, report: SystemReport) {
        self.0.publish(report.system.clone(), bounded(report));
    }

    pub fn retain(&self, keep: impl Fn(&AppKey) -> bool) {
        self.0.retain(keep);
    }

    /// Sends for ever.
    pub async fn deliver(&self, hub: &Hub, mut session: Session) {
        let (mut retry, mut known, mut serial) = (Retry::new("report on Systems"), String::new(), 0);
        loop {
            let present = established(&mut session).await;
            if present != known {
                self.0.repeat_all();
                known = present;
            }
            if !self.0.is_due(&mut session).await {
                continue;
            }
            let reports = std::iter::from_fn(|| self.0.take_unsent()).take(REPORTS_AT_ONCE).collect();
            serial += 1;
            let batch = SystemReports { session: known.clone(), serial, reports };
            match hub.send(&Call::json(Method::POST, SYSTEM_REPORTS, &batch)).await {
                Ok(_) => retry.succeeded(),
                // A hub that knows no Systems. Its successor begins a new session.
                Err(error) if error.status() == Some(404) => {}
                Err(error) => self.0.failed(error, &mut retry, &mut session).await,
            }
        }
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
