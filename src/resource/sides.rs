//! Two of the three sides that a plan compares: what is desired, and what was last applied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::deny::Deny;
use super::kind::{Resource, Secrets};
use crate::base::error::{Error, Result};
use crate::model::{Address, KindId, Profile, State, Unmanaged, VOLUME};
use crate::secret::{Extent, Sealer, Secret};
use crate::tree::Digest;

pub type Resources = BTreeMap<Address, Resource>;
/// The resources whose secret was not read, each with the field that has it, if it is only one.
pub type Unread = BTreeMap<Address, Option<&'static str>>;

/// The resources of one kind, in every profile.
pub fn of_kind<'a>(
    resources: &'a Resources,
    kind: &'static KindId,
) -> impl Iterator<Item = (&'a Address, &'a Resource)> {
    let from_first = resources.range(Address::top_level(kind, "")..);
    from_first.take_while(move |(address, _)| address.kind == kind)
}

/// Each volume's name and path.
pub fn volumes(resources: &Resources) -> impl Iterator<Item = (&str, &Path)> {
    of_kind(resources, VOLUME)
        .filter_map(|(address, resource)| Some((address.name.as_str(), resource.volume_path()?)))
}

/// The state to converge on, whether from a manifest, a generation or a saved plan.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Desired {
    /// They never hold a secret in the clear: each is sealed, or masked until the salt is known.
    pub resources: Resources,
    pub unmanaged: Unmanaged,
    /// What a new `config.yaml` is stamped with. Without it, the installed Hermes is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_version: Option<u32>,
    #[serde(default, skip_serializing_if = "Deny::is_empty")]
    pub deny: Deny,
    /// The plain states of the resources that may hold a secret.
    #[serde(skip)]
    pub secrets: BTreeMap<Address, Secret>,
    #[serde(skip)]
    pub unread: Unread,
    /// Resources to stop managing without deleting them: a rollback undoes a claim in this way.
    #[serde(skip)]
    pub leave_in_place: BTreeSet<Address>,
    /// Undeclared things to remove from the home, with a copy.
    #[serde(skip)]
    pub discard: BTreeSet<Address>,
}

impl Desired {
    pub fn declares(&self, profile: &Profile) -> bool {
        Address::of_profile(profile).is_none_or(|address| self.resources.contains_key(&address))
    }

    /// What is denied counts as undeclared.
    pub fn drop_denied(&mut self) {
        self.resources.retain(|address, resource| !self.deny.covers_resource(address, resource));
    }

    /// The top level, and each named profile that is desired.
    pub fn profiles(&self) -> Vec<Profile> {
        let named = of_kind(&self.resources, crate::model::PROFILE);
        let named = named.map(|(address, _)| Profile::Named(address.name.clone()));
        [Profile::Default].into_iter().chain(named).collect()
    }

    /// The policy has no say in a profile that is not declared.
    pub fn unmanaged_in(&self, profile: &Profile) -> Unmanaged {
        if self.declares(profile) { self.unmanaged } else { Unmanaged::Keep }
    }

    /// A copy in which every secret is sealed for one home. Seals compare equal only under one salt.
    pub fn sealed(&self, sealer: &Sealer) -> Self {
        let mut sealed = Self {
            resources: self.resources.clone(),
            unmanaged: self.unmanaged,
            config_version: self.config_version,
            deny: self.deny.clone(),
            secrets: BTreeMap::new(),
            unread: self.unread.clone(),
            discard: self.discard.clone(),
            leave_in_place: self.leave_in_place.clone(),
        };
        for (address, plain) in &self.secrets {
            let Some(resource) = sealed.resources.get_mut(address) else { continue };
            if let Some(with_seals) = resource.sealed(address, plain, sealer) {
                *resource = with_seals;
            }
            if resource.holds_secret() {
                sealed.secrets.insert(address.clone(), plain.clone());
            }
        }
        sealed
    }

    /// The resource with its secrets in the clear, to be written into a home and nowhere else.
    pub fn revealed(&self, address: &Address, resource: &Resource) -> Result<Resource> {
        if !resource.holds_secret() {
            return Ok(resource.clone());
        }
        let plain = self.secrets.get(address).map(|plain| State::Value(plain.expose().clone()));
        plain.and_then(|state| resource.with_state(&state)).ok_or_else(|| {
            Error::new("its secret is not known").about(address).help("apply its manifest")
        })
    }
}

impl Resource {
    /// How much of its value is sealed, if any is.
    pub fn secret_extent(&self) -> Option<Extent> {
        match self.info().secrets {
            Secrets::None => None,
            Secrets::Detected => Some(Extent::Detected),
            Secrets::Whole => Some(Extent::Whole),
        }
    }

    /// The resource with the state `plain`, and a seal in place of each secret in that.
    pub fn sealed(&self, address: &Address, plain: &Secret, sealer: &Sealer) -> Option<Resource> {
        let value = sealer.seal(&self.keys(address), plain, self.secret_extent()?);
        self.with_state(&State::Value(value))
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
    /// Skills and plugins that left the manifest, and stayed in the home because they were edited.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub released: BTreeMap<Address, Released>,
}

/// Where a package that is no longer managed came from, for `review` to say.
#[derive(Clone, Serialize, Deserialize)]
pub struct Released {
    pub source: String,
    /// What we had installed.
    pub digest: Digest,
    /// Relative to the home. Once nothing is there, the record goes.
    pub path: PathBuf,
}

/// A task's entry in [`Ledger::spent_tasks`].
pub fn task_id(address: &Address, run_key: &str) -> String {
    format!("{}/{run_key}", address.container())
}

impl Ledger {
    pub fn record(&mut self, address: &Address, resource: &Resource) {
        if let Some(key) = resource.run_key() {
            self.spent_tasks.insert(task_id(address, key));
        }
        self.resources.insert(address.clone(), resource.clone());
        self.released.remove(address);
    }

    pub fn set_claimed(&mut self, address: &Address, is_claimed: bool) {
        if is_claimed {
            self.claimed.insert(address.clone());
        } else {
            self.claimed.remove(address);
        }
    }

    pub fn forget(&mut self, address: &Address) {
        self.resources.remove(address);
        self.priors.remove(address);
        self.released.remove(address);
        self.claimed.remove(address);
    }
}
