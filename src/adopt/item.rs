//! One thing in a home, as a manifest would declare it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::Result;
use crate::fs::{self, FileStyle};
use crate::manifest::edit::{self, Edit};
use crate::resource::{Address, Kind};
use crate::tree::{Tree, disk};

pub struct Item {
    pub address: Address,
    /// From the manifest's top.
    pub keys: Vec<String>,
    /// Null if it needs no declaration of its own.
    pub value: Value,
    /// What its declaration points at, to be put in the repository.
    pub copy: Option<(PathBuf, Tree)>,
}

impl Item {
    /// `keys` start at the address's profile.
    pub fn new(address: &Address, keys: &[&str], value: impl Into<Value>) -> Self {
        let keys = edit::section(address.profile.as_deref(), keys);
        Self { address: address.clone(), keys, value: value.into(), copy: None }
    }

    pub fn edits(&self) -> Vec<Edit> {
        let (path, value) = (self.keys.clone(), self.value.clone());
        match (self.address.kind, value) {
            (_, Value::Null) => Vec::new(),
            (kind, value) if kind == Kind::Tap || kind.list().is_some() => {
                vec![Edit::Push { path, value }]
            }
            // Field by field, these get a table of their own, and keep their comments.
            (
                Kind::Bundle | Kind::Cron | Kind::Board | Kind::Task | Kind::Profile,
                Value::Object(fields),
            ) if !fields.is_empty() => {
                let set =
                    |(field, value)| Edit::Set { path: [&path[..], &[field]].concat(), value };
                fields.into_iter().map(set).collect()
            }
            (_, value) => vec![Edit::Set { path, value }],
        }
    }

    /// Returns the path that it made, if it made one.
    pub fn write_copy(&self) -> Result<Option<&Path>> {
        let Some((path, tree)) = &self.copy else { return Ok(None) };
        if disk::digest(path, &[])? == Some(tree.digest()) {
            return Ok(None);
        }
        let style = FileStyle::of_home(fs::nearest_existing(path))?;
        fs::create_dirs(fs::parent(path), style)?;
        fs::flush(&disk::write(path, tree, style)?).map(|()| Some(path.as_path()))
    }
}
