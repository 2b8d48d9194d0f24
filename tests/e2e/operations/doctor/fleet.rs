//! What `transship doctor` finds in the hub's cluster.

use std::{path::Path, process::Command};

use anyhow::Result;
use serde_json::{Value, json};
use transship_tests::{
    charts::{self, NAMESPACE},
    fleet::Cluster,
    rig::{self, Rig},
    wait::eventually,
};

use super::{Diagnosis, deaf_address};
use crate::watching::nowhere;

fn doctor(kubeconfig: &Path) -> Command {
    let mut command = Command::new("transship");
    command.arg("doctor").env("KUBECONFIG", kubeconfig);
    command
}

pub async fn examine(rig: &Rig) -> Result<Diagnosis> {
    Diagnosis::of(&mut doctor(&rig.fleet().hub().kubeconfig())).await
}

/// Gives a binding to nobody until the doctor tells of it, and gives it back whatever comes of that.
async fn unbound(rig: &Rig, cluster: &Cluster, binding: &str, account: &str, text: &str) -> Result<Diagnosis> {
    let bind = async |name: &str| {
        let patch = json!([{"op": "replace", "path": "/subjects/0/name", "value": name}]).to_string();
        cluster.kubectl(&["patch", binding, "-n", NAMESPACE, "--type=json", "-p", &patch]).await
    };
    bind("nobody").await?;
    let told = eventually("the doctor to miss a right", async || {
        let told = examine(rig).await?;
        told.has("FAULT rights", text)?;
        Ok(told)
    });
    let told = told.await;
    bind(account).await.and(told)
}

#[test]
fn the_wrong_cluster_and_a_users_missing_rights_are_explained() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, folder, (_bound, deaf)) = (rig.fleet().hub(), tempfile::tempdir()?, deaf_address()?);
        let with = async |server, token: &str| {
            let file = folder.path().join("kubeconfig");
            std::fs::write(&file, hub.kubeconfig_for(server, token)?)?;
            Diagnosis::of(&mut doctor(&file)).await
        };
        with(deaf, hub.admin_token()).await?.has_only("kubernetes", "check that it is up")?;
        with(hub.api_address(), "outdated").await?.has_only("rights", "log in again")?;
        with(hub.api_address(), &hub.token("default", "default").await?)
            .await?
            .has_only("rights", "transship-viewer")?;
        Diagnosis::of(&mut doctor(&rig.cluster("cloud-a")?.kubeconfig())).await?.has_only("hub", "install the hub")?;
        let mut proxied = doctor(&hub.kubeconfig());
        proxied.env("HTTPS_PROXY", format!("http://{deaf}")).env_remove("NO_PROXY").env_remove("no_proxy");
        Diagnosis::of(&mut proxied).await?.has_only("proxy", "to NO_PROXY")
    })
}

#[test]
fn missing_prices_labels_agents_and_rights_are_explained() -> Result<()> {
    rig::exclusive(async |rig| {
        let hub = rig.fleet().hub();
        let sound = examine(rig).await?;
        println!("{}", sound.0);
        sound.is_sound()?.has("ok hub", "plans")?.has("ok clusters", "4 in all")?.has("ok rights", "the hub has")?;
        sound.has("WARNING prices", "cloud-a, cloud-b, staging: there are no prices")?;
        let listed: Value = serde_json::from_str(&rig.transship(&["doctor", "-o", "json"]).await?)?;
        assert_eq!((&listed[0]["check"], &listed[0]["verdict"]), (&json!("kubernetes"), &json!("ok")));

        let pool = json!({"name": "large", "instanceType": "m9.large", "maxNodes": 3});
        for (name, spec) in
            [("cloud-a", json!({"pricing": {"priceList": "typo"}})), ("cloud-b", json!({"nodePools": [pool]}))]
        {
            hub.kubectl(&["patch", "tscluster", name, "--type=merge", "-p", &json!({"spec": spec}).to_string()])
                .await?;
        }
        let (version, metadata) = ("transship.dev/v1alpha1", json!({"name": "vault"}));
        let policy =
            json!({"apiVersion": version, "kind": "PlacementPolicy", "metadata": metadata, "spec": nowhere("5m")});
        hub.apply("default", &policy.to_string()).await?;
        rig.transship(&["join", "late", "--expires", "1ms"]).await?;
        rig.transship(&["join", "awaited"]).await?;
        rig.transship(&["pause", "--for", "1h"]).await?;

        examine(rig)
            .await?
            .has("WARNING hub", "paused until")?
            .has("FAULT prices", "cloud-a: there is no PriceList typo")?
            .has("WARNING prices", "cloud-b: there is no price for the pool large")?
            .has("WARNING policies", "vault: no cluster")?
            .has("FAULT clusters", "late: the join token expired")?
            .has("WARNING clusters", "awaited: invited")?;

        rig.transship(&["resume"]).await?;
        let agent = rig.agent("staging")?;
        agent.process.restart_with(|launch| launch.set("--refresh-facts", "1s")).await?;
        let binding = format!("clusterrolebinding/{}-{NAMESPACE}", charts::AGENT);
        unbound(rig, &agent.cluster, &binding, charts::AGENT, "staging: the agent may not read").await?;
        rig.hub().process.stop().await?;
        let told = unbound(rig, hub, "rolebinding/transship-hub", charts::HUB, "may not get leases").await?;
        told.has("FAULT hub", "no replica plans")?.has("FAULT address", "--public-url").map(drop)
    })
}
