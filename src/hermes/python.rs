//! The few habits of Python that show through in how Hermes reads its files.

use serde_json::Value;

use crate::yaml::opaque_text;

/// Python counts the four separator controls as white space.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

pub fn strip(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}

/// Python's `str`, but with lists and maps as JSON.
pub fn to_str(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        _ => value.as_str().or(opaque_text(value)).map_or_else(|| value.to_string(), str::to_owned),
    }
}
