//! Moves the files that a skill or plugin made at run time from its old version into its new one.
//!
//! Each is renamed, so its size does not matter and a program that has it open goes on using it.
//! Whatever stays behind is rescued with the old version.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::error::Result;
use crate::fs;
use crate::state::{StateDir, Swap};
use crate::tree::keep::Shipped;
use crate::tree::store::Store;

/// Moves what the version at the swap's target keeps out of `old`, unless its place is taken. It
/// can be repeated, and takes nothing from a slot that still holds the new version.
pub fn carry(state_dir: &StateDir, store: &Store, swap: &Swap, old: &Path) -> Result<()> {
    let target = state_dir.root.join(&swap.target);
    let Some(after) = &swap.after else { return Ok(()) };
    if !is_real_dir(old) || !is_real_dir(&target) {
        return Ok(());
    }
    let mut touched = BTreeSet::new();
    for path in kept_in(old, &target, swap, store)? {
        let is_for_one_version = swap.keep.names.contains(&path) || after.copies.contains(&path);
        if is_for_one_version || !has_room(&target, Path::new(&path)) {
            continue;
        }
        let (from, to) = (old.join(&path), target.join(&path));
        fs::create_dirs(fs::parent(&to), state_dir.style)?;
        if fs::rename_if_free(&from, &to)? {
            touched.insert(fs::parent(&from).to_owned());
            touched.extend(Path::new(&path).ancestors().skip(1).map(|dir| target.join(dir)));
        }
    }
    fs::flush(&Vec::from_iter(touched))
}

/// Whether `old` still holds a kept file or directory, other than a plugin's copy of an example.
pub fn has_left_any(old: &Path, swap: &Swap, store: &Store) -> Result<bool> {
    let mut copies = BTreeSet::new();
    copies.extend(swap.before.iter().chain(&swap.after).flat_map(|version| &version.copies));
    for path in kept_in(old, old, swap, store)?.iter().filter(|path| !copies.contains(path)) {
        let path = old.join(path);
        if !is_real_dir(&path) || !fs::children(&path)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The paths in `old` that the version at `model` would keep, and that neither version ships.
fn kept_in(old: &Path, model: &Path, swap: &Swap, store: &Store) -> Result<Vec<String>> {
    let keep = &swap.keep;
    let mut shipped = Shipped::default();
    if keep.split_like(old, model, &shipped)?.kept.is_empty() {
        return Ok(Vec::new());
    }
    let versions = swap.before.iter().chain(&swap.after).map(|version| version.digest);
    for digest in versions.chain(swap.merged_with) {
        if let Some(tree) = store.get(&digest)? {
            shipped.add(&tree);
        }
    }
    Ok(keep.split_like(old, model, &shipped)?.kept)
}

/// Whether no file or link is where `path` needs a directory.
pub fn has_room(root: &Path, path: &Path) -> bool {
    let mut parents = path.ancestors().skip(1).map(|dir| root.join(dir));
    parents.all(|dir| dir.symlink_metadata().is_err() || is_real_dir(&dir))
}

fn is_real_dir(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|status| status.is_dir())
}
