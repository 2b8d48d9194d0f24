//! A cluster does one task at a time. A move goes first, then a dry run, then what stands between moves.

use transship_api::{
    ClusterName,
    ledger::{Move, Role, Step, Task, TaskKind},
};

use super::{data::kept, federation, moving::late_edit, rehearsal, turn::Turn, world::Permission};

pub(super) fn of(turn: &Turn<'_>, cluster: &ClusterName, role: Role) -> Option<Task> {
    if let Some(moving) = turn.ledger.handing_over() {
        return Some(Task::new(in_a_move(turn, moving, cluster, role)?, moving.snapshot.clone()?));
    }
    if let Some((doer, task)) = turn.ledger.moving().and_then(late_edit::duty) {
        return (doer == cluster).then_some(task);
    }
    if role != Role::Home {
        let allowed = turn.permission(cluster) == Permission::Allowed;
        return kept::task(&turn.ledger, cluster)
            .or_else(|| rehearsal::task(&turn.ledger, cluster).filter(|_| allowed));
    }
    let standby = turn.ledger.standby.asked.as_ref().or(turn.ledger.standby.sealed.as_ref());
    let standing = standby.filter(|it| it.source == *cluster && turn.ledger.homes.first() == Some(cluster));
    let tried = turn.ledger.dry_run.as_ref().filter(|run| run.source.as_ref() == Some(cluster));
    let to_seal = tried.map(|run| &run.snapshot).or(standing.map(|sealed| &sealed.snapshot));
    to_seal.map(|snapshot| Task::new(TaskKind::Seal, snapshot.clone())).or_else(|| federation::task(turn, cluster))
}

fn in_a_move(turn: &Turn<'_>, moving: &Move, cluster: &ClusterName, role: Role) -> Option<TaskKind> {
    let is_source = moving.source.as_ref() == Some(cluster);
    let copies = moving.transfer.is_some();
    match (role, moving.step()) {
        // Until the cut-over, so that a restored hub can tell whose data is the older.
        (Role::Home, _) if copies && is_source => Some(TaskKind::Send),
        (Role::Arriving, Step::Copy | Step::Stop) if copies => Some(TaskKind::Fetch),
        (Role::Arriving, Step::FinalCopy) => Some(TaskKind::Finish),
        (Role::Home, Step::Snapshot) if is_source => Some(TaskKind::Seal),
        // The task is done, and taking it back can wait until the quick steps are over.
        (Role::Home, Step::Check | Step::Start) if is_source && !moving.stop_first => Some(TaskKind::Seal),
        (Role::Home, step) if step >= Step::Check && !is_source => Some(federation::task_kind(turn, cluster)),
        // It gets ready while the source seals, and the hub holds its download until the snapshot is there.
        (Role::Arriving, Step::Snapshot) if moving.source.is_some() => Some(TaskKind::Check),
        (Role::Arriving, Step::Check | Step::Stop) => Some(TaskKind::Check),
        (Role::Arriving, Step::Verify) if turn.world.spec.verify.is_some() => Some(TaskKind::Verify),
        _ => None,
    }
}
