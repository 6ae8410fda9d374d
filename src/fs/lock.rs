//! Exclusive `flock`s, as Hermes takes them. The system frees one when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::style::FileStyle;
use super::write::{create_if_missing, without_waiting};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::retry::wait_until;

/// A held lock. Dropping it frees the lock.
pub struct Lock {
    file: File,
    is_signed: bool,
}

impl Lock {
    /// How long to wait for another hermesctl, which may be showing a person a prompt.
    pub const FOR_ANOTHER_RUN: Duration = Duration::from_secs(60 * 60);
    /// How long to wait for Hermes, which holds a lock only while it rewrites one file.
    pub const FOR_HERMES: Duration = Duration::from_secs(60);

    /// Locks `path`, which is created if it is missing. If another process holds the lock, this
    /// calls `waiting` with that holder's signature (empty if it left none), and waits up to `limit`.
    pub fn take(
        path: &Path,
        style: FileStyle,
        limit: Duration,
        waiting: impl FnOnce(&str),
    ) -> Result<Self> {
        Self::take_open(open_lock_file(path, style)?, path, limit, waiting)
    }

    /// Like [`Self::take`] for a lock of Hermes's. The wait ends as soon as `interrupted` is set.
    pub fn take_from_hermes(
        path: &Path,
        style: FileStyle,
        interrupted: &AtomicBool,
        waiting: impl FnOnce(&str),
    ) -> Result<Self> {
        Self::wait_for(open_lock_file(path, style)?, path, Self::FOR_HERMES, interrupted, waiting)
    }

    /// Like [`Self::take`], for a caller that has created and opened the file at `path` itself.
    pub fn take_open(
        file: File,
        path: &Path,
        limit: Duration,
        waiting: impl FnOnce(&str),
    ) -> Result<Self> {
        Self::wait_for(file, path, limit, &AtomicBool::new(false), waiting)
    }

    fn wait_for(
        file: File,
        path: &Path,
        limit: Duration,
        interrupted: &AtomicBool,
        waiting: impl FnOnce(&str),
    ) -> Result<Self> {
        let try_again = || {
            if interrupted.load(Ordering::Relaxed) {
                return Err(Error::new(format!(
                    "interrupted while waiting for {}",
                    path.display()
                ))
                .of_kind(ErrorKind::Interrupted)
                .help("run again to apply the rest"));
            }
            try_lock(&file, path)
        };
        if !try_lock(&file, path)? {
            waiting(&signature(path));
            if !wait_until(limit, try_again)? {
                return Err(still_held(path, limit));
            }
        }
        Ok(Self { file, is_signed: false })
    }

    /// The locked file. A child process that inherits it holds the lock too.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Writes who holds the lock into its file, for other processes to show while they wait.
    pub fn sign(&mut self, signature: &str) -> io::Result<()> {
        self.is_signed = true;
        self.file.set_len(0)?;
        self.file.write_all_at(signature.as_bytes(), 0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_signed {
            let _ = self.file.set_len(0);
        }
    }
}

fn open_lock_file(path: &Path, style: FileStyle) -> Result<File> {
    create_if_missing(path, b"", style)?;
    // NFS grants an exclusive lock only on a file that is open for writing.
    without_waiting().write(true).open(path).cannot("lock", path)
}

/// Returns false if another process holds the lock.
fn try_lock(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause).cannot("lock", path),
    }
}

fn signature(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

fn still_held(path: &Path, limit: Duration) -> Error {
    let signature = signature(path);
    let holder = if signature.is_empty() { "another program" } else { &signature };
    let (path, seconds) = (path.display(), limit.as_secs());
    Error::new(format!("{path} is still locked after {seconds} seconds, by {holder}"))
        .of_kind(ErrorKind::Busy)
        .help("wait for that program to finish, or stop it, and run again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_runs_out_names_the_holder() {
        let dir = tempfile::tempdir().unwrap();
        let (path, style) = (dir.path().join("lock"), FileStyle::of_home(dir.path()).unwrap());
        let take = || Lock::take(&path, style, Duration::ZERO, |_| {});
        let mut held = take().unwrap();
        held.sign("process 7").unwrap();

        let error = take().err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Busy);
        assert!(error.to_string().ends_with("by process 7"), "{error}");

        drop(held);
        assert!(Lock::take(&path, style, Lock::FOR_HERMES, |_| {}).is_ok());
    }
}
