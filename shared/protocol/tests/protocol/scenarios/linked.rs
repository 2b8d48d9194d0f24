//! A component of a System: the plan narrows and delays its moves, and changes no promise.

use transship_api::{
    ledger::{Guess, Reason},
    resources::{Planned, STOP_SIGNALLED},
};
use transship_protocol::hub::{Bond, Request};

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
    // Every cluster has to answer an event afresh, long after the check's time-out.
    story.after(Classify(NC));
    plan(&mut story, CLOUD_2, |_| {});
    story.assert_only_in(&[CLOUD_2]);
    assert!(story.ledger().setbacks.is_empty() && story.noted(AuditKind::Decided) == 1);
}

#[test]
fn a_users_move_that_was_blocked_goes_when_the_plan_lets_it() {
    let mut story = Story::of(&[CLOUD]);
    plan(&mut story, CLOUD, |_| {});
    let asked = Request { name: "by-hand".into(), uid: "u".into(), to: vec![name(CLOUD_2)], ..Request::default() };
    story.store.requests.push(asked);
    let answer = |bond: &mut Bond| bond.planned.as_mut().unwrap().request = Some("u".into());
    plan(&mut story, CLOUD, |bond| {
        answer(bond);
        bond.refusal = linked();
    });
    assert_eq!(story.blocked(), Some(Why::Linked));
    plan(&mut story, CLOUD_2, answer);
    story.assert_only_in(&[CLOUD_2]);
    assert_eq!((story.last_move().name.as_str(), story.last_move().ending), ("by-hand", Some(Ending::Succeeded)));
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
    let guess = |cluster| vec![Guess { cluster: name(cluster), object: "Deployment/db".to_owned() }];
    for (cluster, cleared) in [(PREMISE, true), (CLOUD, false)] {
        plan(&mut story, PREMISE, |bond| bond.guesses = Some(guess(cluster)));
        assert_eq!(story.is(CLEARED), cleared, "{}", story.message(CLEARED));
    }
    story.control(|controls| controls.bond = None);
    assert!(!story.is(CLEARED), "deleting the System stops nothing");
    story.control(|controls| controls.gone_guesses = guess(CLOUD));
    assert!(story.is(CLEARED));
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
