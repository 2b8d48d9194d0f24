//! What a namespace holds, in a form that can be compared between clusters. It shares no code with the product.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::{Value, json};
use transship_tests::fleet::Cluster;

const KINDS: [(&str, &str, &str); 17] = [
    ("api/v1", "configmaps", "ConfigMap"),
    ("api/v1", "persistentvolumeclaims", CLAIM),
    ("api/v1", "pods", "Pod"),
    ("api/v1", "secrets", "Secret"),
    ("api/v1", "serviceaccounts", "ServiceAccount"),
    ("api/v1", "services", "Service"),
    ("apis/apps/v1", "deployments", "Deployment"),
    ("apis/apps/v1", "replicasets", "ReplicaSet"),
    ("apis/apps/v1", "statefulsets", "StatefulSet"),
    ("apis/autoscaling/v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler"),
    ("apis/networking.k8s.io/v1", "networkpolicies", "NetworkPolicy"),
    ("apis/rbac.authorization.k8s.io/v1", "roles", "Role"),
    ("apis/rbac.authorization.k8s.io/v1", "rolebindings", "RoleBinding"),
    ("apis/postgresql.cnpg.io/v1", "clusters", "Cluster"),
    ("apis/kafka.strimzi.io/v1", "kafkas", "Kafka"),
    ("apis/kafka.strimzi.io/v1", "kafkanodepools", "KafkaNodePool"),
    ("apis/core.strimzi.io/v1", "strimzipodsets", "StrimziPodSet"),
];
pub const CLAIM: &str = "PersistentVolumeClaim";
/// What the namespace has before the application comes.
const FURNITURE: [&str; 3] = ["ServiceAccount/default", "ConfigMap/kube-root-ca.crt", "RoleBinding/any-role"];
const ASSIGNED_ANNOTATIONS: [&str; 6] = [
    "deployment.kubernetes.io/revision",
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/storage-provisioner",
    "transship.dev/made-from",
];

/// Live objects by `Kind/name`.
pub struct Inventory(pub BTreeMap<String, Value>);

impl Inventory {
    pub async fn of(cluster: &Cluster, namespace: &str) -> Result<Self> {
        let lists = KINDS.map(async |(group, plural, kind)| {
            let request = http::Request::get(format!("/{group}/namespaces/{namespace}/{plural}")).body(Vec::new())?;
            let mut list: Value = cluster.client().request(request).await?;
            let items: Vec<Value> = serde_json::from_value(list["items"].take())?;
            let id = |it: &Value| format!("{kind}/{}", it["metadata"]["name"].as_str().unwrap_or_default());
            anyhow::Ok(Vec::from_iter(items.into_iter().map(|it| (id(&it), it))))
        });
        let all = try_join_all(lists).await?.into_iter().flatten();
        Ok(Self(all.filter(|(id, _)| !FURNITURE.contains(&id.as_str())).collect()))
    }

    /// How many pods there are, if all are ready.
    pub fn ready_pods(&self) -> Result<usize> {
        let pods = self.0.iter().filter(|(id, _)| id.starts_with("Pod/"));
        for (id, pod) in pods.clone() {
            let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
            ensure!(conditions.any(|it| it["type"] == "Ready" && it["status"] == "True"), "{id} is not ready");
        }
        Ok(pods.count())
    }

    /// The UID of each claim that is not on its way out.
    pub fn claims(&self) -> BTreeMap<&String, &Value> {
        let claims =
            self.0.iter().filter(|(id, it)| id.starts_with(CLAIM) && it["metadata"]["deletionTimestamp"].is_null());
        claims.map(|(id, claim)| (id, &claim["metadata"]["uid"])).collect()
    }

    /// Fails unless both have as many ready pods and the same other objects. Those that nothing owns must have the same
    /// content and field managers too.
    pub fn equals(&self, direct: &Self) -> Result<()> {
        let (pods, expected) = (self.ready_pods()?, direct.ready_pods()?);
        ensure!(pods == expected, "there are {pods} pods, not {expected}");
        let odd: Vec<_> = (&self.lasting() ^ &direct.lasting()).into_iter().collect();
        ensure!(odd.is_empty(), "only one side has {odd:?}");
        let (found, expected) = (self.written(), direct.written());
        for id in found.keys().chain(expected.keys()).collect::<BTreeSet<_>>() {
            let (found, expected) = (json!(found.get(id)), json!(expected.get(id)));
            ensure!(found == expected, "{id} differs at {}", difference(&found, &expected));
        }
        Ok(())
    }

    /// Pods are left out, since most have random names.
    fn lasting(&self) -> BTreeSet<&String> {
        self.0.keys().filter(|id| !id.starts_with("Pod/")).collect()
    }

    fn written(&self) -> BTreeMap<&String, Value> {
        let unowned = self.0.iter().filter(|(_, it)| it["metadata"]["ownerReferences"].is_null());
        unowned.map(|(id, it)| (id, without_assigned(id, it.clone()))).collect()
    }
}

fn difference(found: &Value, expected: &Value) -> String {
    let keys = found.as_object().zip(expected.as_object()).into_iter().flat_map(|(a, b)| a.keys().chain(b.keys()));
    match keys.into_iter().find(|key| found[key] != expected[key]) {
        Some(key) => format!("/{key}{}", difference(&found[key], &expected[key])),
        None => format!(": it is {found}, and applied directly {expected}"),
    }
}

fn remove(parent: &mut Value, keys: &[&str]) {
    if let Some(fields) = parent.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn each(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

fn without_assigned(id: &str, mut object: Value) -> Value {
    remove(&mut object, &["status"]);
    let metadata = &mut object["metadata"];
    remove(metadata, &["uid", "resourceVersion", "generation", "creationTimestamp"]);
    metadata["annotations"] = metadata["annotations"].as_object().cloned().unwrap_or_default().into();
    remove(&mut metadata["annotations"], &ASSIGNED_ANNOTATIONS);
    let by_users = |it: &&mut Value| it["subresource"] != "status" && it["manager"] != "kube-controller-manager";
    let managers = each(&mut metadata["managedFields"]).filter(by_users);
    metadata["managedFields"] = managers.map(|it| json!([it["manager"], it["operation"], it["fieldsV1"]])).collect();
    let spec = &mut object["spec"];
    match id.split('/').next() {
        Some("Service") if spec["clusterIP"] != "None" => {
            remove(spec, &["clusterIP", "clusterIPs"]);
            each(&mut spec["ports"]).for_each(|port| remove(port, &["nodePort"]));
        }
        Some(CLAIM) => remove(spec, &["volumeName"]),
        Some("Pod") => {
            remove(spec, &["nodeName"]);
            // The token's volume has a random name.
            let mut names =
                spec["volumes"].as_array().into_iter().flatten().filter_map(|volume| volume["name"].as_str());
            let token = names.find(|name| name.starts_with("kube-api-access-")).unwrap_or("token");
            *spec = serde_json::from_str(&spec.to_string().replace(token, "token")).unwrap_or_else(|_| spec.clone());
        }
        _ => {}
    }
    object
}
