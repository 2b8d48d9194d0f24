//! Dry runs, the rehearsal behind `Movable`, and GitOps marks.

use transship_api::ledger::{Move, TaskKind};

use super::story::*;

fn rehearsing(clusters: usize) -> Story {
    let mut story = Story::with(&[CLOUD], |setup| *setup = Setup::new(clusters));
    story.control(|controls| controls.rehearse_after = Some(span("3s")));
    assert_eq!(story.why(MOVABLE), Why::Rehearsing);
    story.pass("3s");
    story
}

fn dry_run(story: &mut Story, to: &[Id]) -> Move {
    let before = story.clusters.clone();
    story.request(to, true);
    story.settle();
    assert_eq!((&story.clusters, &story.ledger().dry_run), (&before, &None));
    story.answers.pop().unwrap()
}

#[test]
fn a_dry_run_seals_checks_and_changes_nothing() {
    let mut story = Story::of(&[CLOUD]);
    let answer = dry_run(&mut story, &[]);
    assert_eq!(
        (answer.ending, answer.to, answer.decision.quotes.len()),
        (Some(Ending::Succeeded), vec![name(PREMISE)], 2)
    );
    assert_eq!((answer.findings.moves, story.store.snapshots.len()), (vec!["Deployment/web".to_owned()], 0));

    (story.clusters[PREMISE].clash, story.clusters[CLOUD].tracked) = (true, true);
    let answer = dry_run(&mut story, &[PREMISE]);
    assert_eq!(answer.ending, Some(Ending::RolledBack));
    assert_eq!(answer.findings.blockers, ["Argo CD tracks it", "premise: an object of the same name differs"]);
}

#[test]
fn a_dry_run_keeps_the_guard_of_a_cluster_that_was_left_and_seals_nothing_for_a_forbidden_one() {
    let mut story = Story::of(&[CLOUD]);
    story.after(MoveTo(PREMISE));
    story.request(&[CLOUD], true);
    story.until(|world| !world.clusters[CLOUD].guard || world.store.requests.is_empty());
    assert!(story.clusters[CLOUD].guard && story.answers[0].ending == Some(Ending::Succeeded));

    story.after(Classify(C));
    assert_eq!(dry_run(&mut story, &[CLOUD]).reason.unwrap().code, Why::Forbidden);
}

#[test]
fn a_dry_run_gives_way_to_a_real_move() {
    let mut story = Story::of(&[CLOUD]);
    story.suffer(DryRun(CLOUD_2));
    story.until(|world| world.ledger().dry_run.as_ref().is_some_and(|run| run.sealed));
    story.after(Classify(C));
    story.assert_only_in(&[PREMISE]);
    assert_eq!(story.answers[0].ending, Some(Ending::RolledBack));
}

#[test]
fn movable_follows_the_destination_and_costs_no_write_at_rest() {
    let mut story = rehearsing(3);
    assert!(story.is(MOVABLE) && story.message(MOVABLE).ends_with("premise"));
    let before = story.ledger().clone();
    story.pass("5h");
    story.suffer(CrashHub);
    story.after(StartHub);
    story.after(CrashAgent(PREMISE));
    assert_eq!((story.ledger(), story.is(MOVABLE)), (&before, true));

    story.after(Clash(PREMISE));
    assert!(story.message(MOVABLE).contains("if it were classified"), "{}", story.message(MOVABLE));
    story.after(Clash(PREMISE));
    assert!(story.is(MOVABLE));
    story.after(Full(PREMISE));
    assert_eq!(story.why(MOVABLE), Why::NoDestination);
}

#[test]
fn movable_stands_and_a_dry_run_waits_while_a_private_cluster_is_asked() {
    let mut story = rehearsing(3);
    story.change(|setup| setup.sites[PREMISE].asked = true);
    story.after(DryRun(PREMISE));
    assert!(story.is(MOVABLE) && story.answers.is_empty(), "{}", story.message(MOVABLE));
    story.change(|setup| setup.sites[PREMISE].asked = false);
    assert_eq!((story.is(MOVABLE), story.answers[0].ending), (true, Some(Ending::Succeeded)));
}

#[test]
fn movable_follows_the_source() {
    let mut story = rehearsing(3);
    story.clusters[CLOUD].unsealable = true;
    story.after(Edit(CLOUD));
    let before = story.ledger().clone();
    story.pass("1h");
    assert_eq!((story.why(MOVABLE), story.ledger()), (Why::Unmovable, &before));
    story.clusters[CLOUD].unsealable = false;
    story.settle();
    assert!(story.is(MOVABLE) && story.store.snapshots.values().all(|snapshot| snapshot.version == 2));
}

#[test]
fn another_cluster_is_rehearsed_when_the_first_has_a_blocker() {
    let mut story = rehearsing(4);
    story.after(Clash(PREMISE));
    assert!(story.is(MOVABLE) && story.message(MOVABLE).ends_with("premise-2"));
    assert_eq!(story.order(PREMISE).unwrap().standing.want.task, None);
}

#[test]
fn a_rehearsal_ends_where_the_cluster_becomes_forbidden_and_its_silence_holds_nothing_up() {
    let mut story = rehearsing(3);
    assert_eq!(story.order(PREMISE).unwrap().standing.want.task.as_ref().map(|it| it.kind), Some(TaskKind::Check));
    story.suffer(Cut(PREMISE));
    story.configure(|setup| setup.policy(NC).allowed = Some(transship_api::Selector::label("location", "cloud")));
    story.after(Classify(NC));
    assert!(story.is(CLEARED) && story.store.snapshots.is_empty());
}

#[test]
fn a_gitops_mark_blocks_a_voluntary_move_and_never_the_way_out_of_a_forbidden_cluster() {
    let mut story = Story::of(&[CLOUD]);
    story.clusters[CLOUD].tracked = true;
    story.settle();
    story.after(MoveTo(CLOUD_2));
    assert_eq!((story.blocked(), story.why(MOVABLE)), (Some(Why::GitOps), Why::GitOps));
    assert_eq!(story.warnings, ["cloud: Argo CD tracks it"]);

    story.after(Classify(C));
    story.assert_only_in(&[PREMISE]);
    assert_eq!(story.last_move().findings.warnings, ["cloud: Argo CD tracks it"]);
}

#[test]
fn a_dry_run_of_an_observing_hub_says_by_its_code_that_nothing_was_checked() {
    let mut story = Story::of(&[CLOUD]);
    assert_eq!(dry_run(&mut story, &[PREMISE]).reason.unwrap().code, Why::DryRun);
    story.control(|controls| controls.observing = true);
    let answer = dry_run(&mut story, &[PREMISE]);
    assert_eq!((answer.ending, answer.reason.unwrap().code), (Some(Ending::Succeeded), Why::Observing));
}
