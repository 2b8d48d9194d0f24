//! The API server accepts every resource that the manual and `examples/` show, and Helm every set of values.
//!
//! A block that shows a part says of what after its `yaml`: a kind, as in `yaml Application`, or a chart.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use transship_tests::{
    charts::{self, AGENT, HUB},
    fleet::Cluster,
    manual::{self, Block},
    rig,
};

const VERSION: &str = "transship.dev/v1alpha1";

/// `create` would refuse a name that the rig uses, and `apply` would merge with that object. So each gets a new name.
async fn dry_run(hub: &Cluster, mut objects: Vec<Value>) -> Result<()> {
    objects.retain(|object| object["apiVersion"] == VERSION);
    let stream = objects.iter_mut().map(|object| {
        let name = format!("shown-{}", object["metadata"]["name"].as_str().unwrap_or("example"));
        object["metadata"]["name"] = json!(name);
        object["metadata"]["namespace"] = json!("default");
        format!("{object}\n")
    });
    let stream: String = stream.collect();
    if !stream.is_empty() {
        hub.tool("kubectl", &["create", "--dry-run=server", "--validate=strict", "--filename=-"], &stream).await?;
    }
    Ok(())
}

async fn check(hub: &Cluster, block: &Block, part_of: &str) -> Result<()> {
    let mut documents = charts::documents(&block.code)?;
    if [HUB, AGENT].contains(&part_of) {
        let mut values = crate::charts::least_values(part_of);
        for (key, value) in documents.first().and_then(Value::as_object).context("it holds no values")? {
            values[key] = value.clone();
        }
        return charts::render(part_of, charts::NAMESPACE, &values).await.map(drop);
    }
    for document in &mut documents {
        if !part_of.is_empty() {
            (document["apiVersion"], document["kind"]) = (json!(VERSION), json!(part_of));
        }
        ensure!(document["apiVersion"].is_string(), "say after `yaml` of which kind or chart it is a part");
    }
    dry_run(hub, documents).await
}

#[test]
fn every_example_passes_a_strict_dry_run() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, mut outcomes) = (rig.fleet().hub(), Vec::new());
        let misspelt = json!({"apiVersion": VERSION, "kind": "Application", "spec": {"copys": 2}});
        assert!(dry_run(hub, vec![misspelt]).await.is_err_and(|error| format!("{error:#}").contains("copys")));

        for page in manual::pages()? {
            for block in &page.blocks {
                let Some(part_of) = block.info.strip_prefix("yaml") else { continue };
                let place = format!("{}, under \"{}\"", page.path.display(), block.heading);
                outcomes.push(check(hub, block, part_of.trim()).await.context(place));
            }
        }
        for file in manual::files_in("examples", "yaml")? {
            let objects = charts::documents(&std::fs::read_to_string(xtask::workspace().join(&file))?)?;
            outcomes.push(dry_run(hub, objects).await.context(file.display().to_string()));
        }
        assert!(outcomes.len() > 20, "only {} examples were found", outcomes.len());
        let mistakes: Vec<_> = outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
        assert!(mistakes.is_empty(), "{}", mistakes.join("\n\n"));
        Ok(())
    })
}
