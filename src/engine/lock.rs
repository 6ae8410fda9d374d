//! Pins every remote source in the lock.

use super::workspace::Workspace;
use crate::base::error::Result;
use crate::report::lock::LockReport;
use crate::resolve::{PinningMode, Resolved};

pub struct Options {
    /// Also move the pins of these names, or of all if the list is empty.
    pub upgrade: Option<Vec<String>>,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<LockReport> {
    let mode = match options.upgrade {
        Some(names) => PinningMode::Upgrade(names),
        None => workspace.pinning(),
    };
    let (_, Resolved { lock, .. }) = workspace.load(mode)?;
    if workspace.locked {
        lock.check_current()?;
    } else if lock.path.exists() {
        lock.save()?;
    } else {
        // `save` would write nothing for a manifest that has no remote source.
        lock.lockfile.write(&lock.path)?;
    }
    Ok(LockReport { lock: lock.path, changes: lock.changes })
}
