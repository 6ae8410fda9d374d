//! Pins every remote source in the lock.

use std::collections::{BTreeSet, HashSet};

use super::flagged_skills::{self, Decisions, GivenDecisions};
use super::fleet::diff;
use super::rebase;
use super::ui::{Merger, Ui};
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::manifest::Manifest;
use crate::repo::lockfile::{Lockfile, PinnedTree};
use crate::repo::transaction;
use crate::report::diff::DiffReport;
use crate::report::lock::{AddedReach, LockReport};
use crate::resolve::checkouts::IncludePins;
use crate::resolve::{self, PinningMode};
use crate::resource::{Package, PackageKind};
use crate::scan::Reach;

pub struct Options {
    /// Also move the pins of these names, or of all if the list is empty.
    pub upgrade: Option<Vec<String>>,
    pub given: GivenDecisions,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<LockReport> {
    let workspace = &match &options.upgrade {
        Some(names) => {
            Workspace { include_pins: IncludePins::upgrading(names), ..workspace.clone() }
        }
        None => workspace.clone(),
    };
    let old = Lockfile::read(&Lockfile::path(&workspace.manifest_path()?))?;
    let mut report = flagged_skills::settle(&options.given, ui, |decisions| {
        let mut report = transaction::retry(|| pin(workspace, &options, decisions, &old, ui))?;
        report.changes.extend(decisions.lines());
        Ok(report)
    })?;
    if options.upgrade.is_some() && !report.changes.is_empty() {
        report.reach = look_at_upgrades(workspace, &old, ui)?;
    }
    Ok(report)
}

fn pin(
    workspace: &Workspace,
    options: &Options,
    decisions: &Decisions,
    old: &Lockfile,
    ui: &dyn Ui,
) -> Result<LockReport> {
    let (mut manifest, mut drafts) = workspace.manifest_to_edit()?;
    let fallback = if options.upgrade.is_some() { old } else { &Lockfile::default() };
    decisions.draft(workspace, fallback, &mut manifest, &mut drafts)?;
    let mode = match &options.upgrade {
        Some(names) => upgrade(names, &manifest, decisions, old)?,
        None => workspace.pinning(),
    };
    if !workspace.locked && manifest.all_packages().any(rebase::is_patched) {
        return rebase::lock(workspace, (manifest, drafts), mode, Merger::UNAIDED, ui);
    }
    let lock = workspace.resolve(&manifest, mode)?.lock;
    if workspace.locked {
        lock.check_current()?;
    } else if !lock.changes.is_empty() || lock.base.is_none() || !decisions.is_empty() {
        // Even a manifest that has no remote source gets a lock.
        let mut transaction = workspace.repository(&lock.path).begin()?;
        drafts.check(&transaction)?;
        transaction.write_text(&lock.path, lock.base.as_deref(), &lock.lockfile.render()?)?;
        drafts.stage(&mut transaction)?;
        transaction.commit(|warning| ui.warn(warning))?;
    }
    let (patches, reach) = (Vec::new(), Vec::new());
    Ok(LockReport { lock: lock.path, changes: lock.changes, patches, reach })
}

/// Moves the named pins, but for those whose new version is left out.
fn upgrade(
    names: &[String],
    manifest: &Manifest,
    decisions: &Decisions,
    old: &Lockfile,
) -> Result<PinningMode> {
    if decisions.is_empty() {
        return Ok(PinningMode::Upgrade(names.to_vec()));
    }
    let includes = manifest.included.iter().map(|included| &included.package);
    let packages = Vec::from_iter(includes.chain(manifest.all_packages()));
    let name = |package: &Package| format!("{}.{}", package.kind.word(), package.name);
    let named = resolve::named(names, &packages, old)?.into_iter().map(|index| packages[index]);
    let mut moving: BTreeSet<_> = named.filter(|it| it.remote().is_some()).map(name).collect();
    for package in packages.iter().filter(|it| decisions.leaves_out(it.kind, &it.label())) {
        moving.remove(&name(package));
    }
    Ok(if moving.is_empty() {
        PinningMode::Update
    } else {
        PinningMode::Upgrade(Vec::from_iter(moving))
    })
}

/// What each skill and plugin reaches at its new pin that it did not at the `old` one.
fn look_at_upgrades(workspace: &Workspace, old: &Lockfile, ui: &dyn Ui) -> Result<Vec<AddedReach>> {
    let manifest = workspace.manifest()?;
    let new = Lockfile::read(&Lockfile::path(&manifest.path))?;
    let (cache_dir, environment) = (workspace.cache_dir()?, &workspace.environment);
    let mut content = resolve::blank_content(&manifest, &cache_dir, false, environment);
    let (mut added, mut seen) = (Vec::new(), HashSet::new());
    for package in manifest.all_packages() {
        let Some(pin) = new.pin_of(package) else { continue };
        let namesake = old.namesakes(package.kind, &package.name).first();
        let Some(earlier) = old.pin_of(package).or(namesake) else { continue };
        resolve::learn_upstream(package, earlier, &mut content);
        resolve::learn_upstream(package, pin, &mut content);
        for tree in &pin.trees {
            let (before, after) =
                (earlier.tree(&tree.key).map(PinnedTree::unpatched), tree.unpatched());
            if before == Some(after) || !seen.insert((before, after)) {
                continue;
            }
            // Where the old content is gone, all that the new reaches counts as added.
            let read = |digest| content.tree(digest).unwrap_or_default();
            let reach = Reach::added(&before.map(read).unwrap_or_default(), &read(after));
            let address = package.address(&tree.key).to_string();
            if package.kind != PackageKind::Plugin {
                flagged_skills::warn_of_notes(&address, &after, &content, ui);
            }
            if !reach.is_empty() {
                added.push(AddedReach { address, reach });
            }
        }
    }
    Ok(added)
}

/// Also says what the new pins change, and for whom.
pub fn run_and_compare(
    workspace: &Workspace,
    options: Options,
    ui: &dyn Ui,
) -> Result<(LockReport, DiffReport)> {
    let old = Lockfile::read(&Lockfile::path(&workspace.manifest_path()?))?;
    let report = run(workspace, options, ui)?;
    Ok((report, diff::of_lock(workspace, old)?))
}
