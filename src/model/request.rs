//! Which resources a run is about.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::address::Address;
use super::profile::Profile;

/// A run looks at what the request [includes](Self::includes), and changes what it
/// [targets](Self::targets), with whatever that needs.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Request {
    /// From `-p`. A saved plan lists its resources in `only` instead.
    #[serde(skip)]
    pub profile: Option<Profile>,
    /// Resources to leave alone, whatever state they are in.
    #[serde(skip)]
    pub frozen: BTreeSet<Address>,
    /// From `--retry`: tasks that run again once the plan is carried out.
    #[serde(skip)]
    pub retries: BTreeSet<Address>,
    /// From `--target`: these and what is inside them. All, if there are none.
    pub targets: Vec<Address>,
    /// These and no others, not even what they need.
    pub only: Option<BTreeSet<Address>>,
    /// Overwrite what is in the way of the targets.
    pub force: bool,
}

impl Request {
    /// Whether the user has limited it neither to targets nor to a profile.
    pub fn is_whole(&self) -> bool {
        self.targets.is_empty() && self.profile.is_none()
    }

    pub fn includes(&self, address: &Address) -> bool {
        self.profile.as_ref().is_none_or(|profile| address.owner() == profile.name())
            && !self.frozen.contains(address)
    }

    pub fn targets(&self, address: &Address) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(address))
            && (self.targets.is_empty() || self.targets.iter().any(|target| target.covers(address)))
    }
}
