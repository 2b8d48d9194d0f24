//! From a guess to a certainty. An open port proves little, since a stranger may listen there too. So only a guess
//! that nothing speaks against, and that no other guess equals, is called at all.

use std::net::{IpAddr, SocketAddr};

use transship_api::{Labels, Moment, Span, resources::Certainty};
use transship_snapshot::{Kind, Object};

use super::{
    Probe, Scene,
    resource::{Finding, Naming, Resource, Writer, managers},
};
use crate::local::{declared_ports, items, pods_of};

/// How long after the expected moment a better candidate may still come.
const SETTLING: Span = Span::from_secs(2);
const ADDRESSES_EACH: usize = 8;

/// The ports that its containers name, or are probed at.
fn own_ports(workload: &Object) -> Vec<u16> {
    let probes = items(&workload.template()["spec"]["containers"]).map(|container| &container["readinessProbe"]);
    let probed = probes.flat_map(|probe| ["httpGet", "tcpSocket", "grpc"].map(|how| probe[how]["port"].as_u64()));
    declared_ports(workload).into_iter().chain(probed.filter_map(|port| port?.try_into().ok())).collect()
}

/// No pod has an address of the agent's own host or link, whatever its status says.
fn address(pod: &Object) -> Option<IpAddr> {
    let address = pod.text("/status/podIP").parse::<IpAddr>().ok()?.to_canonical();
    let on_link = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    let runs = pod.text("/status/phase") == "Running" && !pod.is_being_deleted();
    (runs && !on_link && !address.is_loopback() && !address.is_unspecified()).then_some(address)
}

/// Whether a workload names the object, or the object is a Service for its pods.
fn is_tied(object: &Object, workload: &Object) -> bool {
    if object.kind() != Kind::Service {
        return workload.references().contains(&object.id());
    }
    let selector: Labels = serde_json::from_value(object.at("/spec/selector").clone()).unwrap_or_default();
    let labels = workload.pod_labels();
    !selector.is_empty() && selector.iter().all(|(key, value)| labels.get(key) == Some(value))
}

impl Resource {
    pub(super) fn has_settled(&self, now: Moment) -> bool {
        self.is_overdue(SETTLING, now)
    }

    /// Whether an operator with no known workload may still be making one, although its resource is stopped.
    pub(super) fn may_still_act(&self, now: Moment) -> bool {
        !self.anchored && self.stopped.is_some_and(|since| now < since + Span::from_millis(self.delay) + SETTLING)
    }

    /// `None` if it could not be verified, whatever it answered.
    fn rank(&self, finding: &Finding, object: &Object) -> Option<(Writer, Naming, u32)> {
        let (writer, naming) = (self.writer(object), self.naming(object));
        let signs = [writer == Writer::Operator, naming > Naming::Not, self.score(object).spells_kind()];
        let enough = finding.successor || naming == Naming::Exactly || signs.iter().filter(|sign| **sign).count() > 1;
        (enough && writer != Writer::Other && finding.through.is_none()).then_some((writer, naming, finding.score))
    }

    /// The ports at which a guessed workload may prove itself, or why it may not.
    pub(super) fn trial(
        &self,
        scene: &Scene<'_>,
        finding: &Finding,
        object: &Object,
    ) -> Result<Vec<u16>, &'static str> {
        if finding.through.is_some() {
            return Err("confirm or reject that owner");
        }
        if self.stopped.is_some() {
            return Err("its resource is stopped, so confirm or reject it");
        }
        let rank = self.rank(finding, object).ok_or("too little ties it to the resource, so confirm or reject it")?;
        let mut ports = scene.order.ports.clone();
        let by_operator = self.writer(object) == Writer::Operator;
        let sure = by_operator && (finding.successor || self.signs(object));
        if sure || (by_operator && ports.is_empty()) {
            ports.extend(own_ports(object));
        }
        let others = self.found.values().filter(|other| other.id != finding.id && other.id.kind.is_workload());
        let mut ranks = others.filter_map(|other| self.rank(other, scene.find(other)?));
        match ports {
            _ if ports.is_empty() => Err("no link gives a port to verify it at, so confirm or reject it"),
            _ if !by_operator && !finding.timely => Err("it did not come in time, so confirm or reject it"),
            _ if sure => Ok(ports),
            _ if ranks.any(|other| other >= rank) => Err("another workload fits as well, so confirm or reject it"),
            _ if !self.has_settled(scene.now) => Err("a better candidate may still come"),
            _ => Ok(ports),
        }
    }

    /// Verifies the workloads that have answered, and returns the calls to make.
    pub(super) fn verify_workloads(&mut self, scene: &Scene<'_>) -> Vec<Probe> {
        let guesses = self.found.values().filter(|it| it.certainty == Certainty::Guessed && it.id.kind.is_workload());
        let trials = guesses
            .filter_map(|it| scene.find(it).and_then(|object| Some((object, self.trial(scene, it, object).ok()?))));
        let mut probes = Vec::new();
        for (object, ports) in trials.collect::<Vec<_>>() {
            if let Some(port) = scene.answers.get(object.uid()).filter(|port| ports.contains(port)) {
                self.establish(object, Certainty::Verified, &format!("a pod answered at port {port}"));
                continue;
            }
            let hosts = pods_of(&object.id(), scene.objects).into_iter().filter_map(address);
            let addresses = hosts.flat_map(|host| ports.iter().map(move |port| SocketAddr::new(host, *port)));
            probes.push(Probe { uid: object.uid().to_owned(), addresses: addresses.take(ADDRESSES_EACH).collect() });
        }
        probes
    }

    /// Verifies the objects without pods that only the resource's `workloads` use.
    pub(super) fn verify_others(&mut self, scene: &Scene<'_>, candidates: &[&Object], workloads: &[&Object]) {
        let is_own = |other: &Object| workloads.iter().any(|it| it.uid() == other.uid());
        let mut strangers = None;
        for object in candidates.iter().filter(|it| !it.kind().is_workload() && !workloads.is_empty()) {
            let found = self.found.get(&object.id().to_string()).filter(|it| it.uid == object.uid());
            let is_likely = match self.writer(object) {
                _ if found.is_some_and(|it| it.certainty != Certainty::Guessed) => continue,
                Writer::Other => false,
                writer => {
                    found.is_some()
                        || (self.naming(object) > Naming::Not
                            && (writer == Writer::Operator || self.score(object).is_timely()))
                }
            };
            let Some(user) = is_likely.then(|| workloads.iter().find(|it| is_tied(object, it))).flatten() else {
                continue;
            };
            let strangers: &Vec<&Object> = strangers.get_or_insert_with(|| {
                scene
                    .objects
                    .values()
                    .filter(|it| it.kind().is_workload() && !it.is_made_by_built_in() && !is_own(it))
                    .collect()
            });
            if !strangers.iter().any(|stranger| is_tied(object, stranger)) {
                let (score, tie) =
                    (self.score(object), if object.kind() == Kind::Service { "it selects" } else { "it is used by" });
                self.note(object, score, score.to_string());
                self.establish(object, Certainty::Verified, &format!("{tie} {}", user.id()));
            }
        }
    }

    pub(super) fn establish(&mut self, object: &Object, certainty: Certainty, how: &str) {
        if let Some(finding) = self.found.get_mut(&object.id().to_string()) {
            (finding.certainty, finding.evidence) = (certainty, format!("{}; {how}", finding.evidence));
            finding.late = self.stopped.is_some();
        }
        if object.kind().is_workload() {
            self.anchored = true;
            self.learn(managers(object, false));
        }
    }
}
