//! Undoes an edit, or removes something undeclared. A copy is kept of whatever goes.

use super::converge::{self, Approval};
use super::review;
use super::selector::Selector;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::kinds;
use crate::model::{Address, Request, Unmanaged};
use crate::repo::transaction;
use crate::report::apply::ApplyReport;
use crate::report::review::Status;
use crate::resource::{Desired, WhenUndeclared};
use crate::survey::{Cause, Goal};

pub fn run(workspace: &Workspace, selectors: &[Selector], ui: &dyn Ui) -> Result<ApplyReport> {
    let mut items = review::select(workspace, selectors)?.items;
    items.retain(|item| item.status != Status::Pending);
    if items.is_empty() {
        return Err(Error::new("nothing of that name is edited or undeclared")
            .help("`hermesctl review` lists what is"));
    }
    exactly(workspace, &Vec::from_iter(items.into_iter().map(|item| item.address)), ui)
}

pub fn exactly(workspace: &Workspace, addresses: &[Address], ui: &dyn Ui) -> Result<ApplyReport> {
    transaction::retry(|| {
        let request = Request {
            only: Some(addresses.iter().cloned().collect()),
            force: true,
            ..Request::default()
        };
        let mut goal = Goal { cause: Cause::Discard, ..goal(workspace, request)? };
        for address in
            addresses.iter().filter(|address| !goal.desired.resources.contains_key(address))
        {
            check_removable(address)?;
            goal.desired.discard.insert(address.clone());
        }
        // A survey looks for undeclared things only in declared profiles, and only if asked to.
        goal.desired.unmanaged = Unmanaged::Report;
        for profile in addresses.iter().filter_map(|address| Address::of_profile(&address.profile))
        {
            goal.desired.resources.entry(profile).or_insert_with(kinds::bare_profile);
        }
        converge::run(workspace, goal, None, converge::Options::brief(Approval::Given), ui)
    })
}

/// The manifest, or without one, what was last applied.
fn goal(workspace: &Workspace, request: Request) -> Result<Goal> {
    if workspace.find_manifest()?.is_some() {
        let (manifest, resolved) = workspace.load(workspace.pinning())?;
        return workspace.goal(&manifest, resolved, request);
    }
    let desired = Desired {
        resources: workspace.state_dir()?.latest()?.ledger.resources,
        ..Desired::default()
    };
    Ok(Goal::new(desired, workspace.stored_content()?, request))
}

fn check_removable(address: &Address) -> Result<()> {
    if kinds::handlers_for(address.kind)
        .all(|handler| handler.info().when_undeclared == WhenUndeclared::Keep)
    {
        return Err(Error::new("it holds more than could be kept as a copy")
            .about(address)
            .help("remove it in Hermes, or add it to `policy.ignore`"));
    }
    Ok(())
}
