//! Tidies up after an apply, whether it finished or not. Nothing is ever replayed.

use std::collections::BTreeSet;

use super::outcome::Outcome;
use super::rescue::Rescue;
use super::{staging, swap};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::fs;
use crate::resource::Layout;
use crate::state::{Intent, RECOVERY, StateDir};
use crate::survey::Record;

/// Rescues what an unfinished apply took out, and records what it got done. The caller holds the
/// lock.
pub fn recover(state_dir: &StateDir, layout: &Layout, outcome: &mut Outcome) -> Result<()> {
    let Some(intent) = state_dir.intent()? else {
        return staging::clear_abandoned(state_dir, &state_dir.staging(), outcome);
    };
    intent.swaps.iter().try_for_each(|swap| swap::undo_half(state_dir, swap))?;
    let store = state_dir.store();
    for swap in &intent.swaps {
        // What cannot be moved, such as a directory that root owns, is rescued instead.
        if let Err(error) = swap::carry_kept(state_dir, &store, swap) {
            let text = format!("{error}; it is among the rescued files");
            outcome.warnings.push(Warning::new("not-carried", text));
        }
    }
    swap::rescue_leftovers(
        &intent.swaps,
        &Rescue::new(state_dir, intent.number),
        &mut outcome.rescued,
    )?;
    intent.documents.iter().try_for_each(|path| fs::discard_draft(&state_dir.root.join(path)))?;

    let Record { latest, completed, .. } = Record::read(state_dir.clone(), layout)?;
    if latest.number < intent.number && (completed > 0 || !intent.retired_tasks.is_empty()) {
        state_dir.publish(&latest.successor(RECOVERY))?;
    }
    finish(state_dir, &intent, outcome)
}

/// Removes the staging directories, from which all is rescued, and then the intent.
pub fn finish(state_dir: &StateDir, intent: &Intent, outcome: &mut Outcome) -> Result<()> {
    let dirs: BTreeSet<_> = intent.swaps.iter().map(|swap| fs::parent(&swap.slot)).collect();
    for dir in dirs.into_iter().map(|dir| state_dir.root.join(dir)) {
        staging::throw_away(&dir, outcome)?;
        fs::prune(fs::parent(&dir), fs::parent(fs::parent(&dir)));
    }
    state_dir.clear_intent()
}
