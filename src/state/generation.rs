//! What one apply left behind.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::format::version_for;
use crate::base::is_default;
use crate::manifest::GivenMachine;
use crate::model::Address;
use crate::resource::{Deny, Ledger};

/// The cause of a generation that records how far an unfinished apply got.
pub const RECOVERY: &str = "recovery";

/// The commit of the manifest's repository that was last applied whole.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AppliedRevision {
    pub commit: String,
    /// The checkout had changes that were not committed.
    pub dirty: bool,
    /// When this home first got it.
    pub since: String,
}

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
    #[serde(default, skip_serializing_if = "is_default")]
    pub given: GivenMachine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<AppliedRevision>,
    #[serde(default, skip_serializing_if = "Deny::is_empty")]
    pub deny: Deny,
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
            ledger: self.ledger.clone(),
            ..self.without_contents()
        }
    }

    /// A copy with no ledger and no changes.
    pub fn without_contents(&self) -> Self {
        Self {
            number: self.number,
            time: self.time.clone(),
            cause: self.cause.clone(),
            manifest: self.manifest.clone(),
            host: self.host.clone(),
            given: self.given.clone(),
            revision: self.revision.clone(),
            deny: self.deny.clone(),
            ..Self::default()
        }
    }

    /// Whether both came from the same manifest, commit and machine, under the same rules.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        (&self.manifest, &self.host, &self.given, &self.revision, &self.deny)
            == (&other.manifest, &other.host, &other.given, &other.revision, &other.deny)
    }

    pub fn version_needed(&self) -> u32 {
        version_for(&self.ledger.resources, self.changes.values().flatten())
    }
}

/// The time in UTC, to the second.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
