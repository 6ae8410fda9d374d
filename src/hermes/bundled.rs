//! The skills that Hermes seeds: the opt-out marker, and its lists of what it has seeded and of
//! what it is not to.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::discovery::FoundSkill;
use super::hash::Hashes;
use super::shared_file::SharedFile;
use crate::base::error::{Error, Result};
use crate::tree::Tree;

/// The skill that later versions seed whatever the marker says.
pub const ESSENTIAL: &str = "hermes-agent";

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

    /// What Hermes recorded when it seeded this skill.
    pub fn hash(&self, name: &str) -> Option<&str> {
        self.hashes.get(name).map(String::as_str)
    }

    /// Whether `tree` is the version of this skill that was seeded.
    pub fn was(&self, name: &str, tree: &Tree) -> bool {
        self.hashes.get(name).is_some_and(|hash| Hashes::of_tree(tree).matches_bundled(hash))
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

/// `skills/.curator_suppressed`: the names of the skills that Hermes does not seed, a line each.
pub struct Suppressed {
    names: BTreeSet<String>,
    is_changed: bool,
}

impl Suppressed {
    pub fn path(skills: &Path) -> PathBuf {
        skills.join(".curator_suppressed")
    }

    pub fn check_name(name: &str) -> Result<()> {
        if name.starts_with('#') || name.contains(char::is_control) {
            return Err(Error::new("this cannot be the name of a bundled skill")
                .help("write the name that `hermes skills list` shows"));
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn add(&mut self, name: &str) {
        self.is_changed |= self.names.insert(name.to_owned());
    }

    pub fn remove(&mut self, name: &str) {
        self.is_changed |= self.names.remove(name);
    }
}

impl SharedFile for Suppressed {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, _: &Path) -> Result<Self> {
        let lines = text.unwrap_or_default().trim_start_matches('\u{feff}').lines().map(str::trim);
        let names = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        Ok(Self { names: names.map(str::to_owned).collect(), is_changed: false })
    }

    /// Sorted and without comments, as Hermes writes it.
    fn into_text(self) -> Result<Option<String>> {
        Ok(self.is_changed.then(|| self.names.into_iter().map(|name| name + "\n").collect()))
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}
