//! What a mover says of itself. It is read from the pod's log, so that the agent needs no way into the pod.

use std::{pin::pin, time::Duration};

use futures::{AsyncBufReadExt, AsyncReadExt, StreamExt};
use kube::{Api, api::LogParams};
use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout_at};
use transship_api::{
    shorten,
    wire::{Gauge, MoverStage, MoverStatus},
};
use transship_runtime::{CallError, call};
use transship_snapshot::{Kind, Object, ObjectId};

use crate::{
    cluster::{ApiError, Objects},
    failure::Failure,
    pods::{Pod, WITHHELD},
};

/// How often a pod that has not started is looked at.
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// The last line comes at once, however slow the way to the kubelet is.
const FIRST_LINE_WITHIN: Duration = Duration::from_secs(5);
/// Far more than a mover writes while it is followed.
const LOG_BYTES: u64 = 1 << 20;
const MOST_RESTARTS: u64 = 4;

/// The mover's status, as soon as it is `settled` or else at `until`. If `private`, it tells nothing of the nodes.
pub async fn follow(
    cluster: &Objects,
    name: &str,
    private: bool,
    until: Instant,
    settled: impl Fn(&MoverStage) -> bool,
) -> Result<MoverStatus, Failure> {
    let troubled = |trouble| MoverStatus { gauge: Gauge { trouble, ..Gauge::default() }, ..MoverStatus::default() };
    loop {
        let Some(pod) = cluster.get(&ObjectId::new(Kind::Pod, name)).await? else { return Ok(MoverStatus::default()) };
        if let Some(why) = keeps_ending(&pod) {
            return Ok(MoverStatus { stage: MoverStage::Failed(why), ..MoverStatus::default() });
        }
        if pod.at("/status/containerStatuses/0/state/running").is_object() {
            return last_line(cluster, name, private, until, settled).await;
        }
        if Instant::now() + LOOK_EVERY > until {
            return Ok(troubled(why_waiting(&pod, private)));
        }
        sleep(LOOK_EVERY).await;
    }
}

fn why_waiting(pod: &Object, private: bool) -> String {
    let problem = Pod::deserialize(pod.json()).ok().and_then(|pod| pod.problem(private));
    problem.unwrap_or_else(|| format!("{} is starting", pod.id()))
}

/// An API server that cannot reach a kubelet names its node.
fn unread_log(name: &str, cause: CallError, private: bool) -> Failure {
    let error = ApiError::new(format_args!("read the log of Pod/{name}"), cause);
    let told = if private { format!("cannot read the log of Pod/{name}: {WITHHELD}") } else { error.to_string() };
    if error.is_forbidden() { Failure::Refused(told) } else { Failure::Passing(told) }
}

fn keeps_ending(pod: &Object) -> Option<String> {
    let container = pod.at("/status/containerStatuses/0");
    let told =
        ["reason", "message"].map(|field| container["lastState"]["terminated"][field].as_str().unwrap_or_default());
    (container["restartCount"].as_u64() >= Some(MOST_RESTARTS))
        .then(|| format!("{} keeps ending: {}", pod.id(), shorten(told.join(" ").trim(), 300)))
}

async fn last_line(
    cluster: &Objects,
    name: &str,
    private: bool,
    until: Instant,
    settled: impl Fn(&MoverStage) -> bool,
) -> Result<MoverStatus, Failure> {
    let pods = Api::<k8s_openapi::api::core::v1::Pod>::namespaced(cluster.client.clone(), cluster.namespace.as_str());
    let params = LogParams { container: Some("mover".into()), follow: true, tail_lines: Some(1), ..Default::default() };
    let log = call(pods.log_stream(name, &params)).await.map_err(|cause| unread_log(name, cause, private))?;
    let (mut lines, mut last) = (pin!(log.take(LOG_BYTES).lines()), None::<MoverStatus>);
    let patient = until.max(Instant::now() + FIRST_LINE_WITHIN);
    while !last.as_ref().is_some_and(|status| settled(&status.stage)) {
        let Ok(Some(Ok(line))) = timeout_at(if last.is_some() { until } else { patient }, lines.next()).await else {
            break;
        };
        last = serde_json::from_str(&line).ok().or(last);
    }
    last.ok_or_else(|| Failure::Passing(format!("Pod/{name} has not said how far it is")))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_private_cluster_names_no_node_when_a_mover_is_in_trouble() {
        let condition = json!({"reason": "Unschedulable", "message": "rack-7 has a taint"});
        let pod = json!({"kind": "Pod", "metadata": {"name": "mover"}, "status": {"conditions": [condition]}});
        let pod: Object = from_value(pod).unwrap();
        for private in [false, true] {
            let cause = CallError::Refused { code: 500, reason: String::new(), message: "dial rack-7:10250".into() };
            for told in [why_waiting(&pod, private), unread_log("mover", cause, private).to_string()] {
                assert!(told.contains("Pod/mover"), "{told}");
                assert_eq!(told.contains("rack-7"), !private, "{told}");
            }
        }
    }
}
