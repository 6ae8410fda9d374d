//! Changes the user's repository, all or nothing.
//!
//! A command reads, fetches and decides with no lock. Then it begins a transaction, which locks the
//! manifest's directory, and stages each change along with what it expects to replace. If that is
//! no longer there, the command starts over: see [`retry`].
//!
//! The lock is taken after any home's lock, and nothing is fetched or asked while it is held.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::debug;

use super::journal::{self, Journal};
pub use super::step::changed;
use super::step::{self, Action, Step};
use crate::base::error::{Error, ErrorKind, IoContext, Result, if_present};
use crate::base::warning::Warning;
use crate::fs::{self, FileStyle, Lock};
use crate::tree::{Digest, File, STAGING_DIR, Tree, disk};

/// Of several commands at once, at least one succeeds in each round.
const ATTEMPTS: u32 = 64;

/// Runs a command again, from its first read, for as long as another writer gets ahead of it.
pub fn retry<T>(mut command: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match command() {
            Err(error) if error.kind() == ErrorKind::Changed => debug!("starting over: {error}"),
            result => return result,
        }
    }
    command()
}

/// A manifest's directory, and the place where its transactions are staged.
pub struct Repository {
    root: PathBuf,
    staging: PathBuf,
}

impl Repository {
    /// `file` is the manifest or its lock.
    pub fn of(file: &Path) -> Self {
        let root = fs::resolved(fs::parent(file));
        Self { staging: root.join(STAGING_DIR), root }
    }

    /// A manifest in a read-only directory, such as the Nix store, may still name sources that can
    /// be written. Its transactions are staged in the cache.
    pub fn or_staged_in(self, cache_dir: &Path) -> Self {
        if fs::check_writable(&self.root).is_ok() || self.staging.exists() {
            return self;
        }
        let name = Digest::of_bytes(self.root.as_os_str().as_encoded_bytes()).short();
        Self { staging: cache_dir.join("pending").join(name), ..self }
    }

    /// Called before the repository is read. Waits for a transaction that is under way, and undoes
    /// one that was stopped. Ordinarily there is neither, and it neither locks nor writes.
    pub fn settle(&self) -> Result<()> {
        if !self.staging.is_dir() {
            return Ok(());
        }
        let _lock = self.lock()?;
        match self.recover() {
            Err(error) if Journal::is_in(&self.staging)? => Err(error),
            // What is left is litter, which a reader may have no right to remove.
            _ => Ok(()),
        }
    }

    pub fn begin(self) -> Result<Transaction> {
        let lock = self.lock()?;
        if fs::exists(&self.staging)? {
            self.recover()?;
            // The command may have read what has just been undone.
            return Err(changed(&self.root));
        }
        Ok(Transaction {
            repository: self,
            journal: None,
            dirs_by_mount: HashMap::new(),
            staged: Vec::new(),
            unflushed: Vec::new(),
            _lock: lock,
        })
    }

    /// The directory itself is locked, so that no lock file is left in it.
    fn lock(&self) -> Result<Lock> {
        let dir = std::fs::File::open(&self.root).cannot("lock", &self.root)?;
        Lock::take_open(dir, &self.root, Lock::FOR_ANOTHER_RUN, |_| {
            debug!("waiting for another hermesctl, which is writing to {}", self.root.display());
        })
    }

    fn recover(&self) -> Result<()> {
        let Some(journal) = Journal::read(&self.staging, &self.root)? else {
            return fs::remove(&self.staging);
        };
        if !journal.is_committed()? {
            journal.undo().map_err(|error| error.about("a stopped command cannot be undone"))?;
        }
        journal.discard(&self.staging, &self.root)
    }
}

/// Changes are made in the order of their staging, and the last one commits them all. Dropping a
/// transaction undoes it.
pub struct Transaction {
    repository: Repository,
    /// `None` while there is nothing to undo or to clear away.
    journal: Option<Journal>,
    dirs_by_mount: HashMap<(u64, u64), PathBuf>,
    /// The steps that are not yet in the journal.
    staged: Vec<Step>,
    unflushed: Vec<PathBuf>,
    _lock: Lock,
}

impl Transaction {
    /// Checks that a file still holds what was read from it. `None` is no file.
    pub fn expect(&self, path: &Path, read: Option<&[u8]>) -> Result<()> {
        let now = if_present(fs::read(path)).cannot("read", path)?;
        if now.as_deref() == read { Ok(()) } else { Err(changed(path)) }
    }

    /// Gives a file new text in place of what was `read`. It keeps its owner and mode.
    pub fn write_text(&mut self, path: &Path, read: Option<&str>, text: &str) -> Result<()> {
        let metadata = if_present(path.metadata()).cannot("read", path)?;
        let executable = metadata.is_some_and(|file| file.mode() & 0o100 != 0);
        let file = |text: &str| File { bytes: text.into(), executable };
        match read {
            Some(read) => self.replace(path, &file(read), &file(text)),
            None => self.create(path, &Tree::lone_file(File::plain(text))),
        }
    }

    /// Replaces a file, or the one that a link leads to.
    pub fn replace(&mut self, path: &Path, old: &File, new: &File) -> Result<()> {
        let path = fs::resolved(path);
        self.expect(&path, Some(&old.bytes))?;
        if old == new {
            return Ok(());
        }
        fs::check_writable(&path)?;
        let digest = |file: &File| Tree::lone_file(file.clone()).digest();
        let action = Action::Replace { before: digest(old), after: digest(new) };
        let slot = self.stage(action, &path, nearest_dir(&path))?;
        fs::create_replacement(&slot, &new.bytes, new.executable, &path)?;
        self.unflushed.push(slot);
        Ok(())
    }

    /// Puts a directory or a lone file where there is none. It belongs to its directory's owner.
    pub fn create(&mut self, path: &Path, tree: &Tree) -> Result<()> {
        let top = nearest_dir(path);
        fs::check_writable(top)?;
        let slot = self.stage(Action::Create { after: tree.digest() }, path, top)?;
        self.unflushed.extend(disk::write(&slot, tree, FileStyle::of_home(top)?)?);
        Ok(())
    }

    /// Like [`Self::create`], unless that very tree is there.
    pub fn create_if_missing(&mut self, path: &Path, tree: &Tree) -> Result<()> {
        if !fs::exists(path)? {
            return self.create(path, tree);
        }
        if disk::digest(path, &[])? == Some(tree.digest()) { Ok(()) } else { Err(changed(path)) }
    }

    /// Removes whatever is at `path`, and the directories below `top` that this leaves empty.
    pub fn remove(&mut self, path: &Path, top: &Path) -> Result<()> {
        if fs::exists(path)? {
            self.stage(Action::Remove { before: disk::digest(path, &[])? }, path, top)?;
        }
        Ok(())
    }

    /// Adds a step, and returns its slot.
    fn stage(&mut self, action: Action, path: &Path, top: &Path) -> Result<PathBuf> {
        let Repository { root, staging } = &self.repository;
        let journal = match &mut self.journal {
            Some(journal) => journal,
            None => {
                let made = journal::create_staging(staging).and_then(|()| Journal::new(staging));
                let journal = made.inspect_err(|_| tidy(fs::remove(staging)))?;
                self.dirs_by_mount.insert(fs::mount_of(staging)?, staging.clone());
                self.journal.insert(journal)
            }
        };
        let mount = fs::mount_of(nearest_dir(path))?;
        if let Entry::Vacant(entry) = self.dirs_by_mount.entry(mount) {
            let dir = nearest_dir(path).join(format!("{STAGING_DIR}-{}", std::process::id()));
            journal.other_dirs.push(dir.clone());
            journal.write(staging, root)?;
            journal::create_staging(&dir)?;
            entry.insert(dir);
        }
        let number = journal.steps.len() + self.staged.len();
        let slot = self.dirs_by_mount[&mount].join(number.to_string());
        let path = fs::resolved(fs::parent(path)).join(path.file_name().unwrap_or_default());
        self.staged.push(Step { action, path, slot: slot.clone(), top: fs::resolved(top) });
        Ok(slot)
    }

    /// Makes the changes staged so far, so that the command can check their effect. They are still
    /// undone unless it commits.
    pub fn try_out(&mut self) -> Result<()> {
        let steps = self.write_journal()?;
        steps.iter().try_for_each(Step::perform)?;
        step::flush(&steps)
    }

    /// Fails, and so undoes the transaction, if a signal has set the flag.
    pub fn unless_interrupted(self, interrupted: &AtomicBool) -> Result<Self> {
        if interrupted.load(Ordering::SeqCst) {
            return Err(Error::new("interrupted; nothing was changed")
                .of_kind(ErrorKind::Interrupted)
                .help("run again"));
        }
        Ok(self)
    }

    /// Once the changes stand, a failure to clear up is only a matter for `warn`.
    pub fn commit(mut self, warn: impl FnOnce(&Warning)) -> Result<()> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        journal.is_complete = true;
        let steps = self.write_journal()?;
        // After a power cut, the last step must not be there without the others.
        let (others, last) = steps.split_at(steps.len().saturating_sub(1));
        for batch in [others, last] {
            batch.iter().try_for_each(Step::perform)?;
            step::flush(batch)?;
        }
        if let Some(journal) = self.journal.take()
            && let Err(error) = journal.discard(&self.repository.staging, &self.repository.root)
        {
            warn(&Warning::new("cleanup-failed", format!("{error}; the next command tries again")));
        }
        Ok(())
    }

    /// Makes the staged steps durable, and returns them.
    fn write_journal(&mut self) -> Result<Vec<Step>> {
        let Some(journal) = &mut self.journal else { return Ok(Vec::new()) };
        self.unflushed.extend(self.dirs_by_mount.values().cloned());
        fs::flush(&std::mem::take(&mut self.unflushed))?;
        let steps = std::mem::take(&mut self.staged);
        journal.steps.extend(steps.iter().cloned());
        journal.write(&self.repository.staging, &self.repository.root)?;
        Ok(steps)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Repository { root, staging } = &self.repository;
        if let Some(journal) = &self.journal {
            tidy(journal.undo().and_then(|()| journal.discard(staging, root)));
        }
    }
}

/// A failure to clear up does not change the command's result. The next command tries again.
fn tidy(result: Result<()>) {
    if let Err(error) = result {
        debug!("left for the next command to clear up: {error}");
    }
}

/// The closest directory above `path` that exists.
fn nearest_dir(path: &Path) -> &Path {
    path.ancestors().skip(1).find(|dir| dir.is_dir()).unwrap_or(path)
}
