//! A hub and an agent of different releases understand each other, as far as `docs/support.md` promises.
//!
//! `releases/` has, for each release, messages that its programs sent during a move.

mod recording;

use anyhow::{Result, bail, ensure};
use recording::{Recording, reread};
use serde_json::{Value, json};
use std::fs;
use transship_api::wire;
use transship_tests::{manual::files_in, rig};
use xtask::workspace;

use crate::joiner::Joiner;

const RELEASES: &str = "tests/e2e/compatibility/releases";

/// The objects in the recordings whose keys are names, or an enum's variants, and not fields.
const NOT_STRUCTS: [&str; 5] = ["nodes", "labels", "requests", "allocatable", "free"];

fn recorded() -> Result<Vec<(String, Value)>> {
    let mut messages = Vec::new();
    for file in files_in(RELEASES, "json")? {
        let recording: Recording = serde_json::from_slice(&fs::read(workspace().join(file))?)?;
        messages
            .extend(recording.into_iter().flat_map(|(kind, all)| all.into_iter().map(move |it| (kind.clone(), it))));
    }
    ensure!(!messages.is_empty(), "{RELEASES} has no recording");
    Ok(messages)
}

/// Every value in a message, with the JSON pointer to it.
fn parts<'a>(pointer: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(index, it)| (index.to_string(), it)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| parts(&format!("{pointer}/{key}"), child));
    below.chain([(pointer.to_owned(), value)]).collect()
}

#[test]
fn the_messages_of_every_release_are_read_without_loss() -> Result<()> {
    for (kind, message) in recorded()? {
        let read = reread(&kind, &message)?;
        for (pointer, value) in parts("", &message).into_iter().filter(|(_, it)| !it.is_object() && !it.is_array()) {
            assert_eq!(read.pointer(&pointer), Some(value), "{kind}: {pointer} is no longer understood");
        }
    }
    Ok(())
}

#[test]
fn a_field_that_a_later_release_adds_is_passed_over() -> Result<()> {
    for (kind, message) in recorded()? {
        for (pointer, _) in parts("", &message).into_iter().filter(|(_, value)| value.is_object()) {
            if pointer.rsplit('/').next().is_some_and(|key| NOT_STRUCTS.contains(&key)) {
                continue;
            }
            let mut later = message.clone();
            later.pointer_mut(&pointer).expect("it was found there")["addedLater"] = json!({"of": ["any shape"]});
            assert_eq!(reread(&kind, &later).ok(), Some(reread(&kind, &message)?), "{kind}: in {pointer}");
        }
    }
    Ok(())
}

#[test]
fn this_release_is_recorded() -> Result<()> {
    let file = workspace().join(RELEASES).join(concat!(env!("CARGO_PKG_VERSION"), ".json"));
    if file.exists() {
        return Ok(());
    }
    rig::exclusive(async |rig| {
        fs::write(&file, format!("{:#}\n", json!(recording::of_a_move(rig).await?)))?;
        bail!("{} was missing. It has been written: commit it", file.display())
    })
}

#[test]
fn an_agent_of_an_unknown_protocol_is_told_what_to_do() -> Result<()> {
    rig::shared(async |rig| {
        let later = Joiner::new("from-the-future")?.api(rig)?;
        let refusal = later.get(&wire::ORDERS.replace("/v1/", "/v2/")).await?.with_status(404)?.to_string();
        for said in [env!("CARGO_PKG_VERSION"), "version 1 of the agent protocol", "upgrade the hub"] {
            assert!(refusal.contains(said), "{refusal}");
        }
        Ok(())
    })
}
