//! What can be a component, and whether an API server would take an object.
//!
//! What cannot be judged here passes, and is left to the destination's dry run: CEL rules, formats of text, patterns
//! with Unicode classes, and the rules that Kubernetes has for its own kinds beyond their types.

mod built_in;
mod form;
mod listing;
mod offered;
mod packing;
mod rules;
#[cfg(test)]
mod tests;
mod walk;

pub use built_in::is_built_in;
pub use listing::Listing;
pub use offered::Offered;
pub use packing::{pack, unpack};
pub use rules::Schema;
use serde_json::Value;
use transship_api::shorten;
pub use walk::Violation;

/// An object's `apiVersion` and `kind`.
pub fn type_of(object: &Value) -> (&str, &str) {
    (object["apiVersion"].as_str().unwrap_or_default(), object["kind"].as_str().unwrap_or_default())
}

/// Why no cluster would take an object. `schemas` has an entry for each cluster that serves its kind, `None` where the
/// schema is not known. It is not read for a built-in kind.
pub fn fault<'a>(object: &Value, schemas: impl IntoIterator<Item = Option<&'a Schema>>) -> Option<String> {
    let (api_version, kind) = type_of(object);
    let named = |why: &dyn std::fmt::Display| {
        format!(
            "{}/{}: {why}",
            shorten(kind, 63),
            shorten(object["metadata"]["name"].as_str().unwrap_or_default(), 253)
        )
    };
    let missing = |whose: &str, advice: &str| {
        named(&format!("{whose} {} in {}; {advice}", shorten(kind, 63), shorten(api_version, 320)))
    };
    if is_built_in(api_version) {
        return match built_in::schema(api_version, kind) {
            Some(schema) => schema.check(object).err().map(|violation| named(&violation)),
            None if built_in::are_all_known(api_version) => {
                Some(missing("Kubernetes has no namespaced kind", "correct apiVersion or kind"))
            }
            None => None,
        };
    }
    let mut first = None;
    for schema in schemas {
        first.get_or_insert(schema?.check(object).err()?);
    }
    Some(match first {
        Some(violation) => named(&violation),
        None => missing("no cluster has the CRD of", "install its operator, or see `transship catalogue`"),
    })
}
