//! Which decisions can wait for the next one's write. While a move takes its quick steps, clusters answer one by one,
//! and most answers change no order. Holding one back is as if its report had come later, or been lost.

use transship_api::{
    Moment,
    ledger::Ledger,
    resources::{ApplicationStatus, Truth},
};

use crate::planner::QUICK_STEPS;

/// Until when `next` need not be stored, if it only notes what clusters have answered.
pub(super) fn until(stored: &ApplicationStatus, next: &ApplicationStatus, now: Moment) -> Option<Moment> {
    let began = stored.ledger.moving()?.steps.last()?.started;
    let can_wait = (began..began + QUICK_STEPS).contains(&now)
        && truths(stored).eq(truths(next))
        && keeps_confirmations(&stored.ledger, &next.ledger)
        && without_answers(&stored.ledger) == without_answers(&next.ledger);
    can_wait.then_some(began + QUICK_STEPS)
}

fn truths(status: &ApplicationStatus) -> impl Iterator<Item = (&str, Truth)> {
    status.conditions.iter().map(|condition| (condition.kind.as_str(), condition.status))
}

/// A stored confirmation counts until it is withdrawn, and the report that withdraws it may not last.
fn keeps_confirmations(stored: &Ledger, next: &Ledger) -> bool {
    stored.holders.iter().all(|(cluster, old)| {
        next.holders.get(cluster).is_some_and(|new| new.quiet >= old.quiet && new.guarded >= old.guarded)
    })
}

fn without_answers(ledger: &Ledger) -> Ledger {
    let mut ledger = ledger.clone();
    for holder in ledger.holders.values_mut() {
        (holder.heard, holder.quiet, holder.guarded) = (false, false, false);
    }
    ledger.remains.clear();
    ledger.traffic.endpoints.clear();
    ledger
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn status(change: impl FnOnce(&mut Value)) -> ApplicationStatus {
        let cleared = json!({
            "type": "Cleared", "status": "False", "reason": "Unconfirmed", "message": "", "lastTransitionTime": Moment::default(),
        });
        let mut status = json!({"conditions": [cleared], "ledger": {
            "holders": {"cloud": {"role": "Home", "epoch": 1}},
            "latest": {"name": "web-1", "cause": "Residency", "steps": [{"name": "Snapshot", "started": Moment::default()}]},
        }});
        change(&mut status);
        from_value(status).unwrap()
    }

    fn answered(status: &mut Value) {
        status["ledger"]["holders"]["cloud"]["heard"] = true.into();
        status["conditions"][0]["message"] = "it may run in cloud".into();
    }

    #[test]
    fn an_answer_waits_early_in_a_step_and_at_no_other_time() {
        let (stored, next, began) = (status(|_| ()), status(answered), Moment::default());
        assert_eq!(until(&stored, &next, began), Some(began + QUICK_STEPS));
        assert_eq!(until(&stored, &next, began + QUICK_STEPS), None);
        let ahead = status(|it| it["ledger"]["latest"]["steps"][0]["started"] = json!(began + QUICK_STEPS));
        assert_eq!(until(&ahead, &ahead, began), None, "another replica's clock may be ahead");
        let at_rest = status(|it| it["ledger"]["latest"] = Value::Null);
        assert_eq!(until(&at_rest, &at_rest, began), None);
    }

    #[test]
    fn a_confirmation_can_wait_and_its_withdrawal_cannot() {
        for flag in ["quiet", "guarded"] {
            let (open, confirmed) = (status(|_| ()), status(|it| it["ledger"]["holders"]["cloud"][flag] = true.into()));
            assert!(until(&open, &confirmed, Moment::default()).is_some(), "{flag}");
            assert_eq!(until(&confirmed, &open, Moment::default()), None, "{flag}");
        }
    }

    #[test]
    fn an_order_a_step_and_a_condition_never_wait() {
        let changes = [
            ("/ledger/holders/cloud/epoch", json!(2)),
            ("/ledger/holders/cloud/role", json!("Leaving")),
            ("/ledger/latest/steps/0/name", json!("Check")),
            ("/conditions/0/status", json!("True")),
        ];
        for (pointer, value) in changes {
            let (plain, changed) = (status(answered), status(|it| *it.pointer_mut(pointer).unwrap() = value));
            for (stored, next) in [(&plain, &changed), (&changed, &plain)] {
                assert_eq!(until(stored, next, Moment::default()), None, "{pointer}");
            }
        }
    }
}
