//! The lock as the manifest needs it, and how that differs from the file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::base::error::{Error, ErrorKind, Result};
use crate::repo::lockfile::Lockfile;
use crate::repo::transaction::{Repository, Transaction};

#[derive(Clone, Serialize, Deserialize)]
pub struct LockUpdate {
    pub path: PathBuf,
    pub lockfile: Lockfile,
    /// How it differs from the file, a line each.
    pub changes: Vec<String>,
    /// The text of the file that it was worked out from, if there was one.
    #[serde(skip)]
    pub base: Option<String>,
}

impl LockUpdate {
    /// For `--locked`.
    pub fn check_current(&self) -> Result<()> {
        refuse_changes(&self.changes)
    }

    /// Saves it on its own, unless the file has changed since it was read.
    pub fn save(&self) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        let mut transaction = Repository::of(&self.path).begin()?;
        self.stage(&mut transaction)?;
        transaction.commit(|warning| debug!("{warning}"))
    }

    /// Fails if the file has changed since it was read, even if there is nothing to write.
    pub fn check_base(&self, transaction: &Transaction) -> Result<()> {
        transaction.expect(&self.path, self.base.as_deref().map(str::as_bytes))
    }

    pub fn stage(&self, transaction: &mut Transaction) -> Result<()> {
        if self.changes.is_empty() {
            return self.check_base(transaction);
        }
        transaction.write_text(&self.path, self.base.as_deref(), &self.lockfile.render()?)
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
