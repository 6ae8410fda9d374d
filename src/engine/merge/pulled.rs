//! Settles what a `git pull` left in conflict: the manifest, then its sources and patches, and last
//! the lock. Any other file is left to its owner.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::overlap::overlap;
use super::patches::PatchMerge;
use super::{declarations, pins};
use crate::base::error::{Error, Result};
use crate::engine::lock;
use crate::engine::rebase;
use crate::engine::ui::{Merger, Ui};
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::kinds::memory;
use crate::manifest::Manifest;
use crate::repo::lockfile::Lockfile;
use crate::repo::unmerged::{Unmerged, Versions, has_git_markers};
use crate::report::init::Skipped;
use crate::report::merge::MergeReport;
use crate::resolve::checkouts::IncludePins;
use crate::resource::Spec;
use crate::syntax::Node;
use crate::tree::merge::{Prefer, Strategy};
use crate::tree::{File, Tree};

pub fn settle(
    workspace: &Workspace,
    manifest: &Path,
    unmerged: &Unmerged,
    merger: Merger,
    ui: &dyn Ui,
) -> Result<MergeReport> {
    // The manifest's remote includes need their pins before the lock itself is settled.
    let (lock, mut workspace) = (fs::resolved(&Lockfile::path(manifest)), workspace.clone());
    if let Some(versions) =
        unmerged.files.get(&lock).filter(|_| has_git_markers(&lock).unwrap_or(false))
    {
        let sides = pins::parse(&lock, versions)?;
        let merged = pins::merge(&sides, merger.prefer)
            .or_else(|_| pins::merge(&sides, Some(Prefer::Theirs)))?;
        workspace.include_pins = IncludePins::from_lock(merged);
    }
    let (workspace, open) = (&workspace, unmerged.files.keys().cloned().collect());
    let mut pull = Pull { workspace, unmerged, merger, ui, open, report: MergeReport::default() };
    if let Some(manifest) = pull.manifest(manifest)? {
        pull.sources(&manifest)?;
        pull.patches_and_lock(&manifest)?;
        for path in std::mem::take(&mut pull.open) {
            pull.leave(
                &path,
                &Error::new("the manifest does not name it").help("settle it with `git mergetool`"),
            );
        }
    }
    if pull.report.left.is_empty() {
        pull.report.next = unmerged.next_step();
    }
    Ok(pull.report)
}

struct Pull<'a> {
    workspace: &'a Workspace,
    unmerged: &'a Unmerged,
    merger: Merger<'a>,
    ui: &'a dyn Ui,
    /// The files in conflict that have not been looked at.
    open: BTreeSet<PathBuf>,
    report: MergeReport,
}

impl Pull<'_> {
    fn leave(&mut self, path: &Path, error: &Error) {
        self.open.remove(path);
        self.report.left.push(Skipped::of(&self.workspace.paths().short(path), error));
    }

    fn mark_settled(&mut self, path: &Path, result: &str, others: Vec<PathBuf>) -> Result<()> {
        self.open.remove(path);
        self.report.add(self.workspace.paths().short(path), result);
        self.unmerged.mark_settled(&[others, vec![path.to_owned()]].concat())
    }

    /// Whether somebody has taken git's markers out of it already. What git could not mark up, it
    /// leaves as one side has it.
    fn is_settled_by_hand(&self, path: &Path) -> Result<bool> {
        let on_disk = Versions::all_as_on_disk(path)?.ours;
        let [_, ours, theirs] = self.unmerged.files[path].each();
        let was_marked = [ours, theirs].iter().all(|side| side.and_then(File::text).is_some());
        let is_as_left = !was_marked
            && [ours, theirs]
                .iter()
                .flatten()
                .any(|side| Some(&side.bytes) == on_disk.as_ref().map(|file| &file.bytes));
        Ok(!is_as_left && !has_git_markers(path)?)
    }

    /// Gives a file the content that `merge` makes of its versions. Returns whether it is settled.
    fn file(
        &mut self,
        path: &Path,
        merge: impl FnOnce(&Versions) -> Result<Option<File>>,
    ) -> Result<bool> {
        if self.is_settled_by_hand(path)? {
            self.mark_settled(path, "taken as you have settled it", Vec::new())?;
            return Ok(true);
        }
        match merge(&self.unmerged.files[path]) {
            Ok(Some(file)) => fs::save(path, &file.bytes)?,
            Ok(None) => fs::remove(path)?,
            Err(error) => {
                self.leave(path, &error);
                return Ok(false);
            }
        }
        self.mark_settled(path, "merged", Vec::new())?;
        Ok(true)
    }

    /// Settles the manifest, and each file that it turns out to include.
    fn manifest(&mut self, path: &Path) -> Result<Option<Manifest>> {
        let (merger, mut next) = (self.merger, fs::resolved(path));
        loop {
            if self.open.contains(&next)
                && !self.file(&next, |versions| merge_manifest(&next, versions, merger))?
            {
                return Ok(None);
            }
            let error = match self.workspace.manifest() {
                Ok(manifest) => return Ok(Some(manifest)),
                Err(error) => error,
            };
            match error.position().map(|position| fs::resolved(Path::new(&position.file))) {
                Some(file) if self.open.contains(&file) => next = file,
                _ => return Err(error),
            }
        }
    }

    fn sources(&mut self, manifest: &Manifest) -> Result<()> {
        let merger = self.merger;
        for path in self.open.clone() {
            let holds_it = |source: &Path| path.starts_with(fs::resolved(source));
            let package = manifest
                .all_packages()
                .find(|package| package.local_dir.as_deref().is_some_and(holds_it));
            let mut declared = manifest.declared.resources.iter();
            let copied = declared.find(|(_, declaration)| matches!(&declaration.spec, Spec::Copy(source) | Spec::Rendered { template: source, .. } if holds_it(source)));
            if let Some(package) = package {
                self.file(&path, |versions| {
                    merge_lines(&path, versions, rebase::strategy(package), merger)
                })?;
            } else if let Some((address, _)) = copied {
                let merged = merge_entries(&self.unmerged.files[&path])
                    .filter(|_| address.kind == memory::KIND);
                self.file(&path, |versions| match merged {
                    Some(file) => Ok(Some(file)),
                    None => merge_lines(&path, versions, Strategy::STRICT, merger),
                })?;
            }
        }
        Ok(())
    }

    fn patches_and_lock(&mut self, manifest: &Manifest) -> Result<()> {
        let (workspace, unmerged, path) =
            (self.workspace, self.unmerged, fs::resolved(&Lockfile::path(&manifest.path)));
        let versions = match unmerged.files.get(&path) {
            Some(versions) => versions.clone(),
            None => Versions::all_as_on_disk(&path)?,
        };
        let locks = &pins::parse(&path, &versions)?;
        let is_marked = self.open.contains(&path) && !self.is_settled_by_hand(&path)?;
        let merged =
            if is_marked { pins::merge(locks, self.merger.prefer) } else { Lockfile::read(&path) };
        let merged_lock = &match merged {
            Ok(merged) => merged,
            Err(error) => {
                self.leave(&path, &error);
                self.open.clear();
                return Ok(());
            }
        };

        let patches =
            PatchMerge { workspace, manifest, unmerged, locks, merged_lock, merger: self.merger };
        for file in self.open.clone() {
            let Some(package) = patches.package_of(&file) else { continue };
            if self.is_settled_by_hand(&file)? {
                self.mark_settled(&file, "taken as you have settled it", Vec::new())?;
                continue;
            }
            match patches.settle(package, &file, self.ui) {
                Ok(written) => self.mark_settled(&file, "merged", written)?,
                Err(error) => self.leave(&file, &error),
            }
        }

        if !self.report.left.is_empty() {
            // The lock stays in conflict, so that the next run still has each side's pins.
            self.open.remove(&path);
            return Ok(());
        }
        if is_marked {
            fs::save(&path, merged_lock.render()?.as_bytes())?;
        }
        if versions.each().iter().any(Option::is_some) {
            let locked = lock::run(
                workspace,
                lock::Options { upgrade: None, given: Default::default() },
                self.ui,
            )?;
            if self.open.contains(&path) || !locked.changes.is_empty() {
                self.mark_settled(&path, "pinned for the merged manifest", Vec::new())?;
            }
        }
        Ok(())
    }
}

fn merge_lines(
    path: &Path,
    versions: &Versions,
    strategy: Strategy,
    merger: Merger,
) -> Result<Option<File>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let [base, ours, theirs] =
        versions.each().map(|file| Tree::new(file.map(|file| (name.to_string(), file.clone()))));
    let (ours, theirs) = (ours?, theirs?);
    let base =
        if versions.base.is_some() { base? } else { crate::tree::merge::common(&ours, &theirs) };
    let merged = merger.merge(&base, &ours, &theirs, strategy).map_err(|_| overlap(Vec::new()))?;
    Ok(merged.get(&name).cloned())
}

fn merge_entries(versions: &Versions) -> Option<File> {
    let [base, ours, theirs] =
        versions.each().map(|file| file.cloned().map(Tree::lone_file).unwrap_or_default());
    memory::merge(&base, &ours, &theirs)?.as_lone_file().cloned()
}

fn merge_manifest(path: &Path, versions: &Versions, merger: Merger) -> Result<Option<File>> {
    if let Some(file) = declarations::merge_additions(path, versions.each()) {
        return Ok(Some(file));
    }
    // A flag is to choose only where the two sides disagree, and not between their additions.
    let strategy = Strategy { keeps_additions: |_| true, keeps_repeats: true, prefer: None };
    let parses = |file: &Option<File>| {
        Node::parse(path, file.as_ref().and_then(File::text).unwrap_or_default()).map(drop)
    };
    if merger.prefer.is_some()
        && let Ok(merged) = merge_lines(path, versions, strategy, merger)
        && parses(&merged).is_ok()
    {
        return Ok(merged);
    }
    let merged = merge_lines(path, versions, Strategy::STRICT, merger)?;
    parses(&merged).map_err(|error| {
        error.about("the merged text is no manifest").help("settle it in an editor, and run again")
    })?;
    Ok(merged)
}
