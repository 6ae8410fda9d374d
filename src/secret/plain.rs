//! The type that carries a secret in memory.

use std::fmt;

use serde_json::Value;

use super::seal::{MASK, Template};

/// A plain value that is, or may hold, a secret. It can be neither displayed nor serialized, so
/// every way out goes through [`Secret::expose`].
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Value);

impl Secret {
    pub fn new(value: impl Into<Value>) -> Self {
        Self(value.into())
    }

    pub fn expose(&self) -> &Value {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Whether `plain` could be the value behind `masked`. Each mask or seal stands for any text that
/// is not empty, or for a number where it is the whole value.
pub fn fits(masked: &Value, plain: &Secret) -> bool {
    value_fits(masked, plain.expose())
}

fn value_fits(masked: &Value, plain: &Value) -> bool {
    match (masked, plain) {
        (Value::String(masked), Value::String(text)) => Template::parse(masked).fits(text),
        (Value::String(masked), Value::Number(_)) => Template::parse(masked).is_one_marker(),
        (Value::Array(masked), Value::Array(items)) => {
            masked.len() == items.len()
                && masked.iter().zip(items).all(|(masked, item)| value_fits(masked, item))
        }
        (Value::Object(masked), Value::Object(entries)) => {
            masked.len() == entries.len()
                && masked.iter().all(|(key, masked)| {
                    entries.get(key).is_some_and(|entry| value_fits(masked, entry))
                })
        }
        _ => masked == plain,
    }
}
