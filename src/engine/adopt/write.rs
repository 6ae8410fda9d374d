//! Writes an adoption to the repository.

use std::collections::{BTreeSet, HashSet};

use super::gather::{AdoptMode, Adopted, Adoption, Inputs};
use super::{template, vet};
use crate::apply::Rescued;
use crate::base::error::{Error, ErrorKind, Result, collect_all};
use crate::engine::home_locks;
use crate::engine::ui::Ui;
use crate::engine::upstream;
use crate::engine::workspace::Workspace;
use crate::manifest::Manifest;
use crate::model::{Address, Request};
use crate::repo::lockfile::PinnedTree;
use crate::repo::transaction;
use crate::resolve::content::Content;
use crate::resolve::{LockUpdate, Resolved};
use crate::resource::Resource;
use crate::survey::Survey;

#[derive(Default)]
pub struct Carried {
    pub adopted: Vec<Adopted>,
    /// What could not be adopted, and why.
    pub refused: Vec<(Address, Error)>,
    /// Unedited copies in other profiles, whose source the adoption has changed.
    pub followers: BTreeSet<Address>,
    pub rescued: Vec<Rescued>,
    /// The manifest as it is now, if anything was written.
    pub result: Option<(Manifest, Resolved)>,
}

/// Adopts every target, or fails and changes nothing.
pub fn carry(
    workspace: &Workspace,
    targets: &[Address],
    mode: AdoptMode,
    carried: &mut Carried,
    ui: &dyn Ui,
) -> Result<()> {
    transaction::retry(|| attempt(workspace, targets, mode, Refusals::Fail, carried, ui))
}

/// Adopts those of the targets that can be adopted, and notes why the others cannot.
pub fn carry_what_can_be(
    workspace: &Workspace,
    targets: &[Address],
    mode: AdoptMode,
    carried: &mut Carried,
    ui: &dyn Ui,
) -> Result<()> {
    if targets.is_empty() {
        return Ok(());
    }
    let error =
        match transaction::retry(|| attempt(workspace, targets, mode, Refusals::Note, carried, ui))
        {
            Err(error) if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Refused) => error,
            result => return result,
        };
    // The edited manifest was refused as a whole, so halves are tried until the cause is alone.
    if let [only] = targets {
        carried.refused.push((only.clone(), error));
        return Ok(());
    }
    let (first, second) = targets.split_at(targets.len() / 2);
    carry_what_can_be(workspace, first, mode, carried, ui)?;
    carry_what_can_be(workspace, second, mode, carried, ui)
}

#[derive(Clone, Copy, PartialEq)]
enum Refusals {
    Fail,
    Note,
}

fn attempt(
    workspace: &Workspace,
    targets: &[Address],
    mode: AdoptMode,
    refusals: Refusals,
    carried: &mut Carried,
    ui: &dyn Ui,
) -> Result<()> {
    // An address that names its own profile wins over `-p`.
    let request = Request { targets: targets.to_vec(), ..Request::default() };
    let (manifest, drafts) = workspace.manifest_to_edit()?;
    let resolved = workspace.resolve_ungated(&manifest, workspace.pinning())?;
    let lock = resolved.lock.clone();
    let goal = workspace.goal(&manifest, resolved, request.clone())?;
    let _locks = home_locks::hold_still(workspace, &goal, ui)?;
    let survey = workspace.survey(&goal)?;
    let upstream = &upstream::Sources::new(workspace, &manifest, &request);
    let inputs =
        Inputs { manifest: &manifest, lock: &lock.lockfile, survey: &survey, upstream, mode };

    let mut adoption = Adoption::new(inputs, drafts);
    let results: Vec<_> = targets.iter().map(|target| adoption.add(target)).collect();
    let refused = targets
        .iter()
        .zip(&results)
        .filter_map(|(target, result)| Some((target.clone(), result.clone().err()?)));
    let refused: Vec<_> = refused.collect();
    if refusals == Refusals::Fail {
        collect_all(results)?;
    }
    if !adoption.adopted.is_empty() {
        adoption.drafts.write_queued()?;
        fetch_what_is_patched(&adoption, &lock, &goal.content)?;
        let (edited, resolved) =
            write(workspace, &adoption, inputs, &lock, &mut carried.rescued, ui)?;
        carried.followers.extend(followers(&survey, &resolved));
        carried.result = Some((edited, resolved));
        carried.adopted.extend(adoption.adopted);
    }
    carried.refused.extend(refused);
    Ok(())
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
    inputs: Inputs,
    lock: &LockUpdate,
    rescued: &mut Vec<Rescued>,
    ui: &dyn Ui,
) -> Result<(Manifest, Resolved)> {
    let mut transaction = workspace.repository(&inputs.manifest.path).begin()?;
    let interrupted = ui.catch_interrupts()?;
    adoption.drafts.check(&transaction)?;
    lock.check_base(&transaction)?;
    adoption.stage_sources(&mut transaction)?;
    adoption.rescue(rescued)?;
    transaction.try_out()?;

    let edited = workspace.manifest_with(&inputs.manifest.path, &adoption.drafts)?;
    let resolved = workspace.resolve_again(&edited, lock)?;
    for adopted in &adoption.adopted {
        let declared = resolved.desired.resources.get(&adopted.address);
        check_takes_effect(adopted, declared)?;
        if let Some(declared) = declared.filter(|_| inputs.mode.unasked.is_some()) {
            vet::check_declared(&adopted.address, declared)?;
        }
    }
    resolved.lock.stage(&mut transaction)?;
    adoption.drafts.stage(&mut transaction)?;
    transaction.unless_interrupted(&interrupted)?.commit(|warning| ui.warn(warning))?;
    Ok((edited, resolved))
}

fn check_takes_effect(adopted: &Adopted, declared: Option<&Resource>) -> Result<()> {
    let error = match &adopted.expected {
        Some(expected)
            if adopted.is_in_template()
                && declared.and_then(Resource::digest) != Some(expected.digest()) =>
        {
            template::cannot_take_edit(&adopted.file)
        }
        Some(patched) if declared.and_then(Resource::digest) != Some(patched.digest()) => {
            Error::new("its patch would not take effect, as another layer or patch overrides it")
                .help("keep its `patches` in one place, and adopt one edit of it at a time")
        }
        _ if adopted.is_deletion && declared.is_some() => {
            Error::new("another layer declares it too").help("take it out of the manifest by hand")
        }
        _ => return Ok(()),
    };
    Err(error.about(&adopted.address))
}

/// The trees that were as declared before the adoption, and no longer are.
fn followers(before: &Survey, after: &Resolved) -> Vec<Address> {
    let mut followers = Vec::new();
    for (address, old) in &before.desired.resources {
        let (was, is) =
            (old.digest(), after.desired.resources.get(address).and_then(Resource::digest));
        let present = before.observed.get(address).and_then(|found| found.digest());
        if was.is_some() && is.is_some() && was != is && present == was {
            followers.push(address.clone());
        }
    }
    followers
}
