//! What Hermes's JSON files have in common.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::retry::{Attempt, retry};
use crate::base::text::without_bom;
use crate::fs::read_if_present;

pub type Object = Map<String, Value>;

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str, path: &Path) -> Result<T> {
    serde_json::from_str(without_bom(text)).map_err(|cause| {
        // Serde's own message can quote a value, which might be a secret.
        let fault = if cause.is_eof() { "is cut short" } else { "is not what Hermes writes" };
        let (line, column) = (cause.line(), cause.column());
        Error::new(format!("{} {fault} at line {line}, column {column}", path.display()))
            .of_kind(ErrorKind::Damaged)
            .help("mend the file or restore it from a backup; deleting it would lose its entries")
    })
}

pub fn parse_object(text: Option<&str>, path: &Path) -> Result<Object> {
    text.map_or(Ok(Object::new()), |text| parse(text, path))
}

/// Reads a file that Hermes truncates and rewrites, so a failure is retried for a moment. A file
/// that stays broken is an error: read as empty, it would lose every entry at the next write.
pub fn read_patiently<T>(path: &Path, parse: impl Fn(Option<&str>) -> Result<T>) -> Result<T> {
    let pauses = [5, 20, 75, 200].map(Duration::from_millis);
    retry(pauses, || match read_if_present(path).and_then(|text| parse(text.as_deref())) {
        Ok(parsed) => Attempt::Final(Ok(parsed)),
        Err(error) => Attempt::Retry(Err(error)),
    })
}

pub fn read_object(path: &Path) -> Result<Object> {
    read_patiently(path, |text| parse_object(text, path))
}

pub fn render(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n").map_err(Error::new)
}

/// The keys at which two objects differ, those of `b` first.
pub fn differing_keys(a: &Value, b: &Value) -> Vec<String> {
    let keys = [b, a].into_iter().filter_map(Value::as_object).flat_map(Object::keys);
    let differing: IndexSet<_> = keys.filter(|key| a.get(key) != b.get(key)).collect();
    differing.into_iter().cloned().collect()
}
