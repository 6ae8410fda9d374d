//! The record of a transaction under way, from which the next command can undo it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::step::{self, Step};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::fs::{self, FileStyle, versioned};

const VERSION: u32 = 1;
const FILE: &str = "journal.json";
const IGNORE_FILE: &str = ".gitignore";

#[derive(Clone, Serialize, Deserialize)]
pub struct Journal {
    version: u32,
    /// See [`stamp`].
    stamp: String,
    /// Staging directories on other mounts, since no rename crosses one.
    pub other_dirs: Vec<PathBuf>,
    pub steps: Vec<Step>,
    /// No more steps will follow, so the transaction stands once the last of these is done.
    pub is_complete: bool,
}

/// Makes a staging directory, which git ignores.
pub fn create_staging(dir: &Path) -> Result<()> {
    let style = FileStyle::of_home(fs::nearest_existing(dir))?;
    fs::create_dirs(dir, style)?;
    fs::create_file(&dir.join(IGNORE_FILE), b"*\n", false, style)?;
    fs::flush(&[&dir.join(IGNORE_FILE), fs::parent(dir)])
}

/// What no clone or copy of the staging directory has. A journal names paths to write, so one that
/// came with somebody else's repository must not be followed.
fn stamp(staging: &Path) -> Result<String> {
    let path = staging.join(IGNORE_FILE);
    let file = path.symlink_metadata().cannot("read", &path)?;
    Ok(format!("{}:{}.{}", file.ino(), file.mtime(), file.mtime_nsec()))
}

impl Journal {
    pub fn new(staging: &Path) -> Result<Self> {
        Ok(Self {
            version: VERSION,
            stamp: stamp(staging)?,
            other_dirs: Vec::new(),
            steps: Vec::new(),
            is_complete: false,
        })
    }

    pub fn is_in(staging: &Path) -> Result<bool> {
        fs::exists(&staging.join(FILE))
    }

    /// `root` is the manifest's directory.
    pub fn read(staging: &Path, root: &Path) -> Result<Option<Self>> {
        let Some(journal) = versioned::read::<Self>(&staging.join(FILE), VERSION)? else {
            return Ok(None);
        };
        if journal.stamp != stamp(staging)? {
            let message = format!("{} was copied from another place", staging.display());
            return Err(Error::new(message).of_kind(ErrorKind::Refused).help(
                "a command was stopped there; check the repository for half-made changes, and \
                 remove this directory",
            ));
        }
        Ok(Some(journal.with_paths(|path| root.join(path).components().collect())))
    }

    /// Paths inside `root` are written relative to it, so that the repository can be renamed.
    pub fn write(&self, staging: &Path, root: &Path) -> Result<()> {
        let relative =
            self.clone().with_paths(|path| path.strip_prefix(root).unwrap_or(path).into());
        let bytes = serde_json::to_vec(&relative).map_err(Error::new)?;
        fs::publish(&staging.join(FILE), &bytes, FileStyle::of_home(staging)?)
    }

    fn with_paths(mut self, convert: impl Fn(&Path) -> PathBuf) -> Self {
        let steps = self.steps.iter_mut();
        let of_steps = steps.flat_map(|step| [&mut step.path, &mut step.slot, &mut step.top]);
        for path in of_steps.chain(&mut self.other_dirs) {
            *path = convert(path);
        }
        self
    }

    pub fn is_committed(&self) -> Result<bool> {
        match self.steps.last() {
            Some(last) if self.is_complete => last.is_done(),
            _ => Ok(false),
        }
    }

    pub fn undo(&self) -> Result<()> {
        debug!("undoing up to {} changes to the repository", self.steps.len());
        for step in self.steps.iter().rev() {
            step.undo()?;
        }
        step::flush(&self.steps)
    }

    /// Removes the staging directories. The steps are forgotten first, as an emptied slot would
    /// give a wrong idea of its step.
    pub fn discard(&self, staging: &Path, root: &Path) -> Result<()> {
        if !self.other_dirs.is_empty() {
            Self { steps: Vec::new(), ..self.clone() }.write(staging, root)?;
            for dir in &self.other_dirs {
                fs::remove(dir)?;
            }
        }
        fs::remove(&staging.join(FILE))?;
        fs::flush(&[staging])?;
        fs::remove(staging)
    }
}
