//! The `adopt` command: chooses what to adopt, and records the result as applied.

use std::collections::BTreeSet;

use super::gather::{AdoptMode, Adopted};
use super::write::{Carried, carry, carry_what_can_be};
use crate::base::error::{Error, Result};
use crate::engine::converge::{self, Approval};
use crate::engine::home_locks;
use crate::engine::review;
use crate::engine::selector::{Form, Selector};
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::manifest::{self, Identity};
use crate::model::{Address, Overlay, Request, State};
use crate::report::adopt::{AdoptReport, AdoptedResource};
use crate::report::init::Skipped;
use crate::report::review::Status;
use crate::resolve::content::Recipe;
use crate::survey::{Cause, Goal};

pub struct Options {
    /// Without any, all that a review lists.
    pub selectors: Vec<Selector>,
    pub overlay: Option<Overlay>,
}

/// What is named is adopted all or not at all. What a glob matches is adopted as far as it can be.
pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<AdoptReport> {
    let overlay = options.overlay.as_ref();
    let (mut named, mut globs, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for selector in &options.selectors {
        match &selector.form {
            Form::Address(typed) => named.push(typed.clone().within(workspace.profile.as_ref())),
            Form::Glob(_) | Form::NameGlob(_) => globs.push(selector.clone()),
            Form::Name => names.push(selector.clone()),
        }
    }
    if !names.is_empty() {
        named.extend(review::select(workspace, &names)?.items.into_iter().map(|item| item.address));
    }
    let mut items = Vec::new();
    if !globs.is_empty() || options.selectors.is_empty() {
        // A manifest that cannot be read is one error, and not one for each item.
        workspace.resolve_ungated(&workspace.manifest()?, workspace.pinning())?;
        items = review::select(workspace, &globs)?.items;
        items.retain(|item| item.status != Status::Pending && !named.contains(&item.address));
    }
    let (adoptable, others): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.adoptable);
    let matched = Vec::from_iter(adoptable.into_iter().map(|item| item.address));
    let mut report = adopt(workspace, &named, &matched, overlay, ui)?;

    // What is adopted into a new profile has declared that too.
    let profiles: BTreeSet<_> =
        report.adopted.iter().filter_map(|one| Address::of_profile(&one.address.profile)).collect();
    for item in others {
        if item.status != Status::Created || !profiles.contains(&item.address) {
            report.skipped.push(Skipped::new(&item.address, &item.why_not_adoptable()));
        }
    }
    Ok(report)
}

pub fn exactly(
    workspace: &Workspace,
    addresses: &[Address],
    overlay: Option<&Overlay>,
    ui: &dyn Ui,
) -> Result<AdoptReport> {
    adopt(workspace, addresses, &[], overlay, ui)
}

pub fn what_can_be(
    workspace: &Workspace,
    addresses: &[Address],
    ui: &dyn Ui,
) -> Result<AdoptReport> {
    adopt(workspace, &[], addresses, None, ui)
}

fn adopt(
    workspace: &Workspace,
    named: &[Address],
    matched: &[Address],
    overlay: Option<&Overlay>,
    ui: &dyn Ui,
) -> Result<AdoptReport> {
    overlay.map_or(Ok(()), |overlay| check_applies_here(overlay, workspace))?;
    let (manner, mut carried) = (AdoptMode { overlay, unasked: None }, Carried::default());
    let mut steps = || {
        if !named.is_empty() {
            carry(workspace, named, manner, &mut carried, ui)?;
        }
        carry_what_can_be(workspace, matched, manner, &mut carried, ui)?;
        // The repository is unlocked by now: a home is never locked after it.
        record(workspace, &mut carried, ui)
    };
    let updated =
        steps().inspect_err(|_| home_locks::note_rescued(workspace, &carried.rescued, ui))?;

    let describe = |adopted: Adopted| AdoptedResource {
        address: adopted.address,
        file: adopted.file,
        manifest: adopted.table.as_ref().map(|(file, _)| file.clone()),
        table: adopted.table.map(|(_, table)| table),
        removed: adopted.is_deletion,
    };
    Ok(AdoptReport {
        adopted: carried.adopted.into_iter().map(describe).collect(),
        updated,
        skipped: carried
            .refused
            .iter()
            .map(|(address, error)| Skipped::new(address, error))
            .collect(),
        rescued: carried.rescued,
    })
}

fn check_applies_here(overlay: &Overlay, workspace: &Workspace) -> Result<()> {
    let Identity { host, labels, .. } = workspace.manifest()?.identity;
    let problem = match overlay {
        Overlay::Host(pattern) if !manifest::matches_host(pattern, &host)? => {
            format!("`{pattern}` does not match this host, {host}")
        }
        Overlay::Label(name) if !labels.contains(name) => {
            format!("this host, {host}, does not have the label `{name}`")
        }
        _ => return Ok(()),
    };
    Err(Error::new(problem).help(
        "name an overlay that applies here, since the next apply would otherwise undo the edit",
    ))
}

/// Records what was adopted as applied, and brings along the other profiles' copies of it.
/// Returns the addresses of those.
fn record(workspace: &Workspace, carried: &mut Carried, ui: &dyn Ui) -> Result<Vec<Address>> {
    let Some((manifest, resolved)) = carried.result.take() else { return Ok(Vec::new()) };
    let mut only: BTreeSet<_> =
        carried.adopted.iter().map(|adopted| adopted.address.clone()).collect();
    // What is adopted into a new profile has declared that too.
    only.extend(
        carried.adopted.iter().filter_map(|adopted| Address::of_profile(&adopted.address.profile)),
    );
    let followers = &carried.followers - &only;
    let goal =
        workspace.goal(&manifest, resolved, Request { only: Some(only), ..Request::default() })?;
    let goal = Goal { lock: None, cause: Cause::Adopt, ..goal };
    let mut following = Goal::new(goal.desired.clone(), goal.content.clone(), Request::default());
    converge::claim(workspace, as_present(goal, &carried.adopted), ui)?;

    if !followers.is_empty() {
        (following.cause, following.request.only) = (Cause::Adopt, Some(followers.clone()));
        let options = converge::Options::brief(Approval::NotNeeded);
        carried.rescued.extend(converge::run(workspace, following, None, options, ui)?.rescued);
    }
    Ok(Vec::from_iter(followers))
}

/// The adopted resources as they are in the home. Once those are recorded as applied, a source that
/// has also moved on is an ordinary update, and not a conflict with an edit that it already holds.
fn as_present(mut goal: Goal, adopted: &[Adopted]) -> Goal {
    for Adopted { address, present, .. } in adopted {
        if let (Some(tree), Some(resource)) = (present, goal.desired.resources.get_mut(address)) {
            if let Some(as_present) = resource.with_state(&State::Content(tree.digest())) {
                *resource = as_present;
            }
            goal.content.learn(tree.digest(), Recipe::Held(tree.clone()));
        }
    }
    goal
}
