//! Deciding which facts the hub lacks, and which it should no longer have.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use transship_api::{Moment, shorten};

use super::{
    SETTINGS,
    names::{self, OWNED, STALE, TRUNCATED},
    reading::{Cut, Reading, Readings, Text},
};

const ERROR_CHARACTERS: usize = 300;

/// JSON by name. `null` removes a fact.
pub type Changes = BTreeMap<String, Arc<str>>;

/// Everything that the agent has to say at one moment.
#[derive(Default)]
pub struct Survey {
    pub readings: Readings,
    /// In lower case.
    pub withheld: BTreeSet<String>,
    /// Whether `readings` names every fact that the owner defines, so that any other may be removed.
    pub complete: bool,
}

impl Survey {
    /// The value of a fact, if the hub may have it.
    pub fn shared(&self, name: &str) -> Option<Arc<str>> {
        let reading = self.readings.get(name).filter(|_| !self.withheld.contains(&name.to_ascii_lowercase()))?;
        Some(reading.value.as_ref()?.json.clone())
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Stale {
    since: Moment,
    error: String,
}

/// What the hub holds.
#[derive(Default)]
pub struct Stored {
    hasher: RandomState,
    hashes: BTreeMap<String, u64>,
    /// The values that the hub would not take, and why.
    refused: BTreeMap<String, (u64, String)>,
    owned: BTreeSet<String>,
    stale: BTreeMap<String, Stale>,
    truncated: BTreeMap<String, Cut>,
    /// The last patch was about nodes.
    pub wrote_nodes: bool,
}

impl Stored {
    pub fn record(&mut self, name: &str, json: &str) {
        match name {
            OWNED => self.owned = serde_json::from_str(json).unwrap_or_default(),
            STALE => self.stale = serde_json::from_str(json).unwrap_or_default(),
            TRUNCATED => self.truncated = serde_json::from_str(json).unwrap_or_default(),
            _ => {}
        }
        self.refused.remove(name);
        match json {
            "null" => self.hashes.remove(name),
            _ => self.hashes.insert(name.to_owned(), self.hasher.hash_one(json)),
        };
    }

    /// This value is not offered again.
    pub fn refuse(&mut self, name: &str, json: &str, reason: String) {
        if name == STALE {
            self.stale = serde_json::from_str(json).unwrap_or_default();
        }
        self.refused.insert(name.to_owned(), (self.hasher.hash_one(json), reason));
    }

    fn refusal(&self, name: &str, value: &Text) -> Option<&String> {
        let (hash, reason) = self.refused.get(name)?;
        (*hash == self.hasher.hash_one(&*value.json)).then_some(reason)
    }

    fn lacks(&self, name: &str, value: &Text) -> bool {
        let hash = (!value.is_absent()).then(|| self.hasher.hash_one(&*value.json));
        self.hashes.get(name).copied() != hash && self.refusal(name, value).is_none()
    }

    pub fn changes(&self, survey: Survey, now: Moment) -> Changes {
        let Survey { mut readings, withheld, complete } = survey;
        let is_withheld = |name: &str| withheld.contains(&name.to_ascii_lowercase());
        if !complete {
            for name in &self.owned {
                readings.entry(name.clone()).or_default();
            }
        }
        readings.retain(|name, _| !is_withheld(name));
        if readings.get(SETTINGS).is_some_and(|settings| settings.error.is_some()) {
            let frozen = readings.iter_mut().filter(|(name, it)| it.value.is_none() && self.hashes.contains_key(*name));
            frozen.for_each(|(_, it)| _ = it.error.get_or_insert_with(|| format!("it waits for a usable {SETTINGS}")));
        }

        let undefined = self.owned.iter().filter(|name| !readings.contains_key(*name));
        let unwanted = undefined.chain(self.hashes.keys().filter(|name| is_withheld(name)));
        let mut wanted: BTreeMap<&str, Text> = unwanted.map(|name| (name.as_str(), Text::absent())).collect();
        let (mut owned, mut stale, mut truncated) = (BTreeSet::new(), BTreeMap::new(), BTreeMap::new());
        for (name, reading) in &readings {
            stale.extend(self.staleness(name, reading, now).map(|entry| (name, entry)));
            let cut = reading.value.as_ref().map_or(self.truncated.get(name).copied(), |value| value.cut);
            truncated.extend(cut.map(|cut| (name, cut)));
            if !names::is_built_in(name) && (reading.value.is_some() || self.owned.contains(name)) {
                owned.insert(name);
            }
            wanted.extend(reading.value.clone().map(|value| (name.as_str(), value)));
        }
        let unless = |empty: bool, text: Text| if empty { Text::absent() } else { text };
        wanted.insert(OWNED, unless(owned.is_empty(), Text::of(&owned)));
        wanted.insert(STALE, unless(stale.is_empty(), Text::of(&stale)));
        wanted.insert(TRUNCATED, unless(truncated.is_empty(), Text::of(&truncated)));
        let lacking = wanted.into_iter().filter(|(name, value)| self.lacks(name, value));
        lacking.map(|(name, value)| (name.to_owned(), value.json)).collect()
    }

    fn staleness(&self, name: &str, reading: &Reading, now: Moment) -> Option<Stale> {
        let before = self.stale.get(name);
        let refusal = reading.value.as_ref().and_then(|value| self.refusal(name, value));
        match reading.error.as_ref().or(refusal) {
            Some(error) => {
                Some(Stale { since: before.map_or(now, |stale| stale.since), error: shorten(error, ERROR_CHARACTERS) })
            }
            None if reading.value.is_none() => before.cloned(),
            None => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use transship_api::Span;

    use super::*;

    fn holding(facts: Value) -> Stored {
        let mut stored = Stored::default();
        facts.as_object().unwrap().iter().for_each(|(name, value)| stored.record(name, &value.to_string()));
        stored
    }

    fn survey(readings: &[(&str, Reading)]) -> Survey {
        let readings = readings.iter().map(|(name, reading)| ((*name).to_owned(), reading.clone())).collect();
        Survey { readings, complete: true, ..Survey::default() }
    }

    fn send(stored: &mut Stored, survey: Survey, seconds: u64) -> Value {
        let changes = stored.changes(survey, Moment::default() + Span::from_secs(seconds));
        changes.iter().for_each(|(name, json)| stored.record(name, json));
        changes.iter().map(|(name, json)| (name, serde_json::from_str::<Value>(json).unwrap())).collect()
    }

    fn number(value: u32) -> Reading {
        Reading::of(Text::of(&value))
    }

    #[test]
    fn a_failure_is_written_once_and_leaves_the_value_that_an_earlier_agent_sent() {
        let mut stored = holding(json!({"nodeCount": 3}));
        let failing = || survey(&[("nodeCount", Reading::failed("forbidden"))]);
        let stale = json!({"nodeCount": {"since": Moment::default(), "error": "forbidden"}});
        assert_eq!(send(&mut stored, failing(), 0), json!({"staleFacts": stale}));
        assert_eq!(send(&mut stored, survey(&[("nodeCount", Reading::default())]), 5), json!({}));
        assert_eq!(send(&mut stored, failing(), 9), json!({}));
        assert_eq!(send(&mut stored, survey(&[("nodeCount", number(3))]), 9), json!({"staleFacts": null}));
    }

    #[test]
    fn only_the_agents_own_facts_are_removed_and_only_when_all_definitions_are_known() {
        let mut stored = holding(json!({"ownerFacts": ["kept", "old"], "kept": 1, "old": 2, "foreign": 3}));
        assert_eq!(send(&mut stored, Survey::default(), 0), json!({}));
        let changes = send(&mut stored, survey(&[("kept", Reading::default())]), 0);
        assert_eq!(changes, json!({"old": null, "ownerFacts": ["kept"]}));
    }

    #[test]
    fn what_broken_settings_freeze_is_stale() {
        let mut stored = holding(json!({"ownerFacts": ["rack"], "rack": 1, "latency": {}, "nodeCount": 1}));
        let readings = [(SETTINGS, Reading::failed("bad")), ("latency", Reading::default()), ("nodeCount", number(1))];
        let changes = send(&mut stored, Survey { complete: false, ..survey(&readings) }, 0);
        assert!(changes["staleFacts"].as_object().unwrap().keys().eq(["latency", "rack", SETTINGS]));
    }

    #[test]
    fn a_withheld_fact_is_removed_and_named_nowhere() {
        let mut stored = holding(json!({"ownerFacts": ["rack"], "rack": 1, "nodeCount": 2}));
        let readings = survey(&[("rack", number(1)), ("nodeCount", Reading::failed("no")), ("zones", number(1))]);
        let withheld = ["rack", "nodecount", "zones"].map(String::from).into();
        let changes = send(&mut stored, Survey { withheld, ..readings }, 0);
        assert_eq!(changes, json!({"rack": null, "nodeCount": null, "ownerFacts": null}));
    }

    #[test]
    fn a_refused_value_is_stale_and_is_not_offered_until_it_changes() {
        let mut stored = Stored::default();
        stored.refuse("nodeCount", "1", "too large".into());
        let changes = send(&mut stored, survey(&[("nodeCount", number(1))]), 0);
        assert_eq!(
            (changes.get("nodeCount"), &changes["staleFacts"]["nodeCount"]["error"]),
            (None, &json!("too large"))
        );
        let changes = send(&mut stored, survey(&[("nodeCount", number(2))]), 0);
        assert_eq!(changes, json!({"nodeCount": 2, "staleFacts": null}));
    }
}
