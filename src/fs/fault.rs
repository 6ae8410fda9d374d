//! Faults that tests inject into debug builds. A release build holds none of this.
//!
//! `HERMESCTL_FAULT` is `crash:N` or `error:N` for the Nth step, or `pause:VERB:SUFFIX` to print
//! `paused` and wait for a line on stdin before the first such step on a path with that ending.
//! `trace` prints each step as `step:VERB:PATH`.
//!
//! Those steps change the disk. Reads are counted apart: each file that `read.rs` opens and each
//! directory that it lists is one. `read-error:N` fails the Nth, `read-error-at:SUFFIX` fails every
//! read of a path with that ending, and `trace-reads` prints each as `read:PATH`, so that a sweep
//! can count them first. Reads run in parallel, so the Nth is not always the same one.
//!
//! `HERMESCTL_NO_EXCHANGE` makes every file system look like NFS.

use std::io;
use std::path::Path;

use crate::base::error::{IoContext, Result};

/// Runs one step that changes the disk.
pub fn step<T>(verb: &str, path: &Path, act: impl FnOnce() -> io::Result<T>) -> Result<T> {
    before(verb, path).and_then(|()| act()).cannot(verb, path)
}

#[cfg(debug_assertions)]
pub use injected::{before, before_read, forbids_exchange};

#[cfg(not(debug_assertions))]
pub fn before(_verb: &str, _path: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(not(debug_assertions))]
pub fn before_read(_path: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(not(debug_assertions))]
pub fn forbids_exchange() -> bool {
    false
}

#[cfg(debug_assertions)]
mod injected {
    use std::path::Path;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::{env, io};

    use rustix::process::{Signal, getpid, kill_process};

    static STEPS: AtomicUsize = AtomicUsize::new(0);
    static READS: AtomicUsize = AtomicUsize::new(0);
    static PAUSED: AtomicBool = AtomicBool::new(false);

    pub fn before(verb: &str, path: &Path) -> io::Result<()> {
        let Ok(fault) = env::var("HERMESCTL_FAULT") else {
            return Ok(());
        };
        let step = (STEPS.fetch_add(1, SeqCst) + 1).to_string();
        match fault.splitn(3, ':').collect::<Vec<_>>()[..] {
            ["crash", at] if at == step => Ok(kill_process(getpid(), Signal::KILL)?),
            ["error", at] if at == step => Err(io::Error::other("injected fault")),
            ["trace"] => {
                eprintln!("step:{verb}:{}", path.display());
                Ok(())
            }
            ["pause", at, suffix] if at == verb && path.ends_with(suffix) => {
                if !PAUSED.swap(true, SeqCst) {
                    eprintln!("paused");
                    io::stdin().read_line(&mut String::new())?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub fn before_read(path: &Path) -> io::Result<()> {
        let Ok(fault) = env::var("HERMESCTL_FAULT") else {
            return Ok(());
        };
        let read = (READS.fetch_add(1, SeqCst) + 1).to_string();
        let fails = match fault.split_once(':') {
            Some(("read-error", at)) => at == read,
            Some(("read-error-at", suffix)) => path.ends_with(suffix),
            _ => false,
        };
        if fails {
            return Err(io::Error::other("injected fault"));
        }
        if fault == "trace-reads" {
            eprintln!("read:{}", path.display());
        }
        Ok(())
    }

    pub fn forbids_exchange() -> bool {
        env::var_os("HERMESCTL_NO_EXCHANGE").is_some()
    }
}
