//! What tests of faults look for: stops, refusals, doubts, silence and audit records.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{Value, json};
use transship_api::{
    audit::Record,
    ledger::Why,
    resources::{Application, AuditEntry, AuditKind, AuditSegment, CLEARED, Cluster, READY, Truth},
};
use transship_tests::{rig::Rig, wait::eventually, web};

use crate::subject::Subject;

/// Many times what the hub and an agent need to act on a change, so that what has not happened by then was withheld.
const A_WHILE: Duration = Duration::from_secs(3);

pub fn one_pod(manifests: &str) -> String {
    manifests.replace("replicas: 2", "replicas: 1")
}

/// The spec of a restricted policy that allows the clusters with these labels.
pub fn restricted(labels: Value, stop_after: &str) -> Value {
    json!({"allowed": {"matchLabels": labels}, "restricted": true, "stopAfter": stop_after})
}

/// A restricted policy that allows no cluster of the rig.
pub fn nowhere(stop_after: &str) -> Value {
    restricted(json!({"location": "vault"}), stop_after)
}

/// Checks again and again that something stays true.
pub async fn stays(what: &str, mut check: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while began.elapsed() < A_WHILE {
        ensure!(check().await?, "it did not stay true that {what}");
        tokio::time::sleep(A_WHILE / 20).await;
    }
    Ok(())
}

/// Waits until something is true.
pub async fn comes(what: &str, mut check: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    eventually(what, async || {
        ensure!(check().await?, "it is not so");
        Ok(())
    })
    .await
}

/// Checks that a command failed, and named this cause.
pub fn refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) -> Result<()> {
    let said = outcome.as_ref().err().map(|error| error.root_cause().to_string());
    ensure!(said.is_some_and(|said| said.contains(cause)), "it should have failed with {cause:?}: {outcome:?}");
    Ok(())
}

impl<'a> Subject<'a> {
    /// The example with one pod, in one cluster.
    pub async fn small(rig: &'a Rig, prefix: &str, cluster: &str) -> Result<Self> {
        Self::deploy_as(rig, prefix, &[cluster], &one_pod(web::MANIFESTS)).await
    }

    /// Makes or changes a policy that is named after its namespace, and returns that name once the hub knows it.
    pub async fn own_policy(&self, spec: Value) -> Result<&str> {
        self.apply("PlacementPolicy", &self.namespace, spec).await?;
        let question = json!({"pods": [], "classification": &*self.namespace});
        eventually("the hub to know a policy", async || {
            self.rig.api().post("/quotes", &question).await?.with_status(200)
        })
        .await?;
        Ok(&self.namespace)
    }

    /// What the hub would tell a classifier now.
    pub async fn is_cleared(&self) -> Result<bool> {
        Ok(self.rig.api().get(&format!("/applications/{}", self.key())).await?.with_status(200)?["cleared"] == true)
    }

    pub async fn becomes_cleared(&self) -> Result<()> {
        self.condition(CLEARED, Truth::True, Why::Confirmed).await.map(drop)
    }

    /// Waits until it is not cleared, for this cause.
    pub async fn is_doubted(&self, cause: &str) -> Result<()> {
        self.until(&format!("to be doubted as {cause:?}"), |status| {
            status.conditions.get(CLEARED).is_some_and(|it| it.status == Truth::False && it.message.contains(cause))
        })
        .await
        .map(drop)
    }

    pub async fn is_held_back(&self, why: Why) -> Result<()> {
        self.until(&format!("to be held back as {why:?}"), |status| {
            status.ledger.moving().and_then(|moving| moving.reason.as_ref()).is_some_and(|reason| reason.code == why)
        })
        .await
        .map(drop)
    }

    pub async fn replicas_in(&self, cluster: &str) -> Result<Option<i32>> {
        Ok(self.deployment(cluster).await?.and_then(|deployment| deployment.spec?.replicas))
    }

    /// Waits until its Deployment asks for this many pods in a cluster, and that many run.
    pub async fn runs(&self, cluster: &str, pods: u8) -> Result<()> {
        eventually(&format!("{} to run {pods} pods in {cluster}", self.key()), async || {
            let found = (self.replicas_in(cluster).await?, self.running_in(cluster).await?);
            ensure!(found == (Some(pods.into()), pods.into()), "wanted and running are {found:?}");
            Ok(())
        })
        .await
    }

    /// Waits until the agent has stored a deadline for stopping it.
    pub async fn has_deadline_in(&self, cluster: &str) -> Result<()> {
        let each =
            r#"--output=jsonpath={range .items[*]}{.spec.application.namespace}={.spec.record.stopAt}{"\n"}{end}"#;
        comes("the agent to store a deadline", async || {
            let listed =
                self.rig.cluster(cluster)?.kubectl(&["get", "holdings", "-n", "transship-system", each]).await?;
            Ok(listed
                .lines()
                .filter_map(|line| line.split_once('='))
                .any(|(of, at)| of == &*self.namespace && !at.is_empty()))
        })
        .await
    }

    /// The dry run of a Deployment that has another name and its pods' labels.
    pub async fn try_twin(&self, cluster: &str, manifests: &str) -> Result<String> {
        let deployment =
            manifests.split("---\n").find(|it| it.contains("kind: Deployment")).context("no Deployment")?;
        let create = ["create", "--dry-run=server", "--validate=false", "-n", &self.namespace, "--filename=-"];
        self.rig.cluster(cluster)?.tool("kubectl", &create, &deployment.replacen("name: web", "name: twin", 1)).await
    }

    /// What its guard tells whoever it refuses.
    pub fn guards_advice(&self) -> String {
        format!("transship where {}", self.key())
    }

    pub async fn audited(&self, kind: AuditKind, text: &str) -> Result<AuditEntry> {
        audited(self.rig, kind, &format!("Application {}", self.key()), text).await
    }
}

pub async fn trail(rig: &Rig) -> Result<Vec<AuditEntry>> {
    let segments = Api::<AuditSegment>::all(rig.fleet().hub().client()).list(&Default::default()).await?;
    segments.iter().flat_map(|segment| &segment.spec.records).map(|line| Ok(Record::parse(line)?.entry)).collect()
}

/// Waits for an audit entry whose subject begins so, and whose message or actor has this text.
pub async fn audited(rig: &Rig, kind: AuditKind, subject: &str, text: &str) -> Result<AuditEntry> {
    eventually(&format!("an audit entry {kind:?} of {subject} with {text:?}"), async || {
        let mut entries = trail(rig).await?;
        entries.retain(|entry| entry.subject.starts_with(subject));
        let found =
            entries.iter().rfind(|it| it.kind == kind && (it.message.contains(text) || it.actor.contains(text)));
        found.cloned().with_context(|| {
            format!("there are {:?}", entries.iter().map(|it| (it.kind, &it.actor, &it.message)).collect::<Vec<_>>())
        })
    })
    .await
}

/// Waits until the Applications of ended tests have gone, which outlive their tests by some seconds.
pub async fn earlier_tests_are_gone(rig: &Rig) -> Result<()> {
    let (hub, ending) = (rig.fleet().hub().client(), ListParams::default().fields("status.phase=Terminating"));
    eventually("the Applications of ended tests to go", async || {
        for namespace in Api::<Namespace>::all(hub.clone()).list(&ending).await? {
            let left = Api::<Application>::namespaced(hub.clone(), &namespace.name_any());
            ensure!(
                left.list_metadata(&Default::default()).await?.items.is_empty(),
                "{} has one",
                namespace.name_any()
            );
        }
        Ok(())
    })
    .await
}

pub async fn record_of(rig: &Rig, cluster: &str) -> Result<Cluster> {
    Ok(Api::all(rig.fleet().hub().client()).get(cluster).await?)
}

/// Waits until a Cluster's `Ready` condition has this reason.
pub async fn cluster_is(rig: &Rig, cluster: &str, why: Why) -> Result<()> {
    comes(&format!("{cluster} to be {why:?}"), async || {
        let status = record_of(rig, cluster).await?.status.unwrap_or_default();
        Ok(status.conditions.get(READY).is_some_and(|ready| ready.reason == why))
    })
    .await
}

/// Restarts the hub so that it finds an agent silent within seconds.
pub async fn notice_silence_soon(rig: &Rig) -> Result<()> {
    rig.hub().process.restart_with(|launch| launch.set("--silent-after", "6s")).await?;
    rig.hub_ready(rig.hub()).await
}

/// Cuts agents off, and waits until the hub has noticed.
pub async fn silence(rig: &Rig, clusters: &[&str]) -> Result<()> {
    for cluster in clusters {
        rig.agent(cluster)?.tap.partition();
    }
    for cluster in clusters {
        cluster_is(rig, cluster, Why::Silent).await?;
    }
    Ok(())
}
