//! Values that are checked once, where they enter, and trusted from then on.

mod money;
mod names;
mod quantity;
mod selector;
mod taint;
mod time;

pub use money::Money;
pub use names::{AppKey, AppName, ClassName, ClusterName, Environment, Label, Namespace, SnapshotId};
pub use quantity::{Amounts, Quantity};
pub use selector::{Labels, Operator, Requirement, Selector};
pub use taint::{Effect, Taint, Toleration};
pub use time::{Moment, Span};

/// A value that was refused, with the rule that it breaks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{value:?} is not a valid {what}: {rule}")]
pub struct Invalid {
    what: &'static str,
    value: String,
    rule: String,
}

impl Invalid {
    pub fn new(what: &'static str, value: &str, rule: impl Into<String>) -> Self {
        Self { what, value: shorten(value, 80), rule: rule.into() }
    }
}

/// Cuts text that came from outside to a length that a message or a status can carry.
pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Joins items with commas, for a message.
pub fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// For `skip_serializing_if`: leaves out a field that says nothing.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Stores a type as the text of its `Display` and `FromStr`, with the given schema.
macro_rules! stored_as_text {
    ($type:ident, $schema:tt) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        $crate::values::has_schema!($type, $schema);
    };
}

macro_rules! has_schema {
    ($type:ident, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

pub(crate) use {has_schema, stored_as_text};
