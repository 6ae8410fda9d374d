//! Reads the content that deciding takes, since the planner can read nothing.

use std::collections::BTreeMap;

use super::goal::ChosenMerge;
use crate::base::error::{ErrorKind, Result};
use crate::model::{Address, OnEdit};
use crate::resolve::content::Content;
use crate::resource::{Context, Merge, Observation, Observed, Resource};
use crate::tree::{Digest, disk};

/// Merges each edit that an upgrade meets, and notes the copies that a claim can store.
pub fn prepare(
    observed: &mut Observed,
    content: &mut Content,
    context: Context,
    chosen: &BTreeMap<Address, ChosenMerge>,
) -> Result<()> {
    let mut to_merge = Vec::new();
    for (address, observation) in observed.iter_mut() {
        let Some(desired) = context.desired.resources.get(address) else { continue };
        let (Some(wanted), Some(present)) = (desired.digest(), observation.digest()) else {
            continue;
        };
        let applied = context.last.resources.get(address).and_then(Resource::digest);
        if present == wanted {
            if let Some(path) = observation.path()
                && (applied != Some(wanted) || observation.is_unrecorded)
            {
                content.learn_installed(wanted, path, observation.kept.clone());
            }
        } else if let Some(chosen) = chosen.get(address).filter(|chosen| chosen.of == present) {
            observation.merge = Some(Merge::Chosen(chosen.result.clone()));
        } else if desired.on_edit() == OnEdit::Merge
            && observation.merge.is_none()
            && let Some(base) = applied.or(observation.recorded)
            && base != present
            && base != wanted
        {
            to_merge.push((observation, desired, base, wanted));
        }
    }
    for (observation, desired, base, wanted) in to_merge {
        observation.merge = merged(observation, desired, base, wanted, content)?;
    }
    Ok(())
}

/// `None` where the base is no longer stored, or the edit could not be written back, as a link or
/// an odd name cannot.
fn merged(
    observation: &Observation,
    desired: &Resource,
    base: Digest,
    wanted: Digest,
    content: &Content,
) -> Result<Option<Merge>> {
    let Some(base) = content.cached(&base)? else { return Ok(None) };
    let edited = match observation.path().map(|path| disk::read(path, &observation.kept)) {
        Some(Ok(tree)) => Some(tree),
        Some(Err(error)) if error.kind() == ErrorKind::Io => return Err(error),
        _ => None,
    };
    let Some(edited) = edited.filter(|edited| Some(edited.digest()) == observation.digest()) else {
        return Ok(None);
    };
    let upgrade = if content.fetcher.is_offline() {
        content.cached(&wanted)?
    } else {
        Some(content.tree(wanted)?)
    };
    Ok(Some(match upgrade.map(|upgrade| desired.merge(&base, &edited, &upgrade)) {
        Some(Ok(tree)) => Merge::Clean(tree),
        Some(Err(paths)) => Merge::Overlap(paths),
        None => Merge::AwaitsFetch,
    }))
}
