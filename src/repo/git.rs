//! Runs the user's own `git` in their checkout, with their settings.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use tracing::debug;

use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::limits;
use crate::secret::without_credentials;
use crate::source::{REPOSITORY_VARIABLES, kill_with_descendants};

#[derive(Clone)]
pub struct Git {
    pub dir: PathBuf,
    /// Each is `KEY=VALUE`, and overrides the user's setting.
    settings: Vec<String>,
    /// It takes the place of the user's.
    index: Option<PathBuf>,
}

impl Git {
    pub fn in_dir(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), settings: Vec::new(), index: None }
    }

    pub fn with_setting(&self, key: &str, value: &str) -> Self {
        let mut git = self.clone();
        git.settings.push(format!("{key}={value}"));
        git
    }

    pub fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self.clone() }
    }

    /// For a command that needs the terminal.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir).arg("--literal-pathspecs");
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        command
    }

    /// What git prints, if it succeeds. Otherwise the error has what git said.
    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let (git, verb) = (Path::new("git"), arguments.first().unwrap_or(&""));
        debug!("running `git {verb}` in {}", self.dir.display());
        // A file, since an ssh that stays behind would keep a pipe open.
        let mut errors = tempfile::tempfile().cannot("run", git)?;
        let mut command = self.command(arguments);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone().cannot("run", git)?);
        let mut child = command.spawn().cannot("run", git)?;

        let (mut stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
        let read_all = move || {
            let mut output = Vec::new();
            let result = stdout.as_mut().map_or(Ok(0), |stdout| stdout.read_to_end(&mut output));
            // Nobody listens once the time is up.
            let _ = sender.send(result.map(|_| output));
        };
        std::thread::Builder::new().spawn(read_all).cannot("run", git)?;
        let Ok(output) = receiver.recv_timeout(limits::CHECKOUT_GIT_TIME) else {
            kill_with_descendants(&mut child).cannot("stop", git)?;
            let minutes = limits::CHECKOUT_GIT_TIME.as_secs() / 60;
            return Err(Error::new(format!("`git {verb}` took over {minutes} minutes"))
                .of_kind(ErrorKind::Network)
                .help("check the network, and run again"));
        };
        if child.wait().cannot("run", git)?.success() {
            return output.cannot("run", git);
        }

        let mut said = Vec::new();
        errors.rewind().and_then(|()| errors.read_to_end(&mut said)).cannot("run", git)?;
        Err(Error::new(format!(
            "`git {verb}` failed: {}",
            cleaned(&String::from_utf8_lossy(&said))
        )))
    }

    /// The same as text, without the last line break.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end_matches('\n').to_owned())
    }

    /// The paths that a command with `-z` lists.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(arguments)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The files below the directory that `git add -A` would leave out, relative to it.
    pub fn ignored_files(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])
    }

    /// The commit that `name` stands for, if it stands for one.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.run(&["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).ok()
    }

    /// How many commits `newer` has that `older` lacks. An empty `older` has none.
    pub fn count(&self, older: &str, newer: &str) -> Result<usize> {
        let range = if older.is_empty() { newer.to_owned() } else { format!("{older}..{newer}") };
        self.run(&["rev-list", "--count", &range, "--"])?.parse().map_err(Error::new)
    }

    /// Whether the commit `newer` has `older` in its history.
    pub fn contains(&self, newer: &str, older: &str) -> bool {
        newer == older || self.run(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }
}

/// Git's message, less its hints and the credentials in its URLs.
fn cleaned(message: &str) -> String {
    let lines =
        message.lines().filter(|line| !line.starts_with("hint:") && !line.trim().is_empty());
    let clean = |line: &str| {
        let parts = line.trim().split_inclusive([' ', '\'']);
        parts
            .map(
                |part| {
                    if part.contains("://") { without_credentials(part) } else { part.to_owned() }
                },
            )
            .collect()
    };
    lines.map(clean).collect::<Vec<String>>().join("\n")
}
