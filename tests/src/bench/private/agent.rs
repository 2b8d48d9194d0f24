//! An agent with no cluster behind it. It has real keys and uses the real routes, from some distance.

use crate::{
    hub_api::{Answer, HubApi},
    rig::Rig,
};
use anyhow::{Context, Result};
use http::{Method, StatusCode};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, from_value, json};
use std::{collections::BTreeMap, time::Duration};
use tokio::sync::mpsc;
use transship_api::{
    AppKey, ClusterName,
    identity::{Bearer, PublicKeys, SigningKey},
    wire::{self, Bid, Bids, Order, Orders, Questions, Report, Reports, Room, Seen},
};
use transship_oracle::{Capacity, burdened};

pub const ENVIRONMENT: &str = "private";
/// After a poll that found no planner.
const PAUSE: Duration = Duration::from_millis(500);

pub struct Agent {
    pub name: ClusterName,
    pub round_trip: Duration,
    pub capacity: Capacity,
    /// What runs in its cluster.
    pub copies: BTreeMap<AppKey, Seen>,
    pub key: SigningKey,
    pub api: HubApi,
    pub seen: Mutex<Traffic>,
}

#[derive(Default)]
pub struct Traffic {
    pub introduced: bool,
    pub questions: usize,
    /// The applications that it has orders for.
    pub ordered: Vec<AppKey>,
}

impl Agent {
    pub async fn join(&self, rig: &Rig) -> Result<()> {
        let invitation =
            rig.transship(&["join", self.name.as_str(), "--environment", ENVIRONMENT, "-o", "json"]).await?;
        let keys = PublicKeys::endorse(&self.name, &self.key, self.key.public().clone(), "A".repeat(43))?;
        let token = &serde_json::from_str::<Value>(&invitation)?["token"];
        let request = json!({"token": token, "clusterUid": self.name, "keys": keys});
        self.api.with_token(None).post(wire::JOIN, &request).await?.with_status(204)?;
        let listed = |key: &AppKey| json!({"namespace": key.namespace, "name": key.name, "kind": "Deployment"});
        let workloads: Vec<_> = self.copies.keys().map(listed).collect();
        let facts = json!({"dynamicFacts": {"openNamespaces": {"all": true}, "workloads": workloads}});
        self.call(Method::PATCH, &format!("/clusters/{}", self.name), Some(&facts))
            .await?
            .map(drop)
            .context("the hub took no facts")
    }

    /// `None`: the hub has no planner, or a new one. The next poll then begins a session, and all is sent again.
    async fn call(&self, method: Method, path: &str, body: Option<&(impl Serialize + Sync)>) -> Result<Option<Value>> {
        let iat = k8s_openapi::jiff::Timestamp::now().as_second();
        let token = self.key.sign(&self.name, &Bearer { iat, exp: iat + Bearer::LIFETIME_SECONDS })?;
        let request = self.api.with_token(Some(&token)).request(method, path);
        tokio::time::sleep(self.round_trip / 2).await;
        let Answer { status, body } = Answer::of(body.into_iter().fold(request, |it, body| it.json(body))).await?;
        tokio::time::sleep(self.round_trip / 2).await;
        if [StatusCode::CONFLICT, StatusCode::SERVICE_UNAVAILABLE].contains(&status) {
            return Ok(None);
        }
        anyhow::ensure!(status.is_success(), "{}: {path} was answered {status}: {body}", self.name);
        Ok(Some(body))
    }

    /// Polls, bids and reports side by side, as the real one does, until something fails.
    pub async fn run(&self) -> Result<()> {
        let ((ask, mut asked), (order, mut ordered)) = (mpsc::channel(16), mpsc::channel(16));
        let poll = async {
            let mut known = String::new();
            loop {
                let answer = self.call(Method::GET, &format!("{}?boot=1{known}", wire::ORDERS), None::<&()>).await?;
                let Some(answer) = answer else {
                    tokio::time::sleep(PAUSE).await;
                    continue;
                };
                let Orders { session, version, orders, questions, .. } = from_value(answer)?;
                if !known.contains(&session) {
                    let room =
                        Room { session: session.clone(), serial: 1, reset: true, private: true, ..Room::default() };
                    self.call(Method::POST, wire::ROOM, Some(&room)).await?;
                    self.seen.lock().introduced = true;
                }
                known = format!("&session={session}&version={version}");
                if let Some(questions) = questions {
                    ask.send((session.clone(), questions)).await?;
                }
                if let Some(orders) = orders {
                    self.seen.lock().ordered = orders.iter().map(|order| order.application.clone()).collect();
                    order.send((session, orders)).await?;
                }
            }
        };
        let bid = async {
            loop {
                let (session, questions) = asked.recv().await.context("the poll has ended")?;
                self.call(Method::POST, wire::BIDS, Some(&Bids { session, bids: self.bids(&questions) })).await?;
            }
        };
        let report = async {
            let mut told = BTreeMap::new();
            for serial in 1.. {
                let (session, mut orders): (String, Vec<Order>) = ordered.recv().await.context("the poll has ended")?;
                orders.retain(|it| {
                    told.insert((session.clone(), it.application.clone()), it.epoch.clone()).as_ref() != Some(&it.epoch)
                });
                let reports = orders.into_iter().map(|order| self.report(order)).collect::<Result<Vec<_>>>()?;
                if !reports.is_empty() {
                    self.call(Method::POST, wire::REPORTS, Some(&Reports { session, serial, reports })).await?;
                }
            }
            Ok(())
        };
        tokio::select! { ended = poll => ended, ended = bid => ended, ended = report => ended }
    }

    fn bids(&self, Questions { reserved, asked }: &Questions) -> Vec<Bid> {
        self.seen.lock().questions += asked.len();
        let left = burdened(self.capacity.clone(), [].iter(), &[], reserved.iter().map(Vec::as_slice));
        asked.iter().map(|it| Bid { id: it.id, price: left.quote(&self.name, &it.pods).ok().map(Into::into) }).collect()
    }

    /// It never seals a snapshot, so every move stays at its first step and keeps its reservation.
    fn report(&self, Order { application, epoch, standing, .. }: Order) -> Result<String> {
        let seen = Some(self.copies.get(&application).cloned().unwrap_or_default());
        let (work, task, findings, overridden, trouble, gauge) = Default::default();
        let report = Report { application, epoch, standing, seen, work, task, findings, overridden, trouble, gauge };
        Ok(self.key.sign(&self.name, &report)?)
    }
}
