//! Holding a value against a schema, as the API server does with strict field validation after it has set defaults.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde_json::{Map, Value};
use transship_api::{listed, shorten};

use super::{Schema, built_in};

/// Many times what the largest object takes. A schema that needs more is left to the dry run.
const STEPS: usize = 200_000;
/// Comparisons of bytes that count as one step.
const BYTES_PER_STEP: usize = 256;

/// The first value that fails.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// Like `.spec.ports[0].name`.
    path: String,
    problem: String,
}

impl Violation {
    /// Like `spec.ports[0].name`.
    pub fn path(&self) -> &str {
        self.path.strip_prefix('.').unwrap_or("it")
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", shorten(self.path(), 300), shorten(&self.problem, 300))
    }
}

type Verdict = Result<(), Violation>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(Violation { path: String::new(), problem: problem() }) }
}

fn below(step: fmt::Arguments<'_>, verdict: Verdict) -> Verdict {
    verdict.map_err(|Violation { path, problem }| Violation { path: format!("{step}{path}"), problem })
}

impl Schema {
    /// Judges a whole object. Its status is passed over, since applying sets none.
    pub fn check(&self, object: &Value) -> Verdict {
        let mut walk = Walk { steps: 0 };
        let verdict = walk.value(At { rules: self, shape: Some(self), root: true }, object);
        if walk.steps > STEPS { Ok(()) } else { verdict }
    }
}

#[derive(Clone, Copy)]
struct At<'a> {
    rules: &'a Schema,
    /// What names the fields and their defaults here. It differs from `rules` within `allOf`, `anyOf`, `oneOf` and `not`.
    shape: Option<&'a Schema>,
    root: bool,
}

impl<'a> At<'a> {
    fn inner(rules: &'a Schema, shape: Option<&'a Schema>) -> Self {
        Self { rules, shape, root: false }
    }

    fn is_structural(self) -> bool {
        self.shape.is_some_and(|shape| std::ptr::eq(shape, self.rules))
    }
}

struct Walk {
    steps: usize,
}

impl Walk {
    /// Whether the budget still holds.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        self.steps <= STEPS
    }

    fn value(&mut self, at: At<'_>, value: &Value) -> Verdict {
        let rules = at.rules;
        if !self.spend(1 + rules.choices.len()) || (value.is_null() && at.shape.is_some_and(|shape| shape.nullable)) {
            return Ok(());
        }
        check_type(rules, value)?;
        let is_it = |choice: &Value| choice == value || (value.is_number() && choice.as_f64() == value.as_f64());
        require(rules.choices.is_empty() || rules.choices.iter().any(is_it), || {
            format!("must be one of {}", listed(&rules.choices))
        })?;
        match value {
            Value::Number(number) => check_number(rules, number.as_f64().unwrap_or_default())?,
            Value::String(text) => self.text(rules, text)?,
            Value::Array(items) => self.list(at, items)?,
            Value::Object(fields) => self.object(at, fields)?,
            Value::Null | Value::Bool(_) => {}
        }
        self.alternatives(at, value)
    }

    fn alternatives(&mut self, at: At<'_>, value: &Value) -> Verdict {
        let Schema { all_of, any_of, one_of, not, .. } = at.rules;
        let mut judge = |rules: &Schema| self.value(At { rules, ..at }, value);
        all_of.iter().try_for_each(&mut judge)?;
        for (forms, most) in [(any_of, usize::MAX), (one_of, 1)].into_iter().filter(|(forms, _)| !forms.is_empty()) {
            let failures: Vec<Violation> = forms.iter().filter_map(|form| judge(form).err()).collect();
            let fitting = forms.len() - failures.len();
            require(fitting > 0, || format!("fits none of its forms: {}", listed(&failures)))?;
            require(fitting <= most, || "fits several forms that exclude each other".to_owned())?;
        }
        require(not.as_deref().is_none_or(|form| judge(form).is_err()), || "has a form that is ruled out".to_owned())
    }

    fn text(&mut self, rules: &Schema, text: &str) -> Verdict {
        let effort = text.len().saturating_mul(rules.pattern.as_ref().map_or(1, |pattern| pattern.text.len()));
        if !self.spend(effort / BYTES_PER_STEP) {
            return Ok(());
        }
        check_size(text.chars().count(), rules.min_length, rules.max_length, "characters")?;
        let Some(pattern) = &rules.pattern else { return Ok(()) };
        require(!pattern.refuses(text), || match &*rules.format {
            built_in::QUANTITY => "must be a quantity, like 250m, 2 or 4Gi".to_owned(),
            _ => format!("must match {}", pattern.text),
        })
    }

    fn list(&mut self, at: At<'_>, items: &[Value]) -> Verdict {
        let (rules, shape) = (at.rules, at.shape.and_then(|shape| shape.items.as_deref()));
        check_size(items.len(), rules.min_items, rules.max_items, "items")?;
        let Some(each) = rules.items.as_deref() else { return Ok(()) };
        let mut seen = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let item = effective(Some(item), shape).unwrap_or(item);
            below(format_args!("[{index}]"), self.value(At::inner(each, shape), item))?;
            let key = |name: &String| effective(item.get(name), each.field(name)).map(Value::to_string);
            let identity = match &*rules.list_type {
                "set" => vec![Some(item.to_string())],
                "map" => rules.list_keys.iter().map(key).collect(),
                _ => continue,
            };
            if !self.spend(identity.iter().map(|part| 1 + part.as_ref().map_or(0, String::len) / 16).sum()) {
                break;
            }
            below(format_args!("[{index}]"), require(seen.insert(identity), || "repeats an earlier item".to_owned()))?;
        }
        Ok(())
    }

    fn object(&mut self, at: At<'_>, given: &Map<String, Value>) -> Verdict {
        let rules = at.rules;
        let declared = at.shape.into_iter().flat_map(|shape| shape.properties.keys());
        if !self.spend(given.len() + rules.required.len() + declared.clone().count() / 8) {
            return Ok(());
        }
        let shape_of = |name: &str| at.shape.and_then(|shape| shape.field(name));
        let fields: BTreeMap<&str, &Value> = (given.keys().chain(declared))
            .filter_map(|name| Some((name.as_str(), effective(given.get(name), shape_of(name))?)))
            .collect();
        let is_resource = at.root || at.shape.is_some_and(|shape| shape.embedded);
        for (name, value) in &fields {
            let verdict = match (*name, rules.field(name)) {
                ("status", _) if at.root => Ok(()),
                ("metadata", own) if is_resource => self.metadata(own, value),
                (_, Some(inner)) => self.value(At::inner(inner, shape_of(name)), value),
                ("apiVersion" | "kind", None) if is_resource => Ok(()),
                (_, None) => require(rules.keeps_unknown || !at.is_structural(), || "is not a known field".to_owned()),
            };
            below(format_args!(".{name}"), verdict)?;
        }
        for name in rules.required.iter().filter(|name| !at.root || *name != "status") {
            below(format_args!(".{name}"), require(fields.contains_key(name.as_str()), || "is required".to_owned()))?;
        }
        check_size(fields.len(), rules.min_properties, rules.max_properties, "fields")
    }

    /// Every resource has the same metadata. Its own schema can only narrow the name.
    fn metadata(&mut self, own: Option<&Schema>, value: &Value) -> Verdict {
        let common = built_in::metadata();
        self.value(At::inner(common, Some(common)), value)?;
        own.map_or(Ok(()), |own| self.value(At::inner(own, Some(common)), value))
    }
}

/// A null that is not allowed counts as left out, and what is left out takes its default.
fn effective<'a>(given: Option<&'a Value>, shape: Option<&'a Schema>) -> Option<&'a Value> {
    let Some(shape) = shape else { return given };
    given.filter(|value| !value.is_null() || shape.nullable).or(shape.default.as_deref())
}

fn check_type(rules: &Schema, value: &Value) -> Verdict {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let (fits, wanted) = match &*rules.type_ {
        _ if rules.int_or_string => (is_whole || value.is_string(), "a whole number or text"),
        "integer" => (is_whole, "a whole number"),
        "number" => (value.is_number(), "a number"),
        "string" if value.is_number() || value.is_boolean() => (false, "text; put quotes around it"),
        "string" => (value.is_string(), "text"),
        "boolean" => (value.is_boolean(), "true or false"),
        "array" => (value.is_array(), "a list"),
        "object" => (value.is_object(), "a mapping"),
        _ => return Ok(()),
    };
    require(fits, || format!("must be {wanted}"))
}

fn check_number(rules: &Schema, number: f64) -> Verdict {
    if let Some(least) = rules.minimum {
        let (holds, word) =
            if rules.exclusive_minimum { (number > least, "above") } else { (number >= least, "at least") };
        require(holds, || format!("must be {word} {least}"))?;
    }
    if let Some(most) = rules.maximum {
        let (holds, word) =
            if rules.exclusive_maximum { (number < most, "below") } else { (number <= most, "at most") };
        require(holds, || format!("must be {word} {most}"))?;
    }
    if let Some(step) = rules.multiple_of.filter(|step| *step > 0.0) {
        require((number / step - (number / step).round()).abs() < 1e-9, || format!("must be a multiple of {step}"))?;
    }
    let fits = &*rules.format != "int32" || (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number);
    require(fits, || "must fit in 32 bits".to_owned())
}

fn check_size(size: usize, least: Option<usize>, most: Option<usize>, unit: &str) -> Verdict {
    let (least, most) = (least.unwrap_or(0), most.unwrap_or(usize::MAX));
    require(size >= least, || format!("has {size} {unit}, and needs at least {least}"))?;
    require(size <= most, || format!("has {size} {unit}, and may have at most {most}"))
}
