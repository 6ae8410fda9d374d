//! `skills/.hub/taps.json`: the repositories that Hermes searches for skills.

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

fn repo_of(tap: &Object) -> &str {
    tap.get("repo").and_then(|repo| repo.as_str()).unwrap_or_default()
}

/// Hermes searches the repository's root when the path is missing.
fn path_of(tap: &Object) -> String {
    normal_path(tap.get("path").and_then(|path| path.as_str()).unwrap_or_default())
}

impl Taps {
    /// Each repository and path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, String)> {
        self.taps.iter().map(|tap| (repo_of(tap), path_of(tap)))
    }

    /// A repository can be listed with several paths. Ours is the one at `path`, else the first.
    fn position(&self, repo: &str, path: &str) -> Option<usize> {
        let exact = self.taps.iter().position(|tap| repo_of(tap) == repo && path_of(tap) == path);
        exact.or_else(|| self.taps.iter().position(|tap| repo_of(tap) == repo))
    }

    pub fn get(&self, repo: &str, path: &str) -> Option<String> {
        self.position(repo, path).map(|index| path_of(&self.taps[index]))
    }

    pub fn record(&self, repo: &str, path: &str) -> Option<&Object> {
        self.position(repo, path).map(|index| &self.taps[index])
    }

    /// Makes `repo` listed at `path`, by moving its entry at `old_path` or else by adding one.
    pub fn set(&mut self, repo: &str, old_path: &str, path: &str) {
        if self.get(repo, path).as_deref() == Some(path) {
            return;
        }
        let index = self.position(repo, old_path).unwrap_or_else(|| {
            self.taps.push(Object::from_iter([("repo".to_owned(), repo.into())]));
            self.taps.len() - 1
        });
        self.taps[index].insert("path".into(), path.into());
    }

    pub fn remove(&mut self, repo: &str, path: &str) {
        self.taps.retain(|tap| repo_of(tap) != repo || path_of(tap) != path);
    }
}

impl SharedFile for Taps {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        text.map_or(Ok(Self::default()), |text| json::parse(text, path))
    }

    fn into_text(self) -> Result<Option<String>> {
        json::render(&self).map(Some)
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
