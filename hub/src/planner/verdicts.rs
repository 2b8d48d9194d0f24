//! Evaluates the requirements that are in use for every cluster, beside the planner and outside its lock.
//!
//! A step only looks verdicts up, so no expression can hold up a stop. Each is compiled once, evaluated once for each
//! version of a Cluster, and forgotten when nothing requires it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kube::ResourceExt;
use tokio::{sync::broadcast::error::RecvError, task::spawn_blocking};
use transship_api::{
    ClusterName,
    resources::{Application, Requires},
};
use transship_expression::{CLUSTER_VARIABLES, Expression, Scope};
use transship_protocol::hub::{Verdict, Verdicts};

use super::Planner;
use crate::cache::{Changed, KnownCluster, Stores};

/// Expressions by their text, or why they do not compile.
type Compiled = BTreeMap<Arc<str>, Result<Expression, Arc<str>>>;

/// The verdicts on one version of a Cluster.
#[derive(Default)]
pub struct Judged {
    version: Option<String>,
    pub verdicts: Verdicts,
}

fn requirements<'a>(stores: &'a Stores, application: &'a Application) -> impl Iterator<Item = &'a Requires> {
    let policy = application.ledger().and_then(|ledger| stores.rules.get(ledger.governing()?));
    policy.and_then(|policy| policy.requires.as_ref()).into_iter().chain(&application.spec.requires)
}

fn in_use(stores: &Stores) -> BTreeSet<String> {
    let of_policies = stores.rules.values().flat_map(|policy| &policy.requires);
    let of_applications = stores.applications.values().flat_map(|application| &application.spec.requires);
    let texts: BTreeSet<&String> = of_policies.chain(of_applications).map(|requires| &requires.expression).collect();
    texts.into_iter().cloned().collect()
}

fn compile(texts: BTreeSet<String>, earlier: &Compiled) -> Compiled {
    let each = texts.into_iter().map(|text| match earlier.get_key_value(text.as_str()) {
        Some((text, compiled)) => (text.clone(), compiled.clone()),
        None => {
            let compiled = Expression::compile(&text, CLUSTER_VARIABLES).map_err(|error| error.to_string().into());
            (text.into(), compiled)
        }
    });
    each.collect()
}

fn judge(cluster: &KnownCluster, compiled: &Compiled, earlier: &Judged) -> Judged {
    let (version, mut scope) = (cluster.object.resource_version(), None);
    let verdicts = compiled.iter().map(|(text, expression)| {
        let verdict = match (earlier.verdicts.get(text).filter(|_| earlier.version == version), expression) {
            (Some(known), _) => known.clone(),
            (None, Err(cause)) => Verdict::Invalid(cause.clone()),
            (None, Ok(expression)) => {
                match expression.holds(scope.get_or_insert_with(|| Scope::of_cluster(&(&cluster.object).into()))) {
                    Ok(true) => Verdict::Met,
                    Ok(false) => Verdict::Unmet(None),
                    Err(error) if error.reads_cut_list => Verdict::Unknown(error.to_string().into()),
                    Err(error) => Verdict::Unmet(Some(error.to_string().into())),
                }
            }
        };
        (text.clone(), verdict)
    });
    Judged { verdicts: verdicts.collect(), version }
}

fn is_news(changed: &Changed, compiled: &Compiled) -> bool {
    match changed {
        Changed::Cluster { .. } => !compiled.is_empty(),
        Changed::Policy(..) => true,
        Changed::Application(_, Some(application)) => {
            application.spec.requires.as_ref().is_some_and(|it| !compiled.contains_key(it.expression.as_str()))
        }
        _ => false,
    }
}

impl Planner {
    pub(super) async fn judge_requirements(&self) {
        let mut compiled = Arc::new(Compiled::new());
        loop {
            // Changes from before this moment are in the cache that the pass reads.
            let mut changes = self.hub.cache.changes();
            compiled = self.judge_all(compiled).await;
            loop {
                match changes.recv().await {
                    Ok(changed) if !is_news(&changed, &compiled) => {}
                    Ok(_) | Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => return,
                }
            }
        }
    }

    async fn judge_all(&self, earlier: Arc<Compiled>) -> Arc<Compiled> {
        let (texts, clusters) = {
            let stores = self.hub.cache.read();
            (in_use(&stores), stores.clusters.clone())
        };
        let same_texts = texts.iter().map(String::as_str).eq(earlier.keys().map(AsRef::as_ref));
        let compiled = match same_texts {
            true => earlier,
            false => Arc::new(spawn_blocking(move || compile(texts, &earlier)).await.unwrap_or_default()),
        };
        self.memory.lock().judged.retain(|name, _| clusters.contains_key(name));
        for (name, cluster) in clusters {
            let before = self.memory.lock().judged.get(&name).cloned().unwrap_or_default();
            if same_texts && before.version == cluster.object.resource_version() {
                continue;
            }
            let (compiled, earlier) = (compiled.clone(), before.clone());
            if let Ok(judged) = spawn_blocking(move || judge(&cluster, &compiled, &earlier)).await {
                self.publish_verdicts(name, &before, judged);
            }
        }
        if !same_texts {
            self.wake_requiring();
        }
        compiled
    }

    /// A step waits for a verdict on every cluster that it is shown, also on one that has not opened its namespace.
    fn wake_requiring(&self) {
        let stores = self.hub.cache.read();
        let requiring = stores.applications.iter().filter(|(_, it)| requirements(&stores, it).next().is_some());
        self.wake_each(&stores, requiring.map(|(key, _)| key));
    }

    /// Steps the applications whose requirements have a new verdict.
    fn publish_verdicts(&self, name: ClusterName, before: &Judged, judged: Judged) {
        let new = judged.verdicts.iter().filter(|(text, verdict)| before.verdicts.get(*text) != Some(verdict));
        let new: BTreeSet<Arc<str>> = new.map(|(text, _)| text.clone()).collect();
        self.memory.lock().judged.insert(name.clone(), Arc::new(judged));
        if new.is_empty() {
            return;
        }
        let stores = self.hub.cache.read();
        let namespaces = stores.clusters.get(&name).into_iter().flat_map(|known| stores.namespaces_of(known));
        let held = stores.reach.held_by(&name).filter_map(|key| stores.applications.get_key_value(key));
        for (key, application) in namespaces.flat_map(|namespace| stores.applications_in(namespace)).chain(held) {
            if requirements(&stores, application).any(|requires| new.contains(requires.expression.as_str())) {
                self.to_step.add(key.clone());
            }
        }
    }
}
