//! The user's git checkout: its branch, and the remote branch that this follows.

use std::path::{Path, PathBuf};

use super::git::Git;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fs;

pub struct Checkout {
    /// It runs at the top of the checkout.
    pub git: Git,
    pub branch: String,
    pub upstream: Option<Upstream>,
    /// Where we keep files of our own, inside git's directory.
    pub private_dir: PathBuf,
}

pub struct Upstream {
    pub remote: String,
    /// The branch's full name on the remote.
    pub remote_ref: String,
    /// The full name of git's local record of it.
    pub tracking_ref: String,
}

impl Upstream {
    /// Such as `origin/main`.
    pub fn label(&self) -> &str {
        let name = &self.tracking_ref;
        name.strip_prefix("refs/remotes/").or(name.strip_prefix("refs/heads/")).unwrap_or(name)
    }
}

/// Git at the top of the checkout that `dir` is in.
pub fn top_of(dir: &Path) -> Result<Git> {
    let top = Git::in_dir(dir).run(&["rev-parse", "--show-toplevel"])?;
    Ok(Git::in_dir(&fs::resolved(Path::new(&top))))
}

impl Checkout {
    pub fn around(manifest: &Path) -> Result<Self> {
        let git = top_of(fs::parent(manifest)).map_err(|error| match error.kind() {
            ErrorKind::Invalid => error
                .about(format!("{} is in no git checkout", manifest.display()))
                .help("run `git init` there, and commit the manifest"),
            _ => error,
        })?;
        let Ok(head) = git.run(&["symbolic-ref", "--quiet", "HEAD"]) else {
            return Err(Error::new(format!("{} is not on a branch", git.dir.display()))
                .help("finish or abort a rebase that is under way, or `git switch` to a branch"));
        };
        let format = "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)";
        let listing = git.run(&["for-each-ref", format, &head])?;
        let upstream = match listing.split_whitespace().collect::<Vec<_>>()[..] {
            [remote, remote_ref, tracking_ref] => Some(Upstream {
                remote: remote.into(),
                remote_ref: remote_ref.into(),
                tracking_ref: tracking_ref.into(),
            }),
            _ => None,
        };
        // Each of the user's worktrees has a directory of its own there.
        let git_dir = git.run(&["rev-parse", "--absolute-git-dir"])?;
        let private_dir = fs::resolved(Path::new(&git_dir)).join("hermesctl");
        let branch = head.strip_prefix("refs/heads/").unwrap_or(&head).to_owned();
        Ok(Self { git, branch, upstream, private_dir })
    }

    pub fn head(&self) -> Result<String> {
        self.git.commit("HEAD").ok_or_else(|| {
            Error::new(format!("{} has no commit yet", self.git.dir.display()))
                .help("commit the manifest, its lock and its sources")
        })
    }

    /// The commit, if nothing in the checkout differs from it but what git ignores, and that is not
    /// the `manifest`.
    pub fn clean_head(&self, manifest: &Path) -> Option<String> {
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ];
        let status = self.git.run(&status).ok()?;
        if !status.lines().all(|line| line.starts_with('#')) {
            return None;
        }
        self.git.run(&["ls-files", "--error-unmatch", "--", manifest.to_str()?]).ok()?;
        status.lines().find_map(|line| line.strip_prefix("# branch.oid ")).map(str::to_owned)
    }

    /// The remote branch as it was last fetched.
    pub fn upstream_tip(&self) -> Option<String> {
        self.git.commit(&self.upstream.as_ref()?.tracking_ref)
    }

    /// Whether the branch has commits that the remote one once had, and has dropped.
    pub fn was_upstream_rewritten(&self) -> bool {
        let Some(Upstream { tracking_ref, .. }) = &self.upstream else { return false };
        let fork = self.git.run(&["merge-base", "--fork-point", tracking_ref, "HEAD"]);
        fork.is_ok_and(|fork| !self.git.contains(tracking_ref, &fork))
    }

    pub fn fetch(&self, upstream: &Upstream) -> Result<()> {
        let fetched =
            self.git.run(&["fetch", "--quiet", "--no-recurse-submodules", "--", &upstream.remote]);
        fetched.map(drop).map_err(|error| {
            error
                .of_kind(ErrorKind::Network)
                .help("nothing is lost; check the network and your access, and run again")
        })
    }

    /// With a `lease`, the remote branch is replaced if it is at that commit. An empty one stands
    /// for no branch.
    pub fn push(
        &self,
        upstream: &Upstream,
        commit: &str,
        remote_ref: &str,
        lease: Option<&str>,
    ) -> Result<()> {
        let refspec = format!("{commit}:{remote_ref}");
        let lease = lease.map(|lease| format!("--force-with-lease={remote_ref}:{lease}"));
        let mut arguments = vec!["push", "--quiet", "--no-follow-tags"];
        arguments.extend(lease.as_deref());
        arguments.extend(["--", &upstream.remote, &refspec]);
        self.git.run(&arguments).map(drop)
    }

    /// The commit at which the remote has a branch now.
    pub fn ask_remote(&self, upstream: &Upstream, remote_ref: &str) -> Result<Option<String>> {
        let listing = self.git.run(&["ls-remote", "--", &upstream.remote, remote_ref])?;
        let mut entries = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(entries.find(|(_, name)| *name == remote_ref).map(|(commit, _)| commit.to_owned()))
    }

    /// Moves the branch and its files on to `commit`. Git refuses if uncommitted work is in the way.
    pub fn fast_forward(&self, commit: &str) -> Result<()> {
        let has_submodules = || self.git.dir.join(".gitmodules").is_file();
        // Git marks a submodule that somebody has moved, and that is then left where it is.
        let is_moved = |line: &str| line.starts_with(['+', 'U']);
        let has_moved_submodule = has_submodules()
            && self.git.run(&["submodule", "status", "--recursive"])?.lines().any(is_moved);
        self.git.run(&[
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            commit,
        ])?;
        if has_submodules() && !has_moved_submodule {
            self.git.run(&["submodule", "update", "--quiet", "--init", "--recursive"])?;
        }
        Ok(())
    }
}
