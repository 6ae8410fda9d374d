//! The manifest's directory, as a place for copies.

use std::path::{Path, PathBuf};

use super::Item;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::manifest::{Package, PackageKind};
use crate::tree::{Tree, disk};

const TOP: &str = "./";
/// For copies that would be taken for something else at the top.
const APART: &str = "./sources/";

pub struct Repo<'a> {
    dir: PathBuf,
    /// The start of a copy's path.
    shelf: &'static str,
    packages: &'a [Package],
}

impl<'a> Repo<'a> {
    /// In a home that is its own repository, Hermes would load a copy under `skills/`.
    pub fn new(manifest: &Path, home: &Path, packages: &'a [Package]) -> Self {
        let dir = fs::parent(manifest).to_owned();
        let shelf = if fs::resolved(&dir) == fs::resolved(home) { APART } else { TOP };
        Self { dir, shelf, packages }
    }

    /// Gives the item a copy of `tree` at `name`, and returns that as the manifest spells it.
    pub fn shelve(&self, item: &mut Item, name: &str, tree: Tree) -> Result<String> {
        self.put(item, spelling(self.shelf, item, name), tree)
    }

    /// Returns no source if a collection takes the copy, and installs it where the skill is now.
    /// From one that would install it anywhere else, the copy is kept apart.
    pub fn shelve_skill(
        &self,
        item: &mut Item,
        category: &str,
        tree: Tree,
    ) -> Result<Option<String>> {
        let (address, key) = (item.address.clone(), item.address.name.clone());
        let [usual, apart] =
            [self.shelf, APART].map(|it| spelling(it, item, &format!("skills/{key}")));
        let fits = |collection: &&Package| {
            collection.address(&key) == address
                && collection.options.category.as_deref().unwrap_or_default() == category
        };
        let takers = self.takers(&usual, &key);
        if takers.is_empty() {
            return self.put(item, usual, tree).map(Some);
        } else if takers.iter().any(fits) {
            return self.put(item, usual, tree).map(|_| None);
        }
        match self.takers(&apart, &key).first() {
            None => self.put(item, apart, tree).map(Some),
            Some(taker) => {
                Err(Error::new(format!("{} would install its copy elsewhere", taker.label()))
                    .help(format!("add \"{key}\" to `except` at {}", taker.place.position())))
            }
        }
    }

    /// The collections that would take a skill put at `spelling`.
    fn takers(&self, spelling: &str, key: &str) -> Vec<&'a Package> {
        let path = fs::resolved(&self.path(spelling));
        let takes = |it: &&Package| {
            it.kind == PackageKind::Collection
                && it.local_dir.as_ref().is_some_and(|dir| path.starts_with(fs::resolved(dir)))
                && it.filter()(key)
        };
        self.packages.iter().filter(takes).collect()
    }

    fn path(&self, spelling: &str) -> PathBuf {
        self.dir.join(&spelling[TOP.len()..])
    }

    fn put(&self, item: &mut Item, spelling: String, tree: Tree) -> Result<String> {
        let path = self.path(&spelling);
        if spelling.contains('$') {
            return Err(Error::new("a manifest would take the `$` in its name for a variable")
                .help("rename it"));
        } else if fs::exists(&path)? && disk::digest(&path, &[])? != Some(tree.digest()) {
            return Err(Error::new(format!("{} holds something else", path.display()))
                .help("move that aside"));
        }
        item.copy = Some((path, tree));
        Ok(spelling)
    }
}

fn spelling(shelf: &str, item: &Item, name: &str) -> String {
    let profile = item.address.profile.as_ref().map(|name| format!("profiles/{name}/"));
    format!("{shelf}{}{name}", profile.unwrap_or_default())
}
