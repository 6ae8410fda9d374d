//! Merges two versions of a patch file, by merging the skills that they make.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::overlap::overlap;
use crate::base::error::{Error, Result};
use crate::engine::adopt::Sources;
use crate::engine::patching::{PatchFiles, Patched};
use crate::engine::rebase;
use crate::engine::ui::{Merger, Ui};
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::manifest::Manifest;
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::Lockfile;
use crate::repo::unmerged::{Unmerged, Versions};
use crate::resolve::{self, Patches};
use crate::resource::{Package, PackageKind};
use crate::tree::{File, Tree, patch};

pub struct PatchMerge<'a> {
    pub workspace: &'a Workspace,
    pub manifest: &'a Manifest,
    pub unmerged: &'a Unmerged,
    /// The base's, ours and theirs.
    pub locks: &'a [Lockfile; 3],
    pub merged_lock: &'a Lockfile,
    pub merger: Merger<'a>,
}

fn lists(package: &Package, path: &Path) -> bool {
    package.options.patches.iter().any(|listed| fs::resolved(listed) == path)
}

impl<'a> PatchMerge<'a> {
    /// The package that this file patches. One side may have dropped it from the manifest, and then
    /// the other side's lock still knows it.
    pub fn package_of(&self, path: &Path) -> Option<&'a Package> {
        let files = self.unmerged.files.get(path)?.each().into_iter().flatten();
        let digests =
            Patches::of_texts(files.map(|file| (PathBuf::new(), file.bytes.clone())).collect())
                .digests();
        let was_listed = |package: &&Package| {
            let pins = self.locks.iter().filter_map(|lock| lock.pin_of(package));
            pins.flat_map(|pin| &pin.patches).any(|digest| digests.contains(digest))
        };
        let packages = || self.manifest.all_packages();
        packages().find(|package| lists(package, path)).or_else(|| packages().find(was_listed))
    }

    /// Writes the merged patch. Returns the files that this changes.
    pub fn settle(&self, package: &'a Package, path: &Path, ui: &dyn Ui) -> Result<Vec<PathBuf>> {
        let (workspace, versions) = (self.workspace, &self.unmerged.files[path]);
        let mut content = resolve::blank_content(
            self.manifest,
            &workspace.cache_dir()?,
            workspace.offline,
            &workspace.environment,
        );
        for pin in self.locks.iter().filter_map(|lock| lock.pin_of(package)) {
            resolve::learn_upstream(package, pin, &mut content);
        }
        let (mut sources, mut skills) = (Sources::new(self.manifest), Vec::new());
        for key in keys(package, versions)? {
            let mut trees = Vec::new();
            for (side, lock) in self.locks.iter().enumerate() {
                // Where the base lacks the package, both sides have started from its source.
                let lock = if lock.pin_of(package).is_some() { lock } else { self.merged_lock };
                let upstream = sources.unpatched(package, &key, lock, &content)?;
                trees.push(
                    self.patches_of(side, package, path)?
                        .for_member(package, &key)
                        .apply(upstream)?,
                );
            }
            let wanted = self
                .merger
                .merge(&trees[0], &trees[1], &trees[2], rebase::strategy(package))
                .map_err(overlap)?;
            let upstream = sources.unpatched(package, &key, self.merged_lock, &content)?;
            skills.push((key, upstream, wanted));
        }
        self.write(package, path, &skills, ui)
    }

    /// The package's patches as one side has them.
    fn patches_of(&self, side: usize, package: &Package, path: &Path) -> Result<Patches> {
        let mut paths =
            Vec::from_iter(package.options.patches.iter().map(|listed| fs::resolved(listed)));
        if !lists(package, path) {
            paths.push(path.to_owned());
        }
        let mut texts = Vec::new();
        for path in paths {
            let versions = match self.unmerged.files.get(&path) {
                Some(versions) => versions.clone(),
                None => Versions::all_as_on_disk(&path)?,
            };
            texts.extend(versions.each()[side].map(|file| (path, file.bytes.clone())));
        }
        Ok(Patches::of_texts(texts))
    }

    fn write(
        &self,
        package: &Package,
        path: &Path,
        skills: &[(String, Tree, Tree)],
        ui: &dyn Ui,
    ) -> Result<Vec<PathBuf>> {
        let [(key, upstream, wanted)] = skills else {
            return Err(
                Error::new("it patches several skills").help("settle it by hand, and run again")
            );
        };
        let (mut drafts, mut files) = (Drafts::of(&self.manifest.path)?, PatchFiles::default());
        let (versions, on_disk) =
            (&self.unmerged.files[path], Versions::all_as_on_disk(path)?.ours);
        let mut transaction = self.workspace.repository(&self.manifest.path).begin()?;
        // What is folded into the new patch has to be a patch, without git's markers.
        match (&on_disk, versions.theirs.as_ref().or(versions.ours.as_ref())) {
            (Some(marked), Some(side)) if lists(package, path) => {
                transaction.replace(path, marked, &File::plain(side.bytes.clone()))?
            }
            _ => transaction.remove(path, fs::parent(path))?,
        }
        transaction.try_out()?;
        files.set(Patched { package, key, upstream, wanted }, None, self.manifest, &mut drafts)?;
        drafts.write_queued()?;
        files.stage(&mut transaction)?;
        drafts.stage(&mut transaction)?;
        transaction.commit(|warning| ui.warn(warning))?;
        let edited = drafts.edited().into_iter().map(|(path, _)| path);
        Ok(edited.chain(files.paths().map(Path::to_owned)).collect())
    }
}

/// The skills that any version of the patch changes.
fn keys(package: &Package, versions: &Versions) -> Result<BTreeSet<String>> {
    if package.kind != PackageKind::Collection {
        return Ok([package.name.clone()].into());
    }
    let mut keys = BTreeSet::new();
    for file in versions.each().into_iter().flatten() {
        keys.extend(
            patch::paths(&file.bytes)?
                .iter()
                .filter_map(|path| Some(path.split_once('/')?.0.to_owned())),
        );
    }
    Ok(keys)
}
