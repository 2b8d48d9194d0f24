//! A user's dry run: a real seal and real checks, one at a time, which give way to any real move.

use transship_api::{
    ClusterName,
    identity::sha256_hex,
    ledger::{Decision, DryRun, Ending, Move, Reason, Step, StepTime, Task, TaskKind, Why},
    listed,
    wire::{Findings, Progress},
};

use super::{
    close_step, deploy,
    draft::{self, NoPlan, Plan},
    estimate,
    prepare::TASK_TIMEOUT,
    triggers,
};
use crate::hub::{Request, data, obstacles, turn::Turn, world::Permission};

/// A run stays in the ledger until its Migration shows the answer.
pub(super) fn advance(turn: &mut Turn<'_>) {
    let world = turn.world;
    let is_open = |request: &&Request| request.dry_run && !world.controls.aborts.contains(&request.name);
    let open: Vec<&Request> = world.requests.iter().filter(is_open).collect();
    let busy = turn.is_busy();
    turn.ledger.dry_run.take_if(|run| busy || open.iter().all(|request| request.uid != run.uid));
    for request in open {
        let answer = match turn.ledger.dry_run.clone() {
            _ if busy => {
                Some(refused(turn, request, Reason::new(Why::Superseded, "a move is under way; try after it")))
            }
            Some(run) if run.uid == request.uid => follow(turn, request, &run),
            Some(_) => None,
            None => begin(turn, request),
        };
        turn.answers.extend(answer);
    }
}

fn ended(turn: &Turn<'_>, request: &Request, ending: Ending, reason: Reason) -> Move {
    let blank = triggers::requested(request, &turn.ledger.homes, turn.world.now);
    let mut answer = Move { ending: Some(ending), reason: Some(reason), ..blank };
    close_step(&mut answer, turn.world.now);
    answer
}

pub(super) fn refused(turn: &Turn<'_>, request: &Request, reason: Reason) -> Move {
    ended(turn, request, Ending::RolledBack, reason)
}

fn passed(turn: &Turn<'_>, request: &Request, code: Why, what: &str) -> Move {
    ended(turn, request, Ending::Succeeded, Reason::new(code, format!("dry run: {what}")))
}

fn blocked(turn: &Turn<'_>, request: &Request, reason: Reason, decision: Decision) -> Move {
    let findings = Findings { blockers: vec![reason.message.clone()], ..Findings::default() };
    Move { decision, findings, ..refused(turn, request, reason) }
}

/// An earlier failure does not count against a cluster here: finding out whether it is mended is what a dry run is for.
fn begin(turn: &mut Turn<'_>, request: &Request) -> Option<Move> {
    let sketch =
        turn.without_setbacks(|turn| draft::sketch(turn, request.cause(), &request.to, request.deploy.as_ref()));
    let Plan { origin, to, decision } = match sketch {
        Ok(plan) => plan,
        Err(NoPlan::Wait) => return None,
        Err(NoPlan::Content) => return Some(passed(turn, request, Why::DryRun, "it is there already")),
        Err(NoPlan::Blocked(reason, decision)) => return Some(blocked(turn, request, reason, decision)),
    };
    if turn.world.controls.observing {
        let unchecked = format!("it would move to {}, unchecked, since the hub only observes", listed(&to));
        return Some(match origin.blocker {
            Some(reason) => blocked(turn, request, reason, decision),
            None => Move { to, decision, ..passed(turn, request, Why::Observing, &unchecked) },
        });
    }
    let snapshot = format!("{}-{:.12}", turn.world.issuer, sha256_hex(request.uid.as_bytes())).parse().ok()?;
    let (uid, began) = (request.uid.clone(), turn.world.now);
    turn.ledger.dry_run = Some(DryRun { uid, began, source: origin.source, to, snapshot, sealed: false, decision });
    None
}

fn follow(turn: &mut Turn<'_>, request: &Request, run: &DryRun) -> Option<Move> {
    let destinations: Vec<&ClusterName> = run.to.iter().filter(|it| !turn.ledger.homes.contains(it)).collect();
    if let Some(barred) = destinations.iter().find(|it| turn.permission(it) != Permission::Allowed) {
        let reason = Reason::new(Why::Forbidden, format!("{barred} may no longer have the application"));
        return Some(blocked(turn, request, reason, run.decision.clone()));
    }
    let mut found = Found::default();
    let sealed = match &run.source {
        Some(source) => {
            found.note_source(turn, source);
            found.note_task(turn, run, source, TaskKind::Seal)?
        }
        None if run.sealed || request.uploaded.as_ref() == Some(&run.snapshot) => true,
        None if turn.has_come(run.began + TASK_TIMEOUT) => return Some(refused(turn, request, deploy::not_uploaded())),
        None => return Some(awaiting_upload(turn, request, run)),
    };
    if sealed && !run.sealed {
        turn.ledger.dry_run = Some(DryRun { sealed, ..run.clone() });
        return None;
    }
    for destination in destinations.into_iter().filter(|_| sealed) {
        found.note_task(turn, run, destination, TaskKind::Check)?;
    }
    let Found { mut findings, code } = found;
    findings.estimate = run.source.as_ref().and_then(|source| estimate::of(turn, source));
    let answer = match code {
        Some(code) => refused(turn, request, Reason::new(code, findings.blockers.join("; "))),
        None => passed(turn, request, Why::DryRun, &format!("it would move to {}", listed(&run.to))),
    };
    Some(Move { to: run.to.clone(), decision: run.decision.clone(), findings: findings.bounded(), ..answer })
}

fn awaiting_upload(turn: &Turn<'_>, request: &Request, run: &DryRun) -> Move {
    Move {
        to: run.to.clone(),
        steps: vec![StepTime { name: Step::Snapshot, started: run.began, finished: None }],
        upload: Some(deploy::upload(turn, &run.snapshot, &run.to)),
        ..triggers::requested(request, &[], run.began)
    }
}

#[derive(Default)]
struct Found {
    findings: Findings,
    /// Of the first blocker.
    code: Option<Why>,
}

impl Found {
    fn block(&mut self, code: Why, lines: impl IntoIterator<Item = String>) {
        for line in lines {
            self.code.get_or_insert(code);
            add(&mut self.findings.blockers, [line]);
        }
    }

    fn note_source(&mut self, turn: &Turn<'_>, source: &ClusterName) {
        self.block(Why::Conflict, turn.world.controls.conflict.clone());
        if let Some(seen) = turn.recently_seen(source) {
            self.block(Why::Unmovable, seen.blockers.iter().cloned().chain(data::obstacle(turn, seen)));
            match obstacles::gitops(turn, seen) {
                Some(_) => self.block(Why::GitOps, seen.gitops.clone()),
                None => add(&mut self.findings.warnings, seen.gitops.clone()),
            }
        }
        for reason in [obstacles::differing(turn), draft::unconfirmed_rival(turn)].into_iter().flatten() {
            self.block(reason.code, [reason.message]);
        }
    }

    /// Whether the task was done. Nothing while its answer is awaited.
    fn note_task(&mut self, turn: &mut Turn<'_>, run: &DryRun, cluster: &ClusterName, kind: TaskKind) -> Option<bool> {
        let report = turn.answer(cluster, &Task::new(kind, run.snapshot.clone()));
        let refusal = match report.map(|report| &report.task) {
            Some(Progress::Done) => None,
            Some(Progress::Refused(why)) => Some(why.clone()),
            _ if turn.is_silent(cluster) => Some("its agent fell silent".to_owned()),
            _ if turn.has_come(run.began + TASK_TIMEOUT) => {
                let trouble = turn.recent(cluster).and_then(|report| report.trouble.as_deref());
                Some(format!("{kind:?} did not finish in {TASK_TIMEOUT}: {}", trouble.unwrap_or("no reason is given")))
            }
            _ => return None,
        };
        let mut told = report.and_then(|report| report.findings.clone()).unwrap_or_default();
        if told.blockers.is_empty() {
            told.blockers.extend(refusal.clone());
        }
        let (code, place) = match kind {
            TaskKind::Seal => (Why::Unmovable, String::new()),
            _ => (Why::CheckFailed, format!("{cluster}: ")),
        };
        let placed = |lines: Vec<String>| lines.into_iter().map(|line| format!("{place}{line}"));
        self.block(code, placed(told.blockers));
        add(&mut self.findings.moves, told.moves);
        add(&mut self.findings.stays, told.stays);
        add(&mut self.findings.rewritten, placed(told.rewritten));
        add(&mut self.findings.warnings, placed(told.warnings));
        Some(refusal.is_none())
    }
}

fn add(list: &mut Vec<String>, lines: impl IntoIterator<Item = String>) {
    for line in lines {
        if !list.contains(&line) {
            list.push(line);
        }
    }
}
