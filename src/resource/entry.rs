//! The kinds that are one entry of a file that Hermes also writes: a setting, a tap, a job.
//! Observing, editing, checking for races and restoring are written here, once for all of them.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::advisor::Advisor;
use super::change::{Change, Subject};
use super::context::Context;
use super::file_cache::FileCache;
use super::file_edit::{EditRole, FileEdit, Phase};
use super::handler::{Editing, Handler};
use super::inventory::{Candidate, Inventory};
use super::kind::{Backup, Kind, KindInfo, Resource, WhenDifferent, WhenUndeclared};
use super::observation::Observation;
use super::section::Section;
use super::sides::Ledger;
use crate::base::error::{Error, Result};
use crate::fs::FileStyle;
use crate::hermes::shared_file::SharedFile;
use crate::model::{Action, Address, KindId, State};

pub trait Entry: Kind + DeserializeOwned {
    type File: SharedFile;
    const INFO: &'static KindInfo;
    const SECTIONS: &'static [Section];
    /// When it is written. What is written first is removed last.
    const PHASE: Phase = Phase::Middle;

    /// The file that holds it. Where Hermes also takes it from others, those follow: it is read
    /// from any of them, and removed from all.
    fn paths(address: &Address, context: Context) -> Vec<PathBuf>;

    /// What the file holds at the address, in the same terms as [`Kind::state`].
    fn get(&self, file: &Self::File, address: &Address) -> Option<Value>;

    /// Adds or replaces the entry. `last` is what was applied before.
    fn set(&self, file: &mut Self::File, address: &Address, last: Option<&Self>) -> Result<()>;

    fn remove(&self, file: &mut Self::File, address: &Address);

    /// See [`Handler::list`].
    fn list(kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>>;

    /// See [`Handler::stand_in`].
    fn stand_in(address: &Address, home: &Path, files: &FileCache) -> Option<Self>;

    /// For [`Backup::InPlace`]: keeps the present entry in the file, where Hermes does not read it.
    fn keep_in_file(_file: &mut Self::File, address: &Address) -> Result<()> {
        Err(Error::new("its present value cannot be kept").about(address))
    }

    /// Adds what else there is to say of it, such as why it cannot be written.
    fn inspect(
        &self,
        _file: &Self::File,
        _subject: Subject,
        _context: Context,
        _observation: &mut Observation,
    ) -> Result<()> {
        Ok(())
    }

    /// A directory without which Hermes would not use the entry.
    fn required_dir(_address: &Address, _context: Context) -> Option<PathBuf> {
        None
    }

    /// See [`Handler::advise`].
    fn advise(&self, _address: &Address, _advisor: &mut Advisor) {}

    /// For [`WhenUndeclared::Restore`]: what would be at the address without us.
    fn unmanaged_value(&self, change: &Change, _last: &Ledger) -> Option<Value> {
        change.observed.value().cloned()
    }

    /// See [`Handler::normal_name`].
    fn normal_name(name: &str) -> String {
        name.to_owned()
    }
}

/// The handler of a kind that is an [`Entry`].
pub struct Entries<K>(PhantomData<K>);

impl<K: Entry> Entries<K> {
    pub const HANDLER: Self = Self(PhantomData);
}

impl<K: Entry> Handler for Entries<K> {
    fn info(&self) -> &'static KindInfo {
        K::INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<K>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        K::SECTIONS
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let address = subject.address;
        let mut observation = Observation::default();
        let Some(entry) = subject.get::<K>() else { return Ok(observation) };
        for path in K::paths(address, context) {
            let file = context.files.read::<K::File>(path)?;
            observation = Observation::of(entry.get(&file, address).map(State::Value));
            if let Some(last) = subject.last_as::<K>() {
                observation.as_last = last.get(&file, address).map(State::Value);
            }
            entry.inspect(&file, subject, context, &mut observation)?;
            if observation.state.is_some() {
                break;
            }
        }
        Ok(observation)
    }

    fn list(&self, kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        K::list(kind, inventory)
    }

    fn stand_in(&self, address: &Address, home: &Path, files: &FileCache) -> Option<Resource> {
        K::stand_in(address, home, files).map(Resource::from)
    }

    fn normal_name(&self, name: &str) -> String {
        K::normal_name(name)
    }

    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        if let Some(entry) = subject.desired_as::<K>() {
            entry.advise(subject.address, advisor);
        }
    }

    fn prior(&self, change: &Change, last: &Ledger) -> Option<Value> {
        match K::INFO.when_undeclared {
            WhenUndeclared::Restore => change.desired?.get::<K>()?.unmanaged_value(change, last),
            WhenUndeclared::RestoreOrRemove if change.replaces() => {
                change.observed.value().cloned()
            }
            _ => None,
        }
    }

    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        let mut edits = Vec::new();
        for change in editing.changes.iter().copied() {
            if change.subject().get::<K>().is_some() {
                edits.extend(edits_for::<K>(change, editing.context)?);
            }
        }
        Ok(edits)
    }

    fn create_dirs(&self, editing: Editing, style: FileStyle) -> Result<Vec<PathBuf>> {
        let mut made = Vec::new();
        for change in editing.changes.iter().filter(|change| change.action.writes()) {
            if change.subject().desired_as::<K>().is_some()
                && let Some(dir) = K::required_dir(change.address, editing.context)
                && !crate::fs::exists(&dir)?
            {
                crate::fs::create_dirs(&dir, style)?;
                made.extend(dir.ancestors().take(2).map(PathBuf::from));
            }
        }
        Ok(made)
    }
}

fn edits_for<'a, K: Entry>(
    change: &'a Change<'a>,
    context: Context<'a>,
) -> Result<Vec<FileEdit<'a>>> {
    let address = change.address;
    let mut paths = K::paths(address, context);
    let is_restated =
        change.action == Action::Claim && K::INFO.when_different == WhenDifferent::Overwrite;

    // `written` is what the file is to hold afterwards. With none, the entry goes.
    let (role, written) = match change.desired {
        Some(desired) if change.action.writes() => {
            (EditRole::Write, Some(context.desired.revealed(address, desired)?))
        }
        Some(desired) if is_restated => match context.desired.revealed(address, desired) {
            Ok(revealed) => (EditRole::Restate, Some(revealed)),
            Err(_) => return Ok(Vec::new()),
        },
        None if change.action.writes() => {
            let prior = context.last.priors.get(address).cloned().map(State::Value);
            (EditRole::Remove, prior.and_then(|prior| change.last?.with_state(&prior)))
        }
        _ => return Ok(Vec::new()),
    };
    if written.is_some() {
        paths.truncate(1);
    }
    let removal_phase = if K::PHASE == Phase::First { Phase::Last } else { K::PHASE };
    let phase = if role == EditRole::Write { K::PHASE } else { removal_phase };

    let mut edits = Vec::new();
    for path in paths {
        if written.is_none() && !crate::fs::exists(&path)? {
            continue;
        }
        if phase != removal_phase {
            // A later removal under another spelling would take along what is written now.
            let written = written.clone();
            let again = move |file: &mut K::File| write::<K>(file, change, &written, context);
            let again = FileEdit::new(path.clone(), again);
            edits.push(again.with_role(EditRole::Restate).in_phase(removal_phase));
        }
        let written = written.clone();
        let edit = FileEdit::new(path, move |file| write::<K>(file, change, &written, context));
        let edit = edit.with_role(role).in_phase(phase);
        edits.push(if is_copied_when_planned(K::INFO) {
            edit.checked_by(move |file| check_unchanged::<K>(file, change, context))
        } else {
            edit
        });
    }
    Ok(edits)
}

/// The copy of such an entry is of what the plan saw, so nothing newer may be overwritten.
fn is_copied_when_planned(info: &KindInfo) -> bool {
    info.when_different == WhenDifferent::Conflict && info.backup != Backup::InPlace
}

fn check_unchanged<K: Entry>(file: &K::File, change: &Change, context: Context) -> Result<()> {
    let now = change.subject().get::<K>().and_then(|entry| entry.get(file, change.address));
    context.check_as_planned(change, now)
}

/// What the file holds now, to be compared with the state of `model`.
fn present<K: Entry>(
    file: &K::File,
    address: &Address,
    model: &Resource,
    context: Context,
) -> Option<State> {
    let value = model.get::<K>()?.get(file, address)?;
    Some(State::Value(context.seal_like(model, address, value)))
}

fn write<K: Entry>(
    file: &mut K::File,
    change: &Change,
    written: &Option<Resource>,
    context: Context,
) -> Result<()> {
    let (address, last) = (change.address, change.subject().last_as::<K>());
    if K::INFO.backup == Backup::InPlace && holds_foreign_value::<K>(file, change, context) {
        K::keep_in_file(file, address)?;
    }
    match (written.as_ref().and_then(Resource::get::<K>), last) {
        (Some(entry), _) => entry.set(file, address, last)?,
        (None, Some(last)) => last.remove(file, address),
        (None, None) => {}
    }
    Ok(())
}

/// Whether the file holds a value that is neither desired nor one that we wrote.
fn holds_foreign_value<K: Entry>(file: &K::File, change: &Change, context: Context) -> bool {
    let address = change.address;
    let is_there =
        change.subject().get::<K>().is_some_and(|entry| entry.get(file, address).is_some());
    let matches =
        |side: &Resource| present::<K>(file, address, side, context) == Some(side.state());
    let is_written_by_us =
        !context.last.claimed.contains(address) && change.last.is_some_and(matches);
    is_there && !is_written_by_us && !change.desired.is_some_and(matches)
}
