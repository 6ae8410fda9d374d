//! Drops old generations, and the stored content that only they need.
//!
//! All reading and copying comes before the first deletion, so a failure there deletes nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tracing::debug;

use super::home_locks;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply::{self, Outcome};
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::fs;
use crate::report::gc::GcReport;
use crate::resource::{Layout, Resource};
use crate::state::StateDir;
use crate::tree::Digest;
use crate::tree::store::Repacked;

pub struct Options {
    /// How many generations stay.
    pub keep: usize,
    /// Also delete rescued content, of which there is no other copy.
    pub delete_rescued: bool,
}

/// What can go from one home or volume.
struct Garbage {
    generations: Vec<PathBuf>,
    packs: Repacked,
    rescues: Vec<PathBuf>,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<GcReport> {
    let home = workspace.state_dir()?;
    let mut report = GcReport::default();
    if !fs::exists(&home.dir)? {
        return Ok(report);
    }
    let mut locks = vec![home_locks::lock(workspace, &home, ui)?];
    let applied = home.latest()?.ledger.resources;
    let layout = Layout::new(&home.root, &applied, &workspace.environment);
    let mut state_dirs = vec![home];
    for volume in StateDir::volumes(&applied)? {
        if !fs::exists(&volume.dir)? {
            continue;
        }
        // A host may mount a volume only to read it.
        if let Err(error) = fs::check_writable(&volume.dir) {
            ui.warn(&Warning::new("volume-skipped", format!("{error}; it is left as it is")));
            report.rescues_kept += fs::children(&volume.rescued_dir())?.len();
            continue;
        }
        locks.push(home_locks::lock(workspace, &volume, ui)?);
        state_dirs.push(volume);
    }

    // One set for all, since the home's generations name trees in its volumes' stores.
    let mut wanted = BTreeSet::new();
    let mut found = Vec::new();
    for state_dir in &state_dirs {
        let mut outcome = Outcome::default();
        let recovered = apply::recover(state_dir, &layout, &mut outcome);
        home_locks::note_rescued(workspace, &outcome.rescued, ui);
        outcome.warnings.iter().for_each(|warning| ui.warn(warning));
        recovered?;

        let mut garbage = find_garbage(state_dir, options.keep, &mut wanted)?;
        // Nobody has had the chance to look at what this very run rescued.
        if !options.delete_rescued || !outcome.rescued.is_empty() {
            report.rescues_kept += garbage.rescues.len();
            garbage.rescues.clear();
        }
        found.push(garbage);
    }
    delete(&found, &mut report, ui)?;
    Ok(report)
}

/// Adds the trees of the generations that stay to `wanted`, and copies them out of the old packs.
fn find_garbage(
    state_dir: &StateDir,
    keep: usize,
    wanted: &mut BTreeSet<Digest>,
) -> Result<Garbage> {
    let numbers = state_dir.generation_numbers()?;
    let (dropped, kept) = numbers.split_at(numbers.len().saturating_sub(keep));
    debug!("{}: keeping generations {kept:?}, and dropping {dropped:?}", state_dir.root.display());
    for number in kept {
        let resources = state_dir.generation(*number)?.ledger.resources;
        wanted.extend(resources.values().filter_map(Resource::digest));
    }
    Ok(Garbage {
        generations: dropped.iter().map(|number| state_dir.generation_path(*number)).collect(),
        rescues: fs::children(&state_dir.rescued_dir())?,
        packs: state_dir.store().repack(wanted, state_dir.state_style())?,
    })
}

/// Generations go first, and durably, so that none is ever left without its trees.
fn delete(found: &[Garbage], report: &mut GcReport, ui: &dyn Ui) -> Result<()> {
    for garbage in found {
        for path in &garbage.generations {
            fs::remove(path)?;
        }
        if let Some(path) = garbage.generations.first() {
            fs::flush(&[fs::parent(path)])?;
        }
        report.generations_dropped += garbage.generations.len();
    }
    for garbage in found {
        for path in garbage.packs.obsolete.iter().chain(&garbage.rescues) {
            fs::remove(path)?;
        }
        report.bytes_freed += garbage.packs.bytes_saved;
        report.rescues_dropped += garbage.rescues.len();
        for pack in &garbage.packs.damaged {
            let text = format!(
                "{} is damaged, and is kept; remove it if no rollback needs it",
                pack.display()
            );
            ui.warn(&Warning::new("damaged-pack", text));
        }
    }
    Ok(())
}
