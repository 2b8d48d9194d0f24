//! When the hub hears of a load balancer's address.

use anyhow::{Result, ensure};
use serde_json::json;
use transship_api::{
    ledger::{Endpoint, Stance},
    resources::Phase,
    wire::Report,
};
use transship_tests::{
    rig::{self, Fault},
    wait::eventually,
    web,
};

use super::dns::balance;
use crate::{reports::reports, subject::Subject};

#[test]
fn one_that_comes_while_the_pods_start_is_known_at_the_cut_over() -> Result<()> {
    rig::exclusive(async |rig| {
        let manifests = web::MANIFESTS.replace("type: NodePort", "type: LoadBalancer");
        let app = Subject::deploy_as(rig, "address", &["cloud-a"], &manifests).await?;
        let (tap, namespace) = (&rig.agent("onprem")?.tap, app.namespace.to_string());
        let first_under = async |stance: Stance| {
            eventually(&format!("endpoints under {stance:?}"), async || {
                let sent = tap.exchanges().into_iter().flat_map(|exchange| reports(&exchange, &app.namespace));
                let seen = sent.filter(|report| report.standing.want.stance == stance).filter_map(|report| report.seen);
                let endpoints: Vec<Endpoint> = seen.filter_map(|seen| seen.endpoints).flatten().collect();
                ensure!(!endpoints.is_empty(), "none was reported");
                Ok(endpoints[0].clone())
            })
            .await
        };
        let is_ready = |report: &Report| report.seen.as_ref().is_some_and(|seen| seen.ready);
        let unheard = tap.trap(Fault::DropRequest, move |exchange| reports(exchange, &namespace).iter().any(is_ready));

        app.send("C").await?;
        assert!(first_under(Stance::Start).await?.pending);
        balance(&app, "onprem", json!({"ip": "192.0.2.7"})).await?;
        drop(unheard);

        assert_eq!(first_under(Stance::Run).await?.addresses, ["192.0.2.7"]);
        app.migration(Phase::Succeeded, |_| true).await.map(drop)
    })
}
