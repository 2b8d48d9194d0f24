//! Events, their order, and the two clocks of a policy.

use super::story::*;

#[test]
fn c_takes_it_on_premise_and_nc_back_to_both_clouds() {
    let mut story = Story::of(&[CLOUD, CLOUD_2]);
    for _ in 0..3 {
        story.after(Classify(C));
        story.assert_only_in(&[PREMISE]);
        assert!(story.is(CLEARED) && story.clusters[CLOUD].guard && story.clusters[CLOUD_2].guard);
        assert_eq!(story.ended(), Some((Ending::Succeeded, Why::Moved)));

        story.after(Classify(NC));
        story.assert_only_in(&[CLOUD, CLOUD_2]);
        assert!(story.is(CLEARED) && story.clusters[PREMISE].guard);
    }
    assert_eq!(
        (story.ledger().moves, story.store.snapshots.len()),
        (6, 1),
        "the snapshot that the copies compare with"
    );
}

#[test]
fn the_two_strategies_take_their_steps_in_order() {
    use Phase::*;
    for (mut story, expected) in [
        (Story::of(&[CLOUD]), vec![Plan, Snapshot, Check, Start, Ready, CutOver, Retire, Confirm]),
        (Story::stop_first(CLOUD), vec![Plan, Snapshot, Check, Stop, Start, Ready, CutOver, Retire, Confirm]),
    ] {
        story.after(Classify(C));
        story.assert_only_in(&[PREMISE]);
        assert_eq!(story.last_move().steps.iter().map(|step| step.name).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_end_of_the_seal_changes_no_order() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(Classify(C));
    let [sealing, checking] = [Phase::Snapshot, Phase::Check].map(|phase| {
        story.until_phase(phase);
        [CLOUD, PREMISE].map(|id| story.ledger().holders[&name(id)].epoch)
    });
    assert_eq!(sealing, checking);
}

#[test]
fn a_first_nc_moves_nothing() {
    let mut story = Story::of(&[PREMISE]);
    story.after(Classify(NC));
    story.after(Classify(NC));
    story.assert_only_in(&[PREMISE]);
    assert!(story.is(CLEARED) && story.ledger().latest.is_none());
}

#[test]
fn a_repeated_event_neither_restarts_the_move_nor_prolongs_the_deadline() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(NeverReady(PREMISE));
    story.after(Classify(C));
    story.pass("4m");
    story.after(Classify(C));
    assert_eq!((story.ledger().moves, story.last_move().step()), (1, Phase::Ready));
    story.pass("1m");
    assert!(!story.clusters[CLOUD].runs());
}

#[test]
fn an_event_with_a_lower_sequence_is_refused() {
    let mut story = Story::of(&[CLOUD]);
    story.classify(C, Some(7));
    story.settle();
    story.classify(NC, Some(6));
    story.settle();
    story.assert_only_in(&[PREMISE]);
    assert_eq!(story.refused_event, Some(Why::Superseded));

    story.classify(NC, Some(8));
    story.settle();
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn a_reversal_at_any_point_of_a_move_ends_where_the_last_event_says() {
    for stop_first in [false, true] {
        for (first, last, home) in [(C, NC, CLOUD), (NC, C, PREMISE)] {
            for steps in 0.. {
                let mut story = if stop_first { Story::stop_first(home) } else { Story::of(&[home]) };
                story.after(Classify(last));
                story.suffer(Classify(first));
                let taken = std::cell::Cell::new(0);
                story.until(|world| taken.replace(taken.get() + 1) >= steps || world.steps().next().is_none());
                let finished = story.steps().next().is_none();
                story.after(Classify(last));
                story.assert_only_in(&[home]);
                assert!(story.is(CLEARED));
                if finished {
                    break;
                }
            }
        }
    }
}

#[test]
fn with_no_room_it_is_stopped_after_stop_after_and_moves_when_there_is() {
    let mut story = Story::with(&[CLOUD], |setup| setup.sites[PREMISE].full = true);
    story.after(Classify(C));
    story.pass("4m59s");
    assert_eq!((story.running(), story.is(CLEARED)), (vec![CLOUD], false));
    story.pass("1s");
    assert_eq!((story.running(), story.copies()), (vec![], vec![CLOUD]));
    assert_eq!((story.is(CLEARED), story.why(READY)), (true, Why::Stopped));

    story.change(|setup| setup.sites[PREMISE].full = false);
    story.assert_only_in(&[PREMISE]);
}

#[test]
fn a_stopped_application_resumes_when_the_restriction_is_lifted() {
    let mut story = Story::with(&[CLOUD], |setup| setup.sites[PREMISE].full = true);
    story.after(Classify(C));
    story.pass("5m");
    story.after(Classify(NC));
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn stop_after_zero_stops_before_it_starts() {
    let mut story = Story::with(&[CLOUD], |setup| setup.policy(C).stop_after = Some(Span::ZERO));
    story.suffer(Classify(C));
    story.until(|world| world.clusters[PREMISE].runs());
    assert!(!story.clusters[CLOUD].is_active());
    story.settle();
    story.assert_only_in(&[PREMISE]);
}

#[test]
fn a_delivered_deadline_holds_with_the_hub_down() {
    let mut story = Story::with(&[CLOUD], |setup| setup.sites[PREMISE].full = true);
    story.after(Classify(C));
    story.after(CrashHub);
    story.pass("5m");
    assert!(story.running().is_empty() && story.clusters[CLOUD].guard);
}

#[test]
fn hold_for_delays_leaving_a_restriction_and_damps_flapping() {
    let mut story = Story::with(&[CLOUD], |setup| setup.policy(C).hold_for = Some(span("10m")));
    story.after(Classify(C));
    for class in [NC, C, NC, NC] {
        story.after(Classify(class));
        story.pass("4m");
        story.assert_only_in(&[PREMISE]);
    }
    story.pass("2m");
    story.assert_only_in(&[CLOUD]);
    assert_eq!(story.ledger().moves, 2);
}

#[test]
fn a_silent_source_keeps_it_from_being_cleared() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(Classify(C));
    story.until_phase(Phase::Retire);
    story.after(Cut(CLOUD));
    story.pass("1h");
    assert_eq!((story.is(CLEARED), story.blocked()), (false, Some(Why::Unconfirmed)));
    story.after(Reconnect(CLOUD));
    story.assert_only_in(&[PREMISE]);
    assert!(story.is(CLEARED));
}

#[test]
fn a_silent_cluster_that_never_held_it_delays_nothing() {
    let mut story = Story::of(&[CLOUD]);
    story.after(Cut(CLOUD_2));
    story.after(Classify(C));
    assert!(story.is(CLEARED) && !story.clusters[CLOUD_2].guard);
    story.after(Reconnect(CLOUD_2));
    assert!(story.clusters[CLOUD_2].guard);
}
