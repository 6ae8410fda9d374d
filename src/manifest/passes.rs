//! Runs the five passes, for this machine and for every other that the manifest describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tracing::debug;

use super::excerpt::Excerpt;
use super::identity::Identity;
use super::layer::lay_over;
use super::load::Includes;
use super::overlays::{Machine, Overlays};
use super::policy::{Policy, SyncRules};
use super::read::{Contents, read};
use super::remote::{Checkouts, Included};
use super::{expand, render};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::home;
use crate::kinds;
use crate::model::{Address, PROFILE, Profile};
use crate::resource::{Declaration, Declarations, Package};
use crate::syntax::template::Names;
use crate::syntax::{Node, Place, Reader};

pub const FILE_NAMES: [&str; 3] = ["hermes.toml", "hermes.yaml", "hermes.yml"];

/// What the manifest says for this machine.
#[derive(Default)]
pub struct Manifest {
    pub path: PathBuf,
    /// With the labels that `[hosts]` gives it.
    pub identity: Identity,
    /// The names of the overlays that apply.
    pub overlays: Vec<String>,
    pub included: Vec<Included>,
    pub declared: Declarations,
    /// For `run`: the table `[graphs]`, and what its templates can refer to.
    pub graphs: Option<Node>,
    pub names: Names,
    /// The remote packages of other machines' overlays, which the lock pins too. Those that no
    /// overlay changes are among this machine's alone.
    pub packages_elsewhere: Vec<Package>,
    /// The directories and patches of every machine's packages, each with its declaration's place.
    pub local_sources: Vec<(PathBuf, Place)>,
    pub policy: Policy,
    pub sync: SyncRules,
    /// The config version of the Hermes that the home is for.
    pub config_version: Option<u32>,
    /// A mirror's origin, by registry prefix.
    pub registries: BTreeMap<String, String>,
}

/// What reading a manifest takes beside its path.
#[derive(Clone, Copy)]
pub struct Loading<'a> {
    pub identity: &'a Identity,
    pub environment: &'a Environment,
    pub checkouts: &'a dyn Checkouts,
    /// They stand in for the files of the same paths.
    pub drafts: &'a [(PathBuf, String)],
}

impl Manifest {
    pub fn load(path: &Path, loading: Loading) -> Result<Self> {
        let (Loading { identity, environment, checkouts, drafts }, sections) =
            (loading, &kinds::sections());
        let mut reader = Reader::new(environment, fs::parent(path));
        let (open, seen, policy, included) = Default::default();
        let mut includes =
            Includes { reader: &reader, sections, drafts, open, seen, checkouts, policy, included };
        let mut root = includes.load(path, None)?;
        let included = includes.included;
        let overlays = Overlays::take_from(&mut root, &reader);
        let here =
            overlays.with_labels(&overlays.machine(identity.os, &identity.host), &identity.labels);
        let identity = Identity {
            labels: &identity.labels | &overlays.labels_given_to(&here),
            ..identity.clone()
        };
        debug!("the overlays for this machine are: [{}]", overlays.names(&here).join(", "));

        let layered = |mut root: Node, overlays: Vec<Node>| {
            for overlay in overlays {
                lay_over(&mut root, overlay, sections);
            }
            expand::inherit(&mut root, sections);
            root
        };
        let (mut packages_elsewhere, mut local_sources) = (Vec::new(), Vec::new());
        let mut add_packages = |machines: Vec<Machine>, reader: &Reader| {
            for machine in machines.iter().filter(|machine| **machine != here) {
                let distinctive = overlays.setting_apart(machine, &here);
                for excerpt in Excerpt::changed_by(&distinctive, sections) {
                    let tables = overlays.tables(machine).map(|table| excerpt.of(table)).collect();
                    let mut excerpt = layered(excerpt.of(&root), tables);
                    render::leave_out(&mut excerpt, reader, sections);
                    let contents = read(&excerpt, reader, sections, &BTreeMap::new());
                    local_sources
                        .extend(contents.declared.packages.iter().flat_map(local_sources_of));
                    let packages = contents.declared.packages.into_iter();
                    for package in packages.filter(|package| package.remote().is_some()) {
                        let overlays = Some(overlays.names(machine).join(", "))
                            .filter(|names| !names.is_empty());
                        packages_elsewhere.push(Package { overlays, ..package });
                    }
                }
            }
        };
        reader.is_for_another_machine = true;
        add_packages(overlays.all_machines(sections), &reader);
        // There may be no host at which patterns overlap, so mistakes that show only there are
        // left for that host to report.
        let mut discarded = Reader::new(environment, fs::parent(path));
        discarded.is_for_another_machine = true;
        add_packages(overlays.overlaps(sections)?, &discarded);

        reader.is_for_another_machine = false;
        let mut root = layered(root, overlays.tables(&here).cloned().collect());
        let names = render::render(&mut root, &identity, &reader, sections);
        let Contents { declared, policy, sync, config_version, mirrors } =
            read(&root, &reader, sections, &names);
        reader.finish()?;
        local_sources.extend(declared.packages.iter().flat_map(local_sources_of));
        Ok(Self {
            path: path.to_owned(),
            overlays: overlays.names(&here),
            identity,
            included,
            graphs: root.take(kinds::GRAPHS),
            names: names.into_values().next().unwrap_or_default(),
            declared,
            packages_elsewhere,
            local_sources,
            policy,
            sync,
            config_version,
            registries: mirrors,
        })
    }

    pub fn dir(&self) -> &Path {
        fs::parent(&self.path)
    }

    pub fn declares(&self, profile: &Profile) -> bool {
        Address::of_profile(profile)
            .is_none_or(|address| self.declared.resources.contains_key(&address))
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

fn local_sources_of(package: &Package) -> impl Iterator<Item = (PathBuf, Place)> {
    let paths = package.local_dir.iter().chain(&package.options.patches);
    paths.map(|path| (path.clone(), package.place.clone()))
}
