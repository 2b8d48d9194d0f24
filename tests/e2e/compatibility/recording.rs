//! The messages between the hub and the agents during one move.

use anyhow::{Context, Result, bail};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use transship_api::wire;
use transship_tests::rig::{Exchange, Rig};

use crate::subject::Subject;

/// Messages, by the name of their type.
pub type Recording = BTreeMap<String, Vec<Value>>;

/// What is left of a message when this release has read it.
pub fn reread(kind: &str, message: &Value) -> Result<Value> {
    fn through<T: DeserializeOwned + Serialize>(message: &Value) -> Result<Value> {
        Ok(json!(T::deserialize(message)?))
    }
    let read = match kind {
        "Orders" => through::<wire::Orders>(message),
        "Reports" => through::<wire::Reports>(message),
        "Report" => through::<wire::Report>(message),
        "Room" => through::<wire::Room>(message),
        _ => bail!("no message is called {kind}"),
    };
    read.with_context(|| format!("cannot read the {kind} {message}"))
}

/// Of the messages that were sent, it keeps those that show a field or a stance for the first time.
pub async fn of_a_move(rig: &Rig) -> Result<Recording> {
    let app = Subject::deploy(rig, "recorded", &["cloud-a"]).await?;
    app.classify("C").await?;
    app.settles_in(&["onprem"]).await?;
    let (mut recording, mut shown) = (Recording::new(), BTreeSet::new());
    let exchanges = rig.agents().iter().flat_map(|agent| agent.tap.exchanges());
    for (kind, message) in exchanges.filter_map(|exchange| messages(&exchange)).flatten() {
        let (message, before) = (reread(kind, &message)?, shown.len());
        for (pointer, value) in super::parts(kind, &message) {
            let is_choice = pointer.ends_with("/stance") || pointer.ends_with("/task/kind");
            shown.insert((pointer, is_choice.then(|| value.to_string())));
        }
        if shown.len() > before {
            recording.entry(kind.to_owned()).or_default().push(message);
        }
    }
    Ok(recording)
}

fn messages(exchange: &Exchange) -> Option<Vec<(&'static str, Value)>> {
    let (_, answer) = exchange.response().filter(|_| exchange.succeeded())?;
    let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
    match exchange.path.split('?').next()? {
        wire::ORDERS => Some(vec![("Orders", parse(answer)?)]),
        wire::ROOM => Some(vec![("Room", parse(&exchange.body)?)]),
        wire::REPORTS => {
            let batch = parse(&exchange.body)?;
            let claims =
                |signed: &Value| parse(&BASE64_URL_SAFE_NO_PAD.decode(signed.as_str()?.split('.').nth(1)?).ok()?);
            let mut all: Vec<_> =
                batch["reports"].as_array()?.iter().filter_map(claims).map(|it| ("Report", it)).collect();
            all.push(("Reports", batch));
            Some(all)
        }
        _ => None,
    }
}
