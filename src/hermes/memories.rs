//! `memories/MEMORY.md` and `USER.md`: short entries, which the agent adds to and rewrites.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::Result;
use crate::base::text::without_bom;

const SEPARATOR: &str = "\n§\n";

pub struct Store {
    /// Its key in a manifest.
    pub name: &'static str,
    pub file_name: &'static str,
    /// The setting that limits its characters, and that setting's default.
    pub limit_setting: [&'static str; 2],
    pub default_limit: u64,
}

pub const STORES: [Store; 2] = [
    Store {
        name: "agent",
        file_name: "MEMORY.md",
        limit_setting: ["memory", "memory_char_limit"],
        default_limit: 2200,
    },
    Store {
        name: "user",
        file_name: "USER.md",
        limit_setting: ["memory", "user_char_limit"],
        default_limit: 1375,
    },
];

impl Store {
    pub fn named(name: &str) -> Option<&'static Self> {
        STORES.iter().find(|store| store.name == name)
    }

    pub fn path(&self, home: &Path) -> PathBuf {
        home.join("memories").join(self.file_name)
    }
}

/// Two of these are equal if they have the same entries, in whatever order.
#[derive(Clone, Default, PartialEq)]
pub struct Entries(IndexSet<String>);

impl Entries {
    /// Also takes the file as an editor saves it, with spaces or a blank line around a separator.
    pub fn of_text(text: &str) -> Self {
        let lines: Vec<&str> = without_bom(text).lines().collect();
        let entries =
            lines.split(|line| line.trim() == "§").map(|lines| lines.join("\n").trim().to_owned());
        Self(entries.filter(|entry| !entry.is_empty()).collect())
    }

    /// As Hermes writes them, and counts their characters.
    pub fn text(&self) -> String {
        Vec::from_iter(self.0.iter().map(String::as_str)).join(SEPARATOR)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What both sides have added to `base`, less what either has removed. Theirs come first. An
    /// entry that both rewrote is there in both wordings, for the agent to join.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let stays = |entry: &&String| {
            !base.0.contains(*entry) || (ours.0.contains(*entry) && theirs.0.contains(*entry))
        };
        Self(theirs.0.iter().chain(&ours.0).filter(stays).cloned().collect())
    }
}

/// One of the two files in a home.
pub struct MemoryFile {
    /// `None` if there is no file.
    pub entries: Option<Entries>,
    is_changed: bool,
}

impl MemoryFile {
    pub fn set(&mut self, entries: Entries) {
        self.is_changed |= self.entries.as_ref() != Some(&entries);
        self.entries = Some(entries);
    }
}

impl SharedFile for MemoryFile {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, _: &Path) -> Result<Self> {
        Ok(Self { entries: text.map(Entries::of_text), is_changed: false })
    }

    fn into_text(self) -> Result<Option<String>> {
        Ok(self.entries.filter(|_| self.is_changed).map(|entries| entries.text()))
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
