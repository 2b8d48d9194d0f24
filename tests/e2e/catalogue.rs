//! The real CRDs in `../shared/data/apps` fill the catalogue, and Systems are rendered against it. No operator runs.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};
use transship_api::wire::{SCHEMAS, schema_digest};
use transship_tests::{
    charts::NAMESPACE,
    fleet::Cluster,
    hub_api::Answer,
    rig::{self, Rig},
    wait::eventually,
};

use crate::{joiner::Joiner, watching::refused};

const OPERATORS: [&str; 2] = ["operator-cloudnative-pg", "operator-strimzi"];
const KINDS: [&str; 3] = ["Cluster.postgresql.cnpg.io", "Kafka.kafka.strimzi.io", "KafkaNodePool.kafka.strimzi.io"];
const CRDS: [&str; 3] = ["clusters.postgresql.cnpg.io", "kafkas.kafka.strimzi.io", "kafkanodepools.kafka.strimzi.io"];
const EXAMPLE: &str = include_str!("../../examples/recipe.yaml");
const STAGING: &str = "--environment=staging";

#[test]
fn real_crds_fill_the_catalogue_and_judge_what_is_rendered() -> Result<()> {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/apps"));
    if !folder.exists() {
        return Ok(writeln!(std::io::stderr(), "skipped: there is no ../shared/data/apps beside the checkout")?);
    }
    let (crds, samples) = files(folder)?;
    rig::exclusive(async |rig| {
        let (staging, namespace) = (rig.cluster("staging")?, rig.namespace("catalogue").await?);
        let outcome = async {
            let first = system(&objects(&samples[0])?);
            refused(render(rig, &first.to_string(), &[]).await, "component c0: Cluster/")?;
            for crd in &crds {
                staging.kubectl(&["apply", "--server-side", &format!("--filename={}", crd.display())]).await?;
            }
            the_kinds_are_listed(rig).await?;
            for sample in &samples {
                accepted(rig, staging, &namespace, &system(&objects(sample)?).to_string()).await?;
            }
            spoiled_values_are_refused(rig, staging, &namespace, &crds[0]).await?;
            recipes_are_rendered_saved_and_shared(rig, staging, &namespace).await?;
            only_a_listed_schema_is_taken_and_only_under_its_digest(rig).await?;
            withheld_schemas_leave_the_hub(rig, staging).await
        }
        .await;
        staging.kubectl(&[&["delete", "--ignore-not-found", "crds"], &CRDS[..]].concat()).await?;
        withhold(staging, "").await?;
        rig.fleet().hub().kubectl(&["delete", "--ignore-not-found", "recipes", "postgres", "pair"]).await?;
        outcome
    })
}

/// The files of CRDs, and those of sample resources.
fn files(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut all = Vec::new();
    for operator in OPERATORS {
        for entry in fs::read_dir(folder.join(operator))? {
            all.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|ending| ending == "yaml")));
        }
    }
    all.sort();
    Ok(all
        .into_iter()
        .partition(|path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"crd-"))))
}

/// The custom resources in a file.
fn objects(file: &Path) -> Result<Vec<Value>> {
    let mut all: Vec<Value> = serde_saphyr::from_multiple(&fs::read_to_string(file)?)?;
    all.retain(|object| object["apiVersion"].as_str().is_some_and(|version| version.contains('.')));
    ensure!(!all.is_empty(), "{} holds no custom resource", file.display());
    Ok(all)
}

/// One with a component for each object.
fn system(objects: &[Value]) -> Value {
    let components =
        objects.iter().enumerate().map(|(at, object)| json!({"name": format!("c{at}"), "manifest": object}));
    let spec = json!({"components": components.collect::<Vec<_>>()});
    json!({"apiVersion": "transship.dev/v1alpha1", "kind": "System", "metadata": {"name": "sample"}, "spec": spec})
}

async fn render(rig: &Rig, files: &str, flags: &[&str]) -> Result<String> {
    rig.fleet().hub().tool("transship", &[&["system", "render", "--file=-", STAGING], flags].concat(), files).await
}

async fn dry_run(cluster: &Cluster, namespace: &str, manifests: &str) -> Result<String> {
    let apply = ["apply", "--dry-run=server", "--validate=strict", "--output=name", "--filename=-", "-n", namespace];
    cluster.tool("kubectl", &apply, manifests).await
}

/// The names of the rendered objects, which the API server takes.
async fn accepted(rig: &Rig, cluster: &Cluster, namespace: &str, files: &str) -> Result<String> {
    dry_run(cluster, namespace, &render(rig, files, &[]).await?).await
}

async fn the_kinds_are_listed(rig: &Rig) -> Result<()> {
    for kind in KINDS {
        let path = format!("/catalogue/{kind}?environment=staging");
        let found = eventually(kind, async || rig.api().get(&path).await?.with_status(200)).await?;
        assert_eq!([&found["clusters"], &found["unmanaged"]], [&json!(["staging"]), &json!([])]);
        ensure!(found["schema"]["properties"]["spec"]["description"].is_string(), "{kind} has no descriptions");
    }
    let listed = rig.api().get("/catalogue?environment=staging").await?.with_status(200)?;
    let printed: Value = serde_json::from_str(&rig.transship(&["catalogue", STAGING, "-o=json"]).await?)?;
    assert_eq!((&listed["kinds"][0]["name"], &listed), (&json!("Deployment.apps"), &printed));
    let fields = rig.transship(&["catalogue", "kafka", STAGING, "--field=spec.kafka.listeners"]).await?;
    ensure!(fields.contains("spec.kafka.listeners.port"), "{fields}");
    let stranger = rig.fleet().hub().token("default", "default").await?;
    for path in ["/catalogue", "/catalogue/Deployment.apps"] {
        rig.api().with_token(Some(&stranger)).get(path).await?.with_status(403)?;
    }
    Ok(())
}

async fn spoiled_values_are_refused(rig: &Rig, cluster: &Cluster, namespace: &str, crd: &Path) -> Result<()> {
    let (postgres, own_crd) = ("postgresql.cnpg.io/v1", format!("--file={}", crd.display()));
    for (spec, expected) in [
        (json!({"instances": 0}), "spec.instances must be at least 1"),
        (json!({"instances": "two"}), "spec.instances must be a whole number"),
        (json!({"logLevel": "loud"}), "spec.logLevel must be one of"),
        (json!({"storage": {"sise": "1Gi"}}), "spec.storage.sise is not a known field"),
        (json!({"tablespaces": [{"storage": {}}]}), "spec.tablespaces[0].name is required"),
        (json!({"backup": {"retentionPolicy": "ever"}}), "spec.backup.retentionPolicy must match"),
    ] {
        let object = json!({"apiVersion": postgres, "kind": "Cluster", "metadata": {"name": "db"}, "spec": spec});
        ensure!(dry_run(cluster, namespace, &object.to_string()).await.is_err(), "the API server takes {spec}");
        let (system, expected) = (system(&[object]).to_string(), format!("component c0: Cluster/db: {expected}"));
        refused(render(rig, &system, &[]).await, &expected)?;
        refused(render(rig, &system, &["--offline", &own_crd]).await, &expected)?;
    }
    Ok(())
}

async fn recipes_are_rendered_saved_and_shared(rig: &Rig, cluster: &Cluster, namespace: &str) -> Result<()> {
    let names = accepted(rig, cluster, namespace, EXAMPLE).await?;
    assert_eq!(
        Vec::from_iter(names.lines()),
        ["cluster.postgresql.cnpg.io/db", "service/ledger-db", "cronjob.batch/probe"]
    );
    accepted(rig, cluster, namespace, include_str!("../../examples/system.yaml")).await?;
    let (rendered, script) = (render(rig, EXAMPLE, &[]).await?, render(rig, EXAMPLE, &["--operators"]).await?);
    let install =
        script.lines().find(|line| line.contains("helm upgrade --install cnpg")).context("no helm command")?;
    ensure!(rendered.contains(&format!("\n#   {install}\n")), "{rendered}");

    // No cluster is in this namespace's environment, so the hub deploys nothing.
    let hub = rig.fleet().hub();
    hub.create_namespace(namespace).await?;
    hub.kubectl(&["label", "namespace", namespace, "transship.dev/environment=nowhere"]).await?;
    hub.apply(namespace, EXAMPLE).await?;
    let key = format!("{namespace}/ledger");
    assert_eq!(rig.transship(&["system", "render", &key]).await?, rendered);
    ensure!(rig.transship(&["system", "status", &key]).await?.contains("runs in no cluster"));
    rig.transship(&["recipe", "save", "pair", &format!("--from={key}/db")]).await?;
    refused(rig.transship(&["recipe", "save", "pair", &format!("--from={key}/probe")]).await, "--replace")?;
    let shared = rig.transship(&["recipe", "export", "pair"]).await?;
    let mut user = system(&[]);
    user["spec"]["components"] = json!([{"name": "copy", "recipe": "pair"}]);
    let copy = render(rig, &format!("{shared}---\n{user}"), &["--offline"]).await?;
    ensure!(["name: copy", "instances: 2", install].iter().all(|part| copy.contains(part)), "{copy}");
    Ok(())
}

async fn only_a_listed_schema_is_taken_and_only_under_its_digest(rig: &Rig) -> Result<()> {
    let (agent, schema) = (Joiner::joined(rig, "edge").await?.api(rig)?, r#"{"type":"object"}"#);
    let digest = schema_digest(schema.as_bytes());
    let put = async |body: &'static str| {
        Answer::of(agent.request(Method::PUT, &format!("{SCHEMAS}/{digest}")).body(body)).await
    };
    put(schema).await?.with_status(409)?;
    let facts = json!({"dynamicFacts": {"customKinds": [{"apiVersion": "example.com/v1", "kind": "Bollard", "schema": digest}]}});
    Answer::of(agent.request(Method::PATCH, "/clusters/edge").json(&facts)).await?.with_status(200)?;
    put(r#"{"type":"string"}"#).await?.with_status(400)?;
    put(schema).await?.with_status(204)?;
    assert_eq!(rig.api().get("/catalogue/Bollard").await?.with_status(200)?["schema"].to_string(), schema);
    Ok(())
}

async fn withhold(cluster: &Cluster, facts: &str) -> Result<()> {
    let data = json!({"facts.yaml": format!("withhold: [{facts}]")});
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "transship-facts"}, "data": data});
    cluster.apply(NAMESPACE, &settings.to_string()).await
}

async fn withheld_schemas_leave_the_hub(rig: &Rig, cluster: &Cluster) -> Result<()> {
    let own = json!({"spec": {"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "title": "own"}}}]}});
    let stored = async || rig.api().get("/clusters/staging").await?.with_status(200);
    cluster.kubectl(&["patch", "crd", CRDS[0], "--type=merge", &format!("--patch={own}")]).await?;
    eventually("the changed schema", async || {
        let found = rig.api().get(&format!("/catalogue/{}?environment=staging", KINDS[0])).await?.with_status(200)?;
        ensure!(found["schema"]["title"] == "own", "it is the old one");
        Ok(())
    })
    .await?;
    let facts = stored().await?["dynamicFacts"]["customKinds"].take();
    let kind = facts.as_array().into_iter().flatten().find(|kind| kind["apiVersion"] == "postgresql.cnpg.io/v1");
    let name = format!("kindschema/{}", kind.and_then(|kind| kind["schema"].as_str()).context("it has no digest")?);

    withhold(cluster, "customKinds").await?;

    rig.fleet().hub().kubectl(&["wait", "--for=delete", "--timeout=240s", &name]).await?;
    ensure!(stored().await?["dynamicFacts"]["customKinds"].is_null(), "the fact is still there");
    Ok(())
}
