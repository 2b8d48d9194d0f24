//! The clusters that one application's step is shown, so that its cost does not grow with the fleet.
//!
//! One that is left out has not opened the namespace, lists nothing in it, has said nothing of it and is not in the
//! ledger. It gets no order and confirms nothing, and all that it could add is one more refusal.

use std::collections::BTreeSet;

use transship_api::{
    AppKey, ClusterName,
    ledger::Ledger,
    resources::{Application, Site},
};

use crate::{cache::Stores, planner::memory::Memory};

pub(in crate::planner) fn concerned<'a>(
    stores: &'a Stores,
    memory: &'a Memory,
    (key, application, site): (&'a AppKey, &'a Application, &'a Site),
) -> BTreeSet<&'a ClusterName> {
    let mut names: BTreeSet<_> = stores.reach.of(site).chain(stores.reach.examples(&site.environment)).collect();
    names.extend(memory.reporters.get(&key.namespace).into_iter().flatten());
    names.extend(stores.migrations_of(key).flat_map(|migration| &migration.spec.to));
    names.extend(&application.spec.primary);
    application.ledger().into_iter().for_each(|ledger| add_named(&mut names, ledger));
    names
}

fn add_named<'a>(names: &mut BTreeSet<&'a ClusterName>, ledger: &'a Ledger) {
    names.extend(ledger.holders.keys().chain(&ledger.homes).chain(&ledger.standby.return_to));
    names.extend(ledger.remains.keys().chain(ledger.kept.keys()).chain(ledger.setbacks.keys()));
    names.extend(ledger.rehearsals.iter().map(|it| &it.cluster).chain(ledger.guesses.iter().map(|it| &it.cluster)));
    names.extend(ledger.economy.away.iter().flat_map(|away| [&away.from, &away.to]));
    names.extend(ledger.dry_run.iter().flat_map(|run| run.source.iter().chain(&run.to)));
    for sealed in ledger.standby.sealed.iter().chain(&ledger.standby.asked) {
        names.extend(sealed.readers.iter().chain(&sealed.guests).chain(&sealed.copies).chain([&sealed.source]));
    }
    if let Some(latest) = &ledger.latest {
        names.extend(latest.from.iter().chain(&latest.to).chain(&latest.requested).chain(&latest.source));
    }
}
