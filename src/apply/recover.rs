//! Tidies up after an apply, whether it finished or not. Nothing is ever replayed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::rescue::Rescue;
use super::swap;
use crate::base::error::Result;
use crate::fs;
use crate::observe::Layout;
use crate::state::{Intent, RECOVERY, Site};
use crate::survey::Record;

/// Rescues what an unfinished apply took out, and records what it got done. The caller holds the
/// site's lock.
pub fn recover(site: &Site, layout: &Layout, rescued: &mut Vec<PathBuf>) -> Result<()> {
    let Some(intent) = site.intent()? else {
        return fs::remove(&site.staging());
    };
    intent.swaps.iter().try_for_each(|swap| swap::undo_half(site, swap))?;
    swap::settle(&intent.swaps, &Rescue::new(site, intent.number), rescued)?;
    intent.documents.iter().try_for_each(|path| fs::discard_draft(&site.root.join(path)))?;

    let Record { latest, salvaged, .. } = Record::read(site.clone(), layout)?;
    if latest.number < intent.number && (salvaged > 0 || !intent.retired_tasks.is_empty()) {
        site.publish(&latest.successor(RECOVERY))?;
    }
    finish(site, &intent)
}

/// Removes the staging directories, which are settled, and then the intent.
pub fn finish(site: &Site, intent: &Intent) -> Result<()> {
    let dirs: BTreeSet<_> = intent.swaps.iter().map(|swap| fs::parent(&swap.slot)).collect();
    for dir in dirs.into_iter().map(|dir| site.root.join(dir)) {
        // A tree that is half removed would look like somebody's edit, so it first loses its name.
        let trash = dir.with_extension("trash");
        fs::remove(&trash)?;
        if fs::exists(&dir)? {
            fs::rename(&dir, &trash)?;
            fs::remove(&trash)?;
        }
        fs::prune(fs::parent(&dir), fs::parent(fs::parent(&dir)));
    }
    site.clear_intent()
}
