//! Values into text, laid out as Hermes lays out `config.yaml`.

use serde_json::{Number, Value};

use super::lines::BREAKS;
use super::parse::is_forbidden;
use super::scalar::{key_name, opaque_text, resolve, stays_text};

pub const INDENT: usize = 2;

/// A longer key needs the `? key` form.
const LONGEST_KEY: usize = 1000;

/// A whole document, in block style.
pub fn dump(value: &Value) -> String {
    if is_block(value) { block(value, 0) } else { inline(value, Context::Block) + "\n" }
}

/// Whether a value takes lines of its own.
pub fn is_block(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty() && opaque_text(value).is_none(),
        _ => false,
    }
}

/// The lines of a list or a map.
pub fn block(value: &Value, indent: usize) -> String {
    match value {
        Value::Array(items) => items.iter().map(|value| item(value, indent)).collect(),
        Value::Object(map) => map.iter().map(|(name, value)| entry(name, value, indent)).collect(),
        _ => String::new(),
    }
}

pub fn item(value: &Value, indent: usize) -> String {
    let margin = " ".repeat(indent);
    if is_block(value) {
        format!("{margin}- {}", block(value, indent + INDENT).trim_start_matches(' '))
    } else {
        format!("{margin}- {}\n", inline(value, Context::Block))
    }
}

pub fn entry(name: &str, value: &Value, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let mut key = key(name, Context::Block);
    if key.len() > LONGEST_KEY {
        key = format!("? {key}\n{margin}");
    }
    if is_block(value) {
        format!("{margin}{key}:\n{}", block(value, indent + INDENT))
    } else {
        format!("{margin}{key}: {}\n", inline(value, Context::Block))
    }
}

pub fn flow_entry(name: &str, value: &Value) -> String {
    let key = key(name, Context::Flow);
    format!(
        "{}{key}: {}",
        if key.len() > LONGEST_KEY { "? " } else { "" },
        inline(value, Context::Flow)
    )
}

/// Where a value stands, which decides what needs quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// After `key:` or `-`, with the rest of the line to itself.
    Block,
    /// Inside brackets or braces, where commas and colons end it.
    Flow,
}

/// A value on one line.
pub fn inline(value: &Value, context: Context) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Number(value) => number(value),
        Value::String(text) => string(text, context),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| inline(item, Context::Flow)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => opaque_text(value).map(str::to_owned).unwrap_or_else(|| {
            let entries: Vec<_> = map.iter().map(|(name, value)| flow_entry(name, value)).collect();
            format!("{{{}}}", entries.join(", "))
        }),
    }
}

/// A key that was not a string when it was read, such as `on`, is written without quotes again.
fn key(name: &str, context: Context) -> String {
    match name.strip_prefix("!! ") {
        Some(text) if resolve(text).is_some_and(|key| key_name(key) == name) => text.to_owned(),
        _ => string(name, context),
    }
}

/// To PyYAML a float has a dot, and a sign on its exponent.
fn number(number: &Number) -> String {
    let text = number.to_string();
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let dot = if digits.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['-', '+']) { "" } else { "+" };
    format!("{digits}{dot}e{sign}{exponent}")
}

fn string(text: &str, context: Context) -> String {
    if text.contains(needs_escape) {
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    } else if stays_text(text) && !has_syntax(text, context) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

/// Whether some of `text` would be taken for YAML's own punctuation.
fn has_syntax(text: &str, context: Context) -> bool {
    text.starts_with(|c| " ?:,[]{}#&*!|>'\"%@`".contains(c))
        || ["- ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text == "-"
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || context == Context::Flow && text.contains([',', ':', '?', '[', ']', '{', '}'])
}

fn needs_escape(c: char) -> bool {
    is_forbidden(c) || BREAKS.contains(&c) || matches!(c, '\t' | '\u{feff}')
}

fn escape(c: char) -> String {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if needs_escape(c) => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    }
}
