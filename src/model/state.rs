//! What the desired, the last applied and the observed side of a resource are compared by.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::text::shortened;
use crate::secret;
use crate::tree::Digest;

/// The characters of a value that a plan shows.
pub const LONGEST_SHOWN: usize = 60;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// A directory or a file.
    Content(Digest),
    /// Anything else. Once it is part of a survey, each secret in it is sealed.
    Value(Value),
}

impl State {
    pub fn of(value: impl Serialize) -> Self {
        Self::Value(json!(value))
    }

    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Content(digest) => Some(*digest),
            Self::Value(_) => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Content(_) => None,
            Self::Value(value) => Some(value),
        }
    }

    /// The value as a `T`, if it is one.
    pub fn parse<T: for<'a> Deserialize<'a>>(&self) -> Option<T> {
        T::deserialize(self.value()?).ok()
    }
}

/// A value as one line of a plan shows it.
pub fn shown(value: &Value) -> String {
    let text = match secret::masked(value) {
        Value::Null => "nothing".into(),
        // Quotes tell the text `true` from the value.
        Value::String(text)
            if !text.is_empty() && serde_json::from_str::<Value>(&text).is_err() =>
        {
            text
        }
        other => other.to_string(),
    };
    shortened(&text, LONGEST_SHOWN)
}
