//! The acts of recognition: calling guessed pods, storing what is known, and writing owner references.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use futures::future::{FutureExt, select_ok};
use serde_json::{Map, json};
use tokio::{net::TcpStream, time::Instant};
use transship_api::{AppName, Span, resources::SYSTEM_LABEL};
use transship_runtime::Backoff;
use transship_snapshot::{EXCLUDE, Kind, Object, ObjectId};
use transship_system::{
    local::{self, RECORDS, is_link_of},
    recognition::{Adoption, Probe, Record},
};

use super::site::{RETRY_AFTER, Site};
use crate::{
    cluster::{Objects, Write},
    failure::Failure,
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(1);
/// A pod that has not listened for a while is seldom about to.
const CALL_PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(10));
const DRY_RUNS: u32 = 3;

/// By the components' applications.
pub(super) type Records = BTreeMap<AppName, Record>;

fn store_of(system: &AppName) -> ObjectId {
    ObjectId::new(Kind::ConfigMap, &format!("{RECORDS}{system}"))
}

fn records_in(store: &Object) -> Records {
    serde_json::from_str(store.text("/data/records")).unwrap_or_default()
}

/// The open guesses that an application's earlier System has left.
pub(super) fn inherited_record(objects: &local::Objects, application: &AppName) -> Record {
    let stores = objects.range(ObjectId::new(Kind::ConfigMap, RECORDS)..);
    let stores = stores.take_while(|(id, _)| id.kind == Kind::ConfigMap && id.name.starts_with(RECORDS));
    let mut records = stores.filter_map(|(_, store)| records_in(store).remove(application));
    records.find(|record| record.has_open_guess(objects)).unwrap_or_default()
}

/// The port that took a connection. Nothing is sent over it.
async fn call(probe: &Probe) -> Option<u16> {
    let connect = |address: &SocketAddr| {
        let port = address.port();
        TcpStream::connect(*address).map(move |stream| stream.map(|_| port)).boxed()
    };
    let first = (!probe.addresses.is_empty()).then(|| select_ok(probe.addresses.iter().map(connect)))?;
    Some(tokio::time::timeout(CONNECT_DEADLINE, first).await.ok()?.ok()?.0)
}

impl Site {
    /// Makes the calls that the passes ask for, for ever.
    pub(super) async fn call_guesses(&self) {
        let (mut asked, mut backoff) = (self.probes.subscribe(), Backoff::new(CALL_PAUSES.0, CALL_PAUSES.1));
        loop {
            let probes: Vec<Probe> = asked.borrow_and_update().values().flatten().cloned().collect();
            for (probe, port) in probes.iter().zip(Objects::each(probes.iter().map(call)).await) {
                if let Some(port) = port {
                    let mut sight = self.mirror.sight.lock();
                    sight.answers.retain(|uid, _| probes.iter().any(|probe| probe.uid == *uid));
                    sight.answers.insert(probe.uid.clone(), port);
                    self.mirror.changed.send_replace(());
                }
            }
            tokio::select! {
                _ = asked.changed() => backoff.reset(),
                () = backoff.pause(), if !probes.is_empty() => {}
            }
        }
    }

    /// How long the cluster takes to create an object, by dry runs.
    pub(super) async fn measure_delay(&self) -> Option<Span> {
        let (mut mock, began) = (Object::new(Kind::ConfigMap, Map::new()), Instant::now());
        mock.merge(&json!({"metadata": {"generateName": "transship-probe-"}}));
        for _ in 0..DRY_RUNS {
            self.cluster.create(&mock, Write::DryRun).await.ok()?;
        }
        u64::try_from((began.elapsed() / DRY_RUNS).as_millis()).ok().map(Span::from_millis)
    }

    /// What an earlier process has stored.
    pub(super) fn stored_records(&self, system: &AppName) -> Records {
        let store = self.mirror.get(&store_of(system)).filter(|store| is_link_of(store, system));
        store.as_ref().map(records_in).unwrap_or_default()
    }

    /// Stores the records, and only then writes owner references: without its record, one would pass for the operator's.
    pub(super) async fn settle(
        &self,
        system: &AppName,
        records: &Records,
        adoptions: &[Adoption],
        adopted: &mut BTreeMap<String, Instant>,
    ) -> Result<(), Failure> {
        self.store(system, records).await?;
        // An operator may take the reference off again at once, and the two must not race each other.
        adopted.retain(|_, at| at.elapsed() < RETRY_AFTER);
        let due: Vec<&Adoption> = adoptions.iter().filter(|it| !adopted.contains_key(&it.uid)).collect();
        adopted.extend(due.iter().map(|adoption| (adoption.uid.clone(), Instant::now())));
        let writes = due.iter().map(|adoption| async move {
            self.change(&adoption.object, None, |live| adoption.of(live)).await?;
            self.mirror.stirred.notify_one();
            Ok(())
        });
        Objects::each(writes).await.into_iter().collect()
    }

    async fn store(&self, system: &AppName, records: &Records) -> Result<(), Failure> {
        let (id, text) = (store_of(system), json!(records).to_string());
        let filled = |mut store: Object| {
            let metadata = json!({"name": id.name, "labels": {SYSTEM_LABEL: system}, "annotations": {EXCLUDE: "true"}});
            store.merge(&json!({"metadata": metadata, "data": {"records": text}}));
            store
        };
        match (self.mirror.get(&id).filter(|store| is_link_of(store, system)), records.is_empty()) {
            (None, true) => Ok(()),
            (Some(store), true) => self.delete(&store).await,
            (None, false) => self.create(&filled(Object::new(Kind::ConfigMap, Map::new()))).await.map(drop),
            (Some(store), false) if store.text("/data/records") == text => Ok(()),
            (Some(_), false) => self.change(&id, None, |live| Some(filled(live.clone()))).await.map(drop),
        }
    }
}
