//! The metrics, the alert rules and the dashboard, under a real Prometheus and its `promtool`.

use std::{
    collections::BTreeSet,
    fs,
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};
use transship_tests::{
    hub_api::Answer,
    ports,
    process::{Daemon, output},
    rig,
    wait::eventually,
};
use xtask::{servers, tools, workspace};

use crate::{
    subject::Subject,
    watching::{earlier_tests_are_gone, nowhere},
};

fn shipped(name: &str) -> PathBuf {
    workspace().join("charts/transship-hub/files").join(name)
}

/// Only root can fetch it.
fn lacks_prometheus() -> bool {
    let lacks = !tools::is_root() && !servers::prometheus("promtool").exists();
    lacks.then(|| eprintln!("skipped: Prometheus is not installed")).is_some()
}

async fn promtool(arguments: &[&str], input: &str) -> Result<String> {
    let mut command = Command::new(servers::prometheus("promtool"));
    command.current_dir(workspace()).args(arguments);
    output(command, input).await
}

/// Every text under this key, at any depth.
fn texts(tree: &Value, key: &str) -> Vec<String> {
    let children: Vec<&Value> = match tree {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    };
    tree[key]
        .as_str()
        .map(str::to_owned)
        .into_iter()
        .chain(children.into_iter().flat_map(|it| texts(it, key)))
        .collect()
}

fn texts_in(file: &str, key: &str) -> Result<Vec<String>> {
    let found = texts(&serde_saphyr::from_str(&fs::read_to_string(shipped(file))?)?, key);
    ensure!(!found.is_empty(), "{file} has no {key}");
    Ok(found)
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|it| it.starts_with("transship_")).collect()
}

fn start_prometheus(folder: &Path, listen: SocketAddr, targets: [SocketAddr; 2]) -> Result<Daemon> {
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [shipped("alerts.yaml")],
        "scrape_configs": [{"job_name": "transship", "static_configs": [{"targets": targets}]}],
    });
    fs::write(folder.join("config.yaml"), config.to_string())?;
    let mut command = Command::new(servers::prometheus("prometheus"));
    command.arg("--config.file").arg(folder.join("config.yaml")).arg("--storage.tsdb.path").arg(folder.join("data"));
    Daemon::start(command.arg(format!("--web.listen-address={listen}")), &folder.with_file_name("prometheus.log"))
}

#[tokio::test]
async fn each_alert_passes_its_test_and_is_in_the_manual() -> Result<()> {
    let tests = "tests/e2e/operations/alerts.test.yaml";
    for alert in texts_in("alerts.yaml", "alert")? {
        for file in [tests, "docs/operations.md"] {
            assert!(fs::read_to_string(workspace().join(file))?.contains(&alert), "{file} lacks {alert}");
        }
    }
    if !lacks_prometheus() {
        promtool(&["check", "rules", "--lint-fatal", "charts/transship-hub/files/alerts.yaml"], "").await?;
        promtool(&["test", "rules", tests], "").await?;
    }
    Ok(())
}

#[test]
fn prometheus_gets_what_the_alerts_and_the_dashboard_need_and_sees_an_overdue_stop() -> Result<()> {
    rig::exclusive(async |rig| {
        if lacks_prometheus() {
            return Ok(());
        }
        let (agent, folder) = (rig.agent("onprem")?, tempfile::tempdir_in(rig.folder())?);
        let of_hub = SocketAddr::new(rig.fleet().hub().fabric_address(), ports::reserve()?);
        let of_agent = SocketAddr::new(agent.cluster.api_address().ip(), ports::reserve()?);
        let of_prometheus = SocketAddr::from((Ipv4Addr::LOCALHOST, ports::reserve()?));
        earlier_tests_are_gone(rig).await?;
        rig.hub().process.restart_with(|launch| launch.set("--metrics-listen", of_hub)).await?;
        agent.process.restart_with(|launch| launch.set("--probe-listen", of_agent)).await?;
        rig.hub_ready(rig.hub()).await?;
        let _prometheus = start_prometheus(folder.path(), of_prometheus, [of_hub, of_agent])?;
        let at = |address: SocketAddr| rig.api().at(&format!("http://{address}")).with_token(None);
        let scrape = async |address| {
            let body = at(address).get("/metrics").await?.with_status(200)?;
            body.as_str().map(str::to_owned).context("it is no text")
        };
        let ask = async |query: &str| {
            let request = at(of_prometheus).request(Method::GET, "/api/v1/query").query(&[("query", query)]);
            let answer = Answer::of(request).await?.with_status(200)?;
            answer["data"]["result"].as_array().map(Vec::len).context("there is no result")
        };
        let holds = async |query: &str| {
            let found = eventually(query, async || ask(query).await?.checked_sub(1).context("it finds nothing"));
            found.await.map(drop)
        };

        let app = Subject::small(rig, "metered", "cloud-a").await?;
        app.classify("C").await?;
        app.settles_in(&["onprem"]).await?;
        holds(r#"transship_moves_total{cause="Residency",ending="Succeeded"} == 1"#).await?;
        holds("transship_time_to_cleared_seconds_count == 1 and transship_time_to_cleared_seconds_sum > 0").await?;
        holds("transship_agent_connected == 1").await?;
        let are_counted =
            "transship_stops_overdue == on () (count(transship_application_stop_overdue_seconds) or vector(0))";
        let overdue =
            format!(r#"transship_application_stop_overdue_seconds{{application="{}",cluster="onprem"}}"#, app.key());
        let own = format!(r#"transship_application_stop_overdue_seconds{{application="{}"}}"#, app.key());
        let is_on_time = format!("absent({own}) and on () transship_stops_overdue == 0");
        holds(&is_on_time).await?;
        for stray in ["/clusters/stray-1", "/stray-2"] {
            rig.api().get(stray).await?.with_status(404)?;
        }
        let class = app.own_policy(nowhere("1s")).await?;
        agent.tap.partition();
        app.send(class).await?;

        holds(&format!("{overdue} > 0 and on () {are_counted}")).await?;
        holds(r#"ALERTS{alertname="TransshipMoveBlocked"}"#).await?;
        holds(r#"ALERTS{alertname="TransshipAgentDisconnected"}"#).await?;
        let served = [scrape(of_hub).await?, scrape(of_agent).await?];
        for text in &served {
            promtool(&["check", "metrics"], text).await?;
            assert!(!text.contains("stray"), "a caller has added a series");
        }
        let (queries, manual) =
            (texts_in("dashboard.json", "expr")?, fs::read_to_string(workspace().join("docs/operations.md"))?);
        for name in metric_names(&[queries.join(" "), texts_in("alerts.yaml", "expr")?.join(" ")].join(" ")) {
            holds(name).await?;
        }
        for query in queries.iter().map(|query| query.replace("$__rate_interval", "1m")) {
            // A panel that filters by value may rightly be empty.
            let is_filtered = query.contains(" == ") || query.contains(" > ");
            if is_filtered { ask(&query).await.map(drop)? } else { holds(&query).await? }
        }
        let types = served.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("# TYPE"));
        for name in types.flat_map(metric_names).filter(|name| !name.starts_with("transship_cluster_")) {
            let short =
                ["transship_hub_", "transship_agent_", "transship_"].iter().find_map(|it| name.strip_prefix(it));
            assert!(short.is_some_and(|short| manual.contains(&format!("{short}`"))), "the manual lacks {name}");
        }

        agent.tap.heal();
        holds(&is_on_time).await
    })
}
