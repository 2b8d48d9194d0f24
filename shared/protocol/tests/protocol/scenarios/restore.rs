//! A hub that is restored from a backup, or has lost everything.

use transship_protocol::agent::Record;

use super::story::*;

fn restored_to_before_c() -> Story {
    let mut story = Story::of(&[CLOUD]);
    story.after(Classify(NC));
    story.after(Backup);
    story.after(Classify(C));
    story.suffer(Restore);
    story
}

#[test]
fn a_backup_from_before_c_does_not_bring_it_back_to_the_cloud() {
    let mut story = restored_to_before_c();
    story.pass("1h");
    story.assert_only_in(&[PREMISE]);
    assert_eq!((story.ledger().governing(), story.is(CLEARED)), (Some(&C.name()), true));
    assert_eq!((story.noted(AuditKind::Frozen), story.noted(AuditKind::Thawed)), (1, 1));

    story.after(Classify(NC));
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn it_stays_frozen_until_every_possible_holder_has_answered() {
    let mut story = restored_to_before_c();
    story.after(Cut(PREMISE));
    story.pass("1h");
    assert_eq!((story.why(CLEARED), story.running()), (Why::Frozen, vec![PREMISE]));
    story.after(Reconnect(PREMISE));
    story.assert_only_in(&[PREMISE]);
}

#[test]
fn agents_cannot_lift_a_restriction_so_a_lost_nc_has_to_be_sent_again() {
    let mut story = Story::of(&[CLOUD]);
    story.after(Classify(C));
    story.after(Backup);
    story.after(Classify(NC));
    story.after(Restore);
    story.assert_only_in(&[PREMISE]);
    story.after(Classify(NC));
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn an_empty_hub_learns_everything_and_deletes_nothing() {
    let mut story = Story::before_adoption(World::new(Setup::new(3), &[CLOUD]));
    story.suffer(Backup);
    story.after(Classify(C));
    story.after(Restore);
    story.assert_only_in(&[PREMISE]);
    assert!(story.is(CLEARED) && story.clusters[CLOUD].guard);
}

#[test]
fn a_backup_from_the_middle_of_a_move_does_not_undo_the_only_copy() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(MoveTo(PREMISE));
    story.until_phase(Phase::Ready);
    story.suffer(Backup);
    story.until_phase(Phase::Retire);
    story.after(Cut(PREMISE));
    story.suffer(Cut(CLOUD));
    story.after(Restore);
    story.after(Reconnect(PREMISE));
    story.after(Reconnect(CLOUD));
    story.assert_only_in(&[CLOUD]);
}

#[test]
fn an_absurd_epoch_from_one_agent_does_not_use_up_the_numbers() {
    let mut story = Story::of(&[CLOUD]);
    let mut record = Record::clone(story.agents[CLOUD_2].record.as_ref().unwrap());
    record.epoch.number = u64::MAX;
    story.agents[CLOUD_2].record = Some(Shared::new(record));
    story.after(Classify(C));
    story.assert_only_in(&[PREMISE]);
    assert!(story.ledger().lineage.last() < 100);
}

#[test]
fn a_snapshot_that_is_sealed_again_for_a_restored_hub_replaces_the_one_that_was_checked() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(Classify(C));
    story.until_phase(Phase::Snapshot);
    story.suffer(Backup);
    story.until(|world| world.agents[PREMISE].memory.snapshot.is_some());
    for fault in [Restore, CrashAgent(CLOUD), Edit(CLOUD)] {
        story.suffer(fault);
    }
    let edited = story.version(CLOUD);
    story.pass("1h");
    story.assert_only_in(&[PREMISE]);
    assert_eq!(story.version(PREMISE), edited);
}
