//! A second working tree of the user's repository, which only `sync` uses.
//!
//! It holds committed content alone, and whatever is tried in it can be thrown away. So a merge
//! that conflicts, a refused push and a kill all leave the user's own checkout as it was.

use std::path::{Path, PathBuf};

use tracing::debug;

use super::checkout::Checkout;
use super::git::Git;
use crate::base::error::{Error, Result};
use crate::fs::{self, FileStyle, Lock};

const SUBMODULE_MODE: &str = "160000 ";

pub struct Worktree {
    git: Git,
    /// The user's checkout.
    main: Git,
    host: String,
    offline: bool,
    _lock: Lock,
}

/// Hooks such as `post-checkout` are meant for the user's own checkout.
fn without_hooks(git: &Git) -> Git {
    git.with_setting("core.hooksPath", "/dev/null")
}

impl Worktree {
    /// Waits until no other run has it.
    pub fn open(
        checkout: &Checkout,
        host: &str,
        offline: bool,
        waiting: impl FnOnce(&str),
    ) -> Result<Self> {
        let (dir, style) = (&checkout.private_dir, FileStyle::of_home(&checkout.git.dir)?);
        fs::create_dirs(dir, style)?;
        let lock = Lock::take(&dir.join("lock"), style, Lock::FOR_ANOTHER_RUN, waiting)?;
        let git = Git::in_dir(&dir.join("checkout"));
        Ok(Self { git, main: checkout.git.clone(), host: host.to_owned(), offline, _lock: lock })
    }

    /// Git for making a commit, which is by the host if git knows of no user.
    fn committer(&self) -> Git {
        if self.main.run(&["var", "GIT_COMMITTER_IDENT"]).is_ok() {
            return self.git.clone();
        }
        let email = format!("hermesctl@{}", self.host);
        self.git.with_setting("user.name", "hermesctl").with_setting("user.email", &email)
    }

    pub fn dir(&self) -> &Path {
        &self.git.dir
    }

    /// Leaves nothing in it but `commit` and its submodules.
    pub fn reset(&self, commit: &str) -> Result<()> {
        if let Err(error) = self.reset_files(commit) {
            debug!("making {} anew: {error}", self.dir().display());
            fs::remove(self.dir())?;
            let dir = self.dir().to_string_lossy();
            let add = [
                "worktree",
                "add",
                "--quiet",
                "--force",
                "--force",
                "--detach",
                "--no-checkout",
                &dir,
                commit,
            ];
            without_hooks(&self.main).run(&add)?;
            self.reset_files(commit)?;
        }
        if !self.dir().join(".gitmodules").is_file() {
            return Ok(());
        }
        let mut update = vec![
            "submodule",
            "update",
            "--quiet",
            "--init",
            "--recursive",
            "--force",
            "--checkout",
        ];
        if self.offline {
            update.push("--no-fetch");
        }
        let updated = without_hooks(&self.git).run(&update).map(drop);
        updated.map_err(|error| {
            error.help("check that each submodule's commit is pushed, and can be fetched from here")
        })
    }

    fn reset_files(&self, commit: &str) -> Result<()> {
        // In a checkout that was copied or moved, it still belongs to the old one.
        let common_dir = |git: &Git| -> Result<PathBuf> {
            Ok(fs::resolved(&git.dir.join(git.run(&["rev-parse", "--git-common-dir"])?)))
        };
        if !self.dir().join(".git").is_file() || common_dir(&self.git)? != common_dir(&self.main)? {
            return Err(Error::new("it is no worktree of this repository"));
        }
        let git = without_hooks(&self.git).with_setting("core.sparseCheckout", "false");
        git.run(&["reset", "--quiet", "--hard", "--no-recurse-submodules", commit])?;
        git.run(&["clean", "--quiet", "-ffdx"]).map(drop)
    }

    pub fn submodules(&self) -> Result<Vec<PathBuf>> {
        let entries = self.git.paths(&["ls-files", "-z", "--stage"])?;
        let submodules = entries.iter().filter(|entry| entry.starts_with(SUBMODULE_MODE));
        Ok(submodules
            .filter_map(|entry| Some(self.dir().join(entry.split_once('\t')?.1)))
            .collect())
    }

    /// Merges `other` into what it holds. Returns the new commit, or else the paths that conflict.
    pub fn merge(&self, other: &str, message: &str) -> Result<Result<String, Vec<String>>> {
        let merge =
            ["merge", "--quiet", "--no-ff", "--no-edit", "--no-autostash", "-m", message, other];
        let Err(error) = without_hooks(&self.committer()).run(&merge) else {
            return Ok(Ok(self.git.run(&["rev-parse", "HEAD"])?));
        };
        let conflicts = self.git.paths(&["diff", "-z", "--name-only", "--diff-filter=U"])?;
        if conflicts.is_empty() {
            Err(error.help("pull it yourself, with `git pull`"))
        } else {
            Ok(Err(conflicts))
        }
    }

    /// Commits all that was written since the reset, if anything was. The user's hooks run.
    pub fn commit(&self, message: &str) -> Result<Option<String>> {
        // What the user's ignore rules leave out would be missing on every other machine.
        self.git.run(&["add", "--all", "--force"])?;
        if self.git.paths(&["diff", "-z", "--cached", "--name-only"])?.is_empty() {
            return Ok(None);
        }
        let file = fs::parent(self.dir()).join("message");
        fs::save(&file, message.as_bytes())?;
        let committed = self.committer().run(&[
            "commit",
            "--quiet",
            "--cleanup=whitespace",
            "--file",
            &file.to_string_lossy(),
        ]);
        committed.map_err(|error| {
            error.help("nothing is lost; mend what git objects to, and run again")
        })?;
        self.git.run(&["rev-parse", "HEAD"]).map(Some)
    }
}
