//! The pod that mounts one cargo in one cluster, and the Secret with its settings.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use transship_api::{
    AppName, Quantity,
    identity::short_digest,
    wire::{MOVER_SCRATCH, MOVER_SETTINGS, MOVER_VOLUMES, MoverSettings, Side},
};

use crate::{
    Kind, Object,
    object::{items, parsed},
};

/// The label of every mover and its Secret, by which a NetworkPolicy can let them reach the hub.
pub(crate) const MOVER: &str = "transship.dev/mover";
/// Labels with digests of the application's name, and of the workload whose claims it mounts.
const MOVES: &str = "transship.dev/moves";
const STANDS_FOR: &str = "transship.dev/stands-for";

/// What the cluster's owner has chosen for all movers.
#[derive(Clone, Default)]
pub struct MoverImage {
    pub name: String,
    pub pull_secrets: Vec<String>,
    pub resources: Value,
    /// The proxy variables. They may hold a password.
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rights {
    /// It reads every file and keeps every owner. The `baseline` level of Pod Security allows that.
    Root,
    /// It is the application's user, as the level `restricted` wants.
    Application,
}

pub struct Mover<'a> {
    pub application: &'a AppName,
    pub image: &'a MoverImage,
    pub settings: MoverSettings,
    /// The workload that mounts the claims.
    pub user: Option<&'a Object>,
    /// A pod of that workload will have to run where the claims are made.
    pub places_a_pod: bool,
    /// The node that has them mounted.
    pub node: Option<&'a str>,
}

fn short(text: &str) -> String {
    short_digest(text.as_bytes())
}

/// Selects an application's movers and their Secrets.
pub fn selector(application: &AppName) -> String {
    format!("{MOVER}=true,{MOVES}={}", short(application.as_str()))
}

impl Mover<'_> {
    /// Other settings make another name, so a mover that is out of date is replaced.
    pub fn name(&self) -> String {
        format!(
            "transship-mover-{}",
            short(&json!([self.settings, self.image.name, self.image.environment, self.node]).to_string())
        )
    }

    fn object(&self, kind: Kind, body: &Value) -> Object {
        let mut object = Object::new(kind, Map::new());
        let labels = json!({MOVER: "true", MOVES: short(self.application.as_str())});
        object.merge(&json!({"metadata": {"name": self.name(), "labels": labels}}));
        object.merge(body);
        object
    }

    pub fn secret(&self) -> Object {
        let mut values = self.image.environment.clone();
        values.insert("settings".to_owned(), json!(self.settings).to_string());
        self.object(Kind::Secret, &json!({"immutable": true, "stringData": values}))
    }

    pub fn pod(&self, rights: Rights) -> Object {
        let (name, claims) = (self.name(), || self.settings.claims.iter().enumerate());
        let (folder, file) = MOVER_SETTINGS.rsplit_once('/').unwrap_or_default();
        let mut volumes = vec![
            json!({"name": "settings", "secret": {"secretName": name, "items": [{"key": "settings", "path": file}]}}),
            json!({"name": "scratch", "emptyDir": {}}),
        ];
        let mut mounts = vec![
            json!({"name": "settings", "mountPath": folder, "readOnly": true}),
            json!({"name": "scratch", "mountPath": MOVER_SCRATCH}),
        ];
        // A claim that is read-only as a whole also keeps its SELinux labels.
        let reads = self.settings.side == Side::Source;
        for (at, claim) in claims() {
            let (volume, path) = (format!("claim-{at}"), format!("{MOVER_VOLUMES}/{claim}"));
            volumes.push(json!({"name": volume, "persistentVolumeClaim": {"claimName": claim, "readOnly": reads}}));
            mounts.push(json!({"name": volume, "mountPath": path, "readOnly": reads}));
        }
        let variable = |key| json!({"name": key, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}});
        let container = json!({
            "name": "mover", "image": self.image.name, "imagePullPolicy": "IfNotPresent",
            "env": Vec::from_iter(self.image.environment.keys().map(variable)),
            "resources": self.resources(), "volumeMounts": mounts,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"], "add": self.capabilities(rights)},
            },
        });
        let mut pod = self.object(Kind::Pod, &json!({
            "metadata": {
                "labels": {STANDS_FOR: self.stands_for(), "sidecar.istio.io/inject": "false"},
                "annotations": {"linkerd.io/inject": "disabled"},
            },
            "spec": {
                "containers": [container], "volumes": volumes, "securityContext": self.identity(rights),
                "imagePullSecrets": Vec::from_iter(self.image.pull_secrets.iter().map(|name| json!({"name": name}))),
                "automountServiceAccountToken": false, "enableServiceLinks": false,
                "terminationGracePeriodSeconds": 1,
            },
        }));
        pod.merge(&json!({"spec": self.placement()}));
        pod
    }

    fn users_pod(&self) -> &Value {
        self.user.map_or(&Value::Null, |user| &user.template()["spec"])
    }

    /// A destination's mover asks for as much as the pod that follows it, so that this one fits beside its volumes.
    fn resources(&self) -> Value {
        let mut resources = self.image.resources.clone();
        let follower = self.user.filter(|_| self.places_a_pod && self.settings.side == Side::Destination);
        let requests = follower.map(|user| user.demand().requests).unwrap_or_default();
        for (name, needed) in requests.iter().filter(|(name, _)| matches!(name.as_str(), "cpu" | "memory")) {
            for bound in ["requests", "limits"] {
                let present: Option<Quantity> = parsed(&resources[bound][name]);
                if present.map_or(bound == "requests", |present| present < *needed) {
                    resources[bound][name] = json!(needed);
                }
            }
        }
        resources
    }

    fn stands_for(&self) -> String {
        short(&self.user.filter(|_| self.places_a_pod).map(|user| user.id().to_string()).unwrap_or_default())
    }

    fn capabilities(&self, rights: Rights) -> &'static [&'static str] {
        match (rights, self.settings.side) {
            (Rights::Application, _) => &[],
            (Rights::Root, Side::Source) => &["DAC_OVERRIDE"],
            (Rights::Root, Side::Destination) => &["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD"],
        }
    }

    fn identity(&self, rights: Rights) -> Value {
        let pod = self.users_pod();
        let of_user = |field: &str| {
            let contexts = [&pod["containers"][0]["securityContext"], &pod["securityContext"]];
            contexts.into_iter().map(|context| &context[field]).find(|set| !set.is_null()).unwrap_or(&Value::Null)
        };
        // With another label, mounting would take the volume from the application.
        let mut identity =
            json!({"seccompProfile": {"type": "RuntimeDefault"}, "seLinuxOptions": of_user("seLinuxOptions")});
        if rights == Rights::Root {
            (identity["runAsUser"], identity["runAsGroup"]) = (0.into(), 0.into());
            return identity;
        }
        let group = of_user("fsGroup");
        let groups: Vec<&Value> =
            items(of_user("supplementalGroups")).chain([group]).filter(|it| it.is_u64()).collect();
        identity["runAsNonRoot"] = true.into();
        identity["runAsUser"] = of_user("runAsUser").clone();
        identity["runAsGroup"] = of_user("runAsGroup").clone();
        identity["supplementalGroups"] = json!(groups);
        // The kubelet changes the files' owners to this, and the source stays untouched.
        if self.settings.side == Side::Destination {
            identity["fsGroup"] = group.clone();
        }
        identity
    }

    /// A new volume is made where its first pod is, so the destination's movers go where the application's pods could,
    /// and keep apart as those do.
    fn placement(&self) -> Value {
        let pod = self.users_pod();
        if let Some(node) = self.node.or(pod["nodeName"].as_str()) {
            // Data must be able to leave a node that is cordoned.
            let cordon = json!({"operator": "Exists", "effect": "NoSchedule"});
            let tolerations = Vec::from_iter(items(&pod["tolerations"]).chain([&cordon]));
            let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
            let pinned = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}});
            return json!({"tolerations": tolerations, "affinity": {"nodeAffinity": pinned}});
        }
        let mut placement = json!({
            "nodeSelector": pod["nodeSelector"], "tolerations": pod["tolerations"],
            "affinity": {"nodeAffinity": pod["affinity"]["nodeAffinity"]},
        });
        if self.settings.side == Side::Destination && self.places_a_pod {
            let peers = json!({"matchLabels": {STANDS_FOR: self.stands_for()}});
            let apart = |key: &Value| json!({"topologyKey": key, "labelSelector": peers});
            let required = &pod["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
            let spread = items(&pod["topologySpreadConstraints"]).map(|rule| {
                let (skew, otherwise) = (&rule["maxSkew"], &rule["whenUnsatisfiable"]);
                json!({"topologyKey": rule["topologyKey"], "labelSelector": peers, "maxSkew": skew, "whenUnsatisfiable": otherwise})
            });
            placement["topologySpreadConstraints"] = spread.collect();
            placement["affinity"]["podAntiAffinity"] = json!({
                "requiredDuringSchedulingIgnoredDuringExecution": Vec::from_iter(items(required).map(|term| apart(&term["topologyKey"]))),
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart(&"kubernetes.io/hostname".into())}],
            });
        }
        placement
    }
}
