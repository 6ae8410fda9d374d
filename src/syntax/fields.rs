//! Field types for the structs that a manifest is read into. The deserializer knows each by its
//! name, and so can check and resolve it at its own place in its own file.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use glob::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Trimmed(pub String);

// Trimmed, and not blank.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Name(pub String);

// An absolute path. `~` and `${VAR}` are expanded, and a relative one starts at its own file.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct FilePath(#[schemars(with = "String")] Vec<u8>);

impl From<Trimmed> for String {
    fn from(text: Trimmed) -> Self {
        text.0
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0
    }
}

impl From<FilePath> for PathBuf {
    fn from(path: FilePath) -> Self {
        OsString::from_vec(path.0).into()
    }
}

impl From<FilePath> for String {
    fn from(path: FilePath) -> Self {
        String::from_utf8_lossy(&path.0).into_owned()
    }
}

pub fn parse_glob(text: &str) -> Result<Pattern> {
    Pattern::new(text).map_err(invalid_glob)
}

pub fn invalid_glob(cause: glob::PatternError) -> Error {
    Error::new(format!("invalid glob: {}", cause.msg)).help("use `*`, `?` and `[abc]`")
}
