//! Something that a person should know, and that does not stop the run.

use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Warning {
    /// Such as `missing-skill`. Scripts depend on these, so none is ever renamed.
    pub code: &'static str,
    pub message: String,
    /// The address that it is about, if a kind gave it.
    #[serde(skip)]
    pub subject: Option<String>,
}

impl Warning {
    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string(), subject: None }
    }

    pub fn about(subject: impl Display, code: &'static str, text: impl Display) -> Self {
        Self { code, message: format!("{subject}: {text}"), subject: Some(subject.to_string()) }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
