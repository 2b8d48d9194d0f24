//! A destination that lacks the application's namespace.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use transship_tests::{rig, wait::eventually};

use super::{add, assert_lines, deployed, dry_run, get, move_to};

const AGENTS_ROLE: &str = "clusterrole/transship-agent-transship-system";

#[test]
fn a_missing_namespace_blocks_unless_the_agent_may_create_it() -> Result<()> {
    // It takes a right from the agent.
    rig::exclusive(async |rig| {
        let (app, onprem) = (deployed(rig, "missing", "").await?, rig.cluster("onprem")?);
        let namespace = format!("namespace/{}", app.namespace);
        onprem.kubectl(&["delete", &namespace]).await?;
        app.declare(json!({})).await?;
        let rule = json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["create"]});
        let role = get(&app, "onprem", AGENTS_ROLE).await?;
        let index = role["rules"].as_array().and_then(|rules| rules.iter().position(|it| *it == rule));
        let path = format!("/rules/{}", index.context("the agent may not create namespaces")?);
        let patch = async |edit: Value| {
            onprem.kubectl(&["patch", AGENTS_ROLE, "--type=json", "--patch", &json!([edit]).to_string()]).await
        };
        let findings = async |blockers: usize| {
            eventually(&format!("a dry run with {blockers} blockers"), async || {
                let findings = dry_run(&app, "onprem").await?;
                ensure!(findings.blockers.len() == blockers, "it found {findings:?}");
                Ok(findings)
            })
            .await
        };

        patch(json!({"op": "remove", "path": path})).await?;
        let refused = findings(1).await;
        patch(add(&path, rule)).await?;

        assert_lines(&refused?.blockers, &[&[&app.namespace, "create it, or let the agent"]]);
        assert_lines(&findings(0).await?.warnings, &[&[&app.namespace, "does not exist here yet"]]);
        assert_eq!(get(&app, "onprem", &namespace).await?, Value::Null);
        move_to(&app, "onprem").await
    })
}
