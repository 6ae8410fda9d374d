//! Writes an adoption to the repository, and records the result as applied.

use std::path::{Path, PathBuf};

use tracing::debug;

use super::gather::{Adopted, Adoption};
use crate::base::error::{Error, Result, collect_all};
use crate::engine::converge;
use crate::engine::ui::Ui;
use crate::engine::workspace::{Selection, Workspace};
use crate::fs;
use crate::manifest::Manifest;
use crate::model::{Request, State, TypedAddress};
use crate::repo::copies::write_copy;
use crate::report::adopt::{AdoptReport, AdoptedResource};
use crate::resolve::content::Recipe;
use crate::resource::Resource;
use crate::survey::{Cause, Goal};

pub fn run(workspace: &Workspace, targets: Vec<TypedAddress>, ui: &dyn Ui) -> Result<AdoptReport> {
    let manifest = workspace.manifest()?;
    // An address that names its own profile wins over `-p`.
    let request =
        Request { profile: None, ..workspace.request(Selection { targets, force: false }) };
    let resolved = workspace.resolve_ungated(&manifest, workspace.pinning())?;
    let goal = workspace.goal(&manifest, resolved, request)?;
    let survey = workspace.survey(&goal)?;
    let mut adoption = Adoption::new(&manifest, &survey);
    collect_all(goal.request.targets.iter().map(|address| adoption.add(address)))?;

    let mut rescued = Vec::new();
    if !adoption.adopted.is_empty() {
        write(workspace, &adoption, &manifest, &mut rescued)
            .and_then(|goal| converge::claim(workspace, as_present(goal, &adoption.adopted), ui))
            .inspect_err(|_| converge::note_rescued(workspace, &rescued, ui))?;
    }
    let adopted = adoption.adopted.iter().map(|adopted| AdoptedResource {
        address: adopted.address.to_string(),
        file: adopted.file.clone(),
    });
    Ok(AdoptReport { adopted: adopted.collect(), rescued })
}

/// Writes to the repository, and returns what that then declares. If the edited manifest does not
/// resolve to what was meant, the repository is left as it was.
fn write(
    workspace: &Workspace,
    adoption: &Adoption,
    manifest: &Manifest,
    rescued: &mut Vec<PathBuf>,
) -> Result<Goal> {
    let mut copies = Vec::new();
    let goal = match write_sources(workspace, adoption, manifest, &mut copies, rescued) {
        Ok(goal) => goal,
        Err(error) => {
            for path in copies {
                debug!("the adoption failed, so its copy {} is removed", path.display());
                let _ = fs::remove(path);
                fs::prune(fs::parent(path), manifest.dir());
            }
            return Err(error);
        }
    };
    adoption.drafts.save()?;
    goal.save_lock()?;
    // Resolved again, since a local source has only now changed.
    let edited = workspace.manifest_with(&manifest.path, &adoption.drafts)?;
    let resolved = workspace.resolve(&edited, workspace.pinning())?;
    let only = Some(adoption.adopted.iter().map(|adopted| adopted.address.clone()).collect());
    let goal = workspace.goal(&edited, resolved, Request { only, ..Request::default() })?;
    Ok(Goal { lock: None, cause: Cause::Adopt, ..goal })
}

/// Writes all but the manifest and the lock. Each new path is added to `copies`, even on failure.
fn write_sources<'a>(
    workspace: &Workspace,
    adoption: &'a Adoption,
    manifest: &Manifest,
    copies: &mut Vec<&'a Path>,
    rescued: &mut Vec<PathBuf>,
) -> Result<Goal> {
    for item in &adoption.items {
        copies.extend(write_copy(item)?);
    }
    let goal = resolve_edited(workspace, adoption, manifest)?;
    for adopted in &adoption.adopted {
        check_patch_takes_effect(adopted, &goal)?;
    }
    adoption.rescue(rescued)?;
    adoption.protect_patches()?;
    adoption.rewrite_sources()?;
    Ok(goal)
}

/// What the manifest declares with the adoption's edits in it.
fn resolve_edited(workspace: &Workspace, adoption: &Adoption, manifest: &Manifest) -> Result<Goal> {
    let edited = workspace.manifest_with(&manifest.path, &adoption.drafts)?;
    Ok(Goal::of_manifest(
        &edited.path,
        workspace.resolve(&edited, workspace.pinning())?,
        Request::default(),
    ))
}

fn check_patch_takes_effect(adopted: &Adopted, goal: &Goal) -> Result<()> {
    let declared = goal.desired.resources.get(&adopted.address).and_then(Resource::digest);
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
