//! The Helm charts of this checkout.

use crate::{fleet::Cluster, process::output};
use anyhow::Result;
use serde_json::Value;

pub const HUB: &str = "transship-hub";
pub const AGENT: &str = "transship-agent";
/// Where the hub and the agents are installed.
pub const NAMESPACE: &str = "transship-system";

pub fn path(chart: &str) -> String {
    xtask::workspace().join("charts").join(chart).display().to_string()
}

/// The objects that `helm template` makes of a chart.
pub async fn render(chart: &str, namespace: &str, values: &Value) -> Result<Vec<Value>> {
    let mut helm = xtask::tools::command("helm");
    helm.args(["template", chart, &path(chart), "--namespace", namespace, "--values=-"]);
    documents(&output(helm, &values.to_string()).await?)
}

/// Like [`render`], with a cluster that the templates can look into. It changes nothing there.
pub async fn preview(cluster: &Cluster, chart: &str, namespace: &str, values: &Value) -> Result<Vec<Value>> {
    let arguments =
        ["template", chart, &path(chart), "-n", namespace, "--values=-", "--dry-run=server", "--take-ownership"];
    documents(&cluster.tool("helm", &arguments, &values.to_string()).await?)
}

/// The objects in a YAML stream.
pub fn documents(yaml: &str) -> Result<Vec<Value>> {
    let mut documents: Vec<Value> = serde_saphyr::from_str_multiple(yaml)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// `helm upgrade --install`. With `wait`, it returns when the pods are ready.
pub async fn install(cluster: &Cluster, chart: &str, namespace: &str, values: &Value, wait: bool) -> Result<()> {
    let folder = path(chart);
    let mut arguments =
        vec!["upgrade", "--install", chart, &folder, "-n", namespace, "--create-namespace", "--values=-"];
    if wait {
        arguments.extend(["--wait", "--timeout=3m"]);
    }
    cluster.tool("helm", &arguments, &values.to_string()).await.map(drop)
}
