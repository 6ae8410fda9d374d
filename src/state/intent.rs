//! What an apply is about to do. One that is left over tells the next what to look at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::version_for;
use crate::base::is_default;
use crate::model::Address;
use crate::resource::Resources;
use crate::tree::Digest;
use crate::tree::keep::Keep;

/// Its paths are relative to the home or volume.
#[derive(Default, Serialize, Deserialize)]
pub struct Intent {
    /// The generation that it ends in.
    pub number: u64,
    pub salt: String,
    /// What it makes ours, or changes.
    pub resources: Resources,
    /// Where a merge is written in place of the resource's own content.
    pub merged: BTreeMap<Address, Digest>,
    pub priors: BTreeMap<Address, Value>,
    /// Those of the resources that are then in `Ledger::claimed`.
    pub claimed: BTreeSet<Address>,
    /// Tasks to retire, as in `Ledger::spent_tasks`.
    pub retired_tasks: BTreeSet<String>,
    pub swaps: Vec<Swap>,
    pub documents: Vec<PathBuf>,
}

impl Intent {
    pub fn new(number: u64, salt: &str) -> Self {
        Self { number, salt: salt.to_owned(), ..Self::default() }
    }

    pub fn version_needed(&self) -> u32 {
        version_for(&self.resources, [])
    }
}

/// Puts a tree or a file in place, moves it, or takes it away.
#[derive(Clone, Serialize, Deserialize)]
pub struct Swap {
    pub target: PathBuf,
    /// Where it is now, if that is not the target.
    pub from: Option<PathBuf>,
    /// Holds the new content before the swap, and the old content after it.
    pub slot: PathBuf,
    /// What we wrote last. Anything else that comes out is rescued.
    pub before: Option<Version>,
    /// We found that version there, so it is rescued too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_claimed: bool,
    /// What is staged in the slot. With none, the target goes, or only moves.
    pub after: Option<Version>,
    /// What goes from the old content into the new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Keep,
    /// Where `after` is a merge: the declared version that went into it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merged_with: Option<Digest>,
    /// The directory up to which parents are removed once they are empty.
    pub area: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Version {
    pub digest: Digest,
    /// A plugin's copies of its examples, which the digest leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<String>,
}
