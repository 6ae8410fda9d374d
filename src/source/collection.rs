//! Which directories below a collection's root are its members, for git and local sources alike.

use std::collections::HashMap;

use super::names::{SKILL_FILE, last_part};
use crate::base::error::{Error, Result};
use crate::tree;

/// Whether Hermes never looks for skills in a directory of this name.
pub fn is_skipped(name: &str) -> bool {
    tree::is_cache(name)
        || matches!(name, ".git" | ".github" | ".hub" | ".archive" | ".curator_backups" | ".locks")
        || matches!(name, ".venv" | "venv" | "node_modules" | "site-packages" | ".tox" | ".nox")
}

/// Refuses a collection with no member, or with two that would be installed under one name.
pub fn check_members(place: &str, dirs: &[String]) -> Result<()> {
    if dirs.is_empty() {
        return Err(Error::new(format!("there is no skill below {place}")).help(format!(
            "point a collection at the parent of directories that hold a {SKILL_FILE}; \
             declare a single skill under `skills`"
        )));
    }
    let mut seen = HashMap::new();
    for dir in dirs {
        if let Some(other) = seen.insert(tree::folded(last_part(dir)), dir) {
            return Err(Error::new(format!("`{other}` and `{dir}` in {place} have the same name"))
                .help("point the collection at a deeper directory, or declare them one by one"));
        }
    }
    Ok(())
}
