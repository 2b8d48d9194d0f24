//! On premise on `C`, and back on `NC`.

use anyhow::Result;
use http::Method;
use k8s_openapi::api::events::v1::Event;
use kube::{Api, api::ListParams};
use serde_json::json;
use transship_api::{
    ledger::{Step, Why},
    resources::{CLEARED, Copies, PURGED, Phase, Truth},
};
use transship_tests::{hub_api::Answer, rig, wait::eventually, web};

use crate::subject::{CLOUDS, Subject, clusters_of};

#[test]
fn an_application_in_both_clouds_goes_on_premise_and_back_ten_times() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "round-trip", &["cloud-a", "cloud-b", "staging"]).await?;
        let namesake = app.likeness("staging").await?;
        let post = async |destination: &str| {
            let (namespace, application) = (&*app.namespace, web::NAME);
            let form = json!({"namespace": namespace, "application": application, "destination": destination, "environment": "default"});
            Answer::of(rig.api().request(Method::POST, "/classifications?wait=240s").form(&form))
                .await?
                .with_status(200)
        };
        let answers_from = async |cluster: &str| {
            if !rig.fleet().lacks_real_nodes() {
                assert_eq!(web::answer(rig.cluster(cluster)?, &app.namespace).await?, format!("Hello from {cluster}"));
            }
            anyhow::Ok(())
        };

        for _ in 0..10 {
            for cloud in CLOUDS {
                assert_eq!(app.running_in(cloud).await?, 2);
            }
            let answer = post("C").await?;
            for cloud in CLOUDS {
                assert_eq!(app.running_in(cloud).await?, 0, "cleared while it runs in {cloud}");
            }
            assert_eq!((&answer["cleared"], &answer["ready"]), (&json!(true), &json!(true)));
            assert_eq!((clusters_of(&answer), app.copies().await?), (vec!["onprem".to_owned()], vec!["onprem"]));
            answers_from("onprem").await?;

            let answer = post("NC").await?;
            assert_eq!(clusters_of(&answer), CLOUDS);
            assert_eq!((app.copies().await?, app.running_in("onprem").await?), (CLOUDS.to_vec(), 0));
            answers_from("cloud-a").await?;
            answers_from("cloud-b").await?;
        }

        assert_eq!(app.application().await?.spec.copies, Some(Copies::Count(2)));
        assert_eq!(app.likeness("staging").await?, namesake);
        Ok(())
    })
}

#[test]
fn a_first_unclassified_event_adopts_and_moves_nothing() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "first-nc", &["onprem"]).await?;
        let pods = app.pods("onprem").await?;

        assert_eq!(clusters_of(&app.classify("nc").await?), ["onprem"]);

        assert_eq!(app.pods("onprem").await?, pods);
        assert!(app.migrations().await?.is_empty());
        Ok(())
    })
}

#[test]
fn a_classification_made_with_kubectl_moves_it_and_every_step_is_recorded() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "kubectl", &["cloud-a"]).await?;

        app.apply("Classification", web::NAME, json!({"classification": "premise"})).await?;

        app.condition(CLEARED, Truth::True, Why::Confirmed).await?;
        assert_eq!(app.running_in("cloud-a").await?, 0);
        app.condition(PURGED, Truth::True, Why::Confirmed).await?;
        let shown = app.migration(Phase::Succeeded, |_| true).await?;
        let steps: Vec<Step> = shown.steps.iter().map(|step| step.name).collect();
        let expected = [
            Step::Plan,
            Step::Snapshot,
            Step::Check,
            Step::Start,
            Step::Ready,
            Step::CutOver,
            Step::Retire,
            Step::Confirm,
        ];
        assert_eq!(steps, expected);
        assert!(shown.steps.iter().all(|step| step.finished >= Some(step.started)));
        assert_eq!(
            json!(shown.refusals.iter().map(|it| (it.reason, it.count)).collect::<Vec<_>>()),
            json!([["Forbidden", 2]])
        );
        let events = Api::<Event>::namespaced(rig.fleet().hub().client(), &app.namespace);
        eventually("an Event for every step", async || {
            let reasons: Vec<_> =
                events.list(&ListParams::default()).await?.into_iter().filter_map(|it| it.reason).collect();
            anyhow::ensure!(
                expected.iter().all(|step| reasons.contains(&format!("{step:?}"))),
                "there are {reasons:?}"
            );
            Ok(())
        })
        .await
    })
}

#[test]
fn stop_first_never_has_containers_in_two_clusters() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "stop-first", &["cloud-a"]).await?;
        app.declare(json!({"strategy": "StopFirst"})).await?;
        let watch = async {
            loop {
                // The destination is looked at first: the source's containers can only end meanwhile.
                if app.running_in("onprem").await? > 0 {
                    return app.running_in("cloud-a").await;
                }
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
        };

        let (_, at_the_source) = tokio::try_join!(app.classify("C"), watch)?;

        assert_eq!(at_the_source, 0);
        app.migration(Phase::Succeeded, |shown| shown.steps.iter().any(|step| step.name == Step::Stop)).await?;
        assert_eq!(app.running_in("onprem").await?, 2);
        Ok(())
    })
}
