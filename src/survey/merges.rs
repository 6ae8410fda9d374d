//! Reads the content that deciding takes, since the planner can read nothing.

use super::Goal;
use crate::base::error::Result;
use crate::observe::Observed;
use crate::resource::{OnEdit, Resource};
use crate::state::Ledger;
use crate::tree::{disk, merge};

/// Merges each edit that an upgrade meets, and notes the copies that a claim can store.
pub fn prepare(observed: &mut Observed, goal: &mut Goal, last: &Ledger) -> Result<()> {
    let mut merges = Vec::new();
    for (address, desired) in &goal.desired.resources {
        let Some(wanted) = desired.digest() else { continue };
        let Some(found) = observed.found.get(address) else { continue };
        let (Some(present), Some(path)) = (found.digest(), &found.path) else { continue };
        let applied = last.resources.get(address).and_then(Resource::digest);
        if present == wanted && (applied != Some(wanted) || found.is_unrecorded) {
            goal.content.learn_installed(wanted, path, desired.ignored());
        }
        let may_merge = desired.as_skill().is_some_and(|skill| skill.on_edit == OnEdit::Merge);
        if let Some(base) = applied.or(found.recorded).filter(|_| may_merge)
            && present != wanted
            && ![present, wanted].contains(&base)
        {
            merges.push((address, path.clone(), [base, present, wanted]));
        }
    }

    for (address, path, [base, present, wanted]) in merges {
        let Some(base) = goal.content.at_hand(&base)? else { continue };
        // A link or an odd name among the edits could not be written back.
        let edited = disk::read(&path, &[]).ok().filter(|edited| edited.digest() == present);
        let upgrade = match goal.content.fetcher.is_offline() {
            true => goal.content.at_hand(&wanted)?,
            false => Some(goal.content.tree(wanted)?),
        };
        if let (Some(edited), Some(found)) = (edited, observed.found.get_mut(address)) {
            found.awaits_fetch = upgrade.is_none();
            found.merge = upgrade.map(|upgrade| merge::merge(&base, &edited, &upgrade));
        }
    }
    Ok(())
}
