//! A commit of the user's repository as plain files, in a directory that goes when this does.
//!
//! Skills are the bulk of a repository, so those that are the same in the checkout are read there.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::TempDir;

use super::git::Git;
use crate::base::environment::CopiedCheckout;
use crate::base::error::{Error, IoContext, Result};
use crate::fs;

const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

pub struct Snapshot {
    pub commit: String,
    pub paths: CopiedCheckout,
    /// The files that have been left in the checkout, each by its path in the copy.
    left: Mutex<BTreeMap<PathBuf, PathBuf>>,
    scratch: TempDir,
}

impl Snapshot {
    /// `git` runs at the top of the checkout, which is left as it is.
    pub fn of(git: &Git, revision: &str) -> Result<Self> {
        let commit = Some(revision)
            .filter(|name| !name.starts_with('-'))
            .and_then(|name| git.commit(name))
            .ok_or_else(|| {
                Error::new(format!("{} has no commit `{revision}`", git.dir.display()))
                    .help("check the spelling; in a shallow clone, fetch it first")
            })?;
        let scratch = fs::scratch_dir()?;
        let paths = CopiedCheckout::new(&git.dir, &fs::resolved(scratch.path()).join("tree"));
        let mut snapshot = Self { commit: commit.clone(), paths, left: Mutex::default(), scratch };
        snapshot.write(git, &commit)?;
        Ok(snapshot)
    }

    /// Completes a directory of the copy that is to be read whole, such as a collection.
    pub fn complete(&self, dir: &Path) -> Result<()> {
        let mut left = self.left.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(path) = left
            .range(dir.to_owned()..)
            .next()
            .map(|(path, _)| path.clone())
            .filter(|path| path.starts_with(dir))
        {
            left.remove(&path).iter().try_for_each(|original| copy_file(original, &path))?;
        }
        Ok(())
    }

    /// Writes the checkout in which `git` runs, which may be a submodule.
    fn write(&mut self, git: &Git, commit: &str) -> Result<()> {
        let dir = moved_into(&self.paths, &git.dir);
        std::fs::create_dir_all(&dir).cannot("create", &dir)?;
        let (changes, listing) = rayon::join(
            || {
                git.paths(&[
                    "diff-index",
                    "-z",
                    "--name-status",
                    "--no-renames",
                    "--ignore-submodules=none",
                    commit,
                    "--",
                ])
            },
            || git.paths(&["ls-files", "-z", "--stage", "--others", "--directory"]),
        );
        let (changes, listing) = (changes?, listing?);
        let mut differing: HashSet<&str> =
            changes.iter().skip(1).step_by(2).map(String::as_str).collect();
        let mut tracked = BTreeMap::new();
        for entry in &listing {
            match entry.split_once('\t') {
                Some((facts, path)) => {
                    _ = tracked.insert(path, facts.split(' ').next().unwrap_or_default())
                }
                None => _ = differing.insert(entry),
            }
        }

        let mut unchanged_skills = HashSet::new();
        // A link may lead into any of them.
        if tracked.values().all(|mode| *mode != LINK_MODE) {
            let around: HashSet<_> =
                differing.iter().flat_map(|path| Path::new(path).ancestors()).collect();
            let skills =
                tracked.keys().filter_map(|path| path.strip_suffix("/SKILL.md")).map(Path::new);
            unchanged_skills.extend(skills.filter(|skill| !around.contains(skill)));
        }
        let mut from_git = Vec::from_iter(
            changes
                .chunks_exact(2)
                .filter(|change| change[0] != "A")
                .map(|change| change[1].as_str()),
        );
        let mut submodules = Vec::new();
        for (path, mode) in tracked {
            let (original, copy) = (git.dir.join(path), dir.join(path));
            if mode == SUBMODULE_MODE {
                submodules.push(path);
            } else if differing.contains(path) || !fs::exists(&original)? {
                // The second is left out of a sparse checkout, and so is missing on both sides.
            } else if Path::new(path).ancestors().any(|above| unchanged_skills.contains(above)) {
                self.left.get_mut().unwrap_or_else(PoisonError::into_inner).insert(copy, original);
            } else if mode == LINK_MODE {
                from_git.push(path);
            } else {
                copy_file(&original, &copy)?;
            }
        }
        Arc::make_mut(&mut self.paths.not_copied)
            .extend(unchanged_skills.iter().map(|skill| git.dir.join(skill)));
        self.check_out(git, commit, &from_git, &dir)?;

        for path in submodules.into_iter().filter(|path| git.dir.join(path).join(".git").exists()) {
            if let Ok(pinned) =
                git.run(&["rev-parse", "--quiet", "--verify", &format!("{commit}:{path}")])
            {
                self.write(&Git::in_dir(&git.dir.join(path)), &pinned)
                    .map_err(|error| error.about(path).help("fetch that submodule's history"))?;
            }
        }
        Ok(())
    }

    /// With an index of its own, and with the filters and line endings of a checkout.
    fn check_out(&self, git: &Git, commit: &str, paths: &[&str], dir: &Path) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let (list, index) = (self.scratch.path().join("paths"), self.scratch.path().join("index"));
        std::fs::write(&list, paths.join("\0")).cannot("write", &list)?;
        let own = git
            .with_index(&index)
            .with_setting("core.hooksPath", "/dev/null")
            .with_setting("core.sparseCheckout", "false")
            .with_setting("core.splitIndex", "false");
        let (work_tree, from_list) = (
            format!("--work-tree={}", dir.display()),
            format!("--pathspec-from-file={}", list.display()),
        );
        own.run(&[
            &work_tree,
            "checkout",
            "--quiet",
            "--no-recurse-submodules",
            "--pathspec-file-nul",
            &from_list,
            commit,
        ])?;
        std::fs::remove_file(&index).cannot("remove", &index)
    }
}

fn moved_into(paths: &CopiedCheckout, original: &Path) -> PathBuf {
    paths.copy.join(original.strip_prefix(&paths.original).unwrap_or(Path::new("")))
}

fn copy_file(original: &Path, copy: &Path) -> Result<()> {
    std::fs::create_dir_all(fs::parent(copy))
        .and_then(|()| std::fs::copy(original, copy))
        .map(drop)
        .cannot("copy", original)
}
