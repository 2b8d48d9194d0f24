//! The audit trail: one hash chain in `AuditSegment`s, to which every replica appends.

mod collector;
mod prune;
mod search;
mod segments;
mod tail;
mod writer;

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, anyhow};
use kube::{Api, Client, api::ListParams};
use tokio::sync::{mpsc, oneshot};
use transship_api::{
    Span,
    audit::Record,
    resources::{AuditEntry, AuditKind},
};
use transship_runtime::visit_all;

pub use self::search::Place;
use self::{collector::Collector, segments::Segments, writer::Request};

/// Callers that may wait for the writer.
const QUEUE: usize = 1_024;
/// Outlasts one call to Kubernetes that times out, and ends before an HTTP caller gives up.
const RECORD_DEADLINE: Duration = Duration::from_secs(20);
/// Records are kept for days, and each pass lists the name of every segment.
const PRUNE_EVERY: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Trail {
    segments: Segments,
    requests: mpsc::Sender<Request>,
}

impl Trail {
    /// Spawns the writer, which ends with the last clone of the trail.
    pub fn start(client: Client) -> Self {
        let segments = Segments { api: Api::all(client) };
        let (requests, queue) = mpsc::channel(QUEUE);
        tokio::spawn(writer::run(segments.clone(), queue));
        Self { segments, requests }
    }

    /// Returns once the entries are stored. After an error they may be stored or not, and can be offered again.
    pub async fn record(&self, entries: Vec<AuditEntry>) -> anyhow::Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let (done, stored) = oneshot::channel();
        let recorded = async {
            self.requests.send(Request { entries, done }).await.ok().context("its writer has ended")?;
            stored.await.context("its writer has ended")?.map_err(|cause| anyhow!(cause))
        };
        let outcome = tokio::time::timeout(RECORD_DEADLINE, recorded).await.context("timed out").flatten();
        outcome.context("the audit trail could not be written")
    }

    /// The latest entry of these kinds for each subject. It reads the whole trail.
    pub async fn last(&self, kinds: &[AuditKind]) -> anyhow::Result<BTreeMap<String, AuditEntry>> {
        let mut latest = BTreeMap::new();
        let visited = visit_all(&self.segments.api, ListParams::default(), |segment| {
            let entries = segment.spec.records.iter().filter_map(|line| Some(Record::parse(line).ok()?.entry));
            latest.extend(entries.filter(|entry| kinds.contains(&entry.kind)).map(|it| (it.subject.clone(), it)));
        });
        visited.await.context("the audit trail could not be read")?;
        Ok(latest)
    }

    /// Prunes, and feeds the collector, for ever. Only the leader runs it.
    pub async fn maintain(&self, keep: Span, collector: Option<reqwest::Url>) {
        let collector = collector.map(|url| Collector::new(self.segments.clone(), url));
        let prune = async {
            loop {
                if let Err(error) = prune::once(self, keep, collector.as_ref()).await {
                    tracing::warn!(error = format!("{error:#}"), "the audit trail could not be pruned");
                }
                tokio::time::sleep(PRUNE_EVERY).await;
            }
        };
        let feed = async {
            if let Some(collector) = &collector {
                collector.feed().await;
            }
        };
        tokio::join!(prune, feed);
    }
}
