//! Carries patches across an upgrade, by a three-way merge from the commit that they were made on.

use std::collections::HashSet;
use std::path::Path;

use super::patching::{self, PatchFiles, Patched};
use super::ui::{Merger, Ui};
use super::workspace::Workspace;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{shell_word, some_of};
use crate::manifest::Manifest;
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::{Lockfile, Pin, PinnedTree, StoredLock};
use crate::report::lock::{LockReport, PatchOutcome, PatchStatus};
use crate::resolve::content::Content;
use crate::resolve::{self, Gate, LockUpdate, Patches, PinningMode};
use crate::resource::{Package, PackageKind};
use crate::tree::Tree;
use crate::tree::merge::Strategy;

pub fn is_patched(package: &Package) -> bool {
    package.remote().is_some() && !package.options.patches.is_empty()
}

pub fn strategy(package: &Package) -> Strategy {
    if package.options.learn { Strategy::LEARNING } else { Strategy::STRICT }
}

/// Pins the manifest as `mode` says. A pin whose patch conflicts stays, and the others move.
pub fn lock(
    workspace: &Workspace,
    (manifest, drafts): (Manifest, Drafts),
    mode: PinningMode,
    merger: Merger,
    ui: &dyn Ui,
) -> Result<LockReport> {
    let old = StoredLock::read(&Lockfile::path(&manifest.path))?;

    // First the pins move as if there were no patches.
    let mut bare = workspace.manifest_with(&manifest.path, &drafts)?;
    for package in bare.declared.packages.iter_mut().chain(&mut bare.packages_elsewhere) {
        if package.remote().is_some() {
            package.options.patches.clear();
        }
    }
    let unpatched = StoredLock { lockfile: without_patches(&old.lockfile, &manifest), text: None };
    let moved = workspace.resolve_with(&bare, unpatched, mode, Gate::Skip)?;

    let mut rebase = Rebase {
        manifest: &manifest,
        drafts,
        files: PatchFiles::default(),
        content: moved.content,
        merger,
        outcomes: Vec::new(),
    };
    let mut pins: Vec<_> =
        moved.lock.lockfile.pins().map(|(kind, pin)| (kind, pin.clone())).collect();
    let mut seen = HashSet::new();
    for package in manifest.all_packages().filter(|package| is_patched(package)) {
        let Some(new) = moved.lock.lockfile.pin_of(package) else { continue };
        if !seen.insert((package.kind, new.selection(), &package.options.patches)) {
            continue;
        }
        if let Some(stays) = rebase.package(package, earlier_pin(package, &old.lockfile)?, new)? {
            if !is_used_unpatched(package.kind, new, &manifest) {
                pins.retain(|(kind, pin)| (*kind, pin) != (package.kind, new));
            }
            pins.push((package.kind, stays.clone()));
        }
    }

    let Rebase { mut drafts, files, outcomes, .. } = rebase;
    drafts.write_queued()?;
    let start = LockUpdate { lockfile: Lockfile::new(pins), base: old.text, ..moved.lock };
    let mut transaction = workspace.repository(&manifest.path).begin()?;
    drafts.check(&transaction)?;
    files.stage_with_attributes(&mut transaction)?;
    transaction.try_out()?;
    let edited = workspace.manifest_with(&manifest.path, &drafts)?;
    let mut lock = workspace.resolve_again(&edited, &start)?.lock;
    lock.changes = resolve::describe_changes(&old.lockfile, &lock.lockfile);
    lock.stage(&mut transaction)?;
    drafts.stage(&mut transaction)?;
    transaction.commit(|warning| ui.warn(warning))?;
    Ok(LockReport { lock: lock.path, changes: lock.changes, patches: outcomes, reach: Vec::new() })
}

fn is_used_unpatched(kind: PackageKind, pin: &Pin, manifest: &Manifest) -> bool {
    let namesakes =
        manifest.all_packages().filter(|package| package.kind == kind && package.name == pin.name);
    namesakes
        .filter(|package| !is_patched(package))
        .any(|package| Pin::declared_by(package).selection() == pin.selection())
}

/// The lock with the patches taken off its pins, so that one which does not move takes no fetch.
/// Only their revisions and digests are then right.
fn without_patches(lock: &Lockfile, manifest: &Manifest) -> Lockfile {
    Lockfile::new(lock.pins().map(|(kind, pin)| {
        let mut pin = pin.clone();
        if !pin.patches.is_empty() && !is_used_unpatched(kind, &pin, manifest) {
            pin.patches.clear();
            for tree in &mut pin.trees {
                tree.digest = tree.upstream.take().unwrap_or(tree.digest);
            }
        }
        (kind, pin)
    }))
}

/// The pin that the package's patches were last applied to. Its `ref` may have changed since.
fn earlier_pin<'a>(package: &Package, lock: &'a Lockfile) -> Result<Option<&'a Pin>> {
    let declared = Pin {
        patches: Patches::read(&package.options.patches)?.digests(),
        ..Pin::declared_by(package)
    };
    let namesakes = lock.namesakes(package.kind, &package.name).iter();
    let likeness = |pin: &&Pin| {
        (
            pin.upstream() == declared.upstream(),
            pin.patches == declared.patches,
            pin.selection() == declared.selection(),
        )
    };
    Ok(namesakes.max_by_key(likeness))
}

struct Rebase<'a> {
    manifest: &'a Manifest,
    drafts: Drafts,
    files: PatchFiles,
    content: Content,
    merger: Merger<'a>,
    outcomes: Vec<PatchOutcome>,
}

/// Why a pin cannot move, and what to do about it.
type Obstacle = (String, String);

/// One skill of a package whose patch has to be written anew.
struct Rewrite<'a> {
    key: &'a str,
    upstream: Tree,
    wanted: Tree,
}

impl Rebase<'_> {
    /// Rebases the package's patches from `old` onto `new`. Returns `old` if that is to stay.
    fn package<'p>(
        &mut self,
        package: &Package,
        old: Option<&'p Pin>,
        new: &Pin,
    ) -> Result<Option<&'p Pin>> {
        let patches = Patches::read(&package.options.patches)?;
        let Some(old) = old else { return Ok(None) };
        let digests = |pin: &Pin| Vec::from_iter(pin.trees.iter().map(PinnedTree::unpatched));
        let is_unmoved = old.selection() == new.selection()
            && old.label() == new.label()
            && digests(old) == digests(new);
        if is_unmoved && old.patches == patches.digests() {
            return Ok(Some(old));
        }
        // The patches are applied again while the repository is locked, when nothing is fetched.
        resolve::learn_upstream(package, old, &mut self.content);
        resolve::learn_upstream(package, new, &mut self.content);
        self.content.each(&digests(new), |_, _| Ok(()))?;
        if is_unmoved {
            return Ok(Some(old));
        }

        let (mut rewrites, mut obstacles) = (Vec::new(), Vec::new());
        for tree in old.trees.iter().filter(|tree| !package.excepts(&tree.key)) {
            match self.skill(package, &patches, tree, new.tree(&tree.key))? {
                Ok(rewrite) => rewrites.extend(rewrite),
                Err(why) => obstacles.push((tree.key.as_str(), why)),
            }
        }
        if obstacles.is_empty() {
            rewrites.iter().try_for_each(|rewrite| self.rewrite(package, rewrite))?;
            return Ok(None);
        }
        if old.upstream() != new.upstream() {
            let (_, (why, remedy)) = &obstacles[0];
            return Err(package.blame(Error::new(why).of_kind(ErrorKind::Refused).help(remedy)));
        }
        for (key, (why, remedy)) in obstacles {
            let message = format!("it stays at {}, since {why}; {remedy}", old.label());
            self.note(package, key, PatchStatus::Conflict, message);
        }
        Ok(Some(old))
    }

    /// What one skill's patch has to become, if it has to change; or else what is in the way.
    fn skill<'t>(
        &self,
        package: &Package,
        patches: &Patches,
        old: &'t PinnedTree,
        new: Option<&PinnedTree>,
    ) -> Result<Result<Option<Rewrite<'t>>, Obstacle>> {
        let key = old.key.as_str();
        let files = patching::files_of(package, key)?;
        if files.is_empty() || new.is_some_and(|new| new.unpatched() == old.unpatched()) {
            return Ok(Ok(None));
        }
        let Some(new) = new else {
            return Ok(Err((
                "the new version lacks this skill, which has a patch".into(),
                "take that out of `patches`".into(),
            )));
        };
        let patches = patches.for_member(package, key);
        let upstream = self.content.tree(new.unpatched())?;
        // Without the old commit, or with patches that somebody has made anew, they apply as they are.
        let Ok(base) = self.content.tree(old.unpatched()) else { return Ok(Ok(None)) };
        let Ok(patched) = patches.apply(base.clone()) else { return Ok(Ok(None)) };

        let wanted = match self.merger.merge(&base, &patched, &upstream, strategy(package)) {
            Ok(merged) => merged,
            Err(paths) => {
                return Ok(Err((
                    format!(
                        "its patch and the new version change the same lines of {}",
                        some_of(paths)
                    ),
                    advice(package, key),
                )));
            }
        };
        if patches.apply(upstream.clone()).is_ok_and(|applied| applied == wanted) {
            return Ok(Ok(None));
        }
        if let Some((file, _)) =
            files.iter().find(|(file, is_alone)| !is_alone || self.is_shared(file, package))
        {
            let why = format!(
                "{} would have to change, and also serves another skill or `ref`",
                file.display()
            );
            return Ok(Err((why, "give each a patch file of its own".into())));
        }
        Ok(Ok(Some(Rewrite { key, upstream, wanted })))
    }

    fn is_shared(&self, file: &Path, package: &Package) -> bool {
        let mut users = self
            .manifest
            .all_packages()
            .filter(|other| other.options.patches.iter().any(|path| path == file));
        users.any(|other| {
            other.source != package.source || other.options.patches != package.options.patches
        })
    }

    fn rewrite(&mut self, package: &Package, rewrite: &Rewrite) -> Result<()> {
        let Rewrite { key, upstream, wanted } = rewrite;
        match self.files.set(
            Patched { package, key, upstream, wanted },
            None,
            self.manifest,
            &mut self.drafts,
        )? {
            Some(_) => self.note(
                package,
                key,
                PatchStatus::Rebased,
                "its patch is rebased on the new version".into(),
            ),
            None => self.note(
                package,
                key,
                PatchStatus::Dropped,
                "the new version has its patch, which is dropped".into(),
            ),
        }
        Ok(())
    }

    fn note(&mut self, package: &Package, key: &str, status: PatchStatus, message: String) {
        self.outcomes.push(PatchOutcome {
            address: package.address(key).to_string(),
            status,
            message,
        });
    }
}

pub fn advice(package: &Package, key: &str) -> String {
    format!("settle that with `hermesctl merge {}`", shell_word(&package.address(key).to_string()))
}
