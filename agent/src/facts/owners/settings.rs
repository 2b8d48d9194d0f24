//! Reading the owner's settings: expressions, withheld facts and latency targets.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
    net::SocketAddr,
    path::Path,
};

use anyhow::{Context, anyhow, ensure};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    Data,
    definition::{Definition, Written},
    values::NOT_TEXT,
};
use crate::facts::names;

/// The ConfigMap's only key.
const KEY: &str = "facts.yaml";
const MOST_EXPRESSIONS: usize = 32;
const MOST_TARGETS: usize = 16;
const LONGEST_NAME: usize = 253;
/// What a ConfigMap holds.
const FILE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Document<Expressions, Targets> {
    expressions: Option<Expressions>,
    withhold: Option<Vec<String>>,
    latency_targets: Option<Targets>,
}

pub struct Settings {
    pub expressions: BTreeMap<String, Definition>,
    /// `host:port` by name.
    pub latency_targets: BTreeMap<String, String>,
}

/// Any other key may be a misplaced `withhold`, so it is an error.
pub fn text_of(data: &Data) -> Result<&str, String> {
    match (data.keys().find(|key| *key != KEY), data.get(KEY).map_or("", String::as_str)) {
        (Some(other), _) => Err(format!("it has the key {other}; put all settings under the key {KEY}")),
        (None, NOT_TEXT) => Err(format!("{KEY} is not UTF-8 text")),
        (None, text) => Ok(text),
    }
}

/// The error gives the position and quotes no line, since it is sent to the hub.
fn document<E: DeserializeOwned, T: DeserializeOwned>(text: &str) -> Result<Document<E, T>, String> {
    let document: Option<_> = serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())?;
    Ok(document.unwrap_or(Document { expressions: None, withhold: None, latency_targets: None }))
}

fn check_name(name: &str) -> Result<(), String> {
    let allowed = |each: char| each.is_ascii_alphanumeric() || "._-".contains(each);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(format!("{name:?} is not a name; use up to {LONGEST_NAME} letters, digits, dots, dashes and underscores"))
}

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|each| each.eq_ignore_ascii_case(name))
}

/// The withheld names in lower case. They can be read even if an expression or a target is wrong.
pub fn withheld(text: &str) -> Result<BTreeSet<String>, String> {
    let listed = document::<IgnoredAny, IgnoredAny>(text)?.withhold.unwrap_or_default();
    listed.iter().try_for_each(|name| check_name(name)).map_err(|error| format!("withhold: {error}"))?;
    let optional = |name: &&String| !is_among(&names::NEEDED_FOR_SAFETY, name) && !is_among(&names::BOOKKEEPING, name);
    Ok(listed.iter().filter(optional).map(|name| name.to_ascii_lowercase()).collect())
}

fn check_withheld(name: &str) -> Result<(), String> {
    if is_among(&names::NEEDED_FOR_SAFETY, name) {
        return Err(format!("{name} cannot be withheld: the hub needs it to keep applications where they may be"));
    }
    if is_among(&names::BOOKKEEPING, name) {
        return Err(format!("{name} cannot be withheld; list the facts themselves"));
    }
    check_name(name)
}

fn check_target(address: &str) -> Result<(), String> {
    let is_host = |host: &str| check_name(host).is_ok() || address.parse::<SocketAddr>().is_ok();
    match address.rsplit_once(':') {
        Some((host, port)) if is_host(host) && port.parse::<u16>().is_ok_and(|port| port > 0) => Ok(()),
        _ => Err(format!("{address:?} is not host:port, like db.example.com:5432 or [2001:db8::1]:443")),
    }
}

fn define(name: &str, written: Written) -> Result<Definition, String> {
    check_name(name)?;
    if names::is_built_in(name) {
        return Err("that fact is built in; choose another name".to_owned());
    }
    written.try_into()
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = document::<BTreeMap<String, Written>, BTreeMap<String, String>>(text)?;
        let (written, latency_targets) =
            (document.expressions.unwrap_or_default(), document.latency_targets.unwrap_or_default());
        if written.len() > MOST_EXPRESSIONS || latency_targets.len() > MOST_TARGETS {
            return Err(format!("give at most {MOST_EXPRESSIONS} expressions and {MOST_TARGETS} latencyTargets"));
        }
        for name in document.withhold.iter().flatten() {
            check_withheld(name).map_err(|error| format!("withhold: {error}"))?;
        }
        for (name, address) in &latency_targets {
            check_name(name).and(check_target(address)).map_err(|error| format!("latencyTargets.{name}: {error}"))?;
        }
        let mut expressions = BTreeMap::new();
        for (name, written) in written {
            let definition = define(&name, written).map_err(|error| format!("expressions.{name}: {error}"))?;
            expressions.insert(name, definition);
        }
        Ok(Self { expressions, latency_targets })
    }
}

/// Checks settings without a cluster, and says what they define.
pub fn check_file(file: &Path) -> anyhow::Result<String> {
    let (shown, mut bytes) = (file.display(), Vec::new());
    let read = std::fs::File::open(file).and_then(|file| file.take(FILE_BYTES + 1).read_to_end(&mut bytes));
    ensure!(read.with_context(|| format!("cannot read {shown}"))? as u64 <= FILE_BYTES, "{shown} is above 1 MiB");
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| format!("{shown} is not UTF-8 text; save it as UTF-8"))?;
    let parsed = Settings::parse(&text).and_then(|settings| Ok((settings, withheld(&text)?)));
    let (settings, withheld) = parsed.map_err(|error| anyhow!("{shown}: {error}"))?;
    let line = |title: &str, names: Vec<&String>| match names.is_empty() {
        true => format!("{title}: none\n"),
        false => format!("{title}: {}\n", transship_api::listed(names)),
    };
    Ok(line("expressions", settings.expressions.keys().collect())
        + &line("withheld", withheld.iter().collect())
        + &line("latency targets", settings.latency_targets.keys().collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(source: &str) -> String {
        format!("expressions: {{a: {{{source}, expression: '1'}}}}")
    }

    #[test]
    fn good_settings_are_accepted() {
        let table = [
            "",
            "# nothing yet\n",
            "\u{feff}withhold:\r\n  - nodes\r\nexpressions:\r\n",
            "latencyTargets: {a: 'db.example:5432', b: '[::1]:1', c: '127.0.0.1:80'}",
            &reading("apiVersion: v1, kind: Node, labelSelector: 'a in (b)'"),
            &reading("apiVersion: rbac.authorization.k8s.io/v1, resource: clusterroles, name: 'system:node'"),
            &reading("apiVersion: bitnami.com/v1alpha1, kind: SealedSecret"),
            include_str!("example.yaml"),
        ];
        for text in table {
            assert_eq!(Settings::parse(text).err(), None, "{text}");
        }
    }

    #[test]
    fn bad_settings_are_refused_with_the_place_and_the_cause() {
        let table = [
            ("withhold: [a]\nwithold: [nodes]", "line 2"),
            ("withhold: [a]\nwithhold: [b]", "line 2"),
            ("withhold: [a]\n---\nwithhold: [b]", "document"),
            ("withhold: nodes", "line 1"),
            ("withhold: ['nodes, zones']", "not a name"),
            ("withhold: [Workloads]", "cannot be withheld"),
            ("latencyTargets: {a: db.example}", "latencyTargets.a"),
            ("latencyTargets: {a: 'https://db.example:443'}", "host:port"),
            ("latencyTargets: {a: '::1:80'}", "host:port"),
            ("expressions: {nodes: {apiVersion: v1, kind: Node, expression: '1'}}", "built in"),
            ("expressions: {a: {apiVersion: v1, kind: Node, expression: 'size(items'}}", "column"),
            ("expressions: {a: {apiVersion: v1, kind: Node, expression: object}}", "expressions.a"),
            (&reading("apiVersion: v1"), "either"),
            (&reading("apiVersion: v1, kind: Secret"), "never facts"),
            (&reading("apiVersion: v1, resource: SECRETS"), "never facts"),
            (&reading("apiVersion: core/v1, resource: secrets.v1."), "never facts"),
            (&reading("apiVersion: v1, resource: pods/../secrets"), "not a resource"),
            (&reading("apiVersion: v1, resource: '%73ecrets'"), "not a resource"),
            (&reading("apiVersion: v1/secrets?, resource: pods"), "not an apiVersion"),
            (&reading("apiVersion: v1, resource: namespaces, name: shop/secrets"), "not the name"),
            (&reading("apiVersion: v1, resource: pods, namespace: shop/secrets"), "line 1"),
        ];
        for (text, cause) in table {
            let error = Settings::parse(text).err().unwrap_or_default();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
