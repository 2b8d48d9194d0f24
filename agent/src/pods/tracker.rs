//! What the pod watch has shown of the opened namespaces, which a list cannot: how the pods that are gone went.

use std::collections::{HashMap, HashSet, VecDeque};

use parking_lot::Mutex;
use transship_api::{Moment, Span};

use super::{Origin, Owners, Pod};
use crate::holding::PodNote;

/// Enough for the pods of many applications that stop at once. Forgetting one costs the wait for its grace period.
const DISMISSED_KEPT: usize = 8_192;
/// Enough for the pods of several dead nodes.
const VANISHED_KEPT: usize = 2_000;
/// How long past its grace period a vanished pod is remembered, unless a Holding has taken note of it.
const VANISHED_FOR: Span = Span::from_secs(3_600);

/// What all of an application's pods are to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    Readiness,
    End,
}

#[derive(Default)]
pub struct Tracker {
    known: Mutex<Known>,
    /// The hub is to hear nothing of the nodes.
    pub private: bool,
}

#[derive(Default)]
struct Known {
    /// Pods that have not ended, by namespace and UID.
    live: HashMap<String, HashMap<String, Trace>>,
    /// Pods that the list under way has not yet named.
    unlisted: HashSet<(String, String)>,
    /// With their namespaces, oldest first.
    vanished: VecDeque<(String, Origin, PodNote)>,
    dismissed: HashSet<String>,
    dismissal_order: VecDeque<String>,
}

#[derive(PartialEq)]
struct Trace {
    origin: Origin,
    note: Option<PodNote>,
    problem: Option<String>,
    ready: bool,
}

impl Known {
    fn take(&mut self, namespace: &str, uid: &str) -> Option<Trace> {
        let pods = self.live.get_mut(namespace)?;
        let trace = pods.remove(uid);
        if pods.is_empty() {
            self.live.remove(namespace);
        }
        trace
    }

    fn vanish(&mut self, namespace: &str, uid: &str, now: Moment) {
        if let Some(Trace { origin, note: Some(note), .. }) = self.take(namespace, uid)
            && !self.dismissed.contains(uid)
        {
            self.vanished.push_back((namespace.to_owned(), origin, PodNote { vanished: Some(now), ..note }));
        }
        if self.vanished.len() > VANISHED_KEPT {
            self.vanished.pop_front();
        }
    }

    fn dismiss(&mut self, uid: &str) {
        if self.dismissed.insert(uid.to_owned()) {
            self.dismissal_order.push_back(uid.to_owned());
            self.vanished.retain(|(_, _, note)| note.uid != uid);
        }
        if self.dismissal_order.len() > DISMISSED_KEPT
            && let Some(oldest) = self.dismissal_order.pop_front()
        {
            self.dismissed.remove(&oldest);
        }
    }
}

impl Tracker {
    pub fn new(private: bool) -> Self {
        Self { private, ..Self::default() }
    }

    /// A node's name, as the hub may hear it.
    pub fn shown<'a>(&self, node: &'a str) -> &'a str {
        if self.private { "(private)" } else { node }
    }

    /// Returns whether anything that is tracked has changed.
    pub fn applied(&self, pod: &Pod) -> bool {
        let (mut known, namespace, uid) = (self.known.lock(), pod.namespace(), pod.uid());
        known.unlisted.remove(&(namespace.to_owned(), uid.to_owned()));
        if pod.has_ended() {
            known.dismiss(uid);
            return known.take(namespace, uid).is_some();
        }
        let (problem, ready) = (pod.problem(self.private), pod.is_ready());
        let trace = Trace { origin: pod.origin(), note: pod.note(), problem, ready };
        let pods = known.live.entry(namespace.to_owned()).or_default();
        let changed = pods.get(uid) != Some(&trace);
        pods.insert(uid.to_owned(), trace);
        changed
    }

    /// Returns whether the pod had not been seen to end before.
    pub fn deleted(&self, pod: &Pod, now: Moment) -> bool {
        let changed = self.applied(pod) || !pod.has_ended();
        self.known.lock().vanish(pod.namespace(), pod.uid(), now);
        changed
    }

    pub fn listing(&self) {
        let mut known = self.known.lock();
        let all =
            known.live.iter().flat_map(|(namespace, pods)| pods.keys().map(|uid| (namespace.clone(), uid.clone())));
        known.unlisted = all.collect();
    }

    pub fn listed(&self, now: Moment) {
        let mut known = self.known.lock();
        for (namespace, uid) in std::mem::take(&mut known.unlisted) {
            known.vanish(&namespace, &uid, now);
        }
    }

    /// Records that a pod runs no more.
    pub fn dismiss(&self, uid: &str) {
        self.known.lock().dismiss(uid);
    }

    pub fn is_dismissed(&self, uid: &str) -> bool {
        self.known.lock().dismissed.contains(uid)
    }

    /// The application's pods that were given to a node and have not been seen to end, there or not.
    pub fn notes(&self, namespace: &str, owners: &Owners) -> Vec<PodNote> {
        let (mut known, now) = (self.known.lock(), transship_runtime::now());
        known.vanished.retain(|(_, _, note)| {
            note.vanished.is_some_and(|at| now < at + Span::from_secs(note.grace_seconds.into()) + VANISHED_FOR)
        });
        let live = known.traces(namespace, owners).filter_map(|trace| trace.note.as_ref());
        let vanished = known.vanished.iter().filter(|(within, origin, _)| within == namespace && owners.own(origin));
        live.chain(vanished.map(|(_, _, note)| note)).cloned().collect()
    }

    /// The UIDs of the application's pods that went without being seen to end.
    pub fn vanished(&self, namespace: &str, owners: &Owners) -> Vec<String> {
        let known = self.known.lock();
        let own = known.vanished.iter().filter(|(within, origin, _)| within == namespace && owners.own(origin));
        own.map(|(_, _, note)| note.uid.clone()).collect()
    }

    /// Whether one of the application's pods has yet to do what is awaited. The watch may lag, so this proves nothing.
    pub fn is_pending(&self, awaited: Awaited, namespace: &str, owners: &Owners) -> bool {
        self.known.lock().traces(namespace, owners).any(|trace| awaited == Awaited::End || !trace.ready)
    }

    /// How many of the application's pods have been given to a node.
    pub fn placed(&self, namespace: &str, owners: &Owners) -> usize {
        self.known.lock().traces(namespace, owners).filter(|trace| trace.note.is_some()).count()
    }

    /// What keeps one of the application's pods from starting.
    pub fn problem(&self, namespace: &str, owners: &Owners) -> Option<String> {
        self.known.lock().traces(namespace, owners).filter_map(|trace| trace.problem.as_ref()).min().cloned()
    }
}

impl Known {
    fn traces<'a>(&'a self, namespace: &str, owners: &'a Owners) -> impl Iterator<Item = &'a Trace> {
        self.live.get(namespace).into_iter().flat_map(HashMap::values).filter(|trace| owners.own(&trace.origin))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::holding::HoldingSpec;

    fn pod(uid: &str, phase: &str) -> Pod {
        let owner =
            json!({"apiVersion": "apps/v1", "uid": "0", "kind": "DaemonSet", "name": "web", "controller": true});
        let metadata = json!({"namespace": "shop", "uid": uid, "ownerReferences": [owner]});
        from_value(json!({"metadata": metadata, "spec": {"nodeName": "n1"}, "status": {"phase": phase}})).unwrap()
    }

    #[test]
    fn pods_are_pending_until_the_last_is_ready_or_has_ended() {
        let (tracker, owners) = (Tracker::default(), Owners::of(&HoldingSpec::new(&"shop/web".parse().unwrap())));
        let pending = || [Awaited::Readiness, Awaited::End].map(|it| tracker.is_pending(it, "shop", &owners));
        let mut web = pod("web", "Running");
        tracker.applied(&web);
        assert_eq!(pending(), [true, true]);
        web.status = from_value(json!({"conditions": [{"type": "Ready", "status": "True"}]})).unwrap();
        tracker.applied(&web);
        assert_eq!(pending(), [false, true]);
        tracker.applied(&pod("web", "Succeeded"));
        assert_eq!(pending(), [false, false]);
    }

    #[test]
    fn a_pod_that_goes_without_ending_is_remembered_until_dismissed() {
        let (tracker, now) = (Tracker::default(), transship_runtime::now());
        let owners = Owners::of(&HoldingSpec::new(&"shop/web".parse().unwrap()));
        for uid in ["ended", "forced", "missed"] {
            assert!(tracker.applied(&pod(uid, "Running")));
        }
        tracker.deleted(&pod("ended", "Succeeded"), now);
        tracker.deleted(&pod("forced", "Running"), now);
        tracker.listing();
        tracker.listed(now);
        let vanished =
            || tracker.notes("shop", &owners).into_iter().map(|note| (note.uid, note.vanished)).collect::<Vec<_>>();
        assert_eq!(vanished(), [("forced".into(), Some(now)), ("missed".into(), Some(now))]);
        tracker.dismiss("forced");
        assert_eq!(vanished().len(), 1);
        assert_eq!(tracker.vanished("shop", &owners), ["missed"]);
        assert!(tracker.is_dismissed("ended") && tracker.notes("other", &owners).is_empty());
    }
}
