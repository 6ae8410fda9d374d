//! Copies all pinned content to `vendor/` beside the manifest.

use std::collections::BTreeMap;

use tracing::debug;

use super::workspace::Workspace;
use crate::base::error::Result;
use crate::repo::vendor::Vendor;
use crate::report::vendor::VendorReport;

pub fn run(workspace: &Workspace) -> Result<VendorReport> {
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
    resolved.content.each(&digests, |index, tree| vendor.put(names[index], &tree))?;
    let trees = pinned.len();
    let removed = vendor.finish(pinned)?;
    resolved.lock.save()?;
    Ok(VendorReport { vendor: vendor.dir, trees, copied: digests.len(), removed })
}
