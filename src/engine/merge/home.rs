//! Merges what is in the home with what its source has become.

use std::collections::{BTreeMap, BTreeSet};

use super::overlap::overlap;
use crate::base::error::{Error, Result};
use crate::engine::adopt;
use crate::engine::converge::{self, Approval};
use crate::engine::selector::Selector;
use crate::engine::ui::{Merger, Ui};
use crate::engine::workspace::Workspace;
use crate::model::{Action, Address, OnEdit, Reason, Request};
use crate::report::init::Skipped;
use crate::report::merge::MergeReport;
use crate::resolve::PinningMode;
use crate::resource::{Change, Resource};
use crate::survey::{Cause, ChosenMerge, Goal, Survey};
use crate::tree::Digest;
use crate::tree::merge::{self, Prefer};

/// What is to become of one conflict.
enum Verdict {
    /// The home gets this tree.
    Merge(ChosenMerge),
    /// The source gets what the home has.
    Adopt,
    /// The home gets what the source has.
    Discard,
}

/// Returns the addresses of the conflicts that the selectors name, settled or not.
pub fn settle(
    workspace: &Workspace,
    selectors: &[Selector],
    merger: Merger,
    report: &mut MergeReport,
    ui: &dyn Ui,
) -> Result<Vec<Address>> {
    // A package whose `ref` has changed may be the very one whose patch is in conflict.
    let manifest = workspace.manifest()?;
    let mut resolved = workspace.resolve(&manifest, PinningMode::Report)?;
    if resolved.lock.changes.is_empty() {
        resolved = workspace.resolve(&manifest, PinningMode::Locked)?;
    }
    let goal = Goal {
        lock: None,
        cause: Cause::Merge,
        ..workspace.goal(&manifest, resolved, Request::default())?
    };
    let survey = workspace.survey(&goal)?;
    let plan = survey.plan(&goal.request)?;
    let is_meant = |address: &Address| match selectors {
        [] => workspace.request().includes(address),
        _ => selectors.iter().any(|selector| selector.names(address, workspace.profile.as_ref())),
    };
    let conflicts: Vec<_> = plan
        .changes
        .iter()
        .filter(|change| change.action == Action::Conflict && is_meant(change.address))
        .collect();

    let (mut merges, mut to_adopt, mut to_discard) = (BTreeMap::new(), Vec::new(), BTreeSet::new());
    for change in &conflicts {
        let address = change.address.clone();
        match judge(change, &survey, merger) {
            Ok(Verdict::Merge(chosen)) => {
                // Under any other `on_edit`, the merged edit would be the next conflict.
                let stands = change.desired.is_some_and(|desired| {
                    desired.on_edit() == OnEdit::Merge
                        || desired.digest() == Some(chosen.result.digest())
                });
                if !stands {
                    to_adopt.push(address.clone());
                }
                merges.insert(address, chosen);
            }
            Ok(Verdict::Adopt) => to_adopt.push(address),
            Ok(Verdict::Discard) => drop(to_discard.insert(address)),
            Err(error) => report.left.push(Skipped::new(&address, &error)),
        }
    }

    let again = |request| Goal {
        cause: Cause::Merge,
        unpinned: goal.unpinned.clone(),
        ..Goal::new(goal.desired.clone(), goal.content.clone(), request)
    };
    let request = Request { only: Some(merges.keys().cloned().collect()), ..Request::default() };
    write(workspace, Goal { merges, ..again(request) }, "merged in the home", report, ui)?;
    let request = Request { only: Some(to_discard), force: true, ..Request::default() };
    write(workspace, again(request), "the home has its source's version", report, ui)?;
    to_adopt.retain(|address| report.left.iter().all(|left| left.address != address.to_string()));
    if !to_adopt.is_empty() {
        let adopted = adopt::what_can_be(workspace, &to_adopt, ui)?;
        for one in adopted.adopted {
            report.add(one.address, format!("adopted into {}", workspace.paths().short(&one.file)));
        }
        report.left.extend(adopted.skipped);
        report.rescued.extend(adopted.rescued);
    }
    Ok(conflicts.iter().map(|change| change.address.clone()).collect())
}

fn write(
    workspace: &Workspace,
    goal: Goal,
    result: &str,
    report: &mut MergeReport,
    ui: &dyn Ui,
) -> Result<()> {
    let addresses = goal.request.only.clone().unwrap_or_default();
    if addresses.is_empty() {
        return Ok(());
    }
    let options = converge::Options::brief(Approval::NotNeeded);
    let applied = converge::run(workspace, goal, None, options, ui)?;
    for address in addresses {
        let change =
            applied.plan.changes.iter().find(|change| change.address == address.to_string());
        if change
            .is_some_and(|change| change.action == Action::Conflict || change.held_by.is_some())
        {
            let error = Error::new("it changed meanwhile, or needs something that is in conflict")
                .help("see `hermesctl plan`, and run again");
            report.left.push(Skipped::new(&address, &error));
        } else {
            report.add(address, result);
        }
    }
    report.rescued.extend(applied.rescued);
    Ok(())
}

fn judge(change: &Change, survey: &Survey, merger: Merger) -> Result<Verdict> {
    let observed = change.observed;
    let Some(desired) = change.desired.filter(|_| change.reason != Reason::Blocked) else {
        return Err(Error::new(
            observed.blocked.as_ref().map_or("it cannot be written", |it| &it.why),
        ));
    };
    let base = observed.base(change.last);
    let is_source_unchanged = change.last.map(|last| last.state()) == Some(desired.state())
        || (base.is_some() && base == desired.digest());
    let trees = desired
        .digest()
        .zip(observed.digest())
        .filter(|_| !observed.is_link && !is_source_unchanged);
    match (trees, merger.prefer) {
        (Some((wanted, _)), _) => {
            merge_trees(change, desired, wanted, survey, merger).map(Verdict::Merge)
        }
        (None, Some(Prefer::Theirs)) => Ok(Verdict::Discard),
        (None, Some(Prefer::Ours)) => Ok(Verdict::Adopt),
        (None, _) if is_source_unchanged => Ok(Verdict::Adopt),
        (None, _) => Err(Error::new("it has no lines to merge")
            .help("choose one version with `--ours` or `--theirs`")),
    }
}

fn merge_trees(
    change: &Change,
    desired: &Resource,
    wanted: Digest,
    survey: &Survey,
    merger: Merger,
) -> Result<ChosenMerge> {
    let (ours, theirs) = (change.observed.read()?, survey.content.tree(wanted)?);
    let base = change
        .observed
        .base(change.last)
        .map(|base| survey.content.find(base))
        .transpose()?
        .flatten();
    // Two that share only their name are joined where they differ.
    let base = base.unwrap_or_else(|| merge::common(&ours, &theirs));
    match merger.merge(&base, &ours, &theirs, desired.merge_strategy()) {
        Ok(result) => Ok(ChosenMerge { of: ours.digest(), result }),
        Err(paths) => Err(overlap(paths)),
    }
}
