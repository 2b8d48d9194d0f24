//! Which custom kinds a namespace has objects of. A cluster can serve hundreds, so the answer is shared and kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use http::Method;
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};
use transship_api::Namespace;
use transship_snapshot::Kind;

use super::{ApiError, Objects, Served, ago};

/// How long an answer is good enough for an application at rest.
pub const SCAN_LASTS: Duration = Duration::from_secs(120);
/// And how long for finding what a deletion would harm.
pub const SCAN_BEFORE_DELETING: Duration = Duration::from_secs(1);
/// A kind whose webhook or server hangs must not hold up a stop, and is soon tried again.
const PROBE_DEADLINE: Duration = Duration::from_secs(5);
/// A definition is seldom installed within moments of the order that needs it.
const KINDS_LAST: Duration = Duration::from_secs(1);

/// What only a cluster's own machinery writes.
const MACHINERY: [&str; 5] = ["apps", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "storage.k8s.io"];

#[derive(Default)]
pub struct Scan {
    pub occupied: BTreeSet<Kind>,
    pub unreadable: BTreeSet<Kind>,
    pub failing: BTreeSet<Kind>,
    /// Where the scalable ones among `occupied` have their replicas, as JSON pointers.
    pub scales: BTreeMap<Kind, String>,
}

impl Scan {
    /// Whether it is a custom kind that the scan took the namespace to have no object of.
    pub(super) fn missed(&self, kind: Kind) -> bool {
        kind.is_custom() && [&self.occupied, &self.unreadable, &self.failing].iter().all(|kinds| !kinds.contains(&kind))
    }
}

type Kept = Arc<Mutex<Option<(Instant, Arc<Scan>)>>>;

#[derive(Default)]
pub struct Scans {
    by_namespace: parking_lot::Mutex<BTreeMap<Namespace, (Instant, Kept)>>,
    /// A definition can take half a megabyte.
    scales: parking_lot::Mutex<BTreeMap<Kind, (Instant, Option<String>)>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Definition {
    spec: DefinitionSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DefinitionSpec {
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    name: String,
    subresources: Value,
}

fn may_be_a_users(kind: Kind, served: &Served) -> bool {
    let group = kind.group();
    kind.is_custom()
        && served.namespaced
        && served.stored
        && !MACHINERY.contains(&group)
        && !group.ends_with("transship.dev")
        && (!group.is_empty() || kind.name() == "ReplicationController")
        && !matches!(kind.name(), "CiliumEndpoint" | "ClusterProfile")
}

impl Objects {
    /// As it was at some moment after `since`.
    pub async fn scan(&self, since: Instant) -> Result<Arc<Scan>, ApiError> {
        let kept = {
            let mut all = self.catalog.scans.by_namespace.lock();
            all.retain(|_, (asked, _)| asked.elapsed() < SCAN_LASTS);
            let entry = all.entry(self.namespace.clone()).or_insert_with(|| (Instant::now(), Kept::default()));
            entry.0 = Instant::now();
            entry.1.clone()
        };
        let mut kept = kept.lock().await;
        let is_good = |(made, scan): &&(Instant, Arc<Scan>)| {
            *made >= since && (scan.failing.is_empty() || made.elapsed() < 2 * PROBE_DEADLINE)
        };
        if let Some((_, scan)) = kept.as_ref().filter(is_good) {
            return Ok(scan.clone());
        }
        let began = Instant::now();
        let scan = Arc::new(self.scan_afresh(since.min(ago(KINDS_LAST))).await?);
        Ok(kept.insert((began, scan)).1.clone())
    }

    async fn scan_afresh(&self, since: Instant) -> Result<Scan, ApiError> {
        let (kinds, rights) = futures::try_join!(self.catalog.kinds(&self.client, since), self.rights())?;
        let candidates = kinds.served.iter().filter(|(kind, served)| may_be_a_users(**kind, served));
        let (readable, denied): (Vec<_>, Vec<_>) =
            candidates.partition(|(kind, served)| rights.leave_possible("list", **kind, served));
        let mut scan = Scan { unreadable: denied.into_iter().map(|(kind, _)| *kind).collect(), ..Scan::default() };
        let probes = readable.iter().map(|(kind, _)| tokio::time::timeout(PROBE_DEADLINE, self.has_any(**kind)));
        for ((kind, served), found) in readable.iter().zip(Self::each(probes).await) {
            match found {
                Ok(Ok(false)) => {}
                Ok(Ok(true)) => {
                    scan.occupied.insert(**kind);
                    scan.scales.extend(self.scale_of(**kind, served).await?.map(|path| (**kind, path)));
                }
                Ok(Err(error)) if error.cause.is_not_found() => {}
                Ok(Err(error)) if error.is_forbidden() => drop(scan.unreadable.insert(**kind)),
                _ => drop(scan.failing.insert(**kind)),
            }
        }
        Ok(scan)
    }

    /// The subresource does not say which field it stands for, and one patch has to set that field and note its value.
    async fn scale_of(&self, kind: Kind, served: &Served) -> Result<Option<String>, ApiError> {
        if !served.scalable || kind.group().is_empty() {
            return Ok(served.scalable.then(|| "/spec/replicas".to_owned()));
        }
        let scales = &self.catalog.scans.scales;
        if let Some((_, path)) = scales.lock().get(&kind).filter(|(read, _)| read.elapsed() < 5 * SCAN_LASTS) {
            return Ok(path.clone());
        }
        let address =
            format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}.{}", served.plural, kind.group());
        let versions = match self.send::<Definition>(Method::GET, address, None).await {
            Err(cause) if cause.is_passing() => {
                return Err(ApiError::new(format_args!("read the definition of {kind}"), cause));
            }
            read => read.unwrap_or_default().spec.versions,
        };
        let preferred = served.api_versions.first().and_then(|version| version.rsplit('/').next());
        let version = versions.iter().find(|version| Some(version.name.as_str()) == preferred);
        let path = version
            .and_then(|it| it.subresources["scale"]["specReplicasPath"].as_str())
            .map(|path| path.replace('.', "/"));
        scales.lock().insert(kind, (Instant::now(), path.clone()));
        Ok(path)
    }
}
