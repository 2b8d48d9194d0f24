//! What is remembered of a custom resource, also once it is gone, and the signs that tie an object to it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use transship_api::{Moment, Span, resources::Certainty};
use transship_snapshot::{Object, ObjectId};

use super::score::{Score, label_values};
use crate::local::{Objects, items};

/// An operator's first object that came later than this was made for some other reason than the apply.
const LONGEST_DELAY: i64 = 60;
/// The beginnings of the field managers of people and pipelines.
const TOOLS: [&str; 6] = ["kubectl", "helm", "argocd", "kustomize", "terraform", "pulumi"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resource {
    pub id: ObjectId,
    pub api_version: String,
    pub uid: String,
    /// In seconds, by the API server's clock.
    pub created: i64,
    pub applied: i64,
    /// When the agent learnt of that apply, by its own clock.
    pub noticed: Moment,
    /// α, in milliseconds.
    pub delay: u64,
    /// Objects that come now would score nothing, so the scores are final.
    pub closed: bool,
    /// It has had a workload that was more than a guess.
    pub anchored: bool,
    /// Since when it is halted or gone, by the agent's clock.
    pub stopped: Option<Moment>,
    /// The field managers that its operator is known to write as.
    pub managers: BTreeSet<String>,
    /// By the object, like `Deployment/db`.
    pub found: BTreeMap<String, Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Finding {
    pub id: ObjectId,
    pub uid: String,
    pub certainty: Certainty,
    pub evidence: String,
    /// The score, in thousandths.
    pub score: u32,
    /// It has taken the place of one that was more than a guess.
    pub successor: bool,
    /// It came when the operator was expected to act.
    pub timely: bool,
    /// It became more than a guess only after the resource was stopped.
    pub late: bool,
    /// The custom resource that owns it, and that is the real guess.
    pub through: Option<ObjectId>,
}

/// How an object's name or labels bear the resource's own name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    Not,
    /// Among other words.
    Partly,
    /// Alone, or with nothing but the kind.
    Exactly,
}

/// Who wrote an object, by its field managers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Writer {
    Other,
    Unknown,
    Operator,
}

fn seconds(time: &str) -> Option<i64> {
    time.parse::<Moment>().ok().map(|moment| moment.millis() / 1_000)
}

pub(super) fn created(object: &Object) -> i64 {
    seconds(object.text("/metadata/creationTimestamp")).unwrap_or(0)
}

/// The field managers of its status, or of the rest. Kubernetes and Transship write to everybody's objects.
pub(super) fn managers(object: &Object, of_status: bool) -> impl Iterator<Item = &str> {
    let entries =
        items(object.at("/metadata/managedFields")).filter(move |it| (it["subresource"] == "status") == of_status);
    entries.filter_map(|it| it["manager"].as_str()).filter(|name| *name != "transship" && !name.starts_with("kube-"))
}

fn is_tool(manager: &str) -> bool {
    TOOLS.iter().any(|tool| manager.to_ascii_lowercase().starts_with(tool))
}

/// The median time that the operator took to make its first object for the other resources of a kind.
pub(super) fn observed_delay(resource: &ObjectId, objects: &Objects) -> Option<Span> {
    let mut first: BTreeMap<ObjectId, i64> = BTreeMap::new();
    for (object, owner) in objects.values().filter_map(|it| Some((it, objects.get(&it.owner()?)?))) {
        let delay = created(object) - created(owner);
        if owner.kind() == resource.kind && owner.name() != resource.name && (0..=LONGEST_DELAY).contains(&delay) {
            first.entry(owner.id()).and_modify(|least| *least = delay.min(*least)).or_insert(delay);
        }
    }
    let mut delays: Vec<i64> = first.into_values().collect();
    delays.sort_unstable();
    delays.get(delays.len() / 2).map(|median| Span::from_secs(median.unsigned_abs()))
}

impl Resource {
    pub fn new(live: &Object, now: Moment) -> Self {
        Self {
            api_version: live.text("/apiVersion").to_owned(),
            uid: live.uid().to_owned(),
            created: created(live),
            applied: created(live),
            noticed: now,
            closed: false,
            stopped: None,
            ..Self::unseen(live.id())
        }
    }

    /// One that was gone before the agent looked. Only its name is known.
    pub fn unseen(id: ObjectId) -> Self {
        Self {
            id,
            api_version: String::new(),
            uid: String::new(),
            created: 0,
            applied: 0,
            noticed: Moment::default(),
            delay: 0,
            closed: true,
            anchored: false,
            stopped: Some(Moment::default()),
            managers: BTreeSet::new(),
            found: BTreeMap::new(),
        }
    }

    /// Takes in who writes its status, and whether it has been applied again.
    pub fn follow(&mut self, live: &Object, now: Moment) {
        if self.uid.is_empty() {
            *self = Self::new(live, now);
        } else if self.uid != live.uid() {
            let Self { managers, found, .. } = self.clone();
            *self = Self { managers, found, ..Self::new(live, now) };
        }
        self.learn(managers(live, true));
        let edits = items(live.at("/metadata/managedFields")).filter(|entry| entry["subresource"] != "status");
        let applied = edits.filter_map(|entry| seconds(entry["time"].as_str()?)).max().unwrap_or(0);
        if self.closed && applied > self.applied && !live.is_halted() {
            (self.applied, self.noticed, self.closed) = (applied, now, false);
        }
    }

    pub fn learn<'a>(&mut self, managers: impl Iterator<Item = &'a str>) {
        self.managers.extend(managers.filter(|manager| !is_tool(manager)).map(str::to_owned));
    }

    /// Whether this long has passed since its operator was expected to act.
    pub fn is_overdue(&self, by: Span, now: Moment) -> bool {
        now >= self.noticed + Span::from_millis(self.delay) + by
    }

    pub fn score(&self, object: &Object) -> Score {
        Score::new(self.id.kind.name(), object, created(object) - self.applied, self.delay as f64 / 1_000.0)
    }

    pub fn naming(&self, object: &Object) -> Naming {
        let (own, kind) = (&self.id.name, self.id.kind.name().to_ascii_lowercase());
        let (exact, word) = ([own.clone(), format!("{own}-{kind}"), format!("{kind}-{own}")], format!("-{own}-"));
        let each = label_values(object).chain([object.name()]).map(|text| match text {
            _ if exact.iter().any(|exact| exact == text) => Naming::Exactly,
            _ if format!("-{text}-").contains(&word) => Naming::Partly,
            _ => Naming::Not,
        });
        each.max().unwrap_or(Naming::Not)
    }

    pub fn writer(&self, object: &Object) -> Writer {
        let names: Vec<&str> = managers(object, false).collect();
        match names {
            _ if names.iter().any(|name| self.managers.contains(*name)) => Writer::Operator,
            _ if names.is_empty() || (self.managers.is_empty() && !names.iter().all(|it| is_tool(it))) => {
                Writer::Unknown
            }
            _ => Writer::Other,
        }
    }

    /// Whether its operator wrote the object, and named it after this very resource.
    pub fn signs(&self, object: &Object) -> bool {
        self.writer(object) == Writer::Operator && self.naming(object) == Naming::Exactly
    }

    /// Whether the object has the owner reference that [`Self::adopting`] gives.
    pub fn owns(&self, object: &Object) -> bool {
        items(object.at("/metadata/ownerReferences")).any(|owner| owner["uid"] == *self.uid)
    }

    /// It is no controller's reference, so the operator can still set its own.
    pub fn adopting(&self) -> serde_json::Value {
        json!({"apiVersion": self.api_version, "kind": self.id.kind.name(), "name": self.id.name, "uid": self.uid})
    }
}
