//! Works out how the home differs from the manifest. It writes only the cache and a saved plan.

use std::path::PathBuf;

use tracing::debug;

use super::describe::{Detail, describe};
use super::fit;
use super::saved_plan::SavedPlan;
use super::workspace::{Selection, Workspace};
use crate::apply;
use crate::base::error::Result;
use crate::repo::revision::Revision;
use crate::report::view::PlanView;
use crate::resolve::PinningMode;

pub struct Options {
    pub selection: Selection,
    /// Fetch nothing, and report a stale lock as drift.
    pub check: bool,
    /// Read every file, trusting no cached file status.
    pub rehash: bool,
    pub detail: Detail,
    /// Where to save the plan.
    pub save_to: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<PlanView> {
    let request = workspace.request(options.selection);
    let mode = if options.check { PinningMode::Report } else { workspace.pinning_for(&request) };
    let (manifest, resolved) = workspace.load(mode)?;
    if workspace.locked {
        resolved.lock.check_current()?;
    }
    let is_whole = request.is_whole();
    let mut goal = workspace.goal(&manifest, resolved, request)?;
    if is_whole && options.save_to.is_some() {
        goal.revision = Some(Revision::of(&manifest.path, &workspace.environment));
    }
    let survey = if options.rehash {
        debug!("reading every file, without the status cache");
        workspace.survey_afresh(&goal)?
    } else {
        workspace.survey(&goal)?
    };
    let plan = survey.plan(&goal.request)?;
    apply::dry_run(&survey, &plan)?;

    let mut view = describe(&goal, &survey, &plan, options.detail)?;
    if !options.check {
        view.add_warnings(fit::warnings_for_plan(workspace, &survey, &plan));
    }
    if let Some(path) = &options.save_to {
        SavedPlan::write(path, &goal, &survey, &plan)?;
        debug!("saved the plan as {}", path.display());
    }
    Ok(view)
}
