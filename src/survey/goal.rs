//! What a run converges on: a manifest, an old generation or a saved plan.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::manifest::{GivenMachine, Identity, Manifest};
use crate::model::{Address, Request};
use crate::repo::revision::Revision;
use crate::resolve::content::Content;
use crate::resolve::{LockUpdate, Resolved, Unpinned};
use crate::resource::Desired;
use crate::tree::{Digest, Tree};

pub struct Goal {
    pub desired: Desired,
    /// Finds the trees that `desired` names.
    pub content: Content,
    pub cause: Cause,
    pub request: Request,
    pub manifest: Option<PathBuf>,
    /// Whom the manifest was read for.
    pub machine: Option<Machine>,
    /// The commit to record. `None`, for a run with targets or one profile, leaves that as it is, and
    /// `Some(None)` is a manifest of no known commit.
    pub revision: Option<Option<Revision>>,
    pub lock: Option<LockUpdate>,
    pub unpinned: Vec<Unpinned>,
    pub warnings: Vec<Warning>,
    /// The conflicts that a person has settled.
    pub merges: BTreeMap<Address, ChosenMerge>,
}

#[derive(Clone, Default)]
pub struct Machine {
    pub host: String,
    pub labels: Vec<String>,
    pub given: GivenMachine,
    pub overlays: Vec<String>,
}

pub struct ChosenMerge {
    /// What the home held. If it has changed since, the conflict stands.
    pub of: Digest,
    pub result: Tree,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Apply,
    Adopt,
    Discard,
    Merge,
    Sync,
    Recall,
    Rollback { to: u64 },
}

impl Cause {
    /// How the history describes the run.
    pub fn description(self) -> String {
        match self {
            Self::Apply => "apply".into(),
            Self::Adopt => "adopt".into(),
            Self::Discard => "discard".into(),
            Self::Merge => "merge".into(),
            Self::Sync => "sync".into(),
            Self::Recall => "recall".into(),
            Self::Rollback { to } => format!("rollback to {to}"),
        }
    }

    /// What to type after `hermesctl` to converge on the same goal.
    pub fn command(self) -> String {
        match self {
            Self::Rollback { to } => format!("rollback {to}"),
            _ => "apply".into(),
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
            machine: None,
            revision: None,
            lock: None,
            unpinned: Vec::new(),
            warnings: Vec::new(),
            merges: BTreeMap::new(),
        }
    }

    pub fn of_manifest(manifest: &Manifest, resolved: Resolved, request: Request) -> Self {
        let Resolved { desired, content, lock, unpinned } = resolved;
        let goal = Self::new(desired, content, request);
        let Identity { host, labels, given, .. } = &manifest.identity;
        let machine = Machine {
            host: host.clone(),
            labels: labels.iter().cloned().collect(),
            given: given.clone(),
            overlays: manifest.overlays.clone(),
        };
        let warnings = manifest.declared.warnings.clone();
        Self {
            manifest: Some(manifest.path.clone()),
            machine: Some(machine),
            lock: Some(lock),
            unpinned,
            warnings,
            ..goal
        }
    }

    pub fn save_lock(&self) -> Result<()> {
        self.lock.as_ref().map_or(Ok(()), LockUpdate::save)
    }

    /// How the lock would change, a line each.
    pub fn lock_changes(&self) -> &[String] {
        self.lock.as_ref().map_or(&[], |lock| &lock.changes)
    }
}
