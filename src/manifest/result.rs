//! What a manifest says for one machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::enforce::Enforce;
use super::identity::Identity;
use super::policy::{Policy, SyncRules};
use super::remote::Included;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::home;
use crate::model::{Address, PROFILE, Profile, VOLUME};
use crate::resource::{Declaration, Declarations, Package, Resource};
use crate::syntax::template::Names;
use crate::syntax::{Node, Place, SourceFile};

pub const FILE_NAMES: [&str; 3] = ["hermes.toml", "hermes.yaml", "hermes.yml"];

#[derive(Default)]
pub struct Manifest {
    pub path: PathBuf,
    /// With the labels that `[hosts]` gives it.
    pub identity: Identity,
    /// The names of the overlays that apply.
    pub overlays: Vec<String>,
    pub included: Vec<Included>,
    /// In the order in which they apply.
    pub files: Vec<Arc<SourceFile>>,
    pub declared: Declarations,
    /// Its layers as one table, and what the templates that are left in that can refer to.
    pub table: Option<Node>,
    pub names: Names,
    /// The remote packages of other machines' overlays, which the lock pins too. Those that no
    /// overlay changes are among this machine's alone.
    pub packages_elsewhere: Vec<Package>,
    /// The directories and patches of every machine's packages, each with its declaration's place.
    pub local_sources: Vec<(PathBuf, Place)>,
    pub policy: Policy,
    pub enforce: Enforce,
    pub sync: SyncRules,
    /// The config version of the Hermes that the home is for.
    pub config_version: Option<u32>,
    /// A mirror's origin, by registry prefix.
    pub registries: BTreeMap<String, String>,
}

impl Manifest {
    pub fn dir(&self) -> &Path {
        fs::parent(&self.path)
    }

    pub fn declares(&self, profile: &Profile) -> bool {
        Address::of_profile(profile)
            .is_none_or(|address| self.declared.resources.contains_key(&address))
    }

    /// Where it is declared for this machine. `resource` tells which collection a skill is from.
    pub fn place_of(&self, address: &Address, resource: Option<&Resource>) -> Option<&Place> {
        let collection = resource.and_then(|resource| resource.origin()?.collection.as_deref());
        let name = if address.kind == VOLUME { address.member() } else { &address.name };
        let mut packages = self.declared.packages.iter();
        let package = packages.find(|package| {
            package.name == collection.unwrap_or(name) && package.address(name) == *address
        });
        // A file can be one of a declared directory.
        let around = || {
            self.declared
                .resources
                .iter()
                .rfind(|(other, _)| other.kind == address.kind && other.covers(address))
        };
        package.map(|package| &package.place).or_else(|| Some(&around()?.1.place))
    }

    /// This machine's packages, and then those of the others.
    pub fn all_packages(&self) -> impl Iterator<Item = &Package> {
        self.declared.packages.iter().chain(&self.packages_elsewhere)
    }

    /// Refuses a volume that shares a directory with the skills of the home at `root`.
    pub fn check_volumes(&self, root: &Path) -> Result<()> {
        let declared = &self.declared.resources;
        if declared.values().all(|declaration| declaration.resource.volume_path().is_none()) {
            return Ok(());
        }
        let mut homes = home::all_dirs(root)?;
        let profiles = declared.keys().filter(|address| address.kind == PROFILE);
        homes.extend(profiles.map(|address| home::profile_dir(root, address.owner())));
        for (address, Declaration { resource, place, .. }) in declared {
            let Some(volume) = resource.volume_path() else { continue };
            let mut skills_dirs = homes.iter().map(|home| home::skills_dir(home));
            if let Some(dir) = skills_dirs.find(|dir| fs::overlap(dir, volume)) {
                let error = Error::new(format!("{address} overlaps the home's {}", dir.display()))
                    .help("give it a directory of its own, or declare its skills in `[skills]`");
                return Err(place.point(error));
            }
        }
        Ok(())
    }
}
