//! The type of a scalar without quotes, by PyYAML's reading of YAML 1.1.
//!
//! What JSON cannot hold (a date, infinity, a huge integer) is *opaque*: a map from its tag to its
//! text, such as `{"!!timestamp": "2026-01-02"}`. It equals no string, and is dumped as it was read.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Number, Value, json};

use super::parse::Scalar;

/// A pattern that must match the whole text. Spaces in it are only for reading.
fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("(?x-u)^(?:{pattern})$")).expect("the pattern is fixed")
}

static INTEGER: LazyLock<Regex> = LazyLock::new(|| {
    whole(r"[-+]? (0b[01_]+ | 0x[[:xdigit:]_]+ | 0[0-7_]* | [1-9][\d_]* (:[0-5]?\d)*)")
});
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"([-+]?\d[\d_]*\.[\d_]* | \.\d[\d_]*) ([eE][-+]\d+)? | [-+]?\d[\d_]* (:[0-5]?\d)+ \.[\d_]*",
    )
});
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"(\d{4})-(\d\d?)-(\d\d?)
          (?: (?:[Tt]|[\ \t]+) (\d\d?):(\d\d):(\d\d) (?:\.\d*)?
              (?:[\ \t]* (?:Z | [-+](\d\d?) (?::(\d\d))? ))? )?",
    )
});
/// Numbers to ruamel, which newer releases of Hermes use, beyond those to PyYAML.
static LOOSE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| whole(r"[-+]? (0o[0-7_]+ | [\d_]*\.?[\d_]* ([eE][-+]?\d+)?)"));

/// The value of a scalar, or `None` where PyYAML would refuse the whole document.
pub fn value(scalar: &Scalar) -> Option<Value> {
    let text = &*scalar.text;
    match scalar.tag {
        None if scalar.plain => resolve(text),
        None | Some("str") => Some(text.into()),
        Some("null") => Some(Value::Null),
        Some("bool") => resolve(&text.to_lowercase()).filter(Value::is_boolean),
        Some("int") => integer(text),
        Some("float") => float(text),
        Some("timestamp") => timestamp(text).filter(|value| !value.is_string()),
        Some(tag) => Some(opaque(tag, text)),
    }
}

/// The value of `text` written without quotes.
pub fn resolve(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true.into()),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Some(false.into())
        }
        "=" | "<<" => None,
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(opaque("float", ".inf")),
        "-.inf" | "-.Inf" | "-.INF" => Some(opaque("float", "-.inf")),
        ".nan" | ".NaN" | ".NAN" => Some(opaque("float", ".nan")),
        _ if !starts_like_number(text) => Some(text.into()),
        // The common numbers need no pattern, which takes longer to compile than a file to read.
        _ if text == "0" || !text.starts_with('0') && is_digits(text) => integer(text),
        _ if text.split_once('.').is_some_and(|(a, b)| is_digits(a) && is_digits(b)) => float(text),
        _ if text.matches('.').nth(1).is_some() => Some(text.into()),
        _ if INTEGER.is_match(text) => integer(text),
        _ if FLOAT.is_match(text) => float(text),
        _ => timestamp(text),
    }
}

/// Whether every release of Hermes takes `text`, written without quotes, for a string.
pub fn stays_text(text: &str) -> bool {
    resolve(text).is_some_and(|value| value.is_string())
        && !matches!(text, "y" | "Y" | "n" | "N")
        && !(starts_like_number(text) && LOOSE_NUMBER.is_match(text))
}

/// The name under which a key stands in a map. Only strings and integers are their own text.
pub fn key_name(key: Value) -> String {
    match key {
        Value::String(text) => text,
        Value::Number(number) if !number.is_f64() => number.to_string(),
        other => {
            opaque_text(&other).map_or_else(|| format!("!! {other}"), |text| format!("!! {text}"))
        }
    }
}

/// The text of a date or another scalar that JSON cannot hold.
pub fn opaque_text(value: &Value) -> Option<&str> {
    let (tag, text) = value.as_object().filter(|map| map.len() == 1)?.iter().next()?;
    text.as_str().filter(|text| tag.starts_with("!!") && resolve(text).as_ref() == Some(value))
}

fn opaque(tag: &str, text: &str) -> Value {
    json!({ format!("!!{tag}"): text })
}

fn starts_like_number(text: &str) -> bool {
    text.starts_with(|c| matches!(c, '0'..='9' | '-' | '+' | '.'))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The sign, and the rest without underscores.
fn signed(text: &str) -> (i8, String) {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (sign, text.strip_prefix(['-', '+']).unwrap_or(text).replace('_', ""))
}

/// Binary (`0b11`), hex (`0x1f`), octal (`010`), decimal, or base 60 (`1:30` is 90).
fn integer(text: &str) -> Option<Value> {
    let (sign, digits) = signed(text);
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0b", rest)) => (2, rest),
        Some(("0x", rest)) => (16, rest),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits.as_str()),
    };
    if digits.is_empty() || !digits.chars().all(|c| c == ':' || c.is_digit(radix)) {
        return None;
    }
    let size = digits.split(':').try_fold(0_i128, |sum, part| {
        sum.checked_mul(60)?.checked_add(i128::from_str_radix(part, radix).ok()?)
    });
    let number = size.and_then(|size| Number::from_i128(size * i128::from(sign)));
    Some(number.map_or_else(|| opaque("int", text), Value::Number))
}

fn float(text: &str) -> Option<Value> {
    let (sign, digits) = signed(text);
    let (mut size, mut unit) = (0.0, 1.0);
    for part in digits.rsplit(':') {
        size += part.parse::<f64>().ok()? * unit;
        unit *= 60.0;
    }
    let number = Number::from_f64(size * f64::from(sign));
    Some(number.map_or_else(|| opaque("float", text), Value::Number))
}

/// A date, a string if `text` does not look like one, or `None` if there is no such day.
fn timestamp(text: &str) -> Option<Value> {
    let is_whole = |parts: &regex::Captures| parts.get(4).is_some() || text.len() == 10;
    let Some(parts) = TIMESTAMP.captures(text).filter(is_whole) else {
        return Some(text.into());
    };
    let part = |n| parts.get(n).map_or(Some(0), |digits| digits.as_str().parse::<i8>().ok());
    let year = parts[1].parse().ok().filter(|year| *year > 0)?;
    jiff::civil::DateTime::new(year, part(2)?, part(3)?, part(4)?, part(5)?, part(6)?, 0).ok()?;
    let zone_minutes = i32::from(part(7)?) * 60 + i32::from(part(8)?);
    if zone_minutes >= 24 * 60 {
        return None;
    }
    Some(opaque("timestamp", text))
}
