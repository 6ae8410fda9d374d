//! Stores again the applied trees whose stored copies are damaged or gone, so that rollback works.

use std::collections::HashSet;

use rayon::prelude::*;
use tracing::debug;

use crate::base::error::Result;
use crate::fs;
use crate::plan::Plan;
use crate::resource::Change;
use crate::state::StateDir;
use crate::survey::Survey;
use crate::tree::{Digest, Tree, disk};

/// Mends the store of one home or volume, whose lock the caller holds. It fetches nothing.
pub fn mend_store(state_dir: &StateDir, survey: &Survey, plan: &Plan) -> Result<()> {
    let mut seen = HashSet::new();
    let mut applied = Vec::new();
    for change in plan.changes.iter().filter(|change| state_dir.holds(change.address)) {
        if let Some(digest) = change.last.and_then(|last| last.digest())
            && seen.insert(digest)
        {
            applied.push((change, digest));
        }
    }
    let store = state_dir.store();
    let pack = store.writer(state_dir.state_style());
    applied.par_iter().try_for_each(|(change, digest)| {
        if !store.has_intact(digest)?
            && let Some(tree) = other_copy(change, digest, survey)?
        {
            debug!("{}: storing {digest} again", change.address);
            pack.add(*digest, &tree)?;
        }
        Ok(())
    })?;
    fs::flush(&pack.finish()?)
}

fn other_copy(change: &Change, digest: &Digest, survey: &Survey) -> Result<Option<Tree>> {
    if let (Some(path), Some(last)) = (change.observed.path(), change.last)
        && change.observed.digest() == Some(*digest)
        && !change.observed.is_link
    {
        let installed = disk::read(path, &last.ignored())?;
        if installed.digest() == *digest {
            return Ok(Some(installed));
        }
    }
    survey.content.cached(digest)
}
