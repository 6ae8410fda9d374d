//! Lenient reading of a registry's JSON. Registries leave out fields, or make them null.

use serde_json::Value;

/// A string in a reply, or else the empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list in a reply: the value at `key`, or the reply itself.
pub fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().or(value.as_array()).map_or(&[], Vec::as_slice)
}
