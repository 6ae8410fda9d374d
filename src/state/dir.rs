//! Where the state is, and how it is locked, read and written.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::format::NEWEST_VERSION;
use super::generation::{Generation, now};
use super::intent::Intent;
use crate::base::error::{Error, IoContext, Result};
use crate::fs::{self, FileStyle, Lock, versioned};
use crate::hermes::hub;
use crate::model::{Address, VOLUME};
use crate::resource::{self, Resources};
use crate::tree::store::Store;

/// The state of a home or of a volume: one lock, one history.
#[derive(Clone)]
pub struct StateDir {
    /// The home or the volume.
    pub root: PathBuf,
    /// `None` for the home.
    pub volume: Option<String>,
    pub dir: PathBuf,
    pub style: FileStyle,
}

impl StateDir {
    pub fn home(root: &Path) -> Result<Self> {
        let (dir, style) = (root.join(".hermesctl"), FileStyle::of_home(root)?);
        Ok(Self { root: root.to_owned(), volume: None, dir, style })
    }

    /// In the order in which they are locked, after the home.
    pub fn volumes(resources: &Resources) -> Result<Vec<Self>> {
        let mut volumes: Vec<_> = resource::volumes(resources).collect();
        volumes.sort_by_key(|(_, root)| *root);
        let state_dir = |(name, root): (&str, &Path)| {
            let (dir, style) = (hub::dir(root).join("hermesctl"), FileStyle::of_volume(root)?);
            Ok(Self { root: root.to_owned(), volume: Some(name.to_owned()), dir, style })
        };
        volumes.into_iter().map(state_dir).collect()
    }

    /// A volume's readers may check it, and so need its state.
    pub fn state_style(&self) -> FileStyle {
        if self.volume.is_some() { self.style } else { self.style.private() }
    }

    /// Whether the resource's files are in this home or volume.
    pub fn holds(&self, address: &Address) -> bool {
        self.volume.as_deref() == (address.kind == VOLUME).then(|| address.container())
    }

    /// Whether its generations list the resource. The home's list all, so that it can roll back.
    pub fn records(&self, address: &Address) -> bool {
        self.volume.is_none() || self.holds(address)
    }

    /// A path as the state stores it. Hosts may mount a volume in different places.
    pub fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
    }

    pub fn store(&self) -> Store {
        Store::new(self.dir.join("trees"))
    }

    pub fn rescued_dir(&self) -> PathBuf {
        self.dir.join("rescued")
    }

    pub fn staging(&self) -> PathBuf {
        self.dir.join("staging")
    }

    /// Where to stage what belongs in `dir`. A rename cannot leave its mount, so on another one
    /// that is inside a `.hub`, where Hermes looks for nothing.
    pub fn staging_for(&self, dir: &Path) -> Result<PathBuf> {
        let mount = fs::mount_of(dir)?;
        if mount == fs::mount_of(&self.dir)? {
            return Ok(self.staging());
        }
        let is_on_mount = |dir: &&Path| {
            dir.starts_with(&self.root) && fs::mount_of(dir).is_ok_and(|other| other == mount)
        };
        let top = dir.ancestors().take_while(is_on_mount).last().unwrap_or(dir);
        Ok(hub::dir(top).join("hermesctl-staging"))
    }

    fn lock_path(&self) -> PathBuf {
        self.dir.join("lock")
    }

    /// Whether it can be locked without creating anything.
    pub fn has_lock(&self) -> bool {
        self.lock_path().exists() && fs::check_writable(&self.lock_path()).is_ok()
    }

    pub fn lock(&self, waiting: impl FnOnce(&str)) -> Result<Lock> {
        fs::create_dirs(&self.root, self.style)?;
        Lock::take(&self.lock_path(), self.state_style(), Lock::FOR_ANOTHER_RUN, waiting)
    }

    /// Signs the lock. A run that changes nothing does not, and so leaves no trace.
    pub fn sign(&self, lock: &mut Lock) -> Result<()> {
        let host = crate::base::system::host_name();
        let signature = format!("process {} on {host}, since {}", std::process::id(), now());
        lock.sign(&signature).cannot("write", &self.lock_path())
    }

    pub fn generation_path(&self, number: u64) -> PathBuf {
        self.dir.join(format!("generations/{number}.json"))
    }

    /// In rising order.
    pub fn generation_numbers(&self) -> Result<Vec<u64>> {
        let files = fs::children(&self.dir.join("generations"))?;
        let number =
            |file: &PathBuf| file.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok();
        let mut numbers: Vec<_> = files.iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub fn generation(&self, number: u64) -> Result<Generation> {
        self.read_generation(&self.generation_path(number))?.ok_or_else(|| {
            Error::new(format!("there is no generation {number}"))
                .help("`hermesctl history` lists them")
        })
    }

    fn read_generation(&self, path: &Path) -> Result<Option<Generation>> {
        let Some(mut generation) = versioned::read::<Generation>(path, NEWEST_VERSION)? else {
            return Ok(None);
        };
        let ledger = &mut generation.ledger;
        ledger.resources = self.with_our_keys(take(&mut ledger.resources));
        ledger.claimed =
            take(&mut ledger.claimed).into_iter().map(|address| self.as_ours(address)).collect();
        Ok(Some(generation))
    }

    /// The last generation as it is now declared. Before the first apply, that is generation 0,
    /// which manages nothing.
    pub fn latest(&self) -> Result<Generation> {
        let Some(number) = self.generation_numbers()?.pop() else {
            return Ok(Generation::default());
        };
        match self.read_generation(&self.amendment_path())? {
            Some(amended) if amended.number == number => Ok(amended),
            _ => self.generation(number),
        }
    }

    pub fn publish(&self, generation: &Generation) -> Result<()> {
        let path = self.generation_path(generation.number);
        fs::create_dirs(fs::parent(&path), self.state_style())?;
        self.write(&path, generation.version_needed(), generation)?;
        fs::remove(&self.amendment_path())
    }

    /// Records how the last generation is now declared. Its own file never changes.
    pub fn amend_latest(&self, amended: &Generation) -> Result<()> {
        self.write(&self.amendment_path(), amended.version_needed(), amended)
    }

    fn amendment_path(&self) -> PathBuf {
        self.dir.join("amended.json")
    }

    fn intent_path(&self) -> PathBuf {
        self.dir.join("intent.json")
    }

    pub fn intent(&self) -> Result<Option<Intent>> {
        let intent: Option<Intent> = versioned::read(&self.intent_path(), NEWEST_VERSION)?;
        Ok(intent.map(|intent| Intent {
            resources: self.with_our_keys(intent.resources),
            merged: self.with_our_keys(intent.merged),
            claimed: intent.claimed.into_iter().map(|address| self.as_ours(address)).collect(),
            ..intent
        }))
    }

    pub fn declare_intent(&self, intent: &Intent) -> Result<()> {
        self.write(&self.intent_path(), intent.version_needed(), intent)
    }

    pub fn clear_intent(&self) -> Result<()> {
        fs::remove(&self.intent_path())
    }

    fn write(&self, path: &Path, version: u32, fields: &impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            version: u32,
            #[serde(flatten)]
            fields: T,
        }
        let text = serde_json::to_vec(&Versioned { version, fields })
            .map_err(|cause| Error::new(cause).about(path.display()))?;
        fs::publish(path, &text, self.state_style())
    }

    /// Another host's manifest may know this volume by another name.
    fn as_ours(&self, address: Address) -> Address {
        let Some(volume) = &self.volume else { return address };
        let name = format!("{volume}{}", &address.name[address.container().len()..]);
        Address { name, ..address }
    }

    fn with_our_keys<T>(&self, entries: BTreeMap<Address, T>) -> BTreeMap<Address, T> {
        match self.volume {
            Some(_) => entries.into_iter().map(|(at, value)| (self.as_ours(at), value)).collect(),
            None => entries,
        }
    }
}
