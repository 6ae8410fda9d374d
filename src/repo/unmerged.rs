//! The files that a `git pull` has left in conflict, each with its three versions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::checkout::top_of;
use super::git::Git;
use crate::base::error::{IoContext, Result, if_present};
use crate::fs;
use crate::tree::File;

/// `None` is no file.
#[derive(Clone, Default)]
pub struct Versions {
    pub base: Option<File>,
    /// This machine's, whichever git calls it.
    pub ours: Option<File>,
    pub theirs: Option<File>,
}

impl Versions {
    /// For a file that is in no conflict.
    pub fn all_as_on_disk(path: &Path) -> Result<Self> {
        let file = if_present(fs::read(path)).cannot("read", path)?.map(File::plain);
        Ok(Self { base: file.clone(), ours: file.clone(), theirs: file })
    }

    pub fn each(&self) -> [Option<&File>; 3] {
        [self.base.as_ref(), self.ours.as_ref(), self.theirs.as_ref()]
    }
}

pub struct Unmerged {
    git: Git,
    /// By their real paths. Links and submodules have no versions here.
    pub files: BTreeMap<PathBuf, Versions>,
}

impl Unmerged {
    /// `None` if `dir` is in no checkout, or that has no conflict.
    pub fn around(dir: &Path) -> Result<Option<Self>> {
        let Ok(git) = top_of(dir) else { return Ok(None) };
        // In a rebase, and when a stash comes back, it is our own work that git is merging in.
        let our_stage = if git.commit("MERGE_HEAD").is_some() { "2" } else { "3" };
        let mut files = BTreeMap::<PathBuf, Versions>::new();
        for entry in git.paths(&["ls-files", "-z", "--unmerged"])? {
            let Some((fields, path)) = entry.split_once('\t') else { continue };
            let versions = files.entry(git.dir.join(path)).or_default();
            let [mode @ ("100644" | "100755"), blob, stage] =
                fields.split(' ').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            let bytes = git.bytes(&["cat-file", "--filters", &format!("--path={path}"), blob])?;
            let file = Some(File { bytes, executable: mode == "100755" });
            match stage {
                "1" => versions.base = file,
                _ if stage == our_stage => versions.ours = file,
                _ => versions.theirs = file,
            }
        }
        Ok(if files.is_empty() { None } else { Some(Self { git, files }) })
    }

    /// Tells git that these files are settled, as they are now.
    pub fn mark_settled(&self, paths: &[PathBuf]) -> Result<()> {
        let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
        let mut arguments = vec!["update-index", "--add", "--remove", "--"];
        arguments.extend(paths.iter().map(AsRef::<str>::as_ref));
        self.git.run(&arguments).map(drop)
    }

    /// The command that ends what git has under way. A stash that came back needs none.
    pub fn next_step(&self) -> Option<&'static str> {
        let exists = |name| {
            self.git
                .run(&["rev-parse", "--git-path", name])
                .is_ok_and(|path| self.git.dir.join(path).exists())
        };
        if exists("rebase-merge") || exists("rebase-apply") {
            Some("git rebase --continue")
        } else if exists("MERGE_HEAD") || exists("CHERRY_PICK_HEAD") {
            Some("git commit")
        } else {
            None
        }
    }
}

/// Whether git's conflict markers are in the file. One that lacks them was settled by hand.
pub fn has_git_markers(path: &Path) -> Result<bool> {
    let bytes = if_present(fs::read(path)).cannot("read", path)?.unwrap_or_default();
    Ok(bytes
        .split(|byte| *byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<<") || line.starts_with(b">>>>>>>")))
}
