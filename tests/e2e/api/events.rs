//! `POST /classifications`: its forms, its order, and what it refuses.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};
use transship_tests::{hub_api::Answer, rig, web};

use crate::subject::{Subject, clusters_of, never_ready_in};

fn with(mut event: Value, field: &str, value: Value) -> Value {
    event[field] = value;
    event
}

#[test]
fn a_bad_event_is_refused_with_its_cause_and_changes_nothing() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "bad-events", &["cloud-a"]).await?;
        let event = || app.event("C");
        let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(70), "]".repeat(70));
        let table = [
            ("", with(event(), "application", json!("nothing")).to_string(), 404, "nothing"),
            ("", with(event(), "environment", json!("staging")).to_string(), 404, "staging"),
            ("", with(event(), "namespace", json!("../x")).to_string(), 400, "namespace"),
            ("", app.event("purple").to_string(), 400, "purple"),
            ("", with(event(), "sequence", json!(-1)).to_string(), 400, "-1"),
            ("", r#"{"namespace": "#.to_owned(), 400, "JSON"),
            ("", with(event(), "padding", json!("x".repeat(70_000))).to_string(), 413, "64 KiB"),
            ("", "x".repeat(8 << 20), 413, "64 KiB"),
            ("", deep, 400, "64 levels"),
            ("?wait=soon", event().to_string(), 400, "soon"),
        ];

        for (query, body, status, cause) in table {
            let request = rig.api().request(Method::POST, &format!("/classifications{query}"));
            let answer = Answer::of(request.header("content-type", "application/json").body(body)).await?;
            assert!(
                answer.status == status && answer.body["reason"].to_string().contains(cause),
                "{cause}: {answer:?}"
            );
        }

        let stranger = rig.api().with_token(None).request(Method::POST, "/classifications").body(vec![0; 8 << 20]);
        assert_eq!(Answer::of(stranger).await?.status, 401, "a refusal reaches a client that is still sending");
        assert!(rig.fleet().hub().kubectl(&["get", "namespace", &app.namespace]).await.is_err());
        assert_eq!(rig.api().get(&format!("/applications/{}", app.key())).await?.status, 404);
        Ok(())
    })
}

#[test]
fn namesakes_in_two_environments_must_be_told_apart() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "namesakes", &["cloud-a", "staging"]).await?;

        let ambiguous = rig.api().post("/classifications", &app.event("C")).await?.with_status(409)?;
        let staged = with(app.event("C"), "environment", json!("staging"));
        rig.api().post("/classifications", &staged).await?.with_status(202)?;

        assert!(ambiguous["reason"].to_string().contains("default, staging"), "{ambiguous}");
        // Staging has no cluster on premise, and production's is not its own.
        transship_tests::wait::eventually("the staged move to be blocked", async || {
            let answer =
                rig.api().get(&format!("/applications/{}?environment=staging", app.key())).await?.with_status(200)?;
            anyhow::ensure!(answer["reason"].to_string().contains("no cluster can take it"), "it is {answer}");
            assert_eq!((&answer["cleared"], clusters_of(&answer)), (&json!(false), vec!["staging".to_owned()]));
            Ok(())
        })
        .await?;
        assert_eq!(app.copies().await?, ["cloud-a"]);
        assert!(app.application().await.is_err());
        Ok(())
    })
}

#[test]
fn the_highest_sequence_wins_in_every_form() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::deploy(rig, "sequence", &["onprem"]).await?;
        let numbered = |class, sequence: u64| with(app.event(class), "sequence", json!(sequence));
        let cloud_event = json!({"specversion": "1.0", "id": "1", "type": "classified", "source": "scanner", "data": numbered("C", 7)});
        let post = rig
            .api()
            .request(Method::POST, "/classifications?wait=240s")
            .header("content-type", "application/cloudevents+json");

        let first = Answer::of(post.body(cloud_event.to_string())).await?.with_status(200)?;

        assert_eq!((&first["classification"], &first["sequence"]), (&json!("classified"), &json!(7)));
        for late in [numbered("NC", 6), numbered("NC", 7)] {
            assert_eq!(app.send_and_wait(&late, "60s").await?.with_status(409)?["classification"], "classified");
        }
        assert_eq!(app.send_and_wait(&numbered("c", 7), "60s").await?.with_status(200)?, first);
        assert!(app.apply("Classification", web::NAME, json!({"classification": "NC", "sequence": 3})).await.is_err());

        let hub = rig.fleet().hub();
        hub.kubectl(&["delete", "classification", web::NAME, "-n", &app.namespace]).await?;
        app.apply("Classification", web::NAME, json!({"classification": "NC", "sequence": 3})).await?;
        let refused = [
            "wait",
            "--for=jsonpath={.status.accepted}=false",
            "classification/web",
            "-n",
            &app.namespace,
            "--timeout=240s",
        ];
        hub.kubectl(&refused).await?;
        assert_eq!(json!(app.status().await?.classification), "classified");
        assert_eq!(app.copies().await?, ["onprem"]);
        Ok(())
    })
}

#[test]
fn a_later_event_overtakes_a_waiting_one_in_the_middle_of_its_move() -> Result<()> {
    rig::shared(async |rig| {
        if rig.fleet().lacks_real_nodes() {
            return Ok(());
        }
        let app = Subject::deploy_as(rig, "overtaken", &["cloud-a"], &never_ready_in("onprem")).await?;
        let (pods, event) = (app.pods("cloud-a").await?, app.event("C"));
        let reverse = async {
            let starting = |status: &transship_api::resources::ApplicationStatus| {
                status.ledger.moving().is_some_and(|it| it.step() == transship_api::ledger::Step::Ready)
            };
            app.until("to start on premise", starting).await?;
            app.classify("NC").await
        };

        let (waited, _) = tokio::try_join!(app.send_and_wait(&event, "240s"), reverse)?;

        assert_eq!(waited.with_status(409)?["cleared"], false);
        app.settles_in(&["cloud-a"]).await?;
        assert_eq!(app.pods("cloud-a").await?, pods);
        Ok(())
    })
}
