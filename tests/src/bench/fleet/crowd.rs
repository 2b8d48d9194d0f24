//! The simulated fleet: how it grows, and how to tell that the hub really serves it.

use super::{
    gauges::Writes,
    seed::{self, IN_THE_CLOUD, Team, Template},
};
use crate::{
    bench::simulated::{Activity, Agent, Network},
    rig::Rig,
    wait::within,
};
use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
    time::sleep,
};
use transship_api::AppKey;

/// Ten times the aim for a restart.
const RETURN_PATIENCE: Duration = Duration::from_secs(600);
const TEAMS_AT_ONCE: usize = 12;
/// Longer than the hub waits before it tidies a status.
const CALM: Duration = Duration::from_secs(6);

pub struct Crowd<'a> {
    pub rig: &'a Rig,
    pub network: Arc<Network>,
    pub activity: watch::Sender<Activity>,
    teams: Vec<Team>,
    template: Option<Template>,
    running: JoinSet<()>,
    failures: mpsc::Sender<anyhow::Error>,
    /// How many applications have been sent on a trip.
    trips: Mutex<usize>,
}

impl<'a> Crowd<'a> {
    /// The first error of any agent goes to `failures`.
    pub async fn found(rig: &'a Rig, failures: mpsc::Sender<anyhow::Error>) -> Result<Self> {
        let (network, activity) = (Network::to(rig)?, watch::Sender::new(Activity::None));
        let (first, (teams, template, running, trips)) = (seed::join_first(rig, &network).await?, Default::default());
        let mut crowd = Self { rig, network, activity, teams, template, running, failures, trips };
        crowd.add(first.clone());
        crowd.template = Some(Template::adopt(rig, &first).await?);
        Ok(crowd)
    }

    fn add(&mut self, team: Team) {
        for agent in &team {
            let (run, failures) = (agent.clone().run(self.activity.subscribe()), self.failures.clone());
            self.running.spawn(async move { drop(run.await.map_err(|error| failures.try_send(error))) });
        }
        self.teams.push(team);
    }

    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.teams.iter().flatten()
    }

    pub fn size(&self) -> usize {
        self.agents().count()
    }

    /// Stores more teams while the hub is down, and starts it and their agents.
    pub async fn grow_to(&mut self, clusters: usize) -> Result<()> {
        let (began, template) = (Instant::now(), self.template.as_ref().context("no team was adopted")?);
        self.activity.send_replace(Activity::None);
        self.rig.hub().process.kill();
        let copies = stream::iter(self.teams.len()..clusters / 2).map(|number| template.copy(&self.network, number));
        let teams: Vec<Team> = template.with_loose_definitions(copies.buffered(TEAMS_AT_ONCE).try_collect()).await?;
        eprintln!("{clusters:6} clusters are stored after {:.0?}", began.elapsed());
        teams.into_iter().for_each(|team| self.add(team));
        self.restart_hub().await?;
        self.calm().await?;
        eprintln!("{clusters:6} clusters are connected and at rest after {:.0?}", began.elapsed());
        Ok(())
    }

    /// The time from SIGKILL until every agent has told a new hub everything, and has its orders for all that it runs.
    pub async fn restart_hub(&self) -> Result<Duration> {
        let mut missing: Vec<_> = self.agents().map(|agent| (agent, agent.introduced())).collect();
        let (began, hub) = (Instant::now(), &self.rig.hub().process);
        hub.kill();
        hub.start()?;
        while !missing.is_empty() {
            ensure!(hub.is_running(), "the hub has ended");
            ensure!(
                began.elapsed() < RETURN_PATIENCE,
                "up to {} agents are not back after {RETURN_PATIENCE:?}",
                missing.len()
            );
            sleep(Duration::from_millis(100)).await;
            // Looking no further than the first that is missing leaves the processors to the agents.
            while missing.pop_if(|(agent, before)| is_back(agent, before.as_ref())).is_some() {}
        }
        Ok(began.elapsed())
    }

    /// Waits until the hub writes nothing but its Lease and facts.
    pub async fn calm(&self) -> Result<()> {
        within(RETURN_PATIENCE, "the hub to rest", async || {
            let before = Writes::so_far(self.rig).await?;
            sleep(CALM).await;
            let writes = before.since(self.rig).await?;
            ensure!(writes.all_but(&["leases", "clusters"]) == 0.0 && writes.of("clusters") < 50.0, "it still writes");
            Ok(())
        })
        .await
    }

    /// How often the hub has changed its mind on whether a simulated cluster is ready.
    pub fn readiness_changes(&self) -> Result<usize> {
        let log = self.rig.hub().process.log()?;
        let changes =
            log.lines().filter(|line| line.contains("readiness has changed") && line.contains("=team")).count();
        ensure!(changes > 0, "the hub's log does not show that the first team became ready");
        Ok(changes)
    }

    /// Classifies an application in the cloud, sees that its agents have moved it, and sends it back.
    /// Gives the time until it was cleared.
    pub async fn trip(&self) -> Result<Duration> {
        let number = {
            let mut trips = self.trips.lock();
            *trips += 1;
            self.teams.len() - 1 - *trips % self.teams.len().min(10)
        };
        let (team, [cloud, on_premise], api) = (seed::team_name(number), &self.teams[number], self.rig.api());
        let key = AppKey { namespace: team.parse()?, name: IN_THE_CLOUD[0].parse()? };
        let runs = |agent: &Agent| {
            agent.cluster.lock().records.get(&key).and_then(|it| it.seen.as_ref()).is_some_and(|it| it.running)
        };
        ensure!(runs(cloud) && !runs(on_premise), "{key} is not in the cloud to begin with");
        let began = Instant::now();
        api.classify(&team, key.name.as_str(), "C").await?;
        let took = began.elapsed();
        ensure!(
            runs(on_premise) && !runs(cloud),
            "the hub says that {key} is cleared, and its agents have not moved it"
        );
        // An overloaded hub turns this event away.
        within(RETURN_PATIENCE, "the way back", async || {
            let answered = api.classify(&team, key.name.as_str(), "NC").await;
            if answered.is_err() || !runs(cloud) || runs(on_premise) {
                sleep(Duration::from_secs(1)).await;
                answered?;
                ensure!(runs(cloud) && !runs(on_premise), "{key} is not back");
            }
            Ok(took)
        })
        .await
    }
}

fn is_back(agent: &Agent, earlier_session: Option<&String>) -> bool {
    let ordered = agent.traffic.lock().ordered.clone();
    agent.introduced().is_some_and(|session| Some(&session) != earlier_session)
        && agent.cluster.lock().copies.keys().all(|key| ordered.contains(key))
}
