//! The skills that Hermes seeds: the opt-out marker, and `skills/.bundled_manifest`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::discovery::FoundSkill;
use super::hash::Hashes;
use super::shared_file::SharedFile;
use crate::base::error::Result;

/// Only the marker's existence matters to Hermes.
pub const MARKER_TEXT: &str = "While this file exists, Hermes seeds no bundled skills here.\n";

pub fn marker_path(home: &Path) -> PathBuf {
    home.join(".no-bundled-skills")
}

pub fn manifest_path(skills: &Path) -> PathBuf {
    skills.join(".bundled_manifest")
}

/// The skills that Hermes has seeded, a `name:hash` line for each.
pub struct Seeded {
    /// `None` if there is no file.
    text: Option<String>,
    /// By frontmatter name, each skill's hash when it was seeded.
    hashes: HashMap<String, String>,
}

fn name_and_hash(line: &str) -> (&str, &str) {
    let (name, hash) = line.split_once(':').unwrap_or((line, ""));
    (name.trim(), hash.trim())
}

impl Seeded {
    /// Keeps only the skills that `keep` accepts. Hermes never seeds a listed skill again, so a
    /// deleted one must leave the list if opting in is to bring it back.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.hashes.retain(|name, _| keep(name));
        self.text = self.text.as_deref().map(|text| without_missing(text, keep));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.hashes.keys().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.hashes.contains_key(name)
    }

    pub fn is_unmodified(&self, skill: &FoundSkill) -> Result<bool> {
        let Some(recorded) = self.hashes.get(&skill.name) else {
            return Ok(false);
        };
        Ok(Hashes::of_dir(&skill.path)?.matches_bundled(recorded))
    }
}

/// Drops the lines of skills that are gone, so that opting in again brings them back.
pub fn without_missing(text: &str, is_present: impl Fn(&str) -> bool) -> String {
    text.split_inclusive('\n')
        .filter(|line| {
            let (name, _hash) = name_and_hash(line);
            is_present(name)
        })
        .collect()
}

impl SharedFile for Seeded {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, _: &Path) -> Result<Self> {
        let mut hashes = HashMap::new();
        for line in text.unwrap_or_default().lines() {
            let (name, hash) = name_and_hash(line);
            if !name.is_empty() {
                hashes.insert(name.to_owned(), hash.to_owned());
            }
        }
        Ok(Self { text: text.map(str::to_owned), hashes })
    }

    fn into_text(self) -> Result<Option<String>> {
        Ok(self.text)
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}
