//! Runs the user's own `git` in their checkout, with their settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Error, IoContext, Result};
use crate::source::REPOSITORY_VARIABLES;

pub struct Git {
    dir: PathBuf,
}

impl Git {
    pub fn in_dir(dir: &Path) -> Self {
        Self { dir: dir.to_owned() }
    }

    /// What git prints, if it succeeds.
    fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir).arg("--literal-pathspecs").args(arguments);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        let output = command.stdin(Stdio::null()).output().cannot("run", Path::new("git"))?;
        if !output.status.success() {
            return Err(Error::new(String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The files below the directory that `git add -A` would leave out, relative to it.
    pub fn ignored_files(&self) -> Result<Vec<String>> {
        let listing =
            self.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }
}
