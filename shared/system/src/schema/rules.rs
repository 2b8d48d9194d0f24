//! A structural schema, without the descriptions that are most of its size.

use std::{collections::BTreeMap, sync::OnceLock};

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// For one compiled pattern. Kubernetes' own longest take a few KiB.
const PATTERN_BYTES: usize = 64 << 10;

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Schema {
    #[serde(rename = "type")]
    pub(super) type_: Box<str>,
    pub(super) format: Box<str>,
    pub(super) nullable: bool,
    pub(super) default: Option<Box<Value>>,
    #[serde(rename = "enum")]
    pub(super) choices: Box<[Value]>,

    pub(super) minimum: Option<f64>,
    pub(super) maximum: Option<f64>,
    pub(super) exclusive_minimum: bool,
    pub(super) exclusive_maximum: bool,
    pub(super) multiple_of: Option<f64>,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub(super) int_or_string: bool,

    pub(super) min_length: Option<usize>,
    pub(super) max_length: Option<usize>,
    pub(super) pattern: Option<Box<Pattern>>,

    pub(super) items: Option<Box<Schema>>,
    pub(super) min_items: Option<usize>,
    pub(super) max_items: Option<usize>,
    #[serde(rename = "x-kubernetes-list-type")]
    pub(super) list_type: Box<str>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub(super) list_keys: Box<[String]>,

    pub(super) properties: BTreeMap<String, Box<Schema>>,
    #[serde(deserialize_with = "other_fields")]
    pub(super) additional_properties: Option<Box<Schema>>,
    pub(super) required: Box<[String]>,
    pub(super) min_properties: Option<usize>,
    pub(super) max_properties: Option<usize>,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub(super) keeps_unknown: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub(super) embedded: bool,

    pub(super) all_of: Box<[Schema]>,
    pub(super) any_of: Box<[Schema]>,
    pub(super) one_of: Box<[Schema]>,
    pub(super) not: Option<Box<Schema>>,
}

impl Schema {
    pub fn parse(json: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(json)
    }

    pub(super) fn field(&self, name: &str) -> Option<&Schema> {
        self.properties.get(name).or(self.additional_properties.as_ref()).map(Box::as_ref)
    }
}

/// `additionalProperties` is a schema, or says whether anything goes.
fn other_fields<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<Schema>>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Bool(any) => {
            Ok(any.then(|| Box::new(Schema { keeps_unknown: true, nullable: true, ..Schema::default() })))
        }
        schema => serde_json::from_value(schema).map_err(serde::de::Error::custom),
    }
}

/// Compiled when it is first needed.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Pattern {
    pub text: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// One that cannot be compiled here refuses nothing.
    pub fn refuses(&self, text: &str) -> bool {
        let compiled =
            self.compiled.get_or_init(|| RegexBuilder::new(&self.text).size_limit(PATTERN_BYTES).build().ok());
        compiled.as_ref().is_some_and(|pattern| !pattern.is_match(text))
    }
}
