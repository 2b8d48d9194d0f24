//! What a simulated agent sends: everything in a new session, and then what changes.

use super::{Activity, Agent};
use anyhow::{Context, Result};
use http::Method;
use serde_json::{Value, json};
use std::{collections::BTreeMap, time::Duration};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};
use transship_api::wire::{self, Reports, Room};

/// On average.
const ROLLOUT_EVERY: Duration = Duration::from_secs(120);
const REPLACEMENT_EVERY: Duration = Duration::from_secs(300);
/// As the real agent does.
const COMPARE_EVERY: Duration = Duration::from_secs(180);
const METER_EVERY: Duration = Duration::from_secs(300);

/// A period that begins anywhere, so that a fleet which was started at once does not act at once.
struct Timer(Instant, Duration);

impl Timer {
    fn new(period: Duration) -> Self {
        Self(Instant::now() + period.mul_f64(fastrand::f64()), period)
    }

    async fn rings(&mut self) {
        sleep_until(self.0).await;
        self.0 = Instant::now() + self.1;
    }
}

impl Agent {
    pub(super) async fn tell_facts(&self, mut activity: watch::Receiver<Activity>) -> Result<()> {
        let [mut replacement, mut compare, mut meter] = [REPLACEMENT_EVERY, COMPARE_EVERY, METER_EVERY].map(Timer::new);
        let (mut sessions, mut told, mut stored) = (self.session.subscribe(), String::new(), BTreeMap::new());
        loop {
            let session = sessions.wait_for(|session| !session.is_empty()).await?.clone();
            if session != told {
                stored = self.patch(json!({})).await?;
                self.meter().await?;
            }
            let mut changes = self.cluster.lock().facts();
            changes.retain(|name, value| stored.get(name) != Some(&value.to_string()));
            if !changes.is_empty() {
                stored = self.patch(json!(changes)).await?;
                self.traffic.lock().fact_changes += 1;
            }
            told = session;
            self.traffic.lock().introduced[0].clone_from(&told);
            let now = *activity.borrow_and_update();
            tokio::select! {
                changed = sessions.changed() => changed?,
                changed = activity.changed() => changed?,
                () = std::future::ready(()), if now == Activity::Flood => self.cluster.lock().jobs += 1,
                () = replacement.rings() => self.cluster.lock().replacements += usize::from(now != Activity::None),
                () = compare.rings() => stored = self.patch(json!({})).await?,
                () = meter.rings() => self.meter().await?,
            }
        }
    }

    /// Gives the facts that the hub then has, as JSON.
    async fn patch(&self, facts: Value) -> Result<BTreeMap<String, String>> {
        let (path, patch) = (format!("/clusters/{}", self.link.name), json!({"dynamicFacts": facts}).to_string());
        let answer = self.link.call(Method::PATCH, &path, patch.into_bytes()).await?;
        let answer: Value = serde_json::from_slice(&answer.context("a patch met a conflict")?)?;
        let facts = answer["dynamicFacts"].as_object().into_iter().flatten();
        Ok(facts.map(|(name, value)| (name.clone(), value.to_string())).collect())
    }

    async fn meter(&self) -> Result<()> {
        let metering = self.cluster.lock().metering().to_string();
        self.link.call(Method::PUT, wire::METERING, metering.into_bytes()).await.map(drop)
    }

    pub(super) async fn tell_room_and_reports(&self, activity: watch::Receiver<Activity>) -> Result<()> {
        let (mut sessions, mut told, mut sent) = (self.session.subscribe(), String::new(), BTreeMap::new());
        let mut rollout = Timer::new(ROLLOUT_EVERY);
        for serial in 1.. {
            let session = sessions.wait_for(|session| !session.is_empty()).await?.clone();
            let reset = session != told;
            let (mut nodes, private) = {
                let cluster = self.cluster.lock();
                (cluster.room()?, cluster.private.is_some())
            };
            let before = std::mem::replace(&mut sent, nodes.clone());
            nodes.retain(|name, node| reset || before.get(name) != Some(node));
            let mut taken = true;
            if reset || !nodes.is_empty() {
                let room = Room { session: session.clone(), serial, reset, nodes, private, ..Room::default() };
                taken &= self.post(wire::ROOM, &room).await?;
            }
            let reports = self.unsent_reports(reset)?;
            if !reports.is_empty() {
                taken &= self.post(wire::REPORTS, &Reports { session: session.clone(), serial, reports }).await?;
            }
            if taken {
                told = session;
                self.traffic.lock().introduced[1].clone_from(&told);
            }
            tokio::select! {
                changed = sessions.changed() => changed?,
                () = rollout.rings() => self.cluster.lock().rollouts += usize::from(*activity.borrow() != Activity::None),
            }
        }
        Ok(())
    }

    fn unsent_reports(&self, all: bool) -> Result<Vec<String>> {
        let mut cluster = self.cluster.lock();
        let unsent = std::mem::take(&mut cluster.unsent);
        let reports = cluster.records.values().filter(|report| all || unsent.contains(&report.application));
        reports.map(|report| Ok(self.link.key.sign(&self.link.name, report)?)).collect()
    }
}
