//! The skills that Hermes seeds: the opt-out marker, and `skills/.bundled_manifest`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::discovery::FoundSkill;
use super::hash::Hashes;
use crate::base::error::Result;
use crate::fs::read_if_present;

/// Only the marker's existence matters to Hermes.
pub const MARKER_TEXT: &str = "While this file exists, Hermes seeds no bundled skills here.\n";

pub fn marker_path(home: &Path) -> PathBuf {
    home.join(".no-bundled-skills")
}

pub fn manifest_path(skills: &Path) -> PathBuf {
    skills.join(".bundled_manifest")
}

/// Each seeded skill's frontmatter name, and its hash when it was seeded.
pub struct Seeded(HashMap<String, String>);

fn split(line: &str) -> (&str, &str) {
    let (name, hash) = line.split_once(':').unwrap_or((line, ""));
    (name.trim(), hash.trim())
}

impl Seeded {
    pub fn read(skills: &Path) -> Result<Self> {
        let text = read_if_present(&manifest_path(skills))?.unwrap_or_default();
        let lines = text.lines().map(split).filter(|(name, _)| !name.is_empty());
        Ok(Self(lines.map(|(name, hash)| (name.to_owned(), hash.to_owned())).collect()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn is_unmodified(&self, skill: &FoundSkill) -> Result<bool> {
        let Some(recorded) = self.0.get(&skill.name) else {
            return Ok(false);
        };
        Ok(Hashes::of_dir(&skill.path)?.matches_bundled(recorded))
    }
}

/// Drops the lines of skills that are gone, so that opting in again brings them back.
pub fn without_missing(text: &str, is_present: impl Fn(&str) -> bool) -> String {
    text.split_inclusive('\n').filter(|line| is_present(split(line).0)).collect()
}
