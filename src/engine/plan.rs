//! Works out how the home differs from the manifest. It writes only the cache and a saved plan.

use std::path::PathBuf;

use tracing::debug;

use super::addresses::{self, Selection};
use super::consent;
use super::describe::{Detail, describe};
use super::hermes_compat;
use super::saved_plan::SavedPlan;
use super::workspace::Workspace;
use crate::apply;
use crate::base::error::Result;
use crate::plan::Plan;
use crate::repo::revision::Revision;
use crate::report::view::PlanView;
use crate::resolve::PinningMode;
use crate::survey::{Goal, Survey};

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
    let request = options.selection.request(workspace, || addresses::known(workspace))?;
    let mode = if options.check { PinningMode::Report } else { workspace.pinning_for(&request) };
    let is_whole = request.is_whole();
    let stats = if options.rehash {
        debug!("reading every file, without the status cache");
        None
    } else {
        Some(workspace.stat_cache()?)
    };
    // Nothing is applied from a check, so it may look at the files while the manifest is parsed.
    let read_ahead = || {
        if options.check
            && is_whole
            && let Some(stats) = &stats
        {
            stats.read_ahead();
        }
    };
    let (loaded, ()) = rayon::join(|| workspace.load(mode), read_ahead);
    let (manifest, resolved) = loaded?;
    if workspace.locked {
        resolved.lock.check_current()?;
    }
    let mut goal = workspace.goal(&manifest, resolved, request)?;
    if is_whole && options.save_to.is_some() {
        goal.revision = Some(Revision::of(&manifest.path, &workspace.environment));
    }
    let survey = workspace.survey_with(&goal, stats.as_deref())?;
    let plan = survey.plan(&goal.request)?;
    apply::dry_run(&survey, &plan)?;

    let hermes = if options.check { Hermes::LeftAlone } else { Hermes::Asked };
    let view = view(workspace, &goal, &survey, &plan, options.detail, hermes)?;
    if let Some(path) = &options.save_to {
        SavedPlan::write(path, &goal, &survey, &plan)?;
        debug!("saved the plan as {}", path.display());
    }
    Ok(view)
}

/// Whether the installed Hermes may be started, to see how the plan fits it.
#[derive(PartialEq)]
pub enum Hermes {
    Asked,
    LeftAlone,
}

/// The plan as it is shown, with its fingerprint and the warnings that are not silenced.
pub fn view(
    workspace: &Workspace,
    goal: &Goal,
    survey: &Survey,
    plan: &Plan,
    detail: Detail,
    hermes: Hermes,
) -> Result<PlanView> {
    let mut view = describe(goal, survey, plan, detail)?;
    view.fingerprint = consent::fingerprint(goal, plan);
    if hermes == Hermes::Asked {
        view.add_warnings(hermes_compat::warnings_for_plan(workspace, survey, plan));
    }
    view.keep_warnings(|warning| !workspace.presentation.silences(warning.code));
    Ok(view)
}
