//! `board.json`: a board's display name, colours and default directory.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::base::error::Result;
use crate::hermes::json::{self, Object};
use crate::hermes::shared_file::SharedFile;

/// The fields of `board.json` that a manifest can declare.
pub const METADATA_FIELDS: [&str; 5] = ["name", "description", "icon", "color", "default_workdir"];

/// The `board.json` of a board that Hermes was told nothing about but its slug.
pub fn new_metadata(slug: &str, now: i64) -> Map<String, Value> {
    let words: Vec<String> = slug
        .split(['-', '_'])
        .filter_map(|word| word.split_at_checked(1))
        .map(|(initial, rest)| initial.to_uppercase() + rest)
        .collect();
    let fields: [(&str, Value); _] = [
        ("slug", slug.into()),
        ("name", words.join(" ").into()),
        ("description", "".into()),
        ("icon", "".into()),
        ("color", "".into()),
        ("default_workdir", Value::Null),
        ("created_at", now.into()),
        ("archived", false.into()),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn render_metadata(metadata: &Map<String, Value>) -> String {
    format!("{:#}\n", Value::Object(metadata.clone()))
}

pub struct BoardMetadata {
    /// `None` if there is no file.
    stored: Option<Object>,
    is_changed: bool,
}

impl BoardMetadata {
    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    /// The file's fields, and Hermes's default for each that the file lacks.
    pub fn fields(&self, slug: &str) -> Object {
        let mut fields = new_metadata(slug, Timestamp::now().as_second());
        fields.extend(self.stored.clone().unwrap_or_default());
        fields
    }

    /// Sets these fields, and keeps the others.
    pub fn set(&mut self, slug: &str, declared: &Object) {
        let mut fields = self.fields(slug);
        fields.extend(declared.clone());
        self.stored = Some(fields);
        self.is_changed = true;
    }
}

impl SharedFile for BoardMetadata {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let stored = text.map(|text| json::parse(text, path)).transpose()?;
        Ok(Self { stored, is_changed: false })
    }

    fn into_text(self) -> Result<Option<String>> {
        if !self.is_changed {
            return Ok(None);
        }
        Ok(self.stored.as_ref().map(render_metadata))
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}
