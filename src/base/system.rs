//! Copes with a machine that has no thread to spare, or whose clock is far off.

use std::time::SystemTime;

use jiff::Timestamp;
use rayon::ThreadPoolBuilder;

use super::error::{Error, ErrorKind, Result};

/// Starts the threads for parallel work. If the system allows none, as under `ulimit -u 1`, that
/// work runs on the calling thread.
pub fn start_workers() {
    if ThreadPoolBuilder::new().build_global().is_err() {
        // Dropping the pool would end it, and it must last as long as the program.
        std::mem::forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
    }
}

/// Starts a thread that is never joined.
pub fn spawn_thread(work: impl FnOnce() + Send + 'static) -> Result<()> {
    match std::thread::Builder::new().spawn(work) {
        Ok(_detached) => Ok(()),
        Err(cause) => Err(no_thread(&cause)),
    }
}

/// For use before a library that panics if it cannot start a thread.
pub fn check_thread_can_start() -> Result<()> {
    let probe = std::thread::Builder::new().spawn(|| {}).map_err(|cause| no_thread(&cause))?;
    let _ = probe.join();
    Ok(())
}

fn no_thread(cause: &std::io::Error) -> Error {
    Error::new(format!("cannot start a thread: {cause}"))
        .of_kind(ErrorKind::Io)
        .help("raise the limit on processes (`ulimit -u`, or the container's)")
}

/// Refuses a time that no date in Hermes's files, or in ours, can hold.
pub fn check_clock() -> Result<()> {
    if Timestamp::try_from(SystemTime::now()).is_err() {
        return Err(Error::new("the system's clock is outside the years -9999 to 9999")
            .of_kind(ErrorKind::Io)
            .help("set the clock"));
    }
    Ok(())
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
