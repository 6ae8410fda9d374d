//! How one kind of resource is declared, and kept in a home.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::advisor::Advisor;
use super::change::{Change, Subject};
use super::context::Context;
use super::file_cache::FileCache;
use super::file_edit::FileEdit;
use super::inventory::{Candidate, Inventory};
use super::kind::{KindInfo, Need, Resource};
use super::observation::{Location, Observation, Observed, Obstacle, Ownership};
use super::section::Section;
use super::sides::Ledger;
use crate::base::error::Result;
use crate::fs::FileStyle;
use crate::hermes::hub;
use crate::model::{Address, KindId};

/// The stages call these methods for each kind in turn, and so need to name none.
pub trait Handler: Sync {
    fn info(&self) -> &'static KindInfo;

    /// Reads a resource as a generation or a saved plan stores it.
    fn decode(&self, json: &str) -> serde_json::Result<Resource>;

    /// Its keys in the manifest.
    fn sections(&self) -> &'static [Section];

    /// Says what is in the home. The state may hold secrets in the clear: the survey seals it.
    fn observe(&self, subject: Subject, context: Context) -> Result<Observation>;

    /// Everything with this kind of address in a profile, as a manifest would declare it.
    fn list(&self, kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>>;

    /// What nobody declared, where the manifest has a say in it.
    fn find_undeclared(&self, _context: Context, _observed: &Observed) -> Result<Vec<Undeclared>> {
        Ok(Vec::new())
    }

    /// What nobody declared and `enforce.deny` names, in any profile, declared or not.
    fn find_denied(&self, _context: Context, _observed: &Observed) -> Result<Vec<Undeclared>> {
        Ok(Vec::new())
    }

    /// A resource through which the undeclared thing at `address` can be observed and removed. What
    /// [`Self::find_undeclared`] finds needs none.
    fn stand_in(&self, _address: &Address, _home: &Path, _files: &FileCache) -> Option<Resource> {
        None
    }

    /// The same for any two names that mean one resource to Hermes.
    fn normal_name(&self, name: &str) -> String {
        name.to_owned()
    }

    /// Warns of what keeps a desired resource of this kind from working.
    fn advise(&self, _subject: Subject, _advisor: &mut Advisor) {}

    /// Warns of what a desired resource of any kind does to things of this kind.
    fn advise_on_others(&self, _subject: Subject, _advisor: &mut Advisor) {}

    /// Warns if the resource at `address` will lack something of this kind that it needs.
    fn check_need(&self, _address: &Address, _need: &Need, _advisor: &mut Advisor) {}

    /// What the resource goes back to when it leaves the manifest. It is asked of the change that
    /// first manages it.
    fn prior(&self, _change: &Change, _last: &Ledger) -> Option<Value> {
        None
    }

    /// The edits to shared files that these changes take.
    fn edits<'a>(&self, _editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        Ok(Vec::new())
    }

    /// Hermes's locks to hold while the directory or file at `path` is swapped.
    fn swap_locks(
        &self,
        _address: &Address,
        _path: &Path,
        _context: Context,
    ) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Makes the directories that other resources go into. Returns what must be flushed.
    fn create_dirs(&self, _editing: Editing, _style: FileStyle) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Fails now where [`Self::commit`] would fail later.
    fn check_commit(&self, _editing: Editing) -> Result<()> {
        Ok(())
    }

    /// Makes the changes that are neither a swap nor an edit of a shared file.
    fn commit(&self, _editing: Editing, _style: FileStyle) -> Result<Vec<Raced>> {
        Ok(Vec::new())
    }
}

/// What a handler is given while a plan is applied.
#[derive(Clone, Copy)]
pub struct Editing<'a> {
    pub context: Context<'a>,
    /// The applied changes of every kind, in the plan's order.
    pub changes: &'a [&'a Change<'a>],
    /// For each change that [needs a hub entry](Change::needs_hub_entry), once it is staged.
    pub hub_contents: &'a HashMap<&'a Address, hub::Contents>,
}

impl<'a> Editing<'a> {
    pub fn of_kind(&self, kind: &'static KindId) -> impl Iterator<Item = &'a Change<'a>> + use<'a> {
        self.changes.iter().copied().filter(move |change| change.address.kind == kind)
    }
}

/// A directory or file that is in a home, and neither desired nor applied.
pub struct Undeclared {
    /// It gets the first of these that is free.
    pub addresses: Vec<Address>,
    pub location: Location,
    pub ownership: Ownership,
    pub blocked: Option<Obstacle>,
    /// A manifest could not declare it beside what it has.
    pub has_namesake: bool,
}

/// A change that Hermes got ahead of between the plan and the write, and that was not made.
pub struct Raced {
    pub address: Address,
    /// Hermes started the task. Otherwise somebody edited it, and that is a conflict.
    pub has_started: bool,
}
