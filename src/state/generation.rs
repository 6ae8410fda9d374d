//! What one apply left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::resource::{Address, Resource, Resources};

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Generation {
    version: u32,
    pub number: u64,
    pub time: String,
    /// `apply`, `rollback to 3` or `recovery`.
    pub cause: String,
    pub manifest: Option<PathBuf>,
    /// The addresses that it changed, by action.
    pub changes: BTreeMap<String, Vec<Address>>,
    pub ledger: Ledger,
}

impl Generation {
    /// The one after this, so far with the same ledger.
    pub fn successor(&self, cause: &str) -> Self {
        Self {
            version: super::VERSION,
            number: self.number + 1,
            time: super::now(),
            cause: cause.to_owned(),
            manifest: self.manifest.clone(),
            changes: BTreeMap::new(),
            ledger: self.ledger.clone(),
        }
    }
}

/// What is ours, as last applied.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Ledger {
    pub resources: Resources,
    /// What each setting, tap or plugin's switch was before it was managed, where it was anything.
    pub priors: BTreeMap<Address, Value>,
    /// What was there before us, and is still as we found it. We did not write it, so it is
    /// rescued when it goes.
    pub claimed: BTreeSet<Address>,
    /// Tasks that were created and that we did not retire. A board cannot tell one that someone
    /// deleted from one that never was.
    pub spent_tasks: BTreeSet<String>,
    /// For the seals of secrets.
    pub salt: String,
}

/// A task's entry in [`Ledger::spent_tasks`].
pub fn task_id(address: &Address, key: &str) -> String {
    format!("{}/{key}", address.container())
}

impl Ledger {
    pub fn record(&mut self, address: &Address, resource: &Resource) {
        if let Some((key, _)) = resource.as_task() {
            self.spent_tasks.insert(task_id(address, key));
        }
        if self.resources.get(address) != Some(resource) {
            self.resources.insert(address.clone(), resource.clone());
        }
    }

    pub fn set_claimed(&mut self, address: &Address, is_claimed: bool) {
        match is_claimed {
            true => self.claimed.insert(address.clone()),
            false => self.claimed.remove(address),
        };
    }

    pub fn forget(&mut self, address: &Address) {
        self.resources.remove(address);
        self.priors.remove(address);
        self.claimed.remove(address);
    }
}
