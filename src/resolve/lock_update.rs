//! The lock as the manifest needs it, and how that differs from the file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind, Result};
use crate::repo::lockfile::Lockfile;

#[derive(Clone, Serialize, Deserialize)]
pub struct LockUpdate {
    pub path: PathBuf,
    pub lockfile: Lockfile,
    /// How it differs from the file, a line each.
    pub changes: Vec<String>,
}

impl LockUpdate {
    /// For `--locked`.
    pub fn check_current(&self) -> Result<()> {
        refuse_changes(&self.changes)
    }

    pub fn save(&self) -> Result<()> {
        if self.changes.is_empty() { Ok(()) } else { self.lockfile.write(&self.path) }
    }
}

pub fn refuse_changes(changes: &[String]) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let changes = changes.join("\n");
    Err(Error::new(format!("hermes.lock is stale, and `--locked` forbids changing it\n{changes}"))
        .of_kind(ErrorKind::Stale)
        .help("run `hermesctl lock`, and commit the result"))
}
