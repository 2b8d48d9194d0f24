//! The source serves on until a Webhook that may be used has accepted.

use std::cell::Cell;

use anyhow::Result;
use serde_json::json;
use transship_api::{
    ledger::Why,
    resources::{MigrationStatus, Phase},
};
use transship_tests::{rig, wait::eventually};

use super::receiver::{PRIVATE, Receiver};
use crate::subject::Subject;

#[test]
fn a_move_waits_while_its_webhook_is_for_others_or_refuses() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "refused", &["cloud-a"]).await?;
        let (receiver, pods) = (Receiver::start(&app).await?, app.pods("cloud-a").await?);
        let (calls, accepting) = (Cell::new(0), Cell::new(false));
        let blocked = async |cause: &str| {
            let says = |shown: &MigrationStatus| shown.code == Some(Why::NotSwitched) && shown.reason.contains(cause);
            app.migration(Phase::Blocked, says).await
        };
        receiver.open_to("another-team").await?;
        let story = async {
            app.declare(json!({"cutOver": {"webhook": &*app.namespace}})).await?;
            app.apply("Migration", "away", json!({"application": "web", "to": ["cloud-b"]})).await?;
            blocked("is not for the namespace").await?;
            assert_eq!((calls.get(), receiver.phases().len()), (0, 0));

            receiver.open_to(&app.namespace).await?;
            let shown = blocked("answered 503").await?;
            assert_eq!((app.pods("cloud-a").await?, app.running_in("cloud-a").await?), (pods, 2));
            assert!(!json!([shown, app.status().await?]).to_string().contains(PRIVATE));

            accepting.set(true);
            app.migration(Phase::Succeeded, |_| true).await?;
            app.settles_in(&["cloud-b"]).await
        };

        let answer = async |_: &_| {
            calls.set(calls.get() + 1);
            Ok(accepting.get())
        };
        receiver.answering(answer, story).await?;

        let endpoints = json!(app.status().await?.endpoints);
        assert_eq!(json!([endpoints[0]["cluster"], endpoints[0]["object"]]), json!(["cloud-b", "Service/web"]));
        assert!(!rig.hub().process.log()?.contains(PRIVATE));
        receiver.remove().await
    })
}

#[test]
fn webhooks_and_releases_are_checked_and_are_not_for_everybody() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, namespace) = (rig.fleet().hub(), rig.namespace("webhook-rights").await?);
        let example = include_str!("../../../examples/traffic.yaml");
        let dry_run = ["apply", "--dry-run=server", "--validate=strict", "--filename=-"];
        hub.tool("kubectl", &dry_run, example).await?;
        for (right, wrong, named) in [("https:", "http:", "plainHttp"), ("[shop]", "[]", "allNamespaces")] {
            let refusal = hub.tool("kubectl", &dry_run, &example.replace(right, wrong)).await.unwrap_err();
            assert!(format!("{refusal:#}").contains(named), "{refusal:#}");
        }

        hub.create_namespace(&namespace).await?;
        let releaser = "transship-data-releaser";
        let roles = ["admin", "transship-classifier", "transship-operator", releaser];
        for role in roles {
            hub.kubectl(&["create", "rolebinding", role, "--clusterrole", role, "--user", role, "-n", &namespace])
                .await?;
        }
        let may =
            async |role, kind| hub.kubectl(&["auth", "can-i", "create", kind, "--as", role, "-n", &namespace]).await;
        eventually("the last binding to take effect", async || may(releaser, "datareleases.transship.dev").await)
            .await?;
        for role in roles {
            assert_eq!(may(role, "datareleases.transship.dev").await.is_ok(), role == releaser, "{role}");
            assert!(may(role, "webhooks.transship.dev").await.is_err(), "{role}");
        }
        Ok(())
    })
}
