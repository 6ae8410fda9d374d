//! Finds where a declared directory or file comes from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::kinds;
use crate::manifest::{Included, Manifest};
use crate::model::Address;
use crate::repo::lockfile::Lockfile;
use crate::resolve::content::Content;
use crate::resource::{Package, PackageKind, Resource, Spec};
use crate::source::local;
use crate::tree::Tree;

/// Where an edit of a declared directory or file has to go.
pub enum Destination<'a> {
    /// A file or directory in the repository that holds exactly what is installed.
    Source(PathBuf),
    Template(&'a Path),
    /// The source is remote, or patched already, so the edit becomes a patch.
    Patch(&'a Package),
}

pub struct Sources<'a> {
    manifest: &'a Manifest,
    packages_by_name: HashMap<&'a str, Vec<&'a Package>>,
    /// The skills of each local collection that has been looked into, by their names.
    members: HashMap<&'a Path, HashMap<String, PathBuf>>,
}

impl<'a> Sources<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        let mut packages_by_name: HashMap<_, Vec<_>> = HashMap::new();
        for package in &manifest.declared.packages {
            packages_by_name.entry(package.name.as_str()).or_default().push(package);
        }
        Self { manifest, packages_by_name, members: HashMap::new() }
    }

    /// The package that installs a skill or plugin, and the key under which it does.
    pub fn package<'r>(
        &self,
        address: &'r Address,
        resource: &'r Resource,
    ) -> Option<(&'a Package, &'r str)> {
        let origin = resource.origin()?;
        let key = resource.dir().and_then(|dir| dir.rsplit('/').next()).unwrap_or(&address.name);
        let installs_it = |package: &&Package| {
            (package.kind == PackageKind::Collection) == origin.collection.is_some()
                && package.address(key) == *address
        };
        let namesakes = self.packages_by_name.get(origin.collection.as_deref().unwrap_or(key))?;
        Some((namesakes.iter().copied().find(installs_it)?, key))
    }

    /// With `as_patch`, a local skill's source is to stay as it is.
    pub fn destination(
        &mut self,
        address: &Address,
        resource: &Resource,
        as_patch: bool,
    ) -> Result<Destination<'a>> {
        if let Some((package, key)) = self.package(address, resource) {
            return Ok(match self.local_dir(package, key)? {
                Some(dir) if package.options.patches.is_empty() && !as_patch => {
                    Destination::Source(dir)
                }
                _ => Destination::Patch(package),
            });
        }

        // A file may be one of a declared directory.
        let name = Path::new(&address.name);
        for outer in name.ancestors() {
            let declared = Address::new(&address.profile, address.kind, &*outer.to_string_lossy());
            let Some(declaration) = self.manifest.declared.resources.get(&declared) else {
                continue;
            };
            let destination = match (&declaration.spec, name.strip_prefix(outer)) {
                (Spec::Copy(source), Ok(rest)) => {
                    Destination::Source(source.join(rest).components().collect())
                }
                (Spec::Rendered { template, .. }, _) => Destination::Template(template),
                _ => continue,
            };
            let is_remote = |included: &&Included| matches!(&declaration.spec, Spec::Copy(path) | Spec::Rendered { template: path, .. } if path.starts_with(&included.checkout.dir));
            return match self.manifest.included.iter().find(is_remote) {
                Some(included) => Err(Error::new(format!("its source is in the remote layer {}, which is never written to", included.package.spelling))
                    .of_kind(ErrorKind::Refused)
                    .help("change it in that repository, or keep a copy of your own with `--for-host` or `--for-label`")),
                None => Ok(destination),
            };
        }
        Err(Error::new("its declaration was not found").help("edit it by hand"))
    }

    /// The directory from which `package` installs `key`, if its source is local.
    pub fn local_dir(&mut self, package: &'a Package, key: &str) -> Result<Option<PathBuf>> {
        match package.local_dir.as_deref() {
            Some(dir) if package.kind == PackageKind::Collection => {
                if !self.members.contains_key(dir) {
                    self.members.insert(dir, local::skills_below(dir)?.into_iter().collect());
                }
                Ok(self.members[dir].get(key).cloned())
            }
            dir => Ok(dir.map(Path::to_owned)),
        }
    }

    /// What the package's source holds under `key`, before any patches.
    pub fn unpatched(
        &mut self,
        package: &'a Package,
        key: &str,
        lock: &Lockfile,
        content: &Content,
    ) -> Result<Tree> {
        if let Some((dir, root)) = self.local_dir(package, key)?.zip(package.local_dir.as_ref()) {
            return local::read_within(&dir, root);
        }
        match lock.pin_of(package).and_then(|pin| pin.tree(key)) {
            Some(pinned) => content.tree(pinned.unpatched()),
            None => kinds::builtin_tree(package.kind, key),
        }
    }
}
