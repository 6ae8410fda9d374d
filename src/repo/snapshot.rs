//! A commit of the user's repository as plain files, in a directory that goes when this does.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git::Git;
use crate::base::error::{Error, Result};
use crate::fs;

pub struct Snapshot {
    pub commit: String,
    pub dir: PathBuf,
    _scratch: TempDir,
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
        let dir = fs::resolved(scratch.path()).join("tree");
        write(git, &commit, &dir, &scratch.path().join("index"))?;
        Ok(Self { commit, dir, _scratch: scratch })
    }
}

/// By way of an index of its own, so that filters and line endings come out as in a checkout.
fn write(git: &Git, commit: &str, dir: &Path, index: &Path) -> Result<()> {
    let own = git
        .with_index(index)
        .with_setting("core.sparseCheckout", "false")
        .with_setting("core.splitIndex", "false");
    own.run(&["read-tree", commit])?;
    own.run(&["checkout-index", "--all", &format!("--prefix={}/", dir.display())])?;
    if !dir.join(".gitmodules").is_file() {
        return Ok(());
    }
    for entry in own.paths(&["ls-files", "-z", "--stage"])? {
        let submodule = entry
            .strip_prefix("160000 ")
            .and_then(|rest| Some((rest.split(' ').next()?, rest.split_once('\t')?.1)));
        // One that is not checked out is missing on both sides alike.
        if let Some((commit, path)) =
            submodule.filter(|(_, path)| git.dir.join(path).join(".git").exists())
        {
            write(&Git::in_dir(&git.dir.join(path)), commit, &dir.join(path), index)
                .map_err(|error| error.about(path).help("fetch that submodule's history"))?;
        }
    }
    Ok(())
}
