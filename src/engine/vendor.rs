//! Copies all pinned content to `vendor/` beside the manifest.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError};

use tracing::debug;

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::base::text::{count, shell_word};
use crate::base::warning::Warning;
use crate::repo::git::Git;
use crate::repo::lockfile::Pin;
use crate::repo::transaction;
use crate::repo::vendor::Vendor;
use crate::report::vendor::VendorReport;
use crate::resource::PackageKind;

pub fn run(workspace: &Workspace, only_this_machine: bool, ui: &dyn Ui) -> Result<VendorReport> {
    transaction::retry(|| vendor(workspace, only_this_machine, ui))
}

fn vendor(workspace: &Workspace, only_this_machine: bool, ui: &dyn Ui) -> Result<VendorReport> {
    let (manifest, mut resolved) = workspace.load(workspace.pinning())?;
    // Nothing is read from `vendor/`, which may hold the very copy that needs restoring.
    resolved.content.vendor = None;
    let vendor = Vendor::beside(&manifest.path);

    let mut pinned = BTreeMap::new();
    let declared = Vec::from_iter(manifest.declared.packages.iter().map(Pin::declared_by));
    let own: HashSet<_> = declared.iter().map(Pin::selection).collect();
    let wanted = resolved.lock.lockfile.pins().filter(|&(kind, pin)| {
        !only_this_machine || kind == PackageKind::Include || own.contains(&pin.selection())
    });
    for tree in wanted.flat_map(|(_, pin)| &pin.trees) {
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
    let (trees, all_names) = (pinned.len(), pinned.keys().cloned().collect());
    let removed = vendor.finish(pinned, &mut transaction)?;
    resolved.lock.stage(&mut transaction)?;
    transaction.unless_interrupted(&interrupted)?.commit(|warning| ui.warn(warning))?;
    if let Some(warning) = ignored_by_git(&vendor, &all_names) {
        ui.warn(&warning);
    }
    Ok(VendorReport { vendor: vendor.dir, trees, copied: digests.len(), removed })
}

/// A clone that lacks one vendored file cannot use the tree. Outside a git checkout, or without
/// git, there is nothing to warn of.
fn ignored_by_git(vendor: &Vendor, trees: &HashSet<String>) -> Option<Warning> {
    let mut ignored = Git::in_dir(&vendor.dir).ignored_files().ok()?;
    ignored.retain(|path| Vendor::is_ours(path, trees));
    let (first, files) = (ignored.first()?, count(ignored.len(), "vendored file"));
    let dir = shell_word(&vendor.dir.to_string_lossy());
    let text = format!("git ignores {files}, such as {first}; run `git add -f {dir}`");
    Some(Warning::new("ignored-by-git", text))
}
