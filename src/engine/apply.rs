//! Makes the home match the manifest, or a saved plan.

use std::collections::BTreeMap;
use std::path::Path;

use tracing::debug;

use super::converge;
use super::saved_plan::SavedPlan;
use super::ui::Ui;
use super::workspace::{Selection, Workspace};
use crate::base::error::{Error, Result};
use crate::manifest::{FILE_NAMES, Manifest};
use crate::repo::transaction;
use crate::report::apply::ApplyReport;

pub fn manifest(
    workspace: &Workspace,
    selection: Selection,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    let request = workspace.request(selection);
    // The lock is saved before the home is touched. If it has moved, the plan is made again.
    transaction::retry(|| {
        let (manifest, resolved) = workspace.load(workspace.pinning_for(&request))?;
        let goal = workspace.goal(&manifest, resolved, request.clone())?;
        converge::run(workspace, goal, None, options, ui)
    })
}

/// Carries out exactly the plan at `path`, or nothing.
pub fn saved_plan(
    workspace: &Workspace,
    path: &Path,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    let looks_like_manifest =
        FILE_NAMES.iter().any(|name| Path::new(name).extension() == path.extension());
    if path.is_dir() || (looks_like_manifest && !SavedPlan::is_at(path)) {
        return Err(Error::new(format!("{} is not a saved plan", path.display()))
            .help("to apply a manifest, put `-f` before its name"));
    }
    let saved = SavedPlan::read(path, &workspace.root()?)?;
    let wanted = saved.secret_addresses();
    let mut secrets = BTreeMap::new();
    if !wanted.is_empty() {
        let Some(manifest_path) = workspace.named_manifest()?.or(saved.manifest.clone()) else {
            return Err(
                Error::new("the plan's secrets need a manifest").help("name it with `--file`")
            );
        };
        debug!("reading the plan's secrets by way of {}", manifest_path.display());
        let manifest = Manifest::load(&manifest_path, &saved.host, &workspace.environment, &[])?;
        secrets = workspace.secrets(&manifest, |address| wanted.contains(address))?;
        secrets.retain(|address, _| wanted.contains(address));
    }
    let (goal, consent) = saved.into_goal(workspace.stored_content()?, secrets)?;
    if workspace.locked
        && let Some(lock) = &goal.lock
    {
        lock.check_current()?;
    }
    converge::run(workspace, goal, Some(consent), options, ui)
}
