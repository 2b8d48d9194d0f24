//! The trail of a move: exported, verified offline, sent to a collector, and pruned.

use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::{Api, ResourceExt};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;
use transship_api::{
    audit::Record,
    resources::{AuditKind, AuditSegment},
};
use transship_tests::{
    rig::{self, Rig},
    wait::eventually,
};

use crate::{
    subject::Subject,
    watching::{audited, refused},
};

/// Verifies with a kubeconfig that names no cluster.
async fn verify(rig: &Rig, lines: &[String], head: &str) -> Result<Value> {
    let arguments = ["--kubeconfig=/dev/null", "audit", "verify", "-", "--head", head, "-o", "json"];
    Ok(serde_json::from_str(&rig.fleet().hub().tool("transship", &arguments, &lines.join("\n")).await?)?)
}

async fn export(rig: &Rig) -> Result<(Vec<String>, String)> {
    let lines: Vec<String> = rig.transship(&["audit", "export"]).await?.lines().map(str::to_owned).collect();
    let head = Record::parse(&lines[lines.len() - 1])?.hash;
    Ok((lines, head))
}

#[test]
fn an_export_tells_the_story_and_shows_tampering() -> Result<()> {
    rig::shared(async |rig| {
        let app = Subject::small(rig, "audited", "cloud-a").await?;
        app.classify("C").await?;
        assert_eq!(app.audited(AuditKind::EventReceived, "sent the classification").await?.actor, "admin");
        app.audited(AuditKind::Decided, "from cloud-a to onprem: Residency").await?;
        assert!(app.audited(AuditKind::Cleared, "classified").await?.details["milliseconds"].parse::<u64>()? > 0);
        let confirmed = app.audited(AuditKind::Confirmed, "cloud-a confirms").await?;
        let shown = rig.transship(&["audit", "--application", &app.key()]).await?;
        assert!(shown.contains(&confirmed.message) && !shown.contains("Cluster "), "{shown}");

        let (lines, head) = export(rig).await?;

        let verified = verify(rig, &lines, &head).await?;
        assert!(verified["statements"].as_u64() > Some(0) && verified["unanchored"] == 0, "{verified}");
        let at = lines.iter().position(|line| line.contains(&confirmed.id)).unwrap();
        let mut changed = lines.clone();
        changed[at] = changed[at].replace("cloud-a confirms", "cloud-b confirms");
        refused(verify(rig, &changed, &head).await, "it was changed")?;
        refused(verify(rig, &[&lines[..1], &lines[2..]].concat(), &head).await, "record")?;
        refused(verify(rig, &lines[..lines.len() - 1], &head).await, "the end was cut off")?;

        let mut forged = confirmed.clone();
        forged.details.insert("cluster".to_owned(), "cloud-b".to_owned());
        let forged = Record::after(Some(&Record::parse(&lines[at - 1])?), forged);
        let rehashed = [&lines[..at], &[forged.to_string()]].concat();
        refused(verify(rig, &rehashed, &forged.hash).await, &format!("record {}", forged.index))
    })
}

/// Refuses the first delivery, and keeps the lines of the others.
async fn collect(listener: TcpListener, received: Arc<Mutex<Option<Vec<String>>>>) -> Result<()> {
    loop {
        let (stream, _) = listener.accept().await?;
        let take = service_fn(async |request: Request<Incoming>| {
            let body = String::from_utf8(request.into_body().collect().await?.to_bytes().into())?;
            let mut received = received.lock();
            let kept = received.as_mut().map(|lines| lines.extend(body.lines().map(str::to_owned)));
            received.get_or_insert_default();
            let status = kept.map_or(StatusCode::SERVICE_UNAVAILABLE, |()| StatusCode::OK);
            anyhow::Ok(Response::builder().status(status).body(String::new())?)
        });
        http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), take).await?;
    }
}

#[test]
fn a_collector_gets_the_whole_chain_although_it_fails_at_first() -> Result<()> {
    rig::exclusive(async |rig| {
        let (listener, received) = (TcpListener::bind((rig.fleet().address(), 0)).await?, Arc::default());
        let url = format!("http://{}/records", listener.local_addr()?);
        let (_, head) = export(rig).await?;

        rig.hub().process.restart_with(|launch| launch.set("--audit-collector", url)).await?;

        let collecting = collect(listener, Arc::clone(&received));
        let complete = eventually("the collector to hold the trail", async || {
            let lines = received.lock().clone().unwrap_or_default();
            ensure!(verify(rig, &lines, &head).await?["first"] == 0, "its start is missing");
            Ok(())
        });
        tokio::select! { ended = collecting => ended, done = complete => done }
    })
}

#[test]
fn a_pruned_trail_accounts_for_its_start() -> Result<()> {
    rig::exclusive(async |rig| {
        let (app, segments) =
            (Subject::small(rig, "pruned", "cloud-a").await?, Api::<AuditSegment>::all(rig.fleet().hub().client()));
        eventually("the trail to fill a segment", async || {
            try_join_all((0..10).map(|_| app.send("NC"))).await?;
            let all = segments.list(&Default::default()).await?.items;
            ensure!(all.iter().filter(|segment| !segment.spec.records.is_empty()).count() > 1, "it has one");
            Ok(())
        })
        .await?;
        // A segment that was saved half full and pruned full would leave a gap when it is put back.
        app.classify("NC").await?;
        app.until("to have nothing left to audit", |status| status.journal.is_empty()).await?;
        rig.hub().process.stop().await?;
        let before = segments.list(&Default::default()).await?.items;

        rig.hub().process.restart_with(|launch| launch.set("--audit-keep", "1ms")).await?;

        let pruned = audited(rig, AuditKind::Pruned, "Audit trail", "older than 1ms").await?;
        let first = pruned.details["through"].parse::<u64>()? + 1;
        eventually("a shorter export that verifies", async || {
            let (lines, head) = export(rig).await?;
            let verified = verify(rig, &lines, &head).await?;
            ensure!(verified["first"] == first, "it is {verified}");
            Ok(())
        })
        .await?;

        // Other tests read the trail from its start.
        rig.hub().process.stop().await?;
        for segment in before {
            if segments.get_opt(&segment.name_any()).await?.is_none() {
                segments.create(&Default::default(), &AuditSegment::new(&segment.name_any(), segment.spec)).await?;
            }
        }
        Ok(())
    })
}
