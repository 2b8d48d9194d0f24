//! The orders that follow from a stored ledger.

use std::collections::BTreeMap;

use transship_api::{
    ClusterName,
    ledger::{Event, Ledger, Task, TaskKind, Tie, Want},
    wire::{Order, Recipient, Standing},
};

use super::{Member, World, data::kept, rehearsal, terms, wants::bystander_stance, world::Permission};

pub fn orders(ledger: &Ledger, world: &World<'_>) -> BTreeMap<ClusterName, Order> {
    let addressed = world.clusters.iter().filter(|(_, member)| !member.forgotten);
    addressed.filter_map(|(cluster, member)| Some((cluster.clone(), order(ledger, world, cluster, member)?))).collect()
}

fn order(ledger: &Ledger, world: &World<'_>, cluster: &ClusterName, member: &Member<'_>) -> Option<Order> {
    let holder = ledger.holders.get(cluster);
    let (want, epoch) = match holder {
        Some(holder) => (holder.want.clone(), holder.epoch),
        None => (bystander_want(ledger, world, cluster, member)?, ledger.bystander_epoch),
    };
    let event = ledger.event.clone().zip(ledger.governing().cloned());
    Some(Order {
        application: world.application.clone(),
        known_as: world.known_as.clone(),
        epoch: ledger.lineage.epoch(epoch)?,
        lineage: ledger.lineage.clone(),
        members: ledger.members.clone(),
        footprint: ledger.footprint.clone(),
        stop_in: holder.and_then(|holder| holder.stop_at).map(|deadline| deadline - world.now),
        recipients: want.task.as_ref().map(|task| recipients(ledger, world, cluster, task)).unwrap_or_default(),
        explains: want
            .task
            .as_ref()
            .zip(ledger.dry_run.as_ref())
            .is_some_and(|(task, run)| task.snapshot == run.snapshot),
        rules: terms::rules(world),
        fit: terms::fit(ledger, world, cluster),
        standing: Standing {
            want,
            event: event.map(|(event, classification)| Event { classification, ..event }),
            home: ledger.homes.contains(cluster),
            holders: ledger.holders.keys().cloned().collect(),
            restricted_data: ledger.restricted_data.iter().map(|entry| entry.classification.clone()).collect(),
        },
    })
}

/// A cluster that holds nothing hears of the application only if it must guard against it, check it, or already knows of it.
fn bystander_want(ledger: &Ledger, world: &World<'_>, cluster: &ClusterName, member: &Member<'_>) -> Option<Want> {
    let permission = world.permission(ledger.governing(), cluster);
    let forbidden = permission == Permission::Forbidden;
    if !member.opened {
        None
    } else if ledger.survey.is_some() || world.controls.observing || permission == Permission::Unknown {
        Some(Want::default())
    } else {
        let stance = bystander_stance(forbidden, world.restricts(ledger.governing()));
        let task = kept::task(ledger, cluster).or_else(|| rehearsal::task(ledger, cluster).filter(|_| !forbidden));
        let terms = task.as_ref().map(|_| terms::digest(ledger, world, cluster)).unwrap_or_default();
        let addressed = forbidden || task.is_some() || member.listed || member.report.is_some();
        addressed.then_some(Want { stance, snapshot: None, task, forbidden, terms })
    }
}

/// Only those that need the objects, and are allowed to have them, can open the snapshot. Other copies learn its digest.
fn recipients(ledger: &Ledger, world: &World<'_>, source: &ClusterName, task: &Task) -> Vec<Recipient> {
    if task.kind != TaskKind::Seal {
        return Vec::new();
    }
    let meant = readers(ledger, task);
    let recipient = |(cluster, member): (&ClusterName, &Member<'_>)| {
        let reads = meant.contains(&cluster) && world.permission(ledger.governing(), cluster) == Permission::Allowed;
        let keys = member.keys.filter(|_| cluster != source && (reads || ledger.homes.contains(cluster)))?;
        Some(Recipient { cluster: cluster.clone(), keys: keys.clone(), reads })
    };
    world.clusters.iter().filter_map(recipient).collect()
}

fn readers<'a>(ledger: &'a Ledger, task: &Task) -> Vec<&'a ClusterName> {
    let mut standing = ledger.standby.asked.iter().chain(&ledger.standby.sealed);
    let late = ledger.moving().and_then(|moving| moving.late_edit.as_ref());
    if let Some(sealed) = standing.find(|sealed| sealed.snapshot == task.snapshot) {
        sealed.readers.iter().chain(&sealed.guests).collect()
    } else if let Some(run) = ledger.dry_run.as_ref().filter(|run| run.snapshot == task.snapshot) {
        run.to.iter().filter(|cluster| !ledger.homes.contains(cluster)).collect()
    } else if let Some(late) = late.filter(|late| late.snapshot == task.snapshot) {
        vec![&late.to]
    } else {
        let followers = ledger.holders.iter().filter(|(_, holder)| holder.tie >= Tie::Follows);
        let placed = ledger.handing_over().into_iter().flat_map(|moving| &moving.to);
        placed.chain(followers.map(|(cluster, _)| cluster)).collect()
    }
}
