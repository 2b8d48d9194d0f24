//! Whether any container of an application may still run.
//!
//! A pod's object can go while its process stays: after a forced deletion, or when its node is cut off. So a pod counts
//! until it is seen to end, or until a live node has had the time to end it.

mod pod;
mod stranded;
mod tracker;

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join;
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Node};
use kube::{Api, Client};
pub use pod::{Origin, Owners, Pod, WITHHELD};
pub use stranded::end_stranded;
pub use tracker::{Awaited, Tracker};
use transship_api::{Moment, Span};
use transship_runtime::{call, now};
use transship_snapshot::Kind;

use crate::{
    cluster::{ApiError, Objects},
    holding::PodNote,
};

/// A kubelet gives every container at least this long, whatever the pod's grace period.
const KUBELET_GRACE: Span = Span::from_secs(2);

#[derive(Default)]
pub struct Remaining {
    /// The application's pods whose objects exist.
    pub listed: Vec<Pod>,
    /// The pods that were given to a node and have not been seen to end there.
    pub notes: Vec<PodNote>,
    /// Why something may still run, if it may.
    pub reason: Option<String>,
}

/// Reads the application's pods, and weighs those that were `noted` or watched and are no longer there.
pub async fn remaining(
    objects: &Objects,
    tracker: &Tracker,
    owners: &Owners,
    noted: &[PodNote],
) -> Result<Remaining, ApiError> {
    let listed = objects.list_as(Kind::Pod, |pod: &Pod| owners.own(&pod.origin())).await;
    let listed = objects.or_absent(listed).await?;
    let mut remaining = Remaining::default();
    for pod in &listed {
        if pod.has_ended() {
            tracker.dismiss(pod.uid());
        } else if let Some(note) = pod.note() {
            let node = tracker.shown(&note.node);
            remaining.reason.get_or_insert_with(|| format!("Pod/{} has not ended on node {node}", note.name));
            let vouched = noted.iter().any(|old| old.uid == note.uid && old.vouched);
            remaining.notes.push(PodNote { vouched, ..note });
        } else if pod.metadata.deletion_timestamp.is_none() {
            remaining.reason.get_or_insert_with(|| format!("Pod/{} may still be scheduled", pod.name()));
        }
    }
    let present: BTreeSet<&str> = listed.iter().map(Pod::uid).collect();
    let known = tracker.notes(objects.namespace.as_str(), owners).into_iter().chain(noted.iter().cloned());
    let missing = known.filter(|note| !present.contains(note.uid.as_str()) && !tracker.is_dismissed(&note.uid));
    let missing: BTreeMap<String, PodNote> = missing.map(|note| (note.uid.clone(), note)).collect();
    let nodes: BTreeSet<String> = missing.values().filter(|note| !note.vouched).map(|note| note.node.clone()).collect();
    let reads = Objects::each(nodes.iter().map(|node| last_sign_of_life(&objects.client, node))).await;
    let heartbeats: BTreeMap<&String, _> =
        nodes.iter().zip(reads.into_iter().collect::<Result<Vec<_>, _>>()?).collect();
    for mut note in missing.into_values() {
        note.vanished.get_or_insert_with(now);
        // A pod that the owner vouched for stays noted, so that the reports can say whose word the stop rests on.
        if !note.vouched {
            let heartbeat = heartbeats.get(&note.node).copied().flatten();
            let node = tracker.shown(&note.node).to_owned();
            let Some(doubt) = weigh(&mut note, &node, heartbeat, now()) else {
                tracker.dismiss(&note.uid);
                continue;
            };
            remaining.reason = Some(format!("Pod/{} vanished without being seen to end, and {doubt}", note.name));
        }
        remaining.notes.push(note);
    }
    remaining.notes.sort_by(|a, b| (a.is_waived(), a).cmp(&(b.is_waived(), b)));
    Ok(Remaining { listed, ..remaining })
}

/// A kubelet that was dead begins to end the pod only when it is back. So its node must be heard twice: after the pod
/// vanished, and again a grace period later.
fn weigh(note: &mut PodNote, node: &str, heartbeat: Option<Moment>, now: Moment) -> Option<String> {
    let grace = Span::from_secs(note.grace_seconds.into());
    let Some(heartbeat) = heartbeat.filter(|heartbeat| Some(*heartbeat) > note.vanished) else {
        note.node_heard = None;
        return Some(format!(
            "node {node} has given no sign of life since; if it is off, run `transship-agent node-is-off {node}`"
        ));
    };
    let ends = *note.node_heard.get_or_insert(heartbeat) + grace + KUBELET_GRACE;
    (heartbeat.min(now) < ends).then(|| format!("node {node} has not outlived its grace period yet"))
}

/// When a Ready node last renewed its Lease. Where the agent can read none, being Ready counts as a renewal.
async fn last_sign_of_life(client: &Client, name: &str) -> Result<Option<Moment>, ApiError> {
    let failed = |cause| ApiError::new(format_args!("read node {name}"), cause);
    let (nodes, leases) =
        (Api::<Node>::all(client.clone()), Api::<Lease>::namespaced(client.clone(), "kube-node-lease"));
    let (node, lease) = join(call(nodes.get_opt(name)), call(leases.get(name))).await;
    let conditions = node.map_err(failed)?.and_then(|node| node.status?.conditions).unwrap_or_default();
    if !conditions.iter().any(|condition| condition.type_ == "Ready" && condition.status == "True") {
        return Ok(None);
    }
    match lease {
        Ok(lease) => Ok(lease.spec.and_then(|spec| spec.renew_time).map(|time| Moment::from(time.0))),
        Err(cause) if cause.is_passing() => Err(failed(cause)),
        Err(_) => Ok(Some(now())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grace_period_of_a_vanished_pod_counts_from_its_nodes_return() {
        let at = |seconds: i64| Moment::from_millis(seconds * 1_000);
        let mut note = PodNote {
            uid: "1".into(),
            name: "web".into(),
            node: "a".into(),
            grace_seconds: 30,
            vanished: Some(at(100)),
            node_heard: None,
            vouched: false,
        };
        let story = [
            (Some(95), 200, true),
            (Some(201), 201, true),
            (Some(201), 300, true),
            (None, 310, true),
            (Some(400), 400, true),
            (Some(431), 431, true),
            (Some(440), 440, false),
        ];
        for (heartbeat, now, may_run) in story {
            assert_eq!(weigh(&mut note, "a", heartbeat.map(at), at(now)).is_some(), may_run, "at {now}");
        }
    }
}
