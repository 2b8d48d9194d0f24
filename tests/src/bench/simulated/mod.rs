//! An agent with no Kubernetes behind it. It has its own keys and connections, and uses the real routes.
//!
//! It uploads no snapshot: it says that it has sealed or checked one.

mod cluster;
mod link;
mod telling;

pub use cluster::{Cluster, running_copy, usual_copy};
pub use link::{Link, Network};

use crate::rig::Rig;
use anyhow::{Context, Result};
use http::Method;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::{mpsc, watch};
use transship_api::{
    AppKey,
    identity::PublicKeys,
    wire::{self, Bid, Bids, Orders, Questions},
};
use transship_oracle::burdened;

/// What the clusters do of their own accord.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    None,
    /// Pods come and go, and nodes are replaced.
    Usual,
    /// Besides, each makes a new Job as soon as the hub has stored the last.
    Flood,
}

pub struct Agent {
    pub link: Link,
    pub cluster: Mutex<Cluster>,
    pub traffic: Mutex<Traffic>,
    /// The hub's present one. It is sent again whenever orders have come.
    session: watch::Sender<String>,
}

#[derive(Default)]
pub struct Traffic {
    pub questions: usize,
    /// The applications that it has orders for.
    pub ordered: Vec<AppKey>,
    pub fact_changes: usize,
    /// The last sessions in which the hub has had its facts, and its room and reports.
    introduced: [String; 2],
}

impl Agent {
    pub fn new(link: Link, cluster: Cluster) -> Arc<Self> {
        Arc::new(Self { link, cluster: Mutex::new(cluster), traffic: Mutex::default(), session: Default::default() })
    }

    pub fn keys(&self) -> Result<PublicKeys> {
        let Link { name, key, .. } = &self.link;
        Ok(PublicKeys::endorse(name, key, key.public().clone(), "A".repeat(43))?)
    }

    /// `options` are those of `transship join`.
    pub async fn join(&self, rig: &Rig, options: &[&str]) -> Result<()> {
        let name = self.link.name.as_str();
        let invitation = rig.transship(&[&["join", name, "-o", "json"][..], options].concat()).await?;
        let token = &serde_json::from_str::<Value>(&invitation)?["token"];
        let request = json!({"token": token, "clusterUid": name, "keys": self.keys()?});
        rig.api().with_token(None).post(wire::JOIN, &request).await?.with_status(204).map(drop)
    }

    /// The session in which the hub has been told everything, if that is the present one.
    pub fn introduced(&self) -> Option<String> {
        let session = self.session.borrow().clone();
        (!session.is_empty() && self.traffic.lock().introduced.iter().all(|told| *told == session)).then_some(session)
    }

    /// Polls, bids, reports and sends facts side by side, as the real one does, until something fails.
    pub async fn run(self: Arc<Self>, activity: watch::Receiver<Activity>) -> Result<()> {
        let (ask, asked) = mpsc::channel(16);
        let telling = (self.tell_facts(activity.clone()), self.tell_room_and_reports(activity));
        tokio::try_join!(self.poll(ask), self.bid(asked), telling.0, telling.1).map(drop)
    }

    /// False: the session has ended.
    async fn post(&self, path: &str, body: &(impl Serialize + Sync)) -> Result<bool> {
        Ok(self.link.call(Method::POST, path, serde_json::to_vec(body)?).await?.is_some())
    }

    async fn poll(&self, ask: mpsc::Sender<(String, Questions)>) -> Result<()> {
        let mut known = String::new();
        loop {
            let answer = self.link.call(Method::GET, &format!("{}?boot=1{known}", wire::ORDERS), Vec::new()).await?;
            let Orders { session, version, orders, questions, .. } =
                serde_json::from_slice(&answer.context("a poll met a conflict")?)?;
            known = format!("&session={session}&version={version}");
            if let Some(questions) = questions {
                ask.send((session.clone(), questions)).await?;
            }
            if let Some(orders) = orders {
                self.traffic.lock().ordered = orders.iter().map(|order| order.application.clone()).collect();
                orders.into_iter().try_for_each(|order| self.cluster.lock().obey(order))?;
                self.session.send_replace(session);
            }
        }
    }

    async fn bid(&self, mut asked: mpsc::Receiver<(String, Questions)>) -> Result<()> {
        while let Some((session, Questions { reserved, asked })) = asked.recv().await {
            self.traffic.lock().questions += asked.len();
            let capacity = self.cluster.lock().private.clone().context("a cluster that is not private was asked")?;
            let left = burdened(capacity, [].iter(), &[], reserved.iter().map(Vec::as_slice));
            let bids = asked
                .iter()
                .map(|it| Bid { id: it.id, price: left.quote(&self.link.name, &it.pods).ok().map(Into::into) });
            let bids = Bids { session, bids: bids.collect() };
            self.post(wire::BIDS, &bids).await?;
        }
        Ok(())
    }
}
