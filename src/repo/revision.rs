//! Which commit of its repository a manifest is.

use std::path::{Path, PathBuf};

use git2::{Repository, StatusOptions};
use serde::{Deserialize, Serialize};

use crate::base::environment::Environment;
use crate::fs;

#[derive(Clone, Serialize, Deserialize)]
pub struct Revision {
    pub commit: String,
    dirty: bool,
    /// The checkout that is yet to be searched for changes, which takes as long as a plan does.
    #[serde(skip)]
    checkout: Option<PathBuf>,
}

impl Revision {
    pub fn known(commit: &str, dirty: bool) -> Self {
        Self { commit: commit.to_owned(), dirty, checkout: None }
    }

    /// A copy that has no `.git` is told by `HERMESCTL_REVISION`, which may end in `-dirty`.
    pub fn of(manifest: &Path, environment: &Environment) -> Option<Self> {
        if let Some(given) = environment.non_empty("HERMESCTL_REVISION") {
            let given = given.to_string_lossy();
            let commit = given.trim().strip_suffix("-dirty");
            return Some(Self::known(commit.unwrap_or(given.trim()), commit.is_some()));
        }
        let dir = fs::parent(manifest).ancestors().find(|dir| dir.join(".git").exists())?;
        let commit = Repository::open(dir).ok()?.refname_to_id("HEAD").ok()?.to_string();
        Some(Self { commit, dirty: false, checkout: Some(dir.to_owned()) })
    }

    /// A checkout that cannot be searched counts as dirty.
    pub fn is_dirty(&self) -> bool {
        let Some(dir) = &self.checkout else { return self.dirty };
        let has_changes = |repository: Repository| {
            Ok(!repository.statuses(Some(StatusOptions::new().include_untracked(true)))?.is_empty())
        };
        Repository::open(dir).and_then(has_changes).unwrap_or(true)
    }
}
