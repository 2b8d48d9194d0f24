//! Names. Each is a valid Kubernetes name, so it is safe in a path, a header and a command.

use std::{fmt, str::FromStr, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Invalid, stored_as_text};

fn check(what: &'static str, text: &str, longest: usize, dots: bool) -> Result<(), Invalid> {
    let is_label = |part: &str| {
        !part.is_empty()
            && !part.starts_with('-')
            && !part.ends_with('-')
            && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
    };
    if text.len() <= longest && if dots { text.split('.').all(is_label) } else { is_label(text) } {
        return Ok(());
    }
    let marks = if dots { "'-' and '.'" } else { "'-'" };
    let rule = format!("use 1 to {longest} lower-case letters, digits and {marks}, with a letter or digit at each end");
    Err(Invalid::new(what, text, rule))
}

macro_rules! name {
    ($(#[$doc:meta])* $type:ident, $what:literal, $longest:literal, dots: $dots:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(Arc<str>);

        impl $type {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $type {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                check($what, text, $longest, $dots).map(|()| Self(text.into()))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        stored_as_text!($type, {
            "type": "string",
            "maxLength": $longest,
            "pattern": (if $dots {
                r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
            } else {
                "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
            }),
        });
    };
}

name!(ClusterName, "cluster name", 63, dots: false);
name!(Namespace, "namespace", 63, dots: false);
name!(
    /// Short enough that a namespace, this name and a suffix still make one object name.
    AppName, "application name", 180, dots: true
);
name!(Environment, "environment", 30, dots: false);
name!(
    /// A classification: the name of a PlacementPolicy, never one of its aliases.
    ClassName, "classification", 63, dots: true
);
name!(
    /// A DNS label: the name of a System, of a component or of a Service.
    Label, "name", 63, dots: false
);
name!(SnapshotId, "snapshot id", 63, dots: false);

impl Default for Environment {
    fn default() -> Self {
        Self("default".into())
    }
}

/// An application within one cluster: a namespace and a name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct AppKey {
    pub namespace: Namespace,
    pub name: AppName,
}

impl FromStr for AppKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (namespace, name) =
            text.split_once('/').ok_or_else(|| Invalid::new("application", text, "write it as NAMESPACE/NAME"))?;
        Ok(Self { namespace: namespace.parse()?, name: name.parse()? })
    }
}

impl fmt::Display for AppKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_two_kubernetes_names() {
        for good in ["shop/web", "a/b.c", "0/1-2"] {
            assert_eq!(good.parse::<AppKey>().unwrap().to_string(), good);
        }
        let long = format!("shop/{}", "a".repeat(181));
        for bad in ["web", "/web", "shop/", "Shop/web", "a.b/web", "shop/-web", "shop/a..b", "a/b/c", "a/é", &long] {
            assert!(bad.parse::<AppKey>().is_err(), "{bad}");
        }
    }
}
