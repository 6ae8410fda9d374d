//! Git repositories whose commit ids are the same on every run.

use std::ops::Deref;

use super::{Dir, Sandbox};

/// Its working tree is a [`Dir`]: write files, then commit.
pub struct Repo<'a> {
    sandbox: &'a Sandbox,
    dir: Dir,
}

impl Deref for Repo<'_> {
    type Target = Dir;

    fn deref(&self) -> &Dir {
        &self.dir
    }
}

impl Sandbox {
    /// A new repository, on the branch `main`, that answers as `owner/name` does on GitHub.
    pub fn repo(&self, owner_and_name: &str) -> Repo<'_> {
        let dir = self.root.mkdir(&format!("github/{owner_and_name}.git"));
        let repo = Repo { sandbox: self, dir };
        repo.git("init --quiet --initial-branch=main");
        repo.append(".git/config", "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n");
        repo
    }
}

impl Repo<'_> {
    pub fn url(&self) -> String {
        format!("file://{}", self.display())
    }

    /// Runs git, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.sandbox.tool("git");
        git.current_dir(&self.dir).args(line.split_whitespace());
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, "2026-01-02T03:04:05Z")));
        self.sandbox.finish(&mut git).code(0).stdout.trim().to_owned()
    }

    /// Commits everything, and gives the commit's id.
    #[track_caller]
    pub fn commit(&self) -> String {
        self.git("add --all --force");
        self.git("commit --quiet --allow-empty --message change");
        self.git("rev-parse HEAD")
    }
}
