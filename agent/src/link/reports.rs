//! The latest report on each application, and the one task that sends them.

use std::time::Duration;

use reqwest::Method;
use transship_api::{
    AppKey, limits, shorten,
    wire::{Progress, REPORTS, Report, Reports},
};

use super::{Call, Hub, HubError, Retry, Session, established, latest::Latest};
use crate::identity::KeySet;

/// A batch is closed when it has passed this size, and no report is larger, so it stays within the limit.
const BATCH_BYTES: usize = limits::AGENT_MESSAGE_BYTES / 3;
const SENTENCE_CHARACTERS: usize = 500;
/// How long a session's first reports wait for its facts and room, which the hub needs to act on them.
const INTRODUCTION_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Outbox(Latest<Report>);

impl Outbox {
    /// Has the report sent, unless it says nothing new.
    pub fn publish(&self, report: Report) {
        self.0.publish(report.application.clone(), bounded(report));
    }

    /// Has the latest report sent again.
    pub fn repeat(&self, application: &AppKey) {
        self.0.repeat(application);
    }

    /// Shows the latest report on each application.
    pub fn visit(&self, look: impl FnMut(&Report)) {
        self.0.visit(look);
    }

    pub fn withdraw(&self, application: &AppKey) {
        self.0.retain(|key| key != application);
    }

    /// Sends for ever. Each of `introductions` names the last session in which some other sender has had its say.
    pub async fn deliver(&self, hub: &Hub, mut session: Session, mut introductions: [Session; 2]) {
        let (mut retry, mut known, mut serial) = (Retry::new("send reports"), String::new(), 0);
        loop {
            let present = established(&mut session).await;
            if present != known {
                let introduced = async {
                    for introduction in &mut introductions {
                        drop(introduction.wait_for(|last| last.as_ref() == Some(&present)).await);
                    }
                };
                let _ = tokio::time::timeout(INTRODUCTION_WAIT, introduced).await;
                self.0.repeat_all();
                known = present;
            }
            if !self.0.is_due(&mut session).await {
                continue;
            }
            serial += 1;
            match self.send_batch(hub, &known, serial).await {
                Ok(()) => retry.succeeded(),
                Err(error) => self.0.failed(error, &mut retry, &mut session).await,
            }
        }
    }

    async fn send_batch(&self, hub: &Hub, session: &str, serial: u64) -> anyhow::Result<()> {
        let keys = hub.identity.current().ok_or(HubError::NotJoined)?;
        let (mut reports, mut size) = (Vec::new(), 0);
        while size < BATCH_BYTES {
            let Some(report) = self.0.take_unsent() else { break };
            let Some(signed) = sign_within_limit(&keys, &report)? else {
                tracing::error!(application = %report.application, "its order is too large to report on, so the hub hears nothing of it");
                continue;
            };
            size += signed.len();
            reports.push(signed);
        }
        let batch = Reports { session: session.to_owned(), serial, reports };
        hub.send_as(Some(&keys), &Call::json(Method::POST, REPORTS, &batch)).await?;
        Ok(())
    }
}

/// The hub refuses a whole batch for one report over the limit. `None` if not even the bare report fits.
fn sign_within_limit(keys: &KeySet, report: &Report) -> anyhow::Result<Option<String>> {
    let mut signed = keys.signing.sign(&keys.cluster, report)?;
    if signed.len() > limits::REPORT_BYTES {
        let (size, limit) = (signed.len().div_ceil(1 << 10), limits::REPORT_BYTES >> 10);
        let trouble = format!("its report takes {size} KiB, and the limit is {limit} KiB; split the application");
        signed = keys.signing.sign(&keys.cluster, &Report { seen: None, trouble: Some(trouble), ..report.clone() })?;
    }
    Ok((signed.len() <= limits::REPORT_BYTES).then_some(signed))
}

fn bounded(mut report: Report) -> Report {
    let mut sentences: Vec<&mut String> = report.trouble.iter_mut().collect();
    for progress in [&mut report.work, &mut report.task] {
        if let Progress::Refused(reason) = progress {
            sentences.push(reason);
        }
    }
    if let Some(seen) = &mut report.seen {
        seen.blockers.truncate(limits::LISTED);
        seen.remains.truncate(limits::LISTED);
        seen.vouched.truncate(limits::LISTED);
        seen.warnings.truncate(limits::LISTED);
        seen.gitops.truncate(limits::LISTED);
        sentences.extend(seen.warnings.iter_mut().chain(&mut seen.gitops));
        sentences.extend(seen.blockers.iter_mut().chain(&mut seen.remains).chain([&mut seen.detail]));
    }
    sentences.extend(report.gauge.iter_mut().map(|gauge| &mut gauge.trouble));
    for sentence in sentences {
        *sentence = shorten(sentence, SENTENCE_CHARACTERS);
    }
    report
}

#[cfg(test)]
mod tests {
    use transship_api::{Labels, Moment, identity::JoinToken, ledger::Workload, wire::Seen};
    use transship_protocol::agent::{Attempts, Record, report};

    use super::*;

    #[test]
    fn a_report_that_the_hub_would_refuse_says_why_it_shows_nothing() {
        let keys = KeySet::generate(&JoinToken::generate("edge".parse().unwrap()).unwrap(), Moment::default()).unwrap();
        let workload =
            Workload { kind: "Deployment".into(), name: "w".repeat(60), labels: Labels::new(), attached: false };
        for (count, fits) in [(1_000, true), (3_000, false)] {
            let seen = Seen { workloads: vec![workload.clone(); count], ..Seen::default() };
            let whole = report("shop/web".parse().unwrap(), &Record::default(), None, &Attempts::default(), Some(seen));
            let signed = sign_within_limit(&keys, &whole).unwrap().unwrap();
            assert!(signed.len() <= limits::REPORT_BYTES);
            let sent: Report = keys.public.signing.verify(&keys.cluster, &signed).unwrap();
            assert_eq!(sent.seen.is_some(), fits);
            assert_eq!(sent.trouble.is_some_and(|trouble| trouble.contains("split the application")), !fits);
        }
    }
}
