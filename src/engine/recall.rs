//! Removes what `enforce.deny` names, whatever else is wrong with the manifest or the home.

use super::converge;
use super::home_locks;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::manifest::Layers;
use crate::model::{Reason, Request};
use crate::report::apply::ApplyReport;
use crate::resource::{Deny, Desired};
use crate::survey::{Cause, Goal};

/// What is denied now. If the manifest cannot be found or parsed, its last applied rules hold.
pub fn rules(workspace: &Workspace) -> Deny {
    let path = workspace.find_manifest().ok().flatten().unwrap_or_default();
    let (mut deny, loaded) =
        workspace.loading(&path, &[], |loading| Layers::deny(&path, loading, &workspace.identity));
    if loaded.is_err() {
        // State that cannot be read is reported by whatever needs it.
        deny.add(&workspace.state_dir().and_then(|state| state.latest()).unwrap_or_default().deny);
    }
    deny
}

/// `None` if the home has nothing that is denied.
fn run(
    workspace: &Workspace,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<Option<ApplyReport>> {
    let deny = rules(workspace);
    if deny.is_empty() {
        return Ok(None);
    }
    let resources = workspace.state_dir()?.latest()?.ledger.resources;
    let others =
        resources.iter().filter(|(address, resource)| !deny.covers_resource(address, resource));
    let request = Request {
        frozen: others.map(|(address, _)| address.clone()).collect(),
        ..Request::default()
    };
    let desired = Desired { resources, deny, ..Desired::default() };
    let mut goal =
        Goal { cause: Cause::Recall, ..Goal::new(desired, workspace.stored_content()?, request) };

    let survey = workspace.survey(&goal)?;
    let plan = survey.plan(&goal.request)?;
    let denied =
        Vec::from_iter(plan.changes.iter().filter(|change| change.reason == Reason::Denied));
    if denied.is_empty() {
        return Ok(None);
    }
    goal.request.only = Some(denied.iter().map(|change| change.address.clone()).collect());
    converge::run(workspace, goal, None, options, ui).map(Some)
}

/// For a run that has failed, or that left a part of the home out. It only says what it did.
pub fn run_aside(workspace: &Workspace, options: converge::Options, ui: &dyn Ui) -> Result<()> {
    if let Some(report) = run(workspace, options, ui)? {
        for change in &report.plan.changes {
            ui.note(&format!("Recalled {}", change.address));
        }
        home_locks::note_rescued(workspace, &report.rescued, ui);
    }
    Ok(())
}
