//! Kubernetes Events and log lines for every decision and step. They are a courtesy: under load some are dropped.

use std::time::Duration;

use k8s_openapi::{api::events::v1::Event, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, Resource, ResourceExt, api::ObjectMeta};
use tokio::{
    sync::{Mutex, mpsc},
    time::{Instant, sleep_until},
};
use transship_api::{
    AppKey,
    ledger::{Ledger, Move, Step},
    listed,
    resources::{Application, AuditKind},
};
use transship_protocol::hub::Note;
use transship_runtime::{call, move_span, now};

use crate::{cache::as_hub, hub::MANAGER, planner::QUICK_STEPS};

const QUEUE: usize = 4_096;
/// An Event's note may have 1 kB.
const NOTE_BYTES: usize = 1_000;

pub struct Events {
    sender: mpsc::Sender<(Instant, Event)>,
    receiver: Mutex<mpsc::Receiver<(Instant, Event)>>,
}

impl Events {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel(QUEUE);
        Self { sender, receiver: Mutex::new(receiver) }
    }

    /// Announces what lies between an application as it was stored and its new ledger.
    pub fn announce(&self, key: &AppKey, before: &Application, after: &Ledger, notes: &[Note]) {
        let earlier = before.ledger().and_then(|ledger| ledger.latest.as_ref());
        let concerned = after.latest.as_ref().filter(|latest| latest.ending.is_none() || earlier != Some(latest));
        let _in_move = move_span(concerned.map(|latest| move_id(key, latest)).as_deref()).entered();
        if let Some(latest) = &after.latest {
            let known = earlier.filter(|earlier| earlier.name == latest.name).map_or(&[][..], |earlier| &earlier.steps);
            let is_known = |step: &&_| known.iter().any(|old| is_same_step(old, step));
            for step in latest.steps.iter().filter(|step| !is_known(step)) {
                let ends = [("from", &latest.from), ("to", &latest.to)].into_iter().filter(|(_, it)| !it.is_empty());
                let route: String = ends.map(|(word, clusters)| format!(" {word} {}", listed(clusters))).collect();
                let message = format!("the move {}{route} is at {:?}", latest.name, step.name);
                self.push(key, before, format!("{:?}", step.name), message, step.name == Step::RollBack);
            }
        }
        for Note { kind, message, .. } in notes {
            let warning = matches!(
                kind,
                AuditKind::Blocked
                    | AuditKind::Uncleared
                    | AuditKind::StopOrdered
                    | AuditKind::Frozen
                    | AuditKind::CopyFound
                    | AuditKind::DataKept
            );
            self.push(key, before, format!("{kind:?}"), message.clone(), warning);
        }
    }

    pub fn push(&self, key: &AppKey, application: &Application, reason: String, mut note: String, warning: bool) {
        tracing::info!(application = %key, reason, "{}", note.replace(char::is_control, " "));
        note.truncate(note.floor_char_boundary(NOTE_BYTES));
        let event = Event {
            metadata: ObjectMeta {
                namespace: Some(key.namespace.to_string()),
                generate_name: Some(format!("{}-", key.name)),
                ..ObjectMeta::default()
            },
            regarding: Some(application.object_ref(&())),
            event_time: Some(MicroTime(now().into())),
            type_: Some(if warning { "Warning" } else { "Normal" }.to_owned()),
            action: Some("Place".to_owned()),
            reason: Some(reason),
            note: Some(note),
            reporting_controller: Some("transship.dev/hub".to_owned()),
            reporting_instance: Some(MANAGER.to_owned()),
            ..Event::default()
        };
        let _ = self.sender.try_send((Instant::now() + Duration::from(QUICK_STEPS), event));
    }

    pub async fn send(&self, client: &Client) {
        let mut receiver = self.receiver.lock().await;
        while let Some((due, event)) = receiver.recv().await {
            sleep_until(due).await;
            let events = Api::<Event>::namespaced(client.clone(), &event.namespace().unwrap_or_default());
            if let Err(error) = call(events.create(&as_hub(), &event)).await {
                tracing::debug!(%error, "an Event could not be created");
            }
        }
    }
}

/// What the logs call a move: the namespace and the name of its Migration.
pub(in crate::planner) fn move_id(key: &AppKey, shown: &Move) -> String {
    format!("{}/{}", key.namespace, shown.name)
}

fn is_same_step(old: &transship_api::ledger::StepTime, new: &transship_api::ledger::StepTime) -> bool {
    (old.name, old.started) == (new.name, new.started)
}
