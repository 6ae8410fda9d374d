//! Drops old generations, and the stored content that only they need.

use std::collections::BTreeSet;

use tracing::debug;

use super::converge;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply;
use crate::base::error::Result;
use crate::fs;
use crate::report::gc::GcReport;
use crate::resource::{Layout, Resource};
use crate::state::StateDir;
use crate::tree::Digest;

pub struct Options {
    /// How many generations stay.
    pub keep: usize,
    /// Also delete rescued content, of which there is no other copy.
    pub delete_rescued: bool,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<GcReport> {
    let home = workspace.state_dir()?;
    let applied = home.latest()?.ledger.resources;
    let layout = Layout::new(&home.root, &applied, &workspace.environment);
    let mut report = GcReport::default();
    // One set for the home and its volumes, since the home's generations name trees in its volumes' stores.
    let mut wanted = BTreeSet::new();
    let mut locks = Vec::new();
    for state_dir in
        [home].into_iter().chain(StateDir::volumes(&applied)?).filter(StateDir::has_lock)
    {
        locks.push(converge::lock(workspace, &state_dir, ui)?);
        let mut just_rescued = Vec::new();
        apply::recover(&state_dir, &layout, &mut just_rescued)?;
        converge::note_rescued(workspace, &just_rescued, ui);
        drop_generations(&state_dir, options.keep, &mut wanted, &mut report)?;

        let rescues = fs::children(&state_dir.rescued_dir())?.len();
        // Nobody has had the chance to look at what this very run rescued.
        if options.delete_rescued && just_rescued.is_empty() {
            fs::remove(&state_dir.rescued_dir())?;
            report.rescues_dropped += rescues;
        } else {
            report.rescues_kept += rescues;
        }
    }
    Ok(report)
}

/// Adds the trees of the generations that stay to `wanted`, and then drops all other trees.
fn drop_generations(
    state_dir: &StateDir,
    keep: usize,
    wanted: &mut BTreeSet<Digest>,
    report: &mut GcReport,
) -> Result<()> {
    let numbers = state_dir.generation_numbers()?;
    let (dropped, kept) = numbers.split_at(numbers.len().saturating_sub(keep));
    debug!("{}: keeping generations {kept:?}, and dropping {dropped:?}", state_dir.root.display());
    for number in kept {
        let resources = state_dir.generation(*number)?.ledger.resources;
        wanted.extend(resources.values().filter_map(Resource::digest));
    }
    for number in dropped {
        fs::remove(&state_dir.generation_path(*number))?;
    }
    report.generations_dropped += dropped.len();
    let wanted: Vec<_> = wanted.iter().copied().collect();
    report.bytes_freed += state_dir.store().retain(&wanted, state_dir.state_style())?;
    Ok(())
}
