//! Puts staged trees in place, and then looks at what came out.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::carry;
use super::rescue::{Rescue, Rescued};
use crate::base::error::{IoContext, Result};
use crate::fs::{self, Lock};
use crate::hermes::plugins::EXAMPLE_SUFFIX;
use crate::model::Address;
use crate::state::{StateDir, Swap, Version};
use crate::tree::store::Store;
use crate::tree::{caches, disk};

/// Where the old content waits on a file system that cannot exchange.
fn aside(slot: &Path) -> PathBuf {
    slot.with_extension("old")
}

/// Where anything goes that is at the place to which a skill moves.
fn in_the_way(slot: &Path) -> PathBuf {
    slot.with_extension("other")
}

/// Performs the swaps in order, and makes them durable. Each holds the locks that `lock` takes for
/// it, and only those, so that no number of swaps runs out of file descriptors.
pub fn perform_all<'a>(
    swaps: impl Iterator<Item = (&'a Address, &'a StateDir, &'a Swap)>,
    lock: impl Fn(&Address, &Path) -> Result<Vec<Lock>>,
) -> Result<()> {
    let mut touched = BTreeSet::new();
    let mut stores = HashMap::new();
    for (address, state_dir, swap) in swaps {
        let _locks =
            lock(address, &state_dir.root.join(swap.from.as_ref().unwrap_or(&swap.target)))?;
        if perform(state_dir, swap)? {
            let store = stores.entry(&state_dir.root).or_insert_with(|| state_dir.store());
            carry_kept(state_dir, store, swap)?;
        }
        for path in [&swap.target, &swap.slot].into_iter().chain(&swap.from) {
            // A new category's own name must be durable too.
            touched.extend(path.ancestors().skip(1).map(|dir| state_dir.root.join(dir)));
        }
    }
    fs::flush(&Vec::from_iter(touched.into_iter().filter(|dir| dir.is_dir())))
}

/// Returns whether the new version took the place of an old one.
fn perform(state_dir: &StateDir, swap: &Swap) -> Result<bool> {
    let (target, slot) = (state_dir.root.join(&swap.target), state_dir.root.join(&swap.slot));
    let is_removal = swap.after.is_none() && swap.from.is_none();
    if !is_removal {
        fs::create_dirs(fs::parent(&target), state_dir.style)?;
    }
    if fs::is_mounted_file(&target)? {
        return perform_in_place(state_dir, swap).map(|()| true);
    }
    if is_removal && fs::exists(&target)? {
        fs::move_away(&target, &slot)?;
    }
    if let Some(from) = &swap.from {
        if fs::exists(&target)? {
            fs::rename(&target, &in_the_way(&slot))?;
        }
        fs::rename(&state_dir.root.join(from), &target)?;
    }
    let replaces = swap.after.is_some() && !fs::rename_if_free(&slot, &target)?;
    if replaces && !fs::exchange(&slot, &target)? {
        fs::rename(&target, &aside(&slot))?;
        fs::rename(&slot, &target)?;
    }
    if swap.after.is_none() || swap.from.is_some() {
        prune(state_dir, swap);
    }
    Ok(replaces)
}

/// Carries the kept files over from wherever the swap has put the old content.
pub fn carry_kept(state_dir: &StateDir, store: &Store, swap: &Swap) -> Result<()> {
    let slot = state_dir.root.join(&swap.slot);
    [aside(&slot), slot].iter().try_for_each(|old| carry::carry(state_dir, store, swap, old))
}

/// A mounted file can be neither replaced nor removed, so it is rewritten or emptied. A copy of its
/// old content is set aside first, and is rescued from there like anything else that comes out.
fn perform_in_place(state_dir: &StateDir, swap: &Swap) -> Result<()> {
    let (target, slot) = (state_dir.root.join(&swap.target), state_dir.root.join(&swap.slot));
    fs::copy(&target, &aside(&slot), state_dir.style)?;
    fs::flush(&[fs::parent(&slot)])?;
    if swap.after.is_none() {
        return fs::overwrite(&target, b"");
    }
    fs::overwrite(&target, &fs::read(&slot).cannot("read", &slot)?)?;
    fs::copy_execute_bits(&slot, &target)?;
    fs::remove(&slot)
}

fn prune(state_dir: &StateDir, swap: &Swap) {
    for path in [&swap.target].into_iter().chain(&swap.from) {
        fs::prune(fs::parent(&state_dir.root.join(path)), &state_dir.root.join(&swap.area));
    }
}

/// Puts back what was set aside by a swap that got no further.
pub fn undo_half(state_dir: &StateDir, swap: &Swap) -> Result<()> {
    let (target, slot) = (state_dir.root.join(&swap.target), state_dir.root.join(&swap.slot));
    if fs::exists(&aside(&slot))? && fs::exists(&slot)? {
        fs::create_dirs(fs::parent(&target), state_dir.style)?;
        fs::rename_if_free(&aside(&slot), &target)?;
        fs::flush(&[fs::parent(&target)])?;
    }
    prune(state_dir, swap);
    Ok(())
}

/// Rescues whatever is in the swaps' slots and is not ours, however far each swap got.
pub fn rescue_leftovers(swaps: &[Swap], rescue: &Rescue, rescued: &mut Vec<Rescued>) -> Result<()> {
    let (root, store) = (&rescue.state_dir.root, rescue.state_dir.store());
    let leftovers = swaps.par_iter().flat_map_iter(|swap| {
        let slot = root.join(&swap.slot);
        [aside(&slot), in_the_way(&slot), slot].map(|path| (swap, path))
    });
    let foreign = leftovers.filter(|(swap, path)| {
        let written_before = swap.before.as_ref().filter(|_| !swap.is_claimed);
        !is_known(path, swap, written_before, root, &store)
    });
    for (swap, path) in foreign.collect::<Vec<_>>() {
        let is_work =
            !swap.is_claimed || !is_known(&path, swap, swap.before.as_ref(), root, &store);
        let name = swap.from.as_ref().unwrap_or(&swap.target);
        rescued.push(Rescued { is_work, ..rescue.keep(&path, name)? });
    }
    Ok(())
}

/// Whether a slot holds nothing but the version `before`, or the new one. What cannot be read may
/// hold anything.
fn is_known(
    path: &Path,
    swap: &Swap,
    before: Option<&Version>,
    root: &Path,
    store: &Store,
) -> bool {
    let target = &root.join(&swap.target);
    let mut ours = before.into_iter().chain(&swap.after);
    if fs::exists(path).is_ok_and(|exists| !exists) {
        return true;
    }
    // This comes first, so that no kept directory is hashed.
    if !matches!(carry::has_left_any(path, swap, store), Ok(false)) {
        return false;
    }
    let is_ours_or_empty = ours.any(|version| holds_only(path, version, target))
        || disk::digest(path, &[]).is_ok_and(|digest| digest.is_none());
    is_ours_or_empty && matches!(caches::hide_other_files(path), Ok(false))
}

/// A plugin's filled-in example is no loss if the new version has it too, or if it is still the
/// example.
fn holds_only(path: &Path, version: &Version, target: &Path) -> bool {
    let is_kept_elsewhere = |name: &String| {
        let Ok(copy) = disk::digest(&path.join(name), &[]) else { return false };
        let twins = [target.join(name), path.join(format!("{name}{EXAMPLE_SUFFIX}"))];
        copy.is_none()
            || twins.iter().any(|twin| disk::digest(twin, &[]).is_ok_and(|found| found == copy))
    };
    disk::digest(path, &version.copies).is_ok_and(|found| found == Some(version.digest))
        && version.copies.iter().all(is_kept_elsewhere)
}
