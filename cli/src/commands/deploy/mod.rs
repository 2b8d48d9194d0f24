//! `transship deploy`. Each step first looks at what an earlier run has left, so it can be run again at any point.

mod bundle;
mod declare;
mod object;
#[cfg(test)]
mod tests;
mod upload;

use anyhow::{Context, Result, bail, ensure};
use kube::{Api, ResourceExt};
use serde_json::json;
use transship_api::{
    AppKey, ClusterName, Environment, Namespace, Span,
    ledger::Step,
    listed,
    resources::{ClassificationSpec, Migration, MigrationSpec, Phase},
};

use self::{bundle::Bundle, upload::Trust};
use super::following::{conclude, follow, is_stuck, request, title};
use crate::{
    hub::{Hub, create, edit, if_permitted, list},
    manifests::Files,
    output::{Format, note},
    target::Target,
};

/// On a Migration that deploys: the fingerprint of the files and the options.
const DEPLOYS: &str = "transship.dev/deploys";

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.required(true)))]
pub struct Deploy {
    /// The default name is that of the Application in the files, else of their only workload, else of the namespace.
    #[arg(value_name = "NS/APP")]
    application: Option<AppKey>,
    #[command(flatten)]
    files: Files,
    /// The namespace, without NS/APP. The default is the one in the files, else the kubeconfig's.
    #[arg(short, long, env = "TRANSSHIP_NAMESPACE", value_name = "NS")]
    namespace: Option<Namespace>,
    /// Read NS as the workloads' namespace in this environment.
    #[arg(long, env = "TRANSSHIP_ENVIRONMENT")]
    environment: Option<Environment>,
    /// Classify it before anything is sealed.
    #[arg(long, env = "TRANSSHIP_CLASS")]
    class: Option<String>,
    /// The whole placement. The default is the best clusters.
    #[arg(long, env = "TRANSSHIP_TO", value_name = "CLUSTER", value_delimiter = ',')]
    to: Vec<ClusterName>,
    /// Only have the destinations check the objects.
    #[arg(long, env = "TRANSSHIP_DRY_RUN")]
    dry_run: bool,
    /// How long to follow it.
    #[arg(long, env = "TRANSSHIP_TIMEOUT", default_value = "15m", value_name = "DURATION")]
    timeout: Span,
    #[command(flatten)]
    trust: Trust,
}

impl Deploy {
    pub async fn run(self, hub: &Hub, output: Format) -> Result<()> {
        let Self { application, files, namespace, environment, class, to, dry_run, timeout, trust } = self;
        let (bundle, sealer) = (Bundle::new(files.read()?)?, trust.sealer()?);
        bundle.skipped.iter().for_each(|skipped| note(format!("passed over {skipped}")));
        let application =
            application.map_or_else(|| bundle.key(namespace.as_ref(), hub.client.default_namespace()), Ok)?;
        ensure!(namespace.is_none_or(|it| it == application.namespace), "--namespace and {application} disagree");
        let target = Target { application, environment };
        let located = target.locate(hub).await?;
        let (key, api) = (&located.key, hub.within(&located.key.namespace));
        bundle.check_place(key, located.workload_namespace().unwrap_or(&target.application.namespace))?;
        let objects = bundle.contents(&key.name)?;
        let given = class.map(|classification| ClassificationSpec { classification, sequence: None, time: None });
        let event = given.or(bundle.event()?);
        let fingerprint = bundle.fingerprint(&json!([event, to]));
        for cluster in &to {
            if_permitted(hub.cluster(cluster).await)?;
        }

        let mut earlier: Vec<Migration> = if located.application.is_some() { list(&api).await? } else { Vec::new() };
        earlier.retain(|it| it.spec.application == key.name && it.spec.deploy.is_some() && !it.spec.dry_run);
        let same = |it: &&Migration| it.annotations().get(DEPLOYS) == Some(&fingerprint);
        let mut open = earlier.iter().filter(|it| !it.phase().has_ended() && !it.spec.abort && !dry_run);
        let resumed = open.clone().find(same);
        let homes = located.application.as_ref().and_then(|it| it.status.as_ref()).map(|status| &status.clusters);
        if let Some(homes) = homes.filter(|homes| !homes.is_empty() && resumed.is_none()) {
            let done = earlier.iter().filter(same).find(|it| it.phase() == Phase::Succeeded);
            return deployed_before(key, homes, done, output);
        }
        let mut migration = match resumed {
            Some(resumed) => {
                note("An earlier run has begun this. If it has sealed the Secrets, its values stand.");
                resumed.clone()
            }
            None => {
                if let Some(running) = open.find(|it| is_at_work(it)) {
                    bail!("{} is deploying other files; wait for it, or `transship abort {key}`", title(running));
                }
                for abandoned in earlier.iter().filter(|it| !it.phase().has_ended() && !dry_run) {
                    withdraw(&api, abandoned).await?;
                }
                let site = declare::declare(hub, &located, &bundle, event, timeout).await?;
                bundle.check_place(key, &site.namespace)?;
                let deploy = Some(bundle.summary());
                let mut asked =
                    request(MigrationSpec { application: key.name.clone(), to, dry_run, abort: false, deploy });
                asked.annotations_mut().insert(DEPLOYS.to_owned(), fingerprint);
                create(&api, &asked).await?
            }
        };
        let supply = async |migration: &Migration| sealer.supply(hub, migration, &objects).await;
        let followed = follow(&api, &mut migration, timeout, supply).await;
        // Without this command it could not go on by itself, as a move does.
        if migration.status.as_ref().is_some_and(is_stuck) && !is_at_work(&migration) {
            withdraw(&api, &migration).await?;
            migration.status.iter_mut().for_each(|shown| shown.phase = Phase::RolledBack);
        }
        followed.and_then(|()| conclude(key, migration, timeout, output))
    }
}

/// Whether it has its manifests and needs nobody.
fn is_at_work(migration: &Migration) -> bool {
    let step = migration.status.as_ref().and_then(|status| status.step);
    step.is_some_and(|step| step > Step::Plan) && migration.awaited_upload().is_none()
}

async fn withdraw(api: &Api<Migration>, migration: &Migration) -> Result<()> {
    let abort = |present: Option<&Migration>| present.map(|_| json!({"spec": {"abort": true}})).context("it is gone");
    edit(api, &migration.name_any(), abort).await.map(drop).with_context(|| format!("cannot end {}", title(migration)))
}

/// A pipeline that brings a change must not be told that all is well.
fn deployed_before(key: &AppKey, homes: &[ClusterName], done: Option<&Migration>, output: Format) -> Result<()> {
    let homes = listed(homes);
    let Some(done) = done else {
        bail!("{key} runs in {homes} already; apply changes in the cluster that `transship where {key}` prints first");
    };
    let said = format!("{key} was deployed from these files, and is in {homes}. Secrets' values are not compared.");
    output.show(done, |page| page.line(said))
}
