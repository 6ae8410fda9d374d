//! Lists the generations of a home.

use super::workspace::Workspace;
use crate::base::error::Result;
use crate::report::history::{GenerationView, HistoryReport};
use crate::state::Generation;

pub fn run(workspace: &Workspace) -> Result<HistoryReport> {
    let state_dir = workspace.state_dir()?;
    let mut generations = Vec::new();
    for number in state_dir.generation_numbers()? {
        let Generation { time, cause, manifest, changes, ledger, .. } =
            state_dir.generation(number)?;
        let resources = ledger.resources.len();
        generations.push(GenerationView { number, time, cause, manifest, resources, changes });
    }
    Ok(HistoryReport { home: state_dir.root, generations })
}
