//! A user sees and does what Kubernetes allows them, and no more.

use anyhow::Result;
use http::Method;
use serde_json::json;
use transship_tests::{browser::Browser, hub_api::Answer, rig};

use crate::subject::Subject;

#[test]
fn a_viewer_of_one_namespace_sees_only_that_and_changes_nothing() -> Result<()> {
    rig::shared(async |rig| {
        let deploy = |prefix| Subject::small(rig, prefix, "cloud-a");
        let (own, foreign, browser) = tokio::try_join!(deploy("viewed"), deploy("hidden"), Browser::start(rig))?;
        tokio::try_join!(own.declare(json!({})), foreign.declare(json!({})))?;
        let (hub, namespace) = (rig.fleet().hub(), &*own.namespace);
        let account = format!("--serviceaccount={namespace}:default");
        hub.kubectl(&["create", "rolebinding", "view", "--clusterrole=transship-viewer", &account, "-n", namespace])
            .await?;
        let token = hub.token(namespace, "default").await?;
        browser.open("/").await?;
        browser.sign_in(&token).await?;

        browser.sees("tbody tr", namespace).await?;
        assert_eq!(browser.texts("tbody tr").await?.len(), 1);
        assert_eq!(browser.texts("nav a").await?, ["Applications", "Moves", "Systems"]);
        browser.push("Classify a workload").await?;
        browser.fill("[name=workload]", &own.key()).await?;
        browser.fill("[name=classification]", "C").await?;
        browser.push("Classify").await?;
        browser.sees("dialog [role=alert]", "may not create").await?;
        browser.screenshot("refused").await?;
        browser.open(&format!("/#/applications/{}", own.key())).await?;
        browser.sees("h2", "Conditions").await?;
        assert!(browser.texts(".heading .button").await?.is_empty());
        browser.open(&format!("/#/canvas?namespace={namespace}")).await?;
        browser.sees("main", "Draw a System").await?;
        for (page, refusal) in [
            (format!("applications/{}", foreign.key()), "get applications"),
            ("fleet".to_owned(), "list clusters"),
            ("audit".to_owned(), "list auditsegments"),
        ] {
            browser.open(&format!("/#/{page}")).await?;
            browser.sees(".empty", &format!("may not {refusal}")).await?;
        }

        let (api, hidden) = (rig.api().with_token(Some(&token)), &*foreign.namespace);
        let system = json!({"spec": {"components": [{"name": "web", "application": "web"}]}});
        let read = |path: &str| (Method::GET, path.to_owned(), json!({}));
        for (method, path, body) in [
            (Method::POST, format!("applications/{}/moves", own.key()), json!({"to": [], "dryRun": false})),
            (Method::POST, format!("moves/{namespace}/any/abort"), json!({})),
            (Method::DELETE, format!("moves/{hidden}/any"), json!({})),
            (Method::POST, "clusters".to_owned(), json!({"name": "uninvited"})),
            (Method::POST, "clusters/cloud-a/drain".to_owned(), json!({})),
            (Method::DELETE, "clusters/cloud-a/drain".to_owned(), json!({})),
            (Method::PUT, format!("systems/{namespace}/any"), system.clone()),
            (Method::DELETE, format!("systems/{namespace}/any"), json!({})),
            (Method::PUT, "recipes/any".to_owned(), system),
            read("fleet/cloud-a"),
            read("costs"),
            read("classes"),
            read("workloads"),
            read("recipes/any"),
            read(&format!("moves/{hidden}/any")),
            read(&format!("systems/{hidden}/any")),
            read(&format!("moves?namespace={hidden}")),
            read(&format!("systems?namespace={hidden}")),
            read(&format!("applications?namespace={hidden}")),
        ] {
            let answer = Answer::of(api.request(method.clone(), &format!("/console/api/{path}")).json(&body)).await?;
            assert_eq!(answer.status, 403, "{method} {path}: {}", answer.body);
        }
        let namespaces = api.get("/console/api/namespaces").await?.with_status(200)?;
        assert_eq!(namespaces["items"].as_array().map(Vec::len), Some(1), "{namespaces}");
        assert!(own.migrations().await?.is_empty());
        browser.is_quiet_but_for(&[403]).await
    })
}
