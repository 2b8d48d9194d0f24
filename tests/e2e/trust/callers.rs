//! Every route with every kind of caller, on both listeners, and the limit on their rate.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use http::{Method, header};
use serde_json::{Value, json};
use transship_api::{ledger::Why, wire};
use transship_tests::{
    hub_api::{Answer, HubApi},
    ports,
    rig::{self, Rig},
};

use crate::{joiner::Joiner, subject::Subject, watching::cluster_is};

/// The columns of the table. The classifier is bound in one namespace, and the administrator uses a Basic password.
const CALLERS: [&str; 9] =
    ["none", "garbage", "nobody", "classifier", "viewer", "admin", "own agent", "other agent", "revoked agent"];

const OPEN: [u16; 9] = [200; 9];
const READERS: [u16; 9] = [401, 401, 403, 403, 200, 200, 403, 403, 401];

const fn agents(own: u16, other: u16) -> [u16; 9] {
    [401, 401, 403, 403, 403, 403, own, other, 401]
}

/// A route as the OpenAPI document names it, one request to it, and the status that each caller gets.
struct Row {
    method: Method,
    route: String,
    path: String,
    body: Option<Value>,
    statuses: [u16; 9],
}

fn table(bound: &Subject<'_>, foreign: &Subject<'_>, own: &Joiner) -> Result<Vec<Row>> {
    let at = |method, route: &str, path: &str, body, statuses| Row {
        method,
        route: route.into(),
        path: path.into(),
        body,
        statuses,
    };
    let get = |route, statuses| at(Method::GET, route, route, None, statuses);
    let post = |route, body, statuses| at(Method::POST, route, route, Some(body), statuses);
    let read = |app: &Subject<'_>, statuses| {
        at(Method::GET, "/applications/{namespace}/{name}", &format!("/applications/{}", app.key()), None, statuses)
    };
    let generate = |app: &Subject<'_>| json!({"input": {"parameters": {"applications": [app.key()]}}});
    let snapshots = format!("{}/{{namespace}}/{{name}}/{{id}}", wire::SNAPSHOTS);
    let snapshot = format!("{}/{}/unordered", wire::SNAPSHOTS, bound.key());
    let (facts, keys) = (json!({"dynamicFacts": {"tried": true}}), json!(own.keys()?));
    let uninvited = json!({"token": format!("edge.{}", "0".repeat(64)), "clusterUid": "edge", "keys": keys});
    let unknown_site = format!("{}?site=nowhere&against=nothing", wire::MAKE_OR_BUY);
    let (preview, system) = ("/systems/preview", json!(include_str!("../../../examples/system.yaml")));
    let (schemas, schema) = (format!("{}/{{digest}}", wire::SCHEMAS), format!("{}/unlisted", wire::SCHEMAS));
    Ok(vec![
        get("/", OPEN),
        get("/healthz", OPEN),
        get("/readyz", OPEN),
        get("/openapi.json", OPEN),
        post("/admission/requirements", json!({"request": {"uid": "1"}}), OPEN),
        get("/clusters", READERS),
        at(Method::GET, "/clusters/{id}", "/clusters/edge", None, READERS),
        at(
            Method::PATCH,
            "/clusters/{id}",
            "/clusters/edge",
            Some(facts),
            [401, 401, 403, 403, 403, 200, 200, 403, 401],
        ),
        post("/quotes", json!({"pods": [{"count": 1}]}), READERS),
        get(wire::FLEET_STATE, READERS),
        get(wire::COST, READERS),
        get(wire::SAVINGS, READERS),
        at(Method::GET, wire::MAKE_OR_BUY, &unknown_site, None, [401, 401, 403, 403, 404, 404, 403, 403, 401]),
        get("/catalogue", READERS),
        at(Method::GET, "/catalogue/{kind}", "/catalogue/Deployment.apps", None, READERS),
        at(Method::POST, preview, &format!("{preview}?namespace={}", foreign.namespace), Some(system), READERS),
        post("/classifications", bound.event("NC"), [401, 401, 403, 202, 403, 202, 403, 403, 401]),
        post("/classifications", foreign.event("NC"), [401, 401, 403, 403, 403, 202, 403, 403, 401]),
        read(bound, [401, 401, 403, 200, 200, 200, 403, 403, 401]),
        read(foreign, READERS),
        post(wire::GENERATOR, generate(bound), [401, 401, 403, 200, 200, 200, 403, 403, 401]),
        post(wire::GENERATOR, generate(foreign), READERS),
        post(wire::JOIN, uninvited, [401; 9]),
        at(Method::PUT, wire::KEYS, wire::KEYS, Some(keys), agents(204, 400)),
        at(Method::GET, wire::ORDERS, &format!("{}?boot=1", wire::ORDERS), None, agents(200, 200)),
        post(wire::REPORTS, json!({"session": "ended", "serial": 1, "reports": []}), agents(409, 409)),
        post(wire::ROOM, json!({"session": "ended", "serial": 1, "nodes": {}}), agents(409, 409)),
        post(wire::BIDS, json!({"session": "ended", "bids": []}), agents(409, 409)),
        post(wire::SYSTEM_REPORTS, json!({"session": "ended", "serial": 1, "reports": []}), agents(409, 409)),
        post(wire::SCHEMAS, json!({"digests": []}), agents(200, 200)),
        at(Method::PUT, &schemas, &schema, Some(json!({})), agents(409, 409)),
        at(Method::PUT, wire::METERING, wire::METERING, Some(json!({})), agents(204, 204)),
        at(Method::GET, &snapshots, &snapshot, None, agents(403, 403)),
        at(Method::PUT, &snapshots, &snapshot, Some(json!({})), agents(403, 403)),
        get(wire::RELAY_COURSE, [401; 9]),
        get(wire::RELAY_PARTS, [401; 9]),
        at(Method::PUT, wire::RELAY_PARTS, wire::RELAY_PARTS, Some(json!({})), [401; 9]),
    ])
}

/// What `--agent-listen` answers in place of the table's statuses, for a route that it does not serve.
fn kept_from_agents(row: &Row) -> Option<u16> {
    match row.route.as_str() {
        "/healthz" | "/readyz" => None,
        "/clusters/{id}" => (row.method == Method::GET).then_some(405),
        route => (!route.starts_with("/agent/")).then_some(404),
    }
}

async fn statuses(api: &HubApi, row: &Row, tokens: &[Option<String>; 9]) -> Result<Vec<u16>> {
    let mut statuses = Vec::new();
    for (caller, token) in CALLERS.into_iter().zip(tokens) {
        let request = api.with_token(None).request(row.method.clone(), &row.path);
        let request = match token {
            Some(token) if caller == "admin" => request.basic_auth("anybody", Some(token)),
            Some(token) => request.bearer_auth(token),
            None => request,
        };
        let answer = Answer::of(row.body.iter().fold(request, |request, body| request.json(body))).await?;
        assert!(answer.status.is_success() || answer.body["reason"].is_string(), "{caller} {}: {answer:?}", row.path);
        statuses.push(answer.status.as_u16());
    }
    Ok(statuses)
}

/// The token of a new ServiceAccount in the hub's cluster, after a binding of this kind to a role of the chart.
async fn account(rig: &Rig, namespace: &str, name: &str, binding: Option<&str>) -> Result<String> {
    let hub = rig.fleet().hub();
    hub.kubectl(&["create", "serviceaccount", name, "-n", namespace]).await?;
    if let Some(binding) = binding {
        let (role, subject) =
            (format!("--clusterrole=transship-{name}"), format!("--serviceaccount={namespace}:{name}"));
        hub.kubectl(&["create", binding, namespace, &role, &subject, "-n", namespace]).await?;
    }
    hub.token(namespace, name).await
}

#[test]
fn every_route_answers_every_caller_as_the_table_says() -> Result<()> {
    rig::exclusive(async |rig| {
        let port = ports::reserve()?;
        let for_agents = format!("{}:{port}", rig.fleet().hub().fabric_address());
        rig.hub().process.restart_with(|launch| launch.set("--agent-listen", &for_agents)).await?;
        rig.hub_ready(rig.hub()).await?;
        let deploy = |prefix| Subject::small(rig, prefix, "cloud-a");
        let (bound, foreign) = tokio::try_join!(deploy("bound"), deploy("foreign"))?;
        tokio::try_join!(bound.declare(json!({})), foreign.declare(json!({})))?;
        let join = |name| Joiner::joined(rig, name);
        let (own, other, revoked) = tokio::try_join!(join("edge"), join("other"), join("revoked"))?;
        rig.transship(&["revoke", "revoked"]).await?;
        cluster_is(rig, "revoked", Why::Revoked).await?;
        let (nobody, classifier, viewer) = tokio::try_join!(
            account(rig, &bound.namespace, "nobody", None),
            account(rig, &bound.namespace, "classifier", Some("rolebinding")),
            account(rig, &bound.namespace, "viewer", Some("clusterrolebinding")),
        )?;
        let (garbage, admin) = ("not.a.token".to_owned(), rig.fleet().hub().admin_token().to_owned());
        let known = [garbage, nobody, classifier, viewer, admin, own.token()?, other.token()?, revoked.token()?];
        let tokens = std::array::from_fn(|column| Some(known[column.checked_sub(1)?].clone()));
        let (rows, api) = (table(&bound, &foreign, &own)?, rig.api());

        for row in &rows {
            let Row { method, path, .. } = row;
            assert_eq!(statuses(&api, row, &tokens).await?, row.statuses, "{method} {path} by {CALLERS:?}");
            let expected = kept_from_agents(row).map_or(row.statuses, |status| [status; 9]);
            let found = statuses(&api.at(&format!("https://{for_agents}")), row, &tokens).await?;
            assert_eq!(found, expected, "{method} {path} at --agent-listen by {CALLERS:?}");
        }

        let document = api.get("/openapi.json").await?.with_status(200)?;
        let mut documented = BTreeSet::new();
        for (route, methods) in document["paths"].as_object().context("the document has no paths")? {
            let methods = methods.as_object().into_iter().flat_map(|methods| methods.keys());
            documented.extend(methods.map(|method| format!("{} {route}", method.to_uppercase())));
        }
        assert_eq!(rows.iter().map(|row| format!("{} {}", row.method, row.route)).collect::<BTreeSet<_>>(), documented);
        Ok(())
    })
}

#[test]
fn a_caller_over_its_rate_is_told_when_to_return_and_holds_up_nobody_else() -> Result<()> {
    rig::exclusive(async |rig| {
        let agent = Joiner::joined(rig, "edge").await?;
        rig.hub().process.restart_with(|launch| launch.set("--rate-limit", 2)).await?;
        rig.hub_ready(rig.hub()).await?;
        let ask = || rig.api().request(Method::GET, "/clusters").send();
        assert_eq!(ask().await?.status(), 200);

        let answers = futures::future::try_join_all((0..40).map(|_| ask())).await?;

        assert!(answers.iter().all(|answer| [200, 429].contains(&answer.status().as_u16())), "{answers:?}");
        let limited = answers.iter().find(|answer| answer.status() == 429).context("nothing was limited")?;
        let pause = limited.headers().get(header::RETRY_AFTER).context("it has no Retry-After")?.to_str()?.parse()?;
        agent.api(rig)?.get(&format!("{}?boot=1", wire::ORDERS)).await?.with_status(200)?;
        rig.api().get("/healthz").await?.with_status(200)?;
        tokio::time::sleep(std::time::Duration::from_secs(pause)).await;
        assert_eq!(ask().await?.status(), 200);
        Ok(())
    })
}
