//! What a run converges on: a manifest, an old generation or a saved plan.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::model::Request;
use crate::resolve::content::Content;
use crate::resolve::{LockUpdate, Resolved, Unpinned};
use crate::resource::Desired;

pub struct Goal {
    pub desired: Desired,
    /// Finds the trees that `desired` names.
    pub content: Content,
    pub cause: Cause,
    pub request: Request,
    pub manifest: Option<PathBuf>,
    pub lock: Option<LockUpdate>,
    pub unpinned: Vec<Unpinned>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Apply,
    Adopt,
    Rollback { to: u64 },
}

impl Cause {
    /// How the history describes the run.
    pub fn description(self) -> String {
        match self {
            Self::Apply => "apply".into(),
            Self::Adopt => "adopt".into(),
            Self::Rollback { to } => format!("rollback to {to}"),
        }
    }

    /// What to type after `hermesctl` to converge on the same goal.
    pub fn command(self) -> String {
        match self {
            Self::Apply | Self::Adopt => "apply".into(),
            Self::Rollback { to } => format!("rollback {to}"),
        }
    }
}

impl Goal {
    pub fn new(desired: Desired, content: Content, request: Request) -> Self {
        Self {
            desired,
            content,
            cause: Cause::Apply,
            request,
            manifest: None,
            lock: None,
            unpinned: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn of_manifest(path: &Path, resolved: Resolved, request: Request) -> Self {
        let Resolved { desired, content, lock, unpinned } = resolved;
        let goal = Self::new(desired, content, request);
        Self { manifest: Some(path.to_owned()), lock: Some(lock), unpinned, ..goal }
    }

    pub fn save_lock(&self) -> Result<()> {
        self.lock.as_ref().map_or(Ok(()), LockUpdate::save)
    }

    /// How the lock would change, a line each.
    pub fn lock_changes(&self) -> &[String] {
        self.lock.as_ref().map_or(&[], |lock| &lock.changes)
    }
}
