//! What one apply left behind.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::format::version_for;
use crate::model::Address;
use crate::resource::Ledger;

/// The cause of a generation that records how far an unfinished apply got.
pub const RECOVERY: &str = "recovery";

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Generation {
    pub number: u64,
    pub time: String,
    /// The command, such as `apply` or `rollback to 3`, or else `recovery`.
    pub cause: String,
    pub manifest: Option<PathBuf>,
    /// The host name that the manifest was read for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The addresses that it changed, by action.
    pub changes: BTreeMap<String, Vec<Address>>,
    pub ledger: Ledger,
}

impl Generation {
    /// The one after this, so far with the same ledger.
    pub fn successor(&self, cause: &str) -> Self {
        Self {
            number: self.number + 1,
            time: now(),
            cause: cause.to_owned(),
            manifest: self.manifest.clone(),
            host: self.host.clone(),
            changes: BTreeMap::new(),
            ledger: self.ledger.clone(),
        }
    }

    pub fn version_needed(&self) -> u32 {
        version_for(&self.ledger.resources, self.changes.values().flatten())
    }
}

/// The time in UTC, to the second.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
