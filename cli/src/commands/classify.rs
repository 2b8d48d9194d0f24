//! `transship classify`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use transship_api::{
    AppKey, Span,
    events::{self, Outcome},
    limits,
    resources::{
        Application, CHANGED_BY, Classification, ClassificationSpec, ClassificationStatus, MigrationStatus,
        PlacementPolicy, resolve_class,
    },
    wire::ApplicationAnswer,
};
use transship_runtime::now;

use crate::{
    hub::{Hub, edit, get, if_permitted, list},
    output::{Format, or_none},
    patience::Patience,
    progress::{activity, work},
    target::{Located, Target},
};

#[derive(clap::Args)]
pub struct Classify {
    #[command(flatten)]
    target: Target,
    /// The name or an alias of a PlacementPolicy, such as C or NC.
    class: String,
    /// Orders events that may arrive out of order. The default is the highest so far.
    #[arg(long, env = "TRANSSHIP_SEQUENCE", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(..=limits::SEQUENCE))]
    sequence: Option<u64>,
    /// Wait until the application is cleared and ready, for 5m unless told. The time begins anew while a copy advances.
    #[arg(long, env = "TRANSSHIP_WAIT", value_name = "DURATION")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "5m")]
    wait: Option<Span>,
}

/// The class that is sent, and the policies that tell its aliases if the user may read them.
pub struct Class {
    name: String,
    policies: Vec<PlacementPolicy>,
}

impl Class {
    pub async fn resolve(hub: &Hub, word: &str) -> Result<Self> {
        Ok(match if_permitted(list(&hub.all()).await)? {
            Some(policies) => Self { name: resolve_class(&policies, word)?.to_string(), policies },
            None => Self { name: word.trim().to_owned(), policies: Vec::new() },
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Stores the event, unless this very one is stored already.
    pub async fn send(&self, hub: &Hub, located: &Located, sequence: Option<u64>) -> Result<Classification> {
        let (key, metadata) = (&located.key, json!({"annotations": {CHANGED_BY: hub.user().await?}}));
        let write = |stored: Option<&Classification>| {
            let event = ClassificationSpec { classification: self.name.clone(), sequence, time: Some(now()) };
            let application = located.application.as_ref();
            let event = events::next(event, |word| self.is(word, application, stored), application, stored);
            let event = event.map_err(|reason| anyhow!(reason))?;
            Ok(event.map_or(json!({}), |spec| json!({"metadata": metadata, "spec": spec})))
        };
        let sent = edit(&hub.within(&key.namespace), key.name.as_str(), write).await;
        sent.with_context(|| format!("cannot classify {key}"))
    }

    /// Without the policies, an alias is known only from the hub's having taken in an event that used it.
    pub fn is(&self, word: &str, application: Option<&Application>, stored: Option<&Classification>) -> bool {
        let ledger = application.and_then(Application::ledger).filter(|_| self.policies.is_empty());
        let learnt = ledger.zip(stored).is_some_and(|(ledger, stored)| {
            ledger.consumed == stored.revision()
                && verdict(stored).is_none_or(|verdict| verdict.accepted)
                && stored.spec.classification.eq_ignore_ascii_case(&self.name)
                && ledger
                    .event
                    .as_ref()
                    .is_some_and(|it| it.classification.as_str() == word && it.sequence == stored.spec.sequence)
        });
        let resolved = resolve_class(&self.policies, word);
        learnt || resolved.as_ref().map_or(word, |name| name.as_str()).eq_ignore_ascii_case(&self.name)
    }
}

impl Classify {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        let class = Class::resolve(hub, &self.class).await?;
        let located = self.target.locate(hub).await?;
        located.check_known(hub).await?;
        located.ensure_namespace(hub).await?;
        let (key, application) = (&located.key, located.application.as_ref());
        let sent = class.send(hub, &located, self.sequence).await?;
        let name = &class.name;
        let Some(limit) = self.wait else {
            let stored = format!("The event is stored: {key} is {name}. Add --wait to know when it is cleared.");
            return output.show(&ApplicationAnswer::new(application, Some(&sent)), |page| page.line(stored));
        };
        let answer = wait(hub, key, &class, &sent, limit).await;
        let answer = answer.with_context(|| format!("the event was stored, but {key} is not known to be settled"))?;
        let settled = format!("{key} is {name}: cleared, and ready in {}.", or_none(&answer.clusters));
        output.show(&answer, |page| page.line(settled))
    }
}

async fn wait(hub: &Hub, key: &AppKey, class: &Class, sent: &Classification, limit: Span) -> Result<ApplicationAnswer> {
    let (mut patience, name) = (Patience::new(limit), key.name.as_str());
    let (events, applications) = (hub.within(&key.namespace), hub.within(&key.namespace));
    loop {
        let look = tokio::try_join!(get(&events, name), get(&applications, name));
        if let Some((stored, application)) = patience.tolerate(look)? {
            let (answer, settled) = judge(class, sent, stored.as_ref().unwrap_or(sent), application.as_ref())?;
            if settled {
                return Ok(answer);
            }
            let moving = application.as_ref().and_then(Application::ledger).and_then(|ledger| ledger.moving());
            let moving = moving.map(MigrationStatus::from).unwrap_or_default();
            patience.extend_for(work(&moving));
            patience.tell(match moving.step.zip(activity(&moving)) {
                Some((step, activity)) => format!("{step:?}: {activity}; {}", answer.reason),
                None => answer.reason,
            });
        }
        ensure!(patience.lasts().await, "timed out after {limit}: {}", patience.last_told());
    }
}

/// Where the application stands, and whether it is settled for the event that was sent.
pub fn judge(
    class: &Class,
    sent: &Classification,
    stored: &Classification,
    application: Option<&Application>,
) -> Result<(ApplicationAnswer, bool)> {
    let is_class = |word: &str| class.is(word, application, Some(stored));
    let (outcome, answer) = events::judge(sent, is_class, application, Some(stored));
    ensure!(outcome != Outcome::Overtaken, "{}", answer.reason);
    if let Some(refusal) = verdict(stored).filter(|verdict| !verdict.accepted) {
        bail!("the hub refused the event {}: {}", stored.spec.classification, refusal.reason);
    }
    let settled = outcome == Outcome::Cleared && answer.is_settled();
    Ok((answer, settled))
}

fn verdict(stored: &Classification) -> Option<&ClassificationStatus> {
    stored.status.as_ref().filter(|it| Some(it.observed_generation) == stored.metadata.generation)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    fn event(word: &str, status: Value) -> Classification {
        let metadata = json!({"uid": "u", "generation": 2});
        from_value(json!({"metadata": metadata, "spec": {"classification": word}, "status": status})).unwrap()
    }

    fn settled(class: &str, consumed: &str) -> Application {
        let time = "2027-01-01T00:00:00Z";
        let conditions = ["Ready", "Cleared"].map(
            |kind| json!({"type": kind, "status": "True", "reason": "Running", "message": "", "lastTransitionTime": time}),
        );
        let ledger = json!({"consumed": consumed, "event": {"classification": class, "time": time}});
        let status = json!({"classification": class, "conditions": conditions, "ledger": ledger});
        from_value(json!({"metadata": {}, "spec": {}, "status": status})).unwrap()
    }

    #[test]
    fn a_user_who_may_not_read_policies_can_wait_for_an_alias() {
        let (class, sent) = (Class { name: "C".into(), policies: Vec::new() }, event("C", Value::Null));
        let refused = event("C", json!({"observedGeneration": 2, "accepted": false}));
        let table = [
            (&sent, settled("classified", "u/2"), Some(true)),
            (&sent, settled("unclassified", "u/1"), Some(false)),
            (&refused, settled("unclassified", "u/1"), None),
            (&event("NC", Value::Null), settled("unclassified", "u/2"), None),
        ];
        for (row, (stored, application, expected)) in table.into_iter().enumerate() {
            let judged = judge(&class, &sent, stored, Some(&application));
            assert_eq!(judged.ok().map(|(_, settled)| settled), expected, "row {row}");
        }
    }
}
