//! Finds what somebody has applied or adopted from their checkout, and not yet committed. Applying
//! the committed manifest would undo it behind their back.

use std::collections::BTreeSet;

use tracing::debug;

use crate::base::error::Result;
use crate::engine::workspace::Workspace;
use crate::model::Address;
use crate::resolve::PinningMode;
use crate::resource::Resources;

/// `committed` reads the commit that the checkout is at.
pub fn applied(checkout: &Workspace, committed: &Workspace) -> Result<BTreeSet<Address>> {
    let (working, committed) = match (declared(checkout), declared(committed)) {
        (Ok(working), Ok(committed)) => (working, committed),
        // A manifest that is being edited, or that the next commit mends, must not stop the run.
        (Err(error), _) | (_, Err(error)) => {
            debug!("the checkout cannot be compared with its commit: {error}");
            return Ok(BTreeSet::new());
        }
    };
    let applied = checkout.state_dir()?.latest()?.ledger.resources;
    let is_applied_uncommitted = |address: &&Address| {
        let (working, applied) = (working.get(*address), applied.get(*address));
        // The ledger has only the seal of a secret, which cannot be compared here.
        let is_applied = working.map(|it| it.state()) == applied.map(|it| it.state())
            || applied.is_some_and(|applied| applied.holds_secret());
        working != committed.get(*address) && is_applied
    };
    Ok(working.keys().chain(committed.keys()).filter(is_applied_uncommitted).cloned().collect())
}

fn declared(workspace: &Workspace) -> Result<Resources> {
    Ok(workspace.resolve_ungated(&workspace.manifest()?, PinningMode::Report)?.desired.resources)
}
