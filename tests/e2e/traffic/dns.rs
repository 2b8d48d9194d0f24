//! The DNSEndpoint that ExternalDNS reads.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Service;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde_json::{Value, json};
use transship_api::resources::{DNS_ZONES, Phase};
use transship_tests::{rig, wait::eventually, web};

use crate::subject::Subject;

const NAME: &str = "www.shop.example";

#[test]
fn records_follow_a_move_within_the_zones_and_leave_other_peoples_alone() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, manifests) = (rig.fleet().hub(), web::MANIFESTS.replace("type: NodePort", "type: LoadBalancer"));
        hub.apply("default", include_str!("dns-endpoint-crd.yaml")).await?;
        hub.established("dnsendpoints.externaldns.k8s.io").await?;
        let app = Subject::deploy_as(rig, "dns", &["cloud-a"], &manifests).await?;
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("externaldns.k8s.io", "v1alpha1", "DNSEndpoint"));
        let api = Api::<DynamicObject>::namespaced_with(hub.client(), &app.namespace, &kind);
        let published =
            async || anyhow::Ok(api.get_opt(web::NAME).await?.map(|it| it.data["spec"]["endpoints"].clone()));
        let record = |kind: &str, target: &str| {
            Some(json!([{"dnsName": NAME, "recordType": kind, "recordTTL": 60, "targets": [target]}]))
        };
        let becomes = async |wanted: Option<Value>| {
            eventually(&format!("the records to be {wanted:?}"), async || {
                let found = published().await?;
                ensure!(found == wanted, "they are {found:?}");
                Ok(())
            })
            .await
        };
        let refused = async |cause: &str| {
            app.until(&format!("to warn: {cause}"), |status| status.warnings.iter().any(|it| it.contains(cause))).await
        };
        balance(&app, "cloud-a", json!({"ip": "192.0.2.1"})).await?;

        app.declare(json!({"cutOver": {"dns": [{"name": NAME}]}})).await?;
        refused("outside the DNS zones").await?;
        assert_eq!(published().await?, None);

        let mut foreign = DynamicObject::new(web::NAME, &kind);
        foreign.data = json!({"spec": {"endpoints": record("A", "192.0.2.99")}});
        api.create(&Default::default(), &foreign).await?;
        hub.kubectl(&["annotate", "namespace", &app.namespace, &format!("{DNS_ZONES}=shop.example")]).await?;
        refused("was not made by the hub").await?;
        assert_eq!(published().await?, record("A", "192.0.2.99"));
        api.delete(web::NAME, &Default::default()).await?;
        becomes(record("A", "192.0.2.1")).await?;

        app.apply("Migration", "away", json!({"application": "web", "to": ["cloud-b"]})).await?;
        app.until("to wait for an address", |status| status.endpoints.iter().any(|it| it.endpoint.pending)).await?;
        assert_eq!((published().await?, app.running_in("cloud-a").await?), (record("A", "192.0.2.1"), 2));
        balance(&app, "cloud-b", json!({"hostname": "lb.cloud-b.example"})).await?;
        app.migration(Phase::Succeeded, |_| true).await?;
        assert_eq!(published().await?, record("CNAME", "lb.cloud-b.example"));
        assert_eq!(api.get(web::NAME).await?.metadata.owner_references, None);

        app.declare(json!({})).await?;
        becomes(None).await
    })
}

/// Does what a cloud's controller of load balancers would.
pub(super) async fn balance(app: &Subject<'_>, cluster: &str, address: Value) -> Result<()> {
    let services = Api::<Service>::namespaced(app.rig.cluster(cluster)?.client(), &app.namespace);
    let status = Patch::Merge(json!({"status": {"loadBalancer": {"ingress": [address]}}}));
    services.patch_status(web::NAME, &PatchParams::default(), &status).await?;
    Ok(())
}
