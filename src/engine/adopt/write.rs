//! Writes an adoption to the repository, and records the result as applied.

use std::collections::HashSet;
use std::path::PathBuf;

use super::gather::{Adopted, Adoption};
use crate::base::error::{Error, Result, collect_all};
use crate::engine::converge;
use crate::engine::ui::Ui;
use crate::engine::upstream;
use crate::engine::workspace::{Selection, Workspace};
use crate::manifest::Manifest;
use crate::model::{Request, State, TypedAddress};
use crate::repo::lockfile::PinnedTree;
use crate::repo::transaction;
use crate::report::adopt::{AdoptReport, AdoptedResource};
use crate::resolve::content::{Content, Recipe};
use crate::resolve::{LockUpdate, Resolved};
use crate::resource::Resource;
use crate::survey::{Cause, Goal};

pub fn run(workspace: &Workspace, targets: Vec<TypedAddress>, ui: &dyn Ui) -> Result<AdoptReport> {
    // An address that names its own profile wins over `-p`.
    let request =
        Request { profile: None, ..workspace.request(Selection { targets, force: false }) };
    let mut rescued = Vec::new();
    let adopted = transaction::retry(|| adopt(workspace, &request, &mut rescued, ui))
        .inspect_err(|_| converge::note_rescued(workspace, &rescued, ui))?;
    let adopted = adopted.into_iter().map(|adopted| AdoptedResource {
        address: adopted.address.to_string(),
        file: adopted.file,
    });
    Ok(AdoptReport { adopted: adopted.collect(), rescued })
}

fn adopt(
    workspace: &Workspace,
    request: &Request,
    rescued: &mut Vec<PathBuf>,
    ui: &dyn Ui,
) -> Result<Vec<Adopted>> {
    let (manifest, drafts) = workspace.manifest_to_edit()?;
    let resolved = workspace.resolve_ungated(&manifest, workspace.pinning())?;
    let lock = resolved.lock.clone();
    let goal = workspace.goal(&manifest, resolved, request.clone())?;
    let survey = workspace.survey(&goal)?;
    let upstream = upstream::Sources::new(workspace, &manifest, request);
    let mut adoption = Adoption::new(&manifest, drafts, &survey, &upstream);
    collect_all(goal.request.targets.iter().map(|address| adoption.add(address)))?;
    if adoption.adopted.is_empty() {
        return Ok(Vec::new());
    }
    adoption.drafts.write_queued()?;
    fetch_what_is_patched(&adoption, &lock, &goal.content)?;

    let (edited, resolved) = write(workspace, &adoption, &manifest, &lock, rescued, ui)?;
    // The repository is unlocked by now: a home is never locked after it.
    let only = Some(adoption.adopted.iter().map(|adopted| adopted.address.clone()).collect());
    let goal = workspace.goal(&edited, resolved, Request { only, ..Request::default() })?;
    let goal = Goal { lock: None, cause: Cause::Adopt, ..goal };
    converge::claim(workspace, as_present(goal, &adoption.adopted), ui)?;
    Ok(adoption.adopted)
}

/// A new patch is pinned by applying it to the source's own trees. This gets them into the cache,
/// since nothing is fetched with the repository locked.
fn fetch_what_is_patched(adoption: &Adoption, lock: &LockUpdate, content: &Content) -> Result<()> {
    let patched: HashSet<_> =
        adoption.patched.iter().map(|package| (package.kind, &package.name)).collect();
    let pins = lock.lockfile.pins().filter(|(kind, pin)| patched.contains(&(*kind, &pin.name)));
    let digests: Vec<_> = pins.flat_map(|(_, pin)| &pin.trees).map(PinnedTree::unpatched).collect();
    content.each(&digests, |_, _| Ok(()))?;
    Ok(())
}

/// Writes to the repository, and returns what that then declares. If the edited manifest does not
/// resolve to what was meant, the repository is left as it was.
fn write(
    workspace: &Workspace,
    adoption: &Adoption,
    manifest: &Manifest,
    lock: &LockUpdate,
    rescued: &mut Vec<PathBuf>,
    ui: &dyn Ui,
) -> Result<(Manifest, Resolved)> {
    let mut transaction = workspace.repository(&manifest.path).begin()?;
    let interrupted = ui.catch_interrupts()?;
    adoption.drafts.check(&transaction)?;
    lock.check_base(&transaction)?;
    adoption.stage_sources(&mut transaction)?;
    adoption.rescue(rescued)?;
    transaction.try_out()?;

    let edited = workspace.manifest_with(&manifest.path, &adoption.drafts)?;
    let resolved = workspace.resolve_again(&edited, lock)?;
    for adopted in &adoption.adopted {
        check_patch_takes_effect(adopted, &resolved)?;
    }
    resolved.lock.stage(&mut transaction)?;
    adoption.drafts.stage(&mut transaction)?;
    transaction.unless_interrupted(&interrupted)?.commit(|warning| ui.warn(warning))?;
    Ok((edited, resolved))
}

fn check_patch_takes_effect(adopted: &Adopted, resolved: &Resolved) -> Result<()> {
    let declared = resolved.desired.resources.get(&adopted.address).and_then(Resource::digest);
    match &adopted.patched {
        Some(patched) if declared != Some(patched.digest()) => Err(Error::new(
            "its patch would not take effect, as another layer or patch overrides it",
        )
        .about(&adopted.address)
        .help("keep its `patches` in one place, and adopt one edit of it at a time")),
        _ => Ok(()),
    }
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
