//! The way back from a home: one thing as a manifest would declare it, and the place beside the
//! manifest where its copy goes.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::package::{Package, PackageKind};
use crate::base::error::{Error, Result};
use crate::fs;
use crate::model::{Address, Overlay};
use crate::syntax::edit::{self, Edit};
use crate::tree::{Tree, disk};

const TOP: &str = "./";
/// For copies that would be taken for something else at the top.
const APART: &str = "./sources/";

#[derive(Clone)]
pub struct Item {
    pub address: Address,
    /// From the manifest's top.
    pub keys: Vec<String>,
    /// Null if it needs no declaration of its own.
    pub value: Value,
    pub shape: ItemShape,
    /// What its declaration points at, to be put in the repository.
    pub copy: Option<(PathBuf, Tree)>,
    /// What the user should know of how it is declared. Items with the same note share a line.
    pub note: Option<&'static str>,
}

/// How an item's value is written at its keys.
#[derive(Clone, Copy)]
pub enum ItemShape {
    /// As one value.
    Value,
    /// Field by field, so that it gets a table of its own, and an older one keeps its comments.
    /// The `secret_fields` are not in the value, and stay as they are declared.
    Table { secret_fields: &'static [&'static str] },
    /// As one item of a list. It replaces those that are `its_earlier_form` under its name.
    Member { its_earlier_form: fn(&Value, &str) -> bool },
}

impl ItemShape {
    pub const TABLE: Self = Self::Table { secret_fields: &[] };
    pub const MEMBER: Self = Self::Member { its_earlier_form: |_, _| false };
}

impl Item {
    /// `keys` start at the address's profile.
    pub fn new(address: &Address, keys: &[&str], value: impl Into<Value>) -> Self {
        Self {
            address: address.clone(),
            keys: edit::section(address.profile.name(), keys),
            value: value.into(),
            shape: ItemShape::Value,
            copy: None,
            note: None,
        }
    }

    pub fn shaped(self, shape: ItemShape) -> Self {
        Self { shape, ..self }
    }

    /// The file of its copy, if that is a patch.
    pub fn patch_file(&self) -> Option<&Path> {
        let (path, _) = self.copy.as_ref()?;
        self.value.get("patches").map(|_| path.as_path())
    }

    /// The manifest's table that it is written in, as people name one.
    pub fn table(&self) -> String {
        let is_table = matches!(self.shape, ItemShape::Table { .. });
        edit::dotted(&self.keys[..self.keys.len() - usize::from(!is_table)])
    }

    fn below(&self, field: &str) -> Vec<String> {
        [&self.keys[..], &[field.to_owned()]].concat()
    }

    /// The edits that declare it.
    pub fn edits(&self) -> Vec<Edit> {
        let (path, value) = (self.keys.clone(), self.value.clone());
        match (self.shape, value) {
            (_, Value::Null) => Vec::new(),
            (ItemShape::Member { .. }, value) => vec![Edit::Push { path, value }],
            (ItemShape::Table { .. }, Value::Object(fields)) if !fields.is_empty() => fields
                .into_iter()
                .map(|(field, value)| Edit::Set { path: self.below(&field), value })
                .collect(),
            (_, value) => vec![Edit::Set { path, value }],
        }
    }

    /// The edits that clear what [`Self::edits`] would not overwrite of the `declared` value.
    pub fn clearing_edits(&self, declared: Option<Value>) -> Vec<Edit> {
        match (self.shape, declared) {
            (ItemShape::Member { its_earlier_form }, Some(Value::Array(items))) => items
                .into_iter()
                .filter(|item| its_earlier_form(item, &self.address.name))
                .map(|value| Edit::Pull { path: self.keys.clone(), value })
                .collect(),
            (ItemShape::Table { secret_fields }, Some(Value::Object(fields))) => fields
                .keys()
                .filter(|field| self.value.get(field).is_none())
                .filter(|field| !secret_fields.contains(&field.as_str()))
                .map(|field| Edit::Remove { path: self.below(field) })
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// The manifest's directory, as a place for copies. Nothing here writes.
pub struct SourceDir<'a> {
    dir: PathBuf,
    /// The start of a copy's path.
    prefix: String,
    collections: Vec<&'a Package>,
}

impl<'a> SourceDir<'a> {
    pub fn new(manifest: &Path, home: &Path, packages: &'a [Package]) -> Self {
        let dir = fs::parent(manifest).to_owned();
        // In a home that is its own repository, Hermes would load a copy under `skills/`.
        let prefix = if fs::resolved(&dir) == fs::resolved(home) { APART } else { TOP };
        let collections = packages.iter().filter(|package| package.kind == PackageKind::Collection);
        Self { dir, prefix: prefix.to_owned(), collections: collections.collect() }
    }

    /// Keeps the copies apart, for one overlay.
    pub fn for_overlay(self, overlay: &Overlay) -> Self {
        Self { prefix: format!("{TOP}{}/", overlay.dir()), ..self }
    }

    /// How the manifest spells a resolved path, if that is inside its directory.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let below = path.strip_prefix(fs::resolved(&self.dir)).ok()?;
        Some(format!("{TOP}{}", below.display()))
    }

    /// Whether `dir` holds the copies, or is among them.
    pub fn overlaps(&self, dir: &Path) -> bool {
        fs::overlap(&self.path(&self.prefix), dir)
    }

    /// Gives the item a copy of `tree` at `name`, and returns that as the manifest spells it.
    pub fn copy_in(&self, item: &mut Item, name: &str, tree: Tree) -> Result<String> {
        self.copy_to(item, spelling(&self.prefix, item, name), tree)
    }

    /// Like [`Self::copy_in`], for a skill. Returns no source if a collection takes the copy, and
    /// installs it where the skill is now. From one that would install it anywhere else, or end its
    /// curation, the copy is kept apart.
    pub fn copy_in_skill(
        &self,
        item: &mut Item,
        category: &str,
        learns: bool,
        tree: Tree,
    ) -> Result<Option<String>> {
        let (address, key) = (item.address.clone(), item.address.name.clone());
        let name = format!("skills/{key}");
        let usual = spelling(&self.prefix, item, &name);
        let takers = self.collections_taking(&usual, &key);
        if takers.is_empty() {
            return self.copy_to(item, usual, tree).map(Some);
        }
        let installs_it_in_place = |collection: &&Package| {
            collection.address(&key) == address
                && collection.options.category.as_deref().unwrap_or_default() == category
                && (collection.options.learn || !learns)
        };
        if takers.iter().any(installs_it_in_place) {
            self.copy_to(item, usual, tree)?;
            return Ok(None);
        }
        let apart = spelling(APART, item, &name);
        if let Some(taker) = self.collections_taking(&apart, &key).first() {
            return Err(Error::new(format!("{} would install its copy elsewhere", taker.label()))
                .help(format!("add \"{key}\" to `except` at {}", taker.place.position())));
        }
        self.copy_to(item, apart, tree).map(Some)
    }

    /// The collections that would take a skill put at `spelling`.
    fn collections_taking(&self, spelling: &str, key: &str) -> Vec<&'a Package> {
        let path = fs::resolved(&self.path(spelling));
        let takes_it = |collection: &&Package| {
            let dir = collection.local_dir.as_deref().map(fs::resolved);
            dir.is_some_and(|dir| path.starts_with(dir)) && collection.filter()(key)
        };
        self.collections.iter().copied().filter(takes_it).collect()
    }

    fn path(&self, spelling: &str) -> PathBuf {
        self.dir.join(&spelling[TOP.len()..])
    }

    fn copy_to(&self, item: &mut Item, spelling: String, tree: Tree) -> Result<String> {
        let path = self.path(&spelling);
        if spelling.contains('$') {
            return Err(Error::new("a manifest would take the `$` in its name for a variable")
                .help("rename it"));
        }
        if fs::exists(&path)? && disk::digest(&path, &[])? != Some(tree.digest()) {
            return Err(Error::new(format!("{} holds something else", path.display()))
                .help("move that aside"));
        }
        item.copy = Some((path, tree));
        Ok(spelling)
    }
}

fn spelling(prefix: &str, item: &Item, name: &str) -> String {
    match item.address.profile.name() {
        Some(profile) => format!("{prefix}profiles/{profile}/{name}"),
        None => format!("{prefix}{name}"),
    }
}
