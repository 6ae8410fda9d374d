//! Pins every remote source in the lock.

use super::fleet::diff;
use super::rebase;
use super::ui::{Merger, Ui};
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::repo::lockfile::Lockfile;
use crate::repo::transaction;
use crate::report::diff::DiffReport;
use crate::report::lock::LockReport;
use crate::resolve::PinningMode;
use crate::resolve::checkouts::IncludePins;

pub struct Options {
    /// Also move the pins of these names, or of all if the list is empty.
    pub upgrade: Option<Vec<String>>,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<LockReport> {
    let workspace = &match &options.upgrade {
        Some(names) => {
            Workspace { include_pins: IncludePins::upgrading(names), ..workspace.clone() }
        }
        None => workspace.clone(),
    };
    transaction::retry(|| {
        let mode = match &options.upgrade {
            Some(names) => PinningMode::Upgrade(names.clone()),
            None => workspace.pinning(),
        };
        let manifest = workspace.manifest()?;
        if !workspace.locked && manifest.all_packages().any(rebase::is_patched) {
            return rebase::lock(workspace, mode, Merger::UNAIDED, ui);
        }
        let lock = workspace.resolve(&manifest, mode)?.lock;
        if workspace.locked {
            lock.check_current()?;
        } else if !lock.changes.is_empty() || lock.base.is_none() {
            // Even a manifest that has no remote source gets a lock.
            let mut transaction = workspace.repository(&lock.path).begin()?;
            transaction.write_text(&lock.path, lock.base.as_deref(), &lock.lockfile.render()?)?;
            transaction.commit(|warning| ui.warn(warning))?;
        }
        Ok(LockReport { lock: lock.path, changes: lock.changes, patches: Vec::new() })
    })
}

/// Also says what the new pins change, and for whom.
pub fn run_and_compare(
    workspace: &Workspace,
    options: Options,
    ui: &dyn Ui,
) -> Result<(LockReport, DiffReport)> {
    let old = Lockfile::read(&Lockfile::path(&workspace.manifest_path()?))?;
    let report = run(workspace, options, ui)?;
    Ok((report, diff::of_lock(workspace, old)?))
}
