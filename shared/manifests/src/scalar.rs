//! What an unquoted scalar means to kubectl, which reads YAML 1.1 without its dates and its numbers of base 60.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

pub fn plain(text: &str) -> Result<Value> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ if is_unbounded(text) => bail!("JSON has no infinity and no NaN; put quotes around the value"),
        _ if text.contains(":\u{a0}") => bail!("a no-break space follows a colon; type a space, or use quotes"),
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

/// A scalar with one of YAML's own tags, as in `!!str 80`.
pub fn tagged(tag: &str, text: &str) -> Result<Value> {
    let fits: fn(&Value) -> bool = match tag {
        "bool" => Value::is_boolean,
        "int" | "float" => Value::is_number,
        "null" => Value::is_null,
        "binary" => bail!("!!binary cannot be read; write the text itself, or base64 under binaryData"),
        _ => return Ok(text.into()),
    };
    let value = plain(text)?;
    ensure!(fits(&value), "the value is no !!{tag}");
    Ok(value)
}

/// `2.0` is 2, so that a field that takes an integer accepts it.
pub fn float(number: f64) -> Value {
    const EXACT: f64 = (1_u64 << 53) as f64;
    if number.fract() == 0.0 && number.abs() < EXACT { (number as i64).into() } else { number.into() }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_unbounded(text: &str) -> bool {
    matches!(unsigned(text), ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN")
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    // Rust would also read `-inf` and `+nan`.
    let decimal = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(float);
    integer(&text).or_else(decimal)
}

/// A leading zero means octal, as in the file mode `0644`.
fn integer(text: &str) -> Option<Value> {
    let bases = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, base) = bases.iter().find_map(|(prefix, base)| Some((unsigned(text).strip_prefix(prefix)?, *base)))?;
    let size = u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') { 0_i64.checked_sub_unsigned(size).map(Value::from) } else { Some(size.into()) }
}
