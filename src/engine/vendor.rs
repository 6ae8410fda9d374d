//! Copies all pinned content to `vendor/` beside the manifest.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use tracing::debug;

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::repo::transaction;
use crate::repo::vendor::Vendor;
use crate::report::vendor::VendorReport;

pub fn run(workspace: &Workspace, ui: &dyn Ui) -> Result<VendorReport> {
    transaction::retry(|| vendor(workspace, ui))
}

fn vendor(workspace: &Workspace, ui: &dyn Ui) -> Result<VendorReport> {
    let (manifest, mut resolved) = workspace.load(workspace.pinning())?;
    // Nothing is read from `vendor/`, which may hold the very copy that needs restoring.
    resolved.content.vendor = None;
    let vendor = Vendor::beside(&manifest.path);

    let mut pinned = BTreeMap::new();
    for tree in resolved.lock.lockfile.pins().flat_map(|(_, pin)| &pin.trees) {
        pinned.insert(Vendor::name(&tree.key, &tree.unpatched()), tree.unpatched());
    }
    let (mut names, mut digests) = (Vec::new(), Vec::new());
    for (name, digest) in &pinned {
        if !vendor.holds(name, digest)? {
            debug!("copying {name}: it is missing from vendor/, or differs there");
            names.push(name);
            digests.push(*digest);
        }
    }
    // This fetches into the cache, so that nothing is fetched with the repository locked.
    resolved.content.each(&digests, |_, _| Ok(()))?;

    let transaction = Mutex::new(workspace.repository(&manifest.path).begin()?);
    let interrupted = ui.catch_interrupts()?;
    resolved.content.each(&digests, |index, tree| {
        let mut transaction = transaction.lock().unwrap_or_else(PoisonError::into_inner);
        vendor.put(names[index], &tree, &mut transaction)
    })?;
    let mut transaction = transaction.into_inner().unwrap_or_else(PoisonError::into_inner);
    let trees = pinned.len();
    let removed = vendor.finish(pinned, &mut transaction)?;
    resolved.lock.stage(&mut transaction)?;
    transaction.unless_interrupted(&interrupted)?.commit(|warning| ui.warn(warning))?;
    Ok(VendorReport { vendor: vendor.dir, trees, copied: digests.len(), removed })
}
