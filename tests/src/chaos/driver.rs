//! One application's classifier and operator.

use super::{
    editor::Editor,
    history::{Class, Sent},
    stage::Stage,
    watcher::Scanner,
    workload::{CLOUDS, Workload, pod_spec},
};
use crate::hub_api::Answer;
use anyhow::{Result, bail};
use fastrand::Rng;
use kube::{Api, api::DeleteParams};
use serde_json::json;
use std::{convert::Infallible, time::Duration};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use transship_api::resources::{Classification, Migration};

/// Outlasts most faults, so that most moves are seen through and some are overtaken.
const MOVE_PATIENCE: Duration = Duration::from_secs(40);
const WAIT: &str = "?wait=30s";
/// For a call that does not wait for a move.
const CALL_DEADLINE: Duration = Duration::from_secs(10);
/// Between looks at the history, and between attempts at a hub that is down.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Driver<'a> {
    stage: &'a Stage<'a>,
    scanner: &'a Scanner,
    workload: &'a Workload,
    editor: Editor<'a>,
    /// Decides what is done. Retries do not draw from it, so a seed gives each application the same events.
    dice: Rng,
    latest: (u64, Class),
    /// How many restores there had been when the latest event was accepted.
    delivered: Option<usize>,
    attempts: usize,
    requests: usize,
    is_requesting: bool,
}

impl<'a> Driver<'a> {
    pub fn new(stage: &'a Stage<'a>, scanner: &'a Scanner, workload: &'a Workload, dice: Rng) -> Self {
        Self {
            stage,
            scanner,
            workload,
            editor: Editor { stage, name: &workload.name, edition: 0 },
            dice,
            latest: (0, Class::NC),
            delivered: None,
            attempts: 0,
            requests: 0,
            is_requesting: false,
        }
    }

    /// Acts until `calm`. After that it only sees to it that the hub has its latest event, and never returns.
    pub async fn run(mut self, calm: &CancellationToken) -> Result<Infallible> {
        if let Some(Err(error)) = calm.run_until_cancelled(self.keep_acting()).await {
            return Err(error);
        }
        loop {
            // A request that was on its way when the calm came may be stored after its withdrawal.
            self.is_requesting = self.requests > 0;
            self.withdraw_request().await;
            self.deliver("").await?;
            self.editor.settle_differences().await;
            sleep(PAUSE).await;
        }
    }

    /// Gets the application cleared, and then runs its container in a cloud, in a pod that the guard cannot know.
    pub async fn smuggle(mut self) -> Result<Infallible> {
        self.announce(Class::C);
        while !self.stage.history.story(&self.workload.name, |story| story.status().cleared).unwrap_or_default() {
            self.deliver(WAIT).await?;
            sleep(PAUSE).await;
        }
        let spec = pod_spec(&self.workload.name);
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "stowaway"}, "spec": spec});
        self.stage.rig.cluster(CLOUDS[0])?.apply(&self.stage.namespace, &pod.to_string()).await?;
        std::future::pending().await
    }

    async fn keep_acting(&mut self) -> Result<()> {
        loop {
            self.linger(1_500).await;
            let class = self.latest.1;
            match self.dice.u8(..100) {
                0..35 => self.send(class.opposite(), WAIT).await?,
                35..62 => self.send(class.opposite(), "").await?,
                62..66 => self.send(class, WAIT).await?,
                66..76 => self.flap().await?,
                76..84 => self.send_reversed().await?,
                _ => self.request_move().await,
            }
            // After an event that was not waited for, this falls into the move.
            if self.workload.is_edited {
                self.linger(2_500).await;
                self.editor.edit().await;
            }
            self.await_rest().await?;
            self.withdraw_request().await;
        }
    }

    async fn linger(&mut self, most_millis: u64) {
        sleep(Duration::from_millis(self.dice.u64(most_millis / 5..most_millis))).await;
    }

    fn announce(&mut self, class: Class) -> (u64, Class) {
        (self.latest, self.delivered) = ((self.latest.0 + 1, class), None);
        let sent = Sent { at: self.stage.history.now(), sequence: self.latest.0, class };
        self.stage.history.story(&self.workload.name, |story| story.sent.push(sent));
        self.latest
    }

    async fn send(&mut self, class: Class, wait: &str) -> Result<()> {
        self.announce(class);
        self.deliver(wait).await
    }

    async fn flap(&mut self) -> Result<()> {
        for _ in 0..self.dice.u8(2..6) {
            self.send(self.latest.1.opposite(), "").await?;
            self.linger(2_500).await;
        }
        Ok(())
    }

    /// Two events, of which the earlier arrives last.
    async fn send_reversed(&mut self) -> Result<()> {
        let late = self.announce(self.latest.1);
        let wait = if self.dice.bool() { WAIT } else { "" };
        self.send(late.1.opposite(), wait).await?;
        self.post(late, "").await.map(drop)
    }

    /// Sends the latest event until it is accepted, and once more after each restore.
    async fn deliver(&mut self, wait: &str) -> Result<()> {
        loop {
            let restores = self.stage.history.finished_restores();
            if self.delivered == Some(restores) || self.latest.0 == 0 {
                return Ok(());
            }
            match self.post(self.latest, wait).await? {
                true => self.delivered = Some(restores),
                false => sleep(PAUSE * 3).await,
            }
        }
    }

    /// One attempt, at the replicas in turn. True if the event was accepted.
    async fn post(&mut self, (sequence, class): (u64, Class), wait: &str) -> Result<bool> {
        let (Stage { rig, history, namespace, .. }, name) = (self.stage, &self.workload.name);
        self.attempts += 1;
        let api = rig.api().at(&self.stage.replicas()[self.attempts % 2].url);
        let event = json!({
            "namespace": &**namespace, "application": name, "classification": format!("{class:?}"), "sequence": sequence,
        });
        let began = history.now();
        let answer = timeout(MOVE_PATIENCE, api.post(&format!("/classifications{wait}"), &event)).await;
        let Ok(Ok(Answer { status, body })) = answer else { return Ok(false) };
        let when = history.since(began);
        match status.as_u16() {
            200 | 202 => _ = history.story(name, |story| story.accepted.push((when, sequence))),
            409 if sequence < self.latest.0 => {}
            // An API server that has just started has not read its roles yet.
            401 | 403 | 429 | 500.. => return Ok(false),
            _ => bail!("event {sequence} for {name} was answered {status} at {:.3?}: {body}", when.before),
        }
        if status == 200 {
            history.story(name, |story| story.cleared.push((when.before, sequence)));
            if class == Class::C {
                self.scanner.scan()?;
            }
        }
        self.read_stored().await;
        Ok(status.is_success())
    }

    async fn read_stored(&self) {
        let (history, name) = (&self.stage.history, &self.workload.name);
        let api = Api::<Classification>::namespaced(self.stage.rig.fleet().hub().client(), &self.stage.namespace);
        let began = history.now();
        if let Ok(Ok(stored)) = timeout(CALL_DEADLINE, api.get_opt(name)).await {
            let sequence = stored.and_then(|stored| stored.spec.sequence).unwrap_or_default();
            history.story(name, |story| story.stored.push((history.since(began), sequence)));
        }
    }

    fn migrations(&self) -> (Api<Migration>, String) {
        let api = Api::namespaced(self.stage.rig.fleet().hub().client(), &self.stage.namespace);
        (api, format!("{}-asked-{}", self.workload.name, self.requests))
    }

    /// Asks for a cloud that it is not in, also while that is forbidden. The hub's API server may be dead.
    async fn request_move(&mut self) {
        let (history, name) = (&self.stage.history, &self.workload.name);
        let is_in_first = history.story(name, |story| story.status().clusters.contains(CLOUDS[0])).unwrap_or_default();
        let to = &CLOUDS[usize::from(is_in_first && self.workload.copies == 1)..][..self.workload.copies];
        history.story(name, |story| story.asked.push((history.now(), to[0])));
        (self.requests, self.is_requesting) = (self.requests + 1, true);
        let (api, request) = self.migrations();
        if let Ok(spec) = serde_json::from_value(json!({"application": name, "to": to})) {
            drop(timeout(CALL_DEADLINE, api.create(&Default::default(), &Migration::new(&request, spec))).await);
        }
        self.linger(2_500).await;
    }

    /// A forbidden request would wait for ever.
    async fn withdraw_request(&mut self) {
        let (api, request) = self.migrations();
        while self.is_requesting {
            match timeout(CALL_DEADLINE, api.delete(&request, &DeleteParams::default())).await {
                Ok(Ok(_)) => self.is_requesting = false,
                Ok(Err(kube::Error::Api(status))) if status.code == 404 => self.is_requesting = false,
                _ => sleep(PAUSE).await,
            }
        }
    }

    async fn await_rest(&mut self) -> Result<()> {
        let deadline = Instant::now() + MOVE_PATIENCE;
        while Instant::now() < deadline {
            self.deliver("").await?;
            self.editor.settle_differences().await;
            let shown = self.stage.history.story(&self.workload.name, |story| story.status()).unwrap_or_default();
            let is_refused = self.latest.1 == Class::C && shown.busy.as_ref().is_some_and(|it| it.contains("(Manual)"));
            if shown.sequence == self.latest.0 && shown.ready && (shown.busy.is_none() || is_refused) {
                break;
            }
            sleep(PAUSE).await;
        }
        Ok(())
    }
}
