//! Locks a home and its volumes, and settles whatever an interrupted apply has left in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tracing::debug;

use super::ui::Ui;
use super::workspace::Workspace;
use crate::apply::{self, Outcome, Rescued};
use crate::base::error::Result;
use crate::fs::Lock;
use crate::resource::Layout;
use crate::state::StateDir;
use crate::survey::Goal;

/// For a run that carries the home's edits elsewhere. While an apply is under way or unsettled, the
/// files and the record disagree, and the apply's own change would pass for somebody's edit.
pub fn hold_still(workspace: &Workspace, goal: &Goal, ui: &dyn Ui) -> Result<Vec<Lock>> {
    let (state_dirs, mut outcome) = (state_dirs(workspace, goal)?, Outcome::default());
    let mut locks = Locks::new(workspace, &state_dirs, ui);
    let result = locks.take(&[], &layout(workspace, goal)?, &mut outcome);
    outcome.warnings.iter().for_each(|warning| ui.warn(warning));
    note_rescued(workspace, &outcome.rescued, ui);
    result.map(|()| locks.held.into_values().collect())
}

pub fn layout(workspace: &Workspace, goal: &Goal) -> Result<Layout> {
    Ok(Layout::new(&workspace.root()?, &goal.desired.resources, &workspace.environment))
}

/// The home's, and then the volumes'.
pub fn state_dirs(workspace: &Workspace, goal: &Goal) -> Result<Vec<StateDir>> {
    let mut state_dirs = StateDir::volumes(&goal.desired.resources)?;
    state_dirs.insert(0, workspace.state_dir()?);
    Ok(state_dirs)
}

/// Says where rescued content went, for a run whose result will not say so.
pub fn note_rescued(workspace: &Workspace, rescued: &[Rescued], ui: &dyn Ui) {
    for Rescued { path, .. } in rescued.iter().filter(|rescued| rescued.is_work) {
        ui.note(&format!("Rescued {}", workspace.paths().short(path)));
    }
}

/// Takes the lock of a home or volume, and says for whom it waits.
pub fn lock(workspace: &Workspace, state_dir: &StateDir, ui: &dyn Ui) -> Result<Lock> {
    let lock = state_dir.lock(|holder| {
        let holder = if holder.is_empty() { "another hermesctl" } else { holder };
        let root = workspace.paths().short(&state_dir.root);
        ui.note(&format!("Waiting for {holder}, which has locked {root}"));
    })?;
    debug!("locked {}", state_dir.root.display());
    Ok(lock)
}

pub struct Locks<'a> {
    workspace: &'a Workspace,
    ui: &'a dyn Ui,
    state_dirs: &'a [StateDir],
    /// By index into `state_dirs`.
    held: BTreeMap<usize, Lock>,
}

impl<'a> Locks<'a> {
    pub fn new(workspace: &'a Workspace, state_dirs: &'a [StateDir], ui: &'a dyn Ui) -> Self {
        Self { workspace, ui, state_dirs, held: BTreeMap::new() }
    }

    /// Locks those that have a lock file already, and those that `must_have` one. It first
    /// releases every lock and then takes them in one order, so two runs cannot deadlock.
    pub fn take(
        &mut self,
        must_have: &[PathBuf],
        layout: &Layout,
        outcome: &mut Outcome,
    ) -> Result<()> {
        self.held.clear();
        for (index, state_dir) in self.state_dirs.iter().enumerate() {
            if state_dir.has_lock() || must_have.contains(&state_dir.root) {
                self.held.insert(index, lock(self.workspace, state_dir, self.ui)?);
                apply::recover(state_dir, layout, outcome)?;
            } else {
                debug!("not locking {}: it has no lock file yet", state_dir.root.display());
            }
        }
        Ok(())
    }

    pub fn holds(&self, root: &Path) -> bool {
        self.held.keys().any(|index| self.state_dirs[*index].root == root)
    }

    /// Writes who we are into each lock file, for other runs to show while they wait.
    pub fn sign(&mut self) -> Result<()> {
        for (index, lock) in &mut self.held {
            self.state_dirs[*index].sign(lock)?;
        }
        Ok(())
    }
}
