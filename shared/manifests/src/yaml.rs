//! Builds JSON values from YAML's events. No message quotes a value, since it may be a Secret's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};
use transship_api::{limits, shorten};

use super::{Document, scalar};

/// What a value takes in memory besides its text.
const NODE_BYTES: usize = size_of::<Value>();

pub(crate) struct Documents<'a> {
    events: Parser<'a, StrInput<'a>>,
    line: usize,
    /// Each anchor's value and size.
    anchors: BTreeMap<usize, (Value, usize)>,
    /// The size of all values so far, with every alias written out.
    size: usize,
    most: usize,
}

impl<'a> Documents<'a> {
    pub fn new(text: &'a str, most: usize) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        Self {
            events: Parser::new_from_str_with_options(text, options),
            line: 1,
            anchors: BTreeMap::new(),
            size: 0,
            most,
        }
    }

    fn document(&mut self) -> Result<Option<Document>> {
        loop {
            match self.event()? {
                Event::StreamEnd => return Ok(None),
                event if event.is_node() => {
                    let line = self.line;
                    return Ok(Some(Document { line, value: self.value(event, 1)? }));
                }
                _ => {}
            }
        }
    }

    fn event(&mut self) -> Result<Event<'a>> {
        let Some(next) = self.events.next() else { return Ok(Event::StreamEnd) };
        let (event, span) = next.map_err(|error| {
            self.line = error.marker().line();
            anyhow!("it is not YAML or JSON: {} in column {}", error.info(), error.marker().col() + 1)
        })?;
        self.line = span.start.line();
        Ok(event)
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        self.size += bytes;
        let most = self.most >> 20;
        ensure!(self.size <= self.most, "with its aliases written out it is above the limit of {most} MiB");
        Ok(())
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value> {
        ensure!(depth <= limits::JSON_DEPTH + 1, "it is nested over the limit of {} levels", limits::JSON_DEPTH);
        let (anchor, before) = (event.anchor_id(), self.size);
        self.grow(NODE_BYTES + event.scalar().map_or(0, |(text, _)| text.len()))?;
        // kubectl would drop the tag, and with it a password that begins with `!`.
        let is_known = event.tag().is_none_or(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").is_some());
        ensure!(
            is_known,
            "a value begins with !; put quotes around it, or render the file if that is for another tool"
        );
        let value = match event {
            Event::Scalar(text, _, _, Some(tag)) => scalar::tagged(tag.suffix(), &text)?,
            Event::Scalar(text, ScalarStyle::Plain, ..) => scalar::plain(&text)?,
            Event::Scalar(text, ..) => text.into(),
            Event::SequenceStart(..) => self.sequence(depth)?,
            Event::MappingStart(..) => self.mapping(depth)?,
            Event::Alias(anchor) => {
                let (value, size) = self.anchors.get(&anchor).cloned().context("an anchor contains its own alias")?;
                self.grow(size)?;
                super::tidied(value, depth)?
            }
            _ => bail!("it ends in the middle of a value"),
        };
        if let Some(anchor) = anchor {
            let size = self.size - before;
            self.grow(size)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.value(event, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let (mut fields, mut written) = (Map::new(), BTreeSet::new());
        loop {
            let event = self.event()?;
            if event == Event::MappingEnd {
                return Ok(fields.into());
            }
            let merges = event.scalar() == Some(("<<", ScalarStyle::Plain));
            let (line, key) = (self.line, self.key(event, depth)?);
            let value = self.event().and_then(|event| self.value(event, depth + 1))?;
            self.line = line;
            if merges {
                // As in kubectl, a merge also replaces the keys that stand above it.
                fields.extend(merged(value)?);
                continue;
            }
            // kubectl would take the last, and so drop a whole object where a `---` is missing.
            let differs = !written.insert(key.clone()) && fields.get(&key) != Some(&value);
            ensure!(!differs, "the key {} stands twice with different values; is a --- missing?", shorten(&key, 80));
            fields.insert(key, value);
        }
    }

    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<String> {
        match self.value(event, depth + 1)? {
            Value::String(text) => Ok(text),
            key @ (Value::Bool(_) | Value::Number(_)) => Ok(key.to_string()),
            _ => bail!("a key is not text; if this is a template, render it first"),
        }
    }
}

/// The fields that `<<` brings. Of a list of mappings, the first wins.
fn merged(value: Value) -> Result<Map<String, Value>> {
    let sources = if let Value::Array(several) = value { several } else { vec![value] };
    let mut all = Map::new();
    for source in sources.into_iter().rev() {
        let Value::Object(fields) = source else { bail!("<< takes a mapping or a list of mappings") };
        all.extend(fields);
    }
    Ok(all)
}

impl Iterator for Documents<'_> {
    /// An error comes with its line.
    type Item = Result<Document, (usize, anyhow::Error)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.document().map_err(|error| (self.line, error)).transpose()
    }
}
