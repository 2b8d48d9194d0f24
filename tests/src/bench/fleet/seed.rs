//! Makes a large fleet quickly: the hub adopts one team for real, and the others are copies of what it stored.
//!
//! A team is a namespace, opened in one cloud cluster and one on premise. Each has three applications. One on premise is
//! classified, so the cloud guards against it, and those in the cloud are rehearsed on premise.

use crate::{
    bench::simulated::{Agent, Cluster, Link, Network, usual_copy},
    rig::Rig,
    wait::eventually,
};
use anyhow::{Context, Result, ensure};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use transship_api::{
    AppKey,
    resources::{self, Application, ApplicationSpec, Site},
    wire::OpenNamespaces,
};

pub const ENVIRONMENT: &str = "edge";
pub const IN_THE_CLOUD: [&str; 3] = ["shop", "search", "feed"];
const ON_PREMISE: [&str; 3] = ["ledger", "billing", "stock"];
const LOCATIONS: [(&str, [&str; 3]); 2] = [("cloud", IN_THE_CLOUD), ("onpremise", ON_PREMISE)];
const GROUP: &str = "/apis/transship.dev/v1alpha1";
const KINDS: [&str; 3] = ["classifications", "applications", "clusters"];

/// Its cloud cluster's agent, and the one on premise.
pub type Team = [Arc<Agent>; 2];

pub fn team_name(number: usize) -> String {
    format!("team{number:05}")
}

fn site(team: &str) -> Result<Site> {
    Ok(Site { environment: ENVIRONMENT.parse()?, namespace: team.parse()? })
}

fn new_team(network: &Arc<Network>, team: &str) -> Result<Team> {
    let [cloud, on_premise] = LOCATIONS.map(|(location, names)| {
        let mut cluster = Cluster::default();
        cluster.open = OpenNamespaces { names: [team.parse()?].into(), ..Default::default() };
        for name in names {
            let key = AppKey { namespace: team.parse()?, name: name.parse()? };
            cluster.copies.insert(key.clone(), usual_copy(&key)?);
        }
        anyhow::Ok(Agent::new(Link::new(network, format!("{team}-{location}").parse()?, Duration::ZERO)?, cluster))
    });
    Ok([cloud?, on_premise?])
}

pub async fn join_first(rig: &Rig, network: &Arc<Network>) -> Result<Team> {
    let team = new_team(network, &team_name(0))?;
    for (agent, (location, _)) in team.iter().zip(LOCATIONS) {
        agent.join(rig, &["--environment", ENVIRONMENT, "--label", &format!("location={location}")]).await?;
    }
    let pool = json!({"name": "all", "allocatable": {"cpu": 4, "memory": "16Gi"}, "maxNodes": 6, "hourlyPrice": 0.2});
    let (clusters, priced) =
        (Api::<resources::Cluster>::all(rig.fleet().hub().client()), json!({"spec": {"nodePools": [pool]}}));
    clusters.patch(team[0].link.name.as_str(), &PatchParams::default(), &Patch::Merge(priced)).await?;
    Ok(team)
}

/// What the hub and the agents hold of the first team once it rests, as JSON.
pub struct Template {
    client: Client,
    /// For each of [`KINDS`].
    objects: [Vec<String>; 3],
    classification_uid: String,
    records: [String; 2],
}

impl Template {
    pub async fn adopt(rig: &Rig, first: &Team) -> Result<Self> {
        let (client, team) = (rig.fleet().hub().client(), team_name(0));
        let namespace = create_namespace(&client, &team).await?;
        eventually("the first agents", async || {
            first.iter().try_for_each(|it| it.introduced().map(drop)).context("one is missing")
        })
        .await?;
        let applications = Api::<Application>::namespaced(client.clone(), &namespace);
        for name in IN_THE_CLOUD.into_iter().chain(ON_PREMISE) {
            applications.create(&PostParams::default(), &Application::new(name, ApplicationSpec::default())).await?;
        }
        rig.api().classify(&team, ON_PREMISE[0], "C").await?;
        eventually("the first team to rest", async || {
            for status in
                applications.list(&Default::default()).await?.into_iter().map(|it| it.status.unwrap_or_default())
            {
                let rests =
                    status.conditions.holds("Ready") && status.conditions.holds("Movable") && status.journal.is_empty();
                ensure!(rests, "one has {}", json!(status));
            }
            Ok(())
        })
        .await?;
        let (mut objects, mut classification_uid) = (<[Vec<String>; 3]>::default(), String::new());
        for (kind, objects) in KINDS.into_iter().zip(&mut objects) {
            let list: Value = client.request(http::Request::get(format!("{GROUP}/{kind}")).body(Vec::new())?).await?;
            for mut object in list["items"].as_array().cloned().unwrap_or_default() {
                let metadata = object["metadata"].as_object_mut().context("an object has no metadata")?;
                let uid = metadata["uid"].as_str().unwrap_or_default().to_owned();
                metadata.retain(|field, _| ["name", "namespace", "labels", "annotations"].contains(&field.as_str()));
                if object["metadata"].to_string().contains(&team) {
                    classification_uid = if kind == KINDS[0] { uid } else { classification_uid };
                    objects.push(object.to_string());
                }
            }
        }
        ensure!(objects.each_ref().map(Vec::len) == [1, 6, 2], "the first team has other objects than expected");
        let records =
            first.each_ref().map(|agent| json!(Vec::from_iter(agent.cluster.lock().records.values())).to_string());
        Ok(Self { client, objects, classification_uid, records })
    }

    /// Stores one more team, while the definitions are loose.
    pub async fn copy(&self, network: &Arc<Network>, number: usize) -> Result<Team> {
        let (first, name) = (team_name(0), team_name(number));
        let (team, namespace) = (new_team(network, &name)?, create_namespace(&self.client, &name).await?);
        let path = |kind: &str| format!("{GROUP}/namespaces/{namespace}/{kind}");
        let event = create(&self.client, &path(KINDS[0]), self.objects[0][0].replace(&first, &name)).await?;
        let event: Value = serde_json::from_str(&event)?;
        let uid = event["metadata"]["uid"].as_str().context("a Classification has no UID")?;
        let renamed = |json: &str| json.replace(&first, &name).replace(&self.classification_uid, uid);
        for application in &self.objects[1] {
            create(&self.client, &path(KINDS[1]), renamed(application)).await?;
        }
        for ((agent, cluster), records) in team.iter().zip(&self.objects[2]).zip(&self.records) {
            let mut cluster: Value = serde_json::from_str(&renamed(cluster))?;
            cluster["status"]["identity"]["keys"] = json!(agent.keys()?);
            create(&self.client, &format!("{GROUP}/{}", KINDS[2]), cluster.to_string()).await?;
            let records: Vec<transship_api::wire::Report> = serde_json::from_str(&renamed(records))?;
            agent.cluster.lock().records = records.into_iter().map(|it| (it.application.clone(), it)).collect();
        }
        Ok(team)
    }

    /// Runs `seed` while the API server stores an object with its status in one write, and checks no schema.
    pub async fn with_loose_definitions<T>(&self, seed: impl Future<Output = Result<T>>) -> Result<T> {
        let (definitions, mut strict) = (Api::<CustomResourceDefinition>::all(self.client.clone()), BTreeMap::new());
        let set = async |kind: &str, versions: Value| {
            let patch = Patch::Merge(json!({"spec": {"versions": versions}}));
            definitions.patch(&format!("{kind}.transship.dev"), &PatchParams::default(), &patch).await
        };
        let open = |known| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": known});
        // As in the real definition, so that the copies have no more managed fields than the original.
        let mut ledger = open(json!({}));
        ledger["x-kubernetes-map-type"] = json!("atomic");
        let schema = json!({"openAPIV3Schema": open(json!({"status": open(json!({"ledger": ledger}))}))});
        for kind in KINDS {
            strict.insert(kind, definitions.get(&format!("{kind}.transship.dev")).await?.spec.versions);
            set(kind, json!([{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}])).await?;
        }
        self.until_creating_keeps_status(true).await?;
        let seeded = seed.await?;
        for (kind, versions) in strict {
            set(kind, json!(versions)).await?;
        }
        self.until_creating_keeps_status(false).await?;
        Ok(seeded)
    }

    /// It also waits until the API server has filled its cache for the new definition.
    async fn until_creating_keeps_status(&self, keeps: bool) -> Result<()> {
        for (kind, objects) in KINDS.into_iter().zip(&self.objects) {
            let mut probe: Value = serde_json::from_str(&objects[0])?;
            probe["metadata"]["name"] = json!("probe");
            let within =
                probe["metadata"]["namespace"].as_str().map(|it| format!("/namespaces/{it}")).unwrap_or_default();
            eventually(&format!("the definition of {kind} to change"), async || {
                let tried =
                    create(&self.client, &format!("{GROUP}{within}/{kind}?dryRun=All"), probe.to_string()).await?;
                ensure!(serde_json::from_str::<Value>(&tried)?["status"].is_object() == keeps, "it is as before");
                let cached = http::Request::get(format!("{GROUP}/{kind}?resourceVersion=0&labelSelector=none"));
                Ok(self.client.request_text(cached.body(Vec::new())?).await.map(drop)?)
            })
            .await?;
        }
        Ok(())
    }
}

async fn create_namespace(client: &Client, team: &str) -> Result<String> {
    let (name, labels) = (site(team)?.hub_namespace()?, site(team)?.labels());
    create(client, "/api/v1/namespaces", json!({"metadata": {"name": name, "labels": labels}}).to_string()).await?;
    Ok(name.to_string())
}

async fn create(client: &Client, path: &str, object: String) -> Result<String> {
    let request = http::Request::post(path).header("content-type", "application/json").body(object.into_bytes())?;
    client.request_text(request).await.with_context(|| format!("nothing could be created at {path}"))
}
