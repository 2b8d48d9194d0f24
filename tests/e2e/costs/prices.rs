//! Importing prices, refreshing them, and the warnings about them.

use std::{fs, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use transship_tests::{
    rig::{self, Rig},
    wait::eventually,
};

use super::stand_in::StandIn;
use crate::moves::choice::set_spec;

async fn stored(rig: &Rig, name: &str) -> Result<Value> {
    Ok(serde_json::from_str(&rig.fleet().hub().kubectl(&["get", "pricelist", name, "-o", "json"]).await?)?)
}

async fn amend(rig: &Rig, name: &str, spec: Value) -> Result<()> {
    let patch = json!({"spec": spec}).to_string();
    rig.fleet().hub().kubectl(&["patch", "pricelist", name, "--type=merge", "-p", &patch]).await.map(drop)
}

/// Waits until `transship prices` has just so many warnings for a list, which hold these texts in turn.
async fn warned(rig: &Rig, name: &str, parts: &[&str]) -> Result<()> {
    eventually(&format!("the warnings {parts:?}"), async || {
        let all: Vec<Value> = serde_json::from_str(&rig.transship(&["prices", "-o", "json"]).await?)?;
        let list = all.iter().find(|list| list["name"] == name).context("the list is not shown")?;
        let warnings: Vec<String> = serde_json::from_value(list["warnings"].clone())?;
        let agree = warnings.len() == parts.len() && warnings.iter().zip(parts).all(|(it, part)| it.contains(part));
        ensure!(agree, "there are {warnings:?}");
        Ok(())
    })
    .await
}

fn azure(size: &str, price: f64, next: Option<&str>) -> Value {
    let item = json!({
        "currencyCode": "USD", "retailPrice": price, "armRegionName": "north", "armSkuName": size,
        "type": "Consumption", "serviceName": "Virtual Machines", "unitOfMeasure": "1 Hour",
    });
    json!({"Items": [item], "NextPageLink": next})
}

fn google(part: &str, unit: &str, nanos: u32, next: &str) -> Value {
    let tiers = json!([{"unitPrice": {"currencyCode": "USD", "nanos": nanos}}]);
    let sku = json!({
        "description": format!("N2 Instance {part} running in X"), "category": {"usageType": "OnDemand"},
        "serviceRegions": ["north"], "pricingInfo": [{"pricingExpression": {"usageUnit": unit, "tieredRates": tiers}}],
    });
    json!({"skus": [sku], "nextPageToken": next})
}

#[test]
fn an_import_follows_pages_keeps_the_users_terms_and_stores_all_or_nothing() -> Result<()> {
    rig::shared(async |rig| {
        let (hub, name) = (rig.fleet().hub(), "imported");
        let throttled = json!({"x-ms-ratelimit-retailprices-retry-after": 2});
        let rules = json!([
            {"when": "$skip=1", "status": 429, "headers": throttled, "once": true},
            {"when": "$skip=1", "body": azure("large", 0.4, None)},
            {"when": "/prices", "body": azure("small", 0.1, Some("/prices?$skip=1"))},
            {"when": "/half", "body": azure("small", 9.0, Some("/gone"))},
        ]);
        let server = StandIn::start(Command::new("python3"), &rules).await?;

        let both_streams = r#"transship prices import "$0" "$1/prices" 2>&1"#;
        let said = hub.tool("sh", &["-c", both_streams, name, &server.url], "").await?;
        for part in ["429 Too Many Requests; trying again in 2s", "/prices: page 2", "has 2 node"] {
            assert!(said.contains(part), "{said}");
        }

        let balancer = json!({"firstRules": 1, "furtherRule": 1, "firstRulesTogether": true, "incoming": 1});
        amend(rig, name, json!({"discounts": [{"percent": 10}], "loadBalancer": balancer})).await?;
        let import = async |text: &str| hub.tool("transship", &["prices", "import", name, "-"], text).await;
        import("\u{feff}Our prices\r\n\r\nInstance Type;REGION;Price;vCPU;Memory (GiB)\r\nsmall;north;0,15;2;8\r\n")
            .await?;
        import(r#"{"CPU": "0.03", "FirstFiveForwardingRulesCost": "2", "AdditionalForwardingRuleCost": "3"}"#).await?;
        let spec = stored(rig, name).await?["spec"].take();
        let nodes = json!([
            {"instanceType": "large", "region": "north", "hourlyPrice": 0.4},
            {"instanceType": "small", "region": "north", "hourlyPrice": 0.15, "cpu": "2", "memory": "8Gi"},
        ]);
        assert_eq!((&spec["nodes"], &spec["discounts"]), (&nodes, &json!([{"percent": 10}])));
        assert_eq!(spec["loadBalancer"], json!({"firstRules": 2, "furtherRule": 3, "firstRulesTogether": false}));

        let pool = json!({"nodePools": [{"name": "p", "minNodes": 3, "maxNodes": 2}]});
        let refusals = [
            (import("instance_type,price\na,1\nb,-1\n").await.err(), "line 3: hourly_price \"-1\" is negative"),
            (import("instance_type,price\na,1 USD\nb,1 EUR\n").await.err(), "line 3: this is in EUR"),
            (import("instance_type,price\na,€1\n").await.err(), "in EUR and the list's in USD"),
            (rig.transship(&["prices", "import", name, &format!("{}/half", server.url)]).await.err(), "page 2"),
            (amend(rig, name, json!({"nodes": [{}, {"hourlyPrice": -1}]})).await.err(), "spec.nodes[1].hourlyPrice"),
            (set_spec(rig, "staging", pool).await.err(), "spec.nodePools[0]"),
        ];
        for (error, part) in refusals {
            let error = format!("{:#}", error.context(part)?);
            assert!(error.contains(part), "{error}");
        }
        assert_eq!(stored(rig, name).await?["spec"], spec);

        hub.tool("transship", &["prices", "import", name, "-", "--replace"], "instance_type,price\nonly,0.5\n").await?;
        let spec = stored(rig, name).await?["spec"].take();
        assert_eq!(json!([spec["nodes"], spec["units"]]), json!([[{"instanceType": "only", "hourlyPrice": 0.5}], []]));
        hub.kubectl(&["delete", "pricelist", name]).await.map(drop)
    })
}

#[test]
fn the_hub_refreshes_from_allowed_addresses_and_warns_of_stale_and_missing_prices() -> Result<()> {
    rig::exclusive(async |rig| {
        let (hub, name, keys) = (rig.fleet().hub(), "refreshed", tempfile::tempdir()?);
        let catalog = |core: u32| {
            json!([
                {"when": "pageToken=two", "body": google("Ram", "GiBy.h", 5_000_000, "")},
                {"when": "/skus", "body": google("Core", "h", core, "two")},
            ])
        };
        let server = StandIn::start(hub.command("python3"), &catalog(30_000_000)).await?;
        let mut import = hub.command("transship");
        import.env("KUBECONFIG", hub.kubeconfig()).env("TRANSSHIP_API_KEY", "mine");
        import.args(["prices", "import", name, &format!("{}/v1/skus", server.url), "-"]);
        import.args(["--refresh-every=1d", "--refresh-key=google"]);
        transship_tests::process::output(import, "instance_type,cpu,memory_gib\nn2-standard-4,4,16\n").await?;
        let price = async || anyhow::Ok(stored(rig, name).await?["spec"]["nodes"][0]["hourlyPrice"].take());
        assert_eq!(price().await?, 0.2);
        warned(rig, name, &["is not among the hub's --price-sources"]).await?;

        amend(rig, name, json!({"imported": {"at": "2020-01-01T00:00:00Z"}})).await?;
        warned(rig, name, &["imported on 2020-01-01, over 30d ago", "--price-sources"]).await?;
        assert_eq!(server.requests()?, ["/v1/skus mine", "/v1/skus?pageToken=two mine"]);

        fs::write(keys.path().join("google"), "s3cret\n")?;
        server.answer(&json!([{"when": "/", "status": 400, "body": {"error": {"message": "s3cret has expired"}}}]))?;
        let (allowed, folder) = (format!("{}/v1", server.url), keys.path().display());
        rig.hub()
            .process
            .restart_with(|launch| launch.set("--price-sources", allowed).set("--price-keys", folder))
            .await?;
        warned(rig, name, &["2020-01-01", "400 Bad Request: *** has expired"]).await?;
        assert_eq!(price().await?, 0.2);

        server.answer(&catalog(20_000_000))?;
        amend(rig, name, json!({"discounts": [{"percent": 50}]})).await?;
        warned(rig, name, &[]).await?;
        assert_eq!(price().await?, 0.16);
        assert_eq!(server.requests()?[3..], ["/v1/skus s3cret", "/v1/skus?pageToken=two s3cret"]);
        assert!(!rig.hub().process.log()?.contains("s3cret"));

        let pool = json!({
            "name": "new", "instanceType": "n2-standard-4", "allocatable": {"cpu": "500", "pods": "9"}, "maxNodes": 1,
        });
        // Its last metering may hold volumes and load balancers of a namespace that was being deleted.
        rig.agent("staging")?.process.restart_with(|launch| launch.set("--meter-every", "1s")).await?;
        set_spec(rig, "staging", json!({"pricing": {"priceList": name}, "nodePools": [pool]})).await?;
        amend(rig, name, json!({"controlPlane": 0.1})).await?;
        let lacks = ["staging: it has no region", "nodes without an instance type", "no price for the pool new"];
        warned(rig, name, &lacks).await?;
        set_spec(rig, "staging", json!({"pricing": {"region": "north"}})).await?;
        eventually("a quote at the refreshed price less the discount", async || {
            let request = json!({"environment": "staging", "pods": [{"count": 1, "requests": {"cpu": "400"}}]});
            let answer = rig.api().post("/quotes", &request).await?.with_status(200)?;
            ensure!(answer["quotes"][0]["hourly"] == 0.08, "the answer is {answer}");
            Ok(())
        })
        .await
    })
}
