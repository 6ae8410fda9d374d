//! Reads our own JSON files, each of which has a `version`.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::paths::read_if_present;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::without_bom;

/// `None` if there is no such file. A newer version than `known` is refused before anything else.
pub fn read<T: DeserializeOwned>(path: &Path, known: u32) -> Result<Option<T>> {
    match read_if_present(path)? {
        Some(text) => parse(&text, path, known),
        None => Ok(None),
    }
}

/// Like [`read`], for the `text` that the caller has read from `path`.
pub fn parse<T: DeserializeOwned>(text: &str, path: &Path, known: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let text = without_bom(text);
    let damaged = |cause: serde_json::Error| {
        let (line, column) = (cause.line(), cause.column());
        let place = format!("line {line}, column {column}");
        Error::new(format!("{} is damaged, or not hermesctl's, at {place}", path.display()))
            .of_kind(ErrorKind::Damaged)
            .help("restore it, or move it aside and make it again")
    };
    match serde_json::from_str::<Header>(text).map_err(damaged)?.version {
        newer if newer > known => Err(Error::newer_format(path.display(), newer)),
        _ => serde_json::from_str(text).map_err(damaged),
    }
}
