//! A component of a System: the plan narrows and delays its moves, and changes no promise.

use transship_api::{
    ledger::Reason,
    resources::{Planned, STOP_SIGNALLED},
};
use transship_protocol::hub::Bond;

use super::story::*;

/// Tells it a plan that answers its present classification.
fn plan(story: &mut Story, cluster: Id, change: impl FnOnce(&mut Bond)) {
    let classification = story.ledger().governing().cloned();
    let planned = Some(Planned { cluster: Some(name(cluster)), classification, ..Planned::default() });
    let mut bond = Bond { planned, stopped_by: Some(Vec::new()), ..Bond::default() };
    change(&mut bond);
    story.control(|controls| controls.bond = Some(bond));
}

fn linked() -> Option<Reason> {
    Some(Reason::new(Why::Linked, "db"))
}

#[test]
fn it_is_checked_at_once_and_starts_when_its_turn_comes() {
    let mut story = Story::of(&[CLOUD]);
    plan(&mut story, CLOUD_2, |bond| bond.awaited = linked());
    assert_eq!((story.last_move().cause, story.last_move().step()), (Cause::System, Phase::Check));
    story.pass("10m");
    assert_eq!((story.copies(), story.last_move().step()), (vec![CLOUD], Phase::Check));
    plan(&mut story, CLOUD_2, |_| {});
    story.assert_only_in(&[CLOUD_2]);
}

#[test]
fn a_plan_that_changes_takes_back_a_move_that_has_started_nothing() {
    let mut story = Story::of(&[CLOUD]);
    plan(&mut story, CLOUD_2, |bond| bond.awaited = linked());
    plan(&mut story, CLOUD, |_| {});
    assert_eq!(story.ended(), Some((Ending::RolledBack, Why::Superseded)));
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn no_plan_holds_up_a_stop_or_sends_it_where_it_is_forbidden() {
    let plans: [fn(&mut Story); 4] = [
        |_| {},
        |story| plan(story, CLOUD, |bond| bond.refusal = linked()),
        |story| plan(story, PREMISE, |bond| bond.awaited = linked()),
        |story| plan(story, CLOUD_2, |_| {}),
    ];
    for (number, tell) in plans.into_iter().enumerate() {
        let mut story = Story::of(&[CLOUD]);
        plan(&mut story, CLOUD, |_| {});
        story.after(Classify(C));
        tell(&mut story);
        assert!(story.running() == [CLOUD] && !story.is(CLEARED), "plan {number}");
        story.pass("5m");
        assert!(story.running().is_empty() && story.is(CLEARED) && story.copies() == [CLOUD], "plan {number}");
        plan(&mut story, PREMISE, |_| {});
        story.assert_only_in(&[PREMISE]);
    }
}

#[test]
fn a_plan_for_an_earlier_classification_does_not_end_its_wish() {
    let mut story = Story::of(&[PREMISE]);
    story.after(Classify(C));
    plan(&mut story, PREMISE, |_| {});
    story.after(Classify(NC));
    plan(&mut story, PREMISE, |_| {});
    assert_eq!((story.homes(), story.ledger().seeking), (vec![PREMISE], Some(Cause::Preference)));
    plan(&mut story, CLOUD_2, |_| {});
    story.assert_only_in(&[CLOUD_2]);
    assert_eq!((story.last_move().cause, story.ledger().seeking), (Cause::Preference, None));
}

#[test]
fn a_guess_in_a_forbidden_cluster_keeps_it_from_being_cleared() {
    let mut story = Story::of(&[PREMISE]);
    story.after(Classify(C));
    for (cluster, cleared) in [(CLOUD, false), (PREMISE, true)] {
        plan(&mut story, PREMISE, |bond| bond.guesses = vec![(name(cluster), "Deployment/db".to_owned())]);
        assert_eq!(story.is(CLEARED), cleared, "{}", story.message(CLEARED));
    }
}

#[test]
fn its_signal_outlasts_a_hub_that_does_not_know_it_yet() {
    let mut story = Story::of(&[CLOUD]);
    plan(&mut story, CLOUD, |bond| bond.stopped_by = Some(vec!["db".parse().unwrap()]));
    story.control(|controls| controls.bond = Some(Bond::default()));
    assert!(story.is(STOP_SIGNALLED) && story.message(STOP_SIGNALLED).contains("db"));
    story.control(|controls| controls.bond = None);
    assert!(!story.is(STOP_SIGNALLED));
}
