//! Every reason why a destination would not do is found at once, before anything is touched.

use anyhow::Result;
use serde_json::{Value, json};
use transship_tests::{fleet::Cluster, rig, web};

use super::{add, assert_lines, deployed, dry_run, get, kubectl, move_to, on_premise};
use crate::subject::Subject;

/// `UNIQUE` keeps the names of classes apart from those of other tests.
const TIED_TO_A_CLOUD: &str = "
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: UNIQUE}
spec: {controller: example.com/ingress}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: served}
spec: {ingressClassName: UNIQUE, defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: dangling}
spec: {ingressClassName: nowhere, defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: public, annotations: {service.beta.kubernetes.io/aws-load-balancer-internal: 'true'}}
spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.7, selector: {app: web}, ports: [{port: 80, nodePort: 30043}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {transship.dev/application: web}}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: mighty}
rules: [{apiGroups: [''], resources: [resourcequotas], verbs: [delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: mighty}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mighty}
subjects: [{kind: ServiceAccount, name: web}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 0 29 2 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'busybox:1'}]}}}}
";

/// Each pod alone is within the quota.
const IN_THE_WAY: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {theirs: '1'}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 2}}}
---
{apiVersion: v1, kind: Service, metadata: {name: theirs}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30043}]}}
";

#[test]
fn a_dry_run_names_every_blocker_and_warning_and_creates_nothing() -> Result<()> {
    rig::shared(async |rig| {
        let class = format!("class-{:x}", fastrand::u32(..));
        let app = deployed(rig, "blockers", &TIED_TO_A_CLOUD.replace("UNIQUE", &class)).await?;
        let onprem = rig.cluster("onprem")?;
        kubectl(
            &app,
            "cloud-a",
            &["annotate", "serviceaccount/web", "eks.amazonaws.com/role-arn=arn:aws:iam::1:role/web"],
        )
        .await?;
        onprem.apply(&app.namespace, IN_THE_WAY).await?;
        onprem
            .kubectl(&["label", "namespace", &app.namespace, "pod-security.kubernetes.io/enforce=restricted"])
            .await?;
        let pod = "/spec/jobTemplate/spec/template/spec";
        let nightly = json!([
            add(&format!("{pod}/priorityClassName"), "urgent"),
            add(&format!("{pod}/runtimeClassName"), "kata"),
            add(&format!("{pod}/nodeSelector"), json!({"kubernetes.io/arch": "s390x"})),
        ]);
        let overrides = [
            on_premise("CronJob", "nightly", nightly),
            on_premise("Deployment", "web", json!([add("/spec/replicas", 2)])),
            on_premise("Service", "web", json!([add("/spec/colour", "red")])),
            on_premise("Secret", "web", json!([add("/data/password", "eA==")])),
            on_premise("ConfigMap", "absent", json!([])),
        ];
        app.declare(json!({"workloads": {"names": ["web", "nightly"]}, "volumes": "Empty", "overrides": overrides}))
            .await?;

        let findings = dry_run(&app, "onprem").await?;

        rig.cluster("cloud-a")?.kubectl(&["delete", "ingressclass", &class]).await?;
        let blockers: &[&[&str]] = &[
            &["Service/web", "unknown field", "colour"],
            &["Service/public", "30043", "already allocated"],
            &["Secret/web", "override", "data"],
            &["pods of Deployment/web", "PodSecurity"],
            &["ResourceQuota/team has 2 of pods left", "needs 3"],
            &["PersistentVolumeClaim/data", "storage class gp3"],
            &["Ingress/served", &class],
            &["CronJob/nightly", "priority class urgent"],
            &["CronJob/nightly", "runtime class kata"],
            &["CronJob/nightly", "architecture"],
            &["ConfigMap/web", "other content"],
            &["Role/mighty", "not currently held"],
            &["ServiceAccount/web", "role/web", "spec.acknowledged"],
        ];
        assert_lines(&findings.blockers, blockers);
        let warnings: &[&[&str]] = &[
            &["Ingress/dangling", "source lacks it too"],
            &["Service/public", "aws-load-balancer-internal"],
            &["Service/public", "loadBalancerIP"],
            &["Service/public", "no address"],
            &["ConfigMap/absent"],
        ];
        assert_lines(&findings.warnings, warnings);
        assert_lines(&findings.rewritten, &[&["Deployment/web", "/spec/replicas"]]);
        assert!(!findings.blockers.concat().contains("RoleBinding"), "{:#?}", findings.blockers);
        let kinds = "deployments,cronjobs,pods,services,secrets,ingresses,roles,persistentvolumeclaims";
        assert_eq!(kubectl(&app, "onprem", &["get", kinds, "--output=name"]).await?.trim(), "service/theirs");
        Ok(())
    })
}

/// Defines a kind that takes any field.
pub async fn define(cluster: &Cluster, kind: &str, group: &str, versions: &[&str]) -> Result<()> {
    define_as(cluster, kind, group, versions, json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}))
        .await
}

pub async fn define_as(cluster: &Cluster, kind: &str, group: &str, versions: &[&str], schema: Value) -> Result<()> {
    let schema = json!({"openAPIV3Schema": schema});
    let version =
        |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema});
    let plural = format!("{}s", kind.to_lowercase());
    let name = format!("{plural}.{group}");
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": versions.iter().map(version).collect::<Value>(),
        },
    });
    cluster.apply("default", &definition.to_string()).await?;
    cluster.established(&name).await
}

fn attached(api_version: &str, kind: &str) -> String {
    let metadata = json!({"name": "one", "annotations": {"transship.dev/application": web::NAME}});
    format!("{}\n---\n", json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {"size": 3}}))
}

/// The agents have rights on example.com. Those on example.org are granted here, in the source alone.
const RIGHTS: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: safes}
rules: [{apiGroups: [example.org], resources: [safes], verbs: VERBS}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: safes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: safes}
subjects: [{kind: ServiceAccount, name: transship-agent, namespace: transship-system}]
";

#[test]
fn custom_resources_need_a_version_that_both_serve_and_the_agents_rights() -> Result<()> {
    // A kind that an agent may not read would block the applications of other tests that take a whole namespace.
    rig::exclusive(async |rig| {
        let (cloud, onprem) = (rig.cluster("cloud-a")?, rig.cluster("onprem")?);
        futures::try_join!(
            define(cloud, "Lever", "example.com", &["v1", "v1beta1"]),
            define(onprem, "Lever", "example.com", &["v1beta1"]),
            define(cloud, "Pulley", "example.com", &["v2"]),
            define(onprem, "Pulley", "example.com", &["v1"]),
            define(cloud, "Wedge", "example.com", &["v1"]),
            define(cloud, "Safe", "example.org", &["v1"]),
            define(onprem, "Safe", "example.org", &["v1"]),
        )?;
        let objects = [("com/v1", "Lever"), ("com/v2", "Pulley"), ("com/v1", "Wedge"), ("org/v1", "Safe")];
        let objects = objects.map(|(version, kind)| attached(&format!("example.{version}"), kind)).concat();
        let found = async {
            let app = deployed(rig, "versions", &format!("{objects}{}", RIGHTS.replace("VERBS", "['*']"))).await?;
            onprem.apply(&app.namespace, &RIGHTS.replace("VERBS", "[get, list, create]")).await?;
            app.declare(json!({})).await?;
            anyhow::Ok((dry_run(&app, "onprem").await?.blockers, app))
        };
        let found = found.await;
        cloud.kubectl(&["delete", "crd", "pulleys.example.com", "wedges.example.com", "safes.example.org"]).await?;
        onprem.kubectl(&["delete", "crd", "pulleys.example.com", "safes.example.org"]).await?;
        let (blockers, app) = found?;
        let expected: &[&[&str]] = &[
            &["Pulley.example.com/one is example.com/v2", "only example.com/v1"],
            &["Wedge.example.com/one", "install its CRD"],
            &["may not patch, delete Safe.example.org"],
        ];
        assert_lines(&blockers, expected);
        assert_eq!(blockers.len(), expected.len(), "{blockers:#?}");

        for (cluster, version) in [("onprem", "example.com/v1beta1"), ("cloud-a", "example.com/v1")] {
            move_to(&app, cluster).await?;
            let lever = get(&app, cluster, "levers.example.com/one").await?;
            assert_eq!((&lever["apiVersion"], &lever["spec"]), (&json!(version), &json!({"size": 3})));
        }
        Ok(())
    })
}

/// Nothing mounts the claim, so its volume is never touched. Kubernetes would delete it with its pod.
const DATABASE: &str = "
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: 'busybox:1', command: [sleep, '1000']}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: UNIQUE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
";

const VOLUME: &str = "
apiVersion: v1
kind: PersistentVolume
metadata: {name: UNIQUE}
spec: {storageClassName: UNIQUE, accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /unused}}
";

#[test]
fn a_return_to_kept_claims_waits_for_the_users_word_and_deletes_none() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject { rig, namespace: rig.namespace("kept").await? };
        let own = |manifests: &str| manifests.replace("UNIQUE", &app.namespace);
        for cluster in ["cloud-a", "onprem"] {
            rig.cluster(cluster)?.apply(&app.namespace, &own(VOLUME)).await?;
        }
        app.add_copy("cloud-a", &super::web_with(&own(DATABASE))).await?;
        kubectl(&app, "cloud-a", &["rollout", "status", "statefulset/db"]).await?;
        let mut spec = json!({"workloads": {"names": ["web", "db"]}, "volumes": "Empty"});
        app.declare(spec.clone()).await?;
        let claim = async |cluster| anyhow::Ok(get(&app, cluster, "pvc/data-db-0").await?["metadata"]["uid"].clone());
        let first = claim("cloud-a").await?;
        move_to(&app, "onprem").await?;
        let arrived = get(&app, "onprem", "statefulset/db").await?;
        assert_eq!(arrived["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"], "Delete");

        let blockers = dry_run(&app, "cloud-a").await?.blockers;

        assert_lines(&blockers, &[&["PersistentVolumeClaim/data-db-0", "old data", "spec.acknowledged"]]);
        spec["acknowledged"] = json!(["StatefulSet/db"]);
        app.declare(spec).await?;
        move_to(&app, "cloud-a").await?;
        assert!(claim("cloud-a").await? == first && first.is_string() && claim("onprem").await?.is_string());
        for cluster in ["cloud-a", "onprem"] {
            rig.cluster(cluster)?.kubectl(&["delete", "persistentvolume", &app.namespace, "--wait=false"]).await?;
        }
        Ok(())
    })
}
