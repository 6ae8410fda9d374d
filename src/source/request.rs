//! What a caller asks the fetcher for, and what it gets back.

use std::collections::HashMap;

use super::remote::Remote;
use crate::tree::Tree;

/// The exact version of a remote source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    /// The repository's URL, without credentials and whatever the mirror.
    pub url: Option<String>,
    pub commit: Option<String>,
    pub version: Option<String>,
}

impl Revision {
    /// The version or the short commit id, if it has either.
    pub fn label(&self) -> Option<String> {
        let commit = self.commit.as_ref().map(|commit| commit.chars().take(7).collect());
        self.version.clone().or(commit)
    }
}

/// What to take from a source.
pub enum Want {
    Skill,
    Plugin,
    /// The skills below the directory whose names pass the filter.
    Collection(Box<dyn Fn(&str) -> bool + Send + Sync>),
    /// Exactly these directories of a repository. Of a registry, the one skill.
    Dirs(Vec<String>),
}

pub struct Request {
    pub remote: Remote,
    pub want: Want,
    /// A pin. Without one, the ref or the latest version is resolved now.
    pub at: Option<Revision>,
}

/// One skill or plugin, as it was fetched.
pub struct Fetched {
    pub revision: Revision,
    /// The directory in the repository; empty for its root, and for a registry.
    pub dir: String,
    pub name: String,
    pub tree: Tree,
}

/// How far an upgrade may move pins.
#[derive(Default)]
pub struct AgeLimit {
    /// The time of the newest commit that may be taken, in seconds since 1970.
    pub newest: i64,
    /// Where each source is now. One that is not here is pinned for the first time, with no limit.
    pub pinned: HashMap<Remote, Revision>,
}
