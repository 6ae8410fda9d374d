//! Makes what was written durable.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use rayon::prelude::*;

use super::fault::step;
use super::paths::{mount_of, parent};
use crate::base::error::Result;

/// From this many paths on, one `syncfs` beats an fsync each. It also waits for other programs'
/// writes, which is why small batches do without it.
const LARGE_BATCH: usize = 64;

/// Only Linux has `syncfs`.
fn is_large(batch: usize) -> bool {
    cfg!(target_os = "linux") && batch >= LARGE_BATCH
}

#[cfg(target_os = "linux")]
fn flush_file_system(dir: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(dir)?)?)
}

#[cfg(not(target_os = "linux"))]
fn flush_file_system(_dir: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes these files and directories durable.
pub fn flush(paths: &[impl AsRef<Path> + Sync]) -> Result<()> {
    if is_large(paths.len()) {
        let dirs: HashSet<_> = paths.iter().map(|path| parent(path.as_ref())).collect();
        let mounts = dirs.into_par_iter().map(|dir| Ok((mount_of(dir)?, dir)));
        for dir in mounts.collect::<Result<BTreeMap<_, _>>>()?.into_values() {
            step("flush", dir, || flush_file_system(dir))?;
        }
        return Ok(());
    }
    let Some((last, others)) = paths.split_last() else {
        return Ok(());
    };
    others
        .par_iter()
        .map(AsRef::as_ref)
        .try_for_each(|path| step("flush", path, || Ok(rustix::fs::fsync(File::open(path)?)?)))?;
    // On macOS only `sync_all` empties the drive's cache, and once is enough.
    step("flush", last.as_ref(), || File::open(last)?.sync_all())
}

/// A flush is mostly a wait for the disk. So most of a large batch is flushed on another thread
/// while the rest is written, and the [`flush`] that must still follow has little left to do.
pub struct EarlyFlush<'a> {
    dirs: &'a BTreeSet<PathBuf>,
    writes: usize,
    done: AtomicUsize,
    thread: OnceLock<io::Result<JoinHandle<Result<()>>>>,
}

impl<'a> EarlyFlush<'a> {
    /// For this many `writes` below `dirs`.
    pub fn new(dirs: &'a BTreeSet<PathBuf>, writes: usize) -> Self {
        Self { dirs, writes, done: AtomicUsize::new(0), thread: OnceLock::new() }
    }

    pub fn count_write(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed);
        if !is_large(self.writes) || done != self.writes * 2 / 3 {
            return;
        }
        let dirs = self.dirs.clone();
        let work =
            move || dirs.iter().try_for_each(|dir| step("flush", dir, || flush_file_system(dir)));
        self.thread.get_or_init(|| thread::Builder::new().spawn(work));
    }

    /// The system tells of a failed write only once, so a later flush would not.
    pub fn finish(self) -> Result<()> {
        match self.thread.into_inner() {
            Some(Ok(thread)) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            // Without a thread, the later flush does it all.
            Some(Err(_)) | None => Ok(()),
        }
    }
}
