//! The fleet does what the other tests rely on.

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::{
    Api,
    api::{DeleteParams, PostParams, WatchEvent, WatchParams},
};
use serde_json::json;
use std::time::Duration;
use tokio::{net::TcpStream, time::timeout};
use transship_tests::{
    fleet::{Component, READY_AFTER, SimulatedNode},
    rig::{TestNamespace, exclusive_fleet, shared_fleet},
    wait::{PATIENCE, eventually},
    web,
};

/// On one machine an accepted connection takes under a millisecond.
const UNANSWERED: Duration = Duration::from_secs(1);

#[test]
fn pods_answer_on_a_node_port_that_the_fabric_cannot_reach() -> Result<()> {
    shared_fleet(async |fleet| {
        if fleet.lacks_real_nodes() {
            return Ok(());
        }
        let (cluster, namespace) = (fleet.cluster("cloud-a")?, TestNamespace::create(fleet, "fleet").await?);
        web::deploy(cluster, &namespace).await?;
        assert_eq!(web::answer(cluster, &namespace).await?, "Hello from cloud-a");
        assert_eq!(cluster.containers(&namespace)?.len(), 2);
        assert_eq!(fleet.cluster("cloud-b")?.containers(&namespace)?, []);

        for port in [cluster.api_address().port(), web::node_port(cluster, &namespace).await?] {
            TcpStream::connect((cluster.api_address().ip(), port)).await?;
            assert!(timeout(UNANSWERED, TcpStream::connect((cluster.fabric_address(), port))).await.is_err());
        }
        Ok(())
    })
}

#[test]
fn pods_resolve_services_and_call_only_the_clusters_that_admit_them() -> Result<()> {
    exclusive_fleet(async |fleet| {
        if fleet.lacks_real_nodes() {
            return Ok(());
        }
        let (caller, callee, stranger) =
            (fleet.cluster("cloud-a")?, fleet.cluster("onprem")?, fleet.cluster("cloud-b")?);
        let namespace = TestNamespace::create(fleet, "names").await?;
        tokio::try_join!(web::deploy(caller, &namespace), web::deploy(callee, &namespace))?;
        let ask = async |host: &str, port: u16| {
            let script = format!(r"printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 2 {host} {port}");
            caller.kubectl(&["exec", "-n", &namespace, "deployment/web", "--", "sh", "-c", &script]).await
        };
        assert!(eventually("a Service's name", async || ask("web", 80).await).await?.contains("Hello from cloud-a"));

        let (address, port) = (callee.fabric_address(), web::node_port(callee, &namespace).await?);
        callee.admit(caller).await?;
        let answer = eventually("the other cluster", async || ask(&address.to_string(), port).await).await?;
        assert!(answer.contains("Hello from onprem"));
        assert!(!stranger.can_dial((address, port).into()).await?);
        assert!(!caller.can_dial((address, callee.api_address().port()).into()).await?);
        fleet.restore().await?;
        assert!(!caller.can_dial((address, port).into()).await?);
        Ok(())
    })
}

#[test]
fn members_dial_the_hub_and_the_hub_has_no_way_to_them() -> Result<()> {
    shared_fleet(async |fleet| {
        if fleet.lacks_real_nodes() {
            return Ok(());
        }
        let hub = fleet.hub();
        for member in fleet.members() {
            assert!(member.can_dial((hub.fabric_address(), hub.api_address().port()).into()).await?);
            assert!(!hub.can_dial((member.fabric_address(), member.api_address().port()).into()).await?);
            assert!(!hub.can_dial(member.api_address()).await?);
        }
        Ok(())
    })
}

#[test]
fn simulated_nodes_run_any_image_and_end_pods_as_a_kubelet_does() -> Result<()> {
    shared_fleet(async |fleet| {
        let (cluster, namespace) = (fleet.cluster("staging")?, TestNamespace::create(fleet, "simulated").await?);
        let mut node = SimulatedNode::new(&namespace, "96", "1Ti");
        node.taints.push(serde_json::from_value(json!({"key": "reserved", "effect": "NoSchedule"}))?);
        cluster.add_node(&node).await?;
        let pods = Api::<Pod>::namespaced(cluster.client(), &namespace);
        for (name, delay) in [("stuck", "never"), ("large", "200")] {
            let container =
                json!({"name": "main", "image": "no-such-image:9", "resources": {"requests": {"cpu": "40"}}});
            let pod = json!({
                "metadata": {"name": name, "annotations": {READY_AFTER: delay}},
                "spec": {"containers": [container], "tolerations": [{"key": "reserved", "operator": "Exists"}]},
            });
            pods.create(&PostParams::default(), &serde_json::from_value(pod)?).await?;
        }
        let container = |pod: &Pod| json!(pod.status)["containerStatuses"][0].clone();
        for (name, ready) in [("large", true), ("stuck", false)] {
            eventually(name, async || {
                let container = container(&pods.get(name).await?);
                ensure!(container["ready"] == ready, "its container is {container}");
                Ok(())
            })
            .await?;
        }

        let mut events = pods.watch(&WatchParams::default().fields("metadata.name=large"), "0").await?.boxed();
        pods.delete("large", &DeleteParams::default()).await?;
        let mut states = Vec::new();
        loop {
            match timeout(PATIENCE, events.try_next()).await?? {
                Some(WatchEvent::Added(pod) | WatchEvent::Modified(pod)) => {
                    states.push(container(&pod)["state"].take())
                }
                Some(WatchEvent::Deleted(_)) => break,
                Some(WatchEvent::Bookmark(_)) => {}
                other => bail!("the watch ended with {other:?}"),
            }
        }
        assert!(states.iter().any(|state| state["terminated"].is_object()), "the pod went after only {states:?}");
        cluster.kubectl(&["delete", "node", &namespace]).await.map(drop)
    })
}

#[test]
fn containers_outlive_a_killed_api_server_and_kubelet() -> Result<()> {
    exclusive_fleet(async |fleet| {
        if fleet.lacks_real_nodes() {
            return Ok(());
        }
        let (cluster, namespace) = (fleet.cluster("cloud-b")?, TestNamespace::create(fleet, "killed").await?);
        web::deploy(cluster, &namespace).await?;
        let containers = cluster.containers(&namespace)?;
        let namespaces = Api::<Namespace>::all(cluster.client());

        cluster.kill(Component::Kubelet).await?;
        cluster.kill(Component::ApiServer).await?;
        assert!(namespaces.get(&namespace).await.is_err());
        cluster.start(Component::ApiServer).await?;
        cluster.kubectl(&["delete", "deployment", web::NAME, "--namespace", &namespace]).await?;
        assert_eq!((containers.len(), cluster.containers(&namespace)?), (2, containers));

        cluster.start(Component::Kubelet).await?;
        eventually("the containers to end", async || {
            ensure!(cluster.containers(&namespace)?.is_empty(), "some still run");
            Ok(())
        })
        .await
    })
}
