//! How long the real hub takes to place applications on clusters that keep their nodes and prices private.
//!
//! The agents are simulated, 20 to 50 ms away. The applications are adopted in one cluster, the private ones join, and
//! the first is drained. The time runs from the drain until every application's new cluster has its first order.

use super::simulated::{self, Activity, Agent, Link, Network, running_copy};
use crate::{fleet::Fleet, rig::Rig, wait::eventually};
use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use kube::{
    Api,
    api::{ListParams, Patch, PatchParams, PostParams},
};
use serde::Serialize;
use serde_json::{from_value, json};
use std::{
    collections::BTreeMap,
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{sync::watch, task::JoinSet};
use transship_api::{
    AppKey,
    ledger::Why,
    resources::{Application, ApplicationSpec, Cluster, Site},
    wire::Seen,
};
use transship_oracle::Capacity;

const ENVIRONMENT: &str = "private";
const CLUSTERS: usize = 100;
const APPLICATIONS: usize = 100;
/// Each cluster can have two nodes of this size, and has none.
const CORES: u64 = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Placing {
    seconds: f64,
    /// Calculated: the sum of the round trips, had each cluster been asked for each application in turn.
    in_turn_seconds: f64,
    questions: usize,
    /// Answers that decisions did without because they were late.
    left_out: u32,
    clusters_used: usize,
    optimised: bool,
}

impl fmt::Display for Placing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, in_turn_seconds, questions, left_out, clusters_used, .. } = self;
        writeln!(
            formatter,
            "{APPLICATIONS} applications were placed on {clusters_used} of {CLUSTERS} private clusters"
        )?;
        writeln!(formatter, "  asked all at once           {seconds:6.1} s")?;
        writeln!(formatter, "  asked in turn, calculated   {in_turn_seconds:6.1} s")?;
        write!(formatter, "  {questions} questions, {left_out} answers left out as late")
    }
}

fn new_agent(
    network: &Arc<Network>,
    name: &str,
    random: &mut fastrand::Rng,
    copies: BTreeMap<AppKey, Seen>,
) -> Result<Arc<Agent>> {
    let price = f64::from(random.u32(20..60)) / 100.0;
    let pool = json!({"name": "all", "allocatable": {"cpu": CORES}, "maxNodes": 2, "hourlyPrice": price});
    let cluster = Cluster::new(name, from_value(json!({"nodePools": [pool]}))?);
    let link = Link::new(network, name.parse()?, Duration::from_millis(random.u64(20..=50)))?;
    let mut simulated = simulated::Cluster::default();
    (simulated.copies, simulated.open.all, simulated.stalls) = (copies, true, true);
    simulated.private = Some(Capacity::new(&cluster, None, &Default::default(), []));
    Ok(Agent::new(link, simulated))
}

async fn connect(
    rig: &Rig,
    agents: &[Arc<Agent>],
    activity: &watch::Sender<Activity>,
    running: &mut JoinSet<Result<()>>,
) -> Result<()> {
    stream::iter(agents)
        .map(Ok)
        .try_for_each_concurrent(4, |agent| agent.join(rig, &["--environment", ENVIRONMENT]))
        .await?;
    for agent in agents {
        running.spawn(agent.clone().run(activity.subscribe()));
    }
    eventually("the agents to connect", async || {
        let ready = rig.api().get(&format!("/clusters?tenant={ENVIRONMENT}")).await?.with_status(200)?;
        ensure!(ready.as_array().into_iter().flatten().all(|cluster| cluster["ready"] == true), "some are not ready");
        ensure!(agents.iter().all(|agent| agent.introduced().is_some()), "some have not");
        Ok(())
    })
    .await
}

pub(super) async fn measure(fleet: &Fleet) -> Result<Placing> {
    let (rig, random, mut running) = (Rig::start(fleet).await?, &mut fastrand::Rng::with_seed(1), JoinSet::new());
    rig.hub().process.restart_with(|launch| launch.set("--max-moves", APPLICATIONS)).await?;
    rig.hub_ready(rig.hub()).await?;
    let site = Site { environment: ENVIRONMENT.parse()?, namespace: "shop".parse()? };
    let mut copies = BTreeMap::new();
    for name in (0..APPLICATIONS).map(|number| format!("app-{number}")) {
        let (count, requests) = (random.u32(1..=3), json!({"cpu": random.u32(1..=2)}));
        let key = AppKey { namespace: site.namespace.clone(), name: name.parse()? };
        copies.insert(key.clone(), running_copy(&key, count, &requests)?);
    }
    let (network, activity) = (Network::to(&rig)?, watch::Sender::new(Activity::None));
    let source = new_agent(&network, "source", random, copies.clone())?;
    connect(&rig, std::slice::from_ref(&source), &activity, &mut running).await?;
    let applications = adopt(&rig, &site, &copies).await?;
    let agents = (0..CLUSTERS).map(|number| new_agent(&network, &format!("site-{number}"), random, BTreeMap::new()));
    let agents = agents.collect::<Result<Vec<_>>>()?;
    connect(&rig, &agents, &activity, &mut running).await?;

    let (began, drain) = (Instant::now(), json!({"spec": {"taints": [{"key": "closing", "effect": "NoExecute"}]}}));
    Api::<Cluster>::all(fleet.hub().client()).patch("source", &PatchParams::default(), &Patch::Merge(drain)).await?;
    let placed = eventually("every application to be placed", async || {
        let ordered: usize = agents.iter().map(|agent| agent.traffic.lock().ordered.len()).sum();
        let questions: usize = agents.iter().map(|agent| agent.traffic.lock().questions).sum();
        ensure!(ordered == APPLICATIONS, "{ordered} are, after {questions} questions");
        Ok(began.elapsed())
    });
    let took = tokio::select! {
        took = placed => took?,
        Some(ended) = running.join_next() => return Err(ended?.err().context("an agent ended")?),
    };

    for agent in &agents {
        let seen = agent.traffic.lock();
        let pods = seen.ordered.iter().flat_map(|key| &copies[key].demand);
        let cores: u64 = pods.map(|pods| u64::from(pods.count) * pods.requests["cpu"].millis() / 1_000).sum();
        ensure!(cores <= 2 * CORES, "{} was promised {cores} cores", agent.link.name);
    }
    let stored = applications.list(&ListParams::default()).await?;
    let refusals = stored.iter().filter_map(|it| it.ledger()?.latest.as_ref()).flat_map(|it| &it.decision.refusals);
    Ok(Placing {
        seconds: took.as_secs_f64(),
        in_turn_seconds: agents.iter().map(|agent| agent.link.round_trip.as_secs_f64() * APPLICATIONS as f64).sum(),
        questions: agents.iter().map(|agent| agent.traffic.lock().questions).sum(),
        left_out: refusals.filter(|refusal| refusal.reason == Why::Silent).map(|refusal| refusal.count).sum(),
        clusters_used: agents.iter().filter(|agent| !agent.traffic.lock().ordered.is_empty()).count(),
        optimised: !cfg!(debug_assertions),
    })
}

async fn adopt(rig: &Rig, site: &Site, copies: &BTreeMap<AppKey, Seen>) -> Result<Api<Application>> {
    let (hub, name) = (rig.fleet().hub(), site.hub_namespace()?);
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": site.labels()}});
    hub.apply("default", &namespace.to_string()).await?;
    let api = Api::<Application>::namespaced(hub.client(), name.as_str());
    let create = copies.keys().map(async |key| {
        api.create(&PostParams::default(), &Application::new(key.name.as_str(), ApplicationSpec::default())).await
    });
    try_join_all(create).await?;
    eventually("the applications to be adopted", async || {
        let all = api.list(&ListParams::default()).await?;
        let is_ready = |it: &Application| it.status.as_ref().is_some_and(|status| status.conditions.holds("Ready"));
        ensure!(all.iter().all(is_ready), "some are not ready");
        Ok(())
    })
    .await?;
    Ok(api)
}
