//! What a simulated agent has in place of a cluster: copies that obey orders at once, and three nodes.

use anyhow::Result;
use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, BTreeSet};
use transship_api::{
    AppKey,
    ledger::Stance,
    wire::{NodeRoom, OpenNamespaces, Order, Progress, Report, Seen},
};
use transship_oracle::Capacity;

const NODES: usize = 3;
const API_GROUPS: &str = "admissionregistration apiextensions apiregistration authentication authorization certificates \
    coordination discovery events flowcontrol.apiserver metrics networking node rbac.authorization resource scheduling storage";

#[derive(Default)]
pub struct Cluster {
    pub open: OpenNamespaces,
    pub copies: BTreeMap<AppKey, Seen>,
    /// Its report on the last order for each application.
    pub records: BTreeMap<AppKey, Report>,
    /// It tells nothing of its nodes, and quotes from this.
    pub private: Option<Capacity>,
    /// It does no task, so every move stays at its first step and keeps its reservation.
    pub stalls: bool,
    /// Its metering names the pods of each copy, so that they are on the bill.
    pub meters_pods: bool,
    /// How often pods that are no application's have come or gone, a node was replaced, and a Job was made.
    pub rollouts: usize,
    pub replacements: usize,
    pub jobs: usize,
    pub(super) unsent: BTreeSet<AppKey>,
}

/// A ready Deployment.
pub fn running_copy(key: &AppKey, pods: u32, requests: &Value) -> Result<Seen> {
    let AppKey { namespace, name } = key;
    let labels = json!({"app": name});
    let pods = json!({"name": name, "namespace": namespace, "labels": labels, "count": pods, "requests": requests});
    let workload = json!({"kind": "Deployment", "name": name, "labels": labels});
    Ok(from_value(json!({"workloads": [workload], "ready": true, "running": true, "demand": [pods]}))?)
}

/// The one that every order to start leads to.
pub fn usual_copy(key: &AppKey) -> Result<Seen> {
    running_copy(key, 2, &json!({"cpu": "250m", "memory": "256Mi"}))
}

impl Cluster {
    pub(super) fn obey(&mut self, Order { application, epoch, standing, .. }: Order) -> Result<()> {
        let stance = standing.want.stance;
        match stance {
            Stance::Start => drop(self.copies.insert(application.clone(), usual_copy(&application)?)),
            Stance::Remove | Stance::Undo => drop(self.copies.remove(&application)),
            _ => {}
        }
        let mut seen = self.copies.get(&application).cloned().unwrap_or_default();
        if stance.stops() {
            (seen.guard, seen.running, seen.ready, seen.halted) =
                (true, false, false, seen.workloads.len().try_into()?);
        }
        seen.guard |= stance == Stance::Idle && standing.want.forbidden;
        let done = |done: bool| if done && !self.stalls { Progress::Done } else { Progress::Pending };
        let work = done(matches!(stance, Stance::Start | Stance::Remove | Stance::Undo));
        let (task, seen) = (done(standing.want.task.is_some()), Some(seen));
        let (findings, overridden, trouble, gauge) = Default::default();
        let report = Report { application, epoch, standing, seen, work, task, findings, overridden, trouble, gauge };
        if self.records.get(&report.application) != Some(&report) {
            self.unsent.insert(report.application.clone());
            self.records.insert(report.application.clone(), report);
        }
        Ok(())
    }

    pub fn facts(&self) -> BTreeMap<String, Value> {
        let listed = |key: &AppKey| json!({"namespace": key.namespace, "name": key.name, "kind": "Deployment"});
        let job = |namespace| json!({"namespace": namespace, "name": format!("report-{}", self.jobs), "kind": "Job"});
        let jobs = self.open.names.first().filter(|_| self.jobs > 0).map(job);
        let mut facts = vec![
            ("openNamespaces", json!(self.open)),
            ("workloads", self.copies.keys().map(listed).chain(jobs).collect()),
            (
                "kubernetesVersion",
                json!({"major": "1", "minor": "34", "gitVersion": "v1.34.1", "platform": "linux/amd64"}),
            ),
            ("distribution", json!("k3s")),
            (
                "apis",
                API_GROUPS.split(' ').map(|group| format!("{group}.k8s.io/v1")).chain(["apps/v1".into()]).collect(),
            ),
            (
                "storageClasses",
                json!([{"name": "local-path", "provisioner": "rancher.io/local-path", "default": true}]),
            ),
            (
                "ingressClasses",
                json!([{"name": "traefik", "controller": "traefik.io/ingress-controller", "default": true}]),
            ),
        ];
        if self.private.is_none() {
            let node = |index| json!({"name": node_name(index), "labels": self.labels(index), "allocatable": size(), "ready": true});
            let pool = json!({"name": "all", "nodes": NODES, "ready": NODES, "instanceTypes": ["m5.xlarge"], "allocatable": {"cpu": "12"}});
            facts.extend([
                ("nodes", (0..NODES).map(node).collect()),
                ("nodeCount", json!(NODES)),
                ("nodePools", json!([pool])),
                ("zones", (0..NODES).map(|index| format!("zone-{index}")).collect()),
            ]);
        }
        facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    fn labels(&self, index: usize) -> Value {
        json!({
            "kubernetes.io/hostname": node_name(index),
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": "amd64",
            "node.kubernetes.io/instance-type": "m5.xlarge",
            "topology.kubernetes.io/zone": format!("zone-{index}"),
            "transship.dev/node-group": "all",
            "example.com/image": format!("v{}", (self.replacements + index) / NODES),
        })
    }

    pub(super) fn room(&self) -> Result<BTreeMap<String, Option<NodeRoom>>> {
        let node = |index: usize| {
            let requests = json!({"cpu": "250m", "memory": "256Mi"});
            let resident = |namespace: &str, name: &str, count: usize| json!({"namespace": namespace, "labels": {"app": name}, "count": count, "requests": requests});
            let others = 1 + (self.rollouts + index) / NODES % 2;
            let copies = self.copies.keys().skip(index).step_by(NODES);
            let mut residents: Vec<_> =
                copies.map(|key| resident(key.namespace.as_str(), key.name.as_str(), 2)).collect();
            let pods = 2 * residents.len() + others;
            residents.push(resident("kube-system", "addon", others));
            let left = 16_usize.saturating_sub(pods);
            let free = json!({"cpu": format!("{}m", left * 250), "memory": format!("{}Mi", 12_288 + left * 256), "pods": 94 + left});
            let room =
                json!({"labels": self.labels(index), "allocatable": size(), "free": free, "residents": residents});
            Ok((node_name(index), Some(from_value(room)?)))
        };
        (0..NODES).filter(|_| self.private.is_none()).map(node).collect()
    }

    pub(super) fn metering(&self) -> Value {
        let load = json!({"cpu": "500m", "memory": "512Mi", "gpu": "0"});
        let pods = |AppKey { namespace, name }: &AppKey| json!({"namespace": namespace, "workload": name, "requested": load, "taken": load});
        let nodes = |index| {
            let pods: Value =
                self.copies.keys().skip(index).step_by(NODES).filter(|_| self.meters_pods).map(pods).collect();
            json!({"names": [node_name(index)], "labels": self.labels(index), "allocatable": size(), "pods": pods})
        };
        json!({"withheld": self.private.is_some(), "nodes": (0..NODES).map(nodes).collect::<Value>()})
    }
}

fn node_name(index: usize) -> String {
    format!("node-{index}")
}

fn size() -> Value {
    json!({"cpu": "4", "memory": "16Gi", "pods": "110"})
}
