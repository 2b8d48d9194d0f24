//! Components that are operators' custom resources.

use anyhow::{Result, ensure};
use k8s_openapi::api::{apps::v1::Deployment, discovery::v1::EndpointSlice};
use kube::{
    Api,
    api::{DynamicObject, ListParams, PostParams},
};
use serde_json::{Value, json};
use transship_api::resources::{CLEARED, Certainty, Secondary, SystemStatus};
use transship_tests::{operators::Operator, rig, tiers, wait::eventually};

use super::{
    WEB,
    graph::{Graph, component},
    link,
};
use crate::watching::{comes, stays};

/// The only cloud that has the operators.
const CLOUD: &str = "cloud-b";
const REAL: &str = "example-keycloak";
/// Its name is only similar.
const DECOY: &str = "example-keycloak-demo";
/// Its name fits as well as the real one's, so only a user can tell that it is somebody else's.
const TWIN: &str = "keycloak-example";
const LOGIN: usize = 1;

/// web calls login, a Keycloak, which calls sessions, a Cache of this version.
fn spec(version: &str) -> Result<Value> {
    let mut web = tiers::spec()?["components"][WEB].take();
    tiers::set_variable(&mut web["manifest"], "NEXT", "shop-login")?;
    let login = Operator::Keycloak.manifest("example", json!({"version": "1", "next": "shop-sessions"}));
    let sessions = Operator::Cache.manifest("sessions", json!({"version": version}));
    Ok(json!({
        "components": [
            web,
            {"name": "login", "manifest": login, "classification": "NC"},
            {"name": "sessions", "manifest": sessions},
        ],
        "links": [link("web", "login"), link("login", "sessions")],
    }))
}

/// Other people's Deployments, which are made with the Keycloak, score as well as its own, and answer at the same port.
async fn make_decoys(shop: &Graph<'_>) -> Result<()> {
    let (client, kind) = (shop.cluster(CLOUD)?.client(), Operator::Keycloak.resource());
    let keycloaks = Api::<DynamicObject>::namespaced_with(client.clone(), shop.namespace(), &kind);
    let deployments = Api::<Deployment>::namespaced(client, shop.namespace());
    eventually("the Keycloak", async || Ok(keycloaks.get("example").await?)).await?;
    for (name, maker) in [(TWIN, "helm"), (DECOY, "another-controller")] {
        let decoy = serde_json::from_value(tiers::deployment(name, &json!({"instance": name}), None)?)?;
        deployments.create(&PostParams { field_manager: Some(maker.into()), dry_run: false }, &decoy).await?;
    }
    Ok(())
}

fn is_decoy(pod: &str) -> bool {
    pod.starts_with(DECOY) || pod.starts_with(TWIN)
}

fn secondary<'s>(status: &'s SystemStatus, of: &str, deployment: &str) -> Option<&'s Secondary> {
    component(status, of)?.secondaries.iter().find(|it| it.object == format!("Deployment/{deployment}"))
}

/// The pods that login's Service leads to.
async fn behind_login(shop: &Graph<'_>) -> Result<Vec<String>> {
    let slices = Api::<EndpointSlice>::namespaced(shop.cluster(CLOUD)?.client(), shop.namespace());
    let slices = slices.list(&ListParams::default().labels("kubernetes.io/service-name=shop-login")).await?;
    Ok(slices.into_iter().flat_map(|slice| slice.endpoints).filter_map(|it| it.target_ref?.name).collect())
}

async fn serves_in(shop: &Graph<'_>, home: &'static str) -> Result<()> {
    shop.settles_together(&[home]).await?;
    shop.passes(&[("web", home), (REAL, home), ("sessions-store", home)]).await
}

#[test]
fn what_operators_make_is_recognised_bound_and_moved_and_decoys_are_left_alone() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let (shop, cloud, onprem) = (Graph::new(rig, "operated").await?, rig.cluster(CLOUD)?, rig.cluster("onprem")?);
        let _operators = tokio::try_join!(
            Operator::Cache.install(cloud),
            Operator::Cache.install(onprem),
            Operator::Keycloak.install(cloud),
            Operator::Keycloak.install(onprem),
        )?;
        shop.is_refused(&spec("latest")?, &["sessions", "version"]).await?;

        let sound = spec("1")?;
        tokio::try_join!(shop.apply(&sound), make_decoys(&shop))?;

        serves_in(&shop, CLOUD).await?;
        let expected = [
            ("sessions", "sessions-store", Certainty::Owned, "owner"),
            ("login", REAL, Certainty::Verified, "score"),
            ("login", TWIN, Certainty::Guessed, "score"),
        ];
        shop.until("to show its evidence", |status| {
            expected.iter().all(|(of, deployment, certainty, word)| {
                secondary(status, of, deployment)
                    .is_some_and(|it| it.certainty == *certainty && it.evidence.contains(word))
            })
        })
        .await?;
        shop.kubectl(CLOUD, &["rollout", "status", "deployment", DECOY]).await?;
        let behind = behind_login(&shop).await?;
        assert!(behind.len() == 1 && !is_decoy(&behind[0]), "the Service leads to {behind:?}");

        shop.set_healthy(CLOUD, REAL, false).await?;
        shop.signals(&["web"], &["login"]).await?;
        shop.set_healthy(CLOUD, REAL, true).await?;
        shop.signals(&[], &[]).await?;
        let mut upgraded = spec("2")?;
        shop.apply(&upgraded).await?;
        shop.was_told("shop-login", "sessions").await?;
        serves_in(&shop, CLOUD).await?;
        assert!(shop.get(CLOUD, "deployment/sessions-store").await?["spec"].to_string().contains(r#""value":"2""#));

        shop.app.apply("Migration", "astray", json!({"application": "shop-sessions", "to": ["cloud-a"]})).await?;
        eventually("the cluster without the operators to be refused", async || {
            let told = shop.get("hub", "migration/astray").await?["status"].to_string();
            ensure!(told.contains("Cache") || told.contains("Keycloak"), "the Migration says {told}");
            Ok(())
        })
        .await?;
        assert!(shop.has_no_deployment_in(&["cloud-a"]).await?);
        shop.kubectl("hub", &["delete", "migration/astray"]).await?;

        let mut decoys = shop.running(CLOUD)?;
        decoys.retain(|pod| is_decoy(pod));
        shop.send("login", "C").await?;

        serves_in(&shop, "onprem").await?;
        assert_eq!((decoys.len(), &shop.running(CLOUD)?), (2, &decoys), "the decoys, and only they, run in the cloud");
        comes("the guess to be why login is not cleared", async || {
            let conditions = shop.application("shop-login").await?.conditions;
            ensure!(!conditions.holds(CLEARED), "it is cleared");
            Ok(conditions.get(CLEARED).is_some_and(|cleared| cleared.message.contains(TWIN)))
        })
        .await?;
        upgraded["components"][LOGIN]["rejected"] = json!([format!("Deployment/{TWIN}")]);
        shop.apply(&upgraded).await?;
        comes("login to be cleared", async || Ok(shop.application("shop-login").await?.conditions.holds(CLEARED)))
            .await?;
        stays("the decoys alone run in the cloud", async || Ok(shop.running(CLOUD)? == decoys)).await?;
        assert!(!shop.running("onprem")?.iter().any(|pod| is_decoy(pod)));
        Ok(())
    })
}
