//! The manifest: TOML or YAML files in, checked declarations out.

mod boards;
pub mod edit;
mod host_names;
mod layers;
mod node;
mod packages;
mod place;
mod reader;
mod scope;
mod top_level;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use node::{Syntax, read_document};
pub use packages::{Owner, Package, PackageKind, check_name};
pub use place::{Place, SourceFile};

use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::home;
use crate::resource::{Address, Kind, OnEdit, Resource, Unmanaged};
use layers::{Includes, Machine, Overlays};
use reader::Reader;

pub const SCHEMA: &str = include_str!("schema.json");
pub const FILE_NAMES: [&str; 3] = ["hermes.toml", "hermes.yaml", "hermes.yml"];

/// What the manifest says for this machine.
#[derive(Default)]
pub struct Manifest {
    pub path: PathBuf,
    pub declarations: BTreeMap<Address, Declaration>,
    pub packages: Vec<Package>,
    /// The packages of other machines' overlays, which the lock pins too.
    pub packages_elsewhere: Vec<Package>,
    pub policy: Policy,
    /// A mirror's origin, by registry prefix.
    pub registries: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

/// Anything declared that is not a package.
pub struct Declaration {
    pub spec: Spec,
    pub place: Place,
}

pub enum Spec {
    /// It needs nothing from outside the manifest.
    Complete(Resource),
    Setting {
        path: Vec<String>,
        value: Value,
    },
    /// The file or directory to copy.
    File(PathBuf),
    Env(EnvSource),
}

pub enum EnvSource {
    Text(String),
    File(PathBuf),
    Variable(String),
}

#[derive(Default)]
pub struct Policy {
    pub on_edit: OnEdit,
    pub unmanaged: Unmanaged,
    /// `None` allows every source.
    pub allow_sources: Option<Vec<glob::Pattern>>,
    pub trusted_sources: Vec<glob::Pattern>,
    pub waive_dangerous: bool,
}

impl Manifest {
    /// `drafts` stand in for the files of the same paths.
    pub fn load(path: &Path, host: &str, drafts: &[(PathBuf, String)]) -> Result<Self> {
        let mut reader = Reader::default();
        let mut includes =
            Includes { reader: &reader, drafts, open: Vec::new(), seen: HashSet::new() };
        let mut root = includes.load(path)?;
        let overlays = Overlays::take_from(&mut root, &reader);
        let here = overlays.machine(std::env::consts::OS, host);

        reader.is_elsewhere = true;
        let mut packages_elsewhere = Vec::new();
        let mut add_packages = |machines: Vec<Machine>, reader: &Reader| {
            for machine in machines.iter().filter(|machine| **machine != here) {
                let mut root = root.clone();
                overlays.apply(machine, &mut root);
                let packages = top_level::read(&root, reader).packages;
                packages_elsewhere.extend(packages.into_iter().filter(|p| p.remote().is_some()));
            }
        };
        add_packages(overlays.all_machines(), &reader);
        // There may be no such host, so what is wrong only there is left for it to report.
        let mut unheard = Reader::default();
        unheard.is_elsewhere = true;
        add_packages(overlays.overlaps()?, &unheard);

        reader.is_elsewhere = false;
        overlays.apply(&here, &mut root);
        let manifest = top_level::read(&root, &reader);
        reader.finish()?;
        Ok(Self { path: path.to_owned(), packages_elsewhere, ..manifest })
    }

    pub fn dir(&self) -> &Path {
        fs::parent(&self.path)
    }

    fn declare(&mut self, address: Address, spec: Spec, place: Place) {
        self.declarations.insert(address, Declaration { spec, place });
    }

    /// Refuses a volume that shares a directory with the skills of the home at `root`.
    pub fn check_volumes(&self, root: &Path) -> Result<()> {
        for (address, Declaration { spec, place }) in &self.declarations {
            let Spec::Complete(Resource::Volume { path }) = spec else { continue };
            let declared = self.declarations.keys().filter(|it| it.kind == Kind::Profile);
            let names =
                [home::profiles(root)?, declared.map(|it| it.name.clone()).collect()].concat();
            let profiles = [None].into_iter().chain(names.iter().map(|name| Some(name.as_str())));
            let mut dirs = profiles.map(|it| home::skills_dir(&home::profile_dir(root, it)));
            if let Some(dir) = dirs.find(|dir| fs::overlap(dir, path)) {
                return Err(place.point(
                    Error::new(format!("{address} overlaps the home's {}", dir.display())).help(
                        "give it a directory of its own, or declare its skills in `[skills]`",
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Each declared tap's repository and path, in any profile.
    pub fn taps(&self) -> Vec<(String, String)> {
        let taps =
            self.declarations.iter().filter_map(|(address, declared)| match &declared.spec {
                Spec::Complete(Resource::Tap { path }) => {
                    Some((address.name.clone(), path.clone()))
                }
                _ => None,
            });
        taps.collect()
    }
}
