//! A fleet that fills the pages: simulated agents with applications, and made-up prices for every cluster.

use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::{sync::watch, task::JoinSet};
use transship_api::{AppKey, resources::Site};
use transship_tests::{
    bench::simulated::{Activity, Agent, Cluster, Link, Network, usual_copy},
    rig::{Rig, TEST_LABEL},
};

use crate::moves::choice::set_spec;

const ENVIRONMENT: &str = "production";
/// Name, location, region, and how many applications it runs.
const CLUSTERS: [(&str, &str, &str, usize); 6] = [
    ("eu-central", "cloud", "Frankfurt", 12),
    ("us-east", "cloud", "Virginia", 17),
    ("depot-lyon", "edge", "Lyon", 4),
    ("port-rotterdam", "edge", "Rotterdam", 8),
    ("dc-geneva", "onpremise", "Geneva", 10),
    ("dc-zurich", "onpremise", "Zurich", 15),
];
pub const APPLICATIONS: usize = 66;
const TEAMS: [&str; 6] = ["shop", "media", "depot", "freight", "health", "payments"];
const NAMES: &str = "api auth billing cache catalog checkout events gateway invoices ledger mail orders reports \
    search sessions tracking worker";

/// Its agents run until it is dropped, and its applications stay until the rig is restored.
pub struct Showcase {
    _running: (JoinSet<Result<()>>, watch::Sender<Activity>),
}

fn object(kind: &str, name: &str, spec: Value) -> String {
    json!({"apiVersion": "transship.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}).to_string()
}

impl Showcase {
    pub async fn open(rig: &Rig) -> Result<Self> {
        let (hub, network) = (rig.fleet().hub(), Network::to(rig)?);
        for (name, core, control_plane) in [("rented", 0.14, 0.1), ("owned", 0.06, 0.0)] {
            let units = json!([{"resource": "cpu", "hourlyPrice": core}, {"resource": "memory", "hourlyPrice": 0.005}]);
            let spec = json!({"currency": "USD", "units": units, "controlPlane": control_plane});
            hub.apply("default", &object("PriceList", name, spec)).await?;
        }
        let pricing = |is_rented| json!({"priceList": if is_rented { "rented" } else { "owned" }});
        let real = rig.agents().iter().map(|agent| agent.cluster.name());
        try_join_all(real.map(|name| set_spec(rig, name, json!({"pricing": pricing(name.starts_with("cloud"))}))))
            .await?;

        let (mut running, activity) = (JoinSet::new(), watch::Sender::new(Activity::None));
        for ((name, location, region, applications), team) in CLUSTERS.into_iter().zip(TEAMS) {
            let (mut cluster, mut declared) = (Cluster::default(), String::new());
            cluster.meters_pods = true;
            cluster.open.names.insert(team.parse()?);
            for name in NAMES.split(' ').take(applications) {
                let key = AppKey { namespace: team.parse()?, name: name.parse()? };
                cluster.copies.insert(key.clone(), usual_copy(&key)?);
                declared += &object("Application", name, json!({}));
            }
            let agent = Agent::new(Link::new(&network, name.parse()?, Duration::ZERO)?, cluster);
            agent.join(rig, &["--environment", ENVIRONMENT, "--label", &format!("location={location}")]).await?;
            set_spec(rig, name, json!({"pricing": pricing(location == "cloud"), "facts": {"region": region}})).await?;
            running.spawn(agent.run(activity.subscribe()));
            rig.reported(name, team, "api").await?;
            let site = Site { environment: ENVIRONMENT.parse()?, namespace: team.parse()? };
            let mut metadata = json!({"name": site.hub_namespace()?, "labels": site.labels()});
            metadata["labels"][TEST_LABEL] = json!("true");
            let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
            hub.apply(site.hub_namespace()?.as_str(), &format!("{namespace}{declared}")).await?;
        }
        Ok(Self { _running: (running, activity) })
    }
}
