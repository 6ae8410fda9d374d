//! Finds out which sort of conflict is meant.

use super::overlap::CHOOSE;
use super::{home, pulled};
use crate::base::error::{Error, Result};
use crate::engine::adopt::Sources;
use crate::engine::rebase;
use crate::engine::selector::Selector;
use crate::engine::ui::{Merger, Ui};
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::model::Address;
use crate::repo::transaction;
use crate::repo::unmerged::Unmerged;
use crate::report::init::Skipped;
use crate::report::lock::PatchStatus;
use crate::report::merge::MergeReport;
use crate::resolve::PinningMode;
use crate::tree::merge::Prefer;

pub struct Options {
    /// Without any, every conflict in the home.
    pub selectors: Vec<Selector>,
    pub prefer: Option<Prefer>,
}

pub fn run(
    workspace: &Workspace,
    Options { selectors, prefer }: Options,
    ui: &dyn Ui,
) -> Result<MergeReport> {
    // A flag is all the answer that is wanted, so no editor opens with one.
    let merger = Merger { prefer, ui: Some(ui).filter(|_| prefer.is_none()) };
    let manifest = workspace.manifest_path()?;
    // Until these are settled, the home has no source to be compared with.
    if let Some(unmerged) = Unmerged::around(fs::parent(&manifest))? {
        return pulled::settle(workspace, &manifest, &unmerged, merger, ui);
    }

    let mut report = MergeReport::default();
    let conflicts = home::settle(workspace, &selectors, merger, &mut report, ui)?;
    let others = selectors.iter().filter(|selector| {
        !conflicts.iter().any(|address| selector.names(address, workspace.profile.as_ref()))
    });
    upgrade_patched(workspace, &Vec::from_iter(others), merger, &mut report, ui)?;
    Ok(report)
}

/// Moves the pins of the patched skills among those that are named.
fn upgrade_patched(
    workspace: &Workspace,
    selectors: &[&Selector],
    merger: Merger,
    report: &mut MergeReport,
    ui: &dyn Ui,
) -> Result<()> {
    let mut names = Vec::new();
    if !selectors.is_empty() {
        names = patched_packages(workspace, selectors)?;
    }
    if names.is_empty() {
        return Ok(());
    }
    let locked = transaction::retry(|| {
        let manifest = workspace.manifest_to_edit()?;
        rebase::lock(workspace, manifest, PinningMode::Upgrade(names.clone()), merger, ui)
    })?;
    for change in &locked.changes {
        report.add("hermes.lock", change);
        report.next = Some("hermesctl apply");
    }
    for patch in locked.patches {
        if patch.status == PatchStatus::Conflict {
            let why = patch.message.split_once("; ").map_or(&*patch.message, |(why, _)| why);
            report.left.push(Skipped::of(&patch.address, &Error::new(why).help(CHOOSE)));
        } else {
            report.add(patch.address, patch.message);
        }
    }
    Ok(())
}

fn patched_packages(workspace: &Workspace, selectors: &[&Selector]) -> Result<Vec<String>> {
    let manifest = workspace.manifest()?;
    let declared = workspace.resolve_ungated(&manifest, PinningMode::Report)?.desired.resources;
    let sources = Sources::new(&manifest);
    let mut candidates: Vec<(Address, _)> = Vec::new();
    for (address, resource) in &declared {
        candidates.push((
            address.clone(),
            sources.package(address, resource).map(|(package, _)| package),
        ));
    }
    // These have no resource here: their `ref` has changed, or they are another machine's.
    candidates.extend(
        manifest.all_packages().map(|package| (package.address(&package.name), Some(package))),
    );

    let mut names = Vec::new();
    for selector in selectors {
        let mut named = candidates
            .iter()
            .filter(|(address, _)| selector.names(address, workspace.profile.as_ref()))
            .peekable();
        if named.peek().is_none() && !selector.is_glob() {
            return Err(Error::new(format!("the manifest declares no `{selector}`"))
                .help("`hermesctl plan` lists the conflicts"));
        }
        let patched =
            named.filter_map(|(_, package)| package.filter(|package| rebase::is_patched(package)));
        names.extend(patched.map(|package| package.name.clone()));
    }
    names.sort();
    names.dedup();
    Ok(names)
}
