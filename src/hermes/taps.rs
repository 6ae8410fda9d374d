//! `skills/.hub/taps.json`: the repositories that Hermes searches for skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::hub;
use super::json::{self, Object};
use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::Result;

pub const DEFAULT_PATH: &str = "skills/";

#[derive(Default, Serialize, Deserialize)]
pub struct Taps {
    #[serde(default)]
    taps: Vec<Object>,
    /// The positions in `taps` of each repository, by [`identity`]. A removed tap has none, and
    /// stays in `taps` until the file is written.
    #[serde(skip)]
    positions: HashMap<String, Vec<usize>>,
    #[serde(flatten)]
    unknown: Object,
}

pub fn path(skills: &Path) -> PathBuf {
    hub::dir(skills).join("taps.json")
}

/// One spelling for `skills`, `skills/` and `/skills/`.
pub fn normal_path(path: &str) -> String {
    match path.trim_matches('/') {
        "" | "." => String::new(),
        path => format!("{path}/"),
    }
}

/// The `owner/repo` in any spelling of a GitHub repository. `hermes skills tap add` stores what
/// was typed, though only that form works: Hermes puts it into the address of GitHub's API.
pub fn normal_repo(spelling: &str) -> &str {
    const PREFIXES: [&str; 6] = [
        "https://github.com/",
        "http://github.com/",
        "https://www.github.com/",
        "ssh://git@github.com/",
        "git@github.com:",
        "github.com/",
    ];
    let spelling = spelling.trim().trim_end_matches('/');
    for prefix in PREFIXES {
        if let Some((start, repo)) = spelling.split_at_checked(prefix.len())
            && start.eq_ignore_ascii_case(prefix)
        {
            return repo.strip_suffix(".git").unwrap_or(repo);
        }
    }
    spelling
}

/// What all spellings of one repository have in common. GitHub's names ignore case.
pub fn identity(spelling: &str) -> String {
    normal_repo(spelling).to_lowercase()
}

fn is_searchable(tap: &Object) -> bool {
    repo_of(tap) == normal_repo(repo_of(tap))
}

fn repo_of(tap: &Object) -> &str {
    tap.get("repo").and_then(|repo| repo.as_str()).unwrap_or_default()
}

/// Hermes searches the repository's root when the path is missing.
fn path_of(tap: &Object) -> String {
    normal_path(tap.get("path").and_then(|path| path.as_str()).unwrap_or_default())
}

impl Taps {
    /// The taps that were not removed, in the file's order.
    fn remaining(&self) -> impl Iterator<Item = &Object> {
        let mut positions: Vec<usize> = self.positions.values().flatten().copied().collect();
        positions.sort_unstable();
        positions.into_iter().map(|index| &self.taps[index])
    }

    /// Each repository, as [`normal_repo`] spells it, and its path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, String)> {
        self.remaining().map(|tap| (normal_repo(repo_of(tap)), path_of(tap)))
    }

    /// A repository can be listed several times. Ours is the one at `path`, else the first, and
    /// one that Hermes can search comes before one that it cannot.
    fn position(&self, repo: &str, path: &str) -> Option<usize> {
        self.positions.get(&identity(repo))?.iter().copied().min_by_key(|index| {
            let tap = &self.taps[*index];
            (path_of(tap) != path, !is_searchable(tap))
        })
    }

    pub fn get(&self, repo: &str, path: &str) -> Option<String> {
        self.position(repo, path).map(|index| path_of(&self.taps[index]))
    }

    pub fn record(&self, repo: &str, path: &str) -> Option<&Object> {
        self.position(repo, path).map(|index| &self.taps[index])
    }

    /// Whether the tap is listed in a spelling that Hermes cannot search, such as a URL.
    pub fn is_misspelt(&self, repo: &str, path: &str) -> bool {
        self.position(repo, path).is_some_and(|index| !is_searchable(&self.taps[index]))
    }

    /// Makes `repo` listed at `path`, by moving its entry at `old_path` or else by adding one.
    pub fn set(&mut self, repo: &str, old_path: &str, path: &str) {
        let is_at_path = self.get(repo, path).as_deref() == Some(path);
        let present = self.position(repo, if is_at_path { path } else { old_path });
        let index = present.unwrap_or_else(|| {
            self.positions.entry(identity(repo)).or_default().push(self.taps.len());
            self.taps.push(Object::from_iter([("repo".to_owned(), repo.into())]));
            self.taps.len() - 1
        });
        let tap = &mut self.taps[index];
        if !is_searchable(tap) {
            tap.insert("repo".into(), repo.into());
        }
        if !is_at_path {
            tap.insert("path".into(), path.into());
        }
    }

    pub fn remove(&mut self, repo: &str, path: &str) {
        if let Some(positions) = self.positions.get_mut(&identity(repo)) {
            positions.retain(|index| path_of(&self.taps[*index]) != path);
        }
    }
}

impl SharedFile for Taps {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let Some(text) = text else { return Ok(Self::default()) };
        let mut file: Self = json::parse(text, path)?;
        for (index, tap) in file.taps.iter().enumerate() {
            file.positions.entry(identity(repo_of(tap))).or_default().push(index);
        }
        Ok(file)
    }

    fn into_text(mut self) -> Result<Option<String>> {
        self.taps = self.remaining().cloned().collect();
        json::render(&self).map(Some)
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
