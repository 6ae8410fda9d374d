//! Pins every remote source in the lock.

use super::workspace::Workspace;
use crate::base::error::Result;
use crate::repo::transaction;
use crate::report::lock::LockReport;
use crate::resolve::{PinningMode, Resolved};

pub struct Options {
    /// Also move the pins of these names, or of all if the list is empty.
    pub upgrade: Option<Vec<String>>,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<LockReport> {
    transaction::retry(|| {
        let mode = match &options.upgrade {
            Some(names) => PinningMode::Upgrade(names.clone()),
            None => workspace.pinning(),
        };
        let (_, Resolved { lock, .. }) = workspace.load(mode)?;
        if workspace.locked {
            lock.check_current()?;
        } else if lock.base.is_some() {
            lock.save()?;
        } else {
            // `save` would write nothing for a manifest that has no remote source.
            let mut transaction = workspace.repository(&lock.path).begin()?;
            transaction.write_text(&lock.path, None, &lock.lockfile.render()?)?;
            transaction.commit()?;
        }
        Ok(LockReport { lock: lock.path, changes: lock.changes })
    })
}
