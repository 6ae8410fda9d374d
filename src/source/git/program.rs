//! Runs the user's `git`, so that their SSH setup, credential helpers, proxies and `insteadOf` apply.

use std::env;
use std::fs::{DirEntry, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use tracing::debug;

use super::processes::kill_with_descendants;
use crate::base::error::{Error, ErrorKind};
use crate::base::retry::{Attempt, retry};
use crate::base::{limits, system};
use crate::secret::without_credentials;

/// The remote is configured in the environment alone, so its URL is never written to the cache.
const REMOTE: &str = "hermesctl";

const FETCH: [&str; 6] = [
    "fetch",
    "--progress",
    "--no-tags",
    "--no-write-fetch-head",
    "--recurse-submodules=no",
    "--stdin",
];

/// git compares each thing that a fetch asks for with every other, which takes seconds beyond this.
const BLOBS_PER_FETCH: usize = 8192;

/// The pauses before each further attempt, when the server is busy.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

/// How much of the end of git's standard error is kept.
const STDERR_BYTES: usize = 64 * 1024;

/// A disk with less than this free is full. git frees a little as it gives up.
const FULL_DISK_BYTES: u64 = 1024 * 1024;

/// Variables that are set inside a git hook, and would point git at the user's repository.
pub const REPOSITORY_VARIABLES: [&str; 12] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: &[(&str, &str)] = &[
    ("remote.hermesctl.promisor", "true"),
    ("remote.hermesctl.partialCloneFilter", "blob:none"),
    // Larger blobs are streamed, and not held in memory.
    ("core.bigFileThreshold", "16m"),
    ("core.hooksPath", "/dev/null"),
    ("core.logAllRefUpdates", "false"),
    ("core.packedGitLimit", "64m"),
    ("core.packedGitWindowSize", "16m"),
    ("fetch.prune", "false"),
    // A pack appears whole or not at all, which loose objects would not.
    ("fetch.unpackLimit", "1"),
    ("fetch.writeCommitGraph", "false"),
    ("gc.auto", "0"),
    ("http.lowSpeedLimit", "1"),
    ("maintenance.auto", "false"),
    ("protocol.ext.allow", "never"),
];

/// A repository on this machine is served by our own child, to which git passes no settings.
const LOCAL_SERVER: (&str, &str) = (
    "remote.hermesctl.uploadpack",
    "git -c core.packedGitLimit=64m -c core.packedGitWindowSize=16m upload-pack",
);

/// git asks a helper only after a 401, and only for the host that it is configured for.
const TOKEN_HELPER: &str = "!f() { echo username=x-access-token; \
                            echo \"password=${GITHUB_TOKEN:-$GH_TOKEN}\"; }; f";

/// Why git failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    NoGit,
    OldGit,
    NoSuchRef,
    /// The server has no such object, or serves only what its refs name.
    RefusedId,
    NoShallow,
    Denied,
    Certificate,
    Busy,
    TimedOut,
    Unreachable,
    Damaged,
    /// The disk that holds the cache is full.
    NoSpace,
    /// The download passed [`Git::most_bytes`].
    TooLarge,
    NoProcess,
    Other,
}

/// What git says for each cause, in lower case. The first match decides.
const SYMPTOMS: [(Cause, &[&str]); 12] = [
    (Cause::NoSpace, &["no space left", "quota exceeded", "out of diskspace"]),
    (Cause::NoProcess, &["cannot fork", "unable to fork", "unable to create thread"]),
    // Before 2.31, git takes no settings from the environment, and so knows no such remote.
    (Cause::OldGit, &["unknown option", "'hermesctl' does not appear"]),
    (Cause::NoSuchRef, &["couldn't find remote ref"]),
    (Cause::RefusedId, &["not our ref", "unadvertised object", " not valid\n"]),
    (Cause::NoShallow, &["does not support shallow"]),
    (Cause::Certificate, &["certificate"]),
    (Cause::Busy, &["error: 429", "error: 50", "http 429", "http 50"]),
    (Cause::TimedOut, &["operation too slow"]),
    (
        Cause::Denied,
        &[
            "authentication failed",
            "could not read username",
            "could not read password",
            "error: 40",
            "not found",
            "permission denied (",
            "host key",
        ],
    ),
    (
        Cause::Damaged,
        &[
            "bad object",
            "bad shallow",
            "bad config line",
            "corrupt",
            "not a git repository: ",
            "unresolved delta",
            "packfile",
            "cannot lock ref",
            "necessary objects",
        ],
    ),
    (
        Cause::Unreachable,
        &[
            "could not resolve",
            "unable to look up",
            "failed to connect",
            "unable to connect",
            "connection refused",
            "connection reset",
            "timed out",
            "is unreachable",
            "no route to host",
            "empty reply",
            "early eof",
        ],
    ),
];

impl Cause {
    fn of_message(message: &str) -> Self {
        // URLs and paths are left out, since a repository may be called `certificates`.
        let message = message.to_lowercase() + "\n";
        let words = message.split_inclusive(char::is_whitespace);
        let without_paths: String = words.filter(|word| !word.contains('/')).collect();
        for (cause, phrases) in SYMPTOMS {
            if phrases.iter().any(|phrase| without_paths.contains(phrase)) {
                return cause;
            }
        }
        Self::Other
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    message: String,
}

impl Failure {
    fn from_stderr(stderr: &str) -> Self {
        let is_progress = |line: &&str| {
            line.contains("% (") || line.ends_with("done.") || line.starts_with("remote: Total")
        };
        let lines = stderr.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let lines: Vec<_> = lines.filter(|line| !is_progress(line)).collect();
        let cause = Cause::of_message(&lines.join("\n"));
        let shown = lines.iter().filter(|line| !line.starts_with("warning:")).take(6);
        let shown: Vec<_> = shown.map(|line| line.trim_start_matches("fatal: ")).collect();
        Self { cause, message: shown.join("\n") }
    }

    fn cannot_run(error: io::Error) -> Self {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => Cause::NoGit,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Cause::NoSpace,
            io::ErrorKind::WouldBlock => Cause::NoProcess,
            _ => Cause::Other,
        };
        Self { cause, message: format!("cannot run git: {error}") }
    }

    pub fn error(&self, url: &str) -> Error {
        let help = match self.cause {
            Cause::NoGit => "install git, or commit the output of `hermesctl vendor`",
            Cause::OldGit => "upgrade git to 2.36 or later",
            Cause::Denied => {
                "check the name; a private repository needs an SSH key, a git credential helper or, \
                 on github.com, a valid GITHUB_TOKEN"
            }
            Cause::Certificate => "add the issuer to the system's trust store, or to SSL_CERT_FILE",
            Cause::Busy => "the server is busy: try again later",
            Cause::TimedOut => "check the network and proxy, or raise HERMESCTL_TIMEOUT (seconds)",
            Cause::NoSpace => "the cache's disk is full: free some space, or set HERMESCTL_CACHE",
            Cause::TooLarge => "point at the skill's own directory, and keep large data outside it",
            Cause::NoProcess => "raise the limit on processes (`ulimit -u`, or the container's)",
            _ => "check the URL and the network: `git ls-remote` must work with it",
        };
        let kind = match self.cause {
            Cause::Busy | Cause::TimedOut | Cause::Unreachable => ErrorKind::Network,
            Cause::Damaged => ErrorKind::Damaged,
            Cause::NoSpace | Cause::NoProcess => ErrorKind::Io,
            _ => ErrorKind::Invalid,
        };
        let [url, message] = [url, &self.message].map(without_credentials);
        Error::new(format!("cannot fetch {url}: {message}")).of_kind(kind).help(help)
    }
}

pub struct Git<'a> {
    pub url: &'a str,
    pub dir: &'a Path,
    /// The cache's lock. It is also git's standard input, so that the lock outlives this process
    /// for as long as a git that it started is still writing.
    pub lock: &'a File,
    pub timeout: Duration,
    /// The size at which a download is stopped.
    pub most_bytes: u64,
}

impl Git<'_> {
    /// Fetches commits and their trees.
    pub fn fetch(&self, options: &[&str], refspecs: &[String]) -> Result<(), Failure> {
        self.run(&[], &[&FETCH[..], options, &["--", REMOTE]].concat(), refspecs)?;
        Ok(())
    }

    /// Fetches blobs as git does for a partial clone: claiming to have nothing, since the server
    /// would take a commit that we have as proof that we have its blobs.
    pub fn fetch_blobs(&self, ids: &[String]) -> Result<(), Failure> {
        let args = [&FETCH[..], &["--filter=blob:none", "--", REMOTE]].concat();
        let settings = [("fetch.negotiationAlgorithm", "noop")];
        for batch in ids.chunks(BLOBS_PER_FETCH) {
            self.run(&settings, &args, batch)?;
        }
        Ok(())
    }

    /// `kinds` has `--heads`, `--tags` or both.
    pub fn ref_names(&self, kinds: &[&str]) -> Result<Vec<String>, Failure> {
        let listing = self.run(&[], &[&["ls-remote", "--refs"], kinds, &[REMOTE]].concat(), &[])?;
        Ok(listing
            .lines()
            .filter_map(|line| Some(line.splitn(3, '/').nth(2)?.to_owned()))
            .collect())
    }

    /// Runs git, and again where another try can help.
    fn run(
        &self,
        settings: &[(&str, &str)],
        args: &[&str],
        input: &[String],
    ) -> Result<String, Failure> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let mut offers_token = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")).is_some();
        let mut ca_file = None;
        let safe_url = without_credentials(self.url);
        retry(PAUSES, || {
            let mut settings = settings.to_vec();
            if offers_token {
                // The empty value hides the user's helpers, which would store the token.
                let key = "credential.https://github.com.helper";
                settings.extend([(key, ""), (key, TOKEN_HELPER)]);
            }
            let mut command = self.command(&settings);
            command.args(args);
            if let Some(file) = &ca_file {
                command.env("GIT_SSL_CAINFO", file);
            }
            let mut failure = match self.run_once(command, input) {
                Ok(Ok(output)) => return Attempt::Final(Ok(output)),
                Ok(Err(failure)) => failure,
                Err(error) => Failure::cannot_run(error),
            };
            // git does not always say why it could not write.
            if matches!(failure.cause, Cause::Other | Cause::Damaged) && self.is_disk_full() {
                failure.cause = Cause::NoSpace;
            }
            for pack in self.unfinished_packs() {
                // What cannot be removed now is removed before the next fetch.
                let _ = std::fs::remove_file(pack.path());
            }
            match failure.cause {
                Cause::Denied if offers_token && self.url.contains("github.com") => {
                    debug!("{safe_url}: access was denied, so trying without the GitHub token");
                    offers_token = false;
                    Attempt::RetryNow
                }
                // Not every build of git reads this variable, and its own settings come first.
                Cause::Certificate if ca_file.is_none() && variable("SSL_CERT_FILE").is_some() => {
                    debug!("{safe_url}: the certificate is not trusted, so trying SSL_CERT_FILE");
                    ca_file = variable("SSL_CERT_FILE");
                    Attempt::RetryNow
                }
                Cause::Busy => {
                    debug!("{safe_url}: the server is busy, which is worth another try");
                    Attempt::Retry(Err(failure))
                }
                _ => Attempt::Final(Err(failure)),
            }
        })
    }

    /// The files into which git is downloading.
    fn unfinished_packs(&self) -> impl Iterator<Item = DirEntry> {
        let entries = std::fs::read_dir(self.dir.join("objects/pack")).into_iter().flatten();
        entries.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"tmp_"))
    }

    fn is_disk_full(&self) -> bool {
        let Ok(disk) = rustix::fs::statvfs(self.dir) else { return false };
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < FULL_DISK_BYTES
    }

    fn downloaded_bytes(&self) -> u64 {
        self.unfinished_packs().filter_map(|pack| Some(pack.metadata().ok()?.len())).sum()
    }

    fn command(&self, settings: &[(&str, &str)]) -> Command {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(self.dir);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
        command.env("GIT_NO_LAZY_FETCH", "1");

        let seconds = self.timeout.as_secs().max(1).to_string();
        let own = [("remote.hermesctl.url", self.url), ("http.lowSpeedTime", &seconds)];
        // Settings that the user passes in the same way keep their numbers, and ours follow.
        let mut count =
            env::var("GIT_CONFIG_COUNT").ok().and_then(|n| n.parse().ok()).unwrap_or(0_u64);
        let local = if self.url.starts_with("file://") { Some(&LOCAL_SERVER) } else { None };
        for (key, value) in SETTINGS.iter().chain(&own).chain(local).chain(settings) {
            command.env(format!("GIT_CONFIG_KEY_{count}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        command.env("GIT_CONFIG_COUNT", count.to_string());
        command
    }

    /// Runs a command until it ends, or has reported no progress for the time-out. The outer
    /// error means that git could not be run, and the inner one that it ran and failed.
    fn run_once(
        &self,
        mut command: Command,
        input: &[String],
    ) -> io::Result<Result<String, Failure>> {
        let mut stdin = self.lock.try_clone()?;
        stdin.set_len(0)?;
        stdin.rewind()?;
        stdin.write_all(input.join("\n").as_bytes())?;
        stdin.rewind()?;
        let mut stdout = tempfile::tempfile_in(self.dir)?;
        let mut child =
            command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::piped()).spawn()?;

        // The reader is never joined: an SSH master can hold the pipe long after git has gone.
        let (sender, chunks) = mpsc::channel();
        if let Some(mut pipe) = child.stderr.take() {
            let reading = system::spawn_thread(move || {
                let mut buffer = [0; 4096];
                while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                    if sender.send(buffer[..length].to_vec()).is_err() {
                        break;
                    }
                }
            });
            if let Err(error) = reading {
                kill_with_descendants(&mut child)?;
                return Ok(Err(Failure { cause: Cause::NoProcess, message: error.to_string() }));
            }
        }
        let mut stderr = Vec::new();
        let mut last_heard = Instant::now();
        let mut has_ended = false;
        loop {
            if !has_ended && self.downloaded_bytes() > self.most_bytes {
                kill_with_descendants(&mut child)?;
                let limit = limits::mebibytes(limits::TREE_BYTES);
                let message =
                    format!("it holds more than {limit}, the limit for one skill or plugin");
                return Ok(Err(Failure { cause: Cause::TooLarge, message }));
            }
            match chunks.recv_timeout(Duration::from_millis(100)) {
                Ok(chunk) => {
                    stderr.drain(..stderr.len().saturating_sub(STDERR_BYTES));
                    stderr.extend(chunk);
                    last_heard = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break,
                Err(_) if has_ended => break,
                Err(_) if child.try_wait()?.is_some() => has_ended = true,
                Err(_) if last_heard.elapsed() > self.timeout => {
                    kill_with_descendants(&mut child)?;
                    let message = format!("timed out after {:?} without an answer", self.timeout);
                    return Ok(Err(Failure { cause: Cause::TimedOut, message }));
                }
                Err(_) => {}
            }
        }
        if !child.wait()?.success() {
            return Ok(Err(Failure::from_stderr(&String::from_utf8_lossy(&stderr))));
        }
        let mut output = Vec::new();
        stdout.rewind()?;
        stdout.read_to_end(&mut output)?;
        Ok(Ok(String::from_utf8_lossy(&output).into_owned()))
    }
}
