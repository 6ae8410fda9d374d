//! What a kind may look at while it observes, advises or edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::change::Change;
use super::file_cache::FileCache;
use super::kind::Resource;
use super::sides::{Desired, Ledger, Resources, volumes};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::hermes::home;
use crate::model::{Address, Profile, State, VOLUME};
use crate::secret::{Known, Sealer, Secret};
use crate::tree::Digest;
use crate::tree::installed::{self, Expected, Installed, Trees};
use crate::tree::stat_cache::StatCache;

/// Where the home and its volumes are.
#[derive(Clone)]
pub struct Layout {
    pub root: PathBuf,
    pub volumes: BTreeMap<String, PathBuf>,
    /// Some of Hermes's places can be moved by a variable.
    pub environment: Environment,
}

impl Layout {
    pub fn new(root: &Path, resources: &Resources, environment: &Environment) -> Self {
        let volumes = volumes(resources).map(|(name, path)| (name.to_owned(), path.to_owned()));
        Self { root: root.to_owned(), volumes: volumes.collect(), environment: environment.clone() }
    }

    /// The directory of the profile that the resource is, or is in.
    pub fn home(&self, address: &Address) -> PathBuf {
        home::profile_dir(&self.root, address.owner())
    }

    pub fn profile_dir(&self, profile: &Profile) -> PathBuf {
        home::profile_dir(&self.root, profile.name())
    }

    /// The directory of the volume that the resource is in.
    pub fn volume(&self, address: &Address) -> Option<&PathBuf> {
        if address.kind == VOLUME { self.volumes.get(address.container()) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub layout: &'a Layout,
    pub desired: &'a Desired,
    pub last: &'a Ledger,
    pub files: &'a FileCache,
    /// The values that are known to be secret in this home.
    pub known: &'a Known,
    /// Without one, every file is read.
    pub stats: Option<&'a StatCache>,
    /// The declared and the applied trees.
    pub trees: &'a dyn Trees,
}

impl Context<'_> {
    /// The digest of the skill or plugin at `path`, and the kept files that this leaves out.
    pub fn examine(&self, path: &Path, expected: &Expected) -> Result<Installed> {
        match self.stats {
            Some(stats) => stats.examine(path, expected, self.trees),
            None => Ok(installed::examine(path, expected, self.trees)?.into()),
        }
    }

    /// Seals a value that was found in the home, so that it equals the state of `model` if it is
    /// the same value, and shows no secret if it is another.
    pub fn seal_like(&self, model: &Resource, address: &Address, found: Value) -> Value {
        let (Some(extent), State::Value(sealed)) = (model.secret_extent(), model.state()) else {
            return found;
        };
        let sealer = Sealer::new(&self.last.salt, self.known);
        sealer.seal_like(&model.keys(address), &Secret::new(found), extent, &sealed)
    }

    /// Fails if the home has something `now` that the plan did not see, and so keeps no copy of.
    pub fn check_as_planned(&self, change: &Change, now: Option<Value>) -> Result<()> {
        let (Some(model), Some(now)) = (change.resource(), now) else { return Ok(()) };
        if change.observed.value() == Some(&self.seal_like(model, change.address, now)) {
            return Ok(());
        }
        Err(Error::new("somebody changed it since the plan was made")
            .of_kind(ErrorKind::Busy)
            .about(change.address)
            .help("run again"))
    }

    /// Whether it has left the manifest, and was in the home before we managed it.
    pub fn is_leaving_and_claimed(&self, address: &Address) -> bool {
        !self.desired.resources.contains_key(address) && self.last.claimed.contains(address)
    }

    /// Every profile that the home has, declared or not.
    pub fn profiles_in_home(&self) -> Result<Vec<Profile>> {
        let named = home::profiles(&self.layout.root)?.into_iter().map(Profile::Named);
        Ok([Profile::Default].into_iter().chain(named).collect())
    }

    /// Whether the undeclared package at `path` is denied. `recorded` is the source and the digest
    /// that Hermes's records give it.
    pub fn is_denied(
        &self,
        address: &Address,
        name: &str,
        path: &Path,
        recorded: (Option<String>, Option<Digest>),
    ) -> Result<bool> {
        let (deny, released) = (&self.desired.deny, self.last.released.get(address));
        let mut digests =
            Vec::from_iter(recorded.1.into_iter().chain(released.map(|it| it.digest)));
        if !deny.digests.is_empty() {
            digests.extend(self.examine(path, &Expected::default())?.digest);
        }
        let source = recorded.0.or(released.map(|it| it.source.clone()));
        Ok(deny.covers(address, name, source.as_deref(), &digests))
    }

    /// No apply removes a profile, so one that is there stays.
    pub fn will_have_profile(&self, profile: &Profile) -> bool {
        self.desired.declares(profile)
            || profile.name().is_some_and(|name| home::profile_exists(&self.layout.root, name))
    }

    /// Whether a resource exists once the plan is applied: it is desired, or it `is_there` and is
    /// not ours to remove.
    pub fn will_exist(&self, address: &Address, is_there: bool) -> bool {
        self.desired.resources.contains_key(address)
            || (is_there && !self.last.resources.contains_key(address))
    }
}
