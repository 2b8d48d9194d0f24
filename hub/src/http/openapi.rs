//! The OpenAPI document. Its schemas come from the types that the routes read and write.

use std::sync::LazyLock;

use axum::Json;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};
use transship_api::{
    AppName, ClusterName, Environment, Namespace, SnapshotId, Span,
    identity::PublicKeys,
    ledger::Decision,
    resources::Saving,
    wire::{self, *},
};

pub async fn get() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(document);
    Json(&DOCUMENT)
}

struct Builder {
    schemas: SchemaGenerator,
    paths: Map<String, Value>,
}

impl Builder {
    fn schema<T: JsonSchema>(&mut self) -> Value {
        self.schemas.subschema_for::<T>().into()
    }

    fn content<T: JsonSchema>(&mut self) -> Value {
        json!({"application/json": {"schema": self.schema::<T>()}})
    }

    fn body<T: JsonSchema>(&mut self) -> Value {
        json!({"required": true, "content": self.content::<T>()})
    }

    fn answer<T: JsonSchema>(&mut self, description: &str) -> Value {
        json!({"description": description, "content": self.content::<T>()})
    }

    fn parameter<T: JsonSchema>(&mut self, place: &str, name: &str) -> Value {
        json!({"in": place, "name": name, "required": place == "path", "schema": self.schema::<T>()})
    }

    fn add(&mut self, method: &str, path: &str, mut operation: Value) {
        operation["responses"]["default"] =
            self.answer::<Problem>("Refused, and why. 429 and 503 come with Retry-After");
        self.paths.entry(path).or_insert(json!({}))[method] = operation;
    }
}

fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut api = Builder { schemas: settings.into_generator(), paths: Map::new() };
    describe_clusters(&mut api);
    describe_applications(&mut api);
    describe_costs(&mut api);
    describe_catalogue(&mut api);
    describe_agents(&mut api);
    describe_relay(&mut api);
    describe_admission(&mut api);
    for (path, summary) in [
        ("/", "The console"),
        ("/healthz", "Whether the process answers"),
        ("/readyz", "Whether this replica can serve"),
        ("/openapi.json", "This document"),
    ] {
        api.add(
            "get",
            path,
            json!({"summary": summary, "security": [], "responses": {"200": {"description": summary}}}),
        );
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Transship", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"kubernetesToken": []}, {"tokenAsPassword": []}],
        "paths": api.paths,
        "components": {
            "schemas": api.schemas.take_definitions(true),
            "securitySchemes": {
                "kubernetesToken": {"type": "http", "scheme": "bearer"},
                "tokenAsPassword": {"type": "http", "scheme": "basic"},
                "agentToken": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
                "moverTicket": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
            },
        },
    })
}

fn describe_clusters(api: &mut Builder) {
    let (id, cluster) = (api.parameter::<ClusterName>("path", "id"), api.answer::<ClusterAnswer>("The cluster"));
    let mut query = [
        api.parameter::<String>("query", "filter"),
        api.parameter::<std::num::NonZeroUsize>("query", "limit"),
        api.parameter::<String>("query", "after"),
        api.parameter::<String>("query", "tenant"),
    ];
    query[0]["description"] =
        "CEL over name, labels, facts and static. A cluster for which it fails does not match".into();
    query[0]["example"] = "facts.nodeCount >= 3".into();
    query[2]["description"] = "Only clusters whose id sorts after this".into();
    let mut page = api.answer::<Vec<ClusterAnswer>>("The clusters that match, by id");
    page["headers"] = json!({"Link": {"description": "The next page, as rel=next", "schema": {"type": "string"}}});
    let list = json!({"summary": "List clusters", "parameters": query, "responses": {"200": page}});
    api.add("get", "/clusters", list);
    api.add(
        "get",
        "/clusters/{id}",
        json!({"summary": "Read a cluster", "parameters": [id], "responses": {"200": cluster}}),
    );
    let patch = json!({
        "summary": "Set or remove facts",
        "security": [{"kubernetesToken": []}, {"tokenAsPassword": []}, {"agentToken": []}],
        "parameters": [id],
        "requestBody": {"required": true, "content": {"application/merge-patch+json": {"schema": api.schema::<ClusterPatch>()}}},
        "responses": {"200": api.answer::<PatchedCluster>("The cluster")},
    });
    api.add("patch", "/clusters/{id}", patch);
    let quote = json!({
        "summary": "What some pods would cost in each cluster, or why they cannot run there",
        "requestBody": api.body::<QuoteRequest>(),
        "responses": {"200": api.answer::<Decision>("Quotes, best first, and refusals")},
    });
    api.add("post", "/quotes", quote);
    let mut namespace = api.parameter::<Namespace>("query", "namespace");
    namespace["required"] = true.into();
    let system = json!({"schema": {"type": "object", "required": ["apiVersion", "kind", "metadata", "spec"]}});
    let preview = json!({
        "summary": "A System's manifests, faults, placement and quote, before it is applied",
        "parameters": [namespace],
        "requestBody": {"required": true, "content": {"application/json": system, "application/yaml": system}},
        "responses": {"200": api.answer::<super::public::system_preview::SystemPreview>("What would become of it")},
    });
    api.add("post", super::public::system_preview::PATH, preview);
    let state = json!({
        "summary": "An environment's nodes, prices and applications, as the planner has them",
        "parameters": [api.parameter::<Environment>("query", "environment")],
        "responses": {"200": api.answer::<FleetState>("The state")},
    });
    api.add("get", wire::FLEET_STATE, state);
}

fn describe_applications(api: &mut Builder) {
    let (event, text) = (api.schema::<ClassificationEvent>(), api.schema::<String>());
    let cloud_event = json!({
        "type": "object",
        "required": ["specversion", "data"],
        "properties": {"specversion": {"const": "1.0"}, "id": text, "type": text, "source": text, "sequence": text, "data": event},
    });
    let form = json!({
        "type": "object",
        "required": ["namespace", "application", "destination"],
        "properties": {
            "namespace": api.schema::<Namespace>(),
            "application": api.schema::<AppName>(),
            "destination": text,
            "source": text,
            "sequence": api.schema::<u64>(),
            "environment": api.schema::<Environment>(),
        },
    });
    let classify = json!({
        "summary": "Classify an application",
        "parameters": [api.parameter::<Span>("query", "wait")],
        "requestBody": {"required": true, "content": {
            "application/json": {"schema": event},
            "application/cloudevents+json": {"schema": cloud_event},
            "application/x-www-form-urlencoded": {"schema": form},
        }},
        "responses": {
            "200": api.answer::<ApplicationAnswer>("With wait: cleared for this very event"),
            "202": api.answer::<ApplicationAnswer>("Stored"),
            "409": api.answer::<Problem>("A later event overtook this one, or the environment is ambiguous"),
        },
    });
    api.add("post", "/classifications", classify);
    let read = json!({
        "summary": "Where an application stands",
        "parameters": [
            api.parameter::<Namespace>("path", "namespace"),
            api.parameter::<AppName>("path", "name"),
            api.parameter::<Environment>("query", "environment"),
        ],
        "responses": {"200": api.answer::<ApplicationAnswer>("The application")},
    });
    api.add("get", "/applications/{namespace}/{name}", read);
    let generate = json!({
        "summary": "For Argo CD's plugin generator: where each application's manifests go",
        "requestBody": api.body::<GeneratorRequest>(),
        "responses": {"200": api.answer::<GeneratorAnswer>("One entry for each application that was named")},
    });
    api.add("post", wire::GENERATOR, generate);
}

fn describe_costs(api: &mut Builder) {
    let bill = json!({
        "summary": "What the clusters cost in a period if they stay as they are",
        "parameters": [
            api.parameter::<ClusterName>("query", "cluster"),
            api.parameter::<Environment>("query", "environment"),
            api.parameter::<Span>("query", "period"),
            api.parameter::<Showback>("query", "model"),
        ],
        "responses": {"200": api.answer::<Bill>("Each cluster's lines")},
    });
    api.add("get", wire::COST, bill);
    let mut query = ["site", "against", "region", "instanceTypes"].map(|name| api.parameter::<String>("query", name));
    query[0] = api.parameter::<ClusterName>("query", "site");
    (query[0]["required"], query[1]["required"]) = (true.into(), true.into());
    let answers = json!({"200": api.answer::<MakeOrBuy>("The alternatives")});
    let report = json!({"summary": "A site against a cloud's prices", "parameters": query, "responses": answers});
    api.add("get", wire::MAKE_OR_BUY, report);
    let answers = json!({"200": api.answer::<Vec<Saving>>("In the order in which they would be made")});
    api.add("get", wire::SAVINGS, json!({"summary": "The moves that would lower the bill", "responses": answers}));
}

fn describe_catalogue(api: &mut Builder) {
    let environment = api.parameter::<Environment>("query", "environment");
    let list = json!({
        "summary": "What can be a component of a System",
        "parameters": [environment],
        "responses": {"200": api.answer::<Catalogue>("The kinds, and the recipes")},
    });
    api.add("get", wire::CATALOGUE, list);
    let mut kind = api.parameter::<String>("path", "kind");
    kind["example"] = "Deployment.apps".into();
    let read = json!({
        "summary": "The schema of a kind",
        "parameters": [kind, environment, api.parameter::<String>("query", "version")],
        "responses": {"200": api.answer::<KindDescription>("The kind, with its commonest schema")},
    });
    api.add("get", &format!("{}/{{kind}}", wire::CATALOGUE), read);
    let ask = json!({
        "summary": "Ask which schemas the hub lacks",
        "security": [{"agentToken": []}],
        "requestBody": api.body::<Digests>(),
        "responses": {"200": api.answer::<Digests>("Those to send")},
    });
    api.add("post", wire::SCHEMAS, ask);
    let send = json!({
        "summary": "Send a schema that the cluster's facts list",
        "security": [{"agentToken": []}],
        "parameters": [api.parameter::<String>("path", "digest")],
        "requestBody": api.body::<Map<String, Value>>(),
        "responses": {"204": {"description": "Done"}},
    });
    api.add("put", &format!("{}/{{digest}}", wire::SCHEMAS), send);
}

fn describe_admission(api: &mut Builder) {
    let review = json!({
        "summary": "For the API server: whether the requirement of a PlacementPolicy or an Application compiles",
        "security": [],
        "requestBody": api.body::<super::admission::AdmissionReview>(),
        "responses": {"200": api.answer::<Map<String, Value>>("An AdmissionReview with the response")},
    });
    api.add("post", super::admission::PATH, review);
}

fn describe_relay(api: &mut Builder) {
    let part = json!({"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}});
    let send = json!({
        "summary": "Send one part of a volume copy to the other mover",
        "requestBody": {"content": part},
        "responses": {
            "204": {"description": "The other mover has taken it"},
            "408": api.answer::<Problem>("It did not ask within 20 s"),
        },
    });
    let receive = json!({
        "summary": "Take the other mover's next part",
        "responses": {"200": {"description": "Its bytes", "content": part}, "204": {"description": "None came within 20 s"}},
    });
    let course = json!({
        "summary": "Poll for what the hub wants of the movers",
        "parameters": [api.parameter::<bool>("query", "stopped"), api.parameter::<u64>("query", "bandwidth")],
        "responses": {"200": api.answer::<Course>("The course, once it differs from the query or after 20 s")},
    });
    for (method, path, mut operation) in
        [("put", wire::RELAY_PARTS, send), ("get", wire::RELAY_PARTS, receive), ("get", wire::RELAY_COURSE, course)]
    {
        operation["security"] = json!([{"moverTicket": []}]);
        operation["responses"]["410"] = api.answer::<Problem>("No such copy is under way");
        api.add(method, path, operation);
    }
}

fn describe_agents(api: &mut Builder) {
    let (agent, done) = (json!([{"agentToken": []}]), json!({"204": {"description": "Done"}}));
    let sends = [
        ("post", wire::JOIN, "Register an agent's keys with a join token", api.body::<JoinRequest>(), &json!([])),
        ("put", wire::KEYS, "Rotate keys", api.body::<PublicKeys>(), &agent),
        ("post", wire::REPORTS, "Send signed reports", api.body::<Reports>(), &agent),
        ("post", wire::ROOM, "Send the nodes' free room", api.body::<Room>(), &agent),
        ("put", wire::METERING, "Send what the bill needs", api.body::<Metering>(), &agent),
        ("post", wire::SYSTEM_REPORTS, "Report on Systems", api.body::<wire::SystemReports>(), &agent),
        ("post", wire::BIDS, "Answer questions for quotes", api.body::<Bids>(), &agent),
    ];
    for (method, path, summary, body, security) in sends {
        api.add(
            method,
            path,
            json!({"summary": summary, "security": security, "requestBody": body, "responses": done}),
        );
    }
    let mut query = ["boot", "session", "version"].map(|name| api.parameter::<String>("query", name));
    query[0]["required"] = true.into();
    let orders = json!({"200": api.answer::<Orders>("The orders, unless they are unchanged")});
    api.add(
        "get",
        wire::ORDERS,
        json!({"summary": "Poll for orders", "security": agent, "parameters": query, "responses": orders}),
    );

    let path = format!("{}/{{namespace}}/{{name}}/{{id}}", wire::SNAPSHOTS);
    let named = [
        api.parameter::<Namespace>("path", "namespace"),
        api.parameter::<AppName>("path", "name"),
        api.parameter::<SnapshotId>("path", "id"),
    ];
    let sealed = json!({"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}});
    let upload = json!({"summary": "Upload a sealed snapshot", "requestBody": {"content": sealed}, "responses": done});
    let download = json!({"summary": "Download a sealed snapshot", "responses": {"200": {"description": "Its bytes", "content": sealed}}});
    for (method, mut operation) in [("put", upload), ("get", download)] {
        (operation["security"], operation["parameters"]) = (agent.clone(), json!(named));
        api.add(method, &path, operation);
    }
}
