//! An error with its place in a YAML text.

use std::fmt::{self, Display};
use std::path::Path;

use crate::base::error::Error;

pub type Result<T, E = YamlError> = std::result::Result<T, E>;

/// Why a document cannot be read or edited. It never quotes the document, which can hold secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct YamlError {
    pub message: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// In bytes.
    pub offset: Option<usize>,
}

impl YamlError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: None, offset: None }
    }

    pub(super) fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let offset = text.floor_char_boundary(offset);
        let line = text[..offset].matches('\n').count() + 1;
        Self { message: message.into(), line: Some(line), offset: Some(offset) }
    }

    pub fn in_file(self, path: &Path) -> Error {
        let (place, remedy) = match self.line {
            Some(line) => (format!("{}:{line}", path.display()), format!("line {line}")),
            None => (path.display().to_string(), "the file".to_owned()),
        };
        Error::new(self.message).about(place).help(format!("edit {remedy} by hand and run again"))
    }
}

impl Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}
