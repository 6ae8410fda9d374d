//! Makes the home match the manifest, or a saved plan.

use std::collections::BTreeMap;
use std::path::Path;

use tracing::debug;

use super::addresses::{self, Selection};
use super::boards::retry::{self, Retry};
use super::saved_plan::SavedPlan;
use super::selector::Selector;
use super::ui::Ui;
use super::workspace::Workspace;
use super::{consent, converge, recall};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::warning::Warning;
use crate::manifest::{FILE_NAMES, Manifest};
use crate::model::Request;
use crate::repo::revision::Revision;
use crate::repo::transaction;
use crate::report::apply::ApplyReport;
use crate::resolve::secrets::{Reading, SecretStates};
use crate::survey::Goal;

pub struct Options {
    pub selection: Selection,
    /// The failed tasks to unblock.
    pub retries: Vec<Selector>,
    pub converge: converge::Options,
}

pub fn manifest(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<ApplyReport> {
    let workspace = &workspace.reading_all_secrets();
    let request = request(workspace, &options);
    let (options, is_whole) = (options.converge, request.as_ref().is_ok_and(Request::is_whole));
    // The lock is saved before the home is touched. If it has moved, the plan is made again.
    let result = request
        .and_then(|request| transaction::retry(|| attempt(workspace, &request, options, ui)));
    match result {
        Ok(report) if is_whole => Ok(report),
        Ok(report) => recall::run_aside(workspace, options, ui).map(|()| report),
        Err(error) if matches!(error.kind(), ErrorKind::NotConfirmed | ErrorKind::Interrupted) => {
            Err(error)
        }
        Err(error) => {
            if let Err(second) = recall::run_aside(workspace, options, ui) {
                ui.warn(&Warning::new(
                    "recall-failed",
                    format!("what `enforce.deny` names may still be there: {second}"),
                ));
            }
            Err(error)
        }
    }
}

fn request(workspace: &Workspace, options: &Options) -> Result<Request> {
    let mut request = options.selection.request(workspace, || addresses::known(workspace))?;
    let every_profile = &Workspace { profile: None, ..workspace.clone() };
    let tasks =
        addresses::expand(every_profile, &options.retries, || retry::candidates(workspace))?;
    request.retries = tasks.into_iter().collect();
    Ok(request)
}

fn attempt(
    workspace: &Workspace,
    request: &Request,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    let (manifest, goal) = goal(workspace, request)?;
    let retries =
        request.retries.iter().map(|address| Retry::prepare(workspace, &manifest, address));
    let retries = retries.collect::<Result<Vec<_>>>()?;
    let has_skipped = !goal.request.frozen.is_empty();
    let mut report = converge::run(workspace, goal, None, options, ui)?;
    report.differs |= has_skipped;
    for retry in retries {
        retry.run(workspace, options.approval, ui, &mut report)?;
    }
    Ok(report)
}

fn goal(workspace: &Workspace, request: &Request) -> Result<(Manifest, Goal)> {
    let (manifest, resolved) = workspace.load(workspace.pinning_for(request))?;
    let mut goal = workspace.goal(&manifest, resolved, request.clone())?;
    goal.revision =
        request.is_whole().then(|| Revision::of(&manifest.path, &workspace.environment));
    Ok((manifest, goal))
}

/// Carries out exactly the plan that has this fingerprint, or nothing.
pub fn expected(
    workspace: &Workspace,
    selection: &Selection,
    fingerprint: &str,
    options: converge::Options,
    ui: &dyn Ui,
) -> Result<ApplyReport> {
    // `plan` runs no secret's command, so the comparison must run none either.
    let as_planned = &Workspace { secret_reading: Reading::NoCommands, ..workspace.clone() };
    let request = selection.request(workspace, || addresses::known(workspace))?;
    let (manifest, mut goal) = goal(as_planned, &request)?;
    let consent = consent::expect(as_planned, &mut goal, fingerprint)?;

    let is_listed = |address: &_| goal.request.targets(address);
    let SecretStates { plain, .. } =
        workspace.reading_all_secrets().secrets(&manifest, is_listed)?;
    for (address, secret) in plain.into_iter().filter(|(address, _)| goal.request.targets(address))
    {
        if goal.desired.unread.remove(&address).is_some() {
            goal.desired.secrets.insert(address, secret);
        }
    }
    converge::run(workspace, goal, Some(consent), options, ui)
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
        let mut as_planned = workspace.reading_all_secrets();
        (as_planned.identity.host, as_planned.identity.labels) =
            (saved.host.clone(), saved.labels.clone());
        let manifest = as_planned.manifest_of_texts(&manifest_path, &[])?;
        secrets = as_planned.secrets(&manifest, |address| wanted.contains(address))?.plain;
        secrets.retain(|address, _| wanted.contains(address));
    }
    let as_planned = Workspace {
        manifest: workspace.named_manifest()?.or(saved.manifest.clone()),
        ..workspace.clone()
    };
    let (mut goal, consent) = saved.into_goal(workspace.stored_content()?, secrets)?;
    goal.desired.deny.add(&recall::rules(&as_planned));
    if workspace.locked
        && let Some(lock) = &goal.lock
    {
        lock.check_current()?;
    }
    converge::run(workspace, goal, Some(consent), options, ui)
}
