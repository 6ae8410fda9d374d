//! Runs the five passes, for this machine and for every other that the manifest describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::debug;

use super::excerpt::Excerpt;
use super::identity::Identity;
use super::layer::lay_over;
use super::load::Includes;
use super::overlays::{Machine, Overlays};
use super::read::{Contents, read};
use super::remote::{Checkouts, Included};
use super::result::Manifest;
use super::{enforce, expand, render};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::fs;
use crate::kinds;
use crate::resource::{Deny, Package, Section};
use crate::syntax::{Node, Place, Reader, Shape, SourceFile};

/// What reading a manifest takes beside its path.
#[derive(Clone, Copy)]
pub struct Loading<'a> {
    pub environment: &'a Environment,
    pub checkouts: &'a dyn Checkouts,
    /// They stand in for the files of the same paths.
    pub drafts: &'a [(PathBuf, String)],
}

/// A manifest's files laid over each other, which is as far as it is the same for every machine.
pub struct Layers {
    pub path: PathBuf,
    pub(super) root: Node,
    pub(super) overlays: Overlays,
    pub(super) sections: Vec<&'static Section>,
    pub included: Vec<Included>,
    files: Vec<Arc<SourceFile>>,
}

impl Layers {
    /// For reading many machines. [`Self::manifest`] does all for one.
    pub fn load(path: &Path, loading: Loading) -> Result<Self> {
        let reader = Reader::new(loading.environment, fs::parent(path));
        let layers = Self::load_with(path, loading, &reader)?;
        reader.finish().map(|()| layers)
    }

    fn load_with(
        path: &Path,
        Loading { checkouts, drafts, .. }: Loading,
        reader: &Reader,
    ) -> Result<Self> {
        let (sections, (open, seen, policy, included, files)) =
            (kinds::sections(), Default::default());
        let mut includes = Includes {
            reader,
            sections: &sections,
            drafts,
            open,
            seen,
            checkouts,
            policy,
            included,
            files,
        };
        let mut root = includes.load(path, None)?;
        let Includes { included, files, .. } = includes;
        let overlays = Overlays::take_from(&mut root, reader);
        Ok(Self { path: path.to_owned(), root, overlays, sections, included, files })
    }

    pub fn manifest(path: &Path, loading: Loading, identity: &Identity) -> Result<Manifest> {
        let mut reader = Reader::new(loading.environment, fs::parent(path));
        let mut layers = Self::load_with(path, loading, &reader)?;
        let (here, sections) = (layers.machine(identity), &layers.sections);
        debug!("the overlays for this machine are: [{}]", layers.overlays.names(&here).join(", "));

        reader.is_for_another_machine = true;
        let mut elsewhere =
            layers.packages_of(layers.overlays.all_machines(sections), &here, &reader);
        // There may be no host at which patterns overlap, so mistakes that show only there are
        // left for that host to report.
        let mut discarded = Reader::new(loading.environment, fs::parent(path));
        discarded.is_for_another_machine = true;
        elsewhere.extend(layers.packages_of(
            layers.overlays.overlaps(sections)?,
            &here,
            &discarded,
        ));

        reader.is_for_another_machine = false;
        let empty = layers.root.with_shape(Shape::Table(Default::default()));
        let root = std::mem::replace(&mut layers.root, empty);
        let mut manifest =
            layers.read(root, layers.overlays.tables(&here).cloned().collect(), identity, &reader);
        reader.finish()?;
        manifest.local_sources = elsewhere
            .iter()
            .chain(&manifest.declared.packages)
            .flat_map(local_sources_of)
            .collect();
        elsewhere.retain(|package| package.remote().is_some());
        Ok(Manifest {
            packages_elsewhere: elsewhere,
            included: layers.included,
            files: layers.files,
            ..manifest
        })
    }

    /// What is denied on this machine, whatever mistakes the rest of the manifest has. Without a
    /// manifest that can be parsed, only the machine's own rules are known.
    pub fn deny(path: &Path, loading: Loading, identity: &Identity) -> (Deny, Result<()>) {
        let (reader, mut deny) =
            (Reader::new(loading.environment, fs::parent(path)), Deny::default());
        identity.enforce.iter().for_each(|table| enforce::read_deny(table, &reader, &mut deny));
        let loaded = Self::load_with(path, loading, &reader).map(|layers| {
            let machine = layers.machine(identity);
            let scopes = layers.overlays.tables(&machine).chain([&layers.root]);
            scopes
                .flat_map(enforce::tables)
                .for_each(|table| enforce::read_deny(table, &reader, &mut deny));
        });
        (deny, loaded)
    }

    pub(super) fn machine(&self, identity: &Identity) -> Machine {
        self.overlays
            .with_labels(&self.overlays.machine(identity.os, &identity.host), &identity.labels)
    }

    fn layered(&self, mut root: Node, overlays: Vec<Node>) -> Node {
        for overlay in overlays {
            lay_over(&mut root, overlay, &self.sections);
        }
        expand::inherit(&mut root, &self.sections);
        root
    }

    /// The last four passes, on the top level and a machine's overlays, or on excerpts of them.
    pub(super) fn read(
        &self,
        root: Node,
        mut overlays: Vec<Node>,
        identity: &Identity,
        reader: &Reader,
    ) -> Manifest {
        let machine = self.machine(identity);
        let identity = Identity {
            labels: &identity.labels | &self.overlays.labels_given_to(&machine),
            ..identity.clone()
        };
        for table in &identity.enforce {
            let list = table.with_shape(Shape::List(vec![table.clone()]));
            overlays.push(table.with_shape(Shape::Table([(enforce::KEY.to_owned(), list)].into())));
        }
        let mut root = self.layered(root, overlays);
        let names = render::render(&mut root, &identity, reader, &self.sections);
        let Contents { mut declared, policy, enforce, sync, config_version, mirrors } =
            read(&root, reader, &self.sections, &names);
        declared.warnings.extend(self.overlays.overridden(&machine));
        Manifest {
            path: self.path.clone(),
            overlays: self.overlays.names(&machine),
            identity,
            table: Some(root),
            names: names.into_values().next().unwrap_or_default(),
            declared,
            policy,
            enforce,
            sync,
            config_version,
            registries: mirrors,
            ..Manifest::default()
        }
    }

    /// The packages that these machines' overlays change.
    fn packages_of(&self, machines: Vec<Machine>, here: &Machine, reader: &Reader) -> Vec<Package> {
        let (Self { overlays, sections, .. }, mut packages) = (self, Vec::new());
        for machine in machines.iter().filter(|machine| *machine != here) {
            for excerpt in Excerpt::changed_by(&overlays.setting_apart(machine, here), sections) {
                let tables = overlays.tables(machine).map(|table| excerpt.of(table)).collect();
                let mut excerpt = self.layered(excerpt.of(&self.root), tables);
                render::leave_out(&mut excerpt, reader, sections);
                for package in read(&excerpt, reader, sections, &BTreeMap::new()).declared.packages
                {
                    let overlays =
                        Some(overlays.names(machine).join(", ")).filter(|names| !names.is_empty());
                    packages.push(Package { overlays, ..package });
                }
            }
        }
        packages
    }
}

fn local_sources_of(package: &Package) -> impl Iterator<Item = (PathBuf, Place)> {
    let paths = package.local_dir.iter().chain(&package.options.patches);
    paths.map(|path| (path.clone(), package.place.clone()))
}
