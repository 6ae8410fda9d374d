//! Everything that the steps of one apply read.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{Error, ErrorKind, Result};
use crate::plan::Plan;
use crate::survey::{Goal, Survey};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub goal: &'a Goal,
    pub survey: &'a Survey,
    pub plan: &'a Plan<'a>,
    pub interrupted: &'a AtomicBool,
    /// Tells the user what is going on, such as a wait for one of Hermes's locks.
    pub note: &'a (dyn Fn(&str) + Sync),
    /// The version to stamp a new `config.yaml` with. Finding it out may start Hermes.
    pub config_version: &'a (dyn Fn() -> u32 + Sync),
}

impl Run<'_> {
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Err(Error::new("interrupted; nothing was changed")
                .of_kind(ErrorKind::Interrupted)
                .help("run again to apply"));
        }
        Ok(())
    }
}
