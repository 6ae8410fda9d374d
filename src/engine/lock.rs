//! Pins every remote source in the lock.

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::repo::transaction;
use crate::report::lock::LockReport;
use crate::resolve::{PinningMode, Resolved};

pub struct Options {
    /// Also move the pins of these names, or of all if the list is empty.
    pub upgrade: Option<Vec<String>>,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<LockReport> {
    transaction::retry(|| {
        let mode = match &options.upgrade {
            Some(names) => PinningMode::Upgrade(names.clone()),
            None => workspace.pinning(),
        };
        let (_, Resolved { lock, .. }) = workspace.load(mode)?;
        if workspace.locked {
            lock.check_current()?;
        } else if !lock.changes.is_empty() || lock.base.is_none() {
            // Even a manifest that has no remote source gets a lock.
            let mut transaction = workspace.repository(&lock.path).begin()?;
            transaction.write_text(&lock.path, lock.base.as_deref(), &lock.lockfile.render()?)?;
            transaction.commit(|warning| ui.warn(warning))?;
        }
        Ok(LockReport { lock: lock.path, changes: lock.changes })
    })
}
